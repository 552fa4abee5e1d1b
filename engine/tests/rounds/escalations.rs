//! Undecided tables before experts.

use roundtable_engine::{Exit, ExitPolicy, ExitRule, Setup};
use roundtable_ontology::Change::{Ended, Opened};
use roundtable_ontology::EscalationReason::{Doubt, Investigation, LoneReport};
use roundtable_ontology::EscalationStatus::{Answered, Expired, Open, Overtaken, Shed};
use roundtable_ontology::{Action, Decision, Fallback, Name, Refusal, RtData, Span, TableId};

use crate::shift::{Shift, setup};
use crate::world::{Agent, Sign, at, report, sign, square};

pub(crate) fn with_rule(adjust: impl Fn(&mut ExitRule)) -> Setup {
    let (mut setup, mut rule) = (setup(""), ExitRule::default());
    adjust(&mut rule);
    setup.exits = ExitPolicy::new(vec![rule]);
    setup
}

/// Four cells for one step: too much to dismiss, too little to announce.
pub(crate) fn faint(label: &'static str, minute: i64) -> Sign {
    Sign { ratio: 3.0, ..sign(label, 0..2, 0..2, minute..minute + 10) }
}

fn smoke(minute: i64, ratio: f64) -> RtData {
    report("smoke", square(0, 0, 1), minute - 1..minute, &[("fire", ratio)])
}

/// One strong report where no agent answers.
fn lone(setup: Setup) -> Shift {
    let mut shift = Shift::new(setup, []);
    shift.post("police", smoke(1, 8.0)).run_until(1);
    shift
}

fn answer(shift: &mut Shift, by: &str, decision: Option<Decision>) -> Result<Name, Refusal> {
    shift.act(by, Action::Answer { escalation: shift.escalations()[0].id.clone(), decision })
}

#[test]
fn a_table_that_stays_in_doubt_is_put_to_an_expert_with_its_evidence() {
    let mut shift = Shift::new(setup(""), [Agent::new("phone", [faint("fire", 0)])]);
    assert_eq!(shift.run_until(14).escalations(), []);
    let put = shift.run_until(15).escalation();
    assert_eq!((put.status, put.reason, put.opened_at, put.deadline), (Open, Doubt, at(15), at(45)));
    assert_eq!((put.incident.label.as_str(), put.incident.sources().count()), ("fire", 1));
    assert_eq!((shift.run_until(120).escalation().status, shift.changes()), (Expired, vec![]));
}

#[test]
fn a_table_that_closes_before_its_time_is_up_is_put_all_the_same() {
    let patient = with_rule(|rule| rule.after = Span::hours(5));
    let mut shift = Shift::new(patient, [Agent::new("phone", [faint("fire", 0)])]);
    assert_eq!(shift.run_until(60).escalation().opened_at, at(55));
}

#[test]
fn a_weak_lone_report_bothers_nobody_and_a_strong_one_reaches_an_expert_at_once() {
    let mut weak = Shift::new(setup(""), []);
    weak.post("phone", report("a", square(0, 0, 1), 0..1, &[("incident", 5.0_f64.ln())]));
    assert_eq!(weak.run_until(100).records, []);

    for label in ["fire", "incident", "congestion"] {
        let mut strong = Shift::new(setup(""), []);
        let put = strong
            .post("police", report("a", square(0, 0, 1), 0..1, &[(label, 12.0)]))
            .run_until(1)
            .escalation();
        assert_eq!((put.reason, put.incident.label.as_str()), (LoneReport, label));
        assert_eq!(strong.run_until(100).escalation().status, Expired);
    }
}

#[test]
fn an_investigation_that_finds_too_little_is_put_whatever_the_policy() {
    let mut shift = Shift::new(with_rule(|rule| rule.exit = Exit::Close), [Agent::new("phone", [])]);
    let table =
        shift.run_until(10).act("anna", Action::Investigate { area: square(0, 0, 3), start: at(0) }).unwrap();
    let put = shift.run_until(20).escalation();
    assert_eq!((put.reason, &put.incident.id), (Investigation, &TableId::new(table)));
    assert_eq!((put.incident.label.as_str(), &put.incident.bounds), ("incident", square(0, 0, 3).bounds()));

    let slip = Action::Investigate { area: square(0, 0, 3), start: at(0) + Span::days(365) };
    assert!(matches!(shift.act("anna", slip), Err(Refusal::Invalid(_))));
}

#[test]
fn the_first_answer_counts_and_the_second_is_told_whose_it_was() {
    let mut shift = lone(setup(""));
    answer(&mut shift, "carl", None).unwrap();
    assert_eq!((shift.escalation().status, shift.escalation().passed_by), (Open, vec!["carl".into()]));
    let before = shift.core.snapshot();
    let nonsense = answer(&mut shift, "anna", Some(Decision::Relabel { label: "fyre".into() }));
    assert!(matches!(nonsense, Err(Refusal::Invalid(why)) if why.contains("`fire`")));
    assert!(shift.core.snapshot() == before);

    answer(&mut shift, "anna", Some(Decision::Confirm)).unwrap();
    let (put, incident) = (shift.escalation(), shift.incidents()[0].incident.clone());
    assert_eq!((put.status, put.answered.unwrap().by.as_str()), (Answered, "anna"));
    assert_eq!((incident.id, incident.confidence), (put.incident.id, 1.0));
    let second = answer(&mut shift, "ben", Some(Decision::Reject));
    assert!(matches!(second, Err(Refusal::Conflict(why)) if why.contains("anna") && why.contains("confirm")));
}

