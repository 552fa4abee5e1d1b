//! Records whose time has not come. All are in the log; the first few are in memory too.

use std::collections::{BTreeMap, VecDeque};

use roundtable_ontology::{Observation, Timestamp};

use super::disk::{Batch, Disk};
use crate::ServiceError;

/// So many records are kept in memory, which spares a live feed any reading back: some tens of megabytes.
const IN_MEMORY: usize = 200_000;

#[derive(Default)]
pub(super) struct Backlog {
    /// What is left of each batch, by the time of its next record and by its id. `None` is left on disk.
    batches: BTreeMap<(Timestamp, i64), Option<VecDeque<Observation>>>,
    len: usize,
}

impl Backlog {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn next_time(&self) -> Option<Timestamp> {
        self.batches.keys().next().map(|&(time, _)| time)
    }

    /// Holds the later records of a batch.
    pub(super) fn hold(&mut self, id: i64, records: Vec<Observation>) {
        let Some(first) = records.first().map(Observation::time) else { return };
        self.len += records.len();
        self.batches.insert((first, id), (self.len <= IN_MEMORY).then(|| records.into()));
    }

    /// Drops some of the records of a batch that are still waiting. The log must drop the same.
    pub(super) fn remove(&mut self, batch: &Batch, is_unwanted: impl Fn(&Observation) -> bool) {
        let Some((first, id)) = self.batches.keys().copied().find(|&(_, id)| id == batch.id) else { return };
        let waiting = &batch.records[batch.records.partition_point(|record| record.time() < first)..];
        self.batches.remove(&(first, id));
        self.len -= waiting.len();
        self.hold(id, waiting.iter().filter(|record| !is_unwanted(record)).cloned().collect());
    }

    /// Takes out every record from before `limit`.
    pub(super) fn take_before(
        &mut self,
        limit: Timestamp,
        disk: &Disk,
    ) -> Result<Vec<Observation>, ServiceError> {
        let mut taken = Vec::new();
        while let Some(entry) = self.batches.first_entry().filter(|entry| entry.key().0 < limit) {
            let ((first, id), records) = entry.remove_entry();
            let mut records = match records {
                Some(records) => records,
                None => disk.batch(id)?.records.into_iter().filter(|record| record.time() >= first).collect(),
            };
            taken.extend(records.drain(..records.partition_point(|record| record.time() < limit)));
            if let Some(next) = records.front().map(Observation::time) {
                self.batches.insert((next, id), Some(records));
            }
        }
        self.len -= taken.len();
        Ok(taken)
    }
}
