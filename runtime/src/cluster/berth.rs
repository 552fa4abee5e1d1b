//! All that a station has of the cluster while its worker holds its partition.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use roundtable_isa::Territory;
use roundtable_ontology::{Observation, Timestamp};
use rusqlite::Connection;

use super::Cluster;
use super::atlas::Partition;
use super::mirror::Mirror;
use super::shares::Shares;
use crate::{ServiceError, lock};

pub(crate) struct Berth {
    pub(crate) cluster: Cluster,
    pub(crate) partition: Partition,
    mirror: Mutex<Option<Mirror>>,
    is_ready: AtomicBool,
    is_lost: AtomicBool,
    pub(crate) is_leaving: AtomicBool,
    backlog: AtomicU64,
    /// How long its agent has waited in this turn, for NATS or for the others of its source. More workers would not
    /// shorten that.
    waited: Mutex<Duration>,
}

impl Berth {
    pub(crate) fn new(cluster: Cluster, partition: Partition) -> Self {
        Self {
            cluster,
            partition,
            mirror: Mutex::default(),
            is_ready: AtomicBool::default(),
            is_lost: AtomicBool::default(),
            is_leaving: AtomicBool::default(),
            backlog: AtomicU64::default(),
            waited: Mutex::default(),
        }
    }

    /// Fills the station's new file, and takes over the partition's log.
    pub(crate) fn take_over(&self, db: &Connection) -> Result<(), ServiceError> {
        self.check()?;
        let mirror = Mirror::take_over(&self.cluster.nats, &self.partition.key(), db);
        *lock(&self.mirror) = Some(mirror.inspect_err(|_| self.lose())?);
        Ok(())
    }

    /// When it returns, the cluster has all that was written to the file.
    pub(crate) fn ship(&self, db: &Connection) -> Result<(), ServiceError> {
        self.with_mirror(|mirror| mirror.ship(db))
    }

    /// The same after a snapshot. The batches for which the condition `covered` holds leave NATS at once, even
    /// those that are still in the file.
    pub(crate) fn ship_snapshot(&self, db: &Connection, covered: &str) -> Result<(), ServiceError> {
        self.with_mirror(|mirror| mirror.renew(db, "snapshot", ("log", covered)))
    }

    /// Fails if another worker has taken over.
    pub(crate) fn confirm(&self) -> Result<(), ServiceError> {
        self.with_mirror(Mirror::confirm)
    }

    /// What makes its agent one of several, if it is. It waits so long for another that does not move.
    pub(crate) fn territory(self: &Arc<Self>, patience: Duration) -> Option<Box<dyn Territory>> {
        self.partition.region.as_ref()?;
        Some(Box::new(Shares::new(Arc::clone(self), patience)))
    }

    /// The time at which another agent of its source may be waiting for it.
    pub(crate) fn awaited(self: &Arc<Self>) -> Option<Timestamp> {
        self.partition.region.as_ref()?;
        self.cluster.nats.block(Shares::new(Arc::clone(self), Duration::ZERO).furthest())
    }

    /// So many of its records are overdue.
    pub(crate) fn set_backlog(&self, records: u64) {
        self.cluster.meter.note_backlog(self.backlog.swap(records, Ordering::Relaxed), records);
    }

    /// Tells the records that its agent needs.
    pub(crate) fn sieve(&self) -> impl Fn(&Observation) -> bool + use<> {
        let (atlas, partition) = (self.cluster.atlas(), self.partition.clone());
        move |record| atlas.is_for(&partition, record)
    }

    /// Whether its agent has read its history.
    pub(crate) fn is_ready(&self) -> bool {
        self.is_ready.load(Ordering::Relaxed)
    }

    pub(crate) fn set_ready(&self) {
        self.is_ready.store(true, Ordering::Relaxed);
    }

    /// Whether the station may be ahead of the log or behind it. It writes nothing more then.
    pub(crate) fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    pub(crate) fn lose(&self) {
        self.is_lost.store(true, Ordering::Relaxed);
    }

    pub(super) fn note_wait(&self, time: Duration) {
        *lock(&self.waited) += time;
    }

    /// Counts a turn of the station's, less what it has waited in that.
    pub(crate) fn note_work(&self, time: Duration) {
        self.cluster.meter.note_work(time.saturating_sub(std::mem::take(&mut lock(&self.waited))));
    }

    fn with_mirror(
        &self,
        work: impl FnOnce(&mut Mirror) -> Result<(), ServiceError>,
    ) -> Result<(), ServiceError> {
        self.check()?;
        let began = Instant::now();
        let outcome = lock(&self.mirror).as_mut().map_or(Ok(()), work).inspect_err(|_| self.lose());
        self.note_wait(began.elapsed());
        outcome
    }

    fn check(&self) -> Result<(), ServiceError> {
        let lost = || ServiceError::Unavailable("the agent is moving to another worker".to_owned());
        if self.is_lost() { Err(lost()) } else { Ok(()) }
    }
}
