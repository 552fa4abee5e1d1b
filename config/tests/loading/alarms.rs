//! The policy for alarms, and whom the service calls.

use roundtable_connectors::webhook::Topic;
use roundtable_ontology::{Bounds, Point, Severity, Span};

use crate::faults::assert_faults;
use crate::load;

const SITES: &str = r#"{"type": "FeatureCollection", "features": [
    {"type": "Feature", "properties": {"name": "School"}, "geometry": {"type": "Point", "coordinates": [7, 50]}},
    {"type": "Feature", "properties": {"name": "Hospital"},
     "geometry": {"type": "Polygon", "coordinates": [[[7.05, 50], [7.3, 50], [7.3, 50.1], [7.05, 50]]]}},
    {"type": "Feature", "properties": {"name": "Far"}, "geometry": {"type": "Point", "coordinates": [9, 50]}}]}"#;

#[test]
fn single_settings_are_laid_over_the_shipped_policy() {
    let file = "[alarms]\nsites = ['sites.geojson']\nrepeat_every = '5m'\nlabel.fire.pages = false\n\
                situation.FloodCutsRoads.severity = 'extreme'";
    let deployment = load(&[("town.toml", file), ("sites.geojson", SITES)]).unwrap();
    let policy = &deployment.setup().alarms;
    let (fire, flood) = (&policy.labels["fire"], &policy.situations["FloodCutsRoads"]);
    assert_eq!((fire.pages, fire.severity), (Some(false), Some(Severity::Severe)));
    assert_eq!((flood.joins, flood.severity), (Some(true), Some(Severity::Extreme)));
    assert_eq!((policy.repeat_every, deployment.is_exercise()), (Span::minutes(5), false));
    let area = Bounds::new(Point::wrapping(49.9, 6.9), Point::wrapping(50.1, 7.1)).into();
    assert_eq!(policy.sites.within(&area), ["Hospital", "School"]);
}

#[test]
fn the_shipped_policy_names_only_what_exists() {
    let shipped = include_str!("../../defaults/alarms.toml");
    let as_own =
        shipped.replace("\n[label]", "\n[alarms.label]").replace("\n[situation]", "\n[alarms.situation]");
    let [own, default] =
        [as_own.as_str(), "simulated = true"].map(|file| load(&[("town.toml", file)]).unwrap());
    assert_eq!(own.setup().alarms.labels, default.setup().alarms.labels);
    assert!(default.is_exercise());
}

#[test]
fn football_pages_nobody_in_a_tree_of_ones_own() {
    let files =
        [("town.toml", "labels = 'labels.toml'"), ("labels.toml", "incident = ['football', 'volcano']")];
    let deployment = load(&files).unwrap();
    let labels = &deployment.setup().alarms.labels;
    assert_eq!((labels["football"].pages, labels["incident"].pages), (Some(false), Some(true)));
}

#[test]
fn a_webhook_selects_whole_branches_and_reads_its_secrets_late() {
    let file =
        "[[webhook]]\nname = 'pager'\nurl = { file = 'url' }\nsecret = { file = 'key' }\nlabels = ['outage']";
    let deployment = load(&[("town.toml", file)]).unwrap();
    let webhook = &deployment.webhooks()[0];
    assert_eq!(webhook.selection.labels, ["outage", "network_outage", "power_outage"]);
    assert_eq!(webhook.selection.topics, [Topic::Alarm, Topic::Escalation]);
    assert!(webhook.credentials().unwrap_err().starts_with("the webhook `pager`: the secret's file"));
}

#[test]
fn faults_have_their_line_and_remedy() {
    let file = r#"[alarms]
        sender = "town hall"             #! with no space
        growth = 0.5                     #! above 1
        repeat_every = "0s"              #! at least 1s
        sites = ["lines.geojson"]        #! make it a Point, Polygon or MultiPolygon
        [alarms.label.fier]              #! did you mean `fire`?
        severity = "bad"                 #! `severe`
        [alarms.label.flood]             #! at least 0
        raise_above_km2 = -1
        [alarms.situation.FloodCutsRoad] #! did you mean `FloodCutsRoads`?
        join = true                      #! did you mean `joins`?
        [[webhook]]
        name = "public"                  #! leave out `kinds`
        url = "https://hooks.example"
        secret = { env = "KEY" }
        only_approved = true
        kinds = ["incident"]
        labels = ["flod"]                #! did you mean `flood`?
        [[webhook]]
        name = "public"                  #! already a webhook
        url = "hooks.example"            #! starts with https://
        secret = { env = "KEY" }
        [heartbeat]
        url = "https://monitor.example"
        every = "0s"                     #! from 1s"#;
    let line = r#"{"type": "Feature", "properties": {"name": "Road"},
        "geometry": {"type": "LineString", "coordinates": [[7, 50], [8, 50]]}}"#;
    assert_faults(&[("town.toml", file), ("lines.geojson", line)]);
}

#[test]
fn a_fault_shows_neither_a_secret_nor_an_address() {
    for (url, secret) in
        [("'hooks.example/hidden'", "{ env = 'KEY' }"), ("'https://hooks.example'", "'whsec_hidden'")]
    {
        let file = format!("[[webhook]]\nname = 'pager'\nurl = {url}\nsecret = {secret}");
        let faults = load(&[("town.toml", &file)]).unwrap_err().to_string();
        assert!(!faults.contains("hidden"), "{faults}");
    }
}
