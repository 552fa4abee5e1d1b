//! JSON as services give it.

use roundtable_connectors::read::Kind;
use roundtable_ontology::{Observation, Point};
use serde_json::json;

use crate::files::{assert_refused, hinted, read, reader, series, series_with, shown};

const A: &str = r#"{"time": 1740830400, "sensor": "a]\"}", "value": 1.5}"#;
const B: &str = r#"{"time": 1740834000, "sensor": "a]\"}", "value": 2}"#;
const READINGS: [&str; 2] = ["2025-03-01T12:00:00Z a]\"} 1.5", "2025-03-01T13:00:00Z a]\"} 2"];

#[test]
fn records_are_found_wherever_they_lie() {
    let name = r#""a]\"}""#;
    let bare = r#"[{"ts": 1740830400, "value": 1.5}, {"ts": 1740834000, "value": 2}]"#;
    let nested = |time, value| {
        format!(
            r#"{{"id": 9, "station": {{"id": {name}}}, "last": {{"timestamp": {time}, "value": {value}}}}}"#
        )
    };
    for content in [
        format!("[{A},{B}]"),
        format!("// exported today\n[\n{A},\nnull,\n{B},\n]\n"),
        format!("{A}{B}"),
        format!("{A}\n{B}").replace(", ", ",\r\n  ").replace("{\"t", "{\r\n  \"t"),
        format!(r#"{{"name": "x", "count": 2, "timestamp": 1740834000, "items": [{A}, {B}]}}"#),
        format!(r#"{{"links": [{{"rel": "next"}}], "result": {{"r\u00e9cords": [{A}, {B}]}}, "ok": true}}"#),
        format!("{{\"data\": [{A}]}}\n{{\"data\": []}}\n{{\"data\": [{B}]}}\n"),
        format!(r#"{{"measurements": {bare}, "station": {name}}}"#),
        format!(r#"{{"data": [{{"readings": {bare}, "station": {name}}}, {{"station": "idle"}}]}}"#),
        format!("[{}, {}]", nested(1740830400, 1.5), nested(1740834000, 2.0)),
    ] {
        assert_eq!(series(&content), READINGS, "{content}");
    }
}

#[test]
fn a_document_on_one_line_may_be_longer_than_any_line() {
    let padded = A.replace('{', &format!(r#"{{"note": "{}", "#, "ä".repeat(500)));
    let content = format!(r#"{{"data": [{}{B}]}}"#, format!("{padded},").repeat(1200));
    let (readings, summary) = reader(Kind::Series).body(content.as_bytes()).unwrap();
    assert_eq!((readings.len(), summary.skipped), (1201, 0));
}

#[test]
fn a_feature_is_a_record_with_a_position() {
    let content = r#"{"type": "FeatureCollection", "features": [{"type": "Feature",
        "geometry": {"type": "Point", "coordinates": [7, 50]},
        "properties": {"vehicle": "b", "timestamp": 1740830400, "line": "1"}}]}"#;
    let [Observation::Position(bus)] = &read(Kind::Vehicles, content).unwrap().0[..] else { panic!() };
    assert_eq!((bus.point, bus.line.as_deref()), (Point::from_lat_lon(50.0, 7.0).unwrap(), Some("1")));
}

#[test]
fn a_post_is_not_placed_where_its_author_lives_nor_replaced_by_its_replies() {
    let content = r#"{"id": 1, "time": 1740830400, "text": "x", "user": {"id": "u", "lat": 50, "lon": 7},
        "replies": [{"id": 2, "time": 1740830401, "text": "y", "author": "v"}]}"#;
    let [Observation::Post(post)] = &read(Kind::Posts, content).unwrap().0[..] else { panic!() };
    assert_eq!((post.id.as_str(), post.author.as_str(), post.point), ("1", "u", None));
}

#[test]
fn a_bad_record_costs_only_itself_and_a_cut_keeps_what_came_before() {
    let content = format!("[\n{A},\n{{\"time\": oops}},\n{B},\n{B},\n{}", &A[..20]);
    let (readings, summary) = read(Kind::Series, content).unwrap();
    let lines: Vec<_> = summary.examples.iter().map(|example| example.line).collect();
    assert_eq!((readings.len(), lines), (3, vec![3, 6]));
    assert!(summary.examples[1].reason.contains("cut off"));
}

#[test]
fn pythons_nan_is_a_missing_value() {
    let (gap, named) =
        (A.replace("1.5", "NaN"), r#"{"time": 1740830400, "sensor": "NaN", "value": 1, "x": NaN}"#);
    for content in [format!("{gap}\n{named}\n"), format!("{{\"data\": [{gap}, {named}]}}")] {
        let (readings, summary) = read(Kind::Series, content).unwrap();
        assert_eq!((summary.missing, summary.skipped), (1, 0));
        assert_eq!(shown(readings), ["2025-03-01T12:00:00Z NaN 1"]);
    }
}

#[test]
fn an_empty_list_is_a_feed_with_nothing_new_and_an_error_is_not() {
    for content in ["[]", r#"{"count": 0, "data": []}"#, "{\n \"data\": [\n ]\n}"] {
        assert_eq!(reader(Kind::Series).body(content.as_bytes()).unwrap().0, [], "{content}");
    }
    assert_refused(reader(Kind::Series).body(br#"{"error": "no key"}"#), &["no member `time`", "no key"]);
}

#[test]
fn two_lists_of_records_are_told_apart_by_a_setting() {
    let content = format!("{{\"forecast\": [{B}],\n\"observed\": [{A}]}}");
    assert_refused(read(Kind::Series, &content), &["`forecast`", "`observed`", "--records", "records ="]);
    let under = |path| hinted(Kind::Series, json!({"records": path}));
    assert_eq!(series_with(&under("observed"), &content), READINGS[..1]);
    assert_eq!(series_with(&under("*"), &content), READINGS);
    for content in [content.clone(), content.replace('\n', "")] {
        assert_refused(under("data").body(content.as_bytes()), &["no member `data`"]);
    }
}

#[test]
fn a_mapping_reaches_into_members_and_rows_of_values() {
    let mapped = hinted(
        Kind::Series,
        json!({"fields": {"time": "at", "sensor": "tags.0", "value": "flow.total"}, "scale": {"value": 100}}),
    );
    let content =
        br#"{"rows": [{"at": 1740830400, "tags": ["a", "b"], "value": 9, "flow": {"total": 0.5}}]}"#;
    assert_eq!(shown(mapped.body(content).unwrap().0), ["2025-03-01T12:00:00Z a 50"]);

    let tuples = hinted(Kind::Series, json!({"fields": {"time": 1, "value": 2}, "sensor": "a"}));
    for content in [r#"{"values": [[1740830400, "7"]]}"#, "[\n[1740830400, 7]\n]"] {
        assert_eq!(series_with(&tuples, content), ["2025-03-01T12:00:00Z a 7"]);
    }
}

#[test]
fn what_exceeds_a_limit_is_refused_by_name() {
    for (content, parts) in [
        ("[".repeat(100_000), ["line 1", "nested more than 127 deep"]),
        (r#"{"a":"#.repeat(100_000), ["line 1", "nested more than 127 deep"]),
        (format!("[\n{A},\n{{\"note\": \"{}\"}}]", "x".repeat(9 << 20)), ["line 3", "larger than 8 MiB"]),
        (format!("[\n{A},\n{{\"note\": \"x}},\n{B}]"), ["line 3", "quotation mark"]),
    ] {
        assert_refused(reader(Kind::Series).body(content.as_bytes()), &parts);
    }
}
