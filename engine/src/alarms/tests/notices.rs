//! Planned events, hazards and mutes.

use roundtable_ontology::AlarmChange::{Raised, Updated};
use roundtable_ontology::NoticeKind::{self, Hazard, Mute, Planned};
use roundtable_ontology::{Name, NoticeTerms, Quiet, Refusal, Status};

use super::{Room, Terms, at, strip, told};

/// For the first ten kilometres and the first hour.
fn notice(kind: NoticeKind, label: Option<&str>) -> NoticeTerms {
    let area = Some(strip(0.0, 10.0).into());
    NoticeTerms { kind, title: "Notice".into(), label: label.map(Name::new), area, start: at(0), end: at(60) }
}

impl Room {
    fn post(&mut self, notice: NoticeTerms) -> Result<Name, Refusal> {
        let (signed, terms) = (self.signed(), Terms { policy: &self.policy, labels: &self.labels });
        self.alarms.post_notice(notice, signed, terms)
    }
}

#[test]
fn a_mute_holds_for_its_label_and_place_and_what_still_goes_on_pages_at_its_end() {
    let mut room = Room::new();
    let mute = room.post(notice(Mute, Some("accident"))).unwrap();
    room.see("a", "fire", 0.0, 1.0)
        .see("b", "crash", 3.0, 4.0)
        .see("c", "flood", 5.0, 6.0)
        .see("d", "fire", 9.0, 19.0);
    let pages = [("a", false), ("b", false), ("c", true), ("d", true)];
    assert_eq!(room.round(), pages.map(|(id, page)| told(id, Raised, page)));
    assert_eq!((room.alarm("a").quiet, room.alarm("a").notice), (Some(Quiet::Muted), Some(mute)));
    room.end("b", Status::Ended).round();
    assert_eq!(room.wait(70), [told("a", Updated, true)]);
    assert_eq!((room.alarm("a").quiet, room.alarm("a").updated_at), (None, at(60)));
}

#[test]
fn a_notice_holds_from_its_start_until_it_is_lifted() {
    let mut room = Room::new();
    room.see("a", "fire", 0.0, 1.0).round();
    let id = room.post(NoticeTerms { start: at(10), ..notice(Planned, Some("fire")) }).unwrap();
    assert_eq!((room.round(), room.alarms.expectations(at(1))), (vec![], vec![]));
    assert_eq!(room.wait(20), [told("a", Updated, false)]);
    assert_eq!(room.alarm("a").quiet, Some(Quiet::Planned));
    assert_eq!(room.alarms.expectations(at(20))[0].label, "fire");
    room.alarms.lift_notice(&id, room.signed()).unwrap();
    assert_eq!(room.round(), [told("a", Updated, true)]);
    assert!(matches!(room.alarms.lift_notice(&id, room.signed()), Err(Refusal::Unknown(_))));
}

#[test]
fn neither_a_planned_match_nor_a_known_hazard_silences_a_fire() {
    let mut room = Room::new();
    let ids = [notice(Planned, None), notice(Hazard, Some("fire"))].map(|notice| room.post(notice).unwrap());
    assert_ne!(ids[0], ids[1]);
    room.see("a", "fire", 0.0, 1.0).see("b", "football", 0.0, 1.0).see("c", "football", 30.0, 31.0).round();
    let quiet = ["a", "b", "c"].map(|id| room.alarm(id).quiet);
    assert_eq!(quiet, [None, Some(Quiet::Planned), Some(Quiet::Policy)]);
}

#[test]
fn a_faulty_notice_is_refused_with_its_cause() {
    let faulty = [
        (notice(Hazard, None), "needs a `label`"),
        (notice(Mute, Some("fier")), "did you mean `fire`"),
        (notice(Mute, Some("not_incident")), "raises no alarm"),
        (notice(Mute, Some("source_fault")), "has no place"),
        (NoticeTerms { area: None, ..notice(Planned, None) }, "`area`"),
        (NoticeTerms { title: " ".into(), ..notice(Mute, None) }, "`title`"),
        (NoticeTerms { start: at(-9), end: at(-1), ..notice(Mute, None) }, "after the present"),
        (NoticeTerms { end: at(50_000), ..notice(Mute, None) }, "at most 31d"),
    ];
    for (notice, cause) in faulty {
        assert!(
            matches!(Room::new().post(notice), Err(Refusal::Invalid(it)) if it.contains(cause)),
            "{cause}"
        );
    }
}

#[test]
fn a_planned_fire_does_not_silence_a_large_one_that_only_touches_it() {
    let mut room = Room::new();
    room.post(notice(Planned, Some("fire"))).unwrap();
    room.see("a", "fire", 0.0, 1.0).see("b", "fire", 9.0, 19.0).round();
    assert_eq!(["a", "b"].map(|id| room.alarm(id).quiet), [Some(Quiet::Planned), None]);
}
