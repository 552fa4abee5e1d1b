//! Situations, from recordings to the files that `replay` writes.

use serde_json::{Value, json};

use crate::alarms::messages;
use crate::folder::{Folder, assert_mentions};
use crate::town::{PLACE, town};

#[test]
fn a_simulated_flood_and_the_jams_beside_it_are_one_situation() {
    let folder = Folder::new();
    // With this seed the river floods once, and two jams follow.
    folder.run(
        "simulate --out city --seed 11 --size-km 6 --towers 40 --bus-lines 3 --vehicles 12 --posts-per-day 1000 \
         --quiet-days 14 --incident-days 2 --incidents-per-day 4",
    );
    let printed = folder.run("replay city/deployment.toml --out out");
    let (incidents, situations) = (folder.incidents("out"), folder.properties("out/situations.geojson"));
    let floods: Vec<_> =
        situations.iter().filter(|situation| situation["rule"] == "FloodCutsRoads").collect();
    let [flood] = floods[..] else { panic!("{situations:#?}") };

    let incident = |id: &Value| incidents.iter().find(|incident| incident["id"] == *id).unwrap();
    let members: Vec<_> = flood["incidents"].as_array().unwrap().iter().map(incident).collect();
    let labels: Vec<_> = members.iter().map(|member| &member["label"]).collect();
    assert_eq!(labels, ["flood", "congestion", "congestion"]);
    assert_eq!(flood["opened_at"], members[1]["detected_at"]);
    assert_eq!((&flood["status"], &flood["end"]), (&json!("ended"), &members[0]["end"]));

    let alarms = folder.properties("out/alarms.geojson");
    let is_flood = |alarm: &&Value| alarm["situations"].as_array().unwrap().contains(&flood["id"]);
    let [alarm] = alarms.iter().filter(is_flood).collect::<Vec<_>>()[..] else { panic!("{alarms:#?}") };
    assert_eq!([&alarm["headline"], &alarm["severity"]], ["Flood is cutting roads", "severe"]);
    assert!(messages(&folder, "out").values().all(|xml| xml.contains("<status>Exercise<")));

    let summary = folder.json("out/summary.json");
    assert_eq!(summary["situations"]["total"], situations.len());
    assert_eq!(summary["rules"], json!({"late": 0, "overflows": 0, "skipped": 0}));
    assert_mentions(&printed.stdout, &["Flood is cutting roads", "Situations: "]);
    assert_mentions(&folder.read("out/report.html"), &["Flood is cutting roads", "#situation-1"]);
}

#[test]
fn a_deployment_runs_its_own_rules_in_its_own_zones() {
    let folder = town();
    folder.write("town.toml", "default_rules = false\nrules = ['own.rules']\nzones = ['zones.geojson']");
    folder.write(
        "own.rules",
        r#"rule Busy { match Incident i emit Situation(title: "Busy " + i.zone, area: i.area, seen_by: i.sources) key i.id }"#,
    );
    let ring = [[7.9, 49.9], [8.1, 49.9], [8.1, 50.1], [7.9, 50.1], [7.9, 49.9]];
    let geometry = json!({"type": "Polygon", "coordinates": [ring]});
    let zone = json!({"type": "Feature", "properties": {"name": "centre"}, "geometry": geometry});
    folder.write("zones.geojson", &zone.to_string());
    folder.run(&format!("replay town.toml --cellular load.csv {PLACE} --out out"));

    let situations = folder.properties("out/situations.geojson");
    let [busy] = &situations[..] else { panic!("{situations:#?}") };
    assert_eq!(busy["title"], "Busy centre");
    assert_eq!(busy["details"], json!({"zone": "centre", "seen_by": 1}));
    assert_eq!(busy["end"], folder.incidents("out")[0]["end"]);
}

#[test]
fn check_lists_faults_in_rules_and_warns_of_labels_that_the_defaults_miss() {
    let folder = Folder::new();
    folder.write("town.toml", "labels = 'labels.toml'\nrules = ['own.rules']");
    folder.write("labels.toml", "incident = ['fire']");
    folder.write(
        "own.rules",
        "rule Hot {\n  match Incident i where i.label is fier\n  emit Seen(what: i.label)\n}",
    );
    assert_mentions(&folder.refuse("check town.toml"), &["own.rules:2:", "^^^^", "`fire`"]);
    folder.write("own.rules", "");
    assert_mentions(
        &folder.run("check town.toml").stderr,
        &["the label tree lacks", "`flood`", "default_rules"],
    );
}
