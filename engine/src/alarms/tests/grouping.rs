//! One event is one alarm.

use roundtable_ontology::AlarmChange::{Ended, Raised, Repeated, Updated, Worsened};
use roundtable_ontology::SituationStatus::{Active, Retracted};
use roundtable_ontology::{
    AlarmStatus, AlarmStep, Decision, Refusal, Ruling, Severity, Status, TableId, Urgency,
};

use super::{Room, at, told};

fn merged(heir: &str) -> Status {
    Status::Merged(TableId::new(heir))
}

#[test]
fn when_incidents_merge_the_older_alarm_goes_on_with_the_incident_that_remains() {
    let mut room = Room::new();
    room.see("a", "crash", 0.0, 1.0).round();
    room.step("a", AlarmStep::Acknowledge);
    room.see("b", "fire", 3.0, 4.0).round();
    room.step("b", AlarmStep::Assign { to: Some("crew".into()) });
    assert_eq!(room.end("a", merged("b")).round(), [told("b", Ended, false), told("a", Worsened, true)]);
    let (heir, other) = (room.alarm("a"), room.alarm("b"));
    assert_eq!((heir.label.as_str(), heir.acknowledged, heir.incidents.len()), ("fire", None, 2));
    assert_eq!(heir.assigned_to.as_deref(), Some("crew"));
    assert_eq!((other.status, other.merged_into), (AlarmStatus::Merged, Some(heir.id)));
    assert!(
        matches!(room.try_step("b", None, AlarmStep::Close), Err(Refusal::Conflict(it)) if it.contains("alarm-a"))
    );
    assert_eq!(room.see("b", "fire", 3.0, 4.5).round(), [told("a", Updated, false)]);
}

#[test]
fn a_duplicate_leaves_the_acknowledgement_and_the_public_keeps_its_alarm() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 1.0).round();
    room.see("b", "fire", 3.0, 4.0).round();
    room.step("b", AlarmStep::Approve);
    room.see("a", "fire", 2.8, 3.8);
    assert_eq!(room.end("b", merged("a")).round(), [told("a", Ended, false), told("b", Updated, false)]);
    assert!(room.alarm("b").approved.is_some());
}

#[test]
fn an_incident_that_merges_into_an_unannounced_table_was_not_false() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 1.0).round();
    room.end("a", merged("b")).round();
    assert_eq!(room.alarm("a").status, AlarmStatus::Subsided);
    assert_eq!(room.see("b", "fire", 5.0, 6.0).round(), [told("a", Worsened, true)]);
}

#[test]
fn cause_and_effect_are_one_alarm_which_ends_under_the_name_of_the_cause() {
    let mut room = Room::new();
    room.see("flood", "flood", 0.0, 4.0).round();
    room.step("flood", AlarmStep::Acknowledge);
    room.see("jam", "jam", 5.0, 6.0).relate("Cause", &["flood", "jam"], Active);
    assert_eq!(room.round(), [told("flood", Updated, false)]);
    assert!((5.9..6.1).contains(&room.alarm("flood").area.unwrap().area_km2()));
    room.end("flood", Status::Ended).round();
    room.end("jam", Status::Ended).round();
    let alarm = room.alarm("flood");
    assert_eq!((alarm.headline.as_str(), alarm.label.as_str()), ("Cause and effect", "flood"));
    assert_eq!(
        (alarm.status, alarm.severity, alarm.urgency),
        (AlarmStatus::Subsided, Severity::Severe, Urgency::Past)
    );
}

#[test]
fn a_fire_does_not_vanish_into_a_flood_with_which_it_shares_a_jam() {
    let mut room = Room::new();
    room.see("flood", "flood", 0.0, 4.0)
        .see("jam", "jam", 5.0, 6.0)
        .relate("Cause", &["flood", "jam"], Active)
        .round();
    let changes = room.see("fire", "fire", 7.0, 8.0).relate("Cause", &["fire", "jam"], Active).round();
    assert!(changes.contains(&told("fire", Raised, true)), "{changes:?}");
    assert_eq!((room.alarm("fire").headline.as_str(), room.alarm("flood").incidents.len()), ("Fire", 2));
}

#[test]
fn a_second_crash_that_a_rule_joins_does_not_hide_behind_the_first() {
    let mut room = Room::new();
    room.see("a", "crash", 0.0, 5.0).round();
    room.step("a", AlarmStep::Acknowledge);
    room.see("b", "crash", 6.0, 7.0).relate("Cause", &["a", "b"], Active);
    assert_eq!(room.round(), [told("a", Worsened, true)]);
}

#[test]
fn a_situation_that_joins_nothing_speaks_only_for_what_it_is_about() {
    let mut room = Room::new();
    room.see("a", "flood", 0.0, 4.0).see("b", "crash", 1.0, 2.0).round();
    assert_eq!(
        room.relate("Beside", &["a", "b"], Active).round(),
        [told("a", Updated, false), told("b", Worsened, true)]
    );
    assert_eq!([room.alarm("a").headline, room.alarm("b").headline], ["Flood", "Beside and effect"]);
    assert_eq!(room.alarm("a").situations, ["Beside/a"]);
    room.relate("Beside", &["a", "b"], Retracted).round();
    assert_eq!((room.alarm("b").headline.as_str(), room.alarm("b").urgency), ("Crash", Urgency::Expected));
}

