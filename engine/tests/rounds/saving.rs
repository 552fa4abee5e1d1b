//! A snapshot changes nothing, and nor does what comes twice.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roundtable_engine::Core;
use roundtable_ontology::{Action, Addressed, Change, Decision, LabelId, Record, RecordKind, Reply, RtData};

use crate::shift::{DEFAULT_RULES, Shift, setup};
use crate::world::{Agent, Sign, at, report, sign, square};

/// How many inputs the story has, and all that comes out if nothing interrupts it.
static UNBROKEN: LazyLock<(usize, Vec<Record>, Vec<Addressed>)> = LazyLock::new(|| {
    let shift = story(Vec::new());
    (shift.inputs, shift.records, shift.messages)
});

fn flood_and_jam() -> Shift {
    let signs = [sign("flood", 4..7, 0..1, 0..60), sign("congestion", 1..3, 0..1, 20..50)];
    Shift::new(setup(DEFAULT_RULES), [Agent::new("phone", signs)])
}

/// A bit of everything that the core keeps.
fn story(interruptions: Vec<usize>) -> Shift {
    let mut shift = flood_and_jam();
    shift.interruptions = interruptions;
    shift.act("ops", Action::Enrol { citizen: "c1".into(), home: square(60, 0, 1) }).unwrap();
    shift.post("police", report("smoke", square(50, 0, 1), 0..1, &[("fire", 6.0)]));
    shift.post("police", report("crowd", square(60, 0, 1), 0..1, &[("fair", 6.0)]));
    for minute in 2..8 {
        let moving = report("van", square(70, minute % 2, 1), 0..minute.into(), &[("incident", 2.0)]);
        shift.run_until(minute.into()).post("fleet", moving);
    }
    let question = shift.pick(|it| if let Record::Question(it) = it { Some(it) } else { None })[0].id.clone();
    shift.act("c1", Action::Reply { question, reply: Reply::Yes }).unwrap();
    let escalation = shift.run_until(12).escalations()[0].id.clone();
    let decision = Some(Decision::Split { parts: vec![square(50, 0, 1), square(51, 0, 1)] });
    shift.act("anna", Action::Answer { escalation, decision }).unwrap();
    let jam = shift
        .run_until(30)
        .incidents()
        .iter()
        .rfind(|it| it.change == Change::Opened)
        .unwrap()
        .incident
        .id
        .clone();
    shift.decide(&jam, 0, Decision::Redraw { area: square(1, 0, 2) }).unwrap();
    shift.run_until(40).decide(&jam, 1, Decision::End).unwrap();
    shift.run_until(110).post("police", report("smoke", square(50, 0, 1), 0..1, &[("fire", 6.0)]));
    shift.run_until(200);
    shift
}

#[test]
fn the_story_puts_every_kind_of_thing_on_record() {
    use RecordKind::*;
    let kinds: BTreeSet<_> = UNBROKEN.1.iter().map(|record| record.subject().0).collect();
    assert!(
        kinds.is_superset(&[Incident, Situation, Context, Alarm, Escalation, Citizen, Question].into()),
        "{kinds:?}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: RngSeed::Fixed(2014),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..Default::default()
    })]

    /// Most inputs are answers, so most of these fall into the middle of a round.
    #[test]
    fn saving_and_restoring_between_any_two_inputs_changes_nothing(
        interruptions in prop::collection::vec(prop_oneof![1..40usize, 1..UNBROKEN.0], 12),
    ) {
        let shift = story(interruptions);
        prop_assert!(shift.records == UNBROKEN.1 && shift.messages == UNBROKEN.2);
    }
}

#[test]
fn a_damaged_snapshot_or_another_label_tree_is_refused_with_the_cause() {
    let snapshot = flood_and_jam().run_until(10).core.snapshot();
    let refusal = |setup, bytes: &[u8]| Core::restore(setup, bytes).unwrap_err().to_string();
    let mut flipped = snapshot.clone();
    flipped[snapshot.len() / 2] ^= 1;
    for bytes in [&[][..], b"no snapshot", &snapshot[..snapshot.len() - 1], &flipped] {
        assert!(refusal(setup(""), bytes).contains("damaged"));
    }
    let mut other = setup("");
    other.labels.add("protest", LabelId::INCIDENT).unwrap();
    assert!(refusal(other.clone(), &snapshot).contains("another label tree"));
    assert!(flood_and_jam().core.reconfigure(other).is_err());
}

#[test]
fn a_very_long_name_does_not_spoil_the_snapshot() {
    let mut shift = Shift::new(setup(""), []);
    shift.post("police", report(&"x".repeat(10_000), square(0, 0, 1), 0..1, &[("fire", 2.0)])).run_until(1);
    let restored = Core::restore(setup(""), &shift.core.snapshot()).unwrap();
    assert_eq!(restored.manager().open_tables()[0].reports, 1);
}

#[test]
fn answers_that_come_again_leave_the_state_as_it_was() {
    let unremarkable = Sign { ratio: 2.0, ..sign("flood", 2..4, 0..2, 0..60) };
    let mut shift =
        Shift::new(setup(""), [Agent::new("phone", [sign("flood", 0..2, 0..2, 0..60), unremarkable])]);
    let (before, inputs) = (shift.run_until(30).core.snapshot(), shift.inputs);
    shift.reconnect();
    assert!(shift.inputs > inputs + 50 && shift.core.snapshot() == before);
}

#[test]
fn an_anomaly_that_is_posted_again_after_its_table_has_closed_opens_none() {
    let smoke = RtData { generated_at: at(1), ..report("smoke", square(0, 0, 1), 0..1, &[("fire", 2.0)]) };
    let mut shift = Shift::new(setup(""), []);
    assert_eq!(shift.post("police", smoke.clone()).run_until(60).core.manager().open_tables(), []);
    assert_eq!(shift.post("police", smoke.clone()).core.next_round(), None);
    shift.post("police", RtData { generated_at: at(60), ..smoke }).run_until(61);
    assert_eq!(shift.core.manager().tally().opened, 2);
}
