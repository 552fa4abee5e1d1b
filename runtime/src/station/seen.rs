//! The records that have come before, so that each counts once however often it is fetched or pushed.
//!
//! A record is known by what it is about, not by what it says. So of a reading and its correction the first stands:
//! it may have been judged already, and what was announced is never rewritten.
//!
//! Fingerprints are kept in two generations. When the younger is full the older goes, and one that is met again
//! moves to the younger, so a record that a feed keeps listing is never forgotten.

use std::collections::HashSet;

use aws_lc_rs::digest;
use roundtable_ontology::{Deleted, Observation};
use rusqlite::{Connection, params};

use crate::ServiceError;

/// Four hours of 2,000 vehicles that report twice a minute. Both generations take 40 MB of memory at most.
const GENERATION: usize = 1_000_000;

pub(super) struct Seen {
    capacity: usize,
    generation: i64,
    younger: HashSet<u64>,
    older: HashSet<u64>,
    /// Those of the younger that are not on disk yet.
    unsaved: Vec<u64>,
}

impl Seen {
    pub(super) fn open(disk: &Connection) -> Result<Self, ServiceError> {
        let generation =
            disk.query_row("SELECT coalesce(max(generation), 0) FROM seen", [], |row| row.get(0))?;
        let mut select = disk.prepare("SELECT fingerprints FROM seen WHERE generation = ?")?;
        let mut load = |generation: i64| {
            let mut all = HashSet::new();
            for bytes in select.query_map([generation], |row| row.get::<_, Vec<u8>>(0))? {
                all.extend(bytes?.as_chunks().0.iter().copied().map(u64::from_le_bytes));
            }
            Ok::<_, ServiceError>(all)
        };
        let (younger, older) = (load(generation)?, load(generation - 1)?);
        Ok(Self { capacity: GENERATION, generation, younger, older, unsaved: Vec::new() })
    }

    /// Whether it comes for the first time. From now on it is known.
    pub(super) fn is_new(&mut self, record: &Observation) -> bool {
        self.note(fingerprint(record))
    }

    /// The same for one that is refused for its date. It is still new when its time has come.
    pub(super) fn is_new_stray(&mut self, record: &Observation) -> bool {
        self.note(!fingerprint(record))
    }

    /// Writes what it has learnt since it was last settled, in the transaction that stores those records.
    pub(super) fn write(&self, transaction: &Connection) -> Result<(), ServiceError> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        let bytes: Vec<u8> = self.unsaved.iter().flat_map(|fingerprint| fingerprint.to_le_bytes()).collect();
        transaction
            .prepare_cached("DELETE FROM seen WHERE generation < ?")?
            .execute([self.generation - 1])?;
        let mut insert =
            transaction.prepare_cached("INSERT INTO seen (generation, fingerprints) VALUES (?, ?)")?;
        insert.execute(params![self.generation, bytes])?;
        Ok(())
    }

    /// Keeps what it has learnt if that was stored. Otherwise those records must be taken when they come again.
    pub(super) fn settle(&mut self, is_stored: bool) {
        for fingerprint in std::mem::take(&mut self.unsaved).iter().filter(|_| !is_stored) {
            self.younger.remove(fingerprint);
        }
        if self.younger.len() >= self.capacity {
            (self.older, self.generation) = (std::mem::take(&mut self.younger), self.generation + 1);
        }
    }

    pub(super) fn clear(&mut self, disk: &Connection) -> Result<(), ServiceError> {
        disk.execute("DELETE FROM seen", [])?;
        *self = Self::open(disk)?;
        Ok(())
    }

    fn note(&mut self, fingerprint: u64) -> bool {
        let is_unknown = self.younger.insert(fingerprint);
        self.unsaved.extend(is_unknown.then_some(fingerprint));
        is_unknown && !self.older.contains(&fingerprint)
    }
}

/// With 64 bits, one new record in ten million million is taken for a repeat.
fn fingerprint(record: &Observation) -> u64 {
    let identity = match record {
        Observation::Reading(reading) => postcard::to_stdvec(&('r', &reading.sensor, reading.time)),
        Observation::Position(position) => postcard::to_stdvec(&('v', &position.vehicle, position.time)),
        Observation::Delay(delay) => postcard::to_stdvec(&('t', &delay.trip, &delay.vehicle, delay.time)),
        Observation::Post(post) => postcard::to_stdvec(&('p', &post.id, &post.author)),
        // An account may come back, and go again.
        Observation::Deletion(it) if it.of == Deleted::Author => postcard::to_stdvec(&('u', &it.id, it.time)),
        Observation::Deletion(deletion) => postcard::to_stdvec(&('d', &deletion.id)),
        // An index may list one alert in parts, and its agent knows what replaces what.
        Observation::Alert(alert) => postcard::to_stdvec(&('a', alert)),
    };
    let hash = digest::digest(&digest::SHA256, &identity.unwrap_or_default());
    hash.as_ref().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::{Reading, Timestamp};

    use super::super::disk::Disk;
    use super::*;

    #[test]
    fn memory_is_bounded_and_what_keeps_coming_is_never_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let Disk(disk) = Disk::open(&folder.path().join("a.db")).unwrap();
        let reading = |time| {
            Observation::Reading(Reading {
                time: Timestamp::from_millis(time),
                sensor: "s".into(),
                value: 0.0,
            })
        };
        let open = || Seen { capacity: 10, ..Seen::open(&disk).unwrap() };
        let mut seen = open();
        for time in 1..100 {
            let news = [0, time, time].map(|time| seen.is_new(&reading(time)));
            assert_eq!(news, [time == 1, true, false]);
            seen.write(&disk).unwrap();
            seen.settle(true);
            if time % 7 == 0 {
                seen = open();
            }
        }
        assert_eq!([1, 90].map(|time| open().is_new(&reading(time))), [true, false]);
        let bytes: i64 =
            disk.query_row("SELECT sum(length(fingerprints)) FROM seen", [], |row| row.get(0)).unwrap();
        assert!(bytes <= 2 * 12 * 8, "{bytes}");
    }
}
