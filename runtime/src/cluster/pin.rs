//! Who holds a role. Each role has a pinned consumer of the workers' heartbeats, and JetStream gives those to one worker
//! only, for as long as it keeps asking.

use std::time::Duration;

use async_nats::jetstream::response::Response;
use async_nats::jetstream::stream::{Config, StorageType};
use async_nats::{StatusCode, header as names};
use bytes::Bytes;
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::nats::{Nats, failed};
use crate::ServiceError;

/// A worker that has not asked for this long loses its role.
const LAPSE: Duration = Duration::from_secs(5);
const RENEW: Duration = Duration::from_millis(750);
/// A request waits this long for a heartbeat.
const WAIT: Duration = Duration::from_millis(700);
/// The consumer of a role that the deployment no longer has goes after this long.
const UNUSED: Duration = Duration::from_secs(3600);
const GROUP: &str = "holder";
pub(super) const TOPIC: &str = "workers";

pub(crate) struct Pin {
    nats: Nats,
    role: String,
    id: Option<String>,
}

impl Pin {
    /// Asks for a role once.
    pub(crate) async fn seek(nats: &Nats, role: &str) -> Result<Option<Self>, ServiceError> {
        let mut pin = Self { nats: nats.clone(), role: role.to_owned(), id: None };
        pin.create().await?;
        pin.pull().await?;
        Ok(pin.id.is_some().then_some(pin))
    }

    /// Keeps asking, and returns when the pin is gone and the role `is_taken` by another worker. A new leader in
    /// JetStream forgets pins, and the work should not move for that.
    pub(crate) async fn keep(&mut self, is_taken: impl Fn() -> bool) {
        while self.id.is_some() || !is_taken() {
            sleep(RENEW).await;
            if self.pull().await.is_err() {
                let _ = self.create().await;
            }
        }
    }

    /// Frees the role at once. If that fails, it lapses.
    pub(crate) async fn release(mut self) {
        // JetStream would unpin whoever has it.
        if self.id.is_some() && self.pull().await == Ok(true) {
            let _ = self.call("UNPIN", json!({"group": GROUP})).await;
        }
    }

    /// Says whether it was given a heartbeat.
    async fn pull(&mut self) -> Result<bool, ServiceError> {
        self.nats.check()?;
        let (client, inbox) = (&self.nats.client, self.nats.client.new_inbox());
        let mut answers = client.subscribe(inbox.clone()).await.map_err(failed)?;
        let request = json!({"batch": 1, "expires": nanos(WAIT), "group": GROUP, "id": self.id}).to_string();
        let subject = format!("$JS.API.{}", self.subject("MSG.NEXT"));
        client.publish_with_reply(subject, inbox, request.into()).await.map_err(failed)?;
        let Ok(Some(answer)) = timeout(WAIT * 2, answers.next()).await else { return Ok(false) };
        match answer.status {
            Some(StatusCode::PIN_ID_MISMATCH) => self.id = None,
            Some(StatusCode::NO_RESPONDERS) => return Err(failed("a role's consumer is missing")),
            _ => {}
        }
        let id = answer.headers.as_ref().and_then(|headers| headers.get(names::NATS_PIN_ID));
        let Some((id, reply)) = id.zip(answer.reply) else { return Ok(false) };
        self.id = Some(id.to_string());
        client.publish(reply, Bytes::new()).await.map_err(failed)?;
        Ok(true)
    }

    /// Both are kept in memory, and made again when all servers have been down.
    async fn create(&self) -> Result<(), ServiceError> {
        let stream =
            Config { storage: StorageType::Memory, max_messages: 16, ..self.nats.stream_config(TOPIC) };
        self.nats.stream(&stream).await?;
        let config = json!({
            "durable_name": self.role, "ack_policy": "explicit", "max_deliver": 1, "inactive_threshold": nanos(UNUSED),
            "priority_policy": "pinned_client", "priority_groups": [GROUP], "priority_timeout": nanos(LAPSE),
        });
        let info = match self.call("INFO", json!({})).await {
            Ok(info) => info,
            Err(_) => self.call("CREATE", json!({"stream_name": stream.name, "config": config})).await?,
        };
        let lack = || failed("one of its servers lacks pinned consumers; all need version 2.12 or later");
        (info["config"]["priority_policy"] == "pinned_client").then_some(()).ok_or_else(lack)
    }

    async fn call(&self, verb: &str, request: Value) -> Result<Value, ServiceError> {
        match self.nats.jetstream.request(self.subject(verb), &request).await.map_err(failed)? {
            Response::Ok(answer) => Ok(answer),
            Response::Err { error } => Err(failed(error)),
        }
    }

    fn subject(&self, verb: &str) -> String {
        format!("CONSUMER.{verb}.{}.{}", self.nats.stream_config(TOPIC).name, self.role)
    }
}

fn nanos(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}
