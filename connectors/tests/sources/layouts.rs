//! Tables that are not a row for each record under a header: wide ones, Telecom Italia's and Dublin's.

use roundtable_connectors::read::Kind;
use roundtable_ontology::{Observation, Point};
use serde_json::json;

use crate::files::{assert_refused, gzip, hinted, read, read_with, reader, series, series_with, shown};

const WIDE: &str = "Time,Quay/North,Bridge \n13/03/2025 13:00,1.5,\n13/03/2025 14:00,0,1200\n";
const CELLS: [&str; 3] = [
    "2025-03-13T12:00:00Z Quay/North 1.5",
    "2025-03-13T13:00:00Z Bridge 1200",
    "2025-03-13T13:00:00Z Quay/North 0",
];

#[test]
fn a_wide_table_gives_a_reading_for_each_filled_cell() {
    for content in [
        WIDE,
        &WIDE.replace(',', ";").replace('.', ",").replace("1200", "1.200").replace('\n', "\r\n"),
        &WIDE.replace(',', "\t"),
        &WIDE.replace("1.5,", "1.5"),
        &WIDE.replace("Time", ""),
        &format!("Footfall,,\nDate,2025-04-01,\n\n{WIDE},,\n"),
        "Bridge,_id,Quay/North,Remark,Date,Time\nNA,1,1.5,rain,2025-03-13,13:00\n1200,2,0,,2025-03-13,14:00\n",
    ] {
        assert_eq!(series(content), CELLS, "{content}");
    }
    let (_, summary) = read(Kind::Series, WIDE).unwrap();
    assert_eq!((summary.format, summary.missing), ("a wide table", 1));
}

#[test]
fn a_row_of_units_is_skipped_and_not_taken_for_the_header() {
    let (readings, summary) = read(Kind::Series, WIDE.replace("Bridge \n", "Bridge\n,cm,cm\n")).unwrap();
    assert_eq!((shown(readings), summary.examples[0].line), (CELLS.map(String::from).to_vec(), 2));
}

#[test]
fn dead_counters_are_named_and_their_zeros_stay_readings() {
    let (readings, summary) = read(Kind::Series, "time,a,b,c\n2025-03-01,,0,1\n2025-03-02,,0,0\n").unwrap();
    assert_eq!((readings.len(), summary.missing), (4, 2));
    assert_eq!(
        summary.notes,
        ["columns empty throughout: `a`", "columns never above 0, as a dead counter's are: `b`"]
    );
}

#[test]
fn the_sensors_file_chooses_among_the_columns() {
    let content = "time,a,a IN,a OUT\n2025-03-01T12:00Z,3,1,2\n";
    let knowing = |name: &str| read_with(&reader(Kind::Series).known_sensors([name.into()]), content);
    let (readings, summary) = knowing("a").unwrap();
    assert_eq!(shown(readings), ["2025-03-01T12:00:00Z a 3"]);
    assert!(summary.notes[0].ends_with("does not place them: `a IN`, `a OUT`"), "{:?}", summary.notes);
    assert_refused(knowing("b"), &["3 of 3", "no position"]);
}

#[test]
fn a_wide_tables_second_row_in_the_repeated_hour_is_the_later_instant() {
    let rows = ["01:00,1,2", "02:00,3,", "02:00,5,6", "03:00,7,8"].map(|row| format!("2024-10-27 {row}\n"));
    assert_eq!(
        series(format!("time,a,b\n{}", rows.concat()))[2..5],
        ["2024-10-27T00:00:00Z a 3", "2024-10-27T01:00:00Z a 5", "2024-10-27T01:00:00Z b 6"]
    );
}

#[test]
fn a_bad_cell_costs_only_itself_and_a_cut_off_row_is_skipped() {
    let (readings, summary) =
        read(Kind::Series, "time,a,b\n2025-03-01,1,2\n2025-03-02,#DIV/0!,4\n2025-03-03,5").unwrap();
    let lines: Vec<_> = summary.examples.iter().map(|example| example.line).collect();
    assert_eq!((readings.len(), lines), (3, vec![3, 4]));
}

