//! Rules and zones, in a deployment and alone.

use std::fs;
use std::path::Path;

use roundtable_config::load_rules;

use crate::load;

const HARBOUR: &str = r#"{"type": "Feature", "properties": {"name": "harbour"},
    "geometry": {"type": "Polygon", "coordinates": [[[7, 50], [8, 50], [8, 51], [7, 50]]]}}"#;
const IN_HARBOUR: &str = r#"rule InHarbour {
    match Incident i where i.area inside zone_area("harbour")
    emit Situation(title: "In the harbour", area: i.area) key i.id
}"#;

#[test]
fn the_default_rules_pass_their_tests() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("defaults/situations.rules");
    let results = load_rules(&[file], None, &[]).unwrap().run_tests();
    assert!(!results.is_empty() && results.iter().all(|result| result.failure.is_none()), "{results:#?}");
}

#[test]
fn own_rules_may_speak_of_zones() {
    let town = ("town.toml", "rules = ['own.rules']\nzones = ['zones.geojson']");
    load(&[town, ("own.rules", IN_HARBOUR), ("zones.geojson", HARBOUR)]).unwrap();
}

#[test]
fn the_default_rules_are_there_unless_they_are_turned_off() {
    let own = ("own.rules", "rule Wet in context HighWater { match Incident i emit Seen(what: i.label) }");
    load(&[("town.toml", "rules = ['own.rules']"), own]).unwrap();
    let faults = load(&[("town.toml", "rules = ['own.rules']\ndefault_rules = false"), own]).unwrap_err();
    assert!(faults.to_string().contains("HighWater"), "{faults}");
}

#[test]
fn faults_of_rules_and_zones_come_with_the_others() {
    let faults = load(&[
        ("town.toml", "nmae = 'Town'\nrules = ['own.rules', 'gone.rules']\nzones = ['zones.geojson']"),
        (
            "own.rules",
            "rule Wet {\n  match Incident i\n  where i.label is flod\n  emit Seen(what: i.label)\n}",
        ),
        ("zones.geojson", &HARBOUR.replace("name", "title")),
    ])
    .unwrap_err()
    .to_string();
    for part in ["4 faults", "own.rules:3", "`flood`", "^^^^", "town.toml:2: ", "give it the property `name`"]
    {
        assert!(faults.contains(part), "`{part}` is not in:\n{faults}");
    }
}

#[test]
fn a_tree_that_lacks_the_default_rules_labels_loads_and_says_which() {
    let deployment =
        load(&[("town.toml", "labels = 'labels.toml'"), ("labels.toml", "incident = ['fire']")]).unwrap();
    let is_absent = |label: &str| deployment.labels_absent_for_rules().contains(&label.into());
    assert!(is_absent("flood") && !is_absent("fire"));
    assert!(deployment.knowledge().labels.id("flood").is_err());
    assert!(load(&[("town.toml", "")]).unwrap().labels_absent_for_rules().is_empty());
}

#[test]
fn rules_that_run_alone_get_the_prelude_only_if_they_need_it() {
    let has_prelude = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        let program = load_rules(&[file.path().to_owned()], None, &[]).unwrap();
        let refusal =
            program.event("Situation", "2025-03-01T12:00:00Z".parse().unwrap()).build().unwrap_err();
        !refusal.to_string().contains("not declared")
    };
    assert!(has_prelude("# event Incident\nrule R { match Incident i emit Seen(what: i.label) }"));
    assert!(!has_prelude("event Incident { n: int } rule R { match Incident i emit Situation(n: i.n) }"));
    assert!(!has_prelude(r#"event A { n: int } rule R { match A a emit B(t: "an Incident") } // Situation"#));
}
