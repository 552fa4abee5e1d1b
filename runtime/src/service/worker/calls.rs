//! What the other workers ask of the one that has the core.

use std::time::Duration;

use roundtable_connectors::protocol::{Down, Up};
use roundtable_ontology::{Name, TableId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Node;
use super::roles::CORE;
use crate::cluster::pipe::Pipe;
use crate::cluster::router::FAILOVER;
use crate::cluster::wire;
use crate::{Coverage, Link, Overview, Service, ServiceError, WebhookStatus};

const ACCOUNT_EVERY: Duration = Duration::from_millis(400);

#[derive(Serialize, Deserialize)]
pub(crate) enum Call {
    /// The body holds this agent's reports.
    Report(Name),
    /// The action is as in the API.
    Act {
        by: Name,
        action: serde_json::Value,
        note: Option<String>,
    },
    Retire {
        by: Name,
        agent: Name,
    },
    Evidence(TableId),
    /// The pipe is to be this remote agent's link.
    Connect(Name),
    /// The pipe is to bring one [`Account`] after the other.
    Follow,
}

/// How the service is doing.
#[derive(Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) overview: Overview,
    pub(super) webhooks: Vec<WebhookStatus>,
    /// If it has changed.
    pub(super) coverage: Option<Coverage>,
}

impl Node {
    /// Has the core's worker do something. What that has stored is in this worker's database when it returns.
    pub(crate) async fn call<T: DeserializeOwned>(
        &self,
        call: &Call,
        body: &[u8],
    ) -> Result<T, ServiceError> {
        // An incident is shown without its latest evidence sooner than late.
        let patience = if matches!(call, Call::Evidence(_)) { Duration::ZERO } else { FAILOVER };
        let outcome = self.cluster.switchboard.dial(CORE, patience).await?.ask(call, body).await?;
        if !patience.is_zero() {
            // It is done all the same, and will show in a moment.
            let _ = self.catch_up().await;
        }
        Ok(outcome)
    }

    pub(crate) async fn connect(&self, agent: Name) -> Result<Link<Up, Down>, ServiceError> {
        let mut pipe = self.cluster.switchboard.dial(CORE, FAILOVER).await?;
        pipe.ask::<()>(&Call::Connect(agent), &[]).await?;
        let (ours, theirs) = Link::pair();
        self.cluster.nats.spawn(pipe.carry(ours));
        Ok(theirs)
    }
}

impl Service {
    pub(super) async fn take_call(self, mut pipe: Pipe) -> Option<bool> {
        let request = pipe.receive.recv().await?;
        let (call, body) = wire::decode(&request).ok()?;
        Some(match call {
            Call::Report(agent) => {
                pipe.answer(self.report(agent, wire::unpack(body).ok()?.collect()).await).await
            }
            Call::Act { by, action, note } => {
                pipe.answer(self.act(by, serde_json::from_value(action).ok()?, note).await).await
            }
            Call::Retire { by, agent } => pipe.answer(self.retire(by, &agent).await).await,
            Call::Evidence(incident) => pipe.answer(Ok(self.evidence(incident).await)).await,
            Call::Connect(agent) => {
                let link = self.connect(agent).await;
                pipe.answer(link.as_ref().map(drop).map_err(Clone::clone)).await;
                pipe.carry(link.ok()?).await;
                true
            }
            Call::Follow => self.give_accounts(&pipe).await?,
        })
    }

    async fn give_accounts(&self, pipe: &Pipe) -> Option<bool> {
        let mut coverages = self.0.board.coverage.subscribe();
        coverages.mark_changed();
        loop {
            let coverage = coverages.has_changed().ok()?.then(|| coverages.borrow_and_update().clone());
            let account =
                Account { overview: Overview::clone(&self.overview()), webhooks: self.webhooks(), coverage };
            pipe.send.send(wire::encode(&account, &[])).await.ok()?;
            tokio::time::sleep(ACCOUNT_EVERY).await;
        }
    }
}
