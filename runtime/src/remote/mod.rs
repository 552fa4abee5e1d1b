//! Agents at a data provider's site: a station for each source, and a line from each to the service.
//!
//! ```text
//! station ─ link ─> framing ─> log of what was sent ─> WebSocket
//! ```
//!
//! The link's messages have no room for a raw record, and the agent itself keeps to the limits on disclosure.

mod framing;
mod line;
mod sent;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use roundtable_config::{Deployment, Source};
use roundtable_connectors::dial::Dialler;
use roundtable_ontology::{Name, Observation, Refusal, Timestamp};
use tokio::sync::watch;

use self::line::Line;
use self::sent::SentLog;
use crate::station::check_feeds;
use crate::store::SOURCES;
use crate::{ServiceError, Station};

/// The folder of the logs of what was sent.
const SENT: &str = "sent";

/// All agents of one provider. Cloning it is cheap.
#[derive(Clone)]
pub struct Provider {
    deployment: Arc<Deployment>,
    stations: Arc<BTreeMap<Name, Station>>,
    /// Each line listens to it for as long as it runs.
    stopping: watch::Sender<bool>,
}

impl Provider {
    /// Starts an agent for each source, and keeps it connected to the service of `[remote]`. It needs an actix
    /// `System`. Faulty settings are refused before the folder `data` is touched.
    pub fn start(deployment: Arc<Deployment>, data: &Path) -> Result<Self, ServiceError> {
        let remote = deployment.remote();
        let url = remote
            .url
            .as_ref()
            .ok_or_else(|| invalid("the deployment needs a [remote] section with the service's `url`"))?;
        let dialler = Dialler::new(url, remote.ca.as_deref()).map_err(invalid)?;
        if deployment.sources().is_empty() {
            return Err(invalid("the deployment has no [[source]], so there is no agent to run"));
        }
        check_tokens(deployment.sources())?;
        check_feeds(&deployment).map_err(invalid)?;

        let (mut stations, stopping) = (BTreeMap::new(), watch::Sender::new(false));
        for source in deployment.sources() {
            let station = Station::start_remote(source, Arc::clone(&deployment), &data.join(SOURCES))?;
            let line = Line {
                sent: SentLog::open(&data.join(SENT), &source.name, remote.log_megabytes)?,
                dialler: dialler.clone(),
                source: source.clone(),
                deployment: Arc::clone(&deployment),
                station: station.clone(),
            };
            actix::spawn(line.keep_open(stopping.subscribe()));
            stations.insert(source.name.clone(), station);
        }
        Ok(Self { deployment, stations: Arc::new(stations), stopping })
    }

    /// The deployment that is running.
    pub fn deployment(&self) -> &Arc<Deployment> {
        &self.deployment
    }

    /// The source of that name.
    pub fn source(&self, name: &str) -> Result<&Source, ServiceError> {
        self.deployment.sources().iter().find(|source| source.name == name).ok_or_else(|| unknown(name))
    }

    /// Gives records to an agent, as [`Station::observe`] does.
    pub async fn observe(
        &self,
        source: &str,
        observations: Vec<Observation>,
        complete_until: Option<Timestamp>,
    ) -> Result<u64, ServiceError> {
        let station = self.stations.get(source).ok_or_else(|| unknown(source))?;
        station.observe(observations, complete_until).await
    }

    /// Hangs up, and stops the agents. What the service has not acknowledged stays in their spools.
    pub async fn stop(&self) {
        self.stopping.send_replace(true);
        futures_util::future::join_all(self.stations.values().map(Station::stop)).await;
        self.stopping.closed().await;
    }
}

/// The service names an agent after its token, so two sources with one would keep cutting each other off.
fn check_tokens(sources: &[Source]) -> Result<(), ServiceError> {
    let mut owners = BTreeMap::new();
    for source in sources {
        let token = line::token(source).map_err(invalid)?;
        if let Some(other) = owners.insert(token.expose().to_owned(), &source.name) {
            return Err(invalid(format!(
                "`{other}` and `{}` have the same token; each source needs its own",
                source.name
            )));
        }
    }
    Ok(())
}

fn invalid(reason: impl ToString) -> ServiceError {
    Refusal::Invalid(reason.to_string()).into()
}

fn unknown(name: &str) -> ServiceError {
    Refusal::Unknown(format!("no agent named `{name}` runs here; the deployment needs a [[source]] for it"))
        .into()
}
