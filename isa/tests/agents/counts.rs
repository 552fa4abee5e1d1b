use std::ops::Range;

use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use roundtable_ontology::{Area, Metres, NoData, Query, RtData, Shape, Span};

use crate::bench::{Bench, Noise, at, place};

/// Towers a kilometre apart, six to a row, read by the hour.
pub(crate) struct Town {
    pub(crate) bench: Bench,
    towers: usize,
    scale: f64,
    noise: Noise,
}

/// Four towers that stand together.
const BLOCK: [usize; 4] = [7, 8, 13, 14];

impl Town {
    pub(crate) fn new(towers: usize, holidays: &[&str]) -> Self {
        let points: Vec<_> = (0..towers).map(|n| place((n % 6) as f64, (n / 6) as f64)).collect();
        Self {
            bench: Bench::new(roundtable_isa::cellular, &points, holidays),
            towers,
            scale: 1.0,
            noise: Noise(1),
        }
    }

    /// Lives through some days, and returns their reports. `factor` takes the tower, the day and the hour UTC;
    /// where it is not a number, the reading is missing. Offices fill on working days from 8 to 18 local time.
    pub(crate) fn live(&mut self, days: Range<i64>, factor: impl Fn(usize, i64, i64) -> f64) -> Vec<RtData> {
        let zone = TimeZone::get("Europe/Berlin").unwrap();
        for (day, hour) in days.clone().flat_map(|day| (0..24).map(move |hour| (day, hour))) {
            let time = at(day, hour as f64);
            let local = zone.to_datetime(jiff::Timestamp::from_millisecond(time.millis()).unwrap());
            let working = !matches!(local.weekday(), Weekday::Saturday | Weekday::Sunday)
                && (8..18).contains(&local.hour());
            for tower in 0..self.towers {
                let load = if working { 600.0 } else { 150.0 }
                    * factor(tower, day, hour)
                    * (1.0 + 0.15 * self.noise.next());
                if !load.is_nan() {
                    self.bench.read(time, tower, load.round() * self.scale);
                }
            }
        }
        self.bench.reports(at(days.end, 0.0))
    }

    pub(crate) fn warmed(towers: usize) -> Self {
        let mut town = Self::new(towers, &[]);
        town.live(0..15, |_, _, _| 1.0);
        town
    }
}

fn during(affected: bool, hour: i64, factor: f64) -> f64 {
    if affected && (12..15).contains(&hour) { factor } else { 1.0 }
}

#[test]
fn the_rhythm_is_local_and_survives_the_change_of_clocks() {
    assert_eq!(Town::warmed(3).live(15..36, |_, _, _| 1.0), []);
}

#[test]
fn it_says_that_it_is_learning_until_it_has_seen_a_week() {
    let mut town = Town::new(3, &[]);
    assert_eq!(town.live(0..6, |_, day, hour| during(day == 5, hour, 8.0)), []);
    assert_eq!(town.bench.ask(place(0.0, 0.0), 1.0, at(5, 0.0)), Err(NoData::Learning));
    assert_eq!(town.bench.agent.health().ready_at, None);
    assert!(!town.live(6..8, |_, _, _| 1.0).is_empty(), "the standing query is answered once it can be");
}

#[test]
fn rises_and_falls_are_raised_when_their_interval_ends_at_any_scale() {
    for (factor, label, other, scale) in
        [(3.0, "crowd", "outage", 1.0), (0.1, "outage", "crowd", 1.0), (3.0, "crowd", "outage", 1e-4)]
    {
        let mut town = Town { scale, ..Town::new(24, &[]) };
        town.live(0..15, |_, _, _| 1.0);
        let anomalies = town.live(15..16, |tower, _, hour| during(BLOCK.contains(&tower), hour, factor));
        assert_eq!(anomalies.len(), 12);
        assert!(
            town.bench.evidence(&anomalies, label) > 40.0 && town.bench.evidence(&anomalies, other) < 0.0
        );
        assert_eq!((anomalies[0].interval.start(), anomalies[0].generated_at), (at(15, 12.0), at(15, 13.0)));
    }
}

#[test]
fn a_tower_gets_the_ground_nearest_to_it() {
    let area = Town::warmed(24).bench.ask(place(2.0, 1.0), 0.1, at(14, 23.0)).unwrap().remove(0).area;
    assert!(matches!(area.shape(), Shape::Polygons(_)) && (area.area_km2() - 1.0).abs() < 0.02);
}

#[test]
fn a_cell_that_jumps_alone_counts_for_little() {
    let evidence = |towers: &[usize]| {
        let mut town = Town::warmed(24);
        town.live(15..16, |tower, _, hour| during(towers.contains(&tower), hour, 3.0));
        let answers = town.bench.ask(place(2.0, 1.0), 0.1, at(15, 12.0)).unwrap();
        town.bench.evidence(&answers[..3], "crowd")
    };
    assert!(evidence(&[8]) < evidence(&BLOCK) / 2.0);
}

