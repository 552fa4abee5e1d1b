//! The paper's search as it stands there. No table uses it: it is what an audit compares with.

use super::{Cuboid, Field, Fit, MIN_GAIN, TIME};
use crate::Priors;

impl Field {
    /// Starts from the anomaly and its likeliest label. Then, for as long as one pays, it makes the best move of one
    /// side that takes in the next report or drops the outermost; and it alternates that with choosing the label.
    ///
    /// # Panics
    /// As [`search`](Self::search) does.
    pub fn greedy(&self, anomaly: usize, priors: &Priors) -> Fit {
        let anchor = self.extent(anomaly);
        let mut fit = Fit { leaf: self.likeliest(anomaly).0, cuboid: anchor, score: f64::NEG_INFINITY };
        loop {
            let leaf = fit.leaf;
            while let Some(cuboid) = self.best_step(&fit, &anchor, priors) {
                fit.cuboid = cuboid;
            }
            let before = fit.score;
            fit = self.label(fit.cuboid, priors);
            if fit.leaf == leaf || fit.score <= before + MIN_GAIN {
                return fit;
            }
        }
    }

    /// The box after the move that gains most, if any gains.
    fn best_step(&self, fit: &Fit, anchor: &Cuboid, priors: &Priors) -> Option<Cuboid> {
        let sums = [0, 1].map(|kind| self.sums(kind, fit));
        let prior = |cuboid: &Cuboid| cuboid.log_prior(fit.leaf, priors);
        let mut best = (None, prior(&fit.cuboid) + MIN_GAIN);
        for (axis, is_low) in (0..=TIME).flat_map(|axis| [(axis, false), (axis, true)]) {
            let turned = |cuboid: Cuboid| if is_low { cuboid.mirrored(axis) } else { cuboid };
            let sums = sums[usize::from(axis == TIME)].iter().map(|&(extent, sum)| (turned(extent), sum));
            for (cuboid, gain) in steps(turned(fit.cuboid), axis, sums, &turned(*anchor)) {
                if gain + prior(&cuboid) > best.1 {
                    best = (Some(turned(cuboid)), gain + prior(&cuboid));
                }
            }
        }
        best.0
    }
}

/// The boxes whose high side on `axis` lies one report further out or further in, and what each adds to the sum.
/// Reports that lie in a line come and go together.
fn steps(
    cuboid: Cuboid,
    axis: usize,
    sums: impl Iterator<Item = (Cuboid, f64)>,
    anchor: &Cuboid,
) -> impl Iterator<Item = (Cuboid, f64)> {
    let stops = cuboid.stops(axis, sums, anchor);
    let (inside, outside) = stops.split_at(stops.partition_point(|stop| stop.0 <= cuboid.high[axis]));
    let outward = outside.first().copied();
    let inward = inside.last_chunk().map(|[before, outermost]| (before.0, -outermost.1));
    outward.into_iter().chain(inward).map(move |(side, gain)| (cuboid.with_high(axis, side), gain))
}
