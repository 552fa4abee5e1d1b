//! The search for the label and space-time box that explain a table's reports best.
//!
//! Every report has a log-likelihood ratio for each leaf label. With independent reports, the score of a
//! label and a box is the sum of those ratios over the reports that the box meets, plus the log prior. The
//! search starts from the anomaly and its likeliest label, then alternates: move each of the six sides,
//! choose the best label, until nothing improves. The box never lets go of the anomaly.
//!
//! The paper moves a side by one report and stops at the first loss. Here a side passes reports one by one
//! as far as there are any, and stays where the score was highest. That costs no more, is not stopped by one
//! quiet sensor, and still ends in a local optimum of the paper's moves.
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

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Priors;

/// The axis of time, after east and north.
pub(crate) const TIME: usize = 2;
/// A move must gain this much, so that rounding cannot make the search go round in circles.
const MIN_GAIN: f64 = 1e-9;
/// A wider start must gain this much, so that a box does not drift over ground that says nothing.
const WORTH_A_STRIDE: f64 = 0.5;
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

    /// The same box on an axis that runs the other way, so that one routine can move all sides.
    fn mirrored(mut self, axis: usize) -> Self {
        (self.low[axis], self.high[axis]) = (-self.high[axis], -self.low[axis]);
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

/// Distinct extents on some axes. Each is kept as a cuboid that is endless on the other axes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Cuboid>", into = "Vec<Cuboid>")]
struct Extents {
    list: Vec<Cuboid>,
    index: FxHashMap<[[u64; 3]; 2], u32>,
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
        *self.index.entry([extent.low, extent.high].map(|corner| corner.map(f64::to_bits))).or_insert_with(
            || {
                self.list.push(extent);
                self.list.len() as u32 - 1
            },
        )
    }

    fn met_by(&self, cuboid: &Cuboid) -> Vec<bool> {
        self.list.iter().map(|extent| extent.meets(cuboid)).collect()
    }
}

/// The reports as the search sees them: a sparse matrix of places by periods, with one layer for each leaf.
///
/// Many reports share a place or a period, so a side moves over sums by place or by period, not over reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    places: Extents,
    periods: Extents,
    /// Each report's place and period.
    cells: Vec<[u32; 2]>,
    /// For each leaf, each report's ratio. They follow from the reports, and are not saved.
    #[serde(skip)]
    layers: Vec<Vec<f32>>,
}

impl Field {
    /// An empty field for a tree with so many leaves.
    pub fn new(leaves: usize) -> Self {
        let layers = vec![Vec::new(); leaves];
        Self { places: Extents::default(), periods: Extents::default(), cells: Vec::new(), layers }
    }

    /// Adds a report with one ratio for each leaf. Reports are numbered from 0 in the order of their coming.
    pub fn push(&mut self, extent: Cuboid, ratios: &[f32]) {
        self.cells.push([0, 0]);
        self.layers.iter_mut().for_each(|layer| layer.push(0.0));
        self.replace(self.cells.len() - 1, extent, ratios);
    }

