//! An expert's decision is published at once, and outlasts whatever the evidence does next.

use roundtable_ontology::Change::{Ended, Merged, Opened, Updated, Withdrawn};
use roundtable_ontology::{Decision, Interval, Metres, Refusal, RtData, Status, TableId};

use crate::room::{Room, size_km};
use crate::world::{Agent, Sign, at, report, sign, square};

/// A room at the end of the first step, and the incidents that it has announced, from west to east.
fn announced<const N: usize>(signs: &[Sign]) -> (Room, [TableId; N]) {
    let mut room = Room::new([Agent::new("phone", signs.to_vec())]);
    let mut incidents = room.run_until(10).incidents();
    incidents.sort_by(|a, b| a.bounds.west().total_cmp(&b.bounds.west()));
    let ids: Vec<_> = incidents.iter().map(|incident| incident.id.clone()).collect();
    (room, ids.try_into().unwrap())
}

fn relabel(label: &str) -> Decision {
    Decision::Relabel { label: label.into() }
}

#[test]
fn a_confirmed_incident_is_not_withdrawn_when_its_evidence_is() {
    let mut room = Room::new([]);
    let smoke = |ratio| report("smoke", square(0, 0, 1), 0..10, &[("fire", ratio)]);
    room.post_twice(smoke(10.0));
    let id = room.run_until(10).incident().id.clone();
    room.decide(&id, 0, Decision::Confirm).unwrap();
    assert_eq!((room.changes(), room.incident().confidence), (vec![Opened, Updated], 1.0));
    room.post_twice(RtData { generated_at: at(20), ..smoke(-10.0) });
    assert_eq!(room.run_until(300).changes(), [Opened, Updated, Ended]);
    assert_eq!((room.incident().label.as_str(), room.incident().decisions[0].by.as_str()), ("fire", "anna"));
}

#[test]
fn a_confirmed_incident_still_grows_and_ends_with_its_evidence() {
    let (mut room, [id]) = announced(&[sign("fire", 0..2, 0..2, 0..90), sign("fire", 2..3, 0..2, 30..90)]);
    room.decide(&id, 0, Decision::Confirm).unwrap();
    let last = room.run_until(150).incident();
    assert_eq!((size_km(&last.bounds), last.interval), ([3, 2], Interval::between(at(0), at(90))));
}

#[test]
fn a_confirmed_investigation_stands_without_evidence_and_takes_what_comes() {
    let confirmed = |signs: &[Sign]| {
        let mut room = Room::new([Agent::new("phone", signs.to_vec())]);
        let id = room.run_until(10).manager.investigate(&square(0, 0, 3), at(0), at(10));
        room.run_until(20).decide(&id, 0, relabel("fire")).unwrap();
        assert_eq!(
            (room.incident().detection.label.as_str(), size_km(&room.incident().bounds)),
            ("fire", [3, 3])
        );
        room
    };
    let mut calm = confirmed(&[]);
    assert_eq!(calm.run_until(190).changes(), [Opened]);
    assert_eq!(calm.run_until(200).changes(), [Opened, Ended]);

    let mut burning = confirmed(&[sign("fire", 0..2, 0..2, 60..220)]);
    let last = burning.run_until(280).incident();
    assert_eq!((size_km(&last.bounds), last.interval.end()), ([2, 2], Some(at(220))));
}

#[test]
fn a_label_and_an_area_hold_against_later_evidence() {
    let (mut room, [id]) =
        announced(&[sign("congestion", 0..2, 0..2, 0..90), sign("congestion", 2..3, 0..2, 30..90)]);
    room.decide(&id, 0, relabel("accident")).unwrap();
    room.decide(&id, 1, Decision::Redraw { area: square(8, 8, 1) }).unwrap();
    let last = room.run_until(150).incident();
    assert_eq!((last.label.as_str(), &last.bounds), ("accident", square(8, 8, 1).bounds()));
    assert_eq!((last.drawn_area.clone(), last.interval.end()), (Some(square(8, 8, 1)), Some(at(90))));
    assert!(last.label_shares.iter().all(|(leaf, _)| leaf != "congestion"));
}

#[test]
fn what_is_rejected_or_ended_stays_so_while_the_same_evidence_goes_on() {
    for (decision, change) in [(Decision::Reject, Withdrawn), (Decision::End, Ended)] {
        let (mut room, [id]) =
            announced(&[sign("fire", 0..2, 0..2, 0..200), sign("fire", 0..2, 0..2, 300..310)]);
        room.decide(&id, 0, decision).unwrap();
        assert_eq!(room.run_until(300).changes(), [Opened, change]);
        assert_eq!(room.run_until(310).changes(), [Opened, change, Opened]);
    }
}

#[test]
fn a_rejection_hides_no_other_kind_place_or_source() {
    let fire = sign("fire", 0..2, 0..2, 0..60);
    let next = |signs: &[Sign], posts: bool| {
        let (mut room, [id]) = announced(signs);
        room.decide(&id, 0, Decision::Reject).unwrap();
        if posts {
            room.post_twice(report("smoke", square(0, 0, 1), 10..20, &[("fire", 10.0)]));
        }
        let second = room.run_until(40).incidents()[1];
        (second.label.to_string(), size_km(&second.bounds))
    };
    let flood = Sign { ratio: 12.0, ..sign("flood", 0..2, 0..2, 20..60) };
    assert_eq!(next(&[sign("fire", 0..2, 0..2, 0..20), flood], false), ("flood".to_owned(), [2, 2]));
    assert_eq!(next(&[fire.clone(), sign("fire", 4..7, 0..2, 20..60)], false), ("fire".to_owned(), [3, 2]));
    assert_eq!(next(&[fire], true), ("fire".to_owned(), [1, 1]));
}

