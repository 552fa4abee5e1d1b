//! A new deployment without a restart.

use std::sync::Arc;

use roundtable_config::Deployment;
use roundtable_ontology::{LabelTree, Name, Refusal};
use serde_json::{Value, json};

use super::Service;
use super::rules::with_edits;
use crate::ServiceError;
use crate::outbox::Calls;
use crate::station::check_feeds;

impl Service {
    /// Reads the deployment again, and goes on under it. If it is faulty, the old one keeps running.
    /// In a cluster, each other worker then reads its own.
    pub async fn reload(&self, by: Name) -> Result<(), ServiceError> {
        self.reload_here(by.clone()).await?;
        self.0.node.iter().for_each(|node| node.spread_reload(by.clone()));
        Ok(())
    }

    pub(super) async fn reload_here(&self, by: Name) -> Result<(), ServiceError> {
        let loader = self.0.loader.lock().await;
        let (load, store) = (Arc::clone(&loader), self.store().clone());
        let loaded = tokio::task::spawn_blocking(move || {
            with_edits(&load().map_err(|faults| faults.to_string())?, &store)
        })
        .await;
        let loaded = loaded.unwrap_or_else(|error| Err(error.to_string()));
        let checked = loaded.and_then(|new| needs_restart(&self.deployment(), &new).map_or(Ok(new), Err));
        let checked = checked.and_then(|new| check_feeds(&new).map(|()| new));
        let checked = checked.and_then(|new| Ok((Calls::of(&new)?, new)));
        self.0.board.reload_fault.send_replace(checked.as_ref().err().cloned());
        match checked {
            Ok((calls, deployment)) => {
                self.switch(by, Arc::new(deployment), json!({})).await?;
                if self.standby().is_some() { Ok(()) } else { self.0.outbox.follow(self, calls).await }
            }
            Err(faults) => {
                tracing::error!(%faults, "reload refused; the settings from before keep running");
                let _ = self.note(by, "reload_refused", "deployment".into(), json!({"faults": faults})).await;
                Err(Refusal::Invalid(faults).into())
            }
        }
    }

    pub(super) async fn switch(
        &self,
        by: Name,
        deployment: Arc<Deployment>,
        detail: Value,
    ) -> Result<(), ServiceError> {
        let new = Arc::clone(&deployment);
        // Partitions must find the new sensors in their regions when they hear of the deployment.
        self.0.node.iter().for_each(|node| node.follow(&deployment));
        // A core that cannot write takes the deployment when it can again, for which a new limit may be the remedy.
        self.0.board.deployment.send_replace(Arc::clone(&deployment));
        let switched = match self.standby() {
            Some(_) => Ok(()),
            None => self.request(move |hub| hub.reconfigure(&by, new, detail)).await,
        };
        if self.0.node.is_none() {
            self.run_stations(&deployment).await?;
        }
        match switched {
            Ok(()) => tracing::info!("deployment reloaded"),
            Err(ServiceError::Unavailable(_)) => {
                tracing::info!("deployment reloaded; the core takes it when it runs again")
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Adds to the audit trail.
    pub(super) async fn note(
        &self,
        by: Name,
        what: &'static str,
        subject: Name,
        detail: Value,
    ) -> Result<(), ServiceError> {
        if self.standby().is_some() {
            let store = self.store().clone();
            return crate::blocking(move || store.audit(&by, what, &subject, detail)).await;
        }
        self.request(move |hub| {
            hub.audit(&by, what, &subject, detail);
            Ok(())
        })
        .await
    }
}

/// Why the service cannot go from the one to the other while it runs.
fn needs_restart(old: &Deployment, new: &Deployment) -> Option<String> {
    let outline = |labels: &LabelTree| {
        labels.ids().map(|id| (labels.name(id).clone(), labels.parent(id))).collect::<Vec<_>>()
    };
    let mut pairs = old.sources().iter().flat_map(|old| new.sources().iter().map(move |new| (old, new)));
    let changes = [
        ("the label tree", outline(&old.setup().labels) != outline(&new.setup().labels)),
        ("`round`", old.round() != new.round()),
        ("`clock`", old.service().clock != new.service().clock),
        ("`[cluster]`", old.cluster() != new.cluster()),
        ("the kind of a source", pairs.any(|(old, new)| old.name == new.name && old.kind != new.kind)),
    ];
    changes
        .into_iter()
        .find(|&(_, changed)| changed)
        .map(|(what, _)| format!("{what} has changed, which takes a restart"))
}
