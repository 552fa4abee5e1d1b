//! Official alerts at the tables.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_mentions};
use crate::town::{self, HEADER, PLACE};

/// Some 70 by 110 km around the town.
const REGION: &str = "<polygon>49.5,7.5 49.5,8.5 50.5,8.5 50.5,7.5 49.5,7.5</polygon>";
const YELLOW: [&str; 3] = ["Expected", "Moderate", "Likely"];
const RED: [&str; 3] = ["Immediate", "Extreme", "Likely"];
const SEEN: [&str; 3] = ["Immediate", "Severe", "Observed"];

fn message(identifier: &str, hour: u32, kind: &str, rest: &str) -> String {
    format!(
        "<alert xmlns='urn:oasis:names:tc:emergency:cap:1.2'><identifier>{identifier}</identifier>\
         <sender>met@example.org</sender><sent>2024-04-23T{hour:02}:00:00-00:00</sent><status>Actual</status>\
         <msgType>{kind}</msgType><scope>Public</scope>{rest}</alert>"
    )
}

/// From 6:00 until 23:00.
fn alert(event: &str, [urgency, severity, certainty]: [&str; 3], area: &str) -> String {
    let info = format!(
        "<info><event>{event}</event><urgency>{urgency}</urgency><severity>{severity}</severity>\
         <certainty>{certainty}</certainty><expires>2024-04-23T23:00:00-00:00</expires><area>{area}</area></info>"
    );
    message("a", 6, "Alert", &info)
}

fn cancel(hour: u32) -> String {
    message("b", hour, "Cancel", "<references>met@example.org,a,2024-04-23T06:00:00-00:00</references>")
}

/// The incidents of a replay of these messages and of `more`, as features.
fn replay(folder: &Folder, messages: &[String], more: &str) -> Vec<Value> {
    folder.write("alerts.xml", &format!("<alerts>{}</alerts>", messages.concat()));
    folder.run(&format!("replay --alerts alerts.xml {more} --out out"));
    folder.json("out/incidents.geojson")["features"].as_array().unwrap().clone()
}

#[test]
fn a_forecast_alone_is_no_incident() {
    assert_eq!(replay(&Folder::new(), &[alert("Orkanböen", RED, REGION)], ""), [] as [Value; 0]);
}

#[test]
fn a_forecast_names_what_others_see_and_neither_moves_nor_dates_it() {
    let (folder, load) = (town::town(), format!("--cellular load.csv {PLACE}"));
    // Twice the usual load, in place of five times, may be a crowd or a fire.
    let halved = |row: &String| {
        let (start, load) = row.rsplit_once(',').unwrap();
        let load: f64 = load.parse().unwrap();
        format!("{start},{:.0}", if load > 1000.0 { load * 0.45 } else { load })
    };
    folder.write("load.csv", &town::table(HEADER, &town::rows().iter().map(halved).collect::<Vec<_>>()));
    let only = |messages: &[String]| {
        let [incident] = replay(&folder, messages, &load).try_into().unwrap();
        incident
    };
    let warning = alert("Wildfire", RED, REGION);
    let (alone, warned) = (only(&[warning.clone(), cancel(12)]), only(&[warning]));
    let [before, after] = [&alone, &warned].map(|incident| &incident["properties"]);
    assert_eq!((&before["sources"], &after["label"]), (&json!(["cellular"]), &json!("fire")));
    assert_ne!(before["label"], "fire");
    assert!(after["sources"].as_array().unwrap().contains(&json!("alerts")));
    // Another label weighs the same cells a little otherwise, so the edges are compared to ten metres.
    let edges = |incident: &Value| -> Vec<f64> {
        let ring: Vec<[f64; 2]> =
            serde_json::from_value(incident["geometry"]["coordinates"][0].clone()).unwrap();
        ring.concat().iter().map(|degrees| (degrees * 1e4).round()).collect()
    };
    assert_eq!(edges(&warned), edges(&alone));
    assert_eq!((&after["start"], &after["end"]), (&before["start"], &before["end"]));
}

