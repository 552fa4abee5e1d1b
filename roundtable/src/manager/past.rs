//! What has become of the tables that closed lately, for people who still speak of them.

use std::collections::BTreeMap;

use roundtable_ontology::{Incident, Span, TableId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::budget::{Peak, Truth};

/// An incident can be corrected for long enough that Monday's shift may put the weekend right.
const CORRECTABLE: Span = Span::days(7);
/// Each is some kilobytes, with its plots.
const MAX_INCIDENTS: usize = 500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Past {
    /// The last revisions of incidents that have no table any more, and the drafts that experts have dismissed.
    incidents: BTreeMap<TableId, Incident>,
    /// Those incidents' peaks, as the budget has counted them.
    #[serde(default)]
    peaks: BTreeMap<TableId, (Peak, Truth)>,
    /// The tables that were merged in this round, with their heirs and the time.
    mergers: BTreeMap<TableId, (TableId, Timestamp)>,
}

impl Past {
    pub(super) fn keep(&mut self, incident: Incident) {
        self.incidents.insert(incident.id.clone(), incident);
        if self.incidents.len() > MAX_INCIDENTS
            && let Some(oldest) = self.incidents.values().min_by_key(|it| it.updated_at)
        {
            self.incidents.remove(&oldest.id.clone());
        }
    }

    pub(super) fn incident(&self, id: &TableId) -> Option<&Incident> {
        self.incidents.get(id)
    }

    pub(super) fn keep_peak(&mut self, id: &TableId, peak: &Peak, truth: Truth) {
        self.peaks.insert(id.clone(), (peak.clone(), truth));
    }

    pub(super) fn peak_mut(&mut self, id: &TableId) -> Option<&mut (Peak, Truth)> {
        self.peaks.get_mut(id)
    }

    pub(super) fn note_merger(&mut self, merged: &TableId, heir: &TableId, now: Timestamp) {
        self.mergers.insert(merged.clone(), (heir.clone(), now));
    }

    /// The table that has taken this one over in the last round, through however many mergers.
    pub(super) fn heir(&self, id: &TableId) -> Option<&TableId> {
        let next = |id: &TableId| self.mergers.get(id).map(|(heir, _)| heir);
        std::iter::successors(next(id), |&id| next(id)).take(self.mergers.len()).last()
    }

    pub(super) fn forget_old(&mut self, now: Timestamp) {
        self.incidents.retain(|_, incident| incident.updated_at + CORRECTABLE > now);
        self.peaks.retain(|id, _| self.incidents.contains_key(id));
        self.mergers.retain(|_, (_, at)| *at >= now);
    }
}
