//! The reports of a table, laid out for searching.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::index::{ByPlace, Ruler};
use super::set::Set;
use super::{Cuboid, Fit, TIME, best};
use crate::Priors;

/// Distinct extents on some axes. Each is kept as a cuboid that is endless on the other axes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Cuboid>", into = "Vec<Cuboid>")]
pub(super) struct Extents {
    pub(super) list: Vec<Cuboid>,
    index: FxHashMap<[[u64; 3]; 2], u32>,
    /// For each axis, made when it is first needed, and dropped when an extent is added.
    rulers: [OnceLock<Arc<[Ruler; 2]>>; 3],
}

impl From<Vec<Cuboid>> for Extents {
    fn from(list: Vec<Cuboid>) -> Self {
        let mut extents = Self::default();
        for extent in list {
            extents.intern(extent, &[]);
        }
        extents
    }
}

impl From<Extents> for Vec<Cuboid> {
    fn from(extents: Extents) -> Self {
        extents.list
    }
}

impl Extents {
    fn intern(&mut self, mut extent: Cuboid, endless_on: &[usize]) -> u32 {
        for &axis in endless_on {
            (extent.low[axis], extent.high[axis]) = (f64::NEG_INFINITY, f64::INFINITY);
        }
        // Reports come in the order of time, so most have the newest period.
        if self.list.last() == Some(&extent) {
            return self.list.len() as u32 - 1;
        }
        *self.index.entry([extent.low, extent.high].map(|corner| corner.map(f64::to_bits))).or_insert_with(
            || {
                self.rulers = Default::default();
                self.list.push(extent);
                self.list.len() as u32 - 1
            },
        )
    }

    /// For the high and the low side on this axis.
    pub(super) fn rulers(&self, axis: usize) -> &[Ruler; 2] {
        self.rulers[axis].get_or_init(|| Arc::new([0, 1].map(|side| Ruler::new(&self.list, axis, side))))
    }

    /// Those that the box meets on these axes.
    pub(super) fn met_on(&self, axes: impl IntoIterator<Item = usize>, cuboid: &Cuboid) -> Set {
        let mut met = Set::all_below(self.list.len());
        for axis in axes {
            for (ruler, position) in self.rulers(axis).iter().zip(cuboid.reach(axis)) {
                ruler.narrow(&mut met, position);
            }
        }
        met
    }

    pub(super) fn met_by(&self, cuboid: &Cuboid) -> Vec<bool> {
        self.list.iter().map(|extent| extent.meets(cuboid)).collect()
    }
}

/// The reports as the search sees them: a sparse matrix of places by periods, with one layer for each leaf.
///
/// Many reports share a place or a period, so a side moves over sums by place or by period, not over reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub(super) places: Extents,
    pub(super) periods: Extents,
    /// Each report's place and period.
    pub(super) cells: Vec<[u32; 2]>,
    /// For each leaf, each report's ratio. They follow from the reports, and are not saved.
    #[serde(skip)]
    layers: Vec<Vec<f32>>,
    /// Made when it is first needed, and dropped when `cells` changes.
    #[serde(skip)]
    by_place: OnceLock<Arc<ByPlace>>,
}

impl Field {
    /// An empty field for a tree with so many leaves.
    pub fn new(leaves: usize) -> Self {
        let layers = vec![Vec::new(); leaves];
        Self {
            places: Extents::default(),
            periods: Extents::default(),
            cells: Vec::new(),
            layers,
            by_place: OnceLock::new(),
        }
    }

    /// Adds a report with one ratio for each leaf. Reports are numbered from 0 in the order of their coming.
    pub fn push(&mut self, extent: Cuboid, ratios: &[f32]) {
        let cell = self.cell(extent);
        self.cells.push(cell);
        let ratios = ratios.iter().copied().chain(std::iter::repeat(0.0));
        self.layers.iter_mut().zip(ratios).for_each(|(layer, ratio)| layer.push(ratio));
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.cells.reserve(more);
        self.layers.iter_mut().for_each(|layer| layer.reserve(more));
    }

    pub(crate) fn replace(&mut self, report: usize, extent: Cuboid, ratios: &[f32]) {
        self.cells[report] = self.cell(extent);
        self.layers.iter_mut().zip(ratios).for_each(|(layer, &ratio)| layer[report] = ratio);
    }

