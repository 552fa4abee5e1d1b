//! How a feed is doing.

use roundtable_ontology::{Name, Span, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::Feed;
use crate::clock::wall_clock;

/// Whether a feed works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FeedState {
    /// Its first try is under way.
    #[default]
    Connecting,
    /// It is heard from, whether or not anything is new.
    Healthy,
    /// Its last try has failed.
    Failing,
}

/// How one feed is doing. Times are by its agent's machine, and counts since the feed was started.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct FeedHealth {
    /// Its name within its source.
    pub name: Name,
    /// Its type, such as `poll`.
    #[serde(rename = "type")]
    pub protocol: Name,
    /// Whether it works.
    pub state: FeedState,
    /// Since when it is in that state.
    pub since: Option<Timestamp>,
    /// Whether it has kept failing for so long that its source is at fault.
    pub faulty: bool,
    /// Why it fails, in a few words.
    pub cause: Option<String>,
    /// More on that, or else on what it last skipped. It may quote a record, so a remote agent keeps it back.
    pub detail: Option<String>,
    /// When it tries again, while it fails.
    pub next_try: Option<Timestamp>,
    /// Records that were new.
    pub records: u64,
    /// Records that had come before.
    pub repeats: u64,
    /// Rows, messages and files that could not be used.
    pub skipped: u64,
    /// Polls and connections that failed.
    pub failures: u64,
}

/// Failures in a row. A connection that is only opened and lost again does not end one.
#[derive(Clone, Debug)]
struct Row {
    since: Timestamp,
    failures: u32,
    cause: String,
}

#[derive(Debug)]
struct Status {
    health: FeedHealth,
    row: Option<Row>,
    last_skip: Option<String>,
}

/// Follows one feed's health from any thread. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Monitor {
    status: watch::Sender<Status>,
    fault_after: Span,
}

impl Monitor {
    /// For a feed that is about to connect.
    pub fn new(feed: &Feed) -> Self {
        let (name, protocol) = (feed.name.clone(), feed.protocol.name().into());
        let health = FeedHealth { name, protocol, since: Some(wall_clock()), ..FeedHealth::default() };
        let status = watch::Sender::new(Status { health, row: None, last_skip: None });
        Self { status, fault_after: feed.fault_after }
    }

    /// How the feed is doing now.
    pub fn health(&self) -> FeedHealth {
        let Status { health, row, last_skip } = &*self.status.borrow();
        let lasting = row.as_ref().filter(|row| wall_clock() - row.since >= self.fault_after);
        FeedHealth {
            faulty: lasting.is_some(),
            cause: health.cause.clone().or_else(|| lasting.map(|row| row.cause.clone())),
            detail: health.detail.clone().or_else(|| last_skip.clone()),
            ..health.clone()
        }
    }

    /// The other end has been heard from. If that `is_proof` that the feed works, its failures are forgotten.
    pub(super) fn heard(&self, is_proof: bool) {
        self.status.send_modify(|Status { health, row, .. }| {
            if std::mem::replace(&mut health.state, FeedState::Healthy) != FeedState::Healthy {
                health.since = Some(wall_clock());
                (health.cause, health.detail, health.next_try) = (None, None, None);
            }
            if let Some(Row { failures, .. }) = row.take_if(|_| is_proof) {
                tracing::info!(failures, "the feed works again");
            }
        });
    }

    pub(super) fn failures_in_a_row(&self) -> u32 {
        self.status.borrow().row.as_ref().map_or(0, |row| row.failures)
    }

    pub(super) fn failed(&self, cause: String, detail: String, pause: Span) {
        let now = wall_clock();
        self.status.send_modify(|Status { health, row, .. }| {
            if row.as_ref().is_none_or(|row| row.cause != cause) {
                tracing::warn!(cause = detail, "the feed fails; it keeps trying");
            }
            let (since, before) = row.as_ref().map_or((now, 0), |row| (row.since, row.failures));
            *row = Some(Row { since, failures: before.saturating_add(1), cause: cause.clone() });
            (health.state, health.since, health.next_try) =
                (FeedState::Failing, Some(since), Some(now + pause));
            (health.cause, health.detail) = (Some(cause), Some(detail));
            health.failures += 1;
        });
    }

    pub(super) fn delivered(&self, records: u64, repeats: u64) {
        self.status.send_modify(|status| {
            status.health.records += records;
            status.health.repeats += repeats;
        });
    }

    /// Only the first time is logged, since a feed may skip the same rows at every poll. The log quotes no record.
    pub(super) fn skipped(&self, count: u64, example: String) {
        self.status.send_modify(|status| {
            if status.last_skip.replace(format!("skipped: {example}")).is_none() {
                tracing::warn!(count, "the feed skips what it cannot use; `check --connect` shows why");
            }
            status.health.skipped += count;
        });
    }
}
