//! RTData: the only thing that crosses from an agent to a table.

use serde::{Deserialize, Serialize};

use crate::{Area, Interval, LabelId, LabelTree, Name, TableId, Timestamp};

/// How likely one observation is under some labels, as natural logarithms. Only their ratios matter.
///
/// A label that is not listed inherits from its nearest listed ancestor, or else from `not_incident`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Likelihoods(Vec<(LabelId, f64)>);

impl Likelihoods {
    /// Stands in for the logarithm of zero, so that sums and differences stay numbers. It lies far beyond
    /// the product of many real likelihoods, whose ratios would be lost if they reached it.
    const LOG_LIMIT: f64 = 1e7;

    /// From logarithms. A value that is not a number is left out; of a label listed twice, the first counts.
    pub fn from_logs(logs: impl IntoIterator<Item = (LabelId, f64)>) -> Self {
        let logs = logs.into_iter();
        let mut listed = Vec::with_capacity(logs.size_hint().1.unwrap_or(0));
        listed.extend(
            logs.filter(|(_, log)| !log.is_nan())
                .map(|(label, log)| (label, log.clamp(-Self::LOG_LIMIT, Self::LOG_LIMIT))),
        );
        if !listed.is_sorted_by(|a, b| a.0 < b.0) {
            listed.sort_by_key(|&(label, _)| label);
            listed.dedup_by_key(|&mut (label, _)| label);
        }
        Self(listed)
    }

    /// From plain likelihoods.
    pub fn from_linear(likelihoods: impl IntoIterator<Item = (LabelId, f64)>) -> Self {
        Self::from_logs(likelihoods.into_iter().map(|(label, likelihood)| (label, likelihood.ln())))
    }

    /// The listed labels with their logarithms, in order of their ids.
    pub fn listed(&self) -> &[(LabelId, f64)] {
        &self.0
    }

    /// The log-likelihood under `label`, listed or inherited. An unlisted `not_incident` has likelihood 1.
    pub fn log(&self, label: LabelId, labels: &LabelTree) -> f64 {
        let listed = |label| self.0.binary_search_by_key(&label, |&(id, _)| id).ok().map(|at| self.0[at].1);
        labels.lineage(label).chain([LabelId::NOT_INCIDENT]).find_map(listed).unwrap_or(0.0)
    }

    /// `ln L(label) - ln L(not_incident)`: the weight of evidence for `label`.
    pub fn log_ratio(&self, label: LabelId, labels: &LabelTree) -> f64 {
        self.log(label, labels) - self.log(LabelId::NOT_INCIDENT, labels)
    }

    /// [`log_ratio`](Self::log_ratio) for every leaf, in the order of [`LabelTree::leaves`].
    pub fn leaf_ratios(&self, labels: &LabelTree) -> impl Iterator<Item = f64> {
        let normal = self.0.first().filter(|it| it.0 == LabelId::NOT_INCIDENT).map_or(0.0, |it| it.1);
        // Leaves and listed labels are both in order of their ids. Agents list leaves, so few have to be looked for.
        let mut rest = self.0.as_slice();
        let has_inner =
            rest.iter().any(|&(id, _)| id != LabelId::NOT_INCIDENT && !labels.children(id).is_empty());
        labels.leaves().iter().map(move |&leaf| {
            while let [(id, _), after @ ..] = rest
                && *id < leaf
            {
                rest = after;
            }
            match rest {
                &[(id, log), ..] if id == leaf => log - normal,
                _ if has_inner => self.log(leaf, labels) - normal,
                _ => 0.0,
            }
        })
    }

    /// The likelihoods of two independent observations together, for every label that either lists.
    pub fn merged(&self, other: &Self, labels: &LabelTree) -> Self {
        let listed = self.0.iter().chain(&other.0).map(|&(label, _)| label);
        Self::from_logs(listed.map(|label| (label, self.log(label, labels) + other.log(label, labels))))
    }
}

/// What was seen against what was normal, from which evidence is plotted. Inference does not use it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The sensor or cell.
    pub sensor: Option<Name>,
    /// The value seen.
    pub observed: Option<f64>,
    /// The value that is normal there and then.
    pub expected: Option<f64>,
    /// The unit of both.
    pub unit: Option<Name>,
    /// How many distinct vehicles or authors stand behind it.
    pub witnesses: Option<u32>,
}

/// Round Table Data: an agent's report on one area and interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RtData {
    /// Unique within its agent, but for a report that replaces another.
    pub id: Name,
    /// The event time at which this became known.
    pub generated_at: Timestamp,
    /// The table that asked, or `None` for an anomaly. It only routes.
    pub table: Option<TableId>,
    /// When it was observed.
    pub interval: Interval,
    /// Where it was observed.
    pub area: Area,
    /// How likely the observation is under each label.
    pub likelihoods: Likelihoods,
    /// The figures behind the likelihoods.
    pub measurement: Measurement,
}

/// A report as the core holds it: with its sender and its time of receipt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Received {
    /// The agent that sent it.
    pub agent: Name,
    /// When it arrived, in the core's time. Far after `generated_at` means that the agent lags.
    pub received_at: Timestamp,
    /// The report.
    pub data: RtData,
}

impl Received {
    /// Whether this is a later version of `earlier`: from the same agent, with the same id, generated later.
    pub fn replaces(&self, earlier: &Self) -> bool {
        self.agent == earlier.agent
            && self.data.id == earlier.data.id
            && self.data.generated_at > earlier.data.generated_at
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
}
