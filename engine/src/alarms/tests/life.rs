//! Paging, worsening, approval and the end.

use roundtable_ontology::AlarmChange::{Ended, Handled, Raised, Repeated, Updated, Worsened};
use roundtable_ontology::AlarmStep::{Acknowledge, AllClear, Approve, Assign, Close};
use roundtable_ontology::{
    AlarmStatus, Certainty, Decision, Refusal, Ruling, Severity, SituationStatus, SourceFault, Status,
};

use super::{Room, Terms, at, events, told};

#[test]
fn each_kind_of_worsening_takes_the_acknowledgement_away_once() {
    let mut room = Room::new();
    room.see("a", "crash", 46.0, 47.0).round();
    assert_eq!(room.see("a", "crash", 45.0, 48.0).round(), [told("a", Updated, false)]);
    let worsenings = [
        ("another kind", "natural", 45.0, 48.0),
        ("graver", "fire", 45.0, 48.0),
        ("twice the size", "fire", 41.0, 48.0),
        ("a critical site", "fire", 44.0, 51.0),
    ];
    for (why, label, west, east) in worsenings {
        assert_eq!(room.step("a", Acknowledge), [told("a", Handled, false)]);
        assert_eq!(room.see("a", label, west, east).round(), [told("a", Worsened, true)], "{why}");
        assert_eq!(room.alarm("a").acknowledged, None);
    }
    assert_eq!(room.alarm("a").sites, ["Hospital"]);
    room.step("a", Acknowledge);
    for (label, west, east) in [("crash", 46.0, 47.0), ("fire", 44.0, 51.0), ("fire", 40.0, 51.0)] {
        assert_eq!(room.see("a", label, west, east).round(), [told("a", Updated, false)]);
    }
    room.see("a", "fire", 20.0, 51.0).round();
    assert_eq!(room.alarm("a").severity, Severity::Extreme);
}

#[test]
fn a_step_on_a_revision_from_before_a_worsening_is_refused() {
    let mut room = Room::new();
    room.see("a", "crash", 0.0, 1.0).round();
    room.see("a", "fire", 0.0, 1.0).round();
    room.see("a", "fire", 0.0, 1.5).round();
    for step in [Acknowledge, Approve, Close, AllClear] {
        assert!(
            matches!(room.try_step("a", Some(1), step), Err(Refusal::Conflict(it)) if it.contains("worsened"))
        );
    }
    assert!(matches!(room.try_step("a", Some(9), Acknowledge), Err(Refusal::Invalid(_))));
    assert!(matches!(room.try_step("a", None, Assign { to: Some(" ".into()) }), Err(Refusal::Invalid(_))));
    assert!(matches!(room.try_step("z", None, Acknowledge), Err(Refusal::Unknown(_))));
    assert_eq!(room.try_step("a", Some(2), Acknowledge), Ok(vec![told("a", Handled, false)]));
    assert_eq!(room.step("a", Acknowledge), []);
}

#[test]
fn an_alarm_is_sent_again_until_it_is_acknowledged_or_its_repeats_are_spent() {
    let mut room = Room::new();
    room.policy.repeats = 3;
    room.see("a", "crash", 0.0, 1.0).see("match", "football", 5.0, 6.0).round();
    assert_eq!(room.wait(1000), vec![told("a", Repeated, true); 3]);
    assert_eq!(room.next_deadline(), None);
    room.see("a", "fire", 0.0, 1.0).round();
    room.end("a", Status::Ended).round();
    assert_eq!(room.wait(15), [told("a", Repeated, true)]);
    room.step("a", Acknowledge);
    assert_eq!(room.wait(60), []);
}

