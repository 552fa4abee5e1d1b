//! The round table manager: it gives anomalies to tables, merges tables, and keeps their load bounded.
//!
//! One round of event time goes like this. Reports come in through [`Manager::handle_report`].
//! [`Manager::deliberate`] seats the anomalies and lets the tables search; where that raises new questions,
//! the caller fetches the answers and calls it again. [`Manager::conclude`] then publishes the results.

mod auditing;
mod claims;
mod decisions;
mod expectations;
mod experience;
mod holders;
mod hushes;
mod inquiries;
mod invitations;
mod lessons;
mod load;
mod merging;
mod past;
mod publishing;
mod repeats;
mod saving;
mod seating;
mod tally;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{
    Addressed, Area, Bounds, BoundsIndex, Downward, Incident, IncidentEvent, LabelTree, Likelihoods, Name,
    NoData, OpenTable, Received, TableId, Timestamp,
};

pub use self::expectations::Expectation;
use self::holders::Holders;
use self::hushes::Hush;
use self::invitations::Invitations;
use self::past::Past;
use self::repeats::Seen;
pub use self::saving::Snapshot;
pub use self::tally::Tally;
use crate::budget::Budget;
use crate::evidence::plausible_interval;
use crate::search::Audit;
use crate::table::{Claim, Rules, Table};
use crate::{Priors, Settings, digest};

/// Opens, feeds, merges and closes the round tables.
#[derive(Debug)]
pub struct Manager {
    rules: Rules,
    tables: BTreeMap<TableId, Table>,
    /// The open tables by their query regions.
    regions: BoundsIndex<TableId>,
    holders: Holders,
    /// Anomalies that have no table yet.
    waiting: Vec<Received>,
    /// Tables whose latest question is not answered yet, and when they put it.
    asking: BTreeMap<TableId, Timestamp>,
    /// Tables that have searched since the last look for merges.
    moved: BTreeSet<TableId>,
    /// The claims of ended incidents, each with the time at which it lapses.
    past_claims: Vec<(Claim, Timestamp)>,
    hushes: Vec<Hush>,
    past: Past,
    seen: Seen,
    expectations: Vec<Expectation>,
    invitations: Invitations,
    outbox: VecDeque<Addressed>,
    events: VecDeque<IncidentEvent>,
    queries_sent: u64,
    events_sent: u64,
    tally: Tally,
    /// Set while the search is being audited. That changes no result, and is not saved.
    audit: Option<Audit>,
}

impl Manager {
    /// A manager with no tables. With [`Priors::flat`] they infer by maximum likelihood, otherwise by MAP.
    pub fn new(labels: LabelTree, priors: Priors, settings: Settings) -> Self {
        Self {
            rules: Rules { labels, priors, settings, budget: Budget::default() },
            tables: BTreeMap::new(),
            regions: BoundsIndex::default(),
            holders: Holders::default(),
            waiting: Vec::new(),
            asking: BTreeMap::new(),
            moved: BTreeSet::new(),
            past_claims: Vec::new(),
            hushes: Vec::new(),
            past: Past::default(),
            seen: Seen::default(),
            expectations: Vec::new(),
            invitations: Invitations::default(),
            outbox: VecDeque::new(),
            events: VecDeque::new(),
            queries_sent: 0,
            events_sent: 0,
            tally: Tally::default(),
            audit: None,
        }
    }

    /// Takes in an anomaly or an answer. An answer to a table that has closed is of no more use, and nor is a
    /// [repeat](Self::is_repeat).
    pub fn handle_report(&mut self, mut report: Received) {
        if let Some(table) = report.data.table.clone() {
            self.handle_answers(&table, [report]);
        } else if !self.is_repeat(&report) {
            report.data.interval = plausible_interval(&report.data);
            self.tally.anomalies += 1;
            self.seen.note(&report);
            self.waiting.push(report);
        }
    }

