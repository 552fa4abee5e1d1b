//! The batches that a snapshot has replaced leave the log a few at a time.
//!
//! They are overwritten, which costs about as much as it did to store them. Five minutes of a heavy feed are
//! gigabytes, and in one go that would keep the agent from answering for longer than a table waits.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::disk::Disk;
use super::timeline::Ledger;
use crate::ServiceError;

/// A step ends with the batch that reaches this. It takes some tens of milliseconds.
const STEP_BYTES: usize = 4 << 20;
/// The pause after a step is so many times as long as the step.
const PAUSE: u32 = 4;
/// A step that has failed is tried again this much later.
const RETRY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Shredder {
    /// The id and the size of each batch that is still to go.
    covered: VecDeque<(i64, usize)>,
    resting_until: Option<Instant>,
}

impl Shredder {
    /// Goes on with what the stored snapshot covers.
    pub(super) fn open(disk: &Disk) -> Result<Self, ServiceError> {
        disk.ledger()?.map_or(Ok(Self::default()), |ledger| Self::behind(&ledger, disk))
    }

    /// Stores a snapshot, with the first step in the same commit. For most feeds there is no second.
    pub(super) fn save(disk: &mut Disk, ledger: &Ledger, snapshot: &[u8]) -> Result<Self, ServiceError> {
        let mut shredder = Self::behind(ledger, disk)?;
        shredder.take_step(|batches| disk.save(ledger, snapshot, batches))?;
        Ok(shredder)
    }

    pub(super) fn is_done(&self) -> bool {
        self.covered.is_empty()
    }

    pub(super) fn is_due(&self) -> bool {
        !self.is_done() && self.resting_until.is_none_or(|until| until <= Instant::now())
    }

    /// Deletes the next few batches, and returns their ids.
    pub(super) fn step(&mut self, disk: &mut Disk) -> Result<Vec<i64>, ServiceError> {
        let began = Instant::now();
        let gone = self.take_step(|batches| disk.delete(batches));
        let pause = if gone.is_ok() { began.elapsed() * PAUSE } else { RETRY };
        self.resting_until = Some(Instant::now() + pause);
        gone
    }

    fn behind(ledger: &Ledger, disk: &Disk) -> Result<Self, ServiceError> {
        Ok(Self { covered: disk.covered_by(ledger)?.into(), resting_until: None })
    }

    fn take_step(
        &mut self,
        delete: impl FnOnce(&[i64]) -> Result<(), ServiceError>,
    ) -> Result<Vec<i64>, ServiceError> {
        let (mut batches, mut bytes) = (Vec::new(), 0);
        for &(id, size) in &self.covered {
            if bytes >= STEP_BYTES {
                break;
            }
            batches.push(id);
            bytes += size;
        }
        delete(&batches)?;
        self.covered.drain(..batches.len());
        Ok(batches)
    }
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::{Deleted, Deletion, Observation, Reading, Timestamp};

    use super::super::disk::Batch;
    use super::super::seen::Seen;
    use super::*;

    fn append(disk: &mut Disk, record: Observation) {
        let (at, records) = (Timestamp::MIN, vec![record]);
        let seen = Seen::open(&disk.0).unwrap();
        disk.append(&mut [Batch { id: 0, at, complete: at, strays: 0, records }], &seen, &[]).unwrap();
    }

    /// Half a step's worth.
    fn reading(time: i64) -> Observation {
        let sensor = "s".repeat(STEP_BYTES / 2).into();
        Observation::Reading(Reading { time: Timestamp::from_millis(time), sensor, value: 0.0 })
    }

    #[test]
    fn only_what_the_snapshot_covers_goes_and_a_restart_goes_on_with_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.db");
        let mut disk = Disk::open(&path).unwrap();
        let deletion = Deletion { time: Timestamp::from_millis(1), of: Deleted::Post, id: "p".into() };
        append(&mut disk, Observation::Deletion(deletion));
        // The third is still waiting for its time.
        [1, 10, 2, 3, 4, 5, 9].into_iter().for_each(|time| append(&mut disk, reading(time)));

        let ledger = Ledger { now: Timestamp::from_millis(10), batch: 8, ..Ledger::default() };
        let mut shredder = Shredder::save(&mut disk, &ledger, b"state").unwrap();
        assert_eq!(disk.batch_ids().unwrap(), [1, 3, 5, 6, 7, 8]);
        // It is late, and the snapshot knows nothing of it.
        append(&mut disk, reading(1));
        assert!(shredder.is_due());
        assert_eq!(shredder.step(&mut disk).unwrap(), [5, 6]);

        let mut disk = Disk::open(&path).unwrap();
        let mut shredder = Shredder::open(&disk).unwrap();
        disk.0.pragma_update(None, "query_only", true).unwrap();
        assert!(shredder.step(&mut disk).is_err() && !shredder.is_due());
        disk.0.pragma_update(None, "query_only", false).unwrap();
        assert_eq!(shredder.step(&mut disk).unwrap(), [7, 8]);
        assert!(shredder.is_done());
        assert_eq!(disk.batch_ids().unwrap(), [1, 3, 9]);
    }
}
