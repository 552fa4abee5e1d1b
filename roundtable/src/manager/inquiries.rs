//! The tables that have announced nothing, and what can be done to help them decide.

use roundtable_ontology::{
    Area, Change, Detection, Incident, Likelihoods, Name, Received, TableId, Timestamp,
};

use super::Manager;
use crate::Inquiry;
use crate::table::Table;

impl Manager {
    /// The open tables that have announced nothing, in the order of their ids.
    pub fn inquiries(&self) -> impl Iterator<Item = Inquiry<'_>> {
        self.tables.values().filter_map(|table| table.inquiry(&self.rules))
    }

    /// This table, if it is open and has announced nothing.
    pub fn inquiry(&self, id: &TableId) -> Option<Inquiry<'_>> {
        self.tables.get(id)?.inquiry(&self.rules)
    }

    /// Whether this table is in session.
    pub fn is_open(&self, id: &TableId) -> bool {
        self.tables.contains_key(id)
    }

    /// Whether people may open so many more tables. They may go beyond `max_tables`, but only as far again.
    pub fn has_room_for(&self, tables: usize) -> bool {
        self.tables.len() + tables <= self.rules.settings.max_tables.saturating_mul(2)
    }

    /// The table into which this one was merged, if that was in the latest round.
    pub fn heir_of(&self, id: &TableId) -> Option<&TableId> {
        self.past.heir(id)
    }

    /// Keeps a table that has announced nothing from closing before `until`.
    pub fn wait_for_people(&mut self, id: &TableId, until: Timestamp) {
        if let Some(table) = self.tables.get_mut(id) {
            table.waits_until = until;
        }
    }

    /// Opens a table under an id that people know from before a restart, unless that is taken. It looks back from
    /// the time when they were `asked` as a table does from its anomaly.
    pub fn reopen(&mut self, id: &TableId, area: &Area, asked: Timestamp, now: Timestamp) {
        let start = asked - self.rules.settings.look_back;
        if !self.is_open(id) && self.past.incident(id).is_none() {
            self.open(Table::on_request(id.clone(), area, start, now, &self.rules), now);
        }
    }

    /// Gives a table what somebody says of its whole matter, as a report by `agent` with the id `report`.
    pub fn testify(&mut self, id: &TableId, agent: Name, report: Name, says: Likelihoods, now: Timestamp) {
        if let Some(table) = self.tables.get_mut(id) {
            let data = table.testimony(report, says, now);
            let report = Received { agent, received_at: now, data };
            self.holders.note(&report, id);
            table.take_answer(report, &self.rules);
        }
    }

    /// The log odds of an open table's incident by all sources but one, if any other has reported.
    pub fn odds_without(&self, id: &TableId, agent: &str) -> Option<f64> {
        self.tables.get(id)?.odds_without(agent, &self.rules)
    }

    /// Announces a draft with the confidence that it has. If its table has closed, that opens again.
    pub fn announce_anyway(&mut self, draft: &Incident, now: Timestamp) {
        let id = &draft.id;
        let incident = match self.tables.get(id) {
            Some(table) if table.published.is_some() => return,
            // It will be withdrawn like any other if it turns out to be nothing.
            Some(table) if table.confidence() >= self.rules.settings.doubt && table.verdict.is_some() => {
                return self.revise(id, Change::Opened, now);
            }
            Some(table) => table.draft(now, &self.rules),
            None if self.past.incident(id).is_some() => return,
            None => draft.clone(),
        };
        self.uphold(detected(incident, now), now, now);
        self.revise(id, Change::Opened, now);
    }

    /// Has a table take `incident` to be so, on a word given `at` that time. One is opened if need be.
    pub(super) fn uphold(&mut self, incident: Incident, at: Timestamp, now: Timestamp) {
        let id = incident.id.clone();
        if self.is_open(&id) {
            self.adjust(&id, now, |table, rules| table.uphold(incident, at, rules));
        } else {
            self.open(Table::upholding(incident, at, now, &self.rules), now);
        }
    }
}

/// The draft as it is first announced.
pub(super) fn detected(draft: Incident, now: Timestamp) -> Incident {
    let detection = Detection { at: now, label: draft.label.clone(), confidence: draft.confidence };
    Incident { detection, updated_at: now, ..draft }
}
