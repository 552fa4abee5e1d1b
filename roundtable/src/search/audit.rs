//! What the searches lose against the exact best box.

use super::{Field, Fit};
use crate::Priors;

/// A search that loses at most this share of the best score has done its job.
const NEAR: f64 = 0.01;

/// How the searches have fared on the tables so far.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// Every table, at its last search.
    pub all: Sample,
    /// The tables that announced an incident, at their last search.
    pub announced: Sample,
    /// The same tables, at the search on which they announced it.
    pub at_announcement: Sample,
}

/// How the searches have fared on some tables.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// Tables audited.
    pub tables: u64,
    /// Those of them on which the exact search gave up. They are in none of the losses.
    pub too_large: u64,
    /// What the paper's search lost.
    pub greedy: Losses,
    /// What the tables' own search lost.
    pub shipped: Losses,
}

/// What one search lost: as a share of the best score, which counts as at most 1, and in the score's own unit.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Losses {
    /// The tables on which it lost at most 1%.
    pub near: u64,
    /// The sum of the shares.
    pub total: f64,
    /// The greatest share.
    pub worst: f64,
    /// The sum in the score's unit.
    pub total_points: f64,
    /// The most in the score's unit.
    pub worst_points: f64,
}

/// What each search comes to on one table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scores {
    greedy: f64,
    shipped: f64,
    exact: Option<f64>,
}

impl Scores {
    /// `shipped` is what the table found for this anchor.
    pub(crate) fn of(field: &Field, anchor: usize, shipped: Fit, priors: &Priors) -> Self {
        let exact = field.exact(anchor, shipped, priors).map(|fit| fit.score);
        Self { greedy: field.greedy(anchor, priors).score, shipped: shipped.score, exact }
    }
}

impl Sample {
    pub(crate) fn count(&mut self, Scores { greedy, shipped, exact }: Scores) {
        self.tables += 1;
        match exact {
            Some(best) => {
                self.greedy.count(greedy, best);
                self.shipped.count(shipped, best);
            }
            None => self.too_large += 1,
        }
    }
}

impl Losses {
    fn count(&mut self, score: f64, best: f64) {
        let points = (best - score).max(0.0);
        // The best score of a table on noise can be next to zero.
        let share = (points / best.abs().max(f64::MIN_POSITIVE)).min(1.0);
        self.near += u64::from(share <= NEAR);
        (self.total, self.worst) = (self.total + share, self.worst.max(share));
        (self.total_points, self.worst_points) = (self.total_points + points, self.worst_points.max(points));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_is_a_share_of_the_best_score_whatever_its_sign() {
        let mut sample = Sample::default();
        for (greedy, shipped, exact) in [(50.0, 99.5, 100.0), (-5.0, -4.0, -4.0), (-3.0, 0.0, 0.0)] {
            sample.count(Scores { greedy, shipped, exact: Some(exact) });
        }
        sample.count(Scores { greedy: 1.0, shipped: 2.0, exact: None });
        assert_eq!((sample.tables, sample.too_large, sample.shipped.near), (4, 1, 3));
        let greedy = Losses { near: 0, total: 1.75, worst: 1.0, total_points: 54.0, worst_points: 50.0 };
        assert_eq!(sample.greedy, greedy);
    }
}
