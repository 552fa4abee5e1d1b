//! A bad row is skipped and shown. Input that cannot be used ends with status 2 and the cause.

use crate::folder::{Folder, assert_mentions};
use crate::town::{self, HEADER, PLACE, replay, table, town};

#[test]
fn bad_rows_are_skipped_counted_and_shown_with_their_lines() {
    let folder = town();
    let mut rows = town::rows();
    rows.insert(98, "yesterday,t00,5".to_owned());
    rows.insert(198, "2024-04-01T07:00:00Z,t00,many".to_owned());
    rows.insert(298, "2024-04-01T11:00:00Z".to_owned());
    rows.insert(398, "9999-04-01T15:00:00Z,t00,5".to_owned());
    folder.write("dirty.csv", &table(HEADER, &rows));

    let printed = folder.run(&format!("replay --cellular dirty.csv {PLACE} --out dirty"));
    assert_mentions(
        &printed.stderr,
        &["dirty.csv:100:", "`yesterday`", "dirty.csv:200:", "`many`", "dirty.csv:300:", "dirty.csv:400:"],
    );
    let source = &folder.json("dirty/summary.json")["sources"][0];
    assert_eq!([&source["records"], &source["skipped"], &source["problems"][0]["line"]], [14400, 4, 100]);
    assert_eq!(folder.read("dirty/incidents.geojson"), replay(&folder, "load.csv"));
}

#[test]
fn rows_dated_decades_away_do_not_hide_an_incident() {
    let folder = town();
    let load = folder.read("load.csv");
    folder.write("stray.csv", &format!("{load}1970-01-01T00:00:00Z,t11,5\n2099-01-01T00:00:00Z,t11,5\n"));
    folder.run(&format!("replay --cellular stray.csv {PLACE} --out out"));
    let starts: Vec<_> = folder.incidents("out").iter().map(|incident| incident["start"].clone()).collect();
    assert_eq!(starts, [town::CROWD_START]);
}

#[test]
fn years_of_silence_are_pointed_out() {
    let folder = town();
    folder.write("stray.csv", &(folder.read("load.csv") + "2042-04-24T23:00:00Z,t11,5\n"));
    let printed = folder.run(&format!("replay --cellular stray.csv {PLACE} --out out"));
    assert_mentions(&printed.stderr, &["2042-04-24", "wrong date"]);
}

#[test]
fn a_mostly_unreadable_file_is_refused_and_the_earlier_result_kept() {
    let folder = town();
    let earlier = replay(&folder, "load.csv");
    let spoil = |(index, row): (usize, String)| if index % 4 == 0 { row } else { row + "x" };
    folder.write(
        "spoilt.csv",
        &table(HEADER, &town::rows().into_iter().enumerate().map(spoil).collect::<Vec<_>>()),
    );

    let cause = folder.refuse(&format!("replay --cellular spoilt.csv {PLACE} --out out"));
    assert_mentions(&cause, &["spoilt.csv", "mostly unreadable", "line 3"]);
    assert_eq!(folder.read("out/incidents.geojson"), earlier);
}

#[test]
fn sensors_with_no_position_are_refused() {
    let folder = town();
    folder.write("blank.csv", "sensor,lat,lon\nt00,,\n");
    folder.write("names.csv", "sensor\nt00\n");
    folder.write("others.csv", "sensor,lat,lon\nelsewhere,50,8\n");
    for (flag, cause) in [
        ("", ["no position", "--sensors"]),
        ("--sensors blank.csv", ["no position", "blank.csv: line 2"]),
        ("--sensors names.csv", ["names.csv", "lat"]),
        ("--sensors others.csv", ["no position", "`t00`"]),
    ] {
        assert_mentions(
            &folder.refuse(&format!("replay --cellular load.csv {flag} --timezone UTC --out out")),
            &cause,
        );
    }
}

#[test]
fn unusable_arguments_are_refused_with_a_remedy() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("replay --out out", "nothing to replay"),
        ("replay --counts taxi.csv --out out", "taxi=taxi.csv"),
        ("replay --posts absent.jsonl --out out", "absent.jsonl: cannot be read: there is no such file"),
        ("replay --timezone Berlin --out out", "did you mean `Europe/Berlin`?"),
        ("replay --counts transit=x --transit y --out out", "both named `transit`; rename one"),
        ("simulate --towers 0 --out out", "cannot be simulated"),
        ("score truth.geojson incidents.geojson", "cannot read truth.geojson"),
    ] {
        assert_mentions(&folder.refuse(arguments), &[cause]);
    }
    assert!(!folder.path("out").exists());
}
