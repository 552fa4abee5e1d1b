//! One branch of the exact search: all the boxes between an inner and an outer rectangle.

use super::field::Extents;
use super::index::Ruler;
use super::set::Set;
use super::timeline::{Stretch, Timeline};
use super::{Cuboid, Field, TIME};

/// How far out the eastern, western, northern and southern side lie, measured as by [`Cuboid::needs`].
type Sides = [f64; 4];

/// What each place says of one leaf.
pub(super) struct Places<'a> {
    extents: &'a Extents,
    width: usize,
    profiles: Vec<f64>,
    /// The most that each can add to a box.
    worths: Vec<f64>,
    /// Those whose worth is above zero.
    hopeful: Set,
    /// Those that say anything, from the one that can add or cost most.
    by_weight: Vec<u32>,
}

impl<'a> Places<'a> {
    pub(super) fn new(field: &'a Field, timeline: &Timeline, leaf: usize) -> Self {
        let (width, profiles) = (timeline.width(), timeline.profiles(field, leaf));
        let worths: Vec<f64> = profiles.chunks(width).map(|profile| timeline.peak_sum(profile)).collect();
        let hopeful = (0..).zip(&worths).filter(|&(_, &worth)| worth > 0.0).map(|(place, _)| place);
        let speaking =
            (0..).zip(profiles.chunks(width)).filter(|(_, profile)| profile.iter().any(|&sum| sum != 0.0));
        // Floats with no sign are in the order of their bits, and one number sorts faster than a pair.
        let weight =
            |place: u32| u128::from(worths[place as usize].abs().to_bits()) << 64 | u128::from(place);
        let mut weights: Vec<u128> = speaking.map(|(place, _)| weight(place)).collect();
        weights.sort_unstable();
        let by_weight = weights.into_iter().rev().map(|weight| weight as u32).collect();
        let hopeful = Set::of(hopeful, worths.len());
        Self { extents: &field.places, width, profiles, worths, hopeful, by_weight }
    }

    /// Adds the profiles of these places to `total`, one after the other, and returns how many they are.
    fn add_up(&self, places: &Set, total: &mut [f64]) -> usize {
        let mut profiles = Vec::with_capacity(places.len());
        places
            .iter()
            .for_each(|place| profiles.push(&self.profiles[place as usize * self.width..][..self.width]));
        // Four at a time, the total is read and written a quarter as often.
        let (fours, rest) = profiles.as_chunks();
        for [a, b, c, d] in fours {
            for ((((sum, a), b), c), d) in total.iter_mut().zip(*a).zip(*b).zip(*c).zip(*d) {
                *sum = *sum + a + b + c + d;
            }
        }
        for profile in rest {
            total.iter_mut().zip(*profile).for_each(|(sum, more)| *sum += more);
        }
        profiles.len()
    }

    fn ruler(&self, side: usize) -> &Ruler {
        &self.extents.rulers(side / 2)[side % 2]
    }
}

#[derive(Clone)]
pub(super) struct Branch {
    inner: Sides,
    outer: Sides,
    /// The profile of the places that it holds.
    pub(super) held: Vec<f64>,
    /// Until it is settled, these include the places that `inner` has just come to meet.
    open: Set,
    /// How many places were open in the branch that it is half of.
    inherited: usize,
    /// Whether `inner` is larger than in that branch.
    has_grown: bool,
    /// So many of the weightiest places are known to be closed.
    passed: usize,
}

impl Branch {
    /// All the boxes that meet `anchor`.
    pub(super) fn around(anchor: &Cuboid, places: &Places<'_>) -> Self {
        let open = Set::of(places.by_weight.iter().copied(), places.worths.len());
        Self {
            inner: needs(anchor),
            outer: [f64::INFINITY; 4],
            held: vec![0.0; places.width],
            open,
            inherited: places.by_weight.len(),
            has_grown: true,
            passed: 0,
        }
    }

    /// Takes in the open places that all its boxes meet, and returns the work that counts for that: one for
    /// each place that was open, however quickly the sets tell them apart, and one for each number added.
    pub(super) fn settle(&mut self, places: &Places<'_>) -> usize {
        let mut profiles = 0;
        if self.has_grown {
            let mut taken = self.open.clone();
            (0..4).for_each(|side| places.ruler(side).narrow(&mut taken, self.inner[side]));
            profiles = places.add_up(&taken, &mut self.held);
            self.open.subtract(&taken);
        }
        self.inherited + profiles * places.width
    }

    /// The most that its open places can add.
    pub(super) fn hope(&self, places: &Places<'_>) -> f64 {
        self.open.shared_with(&places.hopeful).map(|place| places.worths[place as usize]).sum()
    }

    /// Of the lengths that the longer side of its boxes can have, the nearest to `km`.
    pub(super) fn size_nearest(&self, km: f64) -> f64 {
        let size = |sides: &Sides| length(sides, 0).max(length(sides, 1)).max(0.0);
        km.min(size(&self.outer)).max(size(&self.inner))
    }

    /// The open place that can add or cost most.
    pub(super) fn weightiest(&mut self, places: &Places<'_>) -> Option<u32> {
        self.passed += places.by_weight[self.passed..].iter().position(|&place| self.open.contains(place))?;
        Some(places.by_weight[self.passed])
    }

    /// Its two halves, on the side that is furthest from an open place. The more hopeful one comes last.
    pub(super) fn split(mut self, place: u32, places: &Places<'_>) -> [Self; 2] {
        self.inherited = self.open.len();
        let needs = needs(&places.extents.list[place as usize]);
        let (side, _) = super::best((0..4).map(|side| needs[side] - self.inner[side]));
        let mut short = self.clone();
        (self.inner[side], self.has_grown) = (needs[side], true);
        short.outer[side] = needs[side].next_down();
        places.ruler(side).narrow(&mut short.open, short.outer[side]);
        // The opposite side cannot lie beyond this one.
        short.has_grown = -short.outer[side] > short.inner[side ^ 1];
        short.inner[side ^ 1] = short.inner[side ^ 1].max(-short.outer[side]);
        if places.hopeful.contains(place) { [short, self] } else { [self, short] }
    }

    /// With no place open, its least box that has this size and this stretch of time.
    pub(super) fn draw(&self, size_km: f64, timeline: &Timeline, stretch: Stretch) -> Cuboid {
        let Self { inner, outer, .. } = self;
        let on = |axis: usize| [inner, outer].map(|sides| [sides[2 * axis], sides[2 * axis + 1]]);
        let has_size = |axis: &usize| length(inner, *axis) >= size_km;
        let roomier = usize::from(length(outer, 1) > length(outer, 0));
        let longer = (0..TIME).find(has_size).unwrap_or(roomier);
        let [east, north] = [0, 1].map(|axis| spread(on(axis), if axis == longer { size_km } else { 0.0 }));
        let ends = [east, north, spread(timeline.sides(stretch), 0.0)];
        Cuboid { low: ends.map(|ends| ends[0]), high: ends.map(|ends| ends[1]) }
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
