//! A station's feeds. They have a thread of their own, so that an agent's long work is not taken for a stall.

use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use actix::{Addr, Arbiter};
use futures_util::TryFutureExt;
use futures_util::future::LocalBoxFuture;
use roundtable_config::Deployment;
use roundtable_connectors::live::{Feed, Monitor, Sink};
use roundtable_connectors::read::Reader;
use roundtable_ontology::{Name, Observation, Sensor};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tracing::Instrument;

use super::actor::{Request, StationActor};
use super::admission::{Cursor, Delivery};
use super::ask;
use crate::ServiceError;
use crate::cluster::berth::Berth;

/// How long a feed waits before it offers records again to a station that has too many.
const WHILE_BUSY: Duration = Duration::from_secs(1);

/// How each of a station's feeds is doing.
pub(super) type Monitors = watch::Sender<Vec<Monitor>>;

/// Refuses a deployment in which a feed lacks its key, while somebody is there to read why.
pub(crate) fn check_feeds(deployment: &Deployment) -> Result<(), String> {
    let causes: Vec<_> = deployment.unready_feeds().collect();
    if causes.is_empty() { Ok(()) } else { Err(causes.join("\n")) }
}

/// The feeds stop when this is dropped.
pub(super) struct Feeds {
    /// The deployment to follow, until they are to stop.
    wanted: watch::Sender<Option<Arc<Deployment>>>,
}

impl Feeds {
    pub(super) fn start(
        source: Name,
        deployment: Arc<Deployment>,
        station: Addr<StationActor>,
        monitors: Monitors,
        berth: Option<Arc<Berth>>,
    ) -> Self {
        let (wanted, changes) = watch::channel(Some(deployment));
        Arbiter::new().spawn_fn(move || {
            actix::spawn(async move {
                Crew { source, station, monitors, berth, running: Vec::new() }.follow(changes).await;
                Arbiter::current().stop();
            });
        });
        Self { wanted }
    }

    /// A feed whose settings are the same keeps its connection, and reads under the new deployment.
    pub(super) fn follow(&self, deployment: Arc<Deployment>) {
        self.wanted.send_modify(|wanted| *wanted = wanted.as_ref().map(|_| deployment));
    }

    /// When it returns, every connection is closed.
    pub(super) async fn stop(&self) {
        self.wanted.send_replace(None);
        self.wanted.closed().await;
    }
}

struct Crew {
    source: Name,
    station: Addr<StationActor>,
    monitors: Monitors,
    berth: Option<Arc<Berth>>,
    running: Vec<Running>,
}

struct Running {
    feed: Feed,
    monitor: Monitor,
    intake: Rc<Intake>,
    task: JoinHandle<Infallible>,
}

impl Crew {
    async fn follow(mut self, mut changes: watch::Receiver<Option<Arc<Deployment>>>) {
        loop {
            let Some(deployment) = changes.borrow_and_update().clone() else { break };
            let source = deployment.sources().iter().find(|source| source.name == self.source);
            if let Some(source) =
                source.filter(|_| self.berth.as_ref().is_none_or(|it| it.partition.is_first()))
            {
                // Some services allow one connection at a time, so the old one must be gone first.
                self.keep_only(&source.feeds).await;
                self.run(&source.feeds, &deployment.reader(source));
            }
            if changes.changed().await.is_err() {
                break;
            }
        }
        self.keep_only(&[]).await;
    }

    async fn keep_only(&mut self, feeds: &[Feed]) {
        let unwanted: Vec<_> =
            self.running.extract_if(.., |running| !feeds.contains(&running.feed)).collect();
        for Running { task, .. } in unwanted {
            task.abort();
            let _ = task.await;
        }
    }

    fn run(&mut self, feeds: &[Feed], reader: &Reader) {
        let mut monitors = Vec::new();
        for feed in feeds {
            if self.running.iter().all(|running| running.feed != *feed) {
                self.running.push(self.start(feed.clone(), reader.clone()));
            }
            for running in self.running.iter().filter(|running| running.feed == *feed) {
                running.intake.reader.replace(reader.clone());
                monitors.push(running.monitor.clone());
            }
        }
        self.monitors.send_replace(monitors);
    }

    fn start(&self, feed: Feed, reader: Reader) -> Running {
        let intake = Intake {
            station: self.station.clone(),
            berth: self.berth.clone(),
            key: feed.cursor_key(),
            reader: reader.into(),
        };
        let (intake, monitor) = (Rc::new(intake), Monitor::new(&feed));
        let span = tracing::error_span!("feed", source = %self.source, name = %feed.name);
        let fetching = {
            let (feed, intake, monitor) = (feed.clone(), Rc::clone(&intake), monitor.clone());
            async move { feed.run(&*intake, &monitor).await }
        };
        Running { feed, monitor, intake, task: actix::spawn(fetching.instrument(span)) }
    }
}

/// One feed's way into the station.
struct Intake {
    station: Addr<StationActor>,
    berth: Option<Arc<Berth>>,
    key: String,
    reader: RefCell<Reader>,
}

impl Intake {
    async fn deliver(&self, records: &[Observation], cursor: Option<Cursor>) -> Result<u64, ServiceError> {
        // The cursor moves only when all partitions have the records. After a crash in between they are repeats.
        let (repeats, observations) =
            match self.berth.as_ref().filter(|berth| berth.partition.is_one_of_several()) {
                Some(berth) => {
                    (berth.cluster.deliver(&berth.partition.source, records, None).await?, Vec::new())
                }
                None => (0, records.to_vec()),
            };
        let observe = |receipt| {
            Request::Observe(Delivery { observations, complete_until: None, leaps: None, cursor, receipt })
        };
        Ok(repeats + ask(&self.station, observe).await?.repeats)
    }
}

impl Sink for Intake {
    fn reader(&self) -> Reader {
        self.reader.borrow().clone()
    }

    fn cursor(&self) -> LocalBoxFuture<'_, Result<Option<String>, String>> {
        let cursor = ask(&self.station, |receipt| Request::Cursor(self.key.clone(), receipt));
        Box::pin(cursor.map_err(|error| error.to_string()))
    }

    fn store(
        &self,
        records: Vec<Observation>,
        cursor: Option<String>,
    ) -> LocalBoxFuture<'_, Result<u64, String>> {
        let cursor = cursor.map(|value| Cursor { key: self.key.clone(), value });
        Box::pin(async move {
            loop {
                match self.deliver(&records, cursor.clone()).await {
                    Err(ServiceError::Busy(_)) => tokio::time::sleep(WHILE_BUSY).await,
                    outcome => return outcome.map_err(|error| error.to_string()),
                }
            }
        })
    }

    fn place(&self, sensors: Vec<Sensor>) -> LocalBoxFuture<'_, Result<(), String>> {
        Box::pin(
            ask(&self.station, |receipt| Request::Place(sensors, receipt)).map_err(|error| error.to_string()),
        )
    }
}