#[test]
fn a_fall_everywhere_is_one_wide_event_and_makes_no_cell_look_like_a_surge() {
    let mut town = Town::warmed(24);
    let anomalies = town.live(15..16, |tower, _, hour| if hour >= 8 && tower != 8 { 0.1 } else { 1.0 });
    assert!(town.bench.evidence(&anomalies, "snow") > 100.0);
    assert!(town.bench.evidence(&anomalies, "outage") < 0.0);
    let untouched = town.bench.ask(place(2.0, 1.0), 0.1, at(15, 8.0)).unwrap();
    assert!(town.bench.evidence(&untouched, "crowd") < 0.0);
}

#[test]
fn a_holiday_is_like_a_sunday_or_like_a_working_day() {
    let anomalies = |holidays: &[&str], offices: f64| {
        let mut town = Town::new(3, holidays);
        town.live(0..17, |_, _, _| 1.0);
        town.live(17..18, |_, _, hour| if (7..17).contains(&hour) { offices } else { 1.0 }).len()
    };
    assert_eq!((anomalies(&["2025-03-20"], 0.25), anomalies(&["2025-03-20"], 1.0)), (0, 0));
    assert_eq!(anomalies(&[], 0.25), 30);
}

#[test]
fn a_lasting_shift_becomes_normal_and_incidents_show_against_it() {
    let mut town = Town::warmed(2);
    assert!(!town.live(15..16, |_, _, _| 0.3).is_empty());
    assert_eq!(town.live(16..25, |_, _, _| 0.3), []);
    assert_eq!(town.live(25..26, |tower, _, hour| 0.3 * during(tower == 0, hour, 3.0)).len(), 3);
}

#[test]
fn incidents_in_the_history_do_not_become_normal_but_a_weekly_rhythm_does() {
    let on =
        |days: [i64; 4]| move |tower, day, hour| during(tower == 0 && days.contains(&day), hour - 7, 4.0);
    let (mut matches, mut market) = (Town::new(2, &[]), Town::new(2, &[]));
    matches.live(0..26, on([5, 12, 26, 26]));
    assert_eq!(matches.live(26..27, on([5, 12, 26, 26])).len(), 3);
    market.live(0..26, on([5, 12, 19, 26]));
    assert_eq!(market.live(26..27, on([5, 12, 19, 26])), []);
}

#[test]
fn a_gap_is_no_evidence_but_a_zero_is() {
    let mut town = Town::warmed(2);
    assert_eq!(town.live(15..16, |_, _, hour| if hour < 12 { 1.0 } else { f64::NAN }), []);
    assert_eq!(town.bench.ask(place(0.0, 0.0), 0.1, at(15, 12.0)), Err(NoData::Silent));
    let reports = town.live(16..17, |_, _, hour| during(true, hour, 0.0));
    assert_eq!(reports.iter().filter(|report| report.table.is_none()).count(), 6);
    let gap = town.bench.agent.health().gaps[0];
    assert_eq!(gap.end().unwrap() - gap.start(), Span::hours(13));
}

#[test]
fn faulty_readings_are_set_aside_and_counted() {
    let mut town = Town::warmed(2);
    for (hour, sensor, value) in
        [(0.0, 0, -5.0), (0.0, 0, 1e300), (0.0, 9, 1.0), (-1.0, 0, 1.0), (-5.0, 0, 1.0)]
    {
        town.bench.read(at(15, hour), sensor, value);
    }
    let reasons: Vec<_> = town.bench.agent.health().set_aside.into_keys().collect();
    assert_eq!(reasons, ["impossible value", "late", "negative count", "repeated", "sensor has no position"]);
}

#[test]
fn a_row_with_a_wrong_date_sets_no_interval() {
    let mut town = Town::new(2, &[]);
    town.bench.read(at(-20_000, 0.0), 0, 1.0);
    town.live(0..15, |_, _, _| 1.0);
    let health = town.bench.agent.health();
    assert_eq!((health.set_aside["long before all others"], health.gaps.len()), (1, 1));
    assert_eq!(town.bench.agent.next_deadline(), None);
}

#[test]
fn a_question_about_a_nation_is_answered_for_an_even_sample() {
    let (side, step) = (120, Span::days(1));
    let points: Vec<_> = (0..side * side).map(|n| place((n % side) as f64, (n / side) as f64)).collect();
    let mut bench = Bench::new(roundtable_isa::cellular, &points, &[]);
    for day in 0..10 {
        (0..points.len()).for_each(|tower| bench.read(at(0, 0.0) + step * day as f64, tower, 100.0));
    }
    bench.reports(at(10, 0.0));

    let answers = bench.ask(place(60.0, 60.0), 100.0, at(9, 1.0)).unwrap();
    assert!((Query::MOST_PLACES / 2..=Query::MOST_PLACES).contains(&answers.len()), "{}", answers.len());
    let corner = Area::circle(place(20.0, 20.0), Metres(15_000.0)).unwrap();
    let there = answers.iter().filter(|answer| corner.contains(answer.area.centre())).count();
    assert!((140..215).contains(&there), "{there} for a quarter of 707");
}
