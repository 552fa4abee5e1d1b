//! An agent in time: which record it is given when.
//!
//! It goes from one round in which it has something to do to the next, exactly as in a replay. A record that comes
//! after its time is given at once. So what the agent raises follows from the batches and the times at which they
//! came, and recovery needs to know no more.

use roundtable_connectors::protocol::Up;
use roundtable_connectors::read;
use roundtable_isa::Agent;
use roundtable_ontology::{Deletion, Downward, Observation, RtData, Span, Timestamp, Upward};
use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::disk::{Batch, Disk};
use super::play::Play;
use super::spool::Mark;
use crate::ServiceError;

/// How far a station has come. It is saved with the agent's snapshot.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Ledger {
    /// The agent's time. It has been given every record of the log from before this.
    pub(super) now: Timestamp,
    /// Up to when the records say that the feed is complete.
    pub(super) complete: Timestamp,
    /// The last batch that was taken in.
    pub(super) batch: i64,
    pub(super) played_until: Timestamp,
    /// The time of the last record of history, and of the first live one.
    pub(super) history_until: Option<Timestamp>,
    pub(super) first_record: Option<Timestamp>,
    pub(super) newest_record: Option<Timestamp>,
    /// Live records, and how many of them were refused for their date.
    pub(super) records: u64,
    pub(super) strays: u64,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            now: Timestamp::MIN,
            complete: Timestamp::MIN,
            batch: 0,
            played_until: Timestamp::MIN,
            history_until: None,
            first_record: None,
            newest_record: None,
            records: 0,
            strays: 0,
        }
    }
}

impl Ledger {
    fn count(&mut self, records: &[Observation]) {
        let records = records.iter().filter(|record| !record.is_deletion());
        self.records += records.clone().count() as u64;
        self.newest_record = self.newest_record.max(records.map(Observation::time).next_back());
    }

    /// The last intervals of history end when the agent is live, but are no news for all that.
    fn is_history(&self, anomaly: &RtData) -> bool {
        let end = anomaly.interval.end_or(self.now);
        Some(anomaly.interval.start()) <= self.history_until
            && self.first_record.is_none_or(|first| first >= end)
    }
}

pub(super) struct Timeline {
    pub(super) agent: Box<dyn Agent>,
    pub(super) ledger: Ledger,
    pub(super) round: Span,
    pub(super) play: Play,
    pub(super) backlog: Backlog,
    /// What the agent has said, but for its progress.
    pub(super) said: Vec<Up>,
}

impl Timeline {
    pub(super) fn new(agent: Box<dyn Agent>, ledger: Ledger, round: Span, play: Play) -> Self {
        Self { agent, ledger, round, play, backlog: Backlog::default(), said: Vec::new() }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { batch: self.ledger.batch, time: self.ledger.now }
    }

    pub(super) fn backlog(&self) -> usize {
        self.backlog.len()
    }

    pub(super) fn clear_backlog(&mut self) {
        self.backlog = Backlog::default();
    }

    /// Takes in a batch of the log. Of one that the ledger covers, only what was still waiting is news.
    pub(super) fn take(&mut self, Batch { id, complete, strays, mut records, .. }: Batch) {
        let is_new = id > self.ledger.batch;
        if is_new {
            self.ledger.count(&records);
            self.ledger.records += strays;
            self.ledger.strays += strays;
            (self.ledger.batch, self.ledger.complete) = (id, self.ledger.complete.max(complete));
        }
        // A deletion does not wait for its time: its post has left the backlog already.
        for record in records.extract_if(.., |record| record.is_deletion()) {
            if is_new && let Observation::Deletion(deletion) = record {
                self.agent.observe(Observation::Deletion(Deletion { time: self.ledger.now, ..deletion }));
            }
        }
        let waiting = records.split_off(records.partition_point(|record| record.time() < self.ledger.now));
        self.backlog.hold(id, waiting);
        if is_new && !records.is_empty() {
            self.give(records);
        }
    }

    /// The end of the next round in which it has something to do.
    pub(super) fn next_round(&self) -> Option<Timestamp> {
        let records = self.backlog.next_time().into_iter().chain(self.play.next_time());
        let records = records.map(|time| time.floor(self.round) + self.round);
        let deadline = self.agent.next_deadline().map(|deadline| deadline.ceil(self.round));
        records.chain(deadline).min().filter(|&end| end < Timestamp::MAX)
    }

    /// Goes one round nearer to `goal`, and says whether there was anything to do. Towards the end of time it stops
    /// after its last work, from where it could still go on.
    pub(super) fn step(&mut self, goal: Timestamp, disk: &Disk) -> Result<bool, ServiceError> {
        let limit = match self.next_round() {
            Some(end) if end <= goal.max(self.ledger.now) => end,
            _ if self.ledger.now < goal && goal < Timestamp::MAX => goal,
            _ => return Ok(false),
        };
        let mut records: Vec<_> = std::iter::from_fn(|| self.play.pop_before(limit)).collect();
        if let Some(last) = records.last() {
            self.ledger.played_until = last.time() + Span::from_millis(1);
            self.ledger.count(&records);
        }
        let pushed = self.backlog.take_before(limit, disk)?;
        if !pushed.is_empty() {
            records.extend(pushed);
            read::sort(&mut records);
        }
        self.ledger.now = self.ledger.now.max(limit);
        self.give(records);
        Ok(true)
    }

    pub(super) fn ask(&mut self, question: &Downward) {
        self.agent.handle(question);
        self.listen();
    }

    fn give(&mut self, records: Vec<Observation>) {
        self.ledger.first_record = self.ledger.first_record.or(records.first().map(Observation::time));
        records.into_iter().for_each(|record| self.agent.observe(record));
        self.agent.advance(self.ledger.now);
        self.listen();
    }

    fn listen(&mut self) {
        while let Some(message) = self.agent.poll_message() {
            match message {
                Upward::Report(report) if report.table.is_none() && self.ledger.is_history(&report) => {}
                Upward::Report(report) => self.said.push(Up::Report { seq: None, report }),
                Upward::NoData(table, reason) => self.said.push(Up::NoData(table, reason)),
                Upward::Level(patch, level) => self.said.push(Up::Level(patch, level)),
                Upward::Progress(_) => {}
            }
        }
    }
}
