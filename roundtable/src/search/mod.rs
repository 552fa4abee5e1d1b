//! The search for the label and space-time box that explain a table's reports best.
//!
//! Every report has a log-likelihood ratio for each leaf label. With independent reports, the score of a
//! label and a box is the sum of those ratios over the reports that the box meets, plus the log prior. The
//! box never lets go of the anomaly.
//!
//! A table climbs to a local optimum ([`Field::search`], [`Field::look_around`]), and then spends a bounded amount
//! of work on proving that there is no better box, or on finding it ([`Field::refine`]). An [`Audit`] measures
//! how near that and the paper's own search ([`Field::greedy`]) come to the best of all ([`Field::exact`]).
//!
//! ```
//! use roundtable::Priors;
//! use roundtable::search::{Cuboid, Field};
//! use roundtable_ontology::LabelTree;
//!
//! // Five sensors in a row, a kilometre apart. The anomaly is the second.
//! let mut field = Field::new(1);
//! for (km, ratio) in [-2.0, 5.0, -1.0, 3.0, -2.0].into_iter().enumerate() {
//!     let at = [km as f64, 0.0, 0.0];
//!     field.push(Cuboid { low: at, high: at }, &[ratio]);
//! }
//! let fit = field.search(1, &Priors::flat(&LabelTree::default()));
//! assert_eq!((fit.cuboid.low[0], fit.cuboid.high[0], fit.score), (1.0, 3.0, 7.0));
//! ```

mod audit;
mod branch;
mod climb;
mod exact;
mod field;
mod greedy;
mod index;
mod lane;
mod refining;
mod set;
mod timeline;

use serde::{Deserialize, Serialize};

pub(crate) use self::audit::Scores;
pub use self::audit::{Audit, Losses, Sample};
pub use self::field::Field;
use crate::Priors;

/// The axis of time, after east and north.
pub(crate) const TIME: usize = 2;
/// A move must gain this much, so that rounding cannot make the search go round in circles.
const MIN_GAIN: f64 = 1e-9;
/// Even a box around one point stands for an incident of some size.
const MIN_EXTENT_KM: f64 = 0.5;

/// A box in kilometres east, kilometres north and hours, faces included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cuboid {
    /// The western, southern and earliest side.
    pub low: [f64; 3],
    /// The eastern, northern and latest side.
    pub high: [f64; 3],
}

impl Cuboid {
    /// Whether the two have a point in common.
    pub fn meets(&self, other: &Self) -> bool {
        self.meets_on(0, other) & self.meets_on(1, other) & self.meets_on(TIME, other)
    }

    fn meets_on(&self, axis: usize, other: &Self) -> bool {
        (self.low[axis] <= other.high[axis]) & (other.low[axis] <= self.high[axis])
    }

    pub(crate) fn log_prior(&self, leaf: usize, priors: &Priors) -> f64 {
        let length = |axis: usize| self.high[axis] - self.low[axis];
        priors.log(leaf, length(0).max(length(1)) + MIN_EXTENT_KM, length(TIME))
    }

    /// How far out the high and the low side of a box must lie on this axis for the box to meet this one. A low
    /// side is measured the other way, so further out is always more, and the two add up to the box's length.
    fn needs(&self, axis: usize) -> [f64; 2] {
        [self.low[axis], -self.high[axis]]
    }

    /// How far out its own high and low side lie on this axis, measured in the same way.
    fn reach(&self, axis: usize) -> [f64; 2] {
        [self.high[axis], -self.low[axis]]
    }

    /// The box with its high (0) or low (1) `side` on this axis so far out.
    fn with_reach(mut self, axis: usize, side: usize, position: f64) -> Self {
        match side {
            0 => self.high[axis] = position,
            _ => self.low[axis] = -position,
        }
        self
    }
}

/// A label and a box, with their score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// The label's position among the tree's leaves.
    pub leaf: usize,
    /// The box.
    pub cuboid: Cuboid,
    /// The sum of the ratios that the box meets, plus the log prior.
    pub score: f64,
}

/// The position and value of the first highest score.
pub(crate) fn best(scores: impl Iterator<Item = f64>) -> (usize, f64) {
    scores.enumerate().fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
}
