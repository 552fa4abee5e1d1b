//! The figures of a score, rounded as they are published.

use std::collections::BTreeMap;

use roundtable_ontology::{LabelTree, Name, Span, Timestamp};
use serde::{Serialize, Serializer};

use super::{Calibration, Match, Tally};

/// How well a detector did. A share or median of nothing is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figures {
    /// The incidents that had to be found.
    pub known: usize,
    /// Those that were.
    pub found: usize,
    /// Reports of an incident that had been found already.
    pub duplicates: usize,
    /// Reports that match nothing.
    #[serde(rename = "false")]
    pub false_alarms: usize,
    /// Duplicates and false reports together.
    pub other: usize,
    /// Announcements that later became part of another.
    pub merged: usize,
    /// False reports for each scored day.
    pub false_per_day: Option<f64>,
    /// The share of reports that found an incident.
    pub precision: Option<f64>,
    /// The share of incidents that were found.
    pub recall: Option<f64>,
    /// The harmonic mean of those two.
    pub f1: Option<f64>,
    /// The share of found incidents that got exactly their label.
    pub label_exact: Option<f64>,
    /// The share that got a label on another branch of the tree.
    pub label_wrong: Option<f64>,
    /// The median time from an incident's start to its announcement, in minutes.
    pub median_delay_min: Option<f64>,
    /// The median intersection over union of the reported and the known box.
    pub median_box_iou: Option<f64>,
    /// How far the confidences at detection can be trusted, if the reports have any.
    pub calibration: Option<Calibration>,
    /// How each named incident was found, or `None` if it was missed.
    pub named: BTreeMap<Name, Option<Finding>>,
}

/// The report that found a named incident.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The label that it gave.
    pub label: Name,
    /// When it was announced.
    #[serde(serialize_with = "with_numeric_offset")]
    pub announced: Timestamp,
    /// The intersection over union of the two boxes.
    pub overlap: f64,
    /// The sources that support it.
    pub sources: Vec<Name>,
}

impl Figures {
    pub(super) fn new(tally: &Tally, scored: Span, labels: &LabelTree) -> Self {
        let outcomes = tally.outcomes.iter();
        let pairs: Vec<_> =
            outcomes.clone().filter_map(|(known, found)| Some((known, found.as_ref()?))).collect();
        let (known, found, other) = (outcomes.len(), pairs.len(), tally.duplicates + tally.false_alarms);
        let exact = pairs.iter().filter(|(known, found)| known.label == found.report.label);
        let wrong =
            pairs.iter().filter(|(known, found)| !on_one_branch(&known.label, &found.report.label, labels));
        let delays =
            pairs.iter().map(|(known, found)| (found.announced - known.interval.start()).max(Span::ZERO));
        let named = outcomes
            .filter_map(|(known, found)| Some((known.name.clone()?, found.as_ref().map(Finding::new))));
        Self {
            known,
            found,
            duplicates: tally.duplicates,
            false_alarms: tally.false_alarms,
            other,
            merged: tally.merged,
            false_per_day: share(tally.false_alarms, scored.ratio(Span::days(1))),
            precision: share(found, (found + other) as f64),
            recall: share(found, known as f64),
            f1: share(2 * found, (found + other + known) as f64),
            label_exact: share(exact.count(), found as f64),
            label_wrong: share(wrong.count(), found as f64),
            median_delay_min: median(delays.map(|delay| delay.ratio(Span::minutes(1))).collect()),
            median_box_iou: median(pairs.iter().map(|(_, found)| found.overlap).collect()),
            calibration: Calibration::new(&tally.announcements),
            named: named.collect(),
        }
    }
}

impl Finding {
    fn new(found: &Match) -> Self {
        Self {
            label: found.report.label.clone(),
            announced: found.announced,
            overlap: rounded(found.overlap, 2),
            sources: found.report.sources.clone(),
        }
    }
}

/// A label that the tree lacks is on a branch of its own.
fn on_one_branch(a: &str, b: &str, labels: &LabelTree) -> bool {
    a == b || matches!((labels.id(a), labels.id(b)), (Ok(a), Ok(b)) if labels.is(a, b) || labels.is(b, a))
}

fn share(part: usize, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| rounded(part as f64 / whole, 3))
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let (lower, upper) = (values.get(values.len().checked_sub(1)? / 2)?, values.get(values.len() / 2)?);
    Some(rounded(lower.midpoint(*upper), 2))
}

/// Through text, because scaling by a power of ten rounds twice and can tip a near tie the wrong way.
pub(super) fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse().unwrap_or(value)
}

/// Published scores write UTC as `+00:00`.
fn with_numeric_offset<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time.to_string().replace('Z', "+00:00"))
}