#[test]
fn a_forecast_tips_what_is_in_doubt() {
    let folder = Folder::new();
    let post = |number: usize| {
        let (time, author) = (format!("2024-04-23T10:{number:02}:00Z"), format!("author {number}"));
        let text = format!("Flood at number {number}");
        json!({"id": number, "time": time, "author": author, "text": text, "lat": 50.0, "lon": 8.0})
            .to_string()
    };
    folder.write("posts.jsonl", &(0..20).map(post).collect::<Vec<_>>().join("\n"));
    let found = |event| replay(&folder, &[alert(event, YELLOW, REGION)], "--posts posts.jsonl");
    assert_eq!(found("Wind").len(), 0);
    assert_eq!(found("Vigilance jaune pluie-inondation")[0]["properties"]["label"], "flood");
}

#[test]
fn what_the_authority_has_seen_is_an_incident_until_it_is_called_off() {
    let folder = Folder::new();
    for (event, area, label) in [
        ("Großbrand", REGION, "fire"),
        ("Terremoto", "<circle>50,8 0</circle>", "earthquake"),
        ("Chemical leak", REGION, "disaster"),
    ] {
        let [incident] = replay(&folder, &[alert(event, SEEN, area), cancel(9)], "").try_into().unwrap();
        let seen = ["label", "status", "start", "end", "detected_at"].map(|key| &incident["properties"][key]);
        let at = |time| format!("2024-04-23T{time}:00Z");
        assert_eq!(json!(seen), json!([label, "ended", at("06:00"), at("09:00"), at("06:01")]));
    }
}

#[test]
fn a_sighting_hides_nothing_else_that_happens_in_its_area() {
    let found =
        replay(&town::town(), &[alert("Storm", SEEN, REGION)], &format!("--cellular load.csv {PLACE}"));
    let shown: Vec<_> =
        found.iter().map(|it| ["status", "sources"].map(|key| &it["properties"][key])).collect();
    assert_eq!(json!(shown), json!([["ended", ["alerts"]], ["ended", ["cellular"]]]));
}

#[test]
fn geocodes_need_boundaries_and_a_deployment_may_name_more_events() {
    let folder = Folder::new();
    let coded =
        [alert("Gefahr 7", SEEN, "<geocode><valueName>ARS</valueName><value>06414</value></geocode>")];
    assert_eq!(replay(&folder, &coded, "").len(), 0);
    assert_mentions(&folder.read("out/summary.json"), &["ARS=06414", "--boundaries", "no place"]);

    let ring = [[8.0, 50.0], [8.02, 50.0], [8.02, 50.02], [8.0, 50.0]];
    let geometry = json!({"type": "Polygon", "coordinates": [ring]});
    let feature = json!({"type": "Feature", "properties": {"ars": "06414"}, "geometry": geometry});
    folder.write("districts.geojson", &feature.to_string());
    folder.write("events.toml", "label.explosion.words = ['gefahr 7']");
    folder.write("town.toml", "alert_events = ['events.toml']");
    assert_eq!(
        replay(&folder, &coded, "town.toml --boundaries districts.geojson")[0]["properties"]["label"],
        "explosion"
    );

    let printed = folder.run("inspect --as alerts --boundaries districts.geojson alerts.xml").stdout;
    let line: Value = serde_json::from_str(&printed).unwrap();
    let shown =
        ["identifier", "sent", "type", "severity", "geocodes", "geometry", "unplaced"].map(|key| &line[key]);
    assert_eq!(
        json!(shown),
        json!(["a", "2024-04-23T06:00:00Z", "Alert", "Severe", ["ARS=06414"], geometry, null])
    );
    assert_mentions(&folder.run("inspect --as alerts alerts.xml").stdout, &["\"unplaced\":true"]);
}

#[test]
fn its_own_alarms_read_back_and_confirm_nothing() {
    let folder = Folder::new();
    replay(&folder, &[alert("Fire", SEEN, "<circle>50,8 1</circle>")], "");
    let printed = folder.run("inspect --as alerts out/alarms").stdout;
    let first: Value = serde_json::from_str(printed.lines().next().unwrap()).unwrap();
    assert_eq!((&first["event"], &first["geometry"]["type"]), (&json!("fire"), &json!("Polygon")));

    folder.run("replay --alerts out/alarms --out again");
    let source = &folder.json("again/summary.json")["sources"][0];
    assert_eq!(source["cleaned"], json!({"own alarm": printed.lines().count()}));
}
