//! A table's life, from its opening to its end.

use roundtable_ontology::{Area, Change, Incident, Interval, Span, Status};

use crate::room::{Room, size_km};
use crate::world::{Agent, Sign, at, report, sign, square};

/// A crowd that becomes surer, then larger, then turns out to be at a match.
fn a_match() -> Room {
    let faint = Sign { ratio: 3.2, ..sign("gathering", 0..2, 0..2, 0..20) };
    let phone = Agent::new(
        "phone",
        [faint, sign("gathering", 0..2, 0..2, 20..30), sign("gathering", 0..3, 0..2, 30..120)],
    );
    let mut room = Room::new([phone]);
    room.run_until(80).post("posts", report("tags", square(0, 0, 2), 80..90, &[("football", 8.0)]));
    room.run_until(300);
    room
}

#[test]
fn an_incident_is_announced_revised_and_ended() {
    let room = a_match();
    let (first, last) = (&room.events[0].incident, room.incident());
    assert_eq!((first.label.as_str(), size_km(&first.bounds)), ("gathering", [2, 2]));
    assert_eq!((last.label.as_str(), size_km(&last.bounds)), ("football", [3, 2]));
    assert_eq!((first.interval, last.interval), (Interval::since(at(0)), Interval::between(at(0), at(120))));

    let revisions: Vec<_> = room.events.iter().filter(|event| event.change == Change::Updated).collect();
    let when = |changed: &dyn Fn(&Incident) -> bool| {
        revisions.iter().find(|event| changed(&event.incident)).unwrap().number
    };
    assert!(when(&|it| it.confidence > first.confidence) < when(&|it| it.bounds != first.bounds));
    assert!(when(&|it| it.bounds != first.bounds) < when(&|it| it.label != first.label));
    assert_eq!(room.changes().last(), Some(&Change::Ended));
    assert_eq!((&last.status, room.manager.tally().incident), (&Status::Ended, 1));
    assert!(room.cancelled.contains(&last.id) && room.manager.next_deadline().is_none());
}

#[test]
fn the_detection_is_never_revised() {
    let room = a_match();
    let first = &room.events[0].incident;
    let said = &first.detection;
    assert_eq!((said.at, &said.label, said.confidence), (first.updated_at, &first.label, first.confidence));
    assert!(room.events.iter().all(|event| event.incident.detection == *said));
}

#[test]
fn events_are_numbered_without_gaps() {
    let signs = [sign("fire", 0..2, 0..2, 0..40), sign("flood", 15..18, 0..2, 20..60)];
    let mut room = Room::new([Agent::new("phone", signs)]);
    room.run_until(200);
    assert!(room.events.len() >= 4);
    assert!(room.events.iter().zip(1..).all(|(event, number)| event.number == number));
}

#[test]
fn the_region_grows_until_it_holds_the_whole_incident() {
    let unremarkable = Sign { ratio: 2.0, ..sign("flood", 0..14, 0..3, 0..10) };
    let mut room = Room::new([Agent::new("levels", [sign("flood", 0..1, 0..1, 0..10), unremarkable])]);
    let incident = room.run_until(10).incident().clone();
    assert_eq!(size_km(&incident.bounds), [14, 3]);

    let regions: Vec<_> = room.queries.iter().map(|query| query.area.bounds()).collect();
    assert!(regions.len() > 2 && regions.windows(2).all(|pair| pair[1].contains(pair[0])));
    assert!(size_km(regions[0])[0] <= 2 && regions.last().unwrap().contains(&incident.bounds));
    assert_eq!(room.manager.tally().opened, 1);
}

#[test]
fn one_sensor_alone_once_is_discarded_however_loud() {
    let glitch = Sign { ratio: 1000.0, ..sign("incident", 0..1, 0..1, 0..10) };
    let mut room = Room::new([Agent::new("levels", [glitch])]);
    assert_eq!(room.run_until(100).events, []);
    assert_eq!((room.manager.tally().opened, room.manager.tally().nothing), (1, 1));
}

#[test]
fn evidence_too_good_to_dismiss_and_too_weak_to_announce_is_undecided() {
    let mut room = Room::with_settings([], |it| (it.even_odds, it.doubt, it.announce) = (8.0, 0.15, 0.6));
    room.post_twice(report("a", square(0, 0, 1), 0..10, &[("incident", 4.0)]));
    assert_eq!(room.run_until(100).events, []);
    assert_eq!((room.manager.tally().opened, room.manager.tally().undecided), (1, 1));
}

#[test]
fn an_ended_incident_is_not_announced_again_by_a_table_that_looks_back() {
    let mut room = Room::new([Agent::new("phone", [sign("fire", 0..2, 0..2, 0..30)])]);
    assert_eq!(room.run_until(100).incident().status, Status::Ended);
    room.manager.investigate(&square(0, 0, 2), at(0), at(100));
    assert_eq!(room.run_until(200).incidents().len(), 1);
}

#[test]
fn a_person_can_have_a_table_opened_where_no_agent_speaks_up() {
    let unremarkable = Sign { ratio: 2.0, ..sign("flood", 0..3, 0..3, 10..60) };
    let mut room = Room::new([Agent::new("levels", [unremarkable])]);
    assert_eq!(room.run_until(50).manager.tally().opened, 0);
    let table = room.manager.investigate(&Area::point(square(1, 1, 1).centre()), at(0), at(50));
    let incident = room.run_until(60).incident();
    assert_eq!((&incident.id, incident.label.as_str()), (&table, "flood"));
    assert_eq!((incident.interval.start(), size_km(&incident.bounds)), (at(10), [3, 3]));
}

#[test]
fn a_request_ends_as_nothing_where_all_is_calm_and_undecided_where_nobody_sees() {
    let mut room = Room::new([Agent::new("phone", [])]);
    room.manager.investigate(&square(0, 0, 2), at(0), at(0));
    room.manager.investigate(&square(500, 0, 2), at(0), at(0));
    let tally = room.run_until(100).manager.tally();
    assert_eq!((tally.nothing, tally.undecided), (1, 1));
}

#[test]
fn an_incident_may_lie_across_the_antimeridian() {
    let mut phone = Agent::new("phone", [sign("storm", -2..3, 0..2, 0..30)]);
    phone.origin_lon = 180.0;
    let mut room = Room::new([phone]);
    let bounds = room.run_until(120).incident().bounds;
    assert!(bounds.west() < 180.0 && bounds.east() > 180.0);
    assert_eq!(size_km(&bounds), [5, 2]);
}

#[test]
fn news_that_a_large_table_lets_wait_gets_a_round_of_its_own() {
    let mut room = Room::new([]);
    for cell in 0..100 {
        room.post(
            "phone",
            report(&cell.to_string(), square(cell % 10, cell / 10, 1), 0..10, &[("snow", 8.0)]),
        );
    }
    room.run_until(10).post("posts", report("one more", square(5, 5, 1), 10..20, &[("snow", 8.0)]));
    assert!(room.run_until(20).manager.next_deadline().unwrap() <= at(20) + Span::minutes(15));
}
