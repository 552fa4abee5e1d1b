//! Carrying the manager's state over a restart, an upgrade or a change of settings.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use roundtable_ontology::{
    BoundsIndex, Decision, Incident, IncidentEvent, LabelTree, Received, Status, TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::claims::MIN_CLAIM;
use super::holders::Holders;
use super::{Expectation, Hush, Invitations, Manager, Past, Seen, Tally};
use crate::budget::Budget;
use crate::table::{Claim, Rules, Table};
use crate::{Priors, Settings, digest};

/// A manager's state, but for messages and events that were not polled. It takes a self-describing format.
#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot<'a> {
    /// The digest of the priors and settings under which the tables last searched.
    terms: u64,
    tables: Cow<'a, BTreeMap<TableId, Table>>,
    waiting: Cow<'a, [Received]>,
    asking: Cow<'a, BTreeMap<TableId, Timestamp>>,
    moved: Cow<'a, BTreeSet<TableId>>,
    past_claims: Cow<'a, [(Claim, Timestamp)]>,
    hushes: Cow<'a, [Hush]>,
    past: Cow<'a, Past>,
    seen: Cow<'a, Seen>,
    expectations: Cow<'a, [Expectation]>,
    #[serde(default)]
    invitations: Cow<'a, Invitations>,
    #[serde(default)]
    budget: Cow<'a, Budget>,
    queries_sent: u64,
    events_sent: u64,
    tally: Cow<'a, Tally>,
}

impl Manager {
    /// Its state.
    pub fn snapshot(&self) -> Snapshot<'_> {
        Snapshot {
            terms: terms(&self.rules),
            tables: Cow::Borrowed(&self.tables),
            waiting: Cow::Borrowed(&self.waiting),
            asking: Cow::Borrowed(&self.asking),
            moved: Cow::Borrowed(&self.moved),
            past_claims: Cow::Borrowed(&self.past_claims),
            hushes: Cow::Borrowed(&self.hushes),
            past: Cow::Borrowed(&self.past),
            seen: Cow::Borrowed(&self.seen),
            expectations: Cow::Borrowed(&self.expectations),
            invitations: Cow::Borrowed(&self.invitations),
            budget: Cow::Borrowed(&self.rules.budget),
            queries_sent: self.queries_sent,
            events_sent: self.events_sent,
            tally: Cow::Borrowed(&self.tally),
        }
    }

    /// The manager that took the snapshot, which must have had the same labels. Other priors or settings are taken
    /// as by [`reconfigure`](Self::reconfigure).
    pub fn restore(labels: LabelTree, priors: Priors, settings: Settings, snapshot: Snapshot<'_>) -> Self {
        let mut rules = Rules { labels, priors, settings, budget: snapshot.budget.into_owned() };
        let (mut tables, mut regions) = (snapshot.tables.into_owned(), BoundsIndex::default());
        let have_changed = snapshot.terms != terms(&rules);
        if have_changed {
            rules.budget.share_out(&rules.settings);
        }
        for (id, table) in &mut tables {
            table.restore(&rules, have_changed);
            regions.insert(&table.region, id.clone());
        }
        Self {
            rules,
            holders: Holders::default(),
            tables,
            regions,
            waiting: snapshot.waiting.into_owned(),
            asking: snapshot.asking.into_owned(),
            moved: snapshot.moved.into_owned(),
            past_claims: snapshot.past_claims.into_owned(),
            hushes: snapshot.hushes.into_owned(),
            past: snapshot.past.into_owned(),
            seen: snapshot.seen.into_owned(),
            expectations: snapshot.expectations.into_owned(),
            invitations: snapshot.invitations.into_owned(),
            outbox: Default::default(),
            events: Default::default(),
            queries_sent: snapshot.queries_sent,
            events_sent: snapshot.events_sent,
            tally: snapshot.tally.into_owned(),
            audit: None,
        }
    }

    /// Goes on under other priors and settings. If they differ, every table searches again in the next round.
    pub fn reconfigure(&mut self, priors: Priors, settings: Settings) {
        let before = terms(&self.rules);
        (self.rules.priors, self.rules.settings) = (priors, settings);
        if terms(&self.rules) != before {
            self.rules.budget.share_out(&self.rules.settings);
            self.tables.values_mut().for_each(|table| table.restore(&self.rules, true));
        }
    }

    /// Goes on from the last event of an incident, in place of a snapshot. An active one gets a table, and stands
    /// until its evidence has come in again; a closed one is not announced anew.
    pub fn resume(&mut self, IncidentEvent { number, incident, .. }: &IncidentEvent, now: Timestamp) {
        self.events_sent = self.events_sent.max(*number);
        if incident.status == Status::Active {
            return self.uphold(incident.clone(), now, now);
        }
        let last_word = incident.decisions.last().map(|ruling| &ruling.decision);
        if matches!(last_word, Some(Decision::Reject | Decision::End)) {
            self.resume_hush(incident, incident.updated_at, now);
        }
        if incident.status == Status::Ended {
            self.keep_claim(Claim::of(incident, &self.rules.labels), incident.interval, incident.updated_at);
        }
        self.past.keep(incident.clone());
    }

    /// Sets aside again what an expert dismissed `at` that time. Whether its evidence has gone on ever since is not
    /// on record; for a day, it is taken to.
    pub fn resume_hush(&mut self, incident: &Incident, at: Timestamp, now: Timestamp) {
        if now < at + MIN_CLAIM {
            self.hush(incident, None, now);
        }
    }
}

/// A release that prints them otherwise only makes the tables search once more.
fn terms(Rules { priors, settings, .. }: &Rules) -> u64 {
    digest([format!("{priors:?} {settings:?}")])
}
