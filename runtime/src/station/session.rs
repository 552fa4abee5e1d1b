//! One connection to the service: what was asked on it, and what has been told.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use roundtable_connectors::protocol::{Up, Vitals};
use roundtable_ontology::{Area, Downward, Progress, Query, Span, TableId, Timestamp};
use tokio::sync::mpsc::Sender;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::oneshot;

use super::timeline::Timeline;

/// Messages go in batches of at most this many, so that the core is not kept from others.
const BATCH: usize = 512;
/// A service that leaves this many messages unread is not reading.
const MAX_UNSENT: usize = 1_000_000;
/// Vitals are looked at this often, and sent at least this often.
const CHECK: Duration = Duration::from_secs(1);
const REPEAT: Duration = Duration::from_secs(5);
/// Under the data clock hours pass in a second. Well before a feed could seem dead, the service hears otherwise.
const CHECK_OF_DATA: Span = Span::minutes(5);
/// Coverage is large, and changes with every new cell.
const COVERAGE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// Hello is said.
    Greeting,
    /// It is welcome, and comes up to the pace before it answers. After a restart it may know less than it did.
    CatchingUp,
    Serving,
}

pub(super) struct Session {
    pub(super) number: u64,
    send: Sender<Vec<Up>>,
    /// Dropping it ends [`Station::attach`](super::Station::attach).
    _held: oneshot::Sender<()>,
    pub(super) stage: Stage,
    pub(super) pace: Timestamp,
    pub(super) questions: VecDeque<Downward>,
    standing: BTreeMap<TableId, Query>,
    pub(super) is_briefed: bool,
    answered: u64,
    pub(super) unsent: VecDeque<Up>,
    progress: Option<Up>,
    /// When vitals were last looked at, with the newest record then; and what was last sent, and when.
    checked: Option<(Instant, Option<Timestamp>)>,
    vitals: Option<(Instant, Vitals)>,
    coverage: Option<(Instant, Vec<Area>)>,
}

impl Session {
    pub(super) fn new(number: u64, send: Sender<Vec<Up>>, held: oneshot::Sender<()>, hello: Up) -> Self {
        Self {
            number,
            send,
            _held: held,
            stage: Stage::Greeting,
            pace: Timestamp::MIN,
            questions: VecDeque::new(),
            standing: BTreeMap::new(),
            is_briefed: false,
            answered: 0,
            unsent: [hello].into(),
            progress: None,
            checked: None,
            vitals: None,
            coverage: None,
        }
    }

    /// Voids all that was asked, and starts with the anomalies that the service lacks.
    pub(super) fn welcome(&mut self, anomalies: Vec<Up>) {
        (self.stage, self.pace, self.answered) = (Stage::CatchingUp, Timestamp::MIN, 0);
        (self.progress, self.checked, self.vitals, self.coverage) = (None, None, None, None);
        self.questions.clear();
        self.standing.clear();
        self.unsent = anomalies.into();
    }

    /// Puts the questions that have come to the agent.
    pub(super) fn answer(&mut self, timeline: &mut Timeline) {
        for question in self.questions.drain(..) {
            timeline.ask(&question);
            match question {
                Downward::Query(query) => {
                    self.answered = self.answered.max(query.serial);
                    self.standing.insert(query.table.clone(), query);
                }
                Downward::Cancel(table) => drop(self.standing.remove(&table)),
                Downward::Watch(brief) => {
                    (self.answered, self.is_briefed) = (self.answered.max(brief.serial), true)
                }
            }
        }
    }

    /// The queries that a new agent must take over.
    pub(super) fn standing(&self) -> impl Iterator<Item = Downward> {
        self.standing.values().cloned().map(Downward::Query)
    }

    pub(super) fn tell_progress(&mut self, watermark: Timestamp, idle_until: Timestamp) {
        let progress = Progress { watermark, answered: self.answered };
        let message = Some(Up::Progress { progress, idle_until: Some(idle_until) });
        if message != self.progress {
            self.unsent.extend(message.clone());
            self.progress = message;
        }
    }

    pub(super) fn wants_vitals(&self, newest_record: Option<Timestamp>) -> bool {
        self.checked.is_none_or(|(at, then)| {
            at.elapsed() >= CHECK || newest_record > then.map(|then| then + CHECK_OF_DATA)
        })
    }

    pub(super) fn tell_vitals(
        &mut self,
        vitals: Vitals,
        coverage: Vec<Area>,
        newest_record: Option<Timestamp>,
    ) {
        let now = Instant::now();
        self.checked = Some((now, newest_record));
        let is_news = |(at, told): &(Instant, Vec<Area>)| {
            (told.is_empty() || now - *at >= COVERAGE) && *told != coverage
        };
        let coverage = self.coverage.as_ref().is_none_or(is_news).then_some(coverage);
        if let Some(coverage) = &coverage {
            self.coverage = Some((now, coverage.clone()));
        }
        if coverage.is_some()
            || self.vitals.as_ref().is_none_or(|(at, told)| *told != vitals || now - *at >= REPEAT)
        {
            self.vitals = Some((now, vitals.clone()));
            self.unsent.push_back(Up::Vitals(Vitals { coverage, ..vitals }));
        }
    }

    /// Sends as much as the link takes, and says whether the connection is still of use.
    pub(super) fn flush(&mut self) -> bool {
        while !self.unsent.is_empty() {
            match self.send.try_reserve() {
                Ok(room) => room.send(self.unsent.drain(..self.unsent.len().min(BATCH)).collect()),
                Err(TrySendError::Full(())) => break,
                Err(TrySendError::Closed(())) => return false,
            }
        }
        self.unsent.len() <= MAX_UNSENT
    }
}