#[test]
fn a_closed_alarm_stays_closed_until_it_worsens() {
    let mut room = Room::new();
    room.see("a", "crash", 0.0, 1.0).round();
    assert_eq!(room.step("a", Close), [told("a", Ended, false)]);
    assert!(matches!(room.try_step("a", None, Acknowledge), Err(Refusal::Conflict(_))));
    room.wait(5000);
    assert_eq!(room.see("a", "crash", 0.0, 1.5).round(), []);
    assert_eq!(room.see("a", "crash", 0.0, 2.5).round(), [told("a", Worsened, true)]);
    let alarm = room.alarm("a");
    assert_eq!((alarm.status, alarm.ended, alarm.interval.end()), (AlarmStatus::Active, None, None));
}

#[test]
fn correcting_what_is_over_wakes_nobody() {
    let mut room = Room::new();
    room.see("a", "crash", 0.0, 1.0).end("a", Status::Ended).round();
    room.step("a", AllClear);
    assert_eq!(room.edit("a", |it| it.label = "fire".into()).round(), []);
}

#[test]
fn an_approval_holds_only_for_what_was_approved() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 1.0).round();
    room.step("a", Approve);
    room.see("a", "fire", 0.0, 1.5).round();
    assert!(room.alarm("a").approved.is_some());
    assert_eq!(room.see("a", "accident", 0.0, 1.5).round(), [told("a", Updated, true)]);
    assert_eq!((room.alarm("a").approved, room.alarm("a").published), (None, true));
    assert!(matches!(room.try_step("a", Some(3), Approve), Err(Refusal::Conflict(_))));
    room.step("a", Approve);
    room.see("a", "accident", 0.0, 9.0).round();
    assert_eq!(room.alarm("a").approved, None);
}

#[test]
fn the_machine_gives_no_all_clear_to_the_public() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 1.0).see("b", "fire", 5.0, 6.0).round();
    room.step("b", Approve);
    room.end("a", Status::Ended).end("b", Status::Ended).round();
    assert_eq!(room.wait(119), []);
    assert_eq!(room.wait(1), [told("a", Ended, false)]);
    assert_eq!(room.wait(7 * 24 * 60), [told("b", Ended, false)]);
    assert_eq!([room.alarm("a").status, room.alarm("b").status], [AlarmStatus::Cleared, AlarmStatus::Closed]);
}

#[test]
fn only_a_person_makes_an_alarm_observed() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 1.0).edit("a", |it| it.confidence = 0.3).round();
    assert_eq!(room.alarm("a").certainty, Certainty::Possible);
    assert_eq!(room.edit("a", |it| it.confidence = 0.32).round(), []);
    room.edit("a", |it| it.confidence = 1.0).round();
    assert_eq!(room.alarm("a").certainty, Certainty::Likely);
    let ruling = Ruling { decision: Decision::Confirm, by: "expert".into(), at: at(3) };
    room.edit("a", |it| it.decisions.push(ruling)).round();
    assert_eq!(room.alarm("a").certainty, Certainty::Observed);
}

#[test]
fn a_source_that_comes_and_goes_has_one_alarm() {
    let mut room = Room::new();
    let mut set = |minutes, fault| {
        room.wait(minutes);
        let terms = Terms { policy: &room.policy, labels: &room.labels };
        room.alarms.set_fault(&"buses".into(), fault, None, at(room.minute), terms);
        room.round()
    };
    let (silent, stale) = (Some(SourceFault::Silent), Some(SourceFault::Stale));
    let steps =
        [(0, None), (0, silent), (0, silent), (0, stale), (0, None), (9, silent), (0, None), (99, silent)];
    let told: Vec<_> = steps.into_iter().flat_map(|(minutes, fault)| set(minutes, fault)).collect();
    assert_eq!(
        told.iter().map(|it| it.1).collect::<Vec<_>>(),
        [Raised, Updated, Ended, Worsened, Ended, Raised]
    );
    assert_eq!(told.iter().filter(|it| it.0 == told[0].0).count(), 5);

    let (alarm, signed) = (events(&room.history).next_back().unwrap().alarm.clone(), room.signed());
    assert_eq!((alarm.headline.as_str(), &alarm.area), ("Source buses is silent", &None));
    assert!(matches!(room.alarms.handle(&alarm.id, None, Approve, signed), Err(Refusal::Invalid(_))));
}

