//! Undecided tables before the citizens nearby.

use roundtable_engine::{Exit, Setup};
use roundtable_ontology::{
    Action, Change, Citizen, Decision, Name, Question, Record, Refusal, Reply, Stance,
};

use crate::escalations::{faint, with_rule};
use crate::shift::{Shift, setup};
use crate::world::{Agent, Sign, at, sign, square};

/// A faint jam, three citizens beside it and one across town, at the time when the table asks.
fn town(setup: Setup, later: &[Sign]) -> Shift {
    let signs = [faint("congestion", 0)].into_iter().chain(later.iter().cloned());
    let mut shift = Shift::new(setup, [Agent::new("phone", signs)]);
    for (citizen, east) in [("next door", 2), ("far", 9), ("inside", 0), ("across", -1)] {
        shift.act("ops", Action::Enrol { citizen: citizen.into(), home: square(east, 0, 1) }).unwrap();
    }
    shift.run_until(15);
    shift
}

fn asked(shift: &Shift) -> Vec<Question> {
    let questions = shift.pick(|it| if let Record::Question(it) = it { Some(it) } else { None });
    questions.into_iter().filter(|question| question.reply.is_none()).cloned().collect()
}

fn reply(shift: &mut Shift, citizen: &str, reply: Reply) -> Result<Name, Refusal> {
    let question = asked(shift).into_iter().rfind(|question| question.citizen == citizen).unwrap().id;
    shift.act("citizen", Action::Reply { question, reply })
}

fn member(shift: &Shift, pseudonym: &str) -> Citizen {
    let revisions = shift.pick(|it| if let Record::Citizen(it) = it { Some(it) } else { None });
    revisions.into_iter().rfind(|citizen| citizen.pseudonym == pseudonym).unwrap().clone()
}

#[test]
fn the_nearest_are_asked_and_then_have_their_rest() {
    let two = with_rule(|rule| (rule.exit, rule.citizens) = (Exit::Citizens, 2));
    let mut shift = town(two, &[faint("congestion", 150)]);
    let first = asked(&shift);
    assert_eq!((first.len(), first[0].citizen.as_str()), (2, "inside"));
    assert_eq!((first[0].label.as_str(), first[0].expires_at), ("congestion", at(30)));
    let all = asked(shift.run_until(170));
    assert!(all.len() == 3 && all.iter().all(|question| question.citizen != "far"));
    assert!(first.iter().all(|earlier| earlier.citizen != all[2].citizen));
}

#[test]
fn with_nobody_near_a_jam_closes_unasked() {
    let mut shift = Shift::new(setup(""), [Agent::new("phone", [faint("congestion", 0)])]);
    assert_eq!(shift.run_until(100).records, []);
    assert_eq!(shift.core.manager().tally().undecided, 1);
}

#[test]
fn their_yes_is_one_more_source_and_says_nothing_of_their_reliability() {
    let mut shift = town(setup(""), &[]);
    for citizen in ["inside", "across", "next door"] {
        reply(&mut shift, citizen, Reply::Yes).unwrap();
    }
    let incident = shift.run_until(16).incidents()[0].incident.clone();
    let citizens = &incident.evidence[0];
    assert_eq!(
        (citizens.source.as_str(), citizens.stance, citizens.reports_for),
        ("citizens", Stance::Supports, 3)
    );
    let inside = member(shift.run_until(200), "inside");
    assert_eq!((inside.answers, inside.checked, inside.reliability), (1, 0, 0.75));
}

#[test]
fn their_no_settles_it_and_their_silence_leads_to_the_next_exit() {
    let run = |replies: &[Reply]| {
        let mut shift =
            town(with_rule(|rule| (rule.exit, rule.otherwise) = (Exit::Citizens, Exit::Expert)), &[]);
        for (citizen, &says) in ["inside", "across"].into_iter().zip(replies) {
            reply(&mut shift, citizen, says).unwrap();
        }
        assert_eq!((shift.run_until(100).changes(), member(&shift, "inside").checked), (vec![], 0));
        shift.escalations().first().map(|escalation| escalation.opened_at)
    };
    assert_eq!(run(&[Reply::No, Reply::No]), None);
    assert_eq!(run(&[Reply::Unsure]), Some(at(30)));
}

