//! The greedy search against an oracle that shares no code with it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roundtable::search::{Cuboid, Field, Fit};
use roundtable::{Prior, Priors};
use roundtable_ontology::Range;

use crate::world::tree;

const TOLERANCE: f64 = 1e-6;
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
    /// What the search finds, before and after looking around.
    fn fits(&self, stride_km: f64) -> [Fit; 2] {
        let labels = tree(&[("incident", &["crash", "storm", "fair"])]);
        let prior = |leaf| {
            let (frequency, [low, high], hours) = KINDS[labels.leaves().binary_search(&leaf).unwrap()];
            Prior { frequency, extent_km: Range::new(low, high), hours: Range::new(0.0, hours) }
        };
        let priors = if self.has_priors { Priors::new(&labels, prior) } else { Priors::flat(&labels) };
        let mut field = Field::new(KINDS.len());
        self.reports.iter().for_each(|(extent, ratios)| field.push(*extent, ratios));
        let fit = field.search(0, &priors);
        [fit, field.look_around(0, fit, stride_km, &priors)]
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

    /// The best score of any label and box. A box may gain from being wider than the reports, since a prior
    /// can favour that, but never from being longer.
    fn exhaustive(&self) -> f64 {
        let sides = |first: i8, last: i8| {
            let pairs =
                (first..=last).flat_map(|low| (low..=last).map(move |high| [low, high].map(f64::from)));
            pairs.collect::<Vec<_>>()
        };
        let (across, along) = (sides(-2, LAST as i8 + 2), sides(0, LAST as i8));
        let mut best = f64::NEG_INFINITY;
        for (x, y) in across.iter().flat_map(|x| across.iter().map(move |y| (x, y))) {
            let boxes = along.iter().map(|t| Cuboid { low: [x[0], y[0], t[0]], high: [x[1], y[1], t[1]] });
            for cuboid in boxes.filter(|cuboid| self.allows(cuboid)) {
                best = (0..KINDS.len()).map(|leaf| self.score(leaf, &cuboid)).fold(best, f64::max);
            }
        }
        best
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(2014), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_box_meets_its_anomaly(case in cases(), stride_km in 0.1..3.0) {
        for fit in case.fits(stride_km) {
            prop_assert!(case.allows(&fit.cuboid), "{fit:?}");
        }
    }

    #[test]
    fn the_score_is_the_sum_plus_the_prior(case in cases(), stride_km in 0.1..3.0) {
        for fit in case.fits(stride_km) {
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
    fn looking_around_never_loses_and_neither_beats_exhaustive_search(case in cases(), stride_km in 1..=2u8) {
        let [greedy, wider] = case.fits(f64::from(stride_km));
        prop_assert!(greedy.score <= wider.score && wider.score < case.exhaustive() + TOLERANCE);
    }
}

#[test]
fn looking_around_finds_a_sensor_that_lies_diagonally() {
    let sensor = |km: f64| (Cuboid { low: [km, km, 0.0], high: [km, km, 0.0] }, [4.0, 0.0, 0.0]);
    let [greedy, wider] = Case { reports: vec![sensor(0.0), sensor(1.0)], has_priors: false }.fits(1.0);
    assert!((wider.score - greedy.score - 4.0).abs() < TOLERANCE);
}
