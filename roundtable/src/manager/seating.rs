//! Which table an anomaly goes to: a near one, a new one, or under load none.

use roundtable_ontology::{Received, TableId, Timestamp};

use super::tally::Outcome;
use super::{Manager, seniority};
use crate::evidence::leaf_ratios;
use crate::search::best;
use crate::table::Table;

/// An incident takes an anomaly if its label accounts for this share of the anomaly's best evidence. A crowd
/// in a snowstorm is another matter, and gets a table of its own.
const FITS_LABEL: f64 = 0.5;

impl Manager {
    /// Seats the waiting anomalies, the strongest first.
    pub(super) fn seat_anomalies(&mut self, now: Timestamp) {
        let rated = std::mem::take(&mut self.waiting).into_iter().map(|anomaly| {
            let ratios = leaf_ratios(&anomaly, &self.rules.labels, &self.rules.settings);
            (best(ratios.iter().copied().map(f64::from)).1, ratios, anomaly)
        });
        let mut rated: Vec<_> = rated.collect();
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));

        for (strength, ratios, anomaly) in rated {
            let around = self.regions.meeting(anomaly.data.area.bounds());
            let fits = |leaf: usize| f64::from(ratios[leaf]) >= FITS_LABEL * strength;
            let host = around
                .iter()
                .filter_map(|id| self.tables.get(id))
                .filter(|table| table.published.is_some() || !table.passes_over(&anomaly))
                .filter(|table| self.is_near(table, &anomaly, fits));
            let host = host.min_by_key(|table| seniority(table)).map(|table| table.id.clone());

            if self.is_hushed(&anomaly, fits) && host.is_none() {
                self.show(&anomaly, &around, None);
                continue;
            }
            // A large event raises many anomalies at once, and the first one's table is about to cover them.
            if host.is_none() && around.iter().any(|id| self.asking.contains_key(id)) {
                self.waiting.push(anomaly);
                continue;
            }
            let is_retraction = strength <= 0.0 && !self.holders.of(&anomaly, &self.tables).is_empty();
            self.show(&anomaly, &around, host.as_ref());
            if host.is_none() && !is_retraction {
                let id = self.new_id(now, &[&anomaly.agent, &anomaly.data.id]);
                self.admit(Table::on_anomaly(id, anomaly, now, &self.rules), now);
            }
        }
    }

    fn is_near(&self, table: &Table, anomaly: &Received, fits: impl Fn(usize) -> bool) -> bool {
        table.vouches_for(anomaly, &fits, &self.rules)
            || table.finding().is_some_and(|verdict| {
                let size = verdict.bounds.width().max(verdict.bounds.height());
                table
                    .extent(verdict)
                    .padded(size * self.rules.settings.nearness)
                    .intersects(anomaly.data.area.bounds())
                    && (table.published.is_none() || fits(verdict.leaf))
            })
    }

    /// Every table `around` hears of an anomaly, since its agent may be one that answers no queries. So does
    /// every table that holds an earlier version, however far the report has moved.
    fn show(&mut self, anomaly: &Received, around: &[TableId], host: Option<&TableId>) {
        let holders = self.holders.of(anomaly, &self.tables);
        for id in around.iter().chain(holders.iter().filter(|id| !around.contains(id))) {
            let Some(table) = self.tables.get_mut(id).filter(|table| !table.passes_over(anomaly)) else {
                continue;
            };
            self.holders.note(anomaly, id);
            if host == Some(id) {
                table.take_anomaly(anomaly.clone(), &self.rules);
            } else {
                table.take(anomaly.clone(), &self.rules);
            }
        }
    }

    /// Opens a table if there is room, or in place of a less likely one. Otherwise its anomaly is dropped.
    fn admit(&mut self, table: Table, now: Timestamp) {
        if self.tables.len() >= self.rules.settings.max_tables {
            let lesser = self.least_worth().filter(|least| least.worth() < table.worth());
            let Some(lesser) = lesser.map(|lesser| lesser.id.clone()) else {
                self.tally.anomalies_dropped += 1;
                return;
            };
            self.close(&lesser, Outcome::Shed, now);
        }
        self.open(table, now);
    }
}
