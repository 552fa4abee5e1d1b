//! Records on their way to the partitions of their source.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use roundtable_ontology::{Observation, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Cluster;
use super::atlas::Partition;
use super::wire::unreadable;
use crate::ServiceError;
use crate::station::Taken;
use crate::station::leaps::Leaps;

/// A request waits this long for a role to be taken over.
pub(crate) const FAILOVER: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_millis(200);

/// What is asked of a partition.
#[derive(Serialize, Deserialize)]
pub(crate) enum Errand {
    /// The body holds records.
    Observe {
        complete_until: Option<Timestamp>,
        leaps: Option<Leaps>,
    },
    Erase,
    /// The pipe is to be its link to the core.
    Attach,
}

impl Cluster {
    /// Has records stored by all partitions that need them, and says how many were repeats. Under the data clock,
    /// all partitions are then complete up to the same time.
    pub(crate) async fn deliver(
        &self,
        source: &str,
        records: &[Observation],
        complete_until: Option<Timestamp>,
    ) -> Result<u64, ServiceError> {
        let atlas = self.atlas();
        let (partitions, mut copies) = (atlas.partitions(source), 0);
        let (mut deliveries, leaps) = (Vec::new(), Leaps::of(records));
        for partition in &partitions {
            let own: Vec<_> = records.iter().filter(|record| atlas.is_for(partition, record)).collect();
            copies += own.iter().filter(|record| !record.is_deletion()).count() as u64;
            deliveries.push(self.observe(partition, own, complete_until, Some(leaps.clone())));
        }
        let taken = try_join_all(deliveries).await?;
        let complete = taken.iter().map(|taken| taken.complete).max().flatten();
        let behind = partitions.iter().zip(&taken).filter(|(_, taken)| taken.complete < complete);
        try_join_all(behind.map(|(partition, _)| self.observe(partition, Vec::new(), complete, None)))
            .await?;

        // A record near a border is a repeat in two partitions.
        let count = records.iter().filter(|record| !record.is_deletion()).count() as u64;
        Ok(taken.iter().map(|taken| taken.repeats).sum::<u64>() * count / copies.max(1))
    }

    pub(crate) async fn erase(&self, source: &str) -> Result<(), ServiceError> {
        let partitions = self.atlas().partitions(source);
        try_join_all(partitions.iter().map(|it| self.run::<()>(it, Errand::Erase, &[]))).await.map(drop)
    }

    async fn observe(
        &self,
        partition: &Partition,
        records: Vec<&Observation>,
        complete_until: Option<Timestamp>,
        leaps: Option<Leaps>,
    ) -> Result<Taken, ServiceError> {
        self.run(
            partition,
            Errand::Observe { complete_until, leaps },
            &postcard::to_stdvec(&records).map_err(unreadable)?,
        )
        .await
    }

    /// No errand does harm when it is run twice.
    async fn run<T: DeserializeOwned>(
        &self,
        partition: &Partition,
        errand: Errand,
        body: &[u8],
    ) -> Result<T, ServiceError> {
        let began = Instant::now();
        loop {
            let mut pipe =
                self.switchboard.dial(&partition.key(), FAILOVER.saturating_sub(began.elapsed())).await?;
            match pipe.ask(&errand, body).await {
                Err(ServiceError::Unavailable(_)) if began.elapsed() < FAILOVER => {
                    tokio::time::sleep(RETRY).await
                }
                outcome => return outcome,
            }
        }
    }
}
