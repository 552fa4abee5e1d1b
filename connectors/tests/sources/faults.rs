//! Bad rows are counted, bad files are refused with their cause, and nothing panics.

use proptest::prelude::*;
use roundtable_connectors::read::{Hints, Kind, Order, Reader, holidays, sensors};

use crate::files::{Folder, assert_refused, gzip, open, read, reader};

const HEADER: &str = "time,sensor,value\n";
const GOOD: &str = "2025-03-01T12:00:00Z,a,1\n";

#[test]
fn a_bad_row_costs_only_itself() {
    let too_long = "x".repeat(2 << 20);
    for (row, reason) in [
        ("yesterday,a,1", "`yesterday` is not a date"),
        ("2025-02-30,a,1", "is not a date"),
        ("01.03.25,a,1", "is not a date"),
        ("45717.5,a,1", "a spreadsheet's count of days"),
        ("9999-01-01,a,1", "years 1800 to 2100"),
        ("2025-03-01,a,inf", "not a finite number"),
        ("2025-03-01,a,1e999", "not a finite number"),
        ("2025-03-01,a,1.2.3", "not a finite number"),
        ("2025-03-01,a,\x1b[2J", "`\\u{1b}[2J`"),
        ("2025-03-01,,1", "`sensor` is empty"),
        ("2025-03-01,a,1,5", "4 cells where the header has 3"),
        ("2025-03-01,a", "2 cells"),
        ("2025-03-01,\"a,1", "quotation mark"),
        (&too_long, "longer than 1 MiB"),
    ] {
        let content = format!("Title\n\n{HEADER}{GOOD}\n{row}\n{GOOD}{row}\n{GOOD}").replace('\n', "\r\n");
        let (_, summary) = read(Kind::Series, content).unwrap();
        let lines: Vec<_> = summary.examples.iter().map(|example| example.line).collect();
        assert_eq!((summary.records, summary.skipped, lines), (3, 2, vec![6, 8]), "{reason}");
        assert!(summary.examples[0].reason.contains(reason), "{}", summary.examples[0]);
    }
}

#[test]
fn examples_are_few_and_short() {
    let rows = format!("{GOOD}{GOOD}2025-03-01,a,{}\n", "x".repeat(5000)).repeat(50);
    let (_, summary) = read(Kind::Series, format!("{HEADER}{rows}")).unwrap();
    assert_eq!((summary.skipped, summary.examples.len()), (50, 10));
    assert!(summary.examples[0].reason.len() < 100);
}

#[test]
fn no_value_is_missing_and_zero_is_a_reading() {
    let rows = ["", "NA", "NaN", "null", "0"].map(|value| format!("2025-03-01,a,{value}\n")).concat();
    let (_, summary) = read(Kind::Series, format!("{HEADER}{rows}")).unwrap();
    assert_eq!((summary.records, summary.missing, summary.skipped), (1, 4, 0));
}

#[test]
fn a_cut_off_last_line_is_skipped() {
    let post = r#"{"id": 1, "time": 1740830400, "author": "a", "text": "b"}"#;
    for (kind, content) in [
        (Kind::Vehicles, "time,vehicle,lat,lon,delay\n1740830400,a,50.1,7.25,0\n1740830430,a,50.1,7".into()),
        (Kind::Posts, format!("{post}\n\n{}", &post[..30])),
    ] {
        let (_, summary) = read(kind, content).unwrap();
        assert_eq!((summary.records, summary.examples[0].line), (1, 3));
        assert!(summary.examples[0].reason.contains("cut off"));
    }
}

#[test]
fn a_last_line_that_ends_within_its_time_is_cut_off_wherever_it_ends() {
    let counts = |first: &str, last: &str| {
        let (_, summary) = read(Kind::Series, format!("sensor,value,time\na,1,{first}\nb,1,{last}")).unwrap();
        (summary.records, summary.skipped)
    };
    for time in ["2025-03-01T12:30:15.25+01:00", "01.03.2025 12:30:15", "1740830400000"] {
        assert_eq!(counts(time, time), (2, 0));
        (0..time.len())
            .for_each(|length| assert_eq!(counts(time, &time[..length]), (1, 1), "{time} {length}"));
    }
    assert_eq!(counts("1740830400.25", "1740830401"), (2, 0));
    assert_eq!(counts("28.2.2025 23:45", "1.3.2025 0:00"), (2, 0));
}

#[test]
fn blank_lines_without_end_are_refused_soon() {
    let bomb = gzip("\r\n".repeat(1 << 19)).repeat(100);
    let content = [gzip(format!("{HEADER}{GOOD}")), bomb].concat();
    assert_refused(read(Kind::Series, content), &["16 MiB", "blank"]);
}

#[test]
fn json_lines_may_start_in_the_middle_of_a_record() {
    let post = r#"{"id": 1, "time": 1740830400, "author": "a", "text": "b"}"#;
    let (_, summary) = read(Kind::Posts, format!("{}\n{post}\n{post}\n", &post[30..])).unwrap();
    assert_eq!((summary.records, summary.examples[0].line), (2, 1));
}

