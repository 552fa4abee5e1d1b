//! Which agents a table asks.
//!
//! Most anomalies are noise, and for some kinds there are agents that never have anything to add. A table on such an
//! anomaly begins without them, but for one in [`EXPLORE_EVERY`], so that the manager goes on learning. The moment
//! that something may come of a table, it calls everyone, and it announces nothing before they have answered.
//!
//! The manager keeps no list of agents. It names those who are left out, so one that is new is always invited.

use std::collections::{BTreeMap, BTreeSet};

use roundtable_ontology::{Addressed, Downward, Invitation, Name, Query, TableId, Timestamp};
use serde::{Deserialize, Serialize};

use super::Manager;
use super::experience::{Experience, Occasion};
use crate::digest;
use crate::table::Table;

/// An agent that is left out is still invited to one table in so many. A prime, so that all of a digest counts.
const EXPLORE_EVERY: u64 = 7;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Invitations {
    experience: Experience,
    /// For each open table.
    guests: BTreeMap<TableId, Guests>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Guests {
    /// None if people opened the table.
    occasion: Option<Occasion>,
    /// The agents that are left out, and those that were until the table called everyone.
    uninvited: BTreeSet<Name>,
    called_late: BTreeSet<Name>,
    /// Whether those have yet to answer.
    is_waiting: bool,
    /// The agents that have answered, and the sources that have mattered to any of its verdicts.
    answered: BTreeSet<Name>,
    mattered: BTreeSet<Name>,
}

impl Invitations {
    /// Notes that an agent has had its say. One that is learning or has no readings has not: silence is no lesson.
    pub(super) fn note_answer(&mut self, table: &TableId, agent: &Name) {
        if let Some(guests) = self.guests.get_mut(table).filter(|guests| !guests.answered.contains(agent)) {
            guests.answered.insert(agent.clone());
        }
    }

    /// Notes that all that was asked has been answered.
    pub(super) fn stop_waiting(&mut self) {
        self.guests.values_mut().for_each(|guests| guests.is_waiting = false);
    }

    /// Whether a table has called agents that have not answered yet.
    pub(super) fn is_waiting(&self, table: &TableId) -> bool {
        self.guests.get(table).is_some_and(|guests| guests.is_waiting)
    }

    pub(super) fn address(&self, table: &TableId, message: Downward) -> Addressed {
        let uninvited = self.guests.get(table).map(|guests| guests.uninvited.clone()).unwrap_or_default();
        Addressed { message, uninvited }
    }

    fn leaves_out(&self, table: &TableId, agent: &Name) -> bool {
        self.guests.get(table).is_some_and(|guests| guests.uninvited.contains(agent))
    }
}

impl Manager {
    /// What it has learnt about whom to invite, by source, label and agent.
    pub fn invitations(&self) -> Vec<Invitation> {
        let is_off = self.rules.settings.invite_everyone;
        self.invitations
            .experience
            .lessons()
            .map(|it| Invitation { always: it.always || is_off, ..it })
            .collect()
    }

    /// The current query of every open table that has invited this agent, in the order of their serial numbers: all
    /// that it must hear when it joins.
    pub fn standing_queries(&self, agent: &Name) -> Vec<Query> {
        let tables = self.tables.values().filter(|table| !self.invitations.leaves_out(&table.id, agent));
        let mut queries: Vec<_> = tables.map(Table::query).collect();
        queries.sort_by_key(|query| query.serial);
        queries
    }

    /// Chooses the agents for a table that is about to open.
    pub(super) fn invite(&mut self, table: &Table) {
        let mut guests = Guests { occasion: table.occasion(&self.rules), ..Guests::default() };
        if let Some(occasion) = &guests.occasion
            && !self.rules.settings.invite_everyone
        {
            let is_spared = |agent: &&Name| !digest([table.id.as_str(), agent]).is_multiple_of(EXPLORE_EVERY);
            guests.uninvited =
                self.invitations.experience.dispensable(occasion).filter(is_spared).cloned().collect();
        }
        self.invitations.guests.insert(table.id.clone(), guests);
    }

    /// Notes who matters to a table as it stands, and invites all that it lacks if it needs them now. It says whether
    /// it did, and the table must then ask again.
    pub(super) fn review_guests(&mut self, id: &TableId) -> bool {
        let (Some(table), Some(guests)) = (self.tables.get(id), self.invitations.guests.get_mut(id)) else {
            return false;
        };
        guests.mattered.extend(table.weighty_sources().cloned());
        // One who has raised an anomaly there must be heard in full, also on its normal readings.
        let calls = !guests.uninvited.is_empty()
            && (self.rules.settings.invite_everyone
                || table.needs_everyone(&self.rules)
                || guests.uninvited.iter().any(|agent| table.has_heard(agent)));
        if calls {
            (guests.called_late, guests.is_waiting) = (std::mem::take(&mut guests.uninvited), true);
        }
        calls
    }

    /// Lets the tables that lack agents look at the anomalies that they were just given. The others do so when the
    /// round closes, but that would be too late to call anyone.
    pub(super) fn infer_on_incomplete(&mut self, now: Timestamp) {
        let guests = self.invitations.guests.iter();
        let incomplete = guests.filter(|(id, it)| !it.uninvited.is_empty() && !self.asking.contains_key(id));
        for id in incomplete.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.infer_on(&id, now);
        }
    }

    /// Tells the agents of a table that has closed, and learns from it.
    pub(super) fn dismiss_guests(&mut self, id: &TableId) {
        self.outbox.push_back(self.invitations.address(id, Downward::Cancel(id.clone())));
        let Some(guests) = self.invitations.guests.remove(id) else { return };
        self.tally.invitations += guests.answered.len() as u64;
        self.tally.invitations_late += guests.called_late.len() as u64;
        self.tally.invitations_saved += guests.uninvited.len() as u64;
        let Some(occasion @ (source, _)) = &guests.occasion else { return };
        // Those called late see only the promising tables, and would seem more useful than they are.
        for agent in guests.answered.difference(&guests.called_late).filter(|&agent| agent != source) {
            self.invitations.experience.note(occasion, agent, guests.mattered.contains(agent));
        }
    }
}
