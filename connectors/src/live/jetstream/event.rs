//! As much of Jetstream's frames as it takes to resume and to filter.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::POSTS;

pub(super) enum Frame {
    Event(Event),
    /// A notice, by its name.
    Info(String),
    /// The server's last word, by its name.
    Error(String),
}

pub(super) struct Event {
    pub(super) author: String,
    pub(super) number: Option<u64>,
    /// When the server saw it.
    pub(super) time_us: Option<u64>,
    pub(super) subject: Subject,
}

pub(super) enum Subject {
    Post(Record),
    /// A post or an account is gone.
    Deletion,
    /// A post that is not as it should be. The reader will say why.
    Unclear,
    Other,
}

#[derive(Deserialize)]
pub(super) struct Record {
    pub(super) text: String,
    pub(super) langs: Option<Vec<String>>,
}

/// The members of both protocols. One nests a commit in its event, and the other an event in its frame.
#[derive(Deserialize)]
struct Wire<'a> {
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
    commit: Option<&'a RawValue>,
    record: Option<&'a RawValue>,
    account: Option<Account>,
    did: Option<String>,
    seq: Option<u64>,
    time_us: Option<u64>,
    #[serde(rename = "witnessedAt")]
    witnessed_at: Option<String>,
    time: Option<String>,
    collection: Option<String>,
    operation: Option<String>,
    name: Option<String>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Account {
    active: Option<bool>,
}

impl Frame {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let frame: Wire<'_> = serde_json::from_str(text).ok()?;
        let mut event = match frame.payload {
            Some(payload) => serde_json::from_str(payload.get()).ok()?,
            None => frame,
        };
        let Some(author) = event.did.take() else {
            return event.error.map(Self::Error).or(event.name.map(Self::Info));
        };
        let written = event.witnessed_at.as_ref().or(event.time.as_ref());
        let written = || written?.parse::<jiff::Timestamp>().ok()?.as_microsecond().try_into().ok();
        let subject = match event.commit {
            Some(commit) => serde_json::from_str(commit.get()).map_or(Subject::Unclear, |it| subject(&it)),
            None => subject(&event),
        };
        Some(Self::Event(Event {
            author,
            number: event.seq,
            time_us: event.time_us.or_else(written),
            subject,
        }))
    }
}

fn subject(wire: &Wire<'_>) -> Subject {
    if wire.account.as_ref().is_some_and(|account| account.active == Some(false)) {
        Subject::Deletion
    } else if wire.collection.as_deref() != Some(POSTS) {
        Subject::Other
    } else if wire.operation.as_deref() == Some("delete") {
        Subject::Deletion
    } else {
        let record = wire.record.and_then(|record| serde_json::from_str(record.get()).ok());
        record.map_or(Subject::Unclear, Subject::Post)
    }
}

/// Whether the body of a 400 leaves it open that the cursor was at fault.
pub(super) fn may_blame_cursor(body: &[u8]) -> bool {
    body.is_empty() || String::from_utf8_lossy(body).to_lowercase().contains("cursor")
}
