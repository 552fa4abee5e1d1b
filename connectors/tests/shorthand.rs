//! Answers that refer to earlier ones on their connection.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roundtable_connectors::protocol::{Decoder, Encoder, MAX_REFERENCES, Up, decode_up, encode_one};
use roundtable_connectors::rtdata;
use roundtable_ontology::{LabelTree, NoData, TableId};
use serde_json::{Value, json};

fn answer(table: &str, sensor: u32, minute: u32, likelihood: f64) -> Value {
    let time = format!("2025-03-01T12:{minute:02}:00Z");
    json!({"id": format!("s{sensor}/{minute}"), "sensor": format!("s{sensor}"), "table": table,
           "generated_at": time, "interval": {"start": time}, "expected": f64::from(sensor) / 7.0,
           "area": {"type": "Point", "coordinates": [f64::from(sensor) / 1e3, 50.0], "radius_m": 100},
           "likelihoods": {"incident": likelihood}})
}

fn up(report: &Value) -> Up {
    Up::Report { seq: None, report: rtdata::from_json(&report.to_string(), &LabelTree::default()).unwrap() }
}

#[derive(Default)]
struct Connection(Encoder, Decoder);

impl Connection {
    /// The lines that the messages take. It checks that all arrive, and pass no other that they must not.
    fn carry(&mut self, sent: Vec<Up>) -> Vec<String> {
        let labels = LabelTree::default();
        let lines = self.0.encode(sent.clone(), &labels);
        let frame = format!("[{}]", lines.join(","));
        let received: Vec<_> =
            self.1.decode(&frame, &labels).unwrap().into_iter().map(Result::unwrap).collect();
        let settled = |mut messages: Vec<Up>| -> Vec<String> {
            let address = |message: &Up| match message {
                Up::Report { report, .. } => Some((report.table.clone()?, report.id.clone())),
                _ => None,
            };
            messages.split_mut(|it| address(it).is_none()).for_each(|answers| answers.sort_by_key(address));
            messages.iter().map(|message| encode_one(message, &labels)).collect()
        };
        assert_eq!(settled(received), settled(sent));
        lines
    }
}

#[test]
fn what_another_table_has_had_is_recalled_and_places_that_are_alike_go_as_one() {
    let mut connection = Connection::default();
    let mut send = |table, minute| {
        connection.carry((0..50).map(|sensor| up(&answer(table, sensor, minute, 0.5))).collect())
    };
    assert_eq!(send("a", 0).len(), 50);
    let recall = json!({"type": "recall", "table": "b", "slots": (0..50).collect::<Vec<_>>()});
    assert_eq!(send("b", 0).iter().map(|line| line.parse::<Value>().unwrap()).collect::<Vec<_>>(), [recall]);
    assert_eq!(send("a", 1).len(), 1);
}

#[test]
fn more_places_than_slots_and_a_report_too_long_to_keep_arrive_whole() {
    let mut connection = Connection::default();
    for (table, minute, sensors) in [("a", 0, 0..9000), ("b", 0, 500..4000), ("a", 1, 0..9000)] {
        let answers: Vec<_> = sensors.map(|sensor| up(&answer(table, sensor, minute, 0.5))).collect();
        answers.chunks(MAX_REFERENCES).for_each(|frame| drop(connection.carry(frame.to_vec())));
    }
    let mut long = answer("a", 1, 2, 0.5);
    long["unit"] = "u".repeat(4000).into();
    assert_eq!(connection.carry(vec![up(&long); 2]).len(), 2);
}

#[test]
fn a_bad_reference_names_its_fault_and_never_stands_for_another_report() {
    let report = answer("a", 1, 0, 0.5);
    let with = |member: &str, value: Value| {
        let mut changed = report.clone();
        changed[member] = value;
        changed
    };
    let cases = [
        (json!({"type": "recall", "table": "b", "slots": [0, 1]}), "slot 1"),
        (json!({"type": "recall", "table": "b", "slots": vec![0; 1001]}), "at most 1000"),
        (json!({"type": "report", "report": report, "also": vec![(0, 1); 1001]}), "at most 1000"),
        (
            json!({"type": "report", "report": with("id", "s1".repeat(600).into()), "also": [[0, 1]]}),
            "1024 bytes",
        ),
        (json!({"type": "report", "report": report, "keep": -1}), "in `keep`"),
        (json!({"type": "report", "report": report, "also": [0]}), "in `also`"),
        (json!({"type": "report", "report": report, "keep": 8192}), "below 8192"),
        (json!({"type": "report", "report": with("unit", "u".repeat(4000).into()), "keep": 1}), "4096 bytes"),
        (json!({"type": "report", "report": with("table", Value::Null), "also": [[0, 1]]}), "only an answer"),
        (json!({"type": "report", "report": with("id", "x".into()), "also": [[0, 1]]}), "begin with"),
        (json!({"type": "report", "report": with("id", "".into()), "keep": 0}), "`id` is empty"),
        (json!({"type": "recall", "table": "b", "slots": [0]}), "slot 0"),
    ];
    let first = json!({"type": "report", "report": report, "keep": 0});
    let frame: Value = [first].into_iter().chain(cases.iter().map(|(message, _)| message.clone())).collect();
    let decoded = decode_up(&frame.to_string(), &LabelTree::default()).unwrap();
    assert_eq!((&decoded[0], decoded.len()), (&Ok(up(&report)), 1 + cases.len()));
    for (outcome, (_, cause)) in decoded[1..].iter().zip(cases) {
        assert!(outcome.as_ref().is_err_and(|bad| bad.reason.contains(cause)), "{cause}: {outcome:?}");
    }
}

#[test]
fn what_cannot_be_read_at_all_empties_every_slot() {
    let (labels, report) = (LabelTree::default(), answer("a", 1, 0, 0.5));
    for garbled in
        [r#"{"type": "report", "keep": 0, "report": NaN}"#, r#"{"type": "report", "keep": 0, "seq": "x"}"#]
    {
        let mut decoder = Decoder::default();
        let mut is_read = |frame: &str| decoder.decode(frame, &labels).is_ok_and(|all| all[0].is_ok());
        let recall = json!({"type": "recall", "table": "b", "slots": [0]}).to_string();
        assert!(is_read(&json!({"type": "report", "report": report, "keep": 0}).to_string()));
        assert_eq!([&recall, garbled, &recall].map(is_read), [true, false, false]);
    }
}

/// So few of each part that repeats, revisions and sensors that move are common.
fn message() -> impl Strategy<Value = Up> {
    (0..3_usize, 0..4_u32, 0..2_u32, 1..3_u8, 0..24_usize).prop_map(
        |(table, sensor, minute, likelihood, twist)| {
            let mut report = answer(["a", "b", "c"][table], sensor, minute, likelihood.into());
            match twist {
                0 => return Up::NoData(TableId::new("a"), NoData::Silent),
                1 => report["area"]["radius_m"] = 200.into(),
                2 => report["observed"] = 1.into(),
                3 => report["witnesses"] = 1.into(),
                4 => report["generated_at"] = "2025-03-01T13:00:00Z".into(),
                5 => report["interval"]["end"] = "2025-03-01T13:00:00Z".into(),
                6 => report["id"] = "other".into(),
                7..=9 => report[["sensor", "expected", "table"][twist - 7]] = Value::Null,
                _ => {}
            }
            up(&report)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_answer_arrives_to_the_last_bit(batches in prop::collection::vec(prop::collection::vec(message(), 0..30), 1..5)) {
        let mut connection = Connection::default();
        for batch in batches {
            connection.carry(batch);
        }
    }
}
