//! Measuring the tables' search against the exact one, for whoever asks.

use roundtable_ontology::{Change, TableId};

use super::Manager;
use crate::search::Audit;
use crate::table::{Rules, Table};

impl Manager {
    /// From now on it searches each table exactly when that announces and when it closes.
    pub fn start_audit(&mut self) {
        self.audit.get_or_insert_default();
    }

    /// The audit, if one was started. The tables that are still open count as they stand.
    pub fn audit(&self) -> Option<Audit> {
        let mut audit = self.audit.clone()?;
        self.tables.values().for_each(|table| count_last(&mut audit, table, &self.rules));
        Some(audit)
    }

    pub(super) fn audit_announcement(&mut self, id: &TableId, change: Change) {
        if let (Change::Opened, Some(audit)) = (change, &mut self.audit)
            && let Some(scores) = self.tables.get(id).and_then(|table| table.audit(&self.rules))
        {
            audit.at_announcement.count(scores);
        }
    }

    pub(super) fn audit_last_search(&mut self, table: &Table) {
        if let Some(audit) = &mut self.audit {
            count_last(audit, table, &self.rules);
        }
    }
}

fn count_last(audit: &mut Audit, table: &Table, rules: &Rules) {
    let Some(scores) = table.audit(rules) else { return };
    audit.all.count(scores);
    if table.published.is_some() {
        audit.announced.count(scores);
    }
}
