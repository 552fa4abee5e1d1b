//! The exact search as tables use it: on a budget, and without letting an incident turn into its neighbour.

use super::climb::WORTH_A_STRIDE;
use super::exact::{Effort, Search};
use super::{Field, Fit};
use crate::Priors;

/// Only a box that is better by this share of the score is taken, which leaves the result within 1% of the best.
const TOLERANCE: f64 = 0.009;
/// The work that one refinement may do: so much for each report, and at least so much. That settles all but a few
/// tables, nearly all of them large ones on noise, and takes a twentieth of a replay's time.
const WORK_PER_REPORT: usize = 60;
const MIN_WORK: usize = 100_000;
/// An incident may take another label that accounts for this share of the evidence in its box, as when tables merge.
const KINDRED: f64 = 0.5;

impl Field {
    /// A fit within 1% of the [`exact`](Self::exact) one, which is `known` if that is so. The work is bounded in
    /// proportion to the reports, and if it runs out, this is the best that was found.
    ///
    /// # Panics
    /// As [`search`](Self::search) does.
    pub fn refine(&self, anomaly: usize, known: Fit, priors: &Priors) -> Fit {
        self.refine_among(anomaly, known, priors, |_| true)
    }

    /// As [`refine`](Self::refine), for a fit that people have been told of. The best of all boxes may be a sliver
    /// from a fire to a stronger outage down the road, labelled as that; so the label must be one that explains what
    /// is known. Nor does the box leap for a trifle.
    ///
    /// # Panics
    /// As [`search`](Self::search) does.
    pub fn refine_incident(&self, anomaly: usize, known: Fit, priors: &Priors) -> Fit {
        let within = self.within(&known.cuboid);
        let sum = |leaf: usize| within.iter().map(|&report| f64::from(self.layer(leaf)[report])).sum::<f64>();
        let least = KINDRED * sum(known.leaf);
        let refined =
            self.refine_among(anomaly, known, priors, |leaf| leaf == known.leaf || sum(leaf) >= least);
        if refined.score > known.score + WORTH_A_STRIDE { refined } else { known }
    }

    fn refine_among(
        &self,
        anomaly: usize,
        known: Fit,
        priors: &Priors,
        may_be: impl Fn(usize) -> bool,
    ) -> Fit {
        let effort =
            Effort { tolerance: TOLERANCE, budget: MIN_WORK.max(WORK_PER_REPORT * self.cells.len()) };
        let mut search = Search::new(self, anomaly, known, priors, effort);
        search.run(may_be);
        search.best
    }
}
