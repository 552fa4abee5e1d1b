//! What the service knows of one agent.

use std::time::Instant;

use roundtable_connectors::live::{FeedHealth, FeedState};
use roundtable_connectors::protocol::{Down, Vitals};
use roundtable_ontology::{Name, SourceFault, Span, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::Sender;

use super::overview::{Reach, SourceHealth};

/// A feed that has never sent anything is missed after this long,
const FIRST_RECORD: Span = Span::hours(1);
/// and one whose rhythm is not known yet after this long, which allows for daily readings.
const ANY_RHYTHM: Span = Span::hours(50);
/// A posted report is old from this age on, and its agent at fault when it has sent only such for this long.
const OLD_REPORT: Span = Span::hours(1);
const KEEPS_SENDING: Span = Span::minutes(10);
/// A connection that has lasted this long is not that of an agent which fails as soon as it has connected.
const STEADY: Span = Span::seconds(5);
/// A remote agent's own words go into a headline, so they are cut to this.
const CAUSE_CHARS: usize = 140;

/// The part that outlives a restart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) reach: Reach,
    pub(super) kind: Option<Name>,
    /// The name of its reports' numbering, and the last number taken in.
    pub(super) stream: Option<Name>,
    pub(super) seq: u64,
    pub(super) fault: Option<SourceFault>,
    /// What its alarm says of the cause.
    pub(super) cause: Option<String>,
}

impl Entry {
    pub(super) fn new(reach: Reach) -> Self {
        Self { reach, kind: None, stream: None, seq: 0, fault: None, cause: None }
    }
}

/// One connection of an agent.
#[derive(Debug)]
pub(super) struct Line {
    /// Tells it from the agent's earlier connections.
    pub(super) number: u64,
    pub(super) send: Sender<Vec<Down>>,
    since: Instant,
    /// Whether it has said hello.
    pub(super) open: bool,
    /// The serial numbers of the last query put to it, and of the last that it has answered.
    pub(super) asked: u64,
    pub(super) answered: u64,
    /// Whether it has sent a numbered report that is still to be acknowledged.
    pub(super) owes_ack: bool,
}

impl Line {
    pub(super) fn new(number: u64, send: Sender<Vec<Down>>) -> Self {
        Self { number, send, since: Instant::now(), open: false, asked: 0, answered: 0, owes_ack: false }
    }
}

#[derive(Debug)]
pub(super) struct Seat {
    pub(super) entry: Entry,
    /// The entry as it is on disk.
    pub(super) stored: Option<Entry>,
    pub(super) line: Option<Line>,
    /// Since when it is disconnected, or left out of the rounds for lagging. Connecting alone does not end that.
    pub(super) away_since: Option<Instant>,
    /// Since when a round is waiting for it.
    pub(super) overdue_since: Option<Instant>,
    pub(super) watermark: Option<Timestamp>,
    pub(super) idle_until: Timestamp,
    pub(super) last_heard: Option<Timestamp>,
    pub(super) reports: u64,
    pub(super) missed_deadlines: u64,
    vitals: Option<Vitals>,
    /// By the service's clock: since when its feed is watched, when that last delivered, and since when it has
    /// posted only old reports.
    watched_since: Option<Timestamp>,
    delivered_at: Option<Timestamp>,
    old_since: Option<Timestamp>,
}

impl Seat {
    pub(super) fn new(entry: Entry, stored: Option<Entry>) -> Self {
        // A feed that was at fault before a restart has had its time to deliver.
        let had_failed = matches!(entry.fault, Some(SourceFault::Silent | SourceFault::Stale));
        Self {
            entry,
            stored,
            line: None,
            away_since: Some(Instant::now()),
            overdue_since: None,
            watermark: None,
            idle_until: Timestamp::MIN,
            last_heard: None,
            reports: 0,
            missed_deadlines: 0,
            vitals: None,
            watched_since: had_failed.then_some(Timestamp::MIN),
            delivered_at: None,
            old_since: None,
        }
    }

    /// Sends on its line. An agent that has let its queue fill up is cut off, and will start afresh.
    pub(super) fn tell(&mut self, messages: Vec<Down>) {
        if self.line.as_ref().is_some_and(|line| line.open && line.send.try_send(messages).is_err()) {
            self.hang_up();
        }
    }

    pub(super) fn hang_up(&mut self) {
        self.line = None;
        self.away_since.get_or_insert_with(Instant::now);
    }

    pub(super) fn set_vitals(&mut self, vitals: Vitals, now: Timestamp) {
        let has_more = |before: &Vitals| vitals.records > before.records || vitals.repeats > before.repeats;
        if self.vitals.as_ref().is_some_and(has_more) {
            self.delivered_at = Some(now);
        }
        self.vitals = Some(vitals);
    }

