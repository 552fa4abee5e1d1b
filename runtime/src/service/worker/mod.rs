//! The service as one worker of a cluster.
//!
//! ```text
//!             ┌─ reads ──> its copy of the database <── log <─┐
//! any worker ─┼─ requests ──────────────────────────────────> core ─ junctions ─┐
//!             └─ records ─> partitions, each on one worker, with a log ─────────┘
//! ```
//!
//! The core and each partition are roles. Every worker [contends](roles) for them, and [stands by](standby) for the
//! rest.

mod calls;
mod leading;
mod partition;
mod roles;
mod standby;

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use roundtable_config::{Deployment, Faults};
use roundtable_ontology::Name;
use tokio::sync::watch;

pub(super) use self::calls::Call;
use self::roles::Role;
use super::{Service, checked};
use crate::cluster::Cluster;
use crate::cluster::nats::Access;
use crate::cluster::replica::Replica;
use crate::cluster::roster::Roster;
use crate::store::database;
use crate::{ServiceError, Store, WebhookStatus, blocking, lock};

/// The folder, within the data folder, of the partitions' working copies.
const PARTITIONS: &str = "partitions";

pub(super) struct Node {
    pub(super) cluster: Cluster,
    replica: Arc<Replica>,
    roster: Arc<Mutex<Roster>>,
    /// The roles of the deployment.
    roles: Mutex<Arc<[Role]>>,
    /// As the core's worker has last told of them.
    webhooks: Mutex<Vec<WebhookStatus>>,
    /// Since when its copy of the database cannot follow, and why.
    behind: Mutex<Option<(Instant, ServiceError)>>,
    /// Each task that may hold a role listens to it for as long as it runs.
    draining: watch::Sender<bool>,
}

impl Node {
    pub(super) fn new(replica: &Arc<Replica>, deployment: &Deployment) -> Self {
        let cluster = Cluster::new(replica.nats().clone(), deployment);
        Self {
            roles: Mutex::new(Role::all(&cluster, deployment)),
            cluster,
            replica: Arc::clone(replica),
            roster: Arc::new(Mutex::new(Roster::new(deployment.http().listen.to_string()))),
            webhooks: Mutex::default(),
            behind: Mutex::default(),
            draining: watch::Sender::new(false),
        }
    }

    /// Goes on with another deployment's sources and sensors.
    pub(super) fn follow(&self, deployment: &Deployment) {
        self.cluster.follow(deployment);
        *lock(&self.roles) = Role::all(&self.cluster, deployment);
    }

    pub(super) fn spread_reload(&self, by: Name) {
        lock(&self.roster).spread_reload(by);
    }

    pub(super) fn webhooks(&self) -> Vec<WebhookStatus> {
        lock(&self.webhooks).clone()
    }

    /// Hands over all its roles.
    pub(super) async fn drain(&self) {
        lock(&self.roster).leave();
        self.draining.send_replace(true);
        self.draining.closed().await;
    }

    fn roles(&self) -> Arc<[Role]> {
        Arc::clone(&lock(&self.roles))
    }
}

impl Service {
    /// As [`start`](Self::start), but as one worker of the cluster on these NATS `servers`, which have commas between
    /// them. It returns once it has the cluster's database, and takes its share of the work from then on.
    pub async fn join(
        data: &Path,
        servers: &str,
        load: impl Fn() -> Result<Deployment, Faults> + Send + Sync + 'static,
    ) -> Result<Self, ServiceError> {
        let deployment = checked(&load)?;
        let (folder, access) =
            (data.to_owned(), Access { servers: servers.to_owned(), settings: deployment.cluster().clone() });
        database::create_folder(&data.join(PARTITIONS))?;
        let held = super::lock(data)?;
        let service = blocking(move || {
            let store = Store::join(&folder, &access)?;
            // Raw records that a crash has left behind are of no use, and are not to linger.
            let _ = fs::remove_dir_all(folder.join(PARTITIONS));
            Ok((folder, store))
        });
        let (folder, store) = service.await?;
        let service = Self::open(&folder, Arc::new(load), deployment, store, held)?;
        service.0.node.iter().for_each(|node| service.show_joined(node));
        actix::spawn(service.clone().work());
        Ok(service)
    }

    /// Its part in a cluster, if another worker has the core.
    pub(super) fn standby(&self) -> Option<&Node> {
        self.0.node.as_ref().filter(|_| self.0.core.borrow().is_none())
    }

    /// Runs until it is drained.
    async fn work(self) {
        let Some(node) = &self.0.node else { return };
        let heartbeat = node.cluster.nats.spawn(Roster::beat(Arc::clone(&node.roster), node.cluster.clone()));
        tokio::select! {
            () = self.contend(node) => {}
            () = self.follow_database(node) => {}
            () = self.follow_settings(node) => {}
            () = self.follow_core(node) => {}
            () = self.follow_workers(node) => {}
        }
        heartbeat.abort();
    }
}
