//! What the manager gives up under load, and that it counts it.

use roundtable_ontology::{Query, RtData, Status};

use crate::room::Room;
use crate::world::{Agent, at, report, sign, square};

fn anomaly(east: i32, ratio: f64) -> RtData {
    report(&east.to_string(), square(east, 0, 1), 0..10, &[("fire", ratio)])
}

/// Which of the places have an open table.
fn watched(room: &Room, places: &[i32]) -> Vec<i32> {
    let open = || room.queries.iter().filter(|query| !room.cancelled.contains(&query.table));
    let is_watched = |&east: &i32| open().any(|query| query.area.contains(square(east, 0, 1).centre()));
    places.iter().copied().filter(is_watched).collect()
}

#[test]
fn with_too_many_anomalies_the_weakest_are_dropped() {
    let mut room = Room::with_settings([], |settings| settings.max_tables = 2);
    for (east, ratio) in [(0, 10.0), (20, 12.0), (40, 9.0), (60, 11.0)] {
        room.post("phone", anomaly(east, ratio));
    }
    assert_eq!(watched(room.run_until(10), &[0, 20, 40, 60]), [20, 60]);
    let tally = room.manager.tally();
    assert_eq!((tally.anomalies_dropped, tally.shed, tally.most_open), (2, 0, 2));
}

#[test]
fn only_a_stronger_anomaly_takes_the_place_of_a_table() {
    let mut room = Room::with_settings([], |settings| settings.max_tables = 1);
    room.post("phone", anomaly(0, 8.0));
    room.run_until(10).post("phone", anomaly(20, 7.0));
    assert_eq!(watched(room.run_until(20), &[0, 20]), [0]);
    room.post("phone", anomaly(40, 9.0));
    assert_eq!(watched(room.run_until(30), &[0, 20, 40]), [40]);
    assert_eq!((room.manager.tally().anomalies_dropped, room.manager.tally().shed), (1, 1));
}

#[test]
fn a_request_is_never_refused() {
    let mut room = Room::with_settings([], |settings| settings.max_tables = 1);
    room.post("phone", anomaly(0, 8.0));
    room.run_until(10).manager.investigate(&square(20, 0, 1), at(0), at(10));
    assert_eq!(watched(room.run_until(20), &[0, 20]), [0, 20]);
}

#[test]
fn an_incident_keeps_its_id_and_start_when_its_history_is_shortened() {
    let phone = Agent::new("phone", [sign("flood", 0..2, 0..2, 0..200)]);
    let mut room = Room::with_settings([phone], |settings| settings.max_reports = 300);
    let id = room.run_until(10).incident().id.clone();
    let incident = room.run_until(400).incident();
    assert_eq!((&incident.id, &incident.status), (&id, &Status::Ended));
    assert_eq!((incident.interval.start(), incident.interval.end()), (at(0), Some(at(200))));
    assert!(room.manager.tally().shortened > 1 && room.manager.tally().shed == 0);
}

#[test]
fn when_shortening_is_not_enough_the_least_likely_tables_close() {
    let mut room = Room::with_settings([], |settings| settings.max_reports = 3);
    room.post_twice(anomaly(0, 10.0));
    for (east, ratio) in [(20, 4.0), (40, 6.0), (60, 5.0)] {
        room.post("phone", anomaly(east, ratio));
    }
    assert_eq!(watched(room.run_until(10), &[0, 20, 40, 60]), [0, 40]);
    assert_eq!((room.manager.tally().shed, &room.incident().status), (2, &Status::Active));
}

#[test]
fn a_report_that_moves_away_leaves_its_table_however_many_others_are_open() {
    for others in [0, 50] {
        let mut room = Room::new([]);
        (1..=others).for_each(|number| room.post("phone", anomaly(20 * number, 4.0)));
        room.post("phone", anomaly(0, 9.0));
        let here = square(0, 0, 1).centre();
        let table =
            room.run_until(10).queries.iter().find(|it| it.area.contains(here)).unwrap().table.clone();
        room.post(
            "bus",
            RtData { table: Some(table.clone()), ..report("7", square(0, 0, 1), 0..20, &[("fire", 3.0)]) },
        );
        let evidence = |room: &Room| {
            let fire = room.manager.likelihoods(&table).unwrap();
            fire.listed().map(|(_, log)| log).fold(0.0, f64::max)
        };
        assert_eq!(evidence(room.run_until(20)), 12.0);
        room.post("bus", report("7", square(0, 90, 1), 0..30, &[("fire", 3.0)]));
        assert_eq!(evidence(room.run_until(30)), 9.0);
    }
}

#[test]
fn a_table_that_goes_by_a_sample_leaves_an_anomaly_outside_it_to_a_table_of_its_own() {
    let mut room = Room::new([]);
    let wide = room.manager.investigate(&square(0, 0, 120), at(0), at(0));
    for number in 0..Query::MOST_PLACES as i32 / 2 {
        let area = square(2 * (number % 60), 2 * (number / 60), 1);
        let answer = report(&number.to_string(), area, 0..10, &[("fire", -1.0)]);
        room.post("phone", RtData { table: Some(wide.clone()), ..answer });
    }
    room.run_until(10).post("phone", report("between", square(1, 1, 1), 0..10, &[("fire", 9.0)]));
    let mut held: Vec<_> = room.run_until(20).manager.open_tables().iter().map(|it| it.reports).collect();
    held.sort_unstable();
    assert_eq!(held, [1, Query::MOST_PLACES / 2]);
}

#[test]
fn a_flood_of_answers_is_shed_before_its_round_is_over() {
    let mut room = Room::with_settings([], |settings| settings.max_reports = 2);
    (0..6).for_each(|number| room.post("phone", anomaly(20 * number, 4.0 + f64::from(number))));
    room.manager.deliberate(at(10));
    room.manager.deliberate(at(10));
    assert_eq!((room.manager.open_count(), room.manager.tally().shed), (2, 4));
}
