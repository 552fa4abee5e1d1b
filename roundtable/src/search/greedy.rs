//! The paper's search as it stands there. No table uses it: it is what an audit compares with.

use super::lane::{Lane, PlaceSums};
use super::{Cuboid, Field, Fit, MIN_GAIN};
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
            fit = self.label(fit.cuboid, &self.within(&fit.cuboid), priors);
            if fit.leaf == leaf || fit.score <= before + MIN_GAIN {
                return fit;
            }
        }
    }

    /// The box after the move that gains most, if any gains.
    fn best_step(&self, fit: &Fit, anchor: &Cuboid, priors: &Priors) -> Option<Cuboid> {
        let mut sums = PlaceSums::new(self, fit.leaf, self.periods.met_by(&fit.cuboid));
        let in_time = self.lane_of_periods(&self.over(&fit.cuboid), fit.leaf);
        let prior = |cuboid: &Cuboid| cuboid.log_prior(fit.leaf, priors);
        let mut best = (None, prior(&fit.cuboid) + MIN_GAIN);
        for lane in [sums.lane(0, &fit.cuboid), sums.lane(1, &fit.cuboid), in_time] {
            for (cuboid, gain) in [0, 1].into_iter().flat_map(|side| steps(&lane, side, fit.cuboid, anchor)) {
                if gain + prior(&cuboid) > best.1 {
                    best = (Some(cuboid), gain + prior(&cuboid));
                }
            }
        }
        best.0
    }
}

/// The boxes whose `side` in this lane lies one report further out or further in, and what each adds to the sum.
/// Reports that lie in a line come and go together.
fn steps(
    lane: &Lane<'_>,
    side: usize,
    cuboid: Cuboid,
    anchor: &Cuboid,
) -> impl Iterator<Item = (Cuboid, f64)> {
    let (stops, reach) = (lane.stops(side, &cuboid, anchor), cuboid.reach(lane.axis)[side]);
    let (inside, outside) = stops.split_at(stops.partition_point(|stop| stop.0 <= reach));
    let outward = outside.first().copied();
    let inward = inside.last_chunk().map(|[before, outermost]| (before.0, -outermost.1));
    outward
        .into_iter()
        .chain(inward)
        .map(move |(position, gain)| (cuboid.with_reach(lane.axis, side, position), gain))
}