#[test]
fn a_long_table_with_unusual_names_is_not_taken_for_a_wide_one() {
    for content in [
        "time,zone,trips\n2025-03-01,north,1\n2025-03-02,north,2\n",
        "time,zone,trips\n2025-03-01,1,1\n2025-03-01,2,2\n",
        "time,vehicle,lat,lon\n2025-03-01,1,50,7\n",
        "time,value\n2025-03-01,1\n",
    ] {
        assert_refused(read(Kind::Series, content), &["no column `sensor`", "--field sensor=NAME"]);
    }
    assert_refused(
        read(Kind::Series, "time,a,a\n2025-03-01,1,2\n"),
        &["line 1", "two columns are named `a`"],
    );
    let told = hinted(Kind::Series, json!({"wide": true}));
    assert_eq!(series_with(&told, "time,Station\n2025-03-01T12:00Z,1\n"), ["2025-03-01T12:00:00Z Station 1"]);
}

const SQUARES: &str = "7\t1740830400000\t0\t0.25\n\
                       7\t1740830400000\t39\t1\t2\t4\t8\t16\n\
                       7\t1740831000000\t33\t\t\t\t\t0.5\n\
                       8\t1740830400000\t39\t\t\t0.1\n\
                       8\t1740830400000\t49\t0.2\t0.3";

#[test]
fn telecom_italias_rows_are_summed_by_square_and_time() {
    let sums = ["2025-03-01T12:00:00Z 7 31.25", "2025-03-01T12:00:00Z 8 0.6", "2025-03-01T12:10:00Z 7 0.5"];
    let lines: Vec<_> = SQUARES.lines().collect();
    for content in [
        SQUARES,
        &[4, 0, 2, 3, 1].map(|index| lines[index]).join("\r\n"),
        &SQUARES.replace("000\t", "000.0\t").replace("7\t", "7.0\t"),
        &SQUARES.replace('\t', ";").replace('.', ","),
        &format!("Milan, November\n\n{}\n", SQUARES.replace('\t', ",")),
    ] {
        assert_eq!(series(content), sums, "{content}");
    }
    assert_refused(read(Kind::Vehicles, SQUARES), &["Telecom Italia's layout", "vehicles"]);
}

#[test]
fn a_setting_chooses_the_activities_and_none_of_them_is_not_zero() {
    let calls = hinted(Kind::Series, json!({"activities": ["call-in", "call-out"]}));
    let (readings, summary) = read_with(&calls, SQUARES).unwrap();
    assert_eq!(shown(readings), ["2025-03-01T12:00:00Z 7 12", "2025-03-01T12:00:00Z 8 0.1"]);
    assert_eq!(summary.missing, 1);
    assert!(summary.notes[0].contains("over call-in, call-out;"), "{:?}", summary.notes);
}

#[test]
fn rows_too_far_apart_to_be_summed_are_refused_and_not_counted_twice() {
    let row = |square| format!("{square}\t1740830400000\t39\t1\n");
    let content: String = (1..70_000).chain([1]).map(row).collect();
    assert_refused(reader(Kind::Series).body(content.as_bytes()), &["line 70000", "square `1`", "sort"]);
}

#[test]
fn dublins_layout_is_known_without_a_header() {
    let content = "1740830400000000,46A,0,046A1001,2025-03-01,3,D1,0,-6.25,53.35,-60,46001,33001,807,1\n\
                   1740830420000000,null,1,null,2025-03-01,4,D2,0,-6.5,53.25,0,46002,33002,null,0\n";
    let (positions, summary) = read(Kind::Vehicles, gzip(content)).unwrap();
    let [Observation::Position(first), Observation::Position(second)] = &positions[..] else { panic!() };
    assert_eq!(first.time.to_string(), "2025-03-01T12:00:00Z");
    assert_eq!((first.vehicle.as_str(), first.line.as_deref()), ("33001", Some("46A")));
    assert_eq!((first.point, first.delay_s), (Point::from_lat_lon(53.35, -6.25).unwrap(), Some(-60.0)));
    assert_eq!((&second.line, summary.format), (&None, "Dublin's bus layout"));

    let header = "Timestamp,Line ID,a,b,c,d,e,f,Lon,Lat,Delay,g,Vehicle ID,h,i\n";
    for other in [content.replace(',', ";").replace('.', ","), format!("{header}{content}")] {
        assert_eq!(read(Kind::Vehicles, other).unwrap().0, positions);
    }
}
