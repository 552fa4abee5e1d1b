//! The best of all labels and boxes, by branch and bound.
//!
//! A branch is all the boxes that lie between an inner and an outer rectangle, at any time. It *holds* the places that
//! the inner one meets, and those that only the outer one meets are *open*. None of its boxes can score more than the
//! held places do in their best stretch of time, plus each open place that is worth having in a stretch of its own,
//! plus the prior of the best size. A branch that cannot beat the best box so far is dropped. Any other is split at
//! its weightiest open place: one side either reaches that place or stops short of it. With no place open, the bound
//! is the score of a box.

use super::branch::{Branch, Places};
use super::timeline::Timeline;
use super::{Cuboid, Field, Fit, MIN_EXTENT_KM, MIN_GAIN};
use crate::Priors;

/// The work after which an exact search gives up, in numbers added or compared: some seconds.
const MAX_WORK: usize = 2_000_000_000;
/// The profiles of one leaf may take 128 MiB.
const MAX_ENTRIES: usize = 1 << 24;

impl Field {
    /// The best label and box that meets the report numbered `anomaly`, unless the field is too large to tell.
    /// `known` is any such fit; the better it is, the sooner the search ends.
    ///
    /// # Panics
    /// As [`search`](Self::search) does.
    pub fn exact(&self, anomaly: usize, known: Fit, priors: &Priors) -> Option<Fit> {
        let mut search =
            Search::new(self, anomaly, known, priors, Effort { tolerance: 0.0, budget: MAX_WORK });
        search.run(|_| true).map(|()| search.best)
    }
}

/// How far a search goes.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The share of the best score by which a box must beat it.
    pub(super) tolerance: f64,
    /// The most work that it may do.
    pub(super) budget: usize,
}

pub(super) struct Search<'a> {
    field: &'a Field,
    priors: &'a Priors,
    anchor: Cuboid,
    timeline: Timeline,
    pub(super) best: Fit,
    effort: Effort,
    work: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        field: &'a Field,
        anomaly: usize,
        best: Fit,
        priors: &'a Priors,
        effort: Effort,
    ) -> Self {
        let anchor = field.extent(anomaly);
        let timeline = Timeline::new(field, &anchor);
        Self { field, priors, anchor, timeline, best, effort, work: 0 }
    }

    /// Goes through the leaves that the label `may_be`, the most hopeful first. It is `None` if the work ran out.
    pub(super) fn run(&mut self, may_be: impl Fn(usize) -> bool) -> Option<()> {
        let ceiling = |leaf: usize| {
            let in_favour: f64 = self.field.layer(leaf).iter().map(|&it| f64::from(it.max(0.0))).sum();
            in_favour + self.priors.log(leaf, self.priors.least_extent_km(leaf).max(MIN_EXTENT_KM), 0.0)
        };
        let mut leaves: Vec<_> = (0..self.field.leaves()).map(|leaf| (leaf, ceiling(leaf))).collect();
        leaves.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (leaf, ceiling) in leaves {
            if ceiling > self.to_beat() && may_be(leaf) {
                self.solve(leaf)?;
            }
        }
        Some(())
    }

    fn to_beat(&self) -> f64 {
        self.best.score + MIN_GAIN.max(self.effort.tolerance * self.best.score.abs())
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work = self.work.saturating_add(work);
        (self.work <= self.effort.budget).then_some(())
    }

    fn solve(&mut self, leaf: usize) -> Option<()> {
        let (extents, width) = (&self.field.places.list, self.timeline.width());
        let entries = extents.len().checked_mul(width).filter(|&entries| entries <= MAX_ENTRIES)?;
        self.spend(entries)?;
        let places = Places::new(self.field, &self.timeline, leaf);

        let mut branches = vec![Branch::around(&self.anchor, &places)];
        while let Some(mut branch) = branches.pop() {
            let work = branch.settle(&places);
            self.spend(work + 2 * width)?;

            let size_km = branch.size_nearest(self.priors.least_extent_km(leaf) - MIN_EXTENT_KM);
            let prior = |hours: f64| self.priors.log(leaf, size_km + MIN_EXTENT_KM, hours);
            let floor = self.to_beat() - branch.hope(&places);
            let Some((stretch, score)) = self.timeline.best_above(&branch.held, floor, prior, &mut self.work)
            else {
                continue;
            };
            match branch.weightiest(&places) {
                Some(place) => branches.extend(branch.split(place, &places)),
                None => {
                    self.best = Fit { leaf, cuboid: branch.draw(size_km, &self.timeline, stretch), score }
                }
            }
        }
        Some(())
    }
}
