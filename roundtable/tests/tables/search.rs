//! The searches against an oracle that shares no code with them.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roundtable::search::{Cuboid, Field, Fit};
use roundtable::{Prior, Priors};
use roundtable_ontology::Range;

use crate::world::tree;

const TOLERANCE: f64 = 1e-6;
const HAIR: f64 = 1e-9;
/// Each leaf's frequency, usual kilometres, and most hours.
const KINDS: [(f64, [f64; 2], f64); 3] =
    [(5.0, [0.3, 1.5], 1.0), (1.0, [2.0, 50.0], 2.0), (2.0, [1.0, 3.0], 9.0)];
/// Reports lie on whole numbers up to this one, so that sides often tie.
const LAST: u8 = 3;

#[derive(Debug)]
struct Case {
    /// The first is the anomaly.
    reports: Vec<(Cuboid, [f32; 3])>,
    has_priors: bool,
}

fn cases() -> impl Strategy<Value = Case> {
    let side = (0..=LAST, 0..=1u8).prop_map(|(low, length)| [low, LAST.min(low + length)].map(f64::from));
    let extent = [side.clone(), side.clone(), side]
        .prop_map(|sides| Cuboid { low: sides.map(|side| side[0]), high: sides.map(|side| side[1]) });
    let ratios = prop::array::uniform3((-12..=12i8).prop_map(|halves| f32::from(halves) / 2.0));
    (prop::collection::vec((extent, ratios), 1..16), any::<bool>())
        .prop_map(|(reports, has_priors)| Case { reports, has_priors })
}

fn touch(a: &Cuboid, b: &Cuboid) -> bool {
    (0..3).all(|axis| a.low[axis].max(b.low[axis]) <= a.high[axis].min(b.high[axis]))
}

impl Case {
    fn field(&self) -> (Field, Priors) {
        let labels = tree(&[("incident", &["crash", "storm", "fair"])]);
        let prior = |leaf| {
            let (frequency, [low, high], hours) = KINDS[labels.leaves().binary_search(&leaf).unwrap()];
            Prior { frequency, extent_km: Range::new(low, high), hours: Range::new(0.0, hours) }
        };
        let priors = if self.has_priors { Priors::new(&labels, prior) } else { Priors::flat(&labels) };
        let mut field = Field::new(KINDS.len());
        self.reports.iter().for_each(|(extent, ratios)| field.push(*extent, ratios));
        (field, priors)
    }

    /// What the climb finds, before and after looking around.
    fn fits(&self, stride_km: f64) -> [Fit; 2] {
        let (field, priors) = self.field();
        let fit = field.search(0, &priors);
        [fit, field.look_around(0, fit, stride_km, &priors)]
    }

    /// What the paper's search finds, and what refining and the exact search make of that.
    fn bounds(&self) -> [Fit; 3] {
        let (field, priors) = self.field();
        let greedy = field.greedy(0, &priors);
        [greedy, field.refine(0, greedy, &priors), field.exact(0, greedy, &priors).unwrap()]
    }

    fn allows(&self, cuboid: &Cuboid) -> bool {
        touch(cuboid, &self.reports[0].0)
    }

    fn score(&self, leaf: usize, cuboid: &Cuboid) -> f64 {
        let met = self.reports.iter().filter(|(extent, _)| touch(extent, cuboid));
        met.map(|(_, ratios)| f64::from(ratios[leaf])).sum::<f64>() + self.log_prior(leaf, cuboid)
    }

    fn log_prior(&self, leaf: usize, cuboid: &Cuboid) -> f64 {
        if !self.has_priors {
            return -(KINDS.len() as f64).ln();
        }
        let (frequency, [smallest, largest], longest) = KINDS[leaf];
        let [width, height, hours] = [0, 1, 2].map(|axis| cuboid.high[axis] - cuboid.low[axis]);
        let km = width.max(height) + 0.5;
        let cost = |times: f64| (2.0 * times.max(1.0).ln().powi(2)).min(8.0);
        let share = frequency / KINDS.iter().map(|kind| kind.0).sum::<f64>();
        share.ln() - cost(km / largest) - cost(smallest / km) - cost(hours / longest)
    }

    /// Every box that differs in one side, which lies where it just takes in one of the reports. The paper's
    /// moves, to take in the next report or to drop the outermost, are among them.
    fn moves(&self, from: Cuboid) -> Vec<Cuboid> {
        let mut moves = Vec::new();
        for ((extent, _), axis) in self.reports.iter().flat_map(|it| [0, 1, 2].map(|axis| (it, axis))) {
            let (mut high_moved, mut low_moved) = (from, from);
            high_moved.high[axis] = extent.low[axis].max(from.low[axis]);
            low_moved.low[axis] = extent.high[axis].min(from.high[axis]);
            moves.extend(
                [high_moved, low_moved].into_iter().filter(|it| self.allows(it) && touch(it, extent)),
            );
        }
        moves
    }

    /// The best score of any label and box. A box may gain from being wider than the reports, since a prior can
    /// favour that, so its sides are also tried beyond them, and a hair short of each.
    fn exhaustive(&self) -> f64 {
        let [across, up, along] = [0, 1, 2].map(|axis| self.spans(axis));
        let mut best = f64::NEG_INFINITY;
        for (x, y) in across.iter().flat_map(|x| up.iter().map(move |y| (x, y))) {
            for t in &along {
                let cuboid = Cuboid { low: [x[0], y[0], t[0]], high: [x[1], y[1], t[1]] };
                best = (0..KINDS.len()).map(|leaf| self.score(leaf, &cuboid)).fold(best, f64::max);
            }
        }
        best
    }

