use roundtable_ontology::{RtData, Span};

use crate::bench::{Bench, Noise, at, place};

/// The anomalies of a gauge that swings by a metre every few weeks, and gets `extra` metres on top by the day.
fn anomalies(step: Span, days: i64, unit: f64, extra: impl Fn(f64) -> f64) -> (Bench, Vec<RtData>) {
    let (mut bench, mut noise) = (Bench::new(roundtable_isa::levels, &[place(0.0, 0.0)], &[]), Noise(2));
    for count in 0..Span::days(days).ratio(step) as i64 {
        let since = step * count as f64;
        let day = since.as_hours() / 24.0;
        bench.read(
            at(0, 0.0) + since,
            0,
            unit * (-3.0 + 0.5 * (day / 3.0).sin() + 0.01 * noise.next() + extra(day)),
        );
    }
    let reports = bench.reports(at(days, 0.0));
    (bench, reports)
}

#[test]
fn a_flood_shows_at_any_step_and_in_any_unit() {
    for (step, unit) in [(Span::minutes(10), 100.0), (Span::hours(1), 1.0), (Span::days(1), 1000.0)] {
        let (bench, flood) = anomalies(step, 126, unit, |day| (day - 120.0).max(0.0));
        assert!((at(121, 0.0)..at(125, 0.0)).contains(&flood[0].generated_at), "{step}");
        assert!(bench.evidence(&flood, "flood") > 8.0);
    }
}

#[test]
fn ordinary_high_water_is_no_anomaly() {
    assert_eq!(anomalies(Span::hours(1), 200, 100.0, |day| if day > 100.0 { 0.2 } else { 0.0 }).1, []);
}

#[test]
fn a_jump_that_falls_back_or_sticks_is_a_glitch() {
    let (bench, spike) = anomalies(Span::days(1), 130, 100.0, |day| if day == 120.0 { 90.0 } else { 0.0 });
    assert_eq!((spike, bench.agent.health().set_aside["unconfirmed jump"]), (Vec::new(), 1));

    let (mut bench, _) = anomalies(Span::days(1), 120, 100.0, |_| 0.0);
    (120..125).for_each(|day| bench.read(at(day, 0.0), 0, 9999.0));
    assert_eq!(bench.reports(at(125, 0.0)), []);
}

#[test]
fn a_flash_flood_is_believed_at_its_second_reading() {
    let (_, flood) = anomalies(Span::minutes(15), 61, 100.0, |day| if day >= 60.5 { 6.0 } else { 0.0 });
    assert_eq!(flood[0].generated_at, at(60, 12.5));
}