    /// The same for many answers to one table, whose evidence then stays in the processor's cache.
    pub fn handle_answers(&mut self, id: &TableId, answers: impl IntoIterator<Item = Received>) {
        let Some(table) = self.tables.get_mut(id) else { return };
        let (mut note_holder, mut last_agent) = (self.holders.noting(id), None);
        let answers = answers.into_iter();
        table.reserve(answers.size_hint().1.unwrap_or(0).min(self.rules.settings.max_reports));
        for mut answer in answers {
            if table.can_do_without(&answer) {
                continue;
            }
            answer.data.interval = plausible_interval(&answer.data);
            if last_agent.as_ref() != Some(&answer.agent) {
                self.invitations.note_answer(id, last_agent.insert(answer.agent.clone()));
            }
            note_holder(&answer);
            table.take_answer(answer, &self.rules);
        }
    }

    /// Notes why an agent cannot answer a table.
    pub fn handle_no_data(&mut self, agent: Name, table: &TableId, reason: NoData) {
        if reason == NoData::NotCovered {
            self.invitations.note_answer(table, &agent);
        }
        if let Some(table) = self.tables.get_mut(table) {
            table.excuse(agent, reason);
        }
    }

    /// Opens a table because a person asks. It is among the last to be shed.
    pub fn investigate(&mut self, area: &Area, start: Timestamp, now: Timestamp) -> TableId {
        let id = self.new_id(now, &["request", &self.tally.opened.to_string()]);
        self.open(Table::on_request(id.clone(), area, start, now, &self.rules), now);
        id
    }

    /// Lets the tables search, merges them, and seats waiting anomalies. Call it again once the queries that
    /// it raised are answered; it says whether there are any.
    pub fn deliberate(&mut self, now: Timestamp) -> bool {
        self.asking.clear();
        self.invitations.stop_waiting();
        self.infer(now);
        self.merge(now);
        self.shed_flood(now);
        self.seat_anomalies(now);
        self.infer_on_incomplete(now);
        !self.asking.is_empty()
    }

    /// Closes the round: announces, revises and ends incidents, and sheds load.
    pub fn conclude(&mut self, now: Timestamp) {
        self.infer(now);
        self.merge(now);
        self.announce(now);
        for id in self.tables.keys().cloned().collect::<Vec<_>>() {
            self.review(&id, now);
        }
        self.shed_load(now);
        self.holders.tidy(&self.tables);
        self.past_claims.retain(|&(_, lapses)| lapses > now);
        self.hushes.retain(|hush| !hush.has_lapsed(now));
        self.past.forget_old(now);
        self.rules.budget.advance(now, &self.rules.settings);
    }

