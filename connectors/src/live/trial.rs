//! One try of a feed, which stores nothing and says what came back.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, ready};
use roundtable_ontology::{Name, Observation, Timestamp};
use tokio::time::{Instant, sleep};

use super::{Failure, Feed, FeedState, Monitor, Outlet, Setup, Sink};
use crate::read::{FileSummary, Reader};

/// A stream that has nothing to say is listened to for this long.
const LISTEN: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// A poll of many parts is cut short after so many time-outs.
const MAX_TIMEOUTS: u32 = 5;
/// Enough of any list to see a pattern in it.
const MAX_LISTED: usize = 10;

/// What came back from one try of a feed. All of it is safe to print.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trial {
    /// Why it failed.
    pub failure: Option<String>,
    /// What to do about that.
    pub remedy: Option<&'static str>,
    /// What the connector and the reader have to say, such as the answer's status.
    pub remarks: Vec<String>,
    /// The formats that were recognised.
    pub formats: BTreeSet<&'static str>,
    /// How many records came.
    pub records: u64,
    /// The time of the newest.
    pub newest: Option<Timestamp>,
    /// Rows, messages and files that could not be used, but for the readings of unknown sensors.
    pub skipped: u64,
    /// Why, for the first few.
    pub examples: Vec<String>,
    /// Readings of sensors with no position.
    pub unplaced_readings: u64,
    /// The first few of those sensors.
    pub unplaced: BTreeSet<Name>,
}

impl Trial {
    pub(super) fn account(&mut self, summary: &FileSummary) {
        self.formats.extend(Some(summary.format).filter(|format| !format.is_empty()));
        summary.notes.iter().for_each(|note| self.remark(note.clone()));
        let bad = summary.skipped.saturating_sub(summary.unplaced_readings);
        self.skipped += bad;
        let room = if bad > 0 { MAX_LISTED.saturating_sub(self.examples.len()) } else { 0 };
        self.examples.extend(summary.examples.iter().take(room).map(ToString::to_string));
        self.unplaced_readings += summary.unplaced_readings;
        let room = MAX_LISTED.saturating_sub(self.unplaced.len());
        self.unplaced.extend(summary.unplaced.iter().take(room).cloned());
    }

    pub(super) fn skip(&mut self, reason: &str) {
        self.skipped += 1;
        self.examples.extend((self.examples.len() < MAX_LISTED).then(|| reason.to_owned()));
    }

    pub(super) fn remark(&mut self, remark: String) {
        if self.remarks.len() < MAX_LISTED && !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    pub(super) fn take(&mut self, records: &[Observation]) {
        let records = records.iter().filter(|record| !record.is_deletion());
        self.records += records.clone().count() as u64;
        self.newest = self.newest.max(records.map(Observation::time).max());
    }
}

impl Feed {
    /// Makes one poll, or listens to a stream for a moment, as a feed with no cursor would.
    pub async fn try_once(&self, reader: Reader) -> Trial {
        let (setup, monitor, sink) = (Setup::new(self, true), Monitor::new(self), Nowhere(reader));
        let mut outlet = Outlet::new(&sink, &monitor, &setup, None);
        let outcome = async {
            let mut connector = self.protocol.settings().connector(&setup)?;
            let is_stream = connector.pauses().every.is_none();
            tokio::select! {
                outcome = connector.attempt(&mut outlet) => outcome,
                outcome = enough(&monitor, is_stream, setup.timeout) => outcome,
            }
        };
        let failure = outcome.await.err();
        let mut trial = outlet.trial.unwrap_or_default();
        trial.remedy = failure.as_ref().and_then(Failure::remedy);
        trial.failure = failure.map(|failure| failure.to_string());
        if trial.failure.is_none() && trial.records == 0 && trial.skipped + trial.unplaced_readings > 0 {
            trial.failure = Some("nothing that came can be used".to_owned());
        }
        for text in trial.failure.iter_mut().chain(&mut trial.remarks).chain(&mut trial.examples) {
            *text = setup.showable(text);
        }
        trial.unplaced = trial.unplaced.iter().map(|name| setup.showable(name).into()).collect();
        trial
    }
}

/// Ends when a session has shown what it can.
async fn enough(monitor: &Monitor, is_stream: bool, timeout: Duration) -> Result<(), Failure> {
    let (began, mut heard_at) = (Instant::now(), None);
    while began.elapsed() < timeout * MAX_TIMEOUTS {
        sleep(LOOK_EVERY).await;
        let health = monitor.health();
        if health.state == FeedState::Healthy {
            let listened = heard_at.get_or_insert_with(Instant::now).elapsed();
            if is_stream && (health.records > 0 || listened >= LISTEN) {
                break;
            }
        }
    }
    heard_at.map(drop).ok_or(Failure::Stalled)
}

struct Nowhere(Reader);

impl Sink for Nowhere {
    fn reader(&self) -> Reader {
        self.0.clone()
    }

    fn cursor(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>> {
        Box::pin(ready(Ok(None)))
    }

    fn store(&self, _: Vec<Observation>, _: Option<String>) -> LocalBoxFuture<'_, Result<u64, String>> {
        Box::pin(ready(Ok(0)))
    }
}
