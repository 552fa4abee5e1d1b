//! A worker's time with one partition.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::task::JoinSet;

use super::PARTITIONS;
use super::roles::{LOOK, Tenure};
use crate::cluster::atlas::Partition;
use crate::cluster::berth::Berth;
use crate::cluster::pipe::Pipe;
use crate::cluster::router::Errand;
use crate::cluster::wire;
use crate::{Link, Service, ServiceError, Station, lock};

impl Service {
    pub(super) async fn run_partition(
        &self,
        partition: &Partition,
        tenure: &Tenure<'_>,
    ) -> Result<(), ServiceError> {
        let (node, mut deployments) = (tenure.node, self.0.board.deployment.subscribe());
        let deployment = deployments.borrow_and_update().clone();
        let Some(source) = deployment.sources().iter().find(|source| source.name == partition.source) else {
            return Ok(());
        };
        let (berth, folder) =
            (Arc::new(Berth::new(node.cluster.clone(), partition.clone())), self.0.data.join(PARTITIONS));
        let station = Station::start_partition(source, Arc::clone(&deployment), &folder, Arc::clone(&berth))?;

        let mut errands = JoinSet::new();
        let serve = async {
            while !berth.is_ready() {
                tokio::time::sleep(LOOK).await;
            }
            let mut listener = node.cluster.switchboard.listen(&partition.key()).await.ok()?;
            loop {
                tokio::select! {
                    pipe = listener.accept() => drop(errands.spawn_on(run_errand(station.clone(), pipe?), node.cluster.nats.runtime())),
                    _ = deployments.changed() => station.reconfigure(deployments.borrow_and_update().clone()),
                }
                while errands.try_join_next().is_some() {}
            }
        };
        // To move one that is still reading its history would waste that work.
        let is_over =
            || berth.is_lost() || (berth.is_ready() && lock(&node.roster).has_too_many(node.roles().len()));
        tokio::select! {
            () = tenure.end(is_over) => {}
            () = async { let _: Option<()> = serve.await; } => {}
        }
        let has_failed = berth.is_lost() && !berth.is_ready();
        if tenure.is_lost() {
            berth.lose();
        }
        berth.is_leaving.store(true, Ordering::Relaxed);
        station.stop().await;
        if has_failed {
            Err(ServiceError::Unavailable("its agent could not start".to_owned()))
        } else {
            Ok(())
        }
    }
}

async fn run_errand(station: Station, mut pipe: Pipe) -> Option<bool> {
    let request = pipe.receive.recv().await?;
    let (errand, body) = wire::decode(&request).ok()?;
    Some(match errand {
        Errand::Observe { complete_until, leaps } => {
            pipe.answer(station.take(postcard::from_bytes(body).ok()?, complete_until, leaps).await).await
        }
        Errand::Erase => pipe.answer(station.erase().await).await,
        Errand::Attach => {
            let (ours, theirs) = Link::pair();
            pipe.answer(Ok(())).await;
            tokio::select! {
                () = station.attach(theirs) => true,
                () = pipe.carry(ours) => true,
            }
        }
    })
}
