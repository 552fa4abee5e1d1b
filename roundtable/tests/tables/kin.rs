//! One event is one incident, in however many places and spells it shows.

use roundtable::{Manager, Prior, Priors, Settings};
use roundtable_ontology::{Range, Status};

use crate::room::{Room, size_km};
use crate::world::{Agent, LABELS, Sign, at, sign};

/// A room that knows how large and long three kinds of incident are.
fn room(signs: impl IntoIterator<Item = Sign>) -> Room {
    let usual = |[low, high]: [f64; 2], hours| Prior {
        frequency: 1.0,
        extent_km: Range::new(low, high),
        hours: Range::new(hours, 100.0),
    };
    let priors = Priors::new(&LABELS, |leaf| match LABELS.name(leaf).as_str() {
        "snow" => usual([7.0, 1000.0], 4.0),
        "flood" => usual([2.0, 1000.0], 2.0),
        "fire" => usual([0.3, 2.5], 0.5),
        _ => Prior::default(),
    });
    Room::with_manager(
        [Agent::new("sensors", signs)],
        Manager::new(LABELS.clone(), priors, Settings::default()),
    )
}

#[test]
fn snow_that_shows_first_in_one_district_and_then_in_another_is_announced_once() {
    let mut room = room([sign("snow", 0..4, 0..4, 0..120), sign("snow", 10..14, 9..13, 30..120)]);
    assert_eq!(size_km(&room.run_until(120).incident().bounds), [14, 13]);
}

#[test]
fn a_flood_that_moves_down_a_river_is_announced_once() {
    let reach = |step: i32| {
        let start = i64::from(step) * 60;
        sign("flood", 3 * step..3 * step + 2, 0..1, start..start + 120)
    };
    let mut room = room((0..5).map(reach));
    let incident = room.run_until(350).incident();
    // It has reached 14 km. The last cells have had little time to show it, and count in part.
    assert_eq!((&incident.status, size_km(&incident.bounds)), (&Status::Active, [13, 1]));
}

#[test]
fn two_fires_as_near_as_that_stay_two() {
    let mut room = room([sign("fire", 0..2, 0..1, 0..120), sign("fire", 4..6, 0..1, 60..180)]);
    assert_eq!(room.run_until(180).incidents().len(), 2);
}

#[test]
fn a_lull_that_would_end_a_fire_does_not_end_snow() {
    let spells = |label, side| [0..30, 120..150].map(|minutes| sign(label, 0..side, 0..side, minutes));
    assert_eq!(room(spells("snow", 7)).run_until(150).incident().interval.start(), at(0));
    assert_eq!(room(spells("fire", 2)).run_until(150).incidents().len(), 2);
}
