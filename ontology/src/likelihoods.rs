//! What a report says: how likely its observation is under each label.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{LabelId, LabelTree};

/// How likely one observation is under some labels, as natural logarithms. Only their ratios matter.
///
/// A label that is not listed inherits from its nearest listed ancestor, or else from `not_incident`. Cloning it is
/// cheap.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<Listed>", into = "Vec<Listed>")]
pub struct Likelihoods(Logs);

type Listed = (LabelId, f64);

/// A byte for the label and an `f32`. [Packs](crate::ReportPack) store these as they are.
pub(crate) type Short = [u8; 5];

/// In order of the labels' ids. Tables hold millions, so they are short where that loses nothing, as with all built-in
/// agents.
#[derive(Clone)]
enum Logs {
    Short(Arc<[Short]>),
    Long(Arc<[Listed]>),
}

impl Likelihoods {
    /// Stands in for the logarithm of zero, so that sums and differences stay numbers. It lies far beyond
    /// the product of many real likelihoods, whose ratios would be lost if they reached it.
    const LOG_LIMIT: f64 = 1e7;

    /// From logarithms. A value that is not a number is left out; of a label listed twice, the first counts.
    pub fn from_logs(logs: impl IntoIterator<Item = (LabelId, f64)>) -> Self {
        let mut listed = SmallVec::<[Listed; 32]>::new();
        let numbers = logs.into_iter().filter(|(_, log)| !log.is_nan());
        numbers.for_each(|(label, log)| listed.push((label, log.clamp(-Self::LOG_LIMIT, Self::LOG_LIMIT))));
        if !listed.is_sorted_by(|a, b| a.0 < b.0) {
            listed.sort_by_key(|&(label, _)| label);
            listed.dedup_by_key(|&mut (label, _)| label);
        }
        Self(match listed.iter().all(|&exact| lengthen(shorten(exact)) == exact) {
            true => Logs::Short(listed.iter().copied().map(shorten).collect()),
            false => Logs::Long(listed.as_slice().into()),
        })
    }

    /// From plain likelihoods.
    pub fn from_linear(likelihoods: impl IntoIterator<Item = (LabelId, f64)>) -> Self {
        Self::from_logs(likelihoods.into_iter().map(|(label, likelihood)| (label, likelihood.ln())))
    }

    /// The listed labels with their logarithms, in order of their ids.
    pub fn listed(&self) -> impl Iterator<Item = (LabelId, f64)> + Clone {
        let (short, long): (&[Short], &[Listed]) = match &self.0 {
            Logs::Short(short) => (short, &[]),
            Logs::Long(long) => (&[], long),
        };
        short.iter().copied().map(lengthen).chain(long.iter().copied())
    }

    /// The log-likelihood under `label`, listed or inherited. An unlisted `not_incident` has likelihood 1.
    pub fn log(&self, label: LabelId, labels: &LabelTree) -> f64 {
        labels.lineage(label).chain([LabelId::NOT_INCIDENT]).find_map(|it| self.own(it)).unwrap_or(0.0)
    }

    /// `ln L(label) - ln L(not_incident)`: the weight of evidence for `label`.
    pub fn log_ratio(&self, label: LabelId, labels: &LabelTree) -> f64 {
        self.log(label, labels) - self.log(LabelId::NOT_INCIDENT, labels)
    }

    /// [`log_ratio`](Self::log_ratio) for every leaf, in the order of [`LabelTree::leaves`].
    pub fn leaf_ratios(&self, labels: &LabelTree) -> impl Iterator<Item = f64> + use<> {
        let (leaves, mut normal, mut has_inner) = (labels.leaves(), 0.0, false);
        let (mut ratios, mut next) = (SmallVec::<[f64; 24]>::from_elem(0.0, leaves.len()), 0);
        // Leaves and listed labels are both in order of their ids, and agents list only leaves.
        self.listed().for_each(|(label, log)| {
            while leaves.get(next).is_some_and(|&leaf| leaf < label) {
                next += 1;
            }
            match leaves.get(next) {
                _ if label == LabelId::NOT_INCIDENT => normal = log,
                Some(&leaf) if leaf == label => ratios[next] = log - normal,
                _ => has_inner = true,
            }
        });
        if has_inner {
            ratios = leaves.iter().map(|&leaf| self.log(leaf, labels) - normal).collect();
        }
        ratios.into_iter()
    }

