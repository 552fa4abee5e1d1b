//! The same data gives the same records, however it is saved.

use roundtable_connectors::read::Kind;
use roundtable_ontology::{Metres, Observation, Point, Position, Post};

use crate::files::{assert_refused, gzip, read, series};

const PLAIN: &str = "time,sensor,value\n2025-03-01 13:00,Köln,1.5\n2025-03-01 14:00,Köln,1200\n";
const READINGS: [&str; 2] = ["2025-03-01T12:00:00Z Köln 1.5", "2025-03-01T13:00:00Z Köln 1200"];

#[test]
fn encodings_and_packing_are_recognised_from_the_content() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let marked = format!("\u{feff}{PLAIN}");
    let (head, tail) = PLAIN.split_at(25);
    for content in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(PLAIN, u16::to_le_bytes),
        PLAIN.chars().map(|char| char as u8).collect(),
        gzip(utf16(&marked, u16::to_le_bytes)),
        [gzip(head), gzip(tail)].concat(),
    ] {
        assert_eq!(series(content), READINGS);
    }
}

#[test]
fn tables_are_read_as_people_save_them() {
    for content in [
        &PLAIN.replace('\n', "\r\n"),
        &PLAIN.replace('\n', "\r"),
        &PLAIN.replace(',', "\t"),
        &PLAIN.replace(',', ";").replace('.', ",").replace("1200", "1.200"),
        &PLAIN.replace("1200", "\"1,200\""),
        &PLAIN.replace(',', " , ").replace("Köln", "\"Köln\""),
        &PLAIN.replace('\n', ",\n\n,,,\n"),
        &format!("Load by cell, March\n\"Source: \"\"the\"\" city\"\n\n{PLAIN}# end\ntime,sensor,value\n"),
        &PLAIN.replace("1.5", "\"1,5\"").replace("1200", "1.200"),
        PLAIN.trim_end(),
        "ID,Count,Note,Cell ID,TIMESTAMP\n1,1.5,\"two\nlines\",Köln,1740830400\n2,1200,5\" pipe,Köln,1740834000\n",
        "sep=;\nZeit;Messstelle;Value (cm)\n01.03.2025 13:00 MEZ;Köln;1,5\n01.03.2025 14:00 MEZ;Köln;1'200\n",
        "Time (UTC),Location,Count\n2025-03-01 12:00,Köln,1.5\n2025-03-01T13:00:00Z,Köln,1200\n",
        "[Data]\ntime|sensor|value\n1740830400|Köln|15e-1\n1740834000|Köln|1.2E+03\n",
        "Datum;Uhrzeit;Station;Wert\n01.03.2025;13:00;Köln;1,5\n01.03.2025;14:00;Köln;1 200\n",
        r#"{"time": 1740830400, "sensor": "Köln", "value": 1.5}
           {"value": "1200", "sensor": "Köln", "time": "2025-03-01T13:00:00Z"}"#,
    ] {
        assert_eq!(series(content), READINGS, "{content}");
    }
}

#[test]
fn a_name_has_one_spelling() {
    let rows =
        ["Ko\u{308}ln", "12.0", "012", "a\u{a0}b"].map(|name| format!("1740830400,{name},1\n")).concat();
    let expected = ["012", "12", "Köln", "a b"].map(|name| format!("2025-03-01T12:00:00Z {name} 1"));
    assert_eq!(series(format!("time,sensor,value\n{rows}")), expected);
}

#[test]
fn times_may_be_spelled_in_the_usual_ways() {
    for time in [
        "2025-03-20T23:00:00Z",
        "2025-03-21T01:00:00.000+02:00",
        "2025-03-20 23:00:00 UTC",
        "2025-03-20 18:00:00 -0500",
        "2025-03-21 00:00",
        "2025-03-20 24:00",
        "2025-03-21",
        "20250321",
        "202503210000",
        "2025/3/21 0:00",
        "21.03.2025",
        "21.3.2025 00:00:00",
        "21/03/2025 00:00",
        "3/21/2025 12:00 AM",
        "21 Mar 2025",
        "March 21, 2025",
        "Thu, 20 Mar 2025 23:00:00 GMT",
        "Thu Mar 20 23:00:00 +0000 2025",
        "21.03.2025 01:00 CEST",
        "1742511600",
        "1742511600.0",
        "1742511600000",
        "1742511600000000",
    ] {
        assert_eq!(
            series(format!("time;sensor;value\n{time};a;1\n")),
            ["2025-03-20T23:00:00Z a 1"],
            "{time}"
        );
    }
}

