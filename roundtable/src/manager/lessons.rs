//! What the budget learns from tables that close, and from what experts say of them afterwards.

use roundtable_ontology::{Decision, TableId, Threshold};

use super::Manager;
use super::tally::Outcome;
use crate::budget::Truth;
use crate::table::Table;

impl Manager {
    /// The thresholds that it has learnt, by source and size. A source has none until one of its tables has closed.
    pub fn thresholds(&self) -> Vec<Threshold> {
        self.rules.budget.thresholds(&self.rules.settings)
    }

    pub(super) fn learn_from(&mut self, table: &Table, outcome: &Outcome) {
        // The best box in an area that somebody chose is no sample of noise.
        let Some(peak) = table.peak.as_ref().filter(|_| !table.requested) else { return };
        let truth = match outcome {
            // Its peak goes on with its heir.
            Outcome::Merged(_) => return,
            Outcome::Nothing if table.published.is_some() => Truth::False,
            _ if table.is_ruled() => Truth::Real,
            _ => Truth::Unknown,
        };
        self.rules.budget.note(peak, truth, &self.rules.settings);
        if table.published.is_some() {
            self.past.keep_peak(&table.id, peak, truth);
        }
    }

    /// Takes an expert's word about an incident that has ended.
    pub(super) fn learn_late(&mut self, id: &TableId, decision: &Decision) {
        let is = if *decision == Decision::Reject { Truth::False } else { Truth::Real };
        if let Some((peak, truth)) = self.past.peak_mut(id) {
            self.rules.budget.correct(peak, [std::mem::replace(truth, is), is], &self.rules.settings);
        }
    }
}
