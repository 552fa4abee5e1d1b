//! The call that tells an outside monitor that the service works. A service cannot report its own death.

use roundtable_config::Heartbeat;
use roundtable_connectors::webhook::Courier;
use roundtable_ontology::Span;

use super::sleep;
use crate::{Service, wall_clock};

const TIMEOUT: Span = Span::seconds(10);
/// How soon a service that has become ready says so.
const LOOK_AGAIN: Span = Span::seconds(1);

pub(super) struct Pulse {
    courier: Courier,
    every: Span,
}

impl Pulse {
    pub(super) fn of(heartbeat: &Heartbeat) -> Result<Self, String> {
        let courier = Courier::new(heartbeat.address()?, TIMEOUT);
        let courier = courier.map_err(|cause| format!("the heartbeat cannot be sent: {cause}"))?;
        Ok(Self { courier, every: heartbeat.every })
    }

    pub(super) async fn run(self, service: Service) {
        let mut was_failing = false;
        loop {
            while !service.overview().ready {
                sleep(LOOK_AGAIN).await;
            }
            let (sent, ()) = tokio::join!(self.courier.ping(wall_clock()), sleep(self.every));
            let origin = self.courier.address();
            match &sent {
                Err(cause) if !was_failing => {
                    tracing::warn!(%origin, %cause, "the heartbeat does not get through")
                }
                Ok(()) if was_failing => tracing::info!(%origin, "the heartbeat gets through again"),
                _ => {}
            }
            was_failing = sent.is_err();
        }
    }
}
