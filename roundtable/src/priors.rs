//! P(Z, X): how common each kind of incident is, and how large and long. With it the search is MAP.

use std::borrow::Cow;

use roundtable_ontology::{Bounds, LabelId, LabelTree, Metres, Range, Span};

/// An incident twice as large as its label's usual range is about e times less likely.
const SPREAD: f64 = 0.5;
/// Size and length are hints: a sensor network may see only a corner of an earthquake.
const MAX_PENALTY: f64 = 8.0;

/// What is known of one leaf label before any evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prior {
    /// How common it is, relative to the other labels.
    pub frequency: f64,
    /// The usual length of its box's longer side, in kilometres.
    pub extent_km: Option<Range>,
    /// Its usual duration. Only the upper end is used, since every incident starts out short.
    pub hours: Option<Range>,
}

impl Default for Prior {
    fn default() -> Self {
        Self { frequency: 1.0, extent_km: None, hours: None }
    }
}

/// A prior for every leaf of a label tree.
#[derive(Clone, Debug)]
pub struct Priors(Vec<(f64, Prior)>);

impl Priors {
    /// The priors that `of` gives for the leaves.
    pub fn new(labels: &LabelTree, of: impl Fn(LabelId) -> Prior) -> Self {
        let priors: Vec<Prior> = labels.leaves().iter().map(|&leaf| of(leaf)).collect();
        let total: f64 = priors.iter().map(|prior| prior.frequency).sum();
        Self(priors.into_iter().map(|prior| ((prior.frequency / total).ln(), prior)).collect())
    }

    /// No label, size or length is preferred, which makes the search maximum likelihood.
    pub fn flat(labels: &LabelTree) -> Self {
        Self::new(labels, |_| Prior::default())
    }

    /// The prior of the leaf at this position in [`LabelTree::leaves`].
    pub fn of(&self, leaf: usize) -> Prior {
        self.0[leaf].1
    }

    /// The priors with the leaves at these positions so many `times` as likely. The others stay as they are, so
    /// an incident of any kind becomes more likely too.
    pub(crate) fn raised(&self, leaves: &[usize], times: f64) -> Cow<'_, Self> {
        let mut priors = Cow::Borrowed(self);
        for &leaf in leaves {
            priors.to_mut().0[leaf].0 += times.ln();
        }
        priors
    }

    /// The smallest size that costs this leaf nothing. The further a size is from those that do, the more it costs.
    pub(crate) fn least_extent_km(&self, leaf: usize) -> f64 {
        self.0[leaf].1.extent_km.map_or(0.0, Range::low)
    }

    /// The share of even a small incident of this kind that would lie beyond a box of this size.
    pub(crate) fn unseen_share(&self, leaf: usize, extent_km: f64) -> f64 {
        self.0[leaf].1.extent_km.map_or(0.0, |usual| 1.0 - (extent_km / usual.low()).powi(2).min(1.0))
    }

    /// Whether two boxes would be taken for parts of one incident of this kind: the gap between them is less than
    /// the smallest, and both together are no more than the largest.
    pub(crate) fn spans(&self, leaf: usize, a: &Bounds, b: &Bounds) -> bool {
        self.0[leaf].1.extent_km.is_some_and(|usual| {
            let both = a.union(b);
            a.padded(Metres(1e3 * usual.low())).intersects(b)
                && both.width().max(both.height()) <= Metres(1e3 * usual.high())
        })
    }

    /// How long a short incident of this kind lasts.
    pub(crate) fn shortest(&self, leaf: usize) -> Span {
        Span::hours(1) * self.0[leaf].1.hours.map_or(0.0, Range::low)
    }

    /// The log prior of an incident of this size and length, for the leaf at this position in
    /// [`LabelTree::leaves`].
    pub(crate) fn log(&self, leaf: usize, extent_km: f64, hours: f64) -> f64 {
        let (log_share, prior) = &self.0[leaf];
        let size = prior
            .extent_km
            .map_or(0.0, |usual| penalty(extent_km / usual.high()) + penalty(usual.low() / extent_km));
        log_share - size - prior.hours.map_or(0.0, |usual| penalty(hours / usual.high()))
    }
}

/// What it costs to be `times` beyond a limit.
fn penalty(times: f64) -> f64 {
    if times > 1.0 { (0.5 * (times.ln() / SPREAD).powi(2)).min(MAX_PENALTY) } else { 0.0 }
}