#[test]
fn what_is_ambiguous_is_settled_by_the_rest_of_the_file_or_refused() {
    let dates = "time,sensor,value\n01/02/2024,a,1\n";
    assert_eq!(series(format!("{dates}13/02/2024,a,2\n"))[0], "2024-01-31T23:00:00Z a 1");
    assert_eq!(series(format!("{dates}02/13/2024,a,2\n"))[0], "2024-01-01T23:00:00Z a 1");
    assert_refused(read(Kind::Series, dates), &["line 2", "`01/02/2024`", "YYYY-MM-DD"]);

    let numbers = "time;sensor;value\n2024-01-02;a;1,234\n";
    assert_eq!(series(format!("{numbers}2024-01-03;a;0,5\n"))[0], "2024-01-01T23:00:00Z a 1.234");
    assert_eq!(series(format!("{numbers}2024-01-03;a;0.5\n"))[0], "2024-01-01T23:00:00Z a 1234");
    assert_refused(read(Kind::Series, numbers), &["line 2", "`1,234`", "ambiguous"]);
}

#[test]
fn a_sensors_second_row_in_the_repeated_hour_is_the_later_instant() {
    let rows = [
        "02:00,a,1",
        "02:30,a,",
        "02:00,a,3",
        "02:30,a,4",
        "03:00,a,5",
        "03:30,a,6",
        "04:00,a,7",
        "04:30,a,8",
    ];
    let mut rows = rows.map(|row| format!("2024-10-27 {row}\n"));
    let forwards = series(format!("time,sensor,value\n{}", rows.concat()));
    assert_eq!(
        forwards[..3],
        ["2024-10-27T00:00:00Z a 1", "2024-10-27T01:00:00Z a 3", "2024-10-27T01:30:00Z a 4"]
    );
    rows.reverse();
    assert_eq!(series(format!("time,sensor,value\n{}", rows.concat())), forwards);
}

#[test]
fn vehicles_enter_the_second_pass_where_the_clock_steps_back() {
    let rows = ["02:10,a", "02:10,a", "02:58,a", "02:57,b", "02:01,a", "02:40,c"];
    let rows = rows.map(|row| format!("2024-10-27 {row},50,7\n")).concat();
    let (positions, _) = read(Kind::Vehicles, format!("time,vehicle,lat,lon\n{rows}")).unwrap();
    let times: Vec<_> = positions.iter().map(|it| it.time().to_string()[11..16].to_owned()).collect();
    assert_eq!(times, ["00:10", "00:10", "00:57", "00:58", "01:01", "01:40"]);
}

#[test]
fn a_time_in_the_missing_hour_is_read_as_winter_time() {
    assert_eq!(series("time,sensor,value\n2024-03-31 02:30,a,1\n"), ["2024-03-31T01:30:00Z a 1"]);
}

#[test]
fn positions_keep_what_is_known_and_null_island_is_passed_on() {
    let content = "time,route,lng,latitude,delay,vehicle_id,speed\n\
                   1740830400,46A,-6.26,53.35,-60,7,8.5\n1740830401,,0,0,,7,-1\n1740830402,46A,,,0,7,0\n";
    let (positions, summary) = read(Kind::Vehicles, content).unwrap();
    let full = Position {
        time: "2025-03-01T12:00:00Z".parse().unwrap(),
        vehicle: "7".into(),
        line: Some("46A".into()),
        point: Point::from_lat_lon(53.35, -6.26).unwrap(),
        delay_s: Some(-60.0),
        speed_mps: Some(8.5),
        trip: None,
    };
    let bare = Position {
        time: "2025-03-01T12:00:01Z".parse().unwrap(),
        vehicle: "7".into(),
        line: None,
        point: Point::from_lat_lon(0.0, 0.0).unwrap(),
        delay_s: None,
        speed_mps: None,
        trip: None,
    };
    assert_eq!(positions, [full, bare].map(Observation::Position));
    assert_eq!((summary.skipped, summary.missing), (0, 1));
}

#[test]
fn posts_may_have_numbers_for_names_and_no_place() {
    let content = r#"{"id": 1234567890123456789, "time": 1740830400, "author": 7, "text": "a\nb", "lat": null}
        {"id": "x", "time": 1740830400, "author": "7", "text": "c", "lat": 50.123, "lon": 7, "radius_m": 900}"#;
    let unplaced = Post {
        hearsay: None,
        time: "2025-03-01T12:00:00Z".parse().unwrap(),
        id: "1234567890123456789".into(),
        author: "7".into(),
        text: "a\nb".into(),
        point: None,
        radius: Metres(0.0),
    };
    let point = Point::from_lat_lon(50.123, 7.0).ok();
    let vague = Post { id: "x".into(), text: "c".into(), point, radius: Metres(900.0), ..unplaced.clone() };
    assert_eq!(read(Kind::Posts, content).unwrap().0, [unplaced, vague].map(Observation::Post));
}
