//! How tables close, and the count of what the manager has done.

use roundtable_ontology::TableId;
use serde::{Deserialize, Serialize};

/// How a table closed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Incident,
    Nothing,
    Undecided,
    Merged(TableId),
    Shed,
}

/// What the manager has done so far. Whatever it gave up under load is counted here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tally {
    /// Anomalies received.
    pub anomalies: u64,
    /// Anomalies that no table looked into, because too many were open.
    pub anomalies_dropped: u64,
    /// Tables opened.
    pub opened: u64,
    /// The most that were open at once.
    pub most_open: u64,
    /// Tables that followed an incident to its end.
    pub incident: u64,
    /// Tables whose anomaly was noise.
    pub nothing: u64,
    /// Tables with too much evidence to dismiss and too little to announce, or with none to be had.
    pub undecided: u64,
    /// Tables that another took over.
    pub merged: u64,
    /// Tables that were closed to relieve load.
    pub shed: u64,
    /// Times that a table's history was shortened.
    pub shortened: u64,
    /// Questions that tables have put, each to all the agents that they had invited.
    pub queries: u64,
    /// Times that an agent did not get such a question.
    pub queries_saved: u64,
    /// Invitations that agents answered, at the tables that have closed.
    pub invitations: u64,
    /// Invitations to those tables that were made only when something seemed to come of them.
    pub invitations_late: u64,
    /// Invitations to those tables that were never made.
    pub invitations_saved: u64,
}

impl Tally {
    /// Every count, with the name of its field.
    pub fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        [
            ("anomalies", self.anomalies),
            ("anomalies_dropped", self.anomalies_dropped),
            ("opened", self.opened),
            ("most_open", self.most_open),
            ("incident", self.incident),
            ("nothing", self.nothing),
            ("undecided", self.undecided),
            ("merged", self.merged),
            ("shed", self.shed),
            ("shortened", self.shortened),
            ("queries", self.queries),
            ("queries_saved", self.queries_saved),
            ("invitations", self.invitations),
            ("invitations_late", self.invitations_late),
            ("invitations_saved", self.invitations_saved),
        ]
        .into_iter()
    }

    pub(super) fn count(&mut self, outcome: &Outcome) {
        *match outcome {
            Outcome::Incident => &mut self.incident,
            Outcome::Nothing => &mut self.nothing,
            Outcome::Undecided => &mut self.undecided,
            Outcome::Merged(_) => &mut self.merged,
            Outcome::Shed => &mut self.shed,
        } += 1;
    }
}