#[test]
fn reliability_follows_what_an_expert_or_the_other_sources_find() {
    let reliabilities = |later: &[Sign], decision: Option<Decision>| {
        let mut shift = town(setup(""), later);
        reply(&mut shift, "inside", Reply::Yes).unwrap();
        reply(&mut shift, "across", Reply::No).unwrap();
        if let Some(decision) = decision {
            shift.decide(&asked(&shift)[0].table, 0, decision).unwrap();
        }
        shift.run_until(50);
        ["inside", "across", "next door"].map(|citizen| (member(&shift, citizen).reliability * 100.0).round())
    };
    assert_eq!(reliabilities(&[], Some(Decision::Reject)), [60.0, 80.0, 75.0]);
    assert_eq!(reliabilities(&[sign("congestion", 0..2, 0..2, 10..40)], None), [80.0, 60.0, 75.0]);
}

#[test]
fn a_reply_weighs_as_much_as_its_citizen_is_reliable() {
    let mut shift = town(
        with_rule(|rule| (rule.exit, rule.rest) = (Exit::Citizens, Default::default())),
        &[faint("congestion", 150)],
    );
    reply(&mut shift, "inside", Reply::Yes).unwrap();
    shift.decide(&asked(&shift)[0].table, 0, Decision::Reject).unwrap();
    reply(shift.run_until(165), "inside", Reply::No).unwrap();
    let table = asked(shift.run_until(166)).pop().unwrap().table;
    let weight = shift.core.manager().inquiry(&table).unwrap().draft(at(166)).evidence[0].weight;
    assert!((weight + (0.6_f64 / 0.4).ln()).abs() < 0.01, "{weight}");
}

#[test]
fn a_question_takes_one_reply_and_only_in_time() {
    let mut shift = town(setup(""), &[]);
    reply(&mut shift, "inside", Reply::Unsure).unwrap();
    assert!(matches!(reply(&mut shift, "inside", Reply::Yes), Err(Refusal::Conflict(_))));
    assert!(
        matches!(reply(shift.run_until(30), "across", Reply::Yes), Err(Refusal::Conflict(why)) if why.contains("expired"))
    );
    let made_up = Action::Reply { question: "none".into(), reply: Reply::Yes };
    assert!(matches!(shift.act("citizen", made_up), Err(Refusal::Unknown(_))));
}

#[test]
fn who_leaves_the_panel_is_forgotten() {
    let mut shift = town(setup(""), &[]);
    let dismiss = |citizen: &str| Action::Dismiss { citizen: citizen.into() };
    shift.act("ops", dismiss("inside")).unwrap();
    assert_eq!((member(&shift, "inside").home, member(&shift, "inside").active), (None, false));
    assert!(matches!(reply(&mut shift, "inside", Reply::Yes), Err(Refusal::Unknown(_))));
    assert!(matches!(shift.resume().act("ops", dismiss("inside")), Err(Refusal::Unknown(_))));
    let nameless = Action::Enrol { citizen: " ".into(), home: square(0, 0, 1) };
    assert!(matches!(shift.act("ops", nameless), Err(Refusal::Invalid(_))));
}

#[test]
fn questions_can_be_answered_after_the_core_has_resumed() {
    let mut shift = town(setup(""), &[]);
    shift.resume().run_until(16);
    for citizen in ["inside", "across", "next door"] {
        reply(&mut shift, citizen, Reply::Yes).unwrap();
    }
    let opened = shift.run_until(17).incidents()[0].clone();
    assert_eq!((opened.change, &opened.incident.id), (Change::Opened, &asked(&shift)[0].table));
}
