//! How far each file of a watched folder has been read. This is the feed's cursor.

use std::collections::{BTreeMap, HashSet};

use aws_lc_rs::digest;
use serde::{Deserialize, Serialize};

use super::listing::{Listed, Stamp};

/// The cursor is written with every delivery, so it names no more files than this: about 150 kB.
const MAX_MARKS: usize = 1000;
/// Files that have changed this shortly before the newest stay named however many they are: one that is still being
/// copied in has a time from among them.
const RECENT_NANOS: i64 = 600_000_000_000;

/// What has been taken from one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Mark {
    /// The file as it was then.
    pub(super) stamp: Stamp,
    /// Whether there is nothing more to do unless it changes.
    pub(super) is_done: bool,
    pub(super) lacks_only_last_line: bool,
    /// The end of the last whole line that was read,
    pub(super) offset: u64,
    /// and a fingerprint of what came before that, which tells a file that has grown from one that was replaced.
    pub(super) context: u64,
    pub(super) has_grown: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Ledger {
    /// Every file that has not changed after this has been read.
    pub(super) horizon: i64,
    marks: BTreeMap<u64, Mark>,
}

impl Ledger {
    pub(super) fn of(cursor: Option<&str>) -> Self {
        let fresh = || Self { horizon: i64::MIN, ..Self::default() };
        cursor.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(fresh)
    }

    pub(super) fn cursor(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }

    pub(super) fn mark(&self, file: &Listed) -> Option<&Mark> {
        self.marks.get(&file.key)
    }

    pub(super) fn has_read(&self, file: &Listed) -> bool {
        self.mark(file).is_some_and(|mark| mark.is_done && mark.stamp == file.stamp)
    }

    pub(super) fn note(&mut self, file: &Listed, mark: Mark) {
        self.marks.insert(file.key, mark);
    }

    /// Forgets the files that have gone. If all have, a share is more likely unmounted than emptied.
    pub(super) fn keep_only(&mut self, files: &[Listed]) {
        let present: HashSet<u64> = files.iter().map(|file| file.key).collect();
        self.marks.retain(|key, _| present.is_empty() || present.contains(key));
    }

    /// Puts the oldest files behind the horizon, which passes none of the `pending` that is still unread.
    pub(super) fn shorten(&mut self, pending: &[Listed]) {
        let mut times: Vec<i64> = self.marks.values().map(|mark| mark.stamp.changed).collect();
        times.sort_unstable_by(|a, b| b.cmp(a));
        let (Some(newest), Some(&surplus)) = (times.first(), times.get(MAX_MARKS)) else { return };
        let unread = pending
            .iter()
            .filter(|file| !self.has_read(file))
            .map(|file| file.stamp.changed.saturating_sub(1));
        self.horizon =
            unread.fold(surplus.min(newest.saturating_sub(RECENT_NANOS)), i64::min).max(self.horizon);
        self.marks.retain(|_, mark| mark.stamp.changed > self.horizon);
    }
}

/// The same in every version, since it is stored.
pub(super) fn fingerprint(bytes: &[u8]) -> u64 {
    digest::digest(&digest::SHA256, bytes).as_ref().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cursor_stays_short_and_its_horizon_passes_no_unread_file() {
        let file = |minute: i64| {
            let stamp = Stamp { bytes: 1, changed: minute * 60_000_000_000 };
            Listed { path: Default::default(), key: minute as u64, stamp }
        };
        let (mut ledger, unread) = (Ledger::of(None), [file(500)]);
        for file in (0..3000).filter(|&minute| minute != 500).map(file) {
            ledger.note(&file, Mark { stamp: file.stamp, is_done: true, ..Mark::default() });
        }
        ledger.shorten(&unread);
        assert_eq!((ledger.horizon, ledger.marks.len()), (unread[0].stamp.changed - 1, 2499));
        ledger.shorten(&[]);
        assert_eq!((ledger.horizon, ledger.marks.len()), (file(1999).stamp.changed, MAX_MARKS));
    }
}
