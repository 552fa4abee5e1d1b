//! The agent protocol's JSON, and records that are pushed to an agent.
#![cfg(test)]

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use roundtable_connectors::protocol::{Down, Up, Vitals, decode_down, decode_up, encode_down, encode_up};
use roundtable_connectors::read::{self, Kind, MAX_UNPACKED_BYTES};
use roundtable_connectors::rtdata;
use roundtable_ontology::{
    Area, Bounds, LabelTree, NoData, Observation, Point, Progress, Query, RtData, Span, TableId, Timestamp,
};
use serde_json::{Value, json};

fn noon() -> Timestamp {
    "2025-03-01T12:00:00.125Z".parse().unwrap()
}

fn cell() -> Area {
    Bounds::new(Point::wrapping(50.0 / 3.0, -0.1 / 7.0), Point::wrapping(50.1 / 3.0, 0.2 / 7.0)).into()
}

fn report(label: &str) -> Value {
    json!({"id": "a", "generated_at": noon(), "interval": {"start": noon()}, "area": cell(),
           "likelihoods": {label: 1.0 / 3.0}, "observed": 0.1 + 0.2})
}

fn up(frame: &Value) -> Vec<Result<Up, (Option<u64>, String)>> {
    let messages = decode_up(&frame.to_string(), &LabelTree::default()).unwrap();
    messages.into_iter().map(|message| message.map_err(|bad| (bad.seq, bad.reason))).collect()
}

#[test]
fn every_message_comes_back_to_the_last_bit() {
    let (labels, table) = (LabelTree::default(), TableId::new("t"));
    let report =
        RtData { area: cell(), ..rtdata::from_json(&report("incident").to_string(), &labels).unwrap() };
    let progress = Progress { watermark: Timestamp::MIN, answered: u64::MAX };
    let stale_after = Some(Span::from_millis(1_200_001));
    let upward = [
        Up::Hello { stream: Some("s".into()), kind: None },
        Up::Report { seq: Some(7), report: report.clone() },
        Up::Report { seq: None, report: RtData { table: Some(table.clone()), ..report } },
        Up::NoData(table.clone(), NoData::NotCovered),
        Up::Progress { progress, idle_until: Some(Timestamp::MAX) },
        Up::Vitals(Vitals { stale_after, records: 3, coverage: Some(vec![cell()]), ..Vitals::default() }),
    ];
    assert_eq!(decode_up(&encode_up(&upward, &labels), &labels).unwrap(), upward.map(Ok));

    let downward = [
        Down::Welcome {
            agent: "a".into(),
            acked: 3,
            round: Span::minutes(1),
            labels: vec!["incident".into()],
        },
        Down::Query(Query { serial: 2, table: table.clone(), area: cell(), start: noon() }),
        Down::Cancel(table),
        Down::Pace(noon()),
        Down::Ack(4),
        Down::Fault("why".into()),
    ];
    assert_eq!(decode_down(&encode_down(&downward, &labels), &labels).unwrap(), downward.map(Ok));
}

#[test]
fn little_is_needed_and_the_unknown_is_ignored() {
    assert_eq!(up(&json!({"type": "hello", "mood": "fine"})), [Ok(Up::Hello { stream: None, kind: None })]);
    assert_eq!(up(&json!([{"type": "vitals"}])), [Ok(Up::Vitals(Vitals::default()))]);
    let frame = r#"[{"type": "gossip", "about": 1}, {"type": "ack", "seq": 1, "more": []}]"#;
    assert_eq!(decode_down(frame, &LabelTree::default()).unwrap(), [Ok(Down::Ack(1))]);
}

#[test]
fn a_bad_message_names_its_fault_keeps_its_number_and_spoils_no_other() {
    let messages = up(&json!([
        {"type": "report", "seq": 4, "report": report("volcano")},
        {"type": "report", "seq": 5},
        {"type": "hello", "version": 2},
        {"type": "progress"},
        {"type": "gossip\n".repeat(1000)},
        {"type": "vitals", "stale_after_s": -1},
        7,
        {"type": "report", "seq": 6, "report": report("incident")},
    ]));
    let causes =
        ["`volcano`", "member `report`", "version 2", "`watermark`", "`type`", "above 0", "an object"];
    for (index, cause) in causes.into_iter().enumerate() {
        let (seq, reason) = messages[index].clone().unwrap_err();
        assert!(reason.contains(cause) && reason.len() <= 300 && !reason.contains('\n'), "{reason}");
        assert_eq!(seq, [4, 5].get(index).copied());
    }
    assert!(matches!(messages[7], Ok(Up::Report { seq: Some(6), .. })));
    assert!(decode_up("[{", &LabelTree::default()).unwrap_err().reason.contains("not JSON"));
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_body_is_read_like_a_file_within_a_limit() {
    let read = |bytes: &[u8]| read::Reader::new(Kind::Series).known_sensors(["a".into()]).body(bytes);
    let csv = "time;sensor;value\n2025-03-01T12:00Z;a;1,234\n2025-03-01T12:00Z;b;1\n2025-03-01T12:15Z;a;2,5";
    for bytes in [csv.as_bytes(), &gzip(csv.as_bytes())] {
        let (observations, summary) = read(bytes).unwrap();
        assert!(matches!(&observations[0], Observation::Reading(reading) if reading.value == 1.234));
        assert_eq!((observations.len(), summary.skipped), (2, 1));
    }
    assert_eq!(read(b"").unwrap().0, []);
    assert!(read(b"<html>").unwrap_err().to_string().starts_with("this is XML"));
    assert!(read(&gzip(&gzip(csv.as_bytes()))).unwrap_err().to_string().contains("twice"));
    assert!(
        read(&gzip(&[b'\n'; 1 << 20]).repeat((MAX_UNPACKED_BYTES >> 20) + 1)).unwrap_err().is_too_large()
    );
}
