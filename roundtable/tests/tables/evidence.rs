//! What counts for an incident, what against it, and what not at all.

use roundtable::Reliability;
use roundtable_ontology::{Change, Incident, NoData, RtData, Stance, Status};

use crate::room::Room;
use crate::world::{Agent, Sign, at, report, sign, square};

fn stances(incident: &Incident) -> Vec<(&str, Stance)> {
    incident.evidence.iter().map(|evidence| (evidence.source.as_str(), evidence.stance)).collect()
}

fn fire(minutes: std::ops::Range<i64>) -> Sign {
    sign("fire", 0..2, 0..2, minutes)
}

fn smoke(ratio: f64, generated: i64) -> RtData {
    RtData { generated_at: at(generated), ..report("smoke", square(0, 0, 1), 0..10, &[("fire", ratio)]) }
}

#[test]
fn evidence_is_kept_for_and_against_by_source() {
    let mut abroad = Agent::new("levels", []);
    abroad.origin_lon = 90.0;
    let unsure = Agent::new("posts", [Sign { ratio: 0.0, ..fire(0..10) }]);
    let mut room = Room::new([Agent::new("phone", [fire(0..10)]), Agent::new("transit", []), abroad, unsure]);
    let incident = room.run_until(10).incident();
    let expected = [
        ("levels", Stance::Silent(NoData::NotCovered)),
        ("phone", Stance::Supports),
        ("posts", Stance::Neutral),
        ("transit", Stance::Contradicts),
    ];
    assert_eq!(stances(incident), expected);
    let counts: Vec<_> = incident.evidence.iter().map(|it| (it.reports_for, it.reports_against)).collect();
    assert_eq!(counts, [(0, 0), (4, 0), (0, 0), (0, 4)]);
    assert!(incident.evidence[1].weight > 0.0 && incident.evidence[3].weight < 0.0);
}

#[test]
fn a_silent_source_counts_neither_way_but_a_calm_one_does() {
    let confidence = |other: Option<Agent>| {
        let mut room = Room::new(other.into_iter().chain([Agent::new("phone", [fire(0..10)])]));
        room.run_until(10).incident().confidence
    };
    let calm = Agent::new("transit", []);
    let mut dead = calm.clone();
    dead.silent = 0..10;
    assert_eq!(confidence(Some(dead)), confidence(None));
    assert!(confidence(Some(calm)) < confidence(None));
}

#[test]
fn a_gap_in_the_feed_does_not_end_an_incident_as_calm_readings_would() {
    let mut gappy = Agent::new("phone", [fire(0..200)]);
    gappy.silent = 30..130;
    assert_eq!(Room::new([gappy]).run_until(150).incident().status, Status::Active);
    let calm = Agent::new("phone", [fire(0..30)]);
    assert_eq!(Room::new([calm]).run_until(130).incident().status, Status::Ended);
}

#[test]
fn an_incident_that_nobody_reports_on_any_more_ends_when_it_was_last_seen() {
    let mut room = Room::new([]);
    room.post_twice(smoke(10.0, 10));
    let incident = room.run_until(600).incident();
    assert_eq!((&incident.status, incident.interval.end()), (&Status::Ended, Some(at(10))));
}

#[test]
fn no_single_faulty_agent_has_a_veto() {
    let mut room = Room::new([]);
    room.post_twice(smoke(12.0, 10));
    for id in ["a", "b", "c", "d"] {
        room.post("faulty", report(id, square(0, 0, 1), 0..10, &[("incident", f64::NEG_INFINITY)]));
    }
    let incident = room.run_until(10).incident();
    assert_eq!((incident.label.as_str(), stances(incident)[0]), ("fire", ("faulty", Stance::Contradicts)));
}