    /// The likelihoods of two independent observations together, for every label that either lists.
    pub fn merged(&self, other: &Self, labels: &LabelTree) -> Self {
        let listed = self.listed().chain(other.listed()).map(|(label, _)| label);
        Self::from_logs(listed.map(|label| (label, self.log(label, labels) + other.log(label, labels))))
    }

    pub(crate) fn from_short(short: &[Short]) -> Self {
        Self::from_logs(short.iter().copied().map(lengthen))
    }

    pub(crate) fn as_short(&self) -> Option<&[Short]> {
        match &self.0 {
            Logs::Short(short) => Some(short),
            Logs::Long(_) => None,
        }
    }

    fn own(&self, label: LabelId) -> Option<f64> {
        fn find<T: Copy>(all: &[T], label: LabelId, read: fn(T) -> Listed) -> Option<f64> {
            all.binary_search_by_key(&label, |&it| read(it).0).ok().map(|at| read(all[at]).1)
        }
        match &self.0 {
            Logs::Short(short) => find(short, label, lengthen),
            Logs::Long(long) => find(long, label, std::convert::identity),
        }
    }
}

fn shorten((label, log): Listed) -> Short {
    let [a, b, c, d] = (log as f32).to_le_bytes();
    [label.0 as u8, a, b, c, d]
}

fn lengthen([label, log @ ..]: Short) -> Listed {
    (LabelId(label.into()), f32::from_le_bytes(log).into())
}

impl Default for Likelihoods {
    fn default() -> Self {
        Self(Logs::Short(Arc::default()))
    }
}

impl PartialEq for Likelihoods {
    fn eq(&self, other: &Self) -> bool {
        self.listed().eq(other.listed())
    }
}

impl fmt::Debug for Likelihoods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.listed()).finish()
    }
}

impl From<Vec<Listed>> for Likelihoods {
    fn from(logs: Vec<Listed>) -> Self {
        Self::from_logs(logs)
    }
}

impl From<Likelihoods> for Vec<Listed> {
    fn from(likelihoods: Likelihoods) -> Self {
        likelihoods.listed().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_survives_the_merging_of_many_small_likelihoods() {
        let labels = LabelTree::default();
        let one = Likelihoods::from_logs([(LabelId::INCIDENT, -9.0), (LabelId::NOT_INCIDENT, -10.0)]);
        let all = (0..1000).fold(Likelihoods::default(), |all, _| all.merged(&one, &labels));
        assert_eq!(all.log_ratio(LabelId::INCIDENT, &labels), 1000.0);
    }

    #[test]
    fn what_does_not_fit_the_short_form_is_kept_to_the_last_bit() {
        let (short, far) = ((LabelId::INCIDENT, 0.5), LabelId(257));
        for (second, is_short) in
            [((LabelId(2), -1.25), true), ((LabelId(2), 0.1), false), ((far, 2.0), false)]
        {
            let likelihoods = Likelihoods::from_logs([second, short]);
            assert_eq!(likelihoods.listed().collect::<Vec<_>>(), [short, second]);
            assert_eq!(likelihoods.as_short().is_some(), is_short);
        }
    }

    #[test]
    fn the_ratios_of_all_leaves_are_those_of_each_whatever_is_listed() {
        let labels = LabelTree::default();
        for (every, step) in (1..9).flat_map(|every| [(every, 0.25), (every, 0.1)]) {
            for only_leaves in [true, false] {
                let is_listed = |id: &LabelId| {
                    id.index() % every != 1 && (!only_leaves || labels.children(*id).is_empty())
                };
                let logs = labels.ids().filter(is_listed).map(|id| (id, step * id.index() as f64 - 2.0));
                let likelihoods = Likelihoods::from_logs(logs);
                let each = labels.leaves().iter().map(|&leaf| likelihoods.log_ratio(leaf, &labels));
                assert!(likelihoods.leaf_ratios(&labels).eq(each), "{likelihoods:?}");
            }
        }
    }
}