#[test]
fn a_like_incident_in_the_same_place_continues_an_alarm_for_a_while() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 2.0).round();
    room.step("a", AlarmStep::Acknowledge);
    assert_eq!(room.see("b", "accident", 2.0, 3.0).round(), [told("a", Updated, false)]);
    room.end("a", Status::Ended).end("b", Status::Ended).round();
    room.wait(50);
    assert_eq!(room.see("c", "fire", 0.0, 1.0).round(), [told("a", Worsened, true)]);
    room.end("c", Status::Ended).round();
    room.wait(70);
    assert_eq!(room.see("d", "fire", 0.0, 1.0).round(), [told("d", Raised, true)]);
}

#[test]
fn what_may_be_something_else_gets_an_alarm_of_its_own() {
    let mut room = Room::new();
    room.see("flood", "flood", 0.0, 9.0).see("vague", "natural", 1.0, 2.0).round();
    assert_eq!(room.alarm("flood").incidents.len(), 2);
    assert_eq!(room.see("vaguer", "disaster", 7.0, 8.0).round(), [told("vaguer", Raised, true)]);
    assert_eq!(
        room.see("vague", "fire", 1.0, 2.0).round(),
        [told("flood", Updated, false), told("vague", Raised, true)]
    );

    let split = Ruling { decision: Decision::Split { parts: Vec::new() }, by: "expert".into(), at: at(5) };
    room.see("part", "flood", 9.0, 10.0).edit("part", |part| part.decisions.push(split)).news.remove(0);
    assert_eq!(room.round(), [told("part", Raised, true)]);
}

#[test]
fn an_alarm_is_withdrawn_with_its_last_incident() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 1.0).see("b", "accident", 1.0, 2.0).round();
    assert_eq!(room.end("a", Status::Withdrawn).round(), [told("a", Updated, false)]);
    assert_eq!(room.alarm("a").severity, Severity::Moderate);
    assert_eq!(room.end("b", Status::Withdrawn).round(), [told("a", Ended, false)]);
    assert_eq!(room.alarm("a").status, AlarmStatus::Withdrawn);
    assert_eq!(room.see("c", "fire", 8.0, 9.0).end("c", Status::Withdrawn).round(), []);
}

#[test]
fn an_exercise_and_a_real_event_are_never_one() {
    let mut room = Room::new();
    room.policy.exercise = true;
    room.see("a", "fire", 0.0, 1.0).round();
    room.policy.exercise = false;
    room.see("b", "fire", 0.0, 1.0).relate("Cause", &["a", "b"], Active).round();
    assert_eq!(
        [room.alarm("a"), room.alarm("b")].map(|it| (it.exercise, it.status.is_open())),
        [(true, true), (false, true)]
    );
}

#[test]
fn an_endless_event_and_old_alarms_take_bounded_room() {
    let mut room = Room::new();
    for number in 0..250 {
        room.see(&number.to_string(), "fire", 0.0, 1.0).end(&number.to_string(), Status::Ended);
    }
    assert_eq!(room.round(), [told("0", Raised, true)]);
    assert_eq!((room.alarm("0").incidents.len(), room.alarms.owners.len()), (200, 200));
    room.wait(2000);
    room.round();
    assert!(room.alarms.cases.is_empty() && room.alarms.owners.is_empty());
}

#[test]
fn a_merge_loses_neither_the_reminders_nor_the_approval_of_the_younger() {
    let mut room = Room::new();
    room.policy.repeats = 1;
    room.see("a", "fire", 0.0, 2.0).round();
    room.wait(30);
    room.see("b", "fire", 3.0, 4.0).round();
    room.end("b", merged("a"));
    assert!([room.round(), room.wait(30)].concat().contains(&told("a", Repeated, true)));

    room.step("a", AlarmStep::Approve);
    room.see("a", "fire", 0.0, 5.0).see("c", "fire", 7.0, 12.0).round();
    room.step("c", AlarmStep::Approve);
    room.end("c", merged("a")).round();
    assert_eq!(room.alarm("a").merged_into, Some(room.alarm("c").id));
}

#[test]
fn what_leaves_an_exercise_is_still_part_of_it() {
    let mut room = Room::new();
    room.policy.exercise = true;
    room.see("flood", "flood", 0.0, 9.0).see("vague", "natural", 1.0, 2.0).round();
    room.policy.exercise = false;
    room.see("vague", "fire", 1.0, 2.0).round();
    assert!(room.alarm("vague").exercise);
}

#[test]
fn each_new_incident_that_shows_up_in_a_vague_alarm_pages() {
    let mut room = Room::new();
    room.see("a", "disaster", 0.0, 9.0).round();
    for (id, west) in [("b", 1.0), ("c", 7.0)] {
        room.step("a", AlarmStep::Acknowledge);
        assert_eq!(room.see(id, "outage", west, west + 1.0).round(), [told("a", Worsened, true)]);
    }
}

#[test]
fn a_jam_between_the_parts_of_a_split_does_not_join_them_again() {
    let mut room = Room::new();
    let split = Ruling { decision: Decision::Split { parts: Vec::new() }, by: "expert".into(), at: at(0) };
    for (part, west) in [("a", 0.0), ("b", 4.0)] {
        room.see(part, "flood", west, west + 2.0).edit(part, |it| it.decisions.push(split.clone())).round();
    }
    room.see("jam", "jam", 2.0, 4.0)
        .relate("Cause", &["a", "jam"], Active)
        .relate("Cause", &["b", "jam"], Active)
        .round();
    assert_eq!([room.alarm("a").status, room.alarm("b").status], [AlarmStatus::Active; 2]);
}