    /// Notes posted reports, of which the newest has this time.
    pub(super) fn note_posted(&mut self, newest: Timestamp, now: Timestamp) {
        if self.entry.reach == Reach::Posting {
            let vitals = self.vitals.get_or_insert_default();
            vitals.newest_record = vitals.newest_record.max(Some(newest));
            self.delivered_at = Some(now);
            self.old_since = (now - newest > OLD_REPORT).then(|| self.old_since.unwrap_or(now));
        }
    }

    /// What is wrong with it now. What was wrong before a restart stays so until there is news.
    pub(super) fn judge(&mut self, now: Timestamp, absence: Span) -> Option<SourceFault> {
        let known = self.entry.fault;
        if self.entry.reach == Reach::Posting {
            // It speaks only of anomalies, so its silence says nothing.
            let Some(delivered_at) = self.delivered_at else { return known };
            let lasting = |&since: &Timestamp| known.is_some() || delivered_at - since >= KEEPS_SENDING;
            return self.old_since.filter(lasting).map(|_| SourceFault::Stale);
        }
        let has_lasted = |since: Instant, span: Span| since.elapsed().as_secs_f64() > span.as_seconds();
        let steady = self.line.as_ref().filter(|line| has_lasted(line.since, STEADY.min(absence)));
        if steady.is_some_and(|line| line.open) && self.watermark.is_none() {
            // It tells of no progress, so it has nothing to catch up with.
            self.away_since = None;
        }
        let is_connected = steady.is_some() || self.away_since.is_none();
        let long_away = self.away_since.is_some_and(|since| has_lasted(since, absence));
        match &self.vitals {
            _ if !is_connected && long_away => Some(SourceFault::Disconnected),
            _ if !is_connected => known,
            _ if long_away => Some(SourceFault::Lagging),
            None => known.filter(|&fault| fault == SourceFault::Failing),
            Some(_) if self.failing_feed().is_some() => Some(SourceFault::Failing),
            Some(Vitals { newest_record, stale_after, .. }) => {
                let limit =
                    stale_after.unwrap_or(if newest_record.is_some() { ANY_RHYTHM } else { FIRST_RECORD });
                let is_recent = |time: Option<Timestamp>| time.is_some_and(|time| now - time <= limit);
                // Old history is no fault of a feed that has had no time to deliver.
                let is_new = is_recent(Some(*self.watched_since.get_or_insert(now)));
                let fault =
                    if is_recent(self.delivered_at) { SourceFault::Stale } else { SourceFault::Silent };
                (!is_recent(*newest_record) && !is_new).then_some(fault)
            }
        }
    }

    /// Why it is at `fault`, where more can be said.
    pub(super) fn cause(&self, fault: Option<SourceFault>) -> Option<String> {
        fault.filter(|&fault| fault == SourceFault::Failing)?;
        let told = self
            .failing_feed()
            .and_then(|feed| Some(format!("{} (feed {})", feed.cause.as_ref()?, feed.name)));
        let tame = |told: String| told.chars().filter(|char| !char.is_control()).take(CAUSE_CHARS).collect();
        told.map(tame).or_else(|| self.entry.cause.clone())
    }

    /// A feed that keeps failing. After a restart or a reload, one that had failed must first prove that it works.
    fn failing_feed(&self) -> Option<&FeedHealth> {
        let (feeds, had_failed) =
            (&self.vitals.as_ref()?.feeds, self.entry.fault == Some(SourceFault::Failing));
        let unproven = || feeds.iter().find(|feed| had_failed && feed.state != FeedState::Healthy);
        feeds.iter().find(|feed| feed.faulty).or_else(unproven)
    }

    pub(super) fn health(&self, name: &Name, awaited: bool, now: Timestamp) -> SourceHealth {
        let vitals = self.vitals.clone().unwrap_or_default();
        let age = |time: Timestamp| (now - time).as_seconds().max(0.0);
        SourceHealth {
            name: name.clone(),
            kind: self.entry.kind.clone(),
            reach: self.entry.reach,
            connected: self.line.is_some(),
            awaited,
            learning: vitals.learning,
            fault: self.entry.fault,
            cause: self.entry.cause.clone(),
            last_heard: self.last_heard,
            newest_record: vitals.newest_record,
            age_s: vitals.newest_record.map(age),
            lag_s: self.watermark.filter(|&watermark| watermark > Timestamp::MIN).map(age),
            records: vitals.records,
            set_aside: vitals.set_aside,
            backlog: vitals.backlog,
            repeats: vitals.repeats,
            reports: self.reports,
            missed_deadlines: self.missed_deadlines,
            feeds: vitals.feeds,
        }
    }
}
