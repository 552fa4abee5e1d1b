//! The agents that run inside the service.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use roundtable_config::Deployment;
use roundtable_ontology::{Name, Observation, Refusal, Timestamp};
use serde_json::json;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::{Reach, Service};
use crate::cluster::Cluster;
use crate::store::SOURCES;
use crate::{ServiceError, Station};

/// How long a station waits before it connects again.
const RECONNECT: Duration = Duration::from_millis(250);

/// Each station by its name, with the task that keeps it connected.
pub(super) type Stations = watch::Sender<BTreeMap<Name, (Station, AbortHandle)>>;

impl Service {
    /// Gives records to an agent that runs in the service, as [`Station::observe`] does.
    pub async fn observe(
        &self,
        source: &str,
        observations: Vec<Observation>,
        complete_until: Option<Timestamp>,
    ) -> Result<u64, ServiceError> {
        match self.cluster_for(source)? {
            Some(cluster) => cluster.deliver(source, &observations, complete_until).await,
            None => self.station(source)?.observe(observations, complete_until).await,
        }
    }

    /// Deletes all raw data of an agent that runs in the service, and all that it has learnt from that.
    pub async fn erase(&self, by: Name, source: &str) -> Result<(), ServiceError> {
        match self.cluster_for(source)? {
            Some(cluster) => cluster.erase(source).await?,
            None => self.station(source)?.erase().await?,
        }
        self.note(by, "erase", source.into(), json!({})).await
    }

    /// Starts, reconfigures and stops stations until they are those of `deployment`.
    pub(super) async fn run_stations(&self, deployment: &Arc<Deployment>) -> Result<(), ServiceError> {
        let running = self.0.stations.borrow().clone();
        for name in
            running.keys().filter(|&name| deployment.sources().iter().all(|source| source.name != *name))
        {
            self.stop_station(name).await;
        }
        for source in deployment.sources() {
            if let Some((station, _)) = running.get(&source.name) {
                station.reconfigure(Arc::clone(deployment));
                continue;
            }
            let station = Station::start(source, Arc::clone(deployment), &self.0.data.join(SOURCES))?;
            let task = tokio::spawn(self.clone().keep_connected(source.name.clone(), station.clone()));
            self.0
                .stations
                .send_modify(|all| drop(all.insert(source.name.clone(), (station, task.abort_handle()))));
        }
        Ok(())
    }

    pub(super) async fn stop_stations(&self) {
        let names: Vec<Name> = self.0.stations.borrow().keys().cloned().collect();
        futures_util::future::join_all(names.iter().map(|name| self.stop_station(name))).await;
    }

    async fn stop_station(&self, name: &Name) {
        let mut removed = None;
        self.0.stations.send_modify(|all| removed = all.remove(name));
        if let Some((station, task)) = removed {
            task.abort();
            station.stop().await;
        }
    }

    async fn keep_connected(self, name: Name, station: Station) {
        loop {
            if let Ok(link) = self.open_line(name.clone(), Reach::Local).await {
                station.attach(link).await;
            }
            tokio::time::sleep(RECONNECT).await;
        }
    }

    fn station(&self, name: &str) -> Result<Station, Refusal> {
        self.0.stations.borrow().get(name).map(|(station, _)| station.clone()).ok_or_else(|| unknown(name))
    }

    /// The cluster over which the source is spread, if the service is one.
    fn cluster_for(&self, name: &str) -> Result<Option<&Cluster>, Refusal> {
        let is_known = self.deployment().sources().iter().any(|source| source.name == name);
        is_known.then(|| self.0.node.as_ref().map(|node| &node.cluster)).ok_or_else(|| unknown(name))
    }
}

fn unknown(name: &str) -> Refusal {
    Refusal::Unknown(format!(
        "no agent named `{name}` runs in the service; the deployment needs a [[source]] for it"
    ))
}
