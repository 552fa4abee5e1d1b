//! Telling that two tables are about one event. Weak evidence comes and goes, and so do its tables.

use roundtable_ontology::{Bounds, Incident, LabelId, LabelTree, Metres, Name, Span, Timestamp};
use serde::{Deserialize, Serialize};

/// Half a cell of the agents that count vehicles and posts.
const REACH: Metres = Metres(250.0);
/// A doubt about a whole city is not the same as one about a street in it: the sides may differ fourfold.
const MAX_AREA_RATIO: f64 = 16.0;
/// After so long without a sign, a doubt in the same place is a new one. It outlasts the tables' own lull.
const FRESH_START: Span = Span::hours(1);
/// How long people are told what became of a question, and not that there is no such thing.
const REMEMBERED: Span = Span::days(1);

/// What people were asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Topic {
    pub(super) label: Name,
    pub(super) bounds: Bounds,
    /// When it was last before them, or a table was last undecided about it.
    pub(super) seen_at: Timestamp,
}

impl Topic {
    pub(super) fn of(incident: &Incident, seen_at: Timestamp) -> Self {
        Self { label: incident.label.clone(), bounds: incident.bounds, seen_at }
    }

    pub(super) fn see(&mut self, at: Timestamp) {
        self.seen_at = self.seen_at.max(at);
    }

    /// Whether `incident` is of about the same place and size, and could be of the same kind.
    pub(super) fn is(&self, incident: &Incident, clock: Timestamp, labels: &LabelTree) -> bool {
        let (own, other) = (self.bounds.padded(REACH), incident.bounds.padded(REACH));
        clock < self.seen_at + FRESH_START
            && own.intersects(&incident.bounds)
            && (1.0 / MAX_AREA_RATIO..=MAX_AREA_RATIO).contains(&(own.area_km2() / other.area_km2()))
            && (is_kind_of(&self.label, &incident.label, labels)
                || is_kind_of(&incident.label, &self.label, labels))
    }

    pub(super) fn is_forgotten(&self, clock: Timestamp) -> bool {
        self.seen_at + REMEMBERED <= clock
    }
}

pub(super) fn is_kind_of(label: &str, general: &str, labels: &LabelTree) -> bool {
    let id = |name| labels.id(name).unwrap_or(LabelId::INCIDENT);
    labels.is(id(label), id(general))
}
