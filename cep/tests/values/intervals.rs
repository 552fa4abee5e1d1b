//! Allen's relations.

use proptest::prelude::*;
use roundtable_cep::Value;
use roundtable_ontology::{Interval, Timestamp};

use crate::{Calculus, assert_all_hold, assert_all_missing, compile, derived, epoch, seeded};

/// Read backwards, these are the converses.
const ALLEN: [&str; 13] = [
    "before",
    "meets",
    "overlaps",
    "starts",
    "during",
    "finishes",
    "equals",
    "finished_by",
    "contains",
    "started_by",
    "overlapped_by",
    "met_by",
    "after",
];
const OPEN: i64 = 7;

fn interval((start, end): (i64, i64)) -> Interval {
    Interval::new(Timestamp::from_millis(start), (end != OPEN).then(|| Timestamp::from_millis(end))).unwrap()
}

/// Allen's own definitions, for intervals that have a length.
fn defined((a_start, a_end): (i64, i64), (b_start, b_end): (i64, i64)) -> Option<usize> {
    [
        a_end < b_start,
        a_end == b_start,
        a_start < b_start && b_start < a_end && a_end < b_end,
        a_start == b_start && a_end < b_end,
        b_start < a_start && a_end < b_end,
        b_start < a_start && a_end == b_end,
        a_start == b_start && a_end == b_end,
    ]
    .iter()
    .position(|&holds| holds)
}

#[test]
fn exactly_one_relation_holds_and_it_is_allens() {
    let allen = Calculus::new("interval", &ALLEN);
    let ends = || (0..OPEN).prop_flat_map(|start| (Just(start), start..=OPEN));
    proptest!(seeded(), |(a in ends(), b in ends())| {
        let found = allen.between(&interval(a), &interval(b));
        let position = ALLEN.iter().position(|name| *name == found).unwrap();
        prop_assert_eq!(allen.between(&interval(b), &interval(a)), ALLEN[12 - position]);
        if a.0 < a.1 && b.0 < b.1 {
            prop_assert_eq!(defined(a, b).or(defined(b, a).map(|converse| 12 - converse)), Some(position));
        }
    });
}

#[test]
fn instants_and_open_intervals_have_their_places() {
    assert_all_hold(&[
        "interval(1h, 1h) starts interval(1h, 2h)",
        "interval(2h, 2h) finishes interval(1h, 2h)",
        "e.time during since(epoch - 1s)",
        "since(2h) finishes since(1h)",
        "since(1h) intersects interval(0s, 2h) and not since(2h) intersects interval(0s, 2h)",
        "start(since(1h)) == epoch + 1h and is_open(since(epoch))",
        "duration(interval(epoch, epoch + 1h)) == 1h and end(interval(0s, 1h)) == epoch + 1h",
    ]);
    assert_all_missing(&["end(since(1h))", "duration(since(1h))", "interval(2h, 1h)"]);
}

#[test]
fn a_span_is_open_if_any_part_is() {
    let program =
        compile("event E { interval: interval } rule R { match E{2} e within 1h emit Out(all: span(e)) }")
            .unwrap();
    for (parts, whole) in [([(2, 3), (1, 2)], (1, 3)), ([(2, OPEN), (1, 4)], (1, OPEN))] {
        let events =
            parts.map(|part| program.event("E", epoch()).with("interval", interval(part)).build().unwrap());
        assert_eq!(derived(&program, events)[0].1, Value::Interval(interval(whole)));
    }
}
