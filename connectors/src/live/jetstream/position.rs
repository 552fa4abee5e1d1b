//! How far the stream has been read. A sequence number is exact, but only on the host that gave it. A time is
//! rough, and holds anywhere.

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

/// Events come a little out of order, and hosts see them at slightly different times. Bluesky advises going back
/// "a few seconds".
const REWIND_US: u64 = 5_000_000;
/// The server takes a cursor from this value on for a time, and any below it for a number.
const FIRST_TIME_US: u64 = 1_000_000_000_000_000;
/// A time further ahead is wrong, and would make every resume skip what it missed.
const CLOCK_SKEW: Span = Span::minutes(10);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Start {
    Number(u64),
    Time(u64),
    Live,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Position {
    time_us: Option<u64>,
    seq: Option<u64>,
    /// Whose number that is.
    host: Option<String>,
}

impl Position {
    /// For a connection on which `host` numbers the events, if any does.
    pub(super) fn resume(cursor: Option<&str>, host: Option<&str>) -> Self {
        let stored: Self = cursor.and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_default();
        let seq = stored.seq.filter(|_| host.is_some() && stored.host.as_deref() == host);
        Self { time_us: stored.time_us, seq, host: host.map(str::to_owned) }
    }

    pub(super) fn cursor(&self) -> Option<String> {
        self.time_us.or(self.seq).and_then(|_| serde_json::to_string(self).ok())
    }

    pub(super) fn start(&self) -> Start {
        let rewound = |time_us: u64| Start::Time(time_us.saturating_sub(REWIND_US).max(FIRST_TIME_US));
        self.seq.map(Start::Number).or(self.time_us.map(rewound)).unwrap_or(Start::Live)
    }

    /// The server will not start there, so the next best will be tried.
    pub(super) fn give_up(&mut self, start: Start) {
        self.seq = None;
        self.time_us.take_if(|_| matches!(start, Start::Time(_)));
    }

    /// Whether there was one.
    pub(super) fn forget_number(&mut self) -> bool {
        self.seq.take().is_some()
    }

    /// Takes our own clock for the position, if no event has given one.
    pub(super) fn assume(&mut self, now: Timestamp) {
        self.time_us.get_or_insert(micros(now));
    }

    pub(super) fn pass(&mut self, number: Option<u64>, time_us: Option<u64>, now: Timestamp) {
        self.seq = number.filter(|&number| number < FIRST_TIME_US && self.host.is_some()).or(self.seq);
        let believable = FIRST_TIME_US..=micros(now + CLOCK_SKEW);
        self.time_us = self.time_us.max(time_us.filter(|time_us| believable.contains(time_us)));
    }
}

fn micros(time: Timestamp) -> u64 {
    u64::try_from(time.millis()).unwrap_or(0).saturating_mul(1000)
}
