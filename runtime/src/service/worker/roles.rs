//! Asking for roles, holding them, and handing them over.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use roundtable_config::Deployment;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::Node;
use crate::cluster::Cluster;
use crate::cluster::atlas::Partition;
use crate::cluster::pin::Pin;
use crate::{Service, lock};

pub(super) const CORE: &str = "core";
pub(super) const LOOK: Duration = Duration::from_millis(100);
/// A role that was given up is left to the others for this long.
const REST: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    Core,
    Agent(Partition),
}

impl Role {
    pub(super) fn all(cluster: &Cluster, deployment: &Deployment) -> Arc<[Self]> {
        let atlas = cluster.atlas();
        let partitions = deployment.sources().iter().flat_map(|source| atlas.partitions(&source.name));
        [Self::Core].into_iter().chain(partitions.map(Self::Agent)).collect()
    }

    fn key(&self) -> String {
        match self {
            Self::Core => CORE.to_owned(),
            Self::Agent(partition) => partition.key(),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core => f.write_str(CORE),
            Self::Agent(partition) => partition.fmt(f),
        }
    }
}

/// The holding of one role.
pub(super) struct Tenure<'a> {
    pub(super) node: &'a Node,
    role: &'a Role,
    /// It ends when another worker has been given the role.
    pin: JoinHandle<()>,
}

impl Tenure<'_> {
    pub(super) fn is_lost(&self) -> bool {
        self.pin.is_finished()
    }

    /// Returns when the role is to be given up, or `is_over` says so.
    pub(super) async fn end(&self, is_over: impl Fn() -> bool) {
        while !self.is_lost() && self.node.wants(self.role) && !is_over() {
            sleep(LOOK).await;
        }
    }
}

impl Node {
    fn wants(&self, role: &Role) -> bool {
        !*self.draining.borrow() && self.roles().contains(role)
    }

    /// Waits until the role is vacant and this worker has been given it.
    async fn win(&self, role: &Role) -> Option<Pin> {
        let (name, mut vacant_since, mut has_warned) = (role.to_string(), None, false);
        while self.wants(role) {
            // At random, so that workers do not all ask for the same roles first.
            sleep(LOOK.mul_f64(1.0 + fastrand::f64())).await;
            vacant_since =
                lock(&self.roster).is_vacant(&name).then(|| vacant_since.unwrap_or_else(Instant::now));
            if vacant_since.is_some_and(|since| lock(&self.roster).seek(since.elapsed(), self.roles().len()))
            {
                let sought = Pin::seek(&self.cluster.nats, &role.key()).await;
                lock(&self.roster).settle(matches!(sought, Ok(Some(_))).then_some(&name));
                match sought {
                    Ok(Some(pin)) => return Some(pin),
                    Err(error) if !std::mem::replace(&mut has_warned, true) => {
                        tracing::warn!(%role, %error, "a vacant role cannot be asked for; it keeps trying");
                    }
                    _ => {}
                }
            }
        }
        None
    }
}

impl Service {
    /// Contends for every role that the deployment has or gets, until the worker is drained.
    pub(super) async fn contend(&self, node: &Node) {
        let (_alive, mut contests, mut contested) =
            (node.draining.subscribe(), FuturesUnordered::new(), Vec::new());
        loop {
            for role in node.roles().iter().filter(|role| node.wants(role)) {
                if !contested.contains(role) {
                    contested.push(role.clone());
                    contests.push(self.contend_for(node, role.clone()));
                }
            }
            match tokio::time::timeout(LOOK * 5, contests.next()).await {
                Ok(Some(over)) => contested.retain(|role| *role != over),
                Ok(None) => return,
                Err(_) => {}
            }
        }
    }

    async fn contend_for(&self, node: &Node, role: Role) -> Role {
        while let Some(mut pin) = node.win(&role).await {
            tracing::info!(%role, "taking over");
            let (holding, released) = oneshot::channel::<()>();
            let (roster, name) = (Arc::clone(&node.roster), role.to_string());
            let pin = node.cluster.nats.spawn(async move {
                tokio::select! {
                    () = pin.keep(|| lock(&roster).is_anothers(&name)) => {}
                    _ = released => {}
                }
                pin.release().await;
            });
            let tenure = Tenure { node, role: &role, pin };
            let outcome = match &role {
                Role::Core => self.lead(&tenure).await,
                Role::Agent(partition) => self.run_partition(partition, &tenure).await,
            };
            match &outcome {
                Ok(()) => tracing::info!(%role, "given up"),
                Err(error) => tracing::error!(%role, %error, "given up, for another worker to try"),
            }
            lock(&node.roster).give_up(&role.to_string(), outcome.is_err());
            drop(holding);
            let _ = tenure.pin.await;
            let _ =
                tokio::time::timeout(REST, node.draining.subscribe().wait_for(|&draining| draining)).await;
        }
        role
    }
}
