//! Webhooks and the heartbeat.
//!
//! The store's numbered records are the queue, so a message is safe as soon as its record is. Each webhook has a
//! task of its own and a cursor into them, which moves on only after an answer. A crash in between sends that
//! one message again, under the same id.

mod heartbeat;
mod ledger;
mod letter;
mod retry;
mod worker;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use roundtable_config::{Deployment, Webhook};
use roundtable_connectors::webhook::{Courier, SigningKey};
use roundtable_ontology::{Name, Span, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use self::heartbeat::Pulse;
use self::ledger::Ledger;
use self::worker::Worker;
use crate::{Service, ServiceError, Store, lock};

/// How a webhook is doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WebhookStatus {
    /// Its name.
    pub name: Name,
    /// Its scheme, host and port. The rest of its address is never shown.
    pub origin: String,
    /// How many records it has still to look at. Not all will pass its filters.
    pub backlog: u64,
    /// How many messages have arrived.
    pub delivered: u64,
    /// How many attempts have failed.
    pub failed_attempts: u64,
    /// How many messages will never arrive.
    pub given_up: u64,
    /// When the last one arrived.
    pub last_delivery_at: Option<Timestamp>,
    /// Why the last attempt failed, if it did.
    pub last_error: Option<String>,
    /// Whether it has answered 410, and so gets nothing until its address changes.
    pub disabled: bool,
}

/// Whom a deployment wants called, with all secrets read.
pub(crate) struct Calls {
    targets: Vec<Arc<Target>>,
    pulse: Option<Pulse>,
}

struct Target {
    webhook: Webhook,
    courier: Courier,
    key: SigningKey,
}

impl Calls {
    /// The error says what to mend.
    pub(crate) fn of(deployment: &Deployment) -> Result<Self, String> {
        let target = |webhook: &Webhook| {
            let (address, key) = webhook.credentials()?;
            let courier = Courier::new(address, webhook.timeout)
                .map_err(|cause| format!("the webhook `{}` cannot be called: {cause}", webhook.name))?;
            Ok(Arc::new(Target { webhook: webhook.clone(), courier, key }))
        };
        let targets = deployment.webhooks().iter().map(target).collect::<Result<_, String>>()?;
        Ok(Self { targets, pulse: deployment.heartbeat().map(Pulse::of).transpose()? })
    }
}

/// The running tasks.
pub(crate) struct Outbox {
    /// A reload may come from any thread, and the tasks must outlive it.
    runtime: Handle,
    hooks: Mutex<BTreeMap<Name, Hook>>,
    heartbeat: Mutex<Option<Task>>,
}

struct Hook {
    target: watch::Sender<Arc<Target>>,
    ledger: watch::Receiver<Ledger>,
    _task: Task,
}

/// Ends its task when it is dropped.
struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Outbox {
    /// An idle outbox, whose tasks will run where this is called.
    pub(crate) fn new() -> Self {
        Self { runtime: Handle::current(), hooks: Mutex::default(), heartbeat: Mutex::default() }
    }

    /// Starts, changes and ends tasks to match `calls`. A webhook that stays keeps its place.
    pub(crate) async fn follow(&self, service: &Service, calls: Calls) -> Result<(), ServiceError> {
        let names: Vec<_> = calls.targets.iter().map(|target| target.webhook.name.clone()).collect();
        let wanted = names.clone();
        let mut ledgers = blocking(service.store(), move |store| store.ledgers(&wanted)).await?;
        let mut hooks = lock(&self.hooks);
        hooks.retain(|name, _| names.contains(name));
        for (name, target) in names.into_iter().zip(calls.targets) {
            if let Some(hook) = hooks.get(&name) {
                hook.target.send_replace(target);
            } else if let Some(ledger) = ledgers.remove(&name) {
                let (target, ledger) = (watch::Sender::new(target), watch::Sender::new(ledger));
                let shown = ledger.subscribe();
                let task = self.spawn(Worker::new(service.clone(), target.subscribe(), ledger).run());
                hooks.insert(name, Hook { target, ledger: shown, _task: task });
            }
        }
        *lock(&self.heartbeat) = calls.pulse.map(|pulse| self.spawn(pulse.run(service.clone())));
        Ok(())
    }

    /// What is under way is sent again at the next start.
    pub(crate) fn stop(&self) {
        lock(&self.hooks).clear();
        lock(&self.heartbeat).take();
    }

    /// `newest` is the number of the newest record.
    pub(crate) fn statuses(&self, newest: u64) -> Vec<WebhookStatus> {
        let status = |(name, hook): (&Name, &Hook)| {
            let ledger = hook.ledger.borrow();
            WebhookStatus {
                name: name.clone(),
                origin: hook.target.borrow().courier.address().to_string(),
                backlog: if ledger.gone.is_some() { 0 } else { newest.saturating_sub(ledger.cursor) },
                delivered: ledger.delivered,
                failed_attempts: ledger.failed_attempts,
                given_up: ledger.given_up,
                last_delivery_at: ledger.last_delivery_at,
                last_error: ledger.last_error.clone(),
                disabled: ledger.gone.is_some(),
            }
        };
        lock(&self.hooks).iter().map(status).collect()
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> Task {
        Task(self.runtime.spawn(task).abort_handle())
    }
}

async fn blocking<T: Send + 'static>(
    store: &Store,
    work: impl FnOnce(&Store) -> Result<T, ServiceError> + Send + 'static,
) -> Result<T, ServiceError> {
    let store = store.clone();
    crate::blocking(move || work(&store)).await
}

async fn sleep(span: Span) {
    tokio::time::sleep(Duration::from_millis(span.millis().try_into().unwrap_or(0))).await;
}