#[test]
fn an_answer_after_the_table_has_closed_or_the_core_has_resumed_opens_it_again() {
    for resumes in [false, true] {
        let mut shift = lone(with_rule(|rule| rule.deadline = Some(Span::hours(2))));
        shift.run_until(if resumes { 10 } else { 100 });
        if resumes {
            shift.resume();
        }
        assert_eq!(shift.core.manager().open_tables(), []);
        answer(&mut shift, "anna", Some(Decision::Confirm)).unwrap();
        assert_eq!(shift.core.manager().open_tables()[0].id, shift.escalation().incident.id);
        assert_eq!(shift.run_until(300).changes(), [Opened, Ended]);
    }
}

#[test]
fn a_decision_about_its_table_answers_it() {
    let mut shift = lone(setup(""));
    shift.decide(&shift.escalation().incident.id, 0, Decision::Reject).unwrap();
    assert_eq!((shift.escalation().decision, shift.changes()), (Some(Decision::Reject), vec![]));
    assert_eq!(shift.post("police", smoke(20, 9.0)).run_until(30).escalations().len(), 1);
    assert_eq!(shift.post("press", smoke(31, 9.0)).run_until(31).escalations().len(), 2);
}

#[test]
fn it_is_overtaken_when_the_table_announces_or_drops_to_nothing() {
    for (agent, ratio, changes) in [("press", 9.0, vec![Opened]), ("police", -3.0, vec![])] {
        let mut shift = lone(setup(""));
        shift.post(agent, smoke(2, ratio)).run_until(2);
        assert_eq!((shift.escalation().status, shift.changes()), (Overtaken, changes));
        assert!(matches!(answer(&mut shift, "anna", Some(Decision::Reject)), Err(Refusal::Conflict(_))));
    }
}

#[test]
fn its_draft_follows_the_table() {
    let mut shift = lone(setup(""));
    let before = shift.records.len();
    assert_eq!(shift.post("police", smoke(2, 8.1)).run_until(2).records.len(), before);
    let blast = report("smoke", square(0, 0, 1), 0..3, &[("explosion", 9.0)]);
    assert_eq!(shift.post("police", blast).run_until(3).escalation().incident.label, "explosion");
}

#[test]
fn the_fallback_may_announce_it_with_the_confidence_that_it_has() {
    let mut shift = lone(with_rule(|rule| rule.fallback = Fallback::Announce));
    assert_eq!(shift.run_until(30).changes(), []);
    let put = shift.run_until(31).escalation();
    let incident = shift.incidents()[0].incident.clone();
    assert_eq!(
        (put.status, incident.id, incident.confidence),
        (Expired, put.incident.id, put.incident.confidence)
    );
    assert_eq!(shift.run_until(300).changes(), [Opened, Ended]);
}

#[test]
fn one_event_is_put_once_however_many_tables_come_and_go_on_it() {
    let mut shift = Shift::new(setup(""), []);
    for minute in (1..250).step_by(50) {
        shift.run_until(minute).post("police", smoke(minute, 8.0));
    }
    assert_eq!((shift.run_until(400).core.manager().tally().opened, shift.escalations().len()), (5, 1));
    assert_eq!(shift.post("police", smoke(401, 8.0)).run_until(401).escalations().len(), 2);
}

#[test]
fn a_strong_report_is_put_although_a_doubt_from_its_source_has_expired() {
    let mut shift = Shift::new(setup(""), [Agent::new("phone", [faint("fire", 0)])]);
    assert_eq!(shift.run_until(70).escalation().status, Expired);
    shift.core.leave(&"phone".into());
    shift.agents.clear();
    shift.post("phone", smoke(71, 9.0)).run_until(80);
    assert_eq!(shift.escalations().iter().map(|it| it.reason).collect::<Vec<_>>(), [Doubt, LoneReport]);
}

#[test]
fn when_too_many_are_open_the_least_worthy_give_way() {
    let mut shift = Shift::new(setup(""), []);
    for place in 0..53 {
        let ratio = if place == 52 { 9.0 } else { 6.0 - f64::from(place) / 100.0 };
        let smoke = report(&place.to_string(), square(place * 10, 0, 1), 0..1, &[("fire", ratio)]);
        shift.post("police", smoke).run_until(i64::from(place) / 25 + 1);
    }
    shift.run_until(4);
    let count = |status| shift.escalations().iter().filter(|it| it.status == status).count();
    assert_eq!((count(Open), shift.core.people_tally().escalations_shed), (50, 3));
    let strongest = square(520, 0, 1);
    assert!(
        count(Shed) > 0
            && shift
                .escalations()
                .iter()
                .any(|it| it.incident.bounds == *strongest.bounds() && it.status == Open)
    );
}

#[test]
fn where_nobody_answers_the_tables_do_just_what_they_would_have() {
    let run = |exit| {
        let signs =
            [faint("fire", 0), sign("fire", 0..3, 0..2, 30..60), Sign { east: 9..11, ..faint("flood", 20) }];
        let mut shift = Shift::new(with_rule(|rule| rule.exit = exit), [Agent::new("phone", signs)]);
        shift.run_until(150);
        shift
    };
    let (asking, closing) = (run(Exit::Expert), run(Exit::Close));
    assert_eq!((asking.escalations().len(), closing.escalations().len()), (2, 0));
    assert!(asking.incidents() == closing.incidents() && asking.messages == closing.messages);
}
