//! A service that is upgraded must be able to go on from the snapshot that it has stored.

use roundtable_cep::{Engine, Event, Options, Output, Program};
use roundtable_ontology::Timestamp;

use crate::examples::compile;

/// The first release wrote it, in CBOR, after this many events. Its outputs had been polled.
const SAVED: &[u8] = include_bytes!("rules/saved.cbor");
const SAVED_AFTER: usize = 40;

fn events(program: &Program) -> Vec<Event> {
    let event = |number: i64| {
        let kind = ["A", "B", "B", "Report", "A", "B", "C"][number as usize % 7];
        // Every fifth is out of order.
        let millis = number * 700 - if number % 5 == 4 { 1500 } else { 0 };
        let event = program.event(kind, Timestamp::from_millis(millis));
        let event = event.with("id", format!("r{}", number % 3).as_str()).with("key", number / 4 % 2);
        event.with("x", number % 3).probability(if number % 4 == 0 { 0.9 } else { 1.0 }).build().unwrap()
    };
    (0..80).map(event).collect()
}

fn outputs(mut engine: Engine, events: &[Event]) -> Vec<Output> {
    events.iter().for_each(|event| engine.push(event.clone()));
    engine.finish();
    std::iter::from_fn(|| engine.poll()).collect()
}

#[test]
fn a_snapshot_of_the_first_release_goes_on_as_if_nothing_had_happened() {
    let program = compile(include_str!("rules/saved.rules"));
    let events = events(&program);
    let (before, after) = events.split_at(SAVED_AFTER);
    for report_timeouts in [true, false] {
        let mut options = Options::default();
        options.report_timeouts = report_timeouts;
        let mut unbroken = Engine::new(program.clone(), options.clone());
        before.iter().for_each(|event| unbroken.push(event.clone()));
        while unbroken.poll().is_some() {}

        let restored = Engine::restore(program.clone(), options, ciborium::from_reader(SAVED).unwrap());
        assert_eq!(outputs(restored.unwrap(), after), outputs(unbroken, after));
    }
}