#[test]
fn a_source_that_fails_again_pages_only_if_it_stays_down() {
    let mut room = Room::new();
    room.policy.repeats = 1;
    let mut set = |fault, exercise, minutes| {
        room.policy.exercise = exercise;
        let terms = Terms { policy: &room.policy, labels: &room.labels };
        room.alarms.set_fault(&"buses".into(), fault, None, at(room.minute), terms);
        [room.round(), room.wait(minutes)].concat().into_iter().map(|it| (it.1, it.2)).collect::<Vec<_>>()
    };
    let down = Some(SourceFault::Disconnected);
    assert_eq!([set(down, true, 0), set(None, true, 20)], [[(Raised, true)], [(Ended, false)]]);
    assert_eq!([set(down, true, 5), set(None, true, 5)], [[(Worsened, false)], [(Ended, false)]]);
    assert_eq!(set(down, true, 15), [(Worsened, false), (Repeated, true)]);
    set(None, true, 0);
    assert_eq!(set(down, false, 0), [(Raised, true)], "after an exercise, the fault is a real one");
}

#[test]
fn growth_that_nobody_has_seen_cannot_be_acknowledged_and_pages_once_the_reminders_are_spent() {
    let mut room = Room::new();
    room.policy.repeats = 2;
    room.see("a", "flood", 0.0, 1.0).round();
    assert_eq!(room.see("a", "flood", 0.0, 5.0).round(), [told("a", Updated, false)]);
    for step in [Acknowledge, Approve, Close] {
        assert!(matches!(room.try_step("a", Some(1), step), Err(Refusal::Conflict(_))));
    }
    assert_eq!(room.wait(60).len(), 2);
    assert_eq!(room.see("a", "flood", 0.0, 6.0).round(), [told("a", Updated, false)]);
    assert_eq!(room.see("a", "flood", 0.0, 11.0).round(), [told("a", Worsened, true)]);
}

#[test]
fn a_flood_that_moves_on_downstream_worsens_once() {
    let mut room = Room::new();
    room.see("a", "flood", 0.0, 2.0).round();
    room.step("a", Approve);
    assert_eq!(room.see("a", "flood", 1.5, 3.5).round(), [told("a", Updated, false)]);
    assert_eq!(room.see("a", "flood", 3.0, 5.0).round(), [told("a", Worsened, true)]);
    assert_eq!(room.alarm("a").approved, None);
    room.step("a", Acknowledge);
    assert_eq!(room.see("a", "flood", 0.0, 2.0).round(), [told("a", Updated, false)]);
}

#[test]
fn a_vague_start_does_not_excuse_every_later_kind() {
    let mut room = Room::new();
    room.see("a", "disaster", 0.0, 1.0).round();
    room.step("a", Acknowledge);
    for label in ["snow", "disaster"] {
        assert_eq!(room.see("a", label, 0.0, 1.0).round(), [told("a", Updated, false)]);
    }
    assert_eq!(room.see("a", "outage", 0.0, 1.0).round(), [told("a", Worsened, true)]);
}

#[test]
fn the_public_gets_neither_a_headline_nor_a_size_that_was_not_approved() {
    let mut room = Room::new();
    room.see("a", "flood", 0.0, 10.0).round();
    room.step("a", Acknowledge);
    room.see("a", "flood", 0.0, 1.0).round();
    room.step("a", Approve);
    assert_eq!(room.see("a", "flood", 0.0, 10.0).round(), [told("a", Worsened, true)]);
    room.step("a", Approve);
    assert_eq!(room.relate("Hunch", &["a"], SituationStatus::Active).round(), [told("a", Updated, true)]);
    assert_eq!(room.alarm("a").approved, None);
}