#[test]
fn only_a_later_version_from_the_same_agent_replaces_a_report() {
    let mut room = Room::new([]);
    let mut fire_after = |agent, data, minute| {
        room.post(agent, data);
        let table = room.run_until(minute).queries[0].table.clone();
        room.manager.likelihoods(&table).unwrap().listed().next().unwrap().1
    };
    assert_eq!(fire_after("police", smoke(4.0, 5), 10), 4.0);
    assert_eq!(fire_after("police", smoke(5.0, 15), 20), 5.0, "a later version");
    assert_eq!(fire_after("police", smoke(9.0, 12), 30), 5.0, "an outdated one");
}

#[test]
fn a_repeat_counts_once_and_another_agents_report_of_that_id_counts_too() {
    let mut room = Room::new([]);
    for agent in ["police", "police", "press"] {
        room.post(agent, smoke(3.0, 10));
    }
    let table = room.run_until(10).queries[0].table.clone();
    assert_eq!(room.manager.likelihoods(&table).unwrap().listed().next().unwrap().1, 6.0);
}

#[test]
fn an_incident_is_withdrawn_when_its_reports_are_taken_back() {
    let mut room = Room::new([]);
    room.post_twice(smoke(10.0, 10));
    room.run_until(10).post_twice(report("smoke", square(0, 0, 1), 0..20, &[("incident", -3.0)]));
    assert_eq!(room.run_until(20).changes(), [Change::Opened, Change::Withdrawn]);
    assert_eq!(room.incident().status, Status::Withdrawn);
    assert_eq!((room.manager.tally().opened, room.manager.tally().nothing), (1, 1));
}

#[test]
fn a_report_that_is_moved_far_away_no_longer_counts_where_it_was() {
    let mut room = Room::new([]);
    room.post_twice(smoke(10.0, 10));
    room.run_until(10).post_twice(RtData { area: square(300, 0, 1), ..smoke(10.0, 20) });
    let active = room.run_until(20).manager.active_incidents(at(20));
    assert_eq!(active.len(), 1);
    assert!(active[0].bounds.intersects(square(300, 0, 1).bounds()));
    assert!(!active[0].bounds.intersects(square(0, 0, 1).bounds()));
}

#[test]
fn an_incident_stays_where_it_is_when_only_its_first_report_is_moved() {
    let mut room = Room::new([]);
    room.post("caller", smoke(11.0, 10));
    room.post_twice(smoke(10.0, 10));
    room.run_until(10).post("caller", RtData { area: square(300, 0, 1), ..smoke(11.0, 20) });
    let incident = room.run_until(20).incidents()[0];
    assert_eq!((&incident.status, &incident.bounds), (&Status::Active, square(0, 0, 1).bounds()));
}

#[test]
fn reliability_scales_a_sources_evidence_however_long_it_goes_on() {
    let evidence = |reliability: f64| {
        let agents = [
            Agent::new("phone", [fire(0..60)]),
            Agent::new("posts", [fire(0..60)]),
            Agent::new("transit", []),
        ];
        let doubted = Reliability::new(["posts", "transit"].map(|name| (name.into(), reliability)));
        let mut room = Room::with_settings(agents, |settings| settings.reliability = doubted.clone());
        room.run_until(200).incident().evidence.clone()
    };
    let (full, half) = (evidence(1.0), evidence(0.5));
    for (source, factor) in [1.0, 0.5, 0.5].into_iter().enumerate() {
        assert!((half[source].weight / full[source].weight - factor).abs() < 1e-3, "{:?}", half[source]);
    }
    assert_eq!(half.iter().map(|it| it.reliability).collect::<Vec<_>>(), [None, Some(0.5), Some(0.5)]);
}

#[test]
fn an_unreliable_source_announces_nothing_alone() {
    let doubted = Reliability::new([("phone".into(), 0.2)]);
    let phone = Agent::new("phone", [fire(0..200)]);
    let mut room = Room::with_settings([phone], |settings| settings.reliability = doubted.clone());
    assert_eq!(room.run_until(200).changes(), []);
}
