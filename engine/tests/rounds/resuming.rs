//! Going on from the records alone.

use roundtable_cep::Program;
use roundtable_engine::{Setup, prelude};
use roundtable_ontology::Change::{Ended, Opened, Updated, Withdrawn};
use roundtable_ontology::{Action, Decision, Interval, LabelTree, Record, SituationChange};

use crate::shift::{DEFAULT_RULES, Shift, setup};
use crate::world::{Agent, at, report, sign, square};

fn fire(minutes: i64) -> Shift {
    Shift::new(setup(""), [Agent::new("phone", [sign("fire", 0..2, 0..2, 0..minutes)])])
}

fn posted_fire() -> Shift {
    let mut shift = Shift::new(setup(""), []);
    for agent in ["police", "press"] {
        shift.post(agent, report("smoke", square(0, 0, 1), 0..1, &[("fire", 10.0)]));
    }
    shift.run_until(10);
    shift
}

#[test]
fn incidents_and_situations_go_on_under_their_ids_and_numbers() {
    let story = |resumes: bool| {
        let signs = [sign("flood", 4..7, 0..1, 0..80), sign("congestion", 1..3, 0..1, 20..60)];
        let mut shift = Shift::new(setup(DEFAULT_RULES), [Agent::new("phone", signs)]);
        let before = shift.run_until(45).records.len();
        if resumes {
            assert_eq!(shift.resume().records.len(), before);
        }
        shift.run_until(150);
        shift
    };
    let (resumed, unbroken) = (story(true), story(false));
    let milestones = |shift: &Shift| {
        let events = shift.incidents().into_iter().filter(|event| event.change != Updated);
        let facts = events.map(|event| (event.change, event.incident.clone()));
        facts.map(|(change, it)| (change, it.id, it.label, it.interval, it.detection)).collect::<Vec<_>>()
    };
    assert_eq!(milestones(&resumed), milestones(&unbroken));
    assert!(resumed.incidents().iter().zip(1..).all(|(event, number)| event.number == number));

    let situations = resumed.situations();
    assert!(situations.iter().zip(1..).all(|(it, number)| it.number == number));
    assert!(situations.iter().all(|it| it.situation.id == situations[0].situation.id));
    assert_eq!(situations.last().unwrap().change, SituationChange::Ended);
    assert_eq!(resumed.records.iter().filter(|it| matches!(it, Record::Context(_))).count(), 2);
}

#[test]
fn an_incident_whose_evidence_cannot_be_had_again_stands_and_then_ends() {
    let mut shift = posted_fire();
    shift.agents.push(Agent::new("calm", []));
    assert_eq!(shift.resume().run_until(180).changes(), [Opened]);
    assert_eq!(shift.run_until(200).changes(), [Opened, Ended]);
    assert_eq!(shift.incidents()[1].incident.interval, Interval::between(at(0), at(10)));
}

#[test]
fn once_its_evidence_is_back_it_can_be_withdrawn_like_any_other() {
    let mut shift = posted_fire();
    shift.resume();
    for (minute, ratio) in [(11, 10.0), (12, -10.0)] {
        for agent in ["police", "press"] {
            shift.post(agent, report("smoke", square(0, 0, 1), 0..minute, &[("fire", ratio)]));
        }
        shift.run_until(minute);
    }
    assert_eq!(shift.changes(), [Opened, Withdrawn]);
}

#[test]
fn an_incident_whose_label_has_left_the_tree_goes_on() {
    let mut shift = posted_fire();
    let rules = Program::compile(&[prelude()], &LabelTree::default(), Vec::new()).unwrap();
    shift.setup = Setup::new(LabelTree::default(), rules);
    assert_eq!(shift.resume().run_until(200).changes(), [Opened, Ended]);
}

#[test]
fn what_has_ended_is_not_announced_again() {
    let mut shift = fire(20);
    assert_eq!(shift.run_until(80).changes().last(), Some(&Ended));
    let before = shift.changes();
    shift.resume().act("anna", Action::Investigate { area: square(0, 0, 2), start: at(0) }).unwrap();
    assert_eq!(shift.run_until(100).changes(), before);
}

#[test]
fn decisions_hold() {
    for decision in [Decision::Relabel { label: "explosion".into() }, Decision::Reject] {
        let mut shift = fire(80);
        let id = shift.run_until(20).incidents()[0].incident.id.clone();
        shift.decide(&id, 0, decision.clone()).unwrap();
        let decided = shift.incidents().len() - 1;
        let events = shift.resume().run_until(140).incidents();
        let (first, since) = (&events[decided].incident, &events[decided..]);
        assert!(
            since
                .iter()
                .all(|it| (&it.incident.label, &it.incident.decisions) == (&first.label, &first.decisions))
        );
        assert_eq!(
            since.last().unwrap().change,
            if decision == Decision::Reject { Withdrawn } else { Ended }
        );
    }
}
