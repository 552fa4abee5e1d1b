//! What all requests share.

use std::sync::Arc;

use actix_web::web;
use roundtable_ontology::{Name, Refusal};
use roundtable_runtime::{Service, ServiceError, Store};
use tokio::sync::watch;

use crate::api::feed::Feeds;
use crate::guard::{Places, Rates};
use crate::metrics::Metrics;
use crate::problem::Problem;
use crate::tls::Certificate;

/// Far more than a control room has screens, and few enough that each can be checked every second.
const STREAMS: usize = 500;
/// The same for agents.
const SOCKETS: usize = 500;
/// Each takes 19 MiB and a core for a moment.
const PASSWORD_HASHES: usize = 2;
/// Each is held in memory, whole and parsed.
const UPLOADS: usize = 8;

pub(crate) struct State {
    pub(crate) service: Service,
    pub(crate) certificate: Option<Arc<Certificate>>,
    pub(crate) rates: Rates,
    pub(crate) metrics: Metrics,
    pub(crate) feeds: Feeds,
    pub(crate) streams: Places,
    pub(crate) sockets: Places,
    pub(crate) hashing: Places,
    pub(crate) uploads: Places,
    pub(crate) stopping: watch::Sender<bool>,
}

impl State {
    pub(crate) fn new(service: Service, certificate: Option<Arc<Certificate>>) -> Self {
        Self {
            service,
            certificate,
            rates: Rates::default(),
            metrics: Metrics::default(),
            feeds: Feeds::default(),
            streams: Places::new(STREAMS, "event streams are open"),
            sockets: Places::new(SOCKETS, "agents are connected"),
            hashing: Places::new(PASSWORD_HASHES, "passwords are being checked"),
            uploads: Places::new(UPLOADS, "uploads are under way"),
            stopping: watch::Sender::new(false),
        }
    }

    /// Uses the store on a thread that may block.
    pub(crate) async fn store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, ServiceError> + Send + 'static,
    ) -> Result<T, Problem> {
        let store = self.service.store().clone();
        Ok(web::block(move || work(&store)).await??)
    }

    /// The same for work that hashes a password, of which only a little may run at once.
    pub(crate) async fn store_hashing<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, ServiceError> + Send + 'static,
    ) -> Result<T, Problem> {
        let place = self.hashing.wait().await?;
        // The work goes on if its caller hangs up, so it must hold the place itself.
        self.store(move |store| {
            let _place = place;
            work(store)
        })
        .await
    }

    pub(crate) fn is_stopping(&self) -> bool {
        *self.stopping.borrow()
    }

    /// Returns once the server is to stop.
    pub(crate) async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }

    pub(crate) async fn reload(&self, by: Name) -> Result<(), ServiceError> {
        let reloaded = self.service.reload(by).await;
        // A faulty rule must not keep a certificate from being renewed.
        let renewed = self.certificate.as_ref().map(|it| it.renew(self.service.deployment().http()));
        reloaded?;
        renewed.unwrap_or(Ok(())).map_err(|error| Refusal::Invalid(error.to_string()).into())
    }
}
