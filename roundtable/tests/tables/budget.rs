//! The false-alarm budget, and the confidence that goes with it.

use roundtable::{Manager, Priors};
use roundtable_ontology::{Change, Decision, Threshold};

use crate::room::Room;
use crate::world::{LABELS, report, square};

const DAY: i64 = 24 * 60;
/// How often a source cries wolf, in minutes.
const EVERY: i64 = 120;

/// A room in which a table's score is the sum of its ratios.
fn room(false_alarms_per_day: f64) -> Room {
    Room::with_settings([], |it| {
        (it.report_limit, it.sensor_limit, it.source_limit) = (1e4, 1e4, 1e4);
        (it.false_alarms_per_day, it.announce, it.doubt) = (false_alarms_per_day, 0.01, 0.0);
    })
}

/// Hands in anomalies from one cell, or from nine in a block, which come to this score together.
fn raise(room: &mut Room, source: &str, minute: i64, cells: i32, score: f64) {
    // Far from the one before, or its table would go on.
    let north = (minute / EVERY % 10) as i32 * 50;
    for cell in 0..cells {
        // The middle one is strong enough for its table to look around.
        let ratios = [("incident", if cell == 0 { score - 0.8 * f64::from(cells - 1) } else { 0.8 })];
        let area = square((cell + 1) % 3, north + (cell / 3 + 1) % 3, 1);
        let mut anomaly = report(&format!("{minute}/{cell}"), area, minute - 10..minute, &ratios);
        anomaly.measurement.witnesses = Some(2);
        room.post(source, anomaly);
    }
    room.run_until(minute + EVERY);
}

/// Lets a source raise nothing but noise, whose peaks thin out on this `scale`. Gives the announcements a day.
fn noise(room: &mut Room, source: &str, days: std::ops::Range<i64>, scale: f64) -> f64 {
    let announced = |room: &Room| room.changes().iter().filter(|&&it| it == Change::Opened).count();
    let before = announced(room);
    for minute in (days.start * DAY..days.end * DAY).step_by(EVERY as usize) {
        // The golden ratio spreads them evenly, with no luck in it.
        let rank = ((minute / EVERY + 1) as f64 * 0.618_033_988_75).fract();
        raise(room, source, minute, 1, 3.0 - scale * rank.ln());
    }
    (announced(room) - before) as f64 / (days.end - days.start) as f64
}

fn threshold(room: &Room, source: &str, large: bool) -> Threshold {
    let mut all = room.manager.thresholds().into_iter();
    all.find(|it| it.source.as_deref() == Some(source) && it.large == large).unwrap()
}

#[test]
fn a_jumpy_source_is_held_to_the_budget_and_may_use_it() {
    for budget in [0.1, 1.0] {
        let mut room = room(budget);
        noise(&mut room, "jumpy", 0..20, 2.2);
        let per_day = noise(&mut room, "jumpy", 20..100, 2.2);
        assert!((0.4 * budget..1.2 * budget).contains(&per_day), "{per_day} of {budget}");
    }
}

#[test]
fn noise_raises_the_threshold_only_for_its_own_source_and_size() {
    let mut room = room(0.1);
    raise(&mut room, "steady", 0, 1, 3.5);
    noise(&mut room, "jumpy", 1..20, 2.2);
    assert!(threshold(&room, "jumpy", false).score > 11.0);

    let mut is_announced = |slot: i64, source, cells| {
        let before = room.incidents().len();
        raise(&mut room, source, 20 * DAY + slot * EVERY, cells, 10.0);
        room.incidents().len() > before
    };
    assert!(!is_announced(0, "jumpy", 1));
    assert!(is_announced(1, "steady", 1));
    assert!(is_announced(2, "jumpy", 9));
}

#[test]
fn the_threshold_comes_down_again_when_a_source_calms() {
    let mut room = room(0.1);
    noise(&mut room, "mended", 0..20, 2.2);
    let high = threshold(&room, "mended", false).score;
    noise(&mut room, "mended", 20..120, 0.5);
    assert!(threshold(&room, "mended", false).score < high - 3.0);
}

#[test]
fn the_same_score_is_believed_less_from_a_source_that_often_reaches_it_on_noise() {
    let confidence = |scale| {
        let mut room = room(5.0);
        noise(&mut room, "source", 0..20, scale);
        raise(&mut room, "source", 20 * DAY, 1, 11.0);
        room.incidents().last().unwrap().detection.confidence
    };
    let (steady, jumpy) = (confidence(0.7), confidence(2.2));
    assert!(steady > 0.95 && jumpy < 0.7, "{steady} {jumpy}");
}

#[test]
fn high_scores_raise_the_threshold_only_if_experts_reject_them() {
    let threshold_after = |decision: Decision| {
        let mut room = room(0.1);
        for day in 0..20 {
            raise(&mut room, "source", day * DAY, 1, 18.0);
            room.run_until((day + 1) * DAY);
            let id = room.incidents().last().unwrap().id.clone();
            room.decide(&id, 0, decision.clone()).unwrap();
        }
        threshold(&room, "source", false).score
    };
    assert!(threshold_after(Decision::Confirm) < 8.0);
    assert!(threshold_after(Decision::Reject) > 14.0);
}

#[test]
fn what_was_learnt_survives_a_restart_and_serves_a_new_budget_at_once() {
    let mut room = room(0.1);
    noise(&mut room, "jumpy", 0..10, 2.2);
    let restored = |budget| {
        let mut settings = roundtable::Settings::default();
        (settings.false_alarms_per_day, settings.announce, settings.doubt) = (budget, 0.01, 0.0);
        let manager =
            Manager::restore(LABELS.clone(), Priors::flat(&LABELS), settings, room.manager.snapshot());
        threshold(&Room::with_manager([], manager), "jumpy", false).score
    };
    let before = threshold(&room, "jumpy", false).score;
    assert_eq!(restored(0.1), before);
    assert!(restored(1.0) < before - 2.0);
}
