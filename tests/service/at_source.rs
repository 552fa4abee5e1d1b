//! Work at the source: a provider's own rules, and sums that are watched by safe zones.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Folder, Service, wait_for};
use crate::provider::Provider;
use crate::scene::{assert_mentions, at};

const DATA: &str = "[service]\nclock = 'data'\n";
const GAUGES: &str =
    "sensors = ['sensors.csv']\n[[source]]\nname = 'weirs'\nkind = 'levels'\nrules = ['site.rules']\n";
const RISE: &str = "
    rule Rise confidence 0.5 {
      match seq(Reading a, Reading b) per sensor within 12min
      where b.value - a.value > 1
      emit Anomaly(label: flood, area: buffer(b.area, 300m), odds: 2001, witnesses: 3)
    }";

fn site(rules: &str) -> Folder {
    let folder = Folder::new();
    folder.write("sensors.csv", "sensor,lat,lon\nsecret-weir,50.0,7.0\nslow,51.0,7.0\n");
    folder.write("site.rules", rules);
    folder
}

fn readings(values: &[(u32, f64)]) -> String {
    let rows = values.iter().map(|&(minute, value)| format!("{},secret-weir,{value}\n", at(minute)));
    ["time,sensor,value\n".to_owned()].into_iter().chain(rows).collect()
}

#[test]
fn a_match_leaves_as_an_anomaly_when_it_is_known_also_across_a_restart() {
    let service = Service::start(DATA);
    let remote = format!("url = 'ws://{}'\nmin_area_m = 2000\nmin_count = 3", service.address);
    let mut provider = Provider::dial(site(RISE), &service, &remote, &format!("{GAUGES}{DATA}"));
    // A sensor with longer intervals must not make the other's readings seem late.
    provider.push(
        "weirs",
        &format!("time,sensor,value\n2025-03-01T11:00:00Z,slow,1\n{},slow,1\n", at(0)),
        None,
    );
    provider.push("weirs", &readings(&[(0, 1.0), (5, 1.0), (10, 1.1)]), Some(&at(15)));
    wait_for("the round", || (service.viewer().json("overview")["tables_time"] == at(15)).then_some(()));
    provider.process.stop();
    provider.restart();
    provider.push("weirs", &readings(&[(15, 2.05)]), Some(&at(20)));

    let table = wait_for("a table", || service.viewer().json("overview")["tables"].get(0).cloned());
    assert_eq!(table["label"], "flood");
    let sent = provider.sent("weirs");
    let anomalies: Vec<_> =
        sent.iter().map(|it| &it["report"]).filter(|it| it.is_object() && it["table"].is_null()).collect();
    assert_eq!(anomalies.len(), 1, "only the reading at 5 is low enough");
    assert_eq!(anomalies[0]["generated_at"], at(20));
    assert!((anomalies[0]["log_likelihoods"]["flood"].as_f64().unwrap() - 1001_f64.ln()).abs() < 1e-9);
    assert_eq!(anomalies[0]["area"]["type"], "Polygon");
    assert!(!json!(sent).to_string().contains("secret"));
}

#[test]
fn a_sources_rules_are_checked_with_the_deployment_and_can_be_tested_alone() {
    let check = |rules: &str| {
        let folder = site(rules);
        folder.write("d.toml", GAUGES);
        folder.refuse("check d.toml")
    };
    assert_mentions(&check(&RISE.replace("b.value", "b.level")), &["site.rules:4", "level"]);
    assert_mentions(
        &check("rule R { match Reading r emit Seen(value: r.value) }"),
        &["d.toml:5", "`Anomaly`"],
    );
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/config/examples/at-the-source.rules");
    assert_mentions(&Folder::new().run(&format!("rules test {example}")), &["2 passed"]);
}

#[test]
fn what_no_agent_raises_is_found_in_their_sum_and_safe_zones_miss_no_crossing() {
    let folder = Folder::new();
    folder.run(
        "simulate --out . --size-km 8 --towers 40 --bus-lines 3 --vehicles 9 --posts-per-day 2000 --position-step 60s \
         --quiet-days 8 --incident-days 2 --incidents-per-day 4 --no-river",
    );
    let city = fs::read_to_string(folder.path("deployment.toml")).unwrap();
    let replay = |name: &str, watch: &str| {
        folder.write("mute.toml", format!("{city}[agents]\nanomaly = 1000\n{watch}"));
        folder.run(&format!("replay mute.toml --out {name}"));
        ["summary.json", "incidents.geojson"].map(|file| {
            serde_json::from_slice::<Value>(&fs::read(folder.path(name).join(file)).unwrap()).unwrap()
        })
    };
    let watch = "[watch]\nsources = ['cellular', 'transit', 'posts']\n";
    let [unwatched, _] = replay("unwatched", "");
    let [zones, incidents] = replay("zones", watch);
    let [everything, the_same] = replay("everything", &format!("{watch}safe_zones = false"));

    let count = |summary: &Value, name: &str| summary["tables"][name].as_u64().unwrap();
    assert!(count(&unwatched, "opened") == 0 && incidents["features"].as_array().unwrap().len() >= 4);
    assert_eq!(count(&zones, "watch_fingerprint"), count(&everything, "watch_fingerprint"));
    assert!(incidents == the_same);
    let messages = |summary| count(summary, "watch_messages_up") + count(summary, "watch_messages_down");
    assert!(
        3 * messages(&zones) < messages(&everything),
        "{} and {}",
        messages(&zones),
        messages(&everything)
    );
}
