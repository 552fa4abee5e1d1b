//! Which table an anomaly goes to: a near one, a new one, or under load none.

use roundtable_ontology::{Received, Status, TableId, Timestamp};

use super::{Manager, Outcome};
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
            let ratios = leaf_ratios(&anomaly.data, &self.rules.labels, &self.rules.settings);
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
                .filter(|table| self.is_near(table, &anomaly, fits));
            let host = host.min_by_key(|table| super::seniority(table)).map(|table| table.id.clone());

            // A large event raises many anomalies at once. The first one's table is about to grow over the rest.
            if host.is_none() && around.iter().any(|id| self.asking.contains(id)) {
                self.waiting.push(anomaly);
                continue;
            }
            self.show_to(&around, host.as_ref(), &anomaly);
            if host.is_none() && self.make_room(strength, now) {
                let id = self.new_id(now, &[&anomaly.agent, &anomaly.data.id]);
                self.open(Table::on_anomaly(id, anomaly, now, &self.rules));
            }
        }
    }

    fn is_near(&self, table: &Table, anomaly: &Received, fits: impl Fn(usize) -> bool) -> bool {
        table.verdict.as_ref().is_some_and(|verdict| {
            let size = verdict.bounds.width().max(verdict.bounds.height());
            verdict.bounds.padded(size * self.rules.settings.nearness).intersects(anomaly.data.area.bounds())
                && (table.published.is_none() || fits(verdict.leaf))
        })
    }

    /// Every table around hears of an anomaly, since its agent may be one that answers no queries.
    fn show_to(&mut self, around: &[TableId], host: Option<&TableId>, anomaly: &Received) {
        for id in around {
            match self.tables.get_mut(id) {
                Some(table) if host == Some(id) => table.take_anomaly(anomaly.clone(), &self.rules),
                Some(table) => _ = table.take(anomaly.clone(), &self.rules),
                None => {}
            }
        }
    }

    /// Whether a table may open for an anomaly this strong, if need be in place of a less likely one.
    fn make_room(&mut self, strength: f64, now: Timestamp) -> bool {
        if self.tables.len() < self.rules.settings.max_tables {
            return true;
        }
        let worth = (false, strength - self.rules.settings.even_odds);
        match self.least_worth().filter(|table| table.worth() < worth).map(|table| table.id.clone()) {
            Some(id) => self.close(&id, Outcome::Shed, Status::Ended, now).is_some(),
            None => {
                self.tally.anomalies_dropped += 1;
                false
            }
        }
    }
}
