//! One event, one table: where anomalies go, and when tables merge.

use roundtable_ontology::{Change, RtData, Status, TableId};

use crate::room::{Room, size_km};
use crate::world::{Agent, at, report, sign, square};

#[test]
fn a_near_anomaly_joins_a_table_and_a_far_one_opens_its_own() {
    let tables_with_second_at = |east| {
        let mut room = Room::new([]);
        room.post("phone", report("first", square(0, 0, 1), 0..10, &[("fire", 4.0)]));
        room.run_until(10).post("phone", report("second", square(east, 0, 1), 10..20, &[("fire", 4.0)]));
        room.run_until(20).manager.tally().opened
    };
    assert_eq!([1, 10].map(tables_with_second_at), [1, 2]);
}

#[test]
fn two_events_near_each_other_stay_two() {
    let signs = [sign("fire", 0..2, 0..2, 0..60), sign("concert", 3..5, 0..2, 0..60)];
    let mut room = Room::new([Agent::new("phone", signs)]);
    let incidents = room.run_until(200).incidents();
    let mut found: Vec<_> = incidents.iter().map(|it| (it.label.as_str(), size_km(&it.bounds))).collect();
    found.sort_unstable();
    assert_eq!(found, [("concert", [2, 2]), ("fire", [2, 2])]);
    assert!(incidents.iter().all(|incident| incident.status == Status::Ended));
}

#[test]
fn tables_merge_when_their_union_is_less_than_alpha_times_their_intersection() {
    // Two squares of 16 km² that share 12: the union is 5/3 of the intersection.
    let merges_with = |alpha| {
        let mut room = Room::with_settings([], |settings| settings.alpha = alpha);
        for east in [0, 1] {
            let area = square(east, 0, 4);
            let table = room.manager.investigate(&area, at(0), at(0));
            let mut answer = report(&east.to_string(), area, 0..10, &[("fire", 2.0)]);
            answer.table = Some(table);
            room.post("phone", answer);
        }
        room.run_until(10).manager.tally().merged
    };
    assert_eq!([1.6, 1.7].map(merges_with), [0, 1]);
}

#[test]
fn of_two_incidents_whose_boxes_become_alike_the_later_points_to_the_earlier() {
    let mut room = Room::new([]);
    let [first, second] = [0, 2].map(|east| room.manager.investigate(&square(east, 0, 4), at(0), at(0)));
    let answer = |table: &TableId, label, east, minute| RtData {
        table: Some(table.clone()),
        ..report(label, square(east, 0, 4), 0..minute, &[(label, 10.0)])
    };
    room.post_twice(answer(&first, "fire", 0, 10));
    room.run_until(10).post_twice(answer(&second, "explosion", 2, 20));
    room.run_until(20).post_twice(answer(&second, "explosion", 1, 30));
    let statuses: Vec<_> = room.run_until(30).incidents().iter().map(|it| it.status.clone()).collect();
    assert_eq!(statuses, [Status::Active, Status::Merged(first)]);
}

#[test]
fn a_requested_table_keeps_its_id_when_an_anomalys_table_merges_with_it() {
    let mut room = Room::new([]);
    let table = room.manager.investigate(&square(0, 0, 1), at(0), at(0));
    room.post_twice(report("smoke", square(0, 0, 1), 0..10, &[("fire", 10.0)]));
    assert_eq!(room.run_until(10).incident().id, table);
}

#[test]
fn floods_that_run_together_become_one() {
    let signs = [
        sign("flood", 0..2, 0..2, 0..90),
        sign("flood", 12..14, 0..2, 10..90),
        sign("flood", 0..14, 0..2, 40..90),
    ];
    let mut room = Room::new([Agent::new("levels", signs)]);
    let active = room.run_until(90).manager.active_incidents(at(90));
    assert_eq!((active.len(), size_km(&active[0].bounds)), (1, [14, 2]));
    assert!(room.changes().contains(&Change::Merged));
}

#[test]
fn a_large_event_swallows_a_small_one_that_it_explains_but_not_another() {
    let signs = [
        sign("snow", 0..2, 0..2, 0..60),
        sign("snow", 10..12, 0..2, 10..60),
        sign("concert", 5..7, 8..10, 10..60),
        sign("snow", 0..12, 0..8, 30..60),
        sign("snow", 0..5, 8..12, 30..60),
        sign("snow", 7..12, 8..12, 30..60),
    ];
    // An α of 1 never merges, so only swallowing can.
    let mut room = Room::with_settings([Agent::new("phone", signs)], |settings| settings.alpha = 1.0);
    let incidents = room.run_until(60).incidents();
    let (active, merged): (Vec<_>, Vec<_>) =
        incidents.into_iter().partition(|it| it.status == Status::Active);
    let labelled = |label| active.iter().find(|incident| incident.label == label).unwrap();
    assert_eq!((active.len(), size_km(&labelled("snow").bounds)), (2, [12, 12]));
    assert_eq!(size_km(&labelled("concert").bounds), [2, 2]);
    assert!(!merged.is_empty());
    assert!(merged.iter().all(|incident| incident.status == Status::Merged(labelled("snow").id.clone())));
}
