//! No report or decision, however odd, makes a table panic, spin or stay open.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use roundtable_ontology::{
    Area, Change, Decision, Interval, Metres, Point, RtData, Span, Status, TableId, Timestamp,
};

use crate::room::Room;
use crate::world::{at, report, square};

fn odd_area() -> impl Strategy<Value = Area> {
    let centre =
        select(vec![(0.0, 0.0), (0.0, 0.02), (0.0, 180.0), (0.0, -179.99), (90.0, 0.0), (-89.999, 70.0)]);
    (centre, select(vec![0.0, 0.001, 1500.0, 3e6, 2e7]))
        .prop_map(|((lat, lon), radius)| Area::circle(Point::wrapping(lat, lon), Metres(radius)).unwrap())
}

/// Which open table it is about, and what. The heir of a merger is filled in later.
fn odd_decision() -> impl Strategy<Value = (usize, Decision)> {
    let into = TableId::new("");
    let decision = prop_oneof![
        select(vec![Decision::Confirm, Decision::Reject, Decision::End, Decision::Merge { into }]),
        select(vec!["incident", "natural", "fire"]).prop_map(|it| Decision::Relabel { label: it.into() }),
        odd_area().prop_map(|area| Decision::Redraw { area }),
        prop::collection::vec(odd_area(), 2..4).prop_map(|parts| Decision::Split { parts }),
    ];
    (0..6usize, decision)
}

fn decide(room: &mut Room, (choice, mut decision): (usize, Decision)) {
    let tables = room.manager.open_tables();
    let Some(table) = tables.iter().cycle().nth(choice) else { return };
    if let Decision::Merge { into } = &mut decision {
        *into = tables[0].id.clone();
    }
    let last = room.events.iter().rfind(|event| event.incident.id == table.id);
    let seen = last.map_or(0, |event| event.incident.decisions.len() as u32);
    let is_vast = |area: &Area| area.area_km2() > 1e6;
    let is_absurd = match &decision {
        Decision::Merge { into } => *into == table.id,
        Decision::Redraw { area } => is_vast(area),
        Decision::Split { parts } => parts.iter().enumerate().any(|(place, part)| {
            is_vast(part)
                || parts[..place]
                    .iter()
                    .any(|other| part.contains(other.centre()) && other.contains(part.centre()))
        }),
        _ => false,
    };
    assert_eq!(room.decide(&table.id, seen, decision).is_err(), is_absurd);
}

fn odd_report() -> impl Strategy<Value = (&'static str, RtData)> {
    let time = || select(vec![Timestamp::MIN, at(0), at(0), at(10), at(30), Timestamp::MAX]);
    let interval = (time(), prop::option::of(time()))
        .prop_map(|(start, end)| end.map_or(Interval::since(start), |end| Interval::between(start, end)));
    let label = select(vec!["not_incident", "incident", "fire", "flood"]);
    let ratio = select(vec![f64::NEG_INFINITY, 0.0, 9.0, 9.0, f64::INFINITY, f64::NAN]);
    let (agent, id) = (select(vec!["phone", "posts", "transit"]), select(vec!["a", "b", "c"]));
    (agent, id, odd_area(), interval, prop::collection::vec((label, ratio), 0..3)).prop_map(
        |(agent, id, area, interval, ratios)| (agent, RtData { interval, ..report(id, area, 0..0, &ratios) }),
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2014),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn every_table_closes_and_the_stream_stays_sound(
        rounds in prop::collection::vec(
            (prop::collection::vec(odd_report(), 0..6), prop::collection::vec(odd_decision(), 0..3)),
            1..5,
        ),
        has_expert in any::<bool>(),
    ) {
        let mut room = Room::new([]);
        for ((reports, decisions), minute) in rounds.into_iter().zip((10..).step_by(10)) {
            for (agent, data) in reports {
                room.post(agent, RtData { generated_at: at(minute), ..data });
            }
            room.run_until(minute);
            decisions.into_iter().filter(|_| has_expert).for_each(|it| decide(&mut room, it));
        }
        let mut now = at(50);
        for _ in 0..100 {
            let Some(deadline) = room.manager.next_deadline() else { break };
            now = deadline.max(now);
            room.manager.deliberate(now);
            room.manager.conclude(now);
        }
        prop_assert_eq!(room.manager.next_deadline(), None);
        prop_assert!(now < at(0) + Span::days(200), "a table stayed open until {now}");
        let tally = room.manager.tally();
        prop_assert_eq!(tally.opened, tally.incident + tally.nothing + tally.undecided + tally.merged);

        let mut active = Vec::new();
        for event in room.events.into_iter().chain(std::iter::from_fn(|| room.manager.poll_event())) {
            let incident = event.incident;
            prop_assert!((0.0..=1.0).contains(&incident.confidence));
            prop_assert!(incident.bounds.area_km2().is_finite());
            prop_assert_eq!(active.contains(&incident.id), event.change != Change::Opened);
            if let Some(last) = incident.decisions.last().map(|ruling| &ruling.decision) {
                prop_assert_eq!(incident.status == Status::Withdrawn, *last == Decision::Reject);
                prop_assert!(event.change != Change::Merged || last.name() == "merge");
            }
            active.retain(|id| *id != incident.id);
            match incident.status {
                Status::Active => active.push(incident.id),
                Status::Merged(heir) => prop_assert!(active.contains(&heir)),
                Status::Ended | Status::Withdrawn => {}
            }
        }
        prop_assert_eq!(active, []);
    }
}

#[test]
fn an_open_anomaly_that_is_renewed_with_nothing_to_say_lets_its_table_close() {
    let version = |minute, ratios: &[_]| RtData {
        interval: Interval::since(at(0)),
        ..report("load", square(0, 0, 1), 0..minute, ratios)
    };
    let mut room = Room::new([]);
    room.post("phone", version(10, &[("fire", 4.0)]));
    let table = room.run_until(10).queries[0].table.clone();
    for minute in (20..200).step_by(10) {
        room.post(
            "phone",
            RtData { table: Some(table.clone()), ..version(minute, &[("not_incident", 0.0)]) },
        );
        room.run_until(minute);
    }
    assert_eq!(room.cancelled, [table]);
}