    pub(crate) fn replace(&mut self, report: usize, extent: Cuboid, ratios: &[f32]) {
        self.cells[report] = [self.places.intern(extent, &[TIME]), self.periods.intern(extent, &[0, 1])];
        self.layers.iter_mut().zip(ratios).for_each(|(layer, &ratio)| layer[report] = ratio);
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

    pub(crate) fn extent(&self, report: usize) -> Cuboid {
        let [place, period] = self.cells[report].map(|index| index as usize);
        let (mut extent, period) = (self.places.list[place], self.periods.list[period]);
        (extent.low[TIME], extent.high[TIME]) = (period.low[TIME], period.high[TIME]);
        extent
    }

    /// The reports that the box meets.
    pub(crate) fn within(&self, cuboid: &Cuboid) -> Vec<usize> {
        let (places, periods) = (self.places.met_by(cuboid), self.periods.met_by(cuboid));
        let mut within = Vec::new();
        for (report, &[place, period]) in self.cells.iter().enumerate() {
            if places[place as usize] & periods[period as usize] {
                within.push(report);
            }
        }
        within
    }

    /// The report in the box that speaks most for `leaf`.
    pub(crate) fn strongest_within(&self, cuboid: &Cuboid, leaf: usize) -> Option<usize> {
        let layer = self.layer(leaf);
        self.within(cuboid).into_iter().max_by(|&a, &b| layer[a].total_cmp(&layer[b]))
    }

    /// Leaves of each of these reports only what an incident labelled `leaf` does not account for.
    pub(crate) fn explain_away(&mut self, reports: &[usize], leaf: usize) {
        for &report in reports {
            let explained = self.layers[leaf][report].max(0.0);
            for layer in &mut self.layers {
                layer[report] = layer[report].min((layer[report] - explained).max(0.0));
            }
        }
    }

    /// The local optimum that the search reaches from the report numbered `anomaly`.
    ///
    /// # Panics
    /// If there is no such report, or the priors are for a tree with fewer leaves.
    pub fn search(&self, anomaly: usize, priors: &Priors) -> Fit {
        let leaf = best((0..self.leaves()).map(|leaf| f64::from(self.layers[leaf][anomaly]))).0;
        self.climb(anomaly, leaf, self.extent(anomaly), priors)
    }

    /// Tries again from a box that is `stride_km` wider on every side, for as long as that pays. No single
    /// side can reach a sensor that lies diagonally off the box, as the next gauge of a river does.
    ///
    /// # Panics
    /// As [`search`](Self::search) does, whose result `fit` must be.
    pub fn look_around(&self, anomaly: usize, mut fit: Fit, stride_km: f64, priors: &Priors) -> Fit {
        loop {
            let mut wider = fit.cuboid;
            for axis in 0..TIME {
                (wider.low[axis], wider.high[axis]) =
                    (wider.low[axis] - stride_km, wider.high[axis] + stride_km);
            }
            match self.climb(anomaly, fit.leaf, wider, priors) {
                better if better.score > fit.score + WORTH_A_STRIDE => fit = better,
                _ => return fit,
            }
        }
    }

    /// Goes on from a box that meets the anomaly, such as the last round's.
    pub(crate) fn climb(&self, anomaly: usize, leaf: usize, cuboid: Cuboid, priors: &Priors) -> Fit {
        let anchor = self.extent(anomaly);
        let mut fit = Fit { leaf, cuboid, score: f64::NEG_INFINITY };
        loop {
            let before = fit;
            for (kind, axes) in [(0, 0..TIME), (1, TIME..3)] {
                let sums = self.sums(kind, &fit);
                let prior = |cuboid: &Cuboid| cuboid.log_prior(fit.leaf, priors);
                for axis in axes {
                    let later = move_high_side(fit.cuboid, axis, sums.iter().copied(), &anchor, prior);
                    let mirrored = sums.iter().map(|&(extent, sum)| (extent.mirrored(axis), sum));
                    fit.cuboid =
                        move_high_side(later.mirrored(axis), axis, mirrored, &anchor.mirrored(axis), prior)
                            .mirrored(axis);
                }
            }
            let within = self.within(&fit.cuboid);
            let score = |leaf: usize| {
                let sum: f64 = within.iter().map(|&report| f64::from(self.layers[leaf][report])).sum();
                sum + fit.cuboid.log_prior(leaf, priors)
            };
            (fit.leaf, fit.score) = best((0..self.leaves()).map(score));
            let unmoved = (fit.leaf, fit.cuboid) == (before.leaf, before.cuboid);
            if unmoved || fit.score <= before.score + MIN_GAIN {
                return fit;
            }
        }
    }

    /// For each place (`kind` 0), the sum over the box's periods; or for each period (1), over its places.
    fn sums(&self, kind: usize, fit: &Fit) -> Vec<(Cuboid, f64)> {
        let extents = [&self.places, &self.periods];
        let counted = extents[1 - kind].met_by(&fit.cuboid);
        let mut sums = vec![None; extents[kind].list.len()];
        for (cell, &ratio) in self.cells.iter().zip(&self.layers[fit.leaf]) {
            if counted[cell[1 - kind] as usize] {
                *sums[cell[kind] as usize].get_or_insert(0.0) += f64::from(ratio);
            }
        }
        extents[kind].list.iter().zip(sums).filter_map(|(&extent, sum)| Some((extent, sum?))).collect()
    }
}

/// The box with its high side on `axis` where the score is best.
fn move_high_side(
    cuboid: Cuboid,
    axis: usize,
    sums: impl Iterator<Item = (Cuboid, f64)>,
    anchor: &Cuboid,
    prior: impl Fn(&Cuboid) -> f64,
) -> Cuboid {
    let with_side = |side: f64| {
        let mut moved = cuboid;
        moved.high[axis] = side;
        moved
    };
    let (innermost, path) = (cuboid.low[axis].max(anchor.low[axis]), with_side(f64::INFINITY));
    let mut stops: Vec<(f64, f64)> = sums
        .filter(|(extent, _)| extent.meets(&path))
        .map(|(extent, sum)| (extent.low[axis].max(innermost), sum))
        .collect();
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));

    let held: f64 = stops.iter().take_while(|stop| stop.0 <= cuboid.high[axis]).map(|stop| stop.1).sum();
    let (mut best, mut best_score, mut sum) = (cuboid, held + prior(&cuboid), 0.0);
    for together in stops.chunk_by(|a, b| a.0 == b.0) {
        sum += together.iter().map(|stop| stop.1).sum::<f64>();
        let candidate = with_side(together[0].0);
        // A log prior is never positive, so most stops need not compute it.
        if sum > best_score && sum + prior(&candidate) > best_score + MIN_GAIN {
            (best, best_score) = (candidate, sum + prior(&candidate));
        }
    }
    best
}

/// The position and value of the first highest score.
pub(crate) fn best(scores: impl Iterator<Item = f64>) -> (usize, f64) {
    scores.enumerate().fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
}