    /// When a round is next needed even if no report comes. A time in the past means the next round.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let anomalies = self.waiting.iter().map(|anomaly| anomaly.data.generated_at);
        let tables = self.tables.values().map(|table| table.next_due(&self.rules.settings));
        anomalies.chain(self.asking.values().copied()).chain(tables).min()
    }

    /// The next message for the agents that its table has invited.
    pub fn poll_message(&mut self) -> Option<Addressed> {
        self.outbox.pop_front()
    }

    /// A number among those of its queries, for a question that is not a table's.
    pub fn next_serial(&mut self) -> u64 {
        self.queries_sent += 1;
        self.queries_sent
    }

    /// The next change to an incident.
    pub fn poll_event(&mut self) -> Option<IncidentEvent> {
        self.events.pop_front()
    }

    /// The incidents that are going on, with their evidence up to `now`.
    pub fn active_incidents(&self, now: Timestamp) -> Vec<Incident> {
        let announced = self.tables.values().filter(|table| table.published.is_some());
        announced.filter_map(|table| table.incident(now, &self.rules)).collect()
    }

    /// One of the [`active_incidents`](Self::active_incidents).
    pub fn active_incident(&self, id: &TableId, now: Timestamp) -> Option<Incident> {
        self.tables.get(id).filter(|table| table.published.is_some())?.incident(now, &self.rules)
    }

    /// The tables that are in session, in the order of their ids.
    pub fn open_tables(&self) -> Vec<OpenTable> {
        self.tables.values().map(|table| table.summary(&self.rules)).collect()
    }

    /// How many tables are in session.
    pub fn open_count(&self) -> usize {
        self.tables.len()
    }

    /// The merged likelihoods of the reports in an open table's box, before any tempering.
    pub fn likelihoods(&self, table: &TableId) -> Option<Likelihoods> {
        self.tables.get(table).map(|table| table.likelihoods(&self.rules.labels))
    }

    /// What has been done so far.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Searches on every table that has news, and widens the questions of those that need it.
    fn infer(&mut self, now: Timestamp) {
        for id in self.tables.keys().cloned().collect::<Vec<_>>() {
            self.infer_on(&id, now);
        }
    }

    fn infer_on(&mut self, id: &TableId, now: Timestamp) {
        let claims = self.claims_on(id);
        let expected = self.tables.get(id).map(|table| self.expected_at(table)).unwrap_or_default();
        let Some(table) = self.tables.get_mut(id) else { return };
        table.set_claims(claims);
        table.set_expected(expected);
        let (region, mut has_widened) = (table.region, false);
        if table.infer(now, &self.rules) {
            self.moved.insert(id.clone());
            has_widened = table.widen(&self.rules.settings);
        }
        if self.review_guests(id) || has_widened {
            self.ask_again(id, &region, now);
        }
    }

    /// The other tables whose regions meet this one's.
    fn neighbours<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a Table> {
        let ids = self.regions.meeting(&table.region).into_iter();
        ids.filter(|id| *id != table.id).filter_map(|id| self.tables.get(&id))
    }

    fn open(&mut self, table: Table, now: Timestamp) {
        let id = table.id.clone();
        self.invite(&table);
        self.holders.note_all(&table, &id);
        self.tables.insert(id.clone(), table);
        self.tally.opened += 1;
        self.tally.most_open = self.tally.most_open.max(self.tables.len() as u64);
        self.ask(&id, now);
    }

    /// Changes a table, and asks again if that has changed its question.
    fn adjust(&mut self, id: &TableId, now: Timestamp, change: impl FnOnce(&mut Table, &Rules)) {
        let Some(table) = self.tables.get_mut(id) else { return };
        let question = (table.region, table.since);
        change(table, &self.rules);
        if question != (table.region, table.since) {
            self.ask_again(id, &question.0, now);
        }
    }

    /// Puts the changed question of a table that is filed under its `former` region.
    fn ask_again(&mut self, id: &TableId, former: &Bounds, now: Timestamp) {
        self.regions.remove(former, id.clone());
        self.ask(id, now);
    }

    /// Files a table under its region, and puts its question to the agents.
    fn ask(&mut self, id: &TableId, now: Timestamp) {
        let Some(table) = self.tables.get_mut(id) else { return };
        self.regions.insert(&table.region, id.clone());
        self.asking.insert(id.clone(), now);
        self.queries_sent += 1;
        table.serial = self.queries_sent;
        let query = self.invitations.address(id, Downward::Query(table.query()));
        self.tally.queries += 1;
        self.tally.queries_saved += query.uninvited.len() as u64;
        self.outbox.push_back(query);
    }

    /// An id that is the same whenever the input is: the day, and a hash of what opened the table.
    fn new_id(&self, now: Timestamp, cause: &[&str]) -> TableId {
        let time = now.to_string();
        let hash = digest(cause.iter().copied().chain([time.as_str()]));
        let day: String = time.chars().take(10).filter(char::is_ascii_digit).collect();
        let candidate =
            |attempt: u64| TableId::new(format!("{day}-{:012x}", (hash >> 16).wrapping_add(attempt)));
        (0..).map(candidate).find(|id| !self.tables.contains_key(id)).unwrap_or_else(|| candidate(0))
    }
}

/// Orders tables by their announcement; unannounced ones come last.
fn seniority(table: &Table) -> (Timestamp, &TableId) {
    (table.published.as_ref().map_or(Timestamp::MAX, |incident| incident.detection.at), &table.id)
}
