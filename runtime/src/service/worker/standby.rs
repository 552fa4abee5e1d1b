//! What every worker keeps up with, so that it can serve all requests and take over any role.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::time::sleep;

use super::Node;
use super::calls::{Account, Call};
use super::roles::{CORE, LOOK};
use crate::cluster::elasticity::Capacity;
use crate::cluster::router::FAILOVER;
use crate::cluster::wire;
use crate::{ClusterState, Overview, Service, ServiceError, blocking, lock};

const LOOK_AT_SETTINGS: Duration = Duration::from_millis(500);

impl Node {
    pub(super) async fn catch_up(&self) -> Result<(), ServiceError> {
        let replica = Arc::clone(&self.replica);
        blocking(move || replica.catch_up()).await
    }
}

impl Service {
    pub(super) async fn follow_database(&self, node: &Node) {
        loop {
            let (replica, store) = (Arc::clone(&node.replica), self.store().clone());
            let newest = blocking(move || replica.catch_up().and_then(|()| store.newest())).await;
            match newest {
                Ok(newest) => {
                    *lock(&node.behind) = None;
                    self.0
                        .board
                        .news
                        .send_if_modified(|known| std::mem::replace(known, newest.max(*known)) < newest);
                }
                Err(error) => {
                    lock(&node.behind).get_or_insert_with(|| {
                        tracing::warn!(%error, "the database falls behind");
                        (Instant::now(), error)
                    });
                }
            }
            sleep(LOOK).await;
        }
    }

    /// Reloads when another worker has, and runs the rules that were edited there.
    pub(super) async fn follow_settings(&self, node: &Node) {
        loop {
            let reload = lock(&node.roster).take_reload();
            if let Some(by) = reload {
                // A refusal is in the log, the audit trail and the overview.
                let _ = self.reload_here(by).await;
            }
            self.follow_edits().await;
            sleep(LOOK_AT_SETTINGS).await;
        }
    }

    pub(super) async fn follow_edits(&self) {
        let _one_at_a_time = self.0.loader.lock().await;
        let (running, store) = (self.deployment(), self.store().clone());
        let edited = blocking(move || {
            let edits = store.edits()?.into_iter().map(|edit| edit.source);
            let edits: Vec<_> = edits.filter(|edit| !running.rule_files().contains(edit)).collect();
            // Edits that do not fit were reported at the start or the reload that brought that about.
            Ok((edits != running.edits()).then(|| running.with_rules(&edits).ok()).flatten())
        });
        if let Ok(Some(deployment)) = edited.await {
            let _ = self.switch("(another worker)".into(), Arc::new(deployment), json!({})).await;
        }
    }

    /// Shows what the core's worker says of the service. A worker stays ready through a failover, or a load balancer
    /// would take all of them out.
    pub(super) async fn follow_core(&self, node: &Node) {
        let mut had_core = Instant::now();
        loop {
            match self.standby().is_some().then(|| self.take_accounts(node)) {
                Some(accounts) => match accounts.await {
                    Ok(()) => had_core = Instant::now(),
                    Err(cause) => {
                        let overview = Overview::clone(&self.overview());
                        self.show(if had_core.elapsed() > FAILOVER {
                            at_fault(overview, &cause)
                        } else {
                            overview
                        });
                    }
                },
                None => had_core = Instant::now(),
            }
            sleep(LOOK * 2).await;
        }
    }

    async fn take_accounts(&self, node: &Node) -> Result<(), ServiceError> {
        let mut pipe = node.cluster.switchboard.dial(CORE, Duration::ZERO).await?;
        let _ = pipe.send.send(wire::encode(&Call::Follow, &[])).await;
        while let Some(bytes) = pipe.receive.recv().await.filter(|_| self.standby().is_some()) {
            let (Account { mut overview, webhooks, coverage }, _) = wire::decode(&bytes)?;
            overview.reload_fault = self.0.board.reload_fault.borrow().clone().or(overview.reload_fault);
            let behind = lock(&node.behind).clone().filter(|(since, _)| since.elapsed() > FAILOVER);
            self.show(behind.iter().fold(overview, |overview, (_, cause)| at_fault(overview, cause)));
            *lock(&node.webhooks) = webhooks;
            coverage.into_iter().for_each(|coverage| _ = self.0.board.coverage.send_replace(coverage));
        }
        Ok(())
    }

    fn show(&self, overview: Overview) {
        if self.standby().is_some() {
            let cluster = self.0.board.cluster.borrow().clone();
            self.0.board.overview.send_replace(Arc::new(Overview { cluster, ..overview }));
        }
    }

    /// Shows that it is one of a cluster, before any core has given an account.
    pub(super) fn show_joined(&self, node: &Node) {
        self.0.board.cluster.send_replace(Some(self.cluster_state(node)));
        self.show(Overview::clone(&self.overview()));
    }

    /// Shows who is there, and how many should be.
    pub(super) async fn follow_workers(&self, node: &Node) {
        loop {
            self.0.board.cluster.send_replace(Some(self.cluster_state(node)));
            sleep(LOOK * 2).await;
        }
    }

    fn cluster_state(&self, node: &Node) -> ClusterState {
        let (roles, roster) = (node.roles(), lock(&node.roster));
        let workers = roster.workers();
        let capacity = Capacity {
            workers: workers.len(),
            cores_each: workers.iter().map(|worker| worker.cores).min().unwrap_or(1),
            roles: roles.len(),
            max_delay_s: self.deployment().cluster().max_delay.as_seconds(),
        };
        let is_vacant = |role: &String| workers.iter().all(|worker| !worker.roles.contains(role));
        let vacant = roles.iter().map(ToString::to_string).filter(is_vacant).collect();
        ClusterState { demand: roster.forecast.demand(roster.backlog(), capacity), workers, vacant }
    }
}

fn at_fault(overview: Overview, cause: &ServiceError) -> Overview {
    Overview { ready: false, storage_fault: Some(cause.to_string()), ..overview }
}
