//! The best of all labels and boxes, by branch and bound.
//!
//! A branch is all the boxes that lie between an inner and an outer rectangle, at any time. It *holds* the places that
//! the inner one meets, and those that only the outer one meets are *open*. None of its boxes can score more than the
//! held places do in their best stretch of time, plus each open place that is worth having in a stretch of its own,
//! plus the prior of the best size. A branch that cannot beat the best box so far is dropped. Any other is split at
//! its weightiest open place: one side either reaches that place or stops short of it. With no place open, the bound
//! is the score of a box.

use super::timeline::{Stretch, Timeline};
use super::{Cuboid, Field, Fit, MIN_EXTENT_KM, MIN_GAIN, TIME};
use crate::Priors;

/// The work after which an exact search gives up, in numbers added or compared: some seconds.
const MAX_WORK: usize = 2_000_000_000;
/// The profiles of one leaf may take 128 MiB.
const MAX_ENTRIES: usize = 1 << 24;

/// How far out the eastern, western, northern and southern side lie, measured as by [`Cuboid::needs`].
type Sides = [f64; 4];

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

/// A place that says something of the leaf.
struct Place<'a> {
    needs: Sides,
    profile: &'a [f64],
    /// The most that it can add to a box.
    worth: f64,
}

#[derive(Clone)]
struct Branch<'a> {
    inner: Sides,
    outer: Sides,
    /// The profile of the places that it holds.
    held: Vec<f64>,
    open: Vec<&'a Place<'a>>,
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
        let profiles = self.timeline.profiles(self.field, leaf);
        let places: Vec<Place<'_>> = (extents.iter().zip(profiles.chunks(width)))
            .filter(|(_, profile)| profile.iter().any(|&sum| sum != 0.0))
            .map(|(it, profile)| Place { needs: needs(it), profile, worth: self.timeline.peak(profile).1 })
            .collect();

        let mut branches = vec![Branch {
            inner: needs(&self.anchor),
            outer: [f64::INFINITY; 4],
            held: vec![0.0; width],
            open: places.iter().collect(),
        }];
        while let Some(mut branch) = branches.pop() {
            let before = branch.open.len();
            let taken = branch.settle();
            self.spend(before + (taken + 2) * width)?;

            let size_km = branch.size_nearest(self.priors.least_extent_km(leaf) - MIN_EXTENT_KM);
            let prior = |hours: f64| self.priors.log(leaf, size_km + MIN_EXTENT_KM, hours);
            let hope: f64 = branch.open.iter().map(|place| place.worth.max(0.0)).sum();
            let floor = self.to_beat() - hope;
            let Some((stretch, score)) = self.timeline.best_above(&branch.held, floor, prior, &mut self.work)
            else {
                continue;
            };
            match branch.open.iter().copied().max_by(|a, b| a.worth.abs().total_cmp(&b.worth.abs())) {
                Some(place) => branches.extend(branch.split(place)),
                None => self.best = Fit { leaf, cuboid: self.draw(&branch, size_km, stretch), score },
            }
        }
        Some(())
    }

    /// The least box of a branch with no open place that has this size and this stretch of time.
    fn draw(&self, Branch { inner, outer, .. }: &Branch<'_>, size_km: f64, stretch: Stretch) -> Cuboid {
        let on = |axis: usize| [inner, outer].map(|sides| [sides[2 * axis], sides[2 * axis + 1]]);
        let has_size = |axis: &usize| length(inner, *axis) >= size_km;
        let roomier = usize::from(length(outer, 1) > length(outer, 0));
        let longer = (0..TIME).find(has_size).unwrap_or(roomier);
        let [east, north] = [0, 1].map(|axis| spread(on(axis), if axis == longer { size_km } else { 0.0 }));
        let ends = [east, north, spread(self.timeline.sides(stretch), 0.0)];
        Cuboid { low: ends.map(|ends| ends[0]), high: ends.map(|ends| ends[1]) }
    }
}

impl Branch<'_> {
    /// Closes the open places that all its boxes meet, or none. It returns how many it took in.
    fn settle(&mut self) -> usize {
        let Self { inner, outer, held, open } = self;
        let mut taken = 0;
        open.retain(|place| {
            let is_within =
                |sides: &Sides| (0..4).fold(true, |all, side| all & (place.needs[side] <= sides[side]));
            if is_within(inner) {
                held.iter_mut().zip(place.profile).for_each(|(sum, more)| *sum += more);
                taken += 1;
                return false;
            }
            is_within(outer)
        });
        taken
    }

    /// Of the lengths that the longer side of its boxes can have, the nearest to `km`.
    fn size_nearest(&self, km: f64) -> f64 {
        let size = |sides: &Sides| length(sides, 0).max(length(sides, 1)).max(0.0);
        km.min(size(&self.outer)).max(size(&self.inner))
    }

    /// Its two halves, on the side that is furthest from an open place. The more hopeful one comes last.
    fn split(mut self, place: &Place<'_>) -> [Self; 2] {
        let (side, _) = super::best((0..4).map(|side| place.needs[side] - self.inner[side]));
        let mut short = self.clone();
        self.inner[side] = place.needs[side];
        short.outer[side] = place.needs[side].next_down();
        // The opposite side cannot lie beyond this one.
        short.inner[side ^ 1] = short.inner[side ^ 1].max(-short.outer[side]);
        if place.worth > 0.0 { [short, self] } else { [self, short] }
    }
}

fn needs(extent: &Cuboid) -> Sides {
    let ([east, west], [north, south]) = (extent.needs(0), extent.needs(1));
    [east, west, north, south]
}

fn length(sides: &Sides, axis: usize) -> f64 {
    sides[2 * axis] + sides[2 * axis + 1]
}

/// The low and the high end on one axis, if both sides move out evenly from `inner`, but not beyond `outer`, until
/// they are `length` apart.
fn spread([inner, outer]: [[f64; 2]; 2], length: f64) -> [f64; 2] {
    let missing = length - inner[0] - inner[1];
    if missing <= 0.0 {
        return [-inner[1], inner[0]];
    }
    let high = (inner[0] + missing / 2.0).max(length - outer[1]).min(outer[0]);
    [(high - length).min(-inner[1]).max(-outer[1]), high]
}
