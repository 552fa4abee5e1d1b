//! What a replay writes and prints.

use serde_json::{Value, json};

use crate::folder::assert_mentions;
use crate::town::{self, CROWD_CENTRE, CROWD_END, CROWD_START, HEADER, PLACE, town};

#[test]
fn a_crowd_is_one_incident_with_every_promised_property() {
    let folder = town();
    town::replay(&folder, "load.csv");
    let [incident]: [Value; 1] = folder.incidents("out").try_into().unwrap();

    assert!(incident["id"].as_str().is_some_and(|id| !id.is_empty()));
    assert_eq!([&incident["label"], &incident["label_at_detection"]], ["gathering"; 2]);
    assert_eq!([&incident["start"], &incident["end"]], [CROWD_START, CROWD_END]);
    assert_eq!(incident["status"], "ended");
    assert_eq!(incident["merged_into"], Value::Null);
    assert_eq!(incident["sources"], json!(["cellular"]));
    for key in ["confidence", "confidence_at_detection"] {
        assert!((0.5..=1.0).contains(&incident[key].as_f64().unwrap()), "{key}");
    }
    // The first crowded hour's load is not known before that hour is over.
    assert!(("2024-04-23T19:00:00Z"..CROWD_END).contains(&incident["detected_at"].as_str().unwrap()));
}

#[test]
fn the_box_holds_the_crowd_and_not_the_town() {
    let collection: Value = serde_json::from_str(&town::replay(&town(), "load.csv")).unwrap();
    let geometry = &collection["features"][0]["geometry"];
    assert_eq!([&collection["type"], &geometry["type"]], ["FeatureCollection", "Polygon"]);

    let ring: Vec<[f64; 2]> = serde_json::from_value(geometry["coordinates"][0].clone()).unwrap();
    let holds = |point: [f64; 2]| {
        (0..2).all(|axis| {
            ring.iter().any(|corner| corner[axis] < point[axis])
                && ring.iter().any(|corner| corner[axis] > point[axis])
        })
    };
    assert!(holds(CROWD_CENTRE) && !holds([8.04, 50.024]), "{ring:?}");
}

#[test]
fn an_incident_that_outlasts_the_recording_stays_active() {
    let folder = town();
    let rows: Vec<_> = town::rows().into_iter().filter(|row| row.as_str() < "2024-04-23T21").collect();
    folder.write("short.csv", &town::table(HEADER, &rows));
    town::replay(&folder, "short.csv");
    let [incident]: [Value; 1] = folder.incidents("out").try_into().unwrap();
    assert_eq!((&incident["status"], &incident["end"]), (&json!("active"), &Value::Null));
}

#[test]
fn the_summary_the_report_and_the_closing_table_agree() {
    let folder = town();
    let printed = folder.run(&format!("replay --cellular load.csv {PLACE} --out deep/out"));
    assert_eq!(printed.stderr, "", "there is no progress bar without a terminal");
    assert_mentions(&printed.stdout, &["14400", "gathering", "Incidents: 1,", "report.html"]);

    let summary = folder.json("deep/out/summary.json");
    assert_eq!(summary["sources"][0]["records"], 14400);
    assert_eq!(summary["incidents"]["by_label"], json!({"gathering": 1}));

    let page = folder.read("deep/out/report.html");
    assert_mentions(&page, &["14,400", "Gathering", "<svg"]);
    for outside in ["<script", "src=", "href=\"http", "@import"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[test]
fn a_recording_too_short_to_learn_from_says_so() {
    let folder = town();
    folder.write("day.csv", &town::table(HEADER, &town::rows()[..600]));
    let printed = folder.run(&format!("replay --cellular day.csv {PLACE} --out out"));
    assert_mentions(&printed.stderr, &["too short"]);
    assert_mentions(&printed.stdout, &["still learning", "Incidents: 0,"]);
}

#[test]
fn hostile_text_stays_text() {
    let folder = town();
    let markup = "<script>alert(1)</script>";
    folder.write("towers.csv", &folder.read("towers.csv").replace("t11", markup));
    let load = folder.read("load.csv").replace("t11", markup);
    folder.write("load.csv", &format!("{load}2024-04-24T23:00:00Z,t00,\u{1b}[2J{markup}\n"));
    folder.write("town.toml", &format!("name = \"\\u001b[2J{markup}\""));

    let printed = folder.run(&format!("replay town.toml --counts {markup}=load.csv {PLACE} --out out"));
    assert!(!printed.stdout.contains('\u{1b}') && !printed.stderr.contains('\u{1b}'));
    assert_eq!(folder.incidents("out")[0]["sources"], json!([markup]));
    let page = folder.read("out/report.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
}
