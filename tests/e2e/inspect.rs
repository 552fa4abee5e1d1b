//! `roundtable inspect`.

use std::fs;

use serde_json::{Value, json};

use crate::folder::{Folder, Printed, assert_mentions};
use crate::protobuf::{feed, message, on_trip, position};

fn records(printed: &Printed) -> Vec<Value> {
    printed.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn records_go_to_stdout_in_utc_and_the_account_to_stderr() {
    let folder = Folder::new();
    let rows = "Pegel\nZeit;Station;Wert\n01.07.2025 12:00;a;1,5\n01.07.2025 12:15;a;\nsoon;a;2\n01.07.2025 12:30;a;0\n";
    folder.write("levels.csv.gz", rows);
    let printed = folder.run("inspect --as series --timezone Europe/Berlin levels.csv.gz");
    let reading = |time: &str, value: f64| json!({"time": time, "sensor": "a", "value": value});
    assert_eq!(
        records(&printed),
        [reading("2025-07-01T10:00:00Z", 1.5), reading("2025-07-01T10:30:00Z", 0.0)]
    );
    let period = "2025-07-01T10:00:00Z to 2025-07-01T10:30:00Z";
    assert_mentions(&printed.stderr, &["UTF-8", "Station", "2 readings", period, "Missing    1", "line 5"]);

    assert_mentions(&folder.refuse("inspect --as series levels.csv.gz"), &["--timezone"]);
    assert_mentions(
        &folder.refuse("inspect --as series --timezone Berlin levels.csv.gz"),
        &["Europe/Berlin"],
    );
    assert_mentions(&folder.refuse("inspect --as posts levels.csv.gz"), &["`text`"]);
}

#[test]
fn what_it_prints_reads_back_the_same() {
    let folder = Folder::new();
    let files = [
        ("sensors", "Station,Latitude,lng,radius\nb,50.5,8.25,\na,50,8,300\n"),
        ("vehicles", "time,bus,lat,lon,delay\n1740830400,7,50.5,8.25,\n"),
        ("posts", "id,time,user,text,lat,lon\n1,1740830400,a,\"Fire, \"\"here\"\"\",,\n"),
    ];
    for (kind, content) in files {
        folder.write("first", content);
        let first = folder.run(&format!("inspect --as {kind} first"));
        assert_eq!(records(&first).len(), content.lines().count() - 1);
        assert_eq!(records(&first)[0]["unplaced"] == true, kind == "posts");
        folder.write("second", &first.stdout);
        assert_eq!(folder.run(&format!("inspect --as {kind} second")).stdout, first.stdout);
    }
}

#[test]
fn a_feed_gives_only_the_kind_that_is_asked_for_and_may_hold_none() {
    let (folder, now) = (Folder::new(), 1_740_830_400);
    let positions = feed(now).vehicle(position("a", now - 100, 50.0, 8.0));
    fs::write(folder.path("positions"), &positions).unwrap();
    fs::write(folder.path("both"), positions.update(on_trip(message(), "t"))).unwrap();
    let vehicles = folder.run("inspect --as vehicles both");
    assert_eq!(records(&vehicles).iter().map(|it| &it["stale"]).collect::<Vec<_>>(), [true]);
    assert_mentions(&vehicles.stderr, &["GTFS-Realtime", "1 vehicle position, 1 stale", "1 trip update"]);
    let delay = json!({"time": "2025-03-01T12:00:00Z", "trip": "t", "vehicle": null, "line": "7", "delay": null,
        "age_s": null});
    assert_eq!(records(&folder.run("inspect --as delays both")), [delay]);
    let none = folder.run("inspect --as delays positions");
    assert_eq!(none.stdout, "");
    assert_mentions(&none.stderr, &["holds no trip updates"]);
}

#[test]
fn a_file_can_be_read_as_a_deployments_source_would() {
    let folder = Folder::new();
    folder.write("sensors.csv", "sensor,lat,lon\na,50,8\n");
    folder.write("new.csv", "time,sensor,flow\n2025-01-01 01:00,a,3\n2025-01-01 01:00,b,4\n");
    let source =
        |name: &str| format!("[[source]]\nname = '{name}'\nkind = 'counts'\nread.fields.value = 'flow'\n");
    let head = "timezone = 'Europe/Berlin'\nsensors = ['sensors.csv']\n";
    folder.write("city.toml", &format!("{head}{}{}", source("cars"), source("bikes")));
    let printed = folder.run("inspect --as series --deployment city.toml --source bikes new.csv");
    let expected = [
        json!({"time": "2025-01-01T00:00:00Z", "sensor": "a", "value": 3.0}),
        json!({"time": "2025-01-01T00:00:00Z", "sensor": "b", "value": 4.0, "unplaced": true}),
    ];
    assert_eq!(records(&printed), expected);
    assert_mentions(
        &folder.refuse("inspect --as series --deployment city.toml new.csv"),
        &["`cars`, `bikes`"],
    );
}

#[test]
fn coordinates_that_fit_the_zone_only_if_swapped_get_a_warning_from_inspect_and_init() {
    let folder = Folder::new();
    folder.write("sensors", "sensor,lat,lon\na,6.9,50.9\n");
    folder.write("vehicles", "time,vehicle,lat,lon\n1740830400,a,6.9,50.9\n");
    for command in ["inspect --as sensors sensors", "inspect --as vehicles vehicles", "init --force sensors"]
    {
        let warns = |flags: &str| folder.run(&format!("{command} {flags}")).stderr.contains("--swap-lat-lon");
        assert!(warns("--timezone Europe/Berlin"), "{command}");
        assert!(!warns("--timezone Europe/Berlin --swap-lat-lon"), "{command}");
        assert!(!warns("--timezone Europe/Berlin --swap-lat-lon=false"), "{command}");
        assert!(!warns("--timezone Africa/Mogadishu"), "{command}");
    }
    // Chile's clocks run far ahead of its sun, but its mirror is in Antarctica.
    folder.write("sensors", "sensor,lat,lon\na,-35.6,-71.5\n");
    assert!(!folder.run("inspect --as sensors sensors --timezone America/Santiago").stderr.contains("swap"));
}
