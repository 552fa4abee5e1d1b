//! Turns messages into records, each once.
//!
//! A record with a time of its own is the same whenever it comes, so the sink knows it again. A bare value is dated
//! by its arrival, and would seem new each time. It is taken only if it is known to be new.

use std::collections::{HashMap, VecDeque};

use flate2::Crc;
use roundtable_ontology::{Observation, Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::subscriber::Message;
use super::topic::Topics;
use crate::clock::wall_clock;
use crate::live::outlet::off_thread;
use crate::live::{Outlet, batch};
use crate::read::{Payload, Reader};

/// So many bare values are known again, beside those of the last batch: more than brokers leave unacknowledged.
const REMEMBERED: usize = 256;
/// A bare value that has waited at the broker for no longer than this may still pass for a present one.
const SHORT_ABSENCE: Span = Span::minutes(2);
/// Nothing marks the messages that have waited, but they come first, and thousands of them take no longer.
const BACKLOG: Span = Span::seconds(10);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    /// All that the session may be subscribed to.
    filters: Vec<String>,
    /// When the broker last had nothing waiting for us.
    heard: Option<Timestamp>,
    /// Checksums of the last bare values, whose acknowledgements may not have got through.
    taken: VecDeque<u32>,
}

pub(super) struct Intake<'a> {
    topics: &'a Topics,
    cursor: Cursor,
    /// A retained value is new to us only at the very first connection.
    is_first: bool,
    /// Until when the messages may have waited long.
    backlog_ends: Timestamp,
    /// The last times given, for as long as they are not past. One sensor has one reading at a time.
    dated: HashMap<String, Timestamp>,
}

impl<'a> Intake<'a> {
    pub(super) fn resume(stored: Option<&str>, is_resumed: bool, topics: &'a Topics) -> Self {
        let cursor: Cursor = stored.and_then(|stored| serde_json::from_str(stored).ok()).unwrap_or_default();
        let now = wall_clock();
        let has_backlog = is_resumed && cursor.heard.is_none_or(|heard| now - heard > SHORT_ABSENCE);
        let backlog_ends = if has_backlog { now + BACKLOG } else { Timestamp::MIN };
        Self { topics, cursor, is_first: stored.is_none(), backlog_ends, dated: HashMap::new() }
    }

    /// What the session was subscribed to under earlier settings.
    pub(super) fn dropped_filters(&self) -> Vec<String> {
        self.cursor.filters.iter().filter(|filter| !self.topics.filters().contains(filter)).cloned().collect()
    }

    pub(super) fn cursor(&mut self, is_subscribed: bool) -> Option<String> {
        let dropped = if is_subscribed { Vec::new() } else { self.dropped_filters() };
        self.cursor.filters = [self.topics.filters(), &dropped].concat();
        self.cursor.heard = Some(wall_clock()).filter(|&now| now > self.backlog_ends).or(self.cursor.heard);
        serde_json::to_string(&self.cursor).ok()
    }

    /// Each payload is a document of its own. One that cannot be read is counted, and spoils no other.
    pub(super) async fn read(&mut self, messages: Vec<Message>, outlet: &mut Outlet<'_>) -> Vec<Observation> {
        let (reader, room) = (outlet.reader(), messages.len().max(REMEMBERED));
        let first = messages.first().map_or(Timestamp::MIN, |message| message.arrived);
        self.dated.retain(|_, time| *time >= first);
        let mut records = Vec::new();
        for message in messages {
            let read = match self.open(&message, &reader) {
                Ok(Some(payload)) => match off_thread(move || payload.read()).await {
                    Ok(read) => read.map_err(|error| error.to_string()),
                    Err(failure) => Err(failure.to_string()),
                },
                Ok(None) => continue,
                Err(reason) => Err(reason),
            };
            match read {
                Ok((read, summary)) => {
                    outlet.account(&summary);
                    records.extend(read);
                }
                Err(reason) if message.topic.is_empty() => outlet.skip(&reason),
                Err(reason) => outlet.skip(&format!("{}: {reason}", message.topic)),
            }
        }
        self.cursor.taken.drain(..self.cursor.taken.len().saturating_sub(room));
        records
    }

    /// The payload, unless it holds nothing new.
    fn open(&mut self, message: &Message, reader: &Reader) -> Result<Option<Payload>, String> {
        let bytes = message.payload.as_ref().ok_or_else(batch::too_large)?;
        let payload = reader.payload(bytes, self.topics.sensor(&message.topic));
        if !payload.is_undated() {
            return Ok(Some(payload));
        }
        let checksum = checksum(message, bytes);
        if (message.is_retained && !self.is_first)
            || (message.is_redelivered && self.cursor.taken.contains(&checksum))
        {
            return Ok(None);
        } else if message.arrived <= self.backlog_ends {
            return Err("the value has no time, and may have waited long at the broker".to_owned());
        }
        self.cursor.taken.extend(message.packet_id.map(|_| checksum));
        let last = self.dated.entry(message.topic.clone()).or_insert(Timestamp::MIN);
        *last = message.arrived.max(*last + Span::from_millis(1));
        Ok(Some(payload.dated(*last)))
    }
}

/// A message that is sent again keeps its id.
fn checksum(message: &Message, payload: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(&message.packet_id.unwrap_or(0).to_be_bytes());
    crc.update(message.topic.as_bytes());
    crc.update(payload);
    crc.sum()
}