    /// The low and high ends on one axis that keep the anomaly. Of those that are alike in length and in the reports
    /// that they meet, one is enough.
    fn spans(&self, axis: usize) -> Vec<[f64; 2]> {
        let ends = || (-2..=LAST as i8 + 2).flat_map(|km| [-HAIR, 0.0, HAIR].map(|off| f64::from(km) + off));
        let mut spans = BTreeMap::new();
        for (low, high) in ends().flat_map(|low| ends().map(move |high| (low, high))) {
            let meets = |(extent, _): &(Cuboid, _)| extent.low[axis] <= high && low <= extent.high[axis];
            let met: Vec<bool> = self.reports.iter().map(meets).collect();
            if low <= high && met[0] {
                spans.insert((met, (high - low).round() as u8), [low, high]);
            }
        }
        spans.into_values().collect()
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(2014), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_box_meets_its_anomaly(case in cases(), stride_km in 0.1..3.0) {
        for fit in case.fits(stride_km).into_iter().chain(case.bounds()) {
            prop_assert!(case.allows(&fit.cuboid), "{fit:?}");
        }
    }

    #[test]
    fn the_score_is_the_sum_plus_the_prior(case in cases(), stride_km in 0.1..3.0) {
        for fit in case.fits(stride_km).into_iter().chain(case.bounds()) {
            prop_assert!((fit.score - case.score(fit.leaf, &fit.cuboid)).abs() < TOLERANCE, "{fit:?}");
        }
    }

    #[test]
    fn no_move_of_one_side_and_no_other_label_is_better(case in cases(), stride_km in 0.1..3.0) {
        for fit in case.fits(stride_km) {
            let moved = case.moves(fit.cuboid).into_iter().map(|cuboid| (fit.leaf, cuboid));
            for (leaf, cuboid) in moved.chain((0..KINDS.len()).map(|leaf| (leaf, fit.cuboid))) {
                let score = case.score(leaf, &cuboid);
                prop_assert!(score < fit.score + TOLERANCE, "{leaf} in {cuboid:?} beats {fit:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_exact_search_finds_what_brute_force_does_and_no_other_finds_more(case in cases(), stride_km in 0.1..3.0) {
        let ([climbed, wider], [greedy, refined, exact]) = (case.fits(stride_km), case.bounds());
        let best = case.exhaustive();
        prop_assert!((exact.score - best).abs() < TOLERANCE, "{exact:?} is not {best}");
        prop_assert!(climbed.score <= wider.score && wider.score < best + TOLERANCE);
        prop_assert!(greedy.score <= refined.score && refined.score < best + TOLERANCE);
        prop_assert!(best - refined.score < 0.01 * best.abs() + TOLERANCE, "{refined:?} is far from {best}");
    }
}

#[test]
fn looking_around_finds_a_sensor_that_lies_diagonally() {
    let sensor = |km: f64| (Cuboid { low: [km, km, 0.0], high: [km, km, 0.0] }, [4.0, 0.0, 0.0]);
    let [greedy, wider] = Case { reports: vec![sensor(0.0), sensor(1.0)], has_priors: false }.fits(1.0);
    assert!((wider.score - greedy.score - 4.0).abs() < TOLERANCE);
}

/// Sensors at these kilometres east, each with its ratios. The first is the anomaly.
fn row(sensors: &[(f64, [f32; 3])]) -> Case {
    let report = |&(km, ratios)| (Cuboid { low: [km, 0.0, 0.0], high: [km, 0.0, 0.0] }, ratios);
    Case { reports: sensors.iter().map(report).collect(), has_priors: false }
}

#[test]
fn the_papers_search_takes_each_report_that_pays_and_stops_at_the_first_loss() {
    let case =
        row(&[(0.0, 4.0), (-1.0, 1.0), (1.0, 2.0), (2.0, -1.0), (3.0, 5.0)].map(|(km, it)| (km, [it; 3])));
    let sides = case.bounds().map(|fit| [fit.cuboid.low[0], fit.cuboid.high[0]]);
    assert_eq!(sides, [[-1.0, 1.0], [-1.0, 3.0], [-1.0, 3.0]]);
}

#[test]
fn refining_finds_a_label_that_pays_only_together_with_another_box() {
    let case = row(&[(0.0, [4.0, 3.0, 0.0]), (1.0, [-2.0, 3.0, 0.0])]);
    let ([_, climbed], [_, refined, _]) = (case.fits(1.0), case.bounds());
    assert_eq!((climbed.leaf, refined.leaf, refined.cuboid.high[0]), (0, 1, 1.0));
}

#[test]
fn a_field_that_is_too_large_has_no_exact_answer_and_keeps_what_the_climb_found() {
    // No two reports share a place or a period, and they alternate for and against.
    let report = |step: u16| {
        let at = [f64::from(step); 3];
        (Cuboid { low: at, high: at }, [if step.is_multiple_of(2) { 3.0 } else { -2.0 }; 3])
    };
    let (field, priors) = Case { reports: (0..5000).map(report).collect(), has_priors: true }.field();
    let climbed = field.search(0, &priors);
    assert_eq!((field.exact(0, climbed, &priors), field.refine(0, climbed, &priors)), (None, climbed));
}

#[test]
fn an_incident_is_refined_but_does_not_turn_into_a_stronger_one_of_another_kind() {
    let leaves = |at_the_anomaly: f32| {
        let (field, priors) = row(&[(0.0, [8.0, at_the_anomaly, 0.0]), (4.0, [-2.0, 12.0, 0.0])]).field();
        let climbed = field.search(0, &priors);
        [field.refine(0, climbed, &priors), field.refine_incident(0, climbed, &priors)].map(|fit| fit.leaf)
    };
    assert_eq!([leaves(-1.0), leaves(6.0)], [[1, 0], [1, 1]]);
}
