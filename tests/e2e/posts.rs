//! Posts with no coordinates, from a network's stream to an incident.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_mentions};

const GAZETTEER: &str = "name,lat,lon,population\nKöln,50.94,6.95,1000000\nDeutz,50.935,6.98,15000\n\
                         Chorweiler,51.025,6.895,13000\nNippes,50.965,6.95,35000\nValencia,39.47,-0.38,800000\n";
const START_US: i64 = 1_740_830_400_000_000;
const WITNESSES: i64 = 16;

fn commit(author: i64, second: i64, operation: &str, text: &str) -> String {
    let commit = json!({"operation": operation, "collection": "app.bsky.feed.post", "rkey": "k", "record": {"text": text}});
    let (did, time) = (format!("did:plc:{author}"), START_US + second * 1_000_000);
    format!("{}\n", json!({"did": did, "time_us": time, "kind": "commit", "commit": commit}))
}

/// Half an hour of Jetstream, in which people write these texts in turn.
fn stream(texts: &[&str]) -> String {
    (0..WITNESSES).zip(texts.iter().cycle()).map(|(n, text)| commit(n, n * 110, "create", text)).collect()
}

fn replay(stream: &str) -> Folder {
    let folder = Folder::new();
    folder.write("places.csv", GAZETTEER);
    folder.write("posts.jsonl", stream);
    folder.run("replay --posts posts.jsonl --gazetteer places.csv --timezone UTC --out out");
    folder
}

fn flood_here() -> String {
    stream(&[
        "Hochwasser in Deutz",
        "Streets are flooded #KoelnDeutz",
        "Köln-Deutz ist überflutet",
        "Flooding in Köln",
    ])
}

#[test]
fn names_in_the_text_place_an_incident() {
    let folder = replay(&flood_here());
    let features = folder.json("out/incidents.geojson")["features"].clone();
    let [incident] = &features.as_array().unwrap()[..] else { panic!("{features}") };
    assert_eq!(incident["properties"]["label"], "flood");
    let corners = incident["geometry"]["coordinates"][0].as_array().unwrap();
    for (axis, deutz, reach) in [(0, 6.98, 0.06), (1, 50.935, 0.04)] {
        let offsets: Vec<f64> = corners.iter().map(|corner| corner[axis].as_f64().unwrap() - deutz).collect();
        assert!(offsets.iter().all(|it| it.abs() < reach), "{corners:?}");
        assert!(offsets.iter().any(|it| *it < 0.0) && offsets.iter().any(|it| *it > 0.0), "{corners:?}");
    }

    let printed = folder.run("inspect --as posts --gazetteer places.csv posts.jsonl");
    let first: Value = serde_json::from_str(printed.stdout.lines().next().unwrap()).unwrap();
    assert_eq!((&first["lat"], &first["lon"]), (&json!(50.935), &json!(6.98)));
    assert_mentions(&printed.stderr, &["4 in the monitored area"]);
    assert_mentions(&folder.run("replay --posts posts.jsonl --out bare").stderr, &["no post has a place"]);
}

#[test]
fn news_from_elsewhere_gives_no_incident() {
    let folder =
        replay(&stream(&["Hochwasser in Valencia", "Köln sends help after the flooding in Valencia"]));
    assert_eq!(folder.incidents("out"), [Value::Null; 0]);
    assert_eq!(folder.json("out/summary.json")["sources"][0]["cleaned"]["elsewhere"], WITNESSES);
}

#[test]
fn an_incident_does_not_outlast_the_deletion_of_all_its_posts() {
    let deletions: String = (0..WITNESSES).map(|n| commit(n, 2000, "delete", "")).collect();
    let folder = replay(&(flood_here() + &deletions));
    assert_eq!(folder.json("out/summary.json")["sources"][0]["records"], WITNESSES);
    let statuses: Vec<_> =
        folder.incidents("out").iter().map(|incident| incident["status"].clone()).collect();
    assert_eq!(statuses, ["withdrawn"]);
}
