//! A bus line with one jam, as a table and as a folder of GTFS-Realtime snapshots.

use std::fmt::Write;
use std::fs;

use serde_json::json;

use crate::folder::{Folder, assert_mentions};
use crate::protobuf::{feed, message, on_trip, position};
use crate::town::scramble;

/// 2025-03-03T08:00:00Z, a Monday.
const START: i64 = 1_740_988_800;
const DAYS: i64 = 4;
const STEP_S: i64 = 60;
const STEPS_A_DAY: i64 = 150;
const BUSES: usize = 24;
const ROUTE_KM: f64 = 6.0;

/// One bus at one time. Its coordinates are exact in either format.
struct Fix {
    bus: String,
    lat: f32,
    lon: f32,
    delay_s: i64,
}

/// The buses shuttle at about 20 km/h. On the last day they crawl through the middle for 40 minutes.
fn fleet() -> Vec<(i64, Vec<Fix>)> {
    let mut steps = Vec::new();
    for day in 0..DAYS {
        let mut buses: Vec<_> =
            (0..BUSES).map(|bus| (2.0 * ROUTE_KM * bus as f64 / BUSES as f64, 0.0)).collect();
        for step in 0..STEPS_A_DAY {
            let km = |done: f64| ROUTE_KM - (done % (2.0 * ROUTE_KM) - ROUTE_KM).abs();
            let fixes = buses.iter_mut().enumerate().map(|(bus, (done, delay_s))| {
                let jammed = day == DAYS - 1 && (60..100).contains(&step) && (2.5..3.5).contains(&km(*done));
                let noise = 0.6 + 0.8 * (scramble(steps.len() * BUSES + bus) % 1000) as f64 / 1000.0;
                let factor = noise * if jammed { 0.2 } else { 1.0 };
                *done += factor * 20.0 * STEP_S as f64 / 3600.0;
                *delay_s += STEP_S as f64 * (1.0 - factor);
                let lon = (8.0 + km(*done) / 71.5) as f32;
                Fix { bus: format!("bus {bus}"), lat: 50.0, lon, delay_s: *delay_s as i64 }
            });
            steps.push((START + day * 86_400 + step * STEP_S, fixes.collect()));
        }
    }
    steps
}

#[test]
fn a_folder_of_snapshots_replays_as_the_table_does() {
    let (folder, fleet) = (Folder::new(), fleet());
    let mut table = "time,vehicle,line,lat,lon,delay\n".to_owned();
    fs::create_dir(folder.path("feed")).unwrap();
    for (index, (time, fixes)) in fleet.iter().enumerate() {
        // Each snapshot also has a bus that has stood in the depot for weeks, and one whose clock is a year ahead.
        let mut positions = (feed(time + 10).vehicle(position("parked", START - 2_000_000, 50.1, 8.1)))
            .vehicle(position("ahead", time + 31_000_000, 50.0, 8.04));
        let mut updates = feed(time + 10);
        for Fix { bus, lat, lon, delay_s } in fixes {
            writeln!(table, "{time},{bus},7,{lat:.7},{lon:.7},{delay_s}").unwrap();
            let trip = format!("trip of {bus}");
            positions = positions.vehicle(on_trip(position(bus, *time, *lat, *lon), &trip));
            updates = updates.update(on_trip(message(), &trip).int(4, *time).int(5, *delay_s));
        }
        fs::write(folder.path(&format!("feed/{index}-positions.pb")), &positions).unwrap();
        fs::write(folder.path(&format!("feed/{index}-updates.pb")), updates).unwrap();
        if index % 3 == 0 {
            fs::write(folder.path(&format!("feed/{index}-again.pb")), positions).unwrap();
        }
    }
    folder.write("table.csv", &table);
    folder.run("replay --transit table.csv --timezone UTC --out table");
    folder.run("replay --transit feed --timezone UTC --out snapshots");

    let incidents = folder.incidents("table");
    assert!(
        incidents.iter().any(|it| it["start"].as_str().unwrap().starts_with("2025-03-06T09")),
        "{incidents:?}"
    );
    assert_eq!(folder.incidents("snapshots"), incidents);
    let [of_table, of_snapshots] =
        ["table", "snapshots"].map(|out| folder.json(&format!("{out}/summary.json")));
    assert_eq!(of_snapshots["period"], of_table["period"]);
    let (cleaned, again) = (&of_snapshots["sources"][0]["cleaned"], fleet.len() / 3);
    assert_eq!(cleaned["repeated"], json!(again * BUSES));
    assert_eq!([&cleaned["too old"], &cleaned["from the future"]], [&json!(fleet.len() + again); 2]);
}

#[test]
fn a_replay_says_so_if_a_feed_is_nearly_all_out_of_date() {
    let folder = Folder::new();
    fs::write(folder.path("old.pb"), feed(START).vehicle(position("a", START - 7200, 50.0, 8.0))).unwrap();
    let printed = folder.run("replay --transit old.pb --timezone UTC --out out");
    assert_mentions(&printed.stderr, &["1 of 1 records", "too old"]);
}
