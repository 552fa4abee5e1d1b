//! The round table manager: it gives anomalies to tables, merges tables, and keeps their load bounded.
//!
//! One round of event time goes like this. Reports come in through [`Manager::handle_report`].
//! [`Manager::deliberate`] seats the anomalies and lets the tables search; where that raises new questions,
//! the caller fetches the answers and calls it again. [`Manager::conclude`] then publishes the results.

mod load;
mod merging;
mod seating;
mod tally;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{
    Area, BoundsIndex, Change, Downward, Incident, IncidentEvent, Interval, LabelTree, Likelihoods, Name,
    NoData, Query, Received, Span, Status, TableId, Timestamp,
};

use self::tally::Outcome;
pub use self::tally::Tally;
use crate::table::{Claim, Rules, Table};
use crate::{Priors, Settings};

/// An ended incident keeps its claim for its own length, but at least this long, which outlasts the look-back
/// of tables that open after it.
const MIN_CLAIM: Span = Span::days(1);

/// Opens, feeds, merges and closes the round tables.
#[derive(Debug)]
pub struct Manager {
    rules: Rules,
    tables: BTreeMap<TableId, Table>,
    /// The open tables by their query regions.
    regions: BoundsIndex<TableId>,
    /// Anomalies that have no table yet.
    waiting: Vec<Received>,
    /// Tables whose latest question is not answered yet.
    asking: BTreeSet<TableId>,
    /// Tables that have searched since the last look for merges.
    moved: BTreeSet<TableId>,
    /// The claims of ended incidents, each with the time at which it lapses.
    past_claims: Vec<(Claim, Timestamp)>,
    outbox: VecDeque<Downward>,
    events: VecDeque<IncidentEvent>,
    queries_sent: u64,
    events_sent: u64,
    tally: Tally,
}

impl Manager {
    /// A manager with no tables. With [`Priors::flat`] they infer by maximum likelihood, otherwise by MAP.
    pub fn new(labels: LabelTree, priors: Priors, settings: Settings) -> Self {
        Self {
            rules: Rules { labels, priors, settings },
            tables: BTreeMap::new(),
            regions: BoundsIndex::default(),
            waiting: Vec::new(),
            asking: BTreeSet::new(),
            moved: BTreeSet::new(),
            past_claims: Vec::new(),
            outbox: VecDeque::new(),
            events: VecDeque::new(),
            queries_sent: 0,
            events_sent: 0,
            tally: Tally::default(),
        }
    }

    /// Takes in an anomaly or an answer. An answer to a table that has closed is of no more use.
    pub fn handle_report(&mut self, report: Received) {
        match &report.data.table {
            None => {
                self.tally.anomalies += 1;
                self.waiting.push(report);
            }
            Some(id) => {
                if let Some(table) = self.tables.get_mut(id) {
                    table.take(report, &self.rules);
                }
            }
        }
    }

    /// Notes why an agent cannot answer a table.
    pub fn handle_no_data(&mut self, agent: Name, table: &TableId, reason: NoData) {
        if let Some(table) = self.tables.get_mut(table) {
            table.excuse(agent, reason);
        }
    }

    /// Opens a table because a person asks. It is never refused, and is among the last to be shed.
    pub fn investigate(&mut self, area: &Area, start: Timestamp, now: Timestamp) -> TableId {
        let id = self.new_id(now, &["request", &self.tally.opened.to_string()]);
        self.open(Table::on_request(id.clone(), area, start, now, &self.rules));
        id
    }

    /// Lets the tables search, merges them, and seats waiting anomalies. Call it again once the queries that
    /// it raised are answered; it says whether there are any.
    pub fn deliberate(&mut self, now: Timestamp) -> bool {
        self.asking.clear();
        self.infer(now);
        self.merge(now);
        self.seat_anomalies(now);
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
        self.past_claims.retain(|&(_, lapses)| lapses > now);
    }