#[test]
fn an_unusable_file_is_refused_with_its_name_and_the_cause() {
    let packed = gzip(format!("{HEADER}{}", GOOD.repeat(5000)));
    let cases: [(Vec<u8>, &[&str]); 8] = [
        ("".into(), &["empty"]),
        (HEADER.into(), &["empty"]),
        ("Title\ntime,sensor,speed\n".into(), &["line 2", "no column `value`"]),
        ("time,sensor,value,Value\n".into(), &["two columns", "`value`"]),
        (format!("{HEADER}{GOOD}x,a,1\ny,a,1\n").into(), &["2 of the 3 rows", "line 3", "`x`"]),
        (format!("{HEADER}{}", "x,a,1\n".repeat(50_000)).into(), &["1000 of the 1000 rows"]),
        (packed[..packed.len() - 6].into(), &["gzip", "damaged"]),
        (b"PK\x03\x04".into(), &["spreadsheet"]),
    ];
    for (content, parts) in cases {
        assert_refused(read(Kind::Series, content), &[&["input: "], parts].concat());
    }
}

#[test]
fn the_search_for_a_header_ends_after_a_quarter_mebibyte() {
    let notes = format!("{}\n", "x".repeat(100_000));
    assert_eq!(read(Kind::Series, format!("{}{HEADER}{GOOD}", notes.repeat(2))).unwrap().1.records, 1);
    assert_refused(read(Kind::Series, format!("{}{HEADER}{GOOD}", notes.repeat(3))), &["no column `time`"]);
}

#[test]
fn paths_that_hold_nothing_are_refused() {
    let folder = Folder::new();
    assert_refused(open(Kind::Series, &[folder.path()], Order::Presumed), &["holds no files"]);
    assert_refused(
        open(Kind::Series, &[folder.path().join("absent")], Order::Presumed),
        &["absent: cannot be read"],
    );
}

#[test]
fn local_times_need_a_zone() {
    let folder = Folder::new();
    let path = folder.file("local.csv", format!("{HEADER}2025-03-01 12:00,a,1\n"));
    let opened = Reader::new(Kind::Series).open(&[path], Order::Presumed);
    assert_refused(opened, &["local.csv: line 2", "--timezone"]);
}

#[test]
fn readings_of_unknown_sensors_are_skipped_unless_they_are_the_majority() {
    let folder = Folder::new();
    folder.file("a.csv", format!("{HEADER}{GOOD}{GOOD}"));
    folder.file("b.csv", format!("{HEADER}2025-03-01,b,1\n"));
    let knowing = |name: &str| {
        reader(Kind::Series).known_sensors([name.into()]).open(&[folder.path()], Order::Presumed).unwrap()
    };

    let mut recording = knowing("a");
    assert_eq!(recording.by_ref().map(Result::unwrap).count(), 2);
    let summary = &recording.summaries()[1];
    assert_eq!((summary.skipped, summary.examples[0].line, &summary.unplaced), (1, 2, &["b".into()].into()));

    assert_refused(knowing("b").collect::<Result<Vec<_>, _>>(), &["a.csv", "2 of 3", "`a`", "--sensors"]);
}

fn damaged_file() -> impl Strategy<Value = Vec<u8>> {
    let sound = prop::sample::select(vec![
        "time,sensor,value,vehicle,lat,lon\n2024-10-27 02:30,\"ä\",1.5,b,50,7\n1740830400000,a,\"1,234\",b,0,0\n",
        "date;time;sensor;value\n13/02/2024;1:00 PM;a;1.234,5\n01.02.2024;24:00;a;−1\n",
        r#"{"id": 1, "time": "2025-03-01T12:00:00+01:00", "author": "ä", "text": "b", "lat": 1, "lon": 2}"#,
        r#"{"type":"Feature","properties":{"sensor":1},"geometry":{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1]]]}}"#,
    ]);
    let byte = prop_oneof![any::<u8>(), prop::sample::select(b"\",;\n\r 09-.:[]".to_vec())];
    let edits = prop::collection::vec((any::<prop::sample::Index>(), prop::option::of(byte)), 0..6);
    (sound, edits).prop_map(|(sound, edits)| {
        let mut bytes = sound.as_bytes().to_vec();
        for (place, byte) in edits {
            let index = place.index(bytes.len());
            match byte {
                Some(byte) => bytes.insert(index, byte),
                None => drop(bytes.remove(index)),
            }
        }
        bytes
    })
}

proptest! {
    #[test]
    fn damage_never_panics_or_reaches_the_terminal(content in damaged_file()) {
        let folder = Folder::new();
        let paths = [folder.file("input", &content)];
        let recordings = [Kind::Series, Kind::Vehicles, Kind::Posts].map(|kind| read(kind, &content).err());
        for error in recordings.into_iter().chain([sensors(&paths, &Hints::default()).err(), holidays(&paths, &Hints::default()).err()]).flatten() {
            prop_assert!(!error.to_string().contains(char::is_control), "{error:?}");
        }
    }
}
