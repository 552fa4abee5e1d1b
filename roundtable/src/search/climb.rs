//! The climb to a local optimum: move each of the six sides, choose the best label, until nothing improves.
//!
//! The paper moves a side by one report and stops at the first loss. Here a side passes reports one by one
//! as far as there are any, and stays where the score was highest. That costs no more, is not stopped by one
//! quiet sensor, and still ends in a local optimum of the paper's moves.

use super::lane::{Lane, PlaceSums};
use super::{Cuboid, Field, Fit, MIN_GAIN, TIME};
use crate::Priors;

/// A wider start must gain this much, so that a box does not drift over ground that says nothing.
pub(super) const WORTH_A_STRIDE: f64 = 0.5;

impl Field {
    /// The local optimum that the search reaches from the report numbered `anomaly`.
    ///
    /// # Panics
    /// If there is no such report, or the priors are for a tree with fewer leaves.
    pub fn search(&self, anomaly: usize, priors: &Priors) -> Fit {
        self.climb(anomaly, self.likeliest(anomaly).0, self.extent(anomaly), priors)
    }

    /// Tries again from a box that is `stride_km` wider on every side, for as long as that pays. No single
    /// side can reach a sensor that lies diagonally off the box, as the next gauge of a river does.
    ///
    /// # Panics
    /// As [`search`](Self::search) does, whose result `fit` must be.
    pub fn look_around(&self, anomaly: usize, mut fit: Fit, stride_km: f64, priors: &Priors) -> Fit {
        loop {
            let mut wider = fit.cuboid;
            for axis in 0..TIME {
                (wider.low[axis], wider.high[axis]) =
                    (wider.low[axis] - stride_km, wider.high[axis] + stride_km);
            }
            match self.climb(anomaly, fit.leaf, wider, priors) {
                better if better.score > fit.score + WORTH_A_STRIDE => fit = better,
                _ => return fit,
            }
        }
    }

    /// Goes on from a box that meets the anomaly, such as the last round's.
    pub(crate) fn climb(&self, anomaly: usize, leaf: usize, cuboid: Cuboid, priors: &Priors) -> Fit {
        let anchor = self.extent(anomaly);
        let mut fit = Fit { leaf, cuboid, score: f64::NEG_INFINITY };
        let (mut sums, mut within) = (PlaceSums::new(self, leaf, self.periods.met_by(&cuboid)), Vec::new());
        let mut last_time = [None; TIME];
        loop {
            let before = fit;
            let prior = |cuboid: &Cuboid| cuboid.log_prior(before.leaf, priors);
            for (axis, last_time) in last_time.iter_mut().enumerate() {
                fit.cuboid = sums.lane(axis, &fit.cuboid).move_sides(fit.cuboid, &anchor, prior);
                // From where it stood a pass ago, it would come to the same end.
                if last_time.replace((fit.leaf, fit.cuboid)) == Some((fit.leaf, fit.cuboid)) {
                    return before;
                }
            }
            let over = self.over(&fit.cuboid);
            let cuboid = self.lane_of_periods(&over, fit.leaf).move_sides(fit.cuboid, &anchor, prior);
            let counted = self.periods.met_by(&cuboid);
            let reports = over.iter().map(|report| report as usize);
            within.clear();
            reports
                .filter(|&report| counted[self.cells[report][1] as usize])
                .for_each(|report| within.push(report));
            fit = self.label(cuboid, &within, priors);
            let unmoved = (fit.leaf, fit.cuboid) == (before.leaf, before.cuboid);
            if unmoved || fit.score <= before.score + MIN_GAIN {
                return fit;
            }
            if !sums.are_for(fit.leaf, &counted) {
                sums = PlaceSums::new(self, fit.leaf, counted);
            }
        }
    }
}

impl Lane<'_> {
    /// The box with its high side, and then its low side, where the score is best.
    fn move_sides(&self, mut cuboid: Cuboid, anchor: &Cuboid, prior: impl Fn(&Cuboid) -> f64) -> Cuboid {
        for side in [0, 1] {
            let (stops, reach) = (self.stops(side, &cuboid, anchor), cuboid.reach(self.axis)[side]);
            let held: f64 = stops.iter().take_while(|stop| stop.0 <= reach).map(|stop| stop.1).sum();
            let (mut best_score, mut sum) = (held + prior(&cuboid), 0.0);
            for (position, more) in stops {
                sum += more;
                // A log prior is never positive, so most stops need not compute it.
                if sum > best_score {
                    let candidate = cuboid.with_reach(self.axis, side, position);
                    let score = sum + prior(&candidate);
                    if score > best_score + MIN_GAIN {
                        (cuboid, best_score) = (candidate, score);
                    }
                }
            }
        }
        cuboid
    }
}
