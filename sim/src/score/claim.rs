//! Folds merged reports into their successors.

use std::collections::BTreeMap;

use roundtable_ontology::Timestamp;

use super::ReportedIncident;

/// A report that stands on its own, with all that merged into it.
pub(super) struct Claim<'a> {
    pub(super) report: &'a ReportedIncident,
    /// When it and each of those was announced.
    pub(super) announcements: Vec<Timestamp>,
    /// And with what confidence, as far as that is known.
    pub(super) confidences: Vec<f64>,
}

impl<'a> Claim<'a> {
    /// A merge into an unknown id, or one that would close a circle, is ignored. That report then stands on
    /// its own, so that a faulty file cannot make an alarm disappear.
    pub(super) fn gather(reported: &'a [ReportedIncident]) -> Vec<Self> {
        let places: BTreeMap<_, _> =
            reported.iter().enumerate().filter_map(|(at, report)| Some((report.id.as_ref()?, at))).collect();
        let mut successors: Vec<usize> = (0..reported.len()).collect();
        for (at, report) in reported.iter().enumerate() {
            if let Some(&successor) = report.merged_into.as_ref().and_then(|id| places.get(id)) {
                // In a circle the last successor is this very report, which thus stays its own.
                successors[at] = last_successor(&mut successors, successor);
            }
        }
        let mut claims: Vec<_> = reported
            .iter()
            .map(|report| Self { report, announcements: Vec::new(), confidences: Vec::new() })
            .collect();
        for (at, report) in reported.iter().enumerate() {
            let claim = &mut claims[last_successor(&mut successors, at)];
            claim.announcements.push(report.detected_at);
            claim.confidences.extend(report.confidence);
        }
        claims.retain(|claim| !claim.announcements.is_empty());
        claims
    }

    pub(super) fn first_announced(&self) -> Timestamp {
        self.announcements.iter().copied().fold(self.report.detected_at, Timestamp::min)
    }

    /// How many reports merged into it.
    pub(super) fn merged(&self) -> usize {
        self.announcements.len() - 1
    }
}

/// Follows a chain to its end, and halves it on the way so that long chains stay cheap.
fn last_successor(successors: &mut [usize], mut at: usize) -> usize {
    while successors[at] != at {
        successors[at] = successors[successors[at]];
        at = successors[at];
    }
    at
}
