//! The climb to a local optimum: move each of the six sides, choose the best label, until nothing improves.
//!
//! The paper moves a side by one report and stops at the first loss. Here a side passes reports one by one
//! as far as there are any, and stays where the score was highest. That costs no more, is not stopped by one
//! quiet sensor, and still ends in a local optimum of the paper's moves.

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
        loop {
            let before = fit;
            for (kind, axes) in [(0, 0..TIME), (1, TIME..3)] {
                let sums = self.sums(kind, &fit);
                let prior = |cuboid: &Cuboid| cuboid.log_prior(fit.leaf, priors);
                for axis in axes {
                    let later = move_high_side(fit.cuboid, axis, sums.iter().copied(), &anchor, prior);
                    let mirrored = sums.iter().map(|&(extent, sum)| (extent.mirrored(axis), sum));
                    fit.cuboid =
                        move_high_side(later.mirrored(axis), axis, mirrored, &anchor.mirrored(axis), prior)
                            .mirrored(axis);
                }
            }
            fit = self.label(fit.cuboid, priors);
            let unmoved = (fit.leaf, fit.cuboid) == (before.leaf, before.cuboid);
            if unmoved || fit.score <= before.score + MIN_GAIN {
                return fit;
            }
        }
    }

    /// For each place (`kind` 0), the sum over the box's periods; or for each period (1), over its places.
    pub(super) fn sums(&self, kind: usize, fit: &Fit) -> Vec<(Cuboid, f64)> {
        let extents = [&self.places, &self.periods];
        let counted = extents[1 - kind].met_by(&fit.cuboid);
        let mut sums = vec![None; extents[kind].list.len()];
        for (cell, &ratio) in self.cells.iter().zip(self.layer(fit.leaf)) {
            if counted[cell[1 - kind] as usize] {
                *sums[cell[kind] as usize].get_or_insert(0.0) += f64::from(ratio);
            }
        }
        extents[kind].list.iter().zip(sums).filter_map(|(&extent, sum)| Some((extent, sum?))).collect()
    }
}

/// The box with its high side on `axis` where the score is best.
fn move_high_side(
    cuboid: Cuboid,
    axis: usize,
    sums: impl Iterator<Item = (Cuboid, f64)>,
    anchor: &Cuboid,
    prior: impl Fn(&Cuboid) -> f64,
) -> Cuboid {
    let stops = cuboid.stops(axis, sums, anchor);
    let held: f64 = stops.iter().take_while(|stop| stop.0 <= cuboid.high[axis]).map(|stop| stop.1).sum();
    let (mut best, mut best_score, mut sum) = (cuboid, held + prior(&cuboid), 0.0);
    for (side, more) in stops {
        sum += more;
        let candidate = cuboid.with_high(axis, side);
        // A log prior is never positive, so most stops need not compute it.
        if sum > best_score && sum + prior(&candidate) > best_score + MIN_GAIN {
            (best, best_score) = (candidate, sum + prior(&candidate));
        }
    }
    best
}
