//! How far each timeline has been read, by the ids that the instance gives statuses as they reach it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::Timeline;
use crate::clock::wall_clock;

/// Before every id.
const BEGINNING: &str = "0";
/// Mastodon's ids are milliseconds since 1970 above so many other bits. Other servers' need not be.
const TIME_SHIFT: u32 = 16;
/// The start of 2017, in which Mastodon took up those ids.
const FIRST_TIME_MS: u64 = 1_483_228_800_000;
/// Statuses reach the stream by way of queues, and so a little out of order.
const REWIND_MS: u64 = 30_000;
/// An id further ahead is wrong, and would hide every gap from then on.
const CLOCK_SKEW_MS: u64 = 600_000;
/// Longer than those of any server.
const MAX_ID_BYTES: usize = 64;

/// The newest id of each timeline, or none before its first reading.
pub(super) struct Position(BTreeMap<String, Option<String>>);

impl Position {
    pub(super) fn resume(cursor: Option<&str>, timelines: &[Timeline]) -> Self {
        let mut stored: BTreeMap<String, Option<String>> =
            cursor.and_then(|cursor| serde_json::from_str(cursor).ok()).unwrap_or_default();
        let entry = |name: String| stored.remove_entry(&name).unwrap_or((name, None));
        let names: BTreeSet<_> = timelines.iter().map(Timeline::to_string).collect();
        Self(names.into_iter().map(entry).collect())
    }

    pub(super) fn cursor(&self) -> Option<String> {
        serde_json::to_string(&self.0).ok()
    }

    /// The id after which its gap starts.
    pub(super) fn start(&self, timeline: &Timeline) -> Option<String> {
        let id = self.0.get(&timeline.to_string())?.as_ref()?;
        Some(time_ms(id).map_or_else(|| id.clone(), |ms| ((ms - REWIND_MS) << TIME_SHIFT).to_string()))
    }

    /// One timeline's pages have been read up to this id, or were empty.
    pub(super) fn reach(&mut self, timeline: &Timeline, id: Option<&str>) {
        advance(self.0.entry(timeline.to_string()).or_default(), id.unwrap_or(BEGINNING));
    }

    /// The stream has brought this id. It carries all timelines, so the quiet ones are read up to there too.
    pub(super) fn pass(&mut self, id: &str) {
        self.0.values_mut().for_each(|newest| advance(newest, id));
    }
}

fn advance(newest: &mut Option<String>, id: &str) {
    if newest.as_deref().is_none_or(|newest| is_later(id, newest)) {
        *newest = Some(id.to_owned());
    }
}

/// Ids are text, and ordered by their length first.
pub(super) fn is_later(id: &str, other: &str) -> bool {
    (id.len(), id) > (other.len(), other)
}

/// The id of a status, if a gap can be measured from it.
pub(super) fn id_of(status: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Status {
        id: String,
    }

    let Status { id } = serde_json::from_str(status).ok()?;
    let is_ahead = time_ms(&id).is_some_and(|ms| ms > wall_clock().millis().unsigned_abs() + CLOCK_SKEW_MS);
    let is_id = (1..=MAX_ID_BYTES).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (is_id && !is_ahead).then_some(id)
}

fn time_ms(id: &str) -> Option<u64> {
    Some(id.parse::<u64>().ok()? >> TIME_SHIFT).filter(|&ms| ms >= FIRST_TIME_MS)
}
