//! Files that need a flag are refused with its name, and read with it.

use crate::folder::{Folder, assert_mentions};

#[test]
fn the_flags_that_a_refusal_names_settle_it() {
    let folder = Folder::new();
    folder.write("gauge.csv", "Wann;Pegel\n01/02/2025 12:00;1,250\n01/02/2025 13:00;-999\n");
    let mut command = "inspect --as series gauge.csv --missing -999 --scale 100".to_owned();
    for (named, flags) in [
        ("--field time=NAME", "--field time=Wann --field value=Pegel"),
        ("--sensor", "--sensor weir"),
        ("--date-order", "--date-order day-first"),
        ("--timezone", "--timezone Europe/Berlin"),
        ("--decimal-mark", "--decimal-mark comma"),
    ] {
        assert_mentions(&folder.refuse(&command), &["gauge.csv: line", named]);
        command = format!("{command} {flags}");
    }
    let reading = r#"{"time":"2025-02-01T11:00:00Z","sensor":"weir","value":125.0}"#;
    assert_eq!(folder.run(&command).stdout.trim_end(), reading);
}

#[test]
fn a_replay_swaps_the_one_source_that_it_is_told_to_and_names_the_columns_it_leaves_out() {
    let folder = Folder::new();
    folder.write("counters.csv", "sensor,lat,lon\nquay,53.34,-6.26\n");
    folder.write("wide.csv", "time,quay,quay IN\n2025-03-01T12:00Z,3,1\n");
    folder.write("buses.csv", "time,vehicle,lat,lon\n2025-03-01T12:00Z,b,-6.25,53.35\n");
    let replay = "replay --counts feet=wide.csv --sensors counters.csv --transit buses.csv --out out";
    assert_mentions(&folder.refuse(replay), &["buses.csv", "swapped", "--swap-lat-lon --read-for NAME"]);

    let printed = folder.run(&format!("{replay} --swap-lat-lon --read-for transit"));
    assert_mentions(&printed.stderr, &["wide.csv: columns left out", "`quay IN`"]);
    let sources = &folder.json("out/summary.json")["sources"];
    assert_eq!([&sources[0]["records"], &sources[1]["records"]], [1, 1]);
}

#[test]
fn a_station_with_no_coordinates_is_printed_and_marked() {
    let folder = Folder::new();
    folder.write("station.json", r#"{"uuid": "u", "number": "1", "shortname": "STEG"}"#);
    let printed = folder.run("inspect --as sensors station.json");
    assert_mentions(&printed.stdout, &[r#""sensor":"STEG","lat":null"#, r#""unplaced":true"#]);
}