#[test]
fn merged_incidents_stay_one_until_both_are_over() {
    let (mut room, [west, east]) =
        announced(&[sign("fire", 0..2, 0..2, 0..40), sign("congestion", 8..10, 0..1, 0..150)]);
    room.decide(&east, 0, Decision::Merge { into: west.clone() }).unwrap();
    assert_eq!(room.changes(), [Opened, Opened, Updated, Merged]);
    let incidents = room.run_until(220).incidents();
    let [heir, merged] = [&west, &east].map(|id| *incidents.iter().find(|it| it.id == *id).unwrap());
    assert_eq!((incidents.len(), &merged.status), (2, &Status::Merged(west.clone())));
    assert_eq!((size_km(&heir.bounds)[0], heir.interval.end()), (10, Some(at(150))));
}

#[test]
fn the_parts_of_a_split_stay_apart_and_end_each_with_its_own_evidence() {
    let (mut room, [id]) = announced(&[sign("fire", 0..2, 0..2, 0..120), sign("fire", 2..6, 0..2, 0..60)]);
    room.decide(&id, 0, Decision::Split { parts: vec![square(0, 0, 2), square(4, 0, 2)] }).unwrap();
    assert_eq!(room.changes(), [Opened, Updated, Opened]);
    let [first, second] = room.run_until(200).incidents()[..] else { panic!("{:?}", room.changes()) };
    assert_eq!(
        (&first.id, &first.bounds, first.interval.end()),
        (&id, square(0, 0, 2).bounds(), Some(at(120)))
    );
    assert_eq!((&second.bounds, second.interval.end()), (square(4, 0, 2).bounds(), Some(at(60))));
}

#[test]
fn an_incident_with_a_decision_is_neither_merged_away_nor_shed() {
    let signs = [
        sign("flood", 0..3, 0..2, 0..60),
        sign("flood", 8..10, 0..2, 0..60),
        sign("flood", 0..10, 0..2, 20..60),
    ];
    let (mut room, [_, small]) = announced(&signs);
    room.decide(&small, 0, Decision::Confirm).unwrap();
    assert!(room.run_until(60).incidents().iter().any(|it| it.id == small && it.status == Status::Active));

    let signs = [sign("fire", 0..1, 0..2, 0..60), sign("flood", 12..18, 0..4, 20..60)];
    let mut crowded = Room::with_settings([Agent::new("phone", signs)], |it| it.max_reports = 120);
    let fire = crowded.run_until(10).incident().id.clone();
    crowded.decide(&fire, 0, Decision::Confirm).unwrap();
    assert!(crowded.run_until(60).manager.tally().shed > 0);
    assert_eq!(crowded.incidents()[0].status, Status::Active);
}

#[test]
fn an_ended_incident_can_be_corrected_but_not_split() {
    let (mut room, [id]) = announced(&[sign("fire", 0..2, 0..2, 0..20)]);
    let lasted = room.run_until(100).incident().interval;
    let split = Decision::Split { parts: vec![square(0, 0, 1), square(1, 1, 1)] };
    assert!(matches!(room.decide(&id, 0, split), Err(Refusal::Conflict(why)) if why.contains("has ended")));
    room.decide(&id, 0, relabel("explosion")).unwrap();
    let last = room.incident();
    assert_eq!((last.label.as_str(), &last.status, last.interval), ("explosion", &Status::Ended, lasted));
    room.decide(&id, 1, Decision::Reject).unwrap();
    assert_eq!(room.incident().status, Status::Withdrawn);
}

#[test]
fn a_refusal_names_its_cause_and_changes_nothing() {
    let (mut room, [id]) = announced(&[sign("fire", 0..2, 0..2, 0..60)]);
    room.decide(&id, 0, relabel("explosion")).unwrap();
    let state = |room: &Room| (format!("{:?}", room.manager.snapshot()), room.events.len());
    let (before, nobody) = (state(&room), TableId::new("nobody"));
    for (id, seen, decision, cause) in [
        (&id, 0, Decision::Reject, "Conflict(\"anna relabelled it as `explosion` at 2025-03-01T12:10:00Z"),
        (&id, 7, Decision::Confirm, "Invalid(\"`seen` is 7"),
        (&id, 1, relabel("flod"), "did you mean `flood`?"),
        (&id, 1, relabel("not_incident"), "reject it"),
        (&id, 1, Decision::Merge { into: id.clone() }, "into itself"),
        (&id, 1, Decision::Merge { into: nobody.clone() }, "no open table `nobody`"),
        (&id, 1, Decision::Split { parts: vec![square(0, 0, 1)] }, "from 2 to 16 parts"),
        (
            &id,
            1,
            Decision::Split { parts: vec![square(0, 0, 1), square(2, 0, 1), square(0, 0, 1)] },
            "1 and 3 lie on",
        ),
        (
            &id,
            1,
            Decision::Redraw { area: square(0, 0, 1).bounds().padded(Metres(2e6)).into() },
            "3000 km across",
        ),
        (&nobody, 0, Decision::Confirm, "Unknown("),
    ] {
        let refusal = format!("{:?}", room.decide(id, seen, decision).unwrap_err());
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(state(&room) == before);
}