    /// When a round is next needed even if no report comes. A time in the past means the next round.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let unfinished = (!self.waiting.is_empty() || !self.asking.is_empty()).then_some(Timestamp::MIN);
        unfinished.or_else(|| self.tables.values().map(|table| table.deadline(&self.rules.settings)).min())
    }

    /// The next message for the agents. Every agent is invited to every table.
    pub fn poll_message(&mut self) -> Option<Downward> {
        self.outbox.pop_front()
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
        let Some(table) = self.tables.get_mut(id) else { return };
        table.set_claims(claims);
        if table.infer(now, &self.rules) {
            self.moved.insert(id.clone());
            let region = table.region;
            if table.widen(&self.rules.settings) {
                self.regions.remove(&region, id.clone());
                self.ask(id);
            }
        }
    }

    /// The claims in a table's region, of incidents that were announced before its own.
    fn claims_on(&self, id: &TableId) -> Vec<Claim> {
        let Some(table) = self.tables.get(id) else { return Vec::new() };
        let senior = self.neighbours(table).filter(|other| seniority(other) < seniority(table));
        let past = self.past_claims.iter().map(|(claim, _)| claim);
        let past = past.filter(|claim| claim.interval.overlaps(Interval::since(table.since))).cloned();
        let claims = senior.filter_map(|other| other.claim(None)).chain(past);
        claims.filter(|claim| claim.bounds.intersects(&table.region)).collect()
    }

    /// The other tables whose regions meet this one's.
    fn neighbours<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a Table> {
        let ids = self.regions.meeting(&table.region).into_iter();
        ids.filter(|id| *id != table.id).filter_map(|id| self.tables.get(&id))
    }

    /// Announces the tables that are sure enough, the surest first, so that it can claim what they share.
    fn announce(&mut self, now: Timestamp) {
        let threshold = self.rules.settings.announce;
        let is_due = |table: &Table| table.published.is_none() && table.confidence() >= threshold;
        let mut due: Vec<_> = self
            .tables
            .values()
            .filter(|table| is_due(table))
            .map(|table| (table.worth().1, table.id.clone()))
            .collect();
        due.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, id) in due {
            self.infer_on(&id, now);
            if self.tables.get(&id).is_some_and(is_due) {
                self.revise(&id, Change::Opened, now);
                self.moved.insert(id);
            }
        }
        self.merge(now);
    }

    /// Closes a table whose time has come, or publishes its news.
    fn review(&mut self, id: &TableId, now: Timestamp) {
        let Some(table) = self.tables.get(id) else { return };
        let settings = &self.rules.settings;
        let (over, doubtful) = (now >= table.deadline(settings), table.confidence() < settings.doubt);
        match table.published {
            Some(_) if doubtful => match self.heir(table) {
                Some(heir) => self.close(id, Outcome::Merged, Status::Merged(heir), now),
                None => self.close(id, Outcome::Nothing, Status::Withdrawn, now),
            },
            Some(_) if over => self.close(id, Outcome::Incident, Status::Ended, now),
            Some(_) if table.has_news(&self.rules) => {
                self.revise(id, Change::Updated, now);
                None
            }
            None if over && doubtful && !table.is_blind() => {
                self.close(id, Outcome::Nothing, Status::Ended, now)
            }
            None if over => self.close(id, Outcome::Undecided, Status::Ended, now),
            _ => None,
        };
    }

    /// The incident that has taken a table's evidence from it by growing over it.
    fn heir(&self, table: &Table) -> Option<TableId> {
        let bounds = table.published.as_ref()?.bounds;
        let over_it = |claim: &&Claim| claim.interval.end().is_none() && claim.bounds.intersects(&bounds);
        table
            .claims
            .iter()
            .filter(over_it)
            .map(|claim| claim.by.clone())
            .find(|id| self.tables.contains_key(id))
    }

    fn revise(&mut self, id: &TableId, change: Change, now: Timestamp) {
        let Some(table) = self.tables.get_mut(id) else { return };
        table.published = table.incident(now, &self.rules);
        if let Some(incident) = table.published.clone() {
            self.publish(change, incident);
        }
    }

    fn publish(&mut self, change: Change, incident: Incident) {
        self.events_sent += 1;
        self.events.push_back(IncidentEvent { number: self.events_sent, change, incident });
    }

    fn open(&mut self, table: Table) {
        let id = table.id.clone();
        self.tables.insert(id.clone(), table);
        self.tally.opened += 1;
        self.tally.most_open = self.tally.most_open.max(self.tables.len() as u64);
        self.ask(&id);
    }

    /// Files a table under its region, and puts its question to the agents.
    fn ask(&mut self, id: &TableId) {
        let Some(table) = self.tables.get(id) else { return };
        self.regions.insert(&table.region, id.clone());
        self.asking.insert(id.clone());
        self.queries_sent += 1;
        let query = Query {
            serial: self.queries_sent,
            table: id.clone(),
            area: table.region.into(),
            start: table.since,
        };
        self.outbox.push_back(Downward::Query(query));
    }

    /// Takes a table out of service. If it had announced an incident, that is published with `status`.
    fn close(&mut self, id: &TableId, outcome: Outcome, status: Status, now: Timestamp) -> Option<Table> {
        let table = self.tables.remove(id)?;
        self.regions.remove(&table.region, id.clone());
        self.asking.remove(id);
        self.outbox.push_back(Downward::Cancel(id.clone()));
        self.tally.count(outcome);

        if let (Some(published), Some(verdict)) = (&table.published, &table.verdict) {
            let (change, last) = match status {
                // What is left of it after another has claimed its evidence would describe it badly.
                Status::Merged(_) => (Change::Merged, Incident { updated_at: now, ..published.clone() }),
                Status::Withdrawn => (Change::Withdrawn, table.incident(now, &self.rules)?),
                Status::Active | Status::Ended => (Change::Ended, table.incident(now, &self.rules)?),
            };
            let (start, end) = (last.interval.start(), verdict.end.max(last.interval.start()));
            if outcome == Outcome::Incident {
                self.past_claims
                    .extend(table.claim(Some(end)).map(|claim| (claim, now + MIN_CLAIM.max(end - start))));
            }
            self.publish(change, Incident { status, interval: Interval::between(start, end), ..last });
        }
        Some(table)
    }

    /// An id that is the same whenever the input is: the day, and a hash of what opened the table.
    fn new_id(&self, now: Timestamp, cause: &[&str]) -> TableId {
        let time = now.to_string();
        let bytes = cause.iter().copied().chain([time.as_str()]).flat_map(|part| part.bytes().chain([0]));
        // FNV-1a, which unlike the standard hasher is the same in every release.
        let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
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
