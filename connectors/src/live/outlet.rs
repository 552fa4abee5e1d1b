//! Where a connector puts what it has fetched.

use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, ready};
use roundtable_ontology::{Observation, Sensor};

use super::{Failure, Monitor, Setup, Trial};
use crate::read::{FileSummary, Reader};

/// A connection that has lasted this long is not one that fails as soon as it is open.
const STEADY: Duration = Duration::from_secs(10);

/// Keeps one feed's records and its cursor. The errors say why it cannot.
pub trait Sink {
    /// How the source's records are read now.
    fn reader(&self) -> Reader;

    /// The cursor that was last stored.
    fn cursor(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>>;

    /// Stores the records and any new cursor, both or neither, and says how many of the records were repeats. It
    /// waits while too many are waiting already.
    fn store(
        &self,
        records: Vec<Observation>,
        cursor: Option<String>,
    ) -> LocalBoxFuture<'_, Result<u64, String>>;

    /// Learns where sensors are, from a feed that knows. A sink that has no use for that need do nothing.
    fn place(&self, _sensors: Vec<Sensor>) -> LocalBoxFuture<'_, Result<(), String>> {
        Box::pin(ready(Ok(())))
    }
}

/// A connector's view of the frame, for one session.
pub(super) struct Outlet<'a> {
    sink: &'a dyn Sink,
    monitor: &'a Monitor,
    setup: &'a Setup<'a>,
    cursor: Option<String>,
    began: Instant,
    /// What a trial will report.
    pub(super) trial: Option<Trial>,
}

impl<'a> Outlet<'a> {
    pub(super) fn new(
        sink: &'a dyn Sink,
        monitor: &'a Monitor,
        setup: &'a Setup<'a>,
        cursor: Option<String>,
    ) -> Self {
        Self {
            sink,
            monitor,
            setup,
            cursor,
            began: Instant::now(),
            trial: setup.is_trial.then(Trial::default),
        }
    }

    /// The cursor as it was last delivered. It survives a restart.
    pub(super) fn cursor(&self) -> Option<&str> {
        self.cursor.as_deref()
    }

    /// How the source's records are read.
    pub(super) fn reader(&self) -> Reader {
        self.sink.reader()
    }

    /// The records in a body or a message, in any format that the source takes. Skipped rows are accounted for.
    pub(super) async fn read(&mut self, bytes: &[u8]) -> Result<Vec<Observation>, Failure> {
        let (reader, bytes) = (self.reader(), bytes.to_vec());
        let read = off_thread(move || reader.body(&bytes)).await?;
        let (records, summary) = read.map_err(|error| Failure::Garbage(error.to_string()))?;
        self.account(&summary);
        Ok(records)
    }

    /// Accounts for rows that the connector has had read by itself.
    pub(super) fn account(&mut self, summary: &FileSummary) {
        if let Some(example) = summary.examples.first() {
            self.monitor.skipped(summary.skipped, self.setup.showable(&example.to_string()));
        }
        self.trial.iter_mut().for_each(|trial| trial.account(summary));
    }

    /// Counts a message or a file that cannot be used, and is no reason to give up the rest.
    pub(super) fn skip(&mut self, reason: &str) {
        self.monitor.skipped(1, self.setup.showable(reason));
        self.trial.iter_mut().for_each(|trial| trial.skip(reason));
    }

    /// Says something of the session, such as the answer's status, to whoever tries the feed.
    pub(super) fn remark(&mut self, remark: impl Into<String>) {
        if let Some(trial) = &mut self.trial {
            trial.remark(remark.into());
        }
    }

    /// Stores records, and the cursor from which to go on after them; `None` keeps the old one. Both are on disk
    /// when it returns, and repeats are removed behind it.
    pub(super) async fn deliver(
        &mut self,
        records: Vec<Observation>,
        cursor: Option<String>,
    ) -> Result<(), Failure> {
        let count = records.iter().filter(|record| !record.is_deletion()).count() as u64;
        let cursor = cursor.filter(|new| Some(new) != self.cursor.as_ref());
        self.trial.iter_mut().for_each(|trial| trial.take(&records));
        let mut repeats = 0;
        if !records.is_empty() || cursor.is_some() {
            repeats = self.sink.store(records, cursor.clone()).await.map_err(Failure::Storage)?;
        }
        self.cursor = cursor.or(self.cursor.take());
        self.monitor.delivered(count.saturating_sub(repeats), repeats);
        self.monitor.heard(count > repeats || self.began.elapsed() >= STEADY);
        Ok(())
    }

    /// Tells the agent where sensors are, before their readings come.
    pub(super) async fn place(&mut self, sensors: Vec<Sensor>) -> Result<(), Failure> {
        self.sink.place(sensors).await.map_err(Failure::Storage)
    }

    /// It is connected and has been heard from, though nothing is new.
    pub(super) fn alive(&mut self) {
        self.monitor.heard(self.began.elapsed() >= STEADY);
    }
}

/// Does slow work where it holds up no other feed. A reader that panics fails only this session.
pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Failure::Garbage("reading it has failed".to_owned()))
}
