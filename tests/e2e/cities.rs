//! Simulated cities, with all kinds of source at once.

use serde_json::Value;

use crate::folder::{Folder, assert_mentions};

const RECORDINGS: [&str; 4] = ["cellular.csv.gz", "vehicles.csv.gz", "posts.jsonl.gz", "levels.csv.gz"];
const OUTPUTS: [&str; 4] = ["incidents.geojson", "situations.geojson", "summary.json", "report.html"];

/// A small city in `city`, replayed into `out`.
fn replayed_city() -> Folder {
    let folder = Folder::new();
    folder.run(
        "simulate --out city --size-km 6 --towers 40 --bus-lines 2 --vehicles 8 --posts-per-day 1000 \
         --quiet-days 14 --incident-days 3 --incidents-per-day 4",
    );
    folder.run("replay city/deployment.toml --out out");
    folder
}

/// The first announcements up to `time`. Times in UTC and in one notation compare as text.
fn announcements(folder: &Folder, out: &str, time: &str) -> Vec<[Value; 4]> {
    let keys = ["id", "detected_at", "label_at_detection", "confidence_at_detection"];
    let early = folder
        .incidents(out)
        .into_iter()
        .filter(|incident| incident["detected_at"].as_str().unwrap() <= time);
    early.map(|incident| keys.map(|key| incident[key].clone())).collect()
}

/// Removes every record from `time` on from the city's recordings.
fn cut_off(folder: &Folder, time: &str) {
    for name in RECORDINGS.map(|name| format!("city/{name}")) {
        let is_early = |line: &&str| match line.strip_prefix('{') {
            Some(_) => serde_json::from_str::<Value>(line).unwrap()["time"].as_str().unwrap() < time,
            None => line.starts_with("time,") || &line[..time.len()] < time,
        };
        folder.write(&name, &folder.read(&name).split_inclusive('\n').filter(is_early).collect::<String>());
    }
}

#[test]
fn two_runs_give_the_same_bytes() {
    let folder = replayed_city();
    folder.run("replay city/deployment.toml --out again");
    assert!(!folder.incidents("out").is_empty());
    for name in OUTPUTS {
        assert!(
            folder.read(&format!("out/{name}")) == folder.read(&format!("again/{name}")),
            "{name} differs"
        );
    }
}

#[test]
fn input_cut_off_at_a_time_gives_the_same_announcements_up_to_then() {
    let folder = replayed_city();
    let incidents = folder.incidents("out");
    assert!(incidents.len() >= 6, "too few incidents to cut between");
    let time_of = |index: usize, key: &str| incidents[index][key].as_str().unwrap().to_owned();
    // The moment of an announcement is in mid-incident, and is where a look ahead would help most.
    let mut times =
        [time_of(0, "detected_at"), time_of(2, "updated_at"), time_of(4, "start"), time_of(5, "detected_at")];
    times.sort();

    for time in times.iter().rev() {
        cut_off(&folder, time);
        folder.run("replay city/deployment.toml --out cut");
        assert_eq!(announcements(&folder, "cut", time), announcements(&folder, "out", time), "cut at {time}");
    }
}

#[test]
fn the_default_citys_incidents_are_found_and_said_to_be_simulated() {
    let folder = Folder::new();
    folder.run("simulate --out city");
    let closing = folder.run("replay city/deployment.toml --out out").stdout;
    assert_mentions(&closing, &["(simulated data)", "report.html"]);
    assert_eq!(folder.json("out/summary.json")["simulated"], true);
    assert_mentions(&folder.read("out/report.html").to_lowercase(), &["simulated"]);

    let printed = folder.run("score city/truth.geojson out/incidents.geojson");
    let figures: Value = serde_json::from_str(&printed.stdout).unwrap();
    assert!(figures["known"].as_u64().unwrap() >= 15 && figures["f1"].as_f64().unwrap() >= 0.7, "{figures}");

    let incidents = folder.incidents("out");
    assert!(incidents.iter().any(|incident| incident["sources"].as_array().unwrap().len() > 1));
    for incident in &incidents {
        let has_successor = incidents.iter().any(|other| other["id"] == incident["merged_into"]);
        assert_eq!(has_successor, incident["status"] == "merged", "{incident}");
    }
}

#[test]
fn a_large_fleet_raises_no_alarm_on_its_first_weekend() {
    let folder = Folder::new();
    folder.run(
        "simulate --out city --towers 30 --bus-lines 30 --vehicles 300 --position-step 60s --posts-per-day 10 \
         --start 2025-06-04 --quiet-days 2 --incident-days 2 --incidents-per-day 0 --no-river",
    );
    folder.run("replay --transit city/vehicles.csv.gz --timezone Europe/Berlin --out out");
    assert_eq!(folder.incidents("out"), [] as [Value; 0]);
}