    fn cell(&mut self, extent: Cuboid) -> [u32; 2] {
        self.by_place.take();
        [self.places.intern(extent, &[TIME]), self.periods.intern(extent, &[0, 1])]
    }

    /// Gives every report new ratios, in the order of their numbers.
    pub(crate) fn rate(&mut self, leaves: usize, reports: impl Iterator<Item = Vec<f32>>) {
        self.layers = vec![Vec::new(); leaves];
        for ratios in reports {
            self.layers.iter_mut().zip(ratios).for_each(|(layer, ratio)| layer.push(ratio));
        }
    }

    /// Lets a report speak neither for nor against anything.
    pub(crate) fn mute(&mut self, report: usize) {
        self.layers.iter_mut().for_each(|layer| layer[report] = 0.0);
    }

    pub(crate) fn leaves(&self) -> usize {
        self.layers.len()
    }

    /// Every report's ratio for one leaf.
    pub(crate) fn layer(&self, leaf: usize) -> &[f32] {
        &self.layers[leaf]
    }

    pub(super) fn by_place(&self) -> &ByPlace {
        self.by_place.get_or_init(|| Arc::new(ByPlace::new(&self.cells, self.places.list.len())))
    }

    pub(crate) fn extent(&self, report: usize) -> Cuboid {
        let [place, period] = self.cells[report].map(|index| index as usize);
        let (mut extent, period) = (self.places.list[place], self.periods.list[period]);
        (extent.low[TIME], extent.high[TIME]) = (period.low[TIME], period.high[TIME]);
        extent
    }

    /// The reports that the box meets.
    pub(crate) fn within(&self, cuboid: &Cuboid) -> Vec<usize> {
        let (places, periods) = (self.places.met_by(cuboid), self.periods.met_by(cuboid));
        // Each is written, and kept only if it is met. A branch would be guessed wrong too often.
        let (mut within, mut count) = (vec![0; self.cells.len()], 0);
        for (report, &[place, period]) in self.cells.iter().enumerate() {
            within[count] = report;
            count += usize::from(places[place as usize] & periods[period as usize]);
        }
        within.truncate(count);
        within
    }

    /// Each leaf's sum over these reports. An addition waits for the one before, so several leaves go side by side.
    pub(crate) fn totals(&self, reports: &[usize]) -> Vec<f64> {
        const ABREAST: usize = 5;

        let mut totals = Vec::with_capacity(self.leaves());
        for some in self.layers.chunks(ABREAST) {
            let layers: [&[f32]; ABREAST] =
                std::array::from_fn(|at| &some[at % some.len()][..self.cells.len()]);
            let mut sums = [0.0; ABREAST];
            for &report in reports {
                sums.iter_mut().zip(layers).for_each(|(sum, layer)| *sum += f64::from(layer[report]));
            }
            totals.extend(&sums[..some.len()]);
        }
        totals
    }

    /// The report in the box that speaks most for `leaf`.
    pub(crate) fn strongest_within(&self, cuboid: &Cuboid, leaf: usize) -> Option<usize> {
        let layer = self.layer(leaf);
        self.within(cuboid).into_iter().max_by(|&a, &b| layer[a].total_cmp(&layer[b]))
    }

    /// The label that explains this box best, given the reports [`within`](Self::within) it.
    pub(super) fn label(&self, cuboid: Cuboid, within: &[usize], priors: &Priors) -> Fit {
        let score = |(leaf, sum): (usize, f64)| sum + cuboid.log_prior(leaf, priors);
        let (leaf, score) = best(self.totals(within).into_iter().enumerate().map(score));
        Fit { leaf, cuboid, score }
    }

    /// The leaf for which this report speaks most, and its ratio for that.
    pub(crate) fn likeliest(&self, report: usize) -> (usize, f64) {
        best(self.layers.iter().map(|layer| f64::from(layer[report])))
    }

    /// Leaves of each of these reports only what an incident labelled `leaf` does not account for.
    pub(crate) fn explain_away(&mut self, reports: &[usize], leaf: usize) {
        // Where the leaf explains nothing, every ratio stays as it is.
        let own = reports.iter().map(|&report| (report, self.layers[leaf][report]));
        let explained: Vec<_> = own.filter(|&(_, ratio)| ratio > 0.0).collect();
        for layer in &mut self.layers {
            for &(report, explained) in &explained {
                layer[report] = layer[report].min((layer[report] - explained).max(0.0));
            }
        }
    }
}
