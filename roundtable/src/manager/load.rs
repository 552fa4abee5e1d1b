//! Keeping the tables' work within bounds. Load is the number of reports held, never measured time.

use std::cmp::{Ordering, Reverse};

use roundtable_ontology::Timestamp;

use super::Manager;
use super::tally::Outcome;
use crate::table::Table;

impl Manager {
    /// Sheds in the middle of a round, if its answers alone have filled the tables once more.
    pub(super) fn shed_flood(&mut self, now: Timestamp) {
        if self.load() / 2 > self.rules.settings.max_reports {
            self.shed_load(now);
        }
    }

    /// Shortens histories, the longest first, and if that is not enough closes the least likely tables.
    pub(super) fn shed_load(&mut self, now: Timestamp) {
        let limit = self.rules.settings.max_reports;
        let mut load = self.load();
        if load <= limit {
            return;
        }
        let mut tables: Vec<&mut Table> = self.tables.values_mut().collect();
        tables.sort_by_key(|table| Reverse(table.load()));
        for table in tables {
            let before = table.load();
            table.shorten(now, &self.rules);
            self.tally.shortened += u64::from(table.load() < before);
            load -= before - table.load();
            if load <= limit {
                return;
            }
        }
        // The last table stays, however large: the strongest incident is what the system is for.
        while load > limit && self.tables.len() > 1 {
            let Some(id) = self.least_worth().map(|table| table.id.clone()) else { return };
            load -= self.close(&id, Outcome::Shed, now).map_or(0, |table| table.load());
        }
    }

    fn load(&self) -> usize {
        self.tables.values().map(Table::load).sum()
    }

    /// The table that would be missed least. One that an expert has decided about is never given up.
    pub(super) fn least_worth(&self) -> Option<&Table> {
        let unruled = self.tables.values().filter(|table| !table.is_ruled());
        unruled.min_by(|a, b| a.worth().partial_cmp(&b.worth()).unwrap_or(Ordering::Equal))
    }
}
