//! What the two sides of a box on one axis can take in or let go, while its other sides stay.
//!
//! Every sum is taken in the order of the reports' numbers, and then of the places' or periods'. So a score depends on
//! the box alone, to its last bit, and not on which reports could be passed over on the way to it.

use super::index::Ruler;
use super::set::Set;
use super::{Cuboid, Field, TIME};

/// The places or periods that a box would meet if it were endless on one axis.
pub(super) struct Lane<'a> {
    pub(super) axis: usize,
    rulers: &'a [Ruler; 2],
    /// Those that have reports there, each with their sum.
    sums: Vec<(u32, f64)>,
}

/// Each place's sum over the periods of a box, worked out when a lane first comes to it. A climb goes on with them
/// until its label or its periods change.
pub(super) struct PlaceSums<'a> {
    field: &'a Field,
    leaf: usize,
    counted: Vec<bool>,
    unknown: Set,
    /// All but the places that are known to have no report in these periods.
    reporting: Set,
    sums: Vec<f64>,
}

impl<'a> PlaceSums<'a> {
    /// `counted` says of each period whether the box meets it.
    pub(super) fn new(field: &'a Field, leaf: usize, counted: Vec<bool>) -> Self {
        let places = field.places.list.len();
        let (unknown, reporting) = (Set::all_below(places), Set::all_below(places));
        Self { field, leaf, counted, unknown, reporting, sums: vec![0.0; places] }
    }

    pub(super) fn are_for(&self, leaf: usize, counted: &[bool]) -> bool {
        self.leaf == leaf && self.counted == counted
    }

    /// The box's lane to the east and west (`axis` 0), or to the north and south (1).
    pub(super) fn lane(&mut self, axis: usize, cuboid: &Cuboid) -> Lane<'a> {
        let (by_place, layer) = (self.field.by_place(), self.field.layer(self.leaf));
        let (counted, sums) = (self.counted.as_slice(), self.sums.as_mut_slice());
        let mut places = self.field.places.met_on([1 - axis], cuboid);
        places.shared_with(&self.unknown).for_each(|place| {
            let (mut sum, mut any) = (0.0, false);
            for &[report, period] in by_place.at(place) {
                if counted[period as usize] {
                    (sum, any) = (sum + f64::from(layer[report as usize]), true);
                }
            }
            sums[place as usize] = sum;
            if !any {
                self.reporting.remove(place);
            }
        });
        self.unknown.subtract(&places);

        places.keep(&self.reporting);
        let mut listed = Vec::with_capacity(places.len());
        places.iter().for_each(|place| listed.push((place, sums[place as usize])));
        Lane { axis, rulers: self.field.places.rulers(axis), sums: listed }
    }
}

impl Field {
    /// The lane in time, of a box that has these reports [`over`](Self::over) it.
    pub(super) fn lane_of_periods(&self, reports: &Set, leaf: usize) -> Lane<'_> {
        let (layer, mut sums) = (self.layer(leaf), vec![None; self.periods.list.len()]);
        reports.iter().for_each(|report| {
            let [_, period] = self.cells[report as usize];
            *sums[period as usize].get_or_insert(0.0) += f64::from(layer[report as usize]);
        });
        let mut listed = Vec::with_capacity(sums.len());
        listed.extend((0..).zip(sums).filter_map(|(period, sum)| Some((period, sum?))));
        Lane { axis: TIME, rulers: self.periods.rulers(TIME), sums: listed }
    }

    /// The reports of the places that the box meets, at any time.
    pub(super) fn over(&self, cuboid: &Cuboid) -> Set {
        let (by_place, places) = (self.by_place(), self.places.met_on(0..TIME, cuboid));
        let entries = places.iter().flat_map(|place| by_place.at(place));
        Set::of(entries.map(|&[report, _]| report), self.cells.len())
    }
}

impl Lane<'_> {
    /// Each position, from the innermost that keeps `anchor`, at which the box's high (0) or low (1) `side` takes in
    /// more of the lane, with the sum of that. Positions are measured as by [`Cuboid::needs`].
    pub(super) fn stops(&self, side: usize, cuboid: &Cuboid, anchor: &Cuboid) -> Vec<(f64, f64)> {
        let innermost = cuboid.needs(self.axis)[side].max(anchor.needs(self.axis)[side]);
        let (own, opposite) = (&self.rulers[side], &self.rulers[1 - side]);
        let (inside, behind) = (own.reached(innermost), opposite.reached(cuboid.reach(self.axis)[1 - side]));
        let beyond = &own.marks[inside..];

        let mut sums = vec![None; 1 + beyond.len()];
        let (slots, ranks, opposite) =
            (sums.as_mut_slice(), own.ranks.as_slice(), &opposite.ranks[..own.ranks.len()]);
        for &(extent, sum) in &self.sums {
            if (opposite[extent as usize] as usize) < behind {
                let stop = (ranks[extent as usize] as usize + 1).saturating_sub(inside);
                *slots[stop].get_or_insert(0.0) += sum;
            }
        }
        let mut stops = Vec::with_capacity(sums.len());
        let positions = [&innermost].into_iter().chain(beyond);
        stops.extend(positions.zip(sums).filter_map(|(&position, sum)| Some((position, sum?))));
        stops
    }
}
