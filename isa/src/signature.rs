//! Signatures: how each kind of incident shows in each kind of source.

use roundtable_ontology::{LabelId, Range};
use serde::Deserialize;
use smallvec::SmallVec;

use crate::desk::{Packing, Ratios};

/// One way in which an incident changes a measurement.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Effect {
    /// The measurement as a multiple of its normal value. For a gauge: its height above its median, as a
    /// multiple of ordinary high water.
    pub times: Range,
    /// The share of the readings in the incident's box that show this effect. The less it is, the less a
    /// normal reading speaks against the incident.
    pub share: f64,
    /// Whether it may strike the whole network at once. Otherwise only a difference from the rest counts.
    #[serde(default)]
    pub wide: bool,
}

/// How people post about an incident.
#[derive(Clone, Debug, PartialEq)]
pub struct Talk {
    /// Extra posts an hour for each square kilometre affected.
    pub per_hour: Range,
    /// For each word list, the share of those posts that use it.
    pub words: Vec<(LabelId, f64)>,
    /// Whether it may be talked about everywhere at once. Otherwise that is news from elsewhere.
    pub wide: bool,
}

/// How one leaf label shows. A source for which it has no entry says nothing about it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Signature {
    /// In network load.
    pub cellular: Vec<Effect>,
    /// In other counts of activity.
    pub counts: Vec<Effect>,
    /// In vehicles' speed, and in their pace against the timetable.
    pub transit: Vec<Effect>,
    /// In water levels.
    pub levels: Vec<Effect>,
    /// In posts.
    pub posts: Option<Talk>,
}

/// The effects of every leaf on one kind of source. Leaves share many, so each is evaluated once.
#[derive(Clone, Debug)]
pub(crate) struct Effects {
    pub(crate) distinct: Vec<Effect>,
    /// The distinct lists of effects: positions in `distinct`, with shares.
    mixtures: Vec<Vec<(usize, f64)>>,
    /// Each leaf's position in `mixtures`.
    of_leaf: Vec<usize>,
}

impl Effects {
    pub(crate) fn new(signatures: &[Signature], of: fn(&Signature) -> &Vec<Effect>) -> Self {
        let (mut distinct, mut mixtures) = (Vec::new(), Vec::new());
        let mut mixture = |signature| -> Vec<(usize, f64)> {
            of(signature)
                .iter()
                .map(|effect| (intern(&mut distinct, Effect { share: 1.0, ..*effect }), effect.share))
                .collect()
        };
        let of_leaf = signatures.iter().map(|signature| intern(&mut mixtures, mixture(signature))).collect();
        Self { distinct, mixtures, of_leaf }
    }

    /// Leaves with the same effects have the same ratios.
    pub(crate) fn packing(&self) -> Packing {
        Packing::in_columns(self.of_leaf.clone())
    }

    /// Each leaf's log-likelihood ratio, from the likelihood ratio that `ratio` gives for each distinct effect.
    pub(crate) fn log_ratios(&self, ratio: impl Fn(usize, &Effect) -> f64) -> Ratios {
        let gains: SmallVec<[f64; 16]> =
            self.distinct.iter().enumerate().map(|(index, effect)| ratio(index, effect) - 1.0).collect();
        let gains = gains.as_slice();
        let mut logs = Ratios::from_elem(0.0, self.mixtures.len());
        for (log, effects) in logs.iter_mut().zip(&self.mixtures).filter(|(_, effects)| !effects.is_empty()) {
            let gain: f64 = effects.iter().map(|&(effect, share)| share * gains[effect]).sum();
            *log = ((1.0 + gain) as f32).max(1e-3).ln();
        }
        let (logs, mut of_leaves) = (logs.as_slice(), Ratios::from_elem(0.0, self.of_leaf.len()));
        of_leaves.iter_mut().zip(&self.of_leaf).for_each(|(log, &mixture)| *log = logs[mixture]);
        of_leaves
    }
}

/// The item's position in the list, to which it is added if it is new.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// The highest of some log-likelihood ratios, or zero.
pub(crate) fn strongest(ratios: &[f32]) -> f32 {
    ratios.iter().fold(0.0, |most, &ratio| if ratio > most { ratio } else { most })
}

/// Scales the evidence for labels, and leaves the evidence against them as it is.
pub(crate) fn discount(ratios: &mut [f32], factor: f64) {
    weigh(ratios, factor as f32, 1.0);
}

/// Scales the evidence for labels by one factor, and that against them by another. It needs no branch.
pub(crate) fn weigh(ratios: &mut [f32], for_labels: f32, against: f32) {
    ratios.iter_mut().for_each(|ratio| *ratio *= if *ratio > 0.0 { for_labels } else { against });
}
