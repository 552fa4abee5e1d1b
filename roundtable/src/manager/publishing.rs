//! The tables' output: announcing, revising and closing, as one numbered stream of events.

use roundtable_ontology::{Change, Incident, IncidentEvent, Interval, Status, TableId, Timestamp};

use super::Manager;
use super::tally::Outcome;
use crate::table::Table;

/// An incident whose confidence falls below this share of `doubt` is withdrawn without waiting for its end.
const REFUTED: f64 = 0.05;

impl Manager {
    /// Announces the tables that are sure enough, the surest first, so that it can claim what they share.
    pub(super) fn announce(&mut self, now: Timestamp) {
        let mut due: Vec<_> = self
            .tables
            .values()
            .filter(|table| table.is_due())
            .map(|table| (table.worth().1, table.id.clone()))
            .collect();
        due.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, id) in due {
            self.infer_on(&id, now);
            if self.tables.get(&id).is_some_and(Table::is_due)
                && !self.invitations.is_waiting(&id)
                && !self.join_kin(&id, now)
            {
                self.revise(&id, Change::Opened, now);
                self.moved.insert(id);
            }
        }
        self.merge(now);
    }

    /// Closes a table whose time has come, or publishes its news.
    pub(super) fn review(&mut self, id: &TableId, now: Timestamp) {
        let Some(table) = self.tables.get(id) else { return };
        if let Some(outcome) = self.outcome(table, now) {
            self.close(id, outcome, now);
        } else if table.has_news(&self.rules) {
            self.revise(id, Change::Updated, now);
        }
    }

    /// How the table closes, if it does so now.
    fn outcome(&self, table: &Table, now: Timestamp) -> Option<Outcome> {
        let settings = &self.rules.settings;
        let (over, doubtful) = (now >= table.deadline(settings), table.confidence() < settings.doubt);
        match table.published {
            Some(_) if doubtful && !table.is_upheld() => match self.heir(table) {
                Some(heir) => Some(Outcome::Merged(heir)),
                // To withdraw an incident at every dip and announce it again would be worse than to show the dip.
                None => (over || table.confidence() < settings.doubt * REFUTED).then_some(Outcome::Nothing),
            },
            _ if !over => None,
            Some(_) => Some(Outcome::Incident),
            None if doubtful && !table.is_blind() => Some(Outcome::Nothing),
            None => Some(Outcome::Undecided),
        }
    }

    /// Takes a table out of service, and publishes what became of its incident if it had announced one.
    pub(super) fn close(&mut self, id: &TableId, outcome: Outcome, now: Timestamp) -> Option<Table> {
        let table = self.vacate(id, &outcome, now)?;
        let Some(published) = &table.published else { return Some(table) };
        let last = match outcome {
            // What is left of it after another has claimed its evidence would describe it badly.
            Outcome::Merged(_) => Incident { updated_at: now, ..published.clone() },
            _ => table.incident(now, &self.rules)?,
        };
        let interval =
            Interval::between(last.interval.start(), table.last_known().max(last.interval.start()));
        if outcome == Outcome::Incident {
            for claim in table.claims_until(interval.end(), &self.rules) {
                self.keep_claim(claim, interval, now);
            }
        }
        let (change, status) = match outcome {
            Outcome::Merged(heir) => (Change::Merged, Status::Merged(heir)),
            Outcome::Nothing => (Change::Withdrawn, Status::Withdrawn),
            Outcome::Incident | Outcome::Undecided | Outcome::Shed => (Change::Ended, Status::Ended),
        };
        self.publish(change, Incident { status, interval, ..last });
        Some(table)
    }

    /// Takes a table out of service, and publishes nothing.
    pub(super) fn vacate(&mut self, id: &TableId, outcome: &Outcome, now: Timestamp) -> Option<Table> {
        let table = self.tables.remove(id)?;
        self.regions.remove(&table.region, id.clone());
        self.asking.remove(id);
        self.dismiss_guests(id);
        self.tally.count(outcome);
        self.audit_last_search(&table);
        self.learn_from(&table, outcome);
        if let Outcome::Merged(heir) = outcome {
            self.past.note_merger(id, heir, now);
        }
        Some(table)
    }

    pub(super) fn revise(&mut self, id: &TableId, change: Change, now: Timestamp) {
        self.audit_announcement(id, change);
        let Some(table) = self.tables.get_mut(id) else { return };
        table.published = table.incident(now, &self.rules);
        if let Some(incident) = table.published.clone() {
            self.publish(change, incident);
        }
    }

    pub(super) fn publish(&mut self, change: Change, incident: Incident) {
        if incident.status != Status::Active {
            self.past.keep(incident.clone());
        }
        self.events_sent += 1;
        self.events.push_back(IncidentEvent { number: self.events_sent, change, incident });
    }
}
