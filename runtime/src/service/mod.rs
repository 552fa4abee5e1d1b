//! The live service: the machines that a replay drives, as supervised actors with a journal.
//!
//! ```text
//! Service ─ jobs ─> core actor (hub: core, journal, seats) ─ records ─> database ─> readers, outbox
//!    │                  ^ links
//!    └─ observations ─> stations, here or behind a WebSocket
//! ```

mod actor;
mod hub;
mod input;
mod overview;
mod recovery;
mod reload;
mod rules;
mod seat;
mod signing;
mod stations;
mod worker;

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use actix::{Addr, Arbiter, ArbiterHandle, Supervisor};
use roundtable_config::{Deployment, Faults};
use roundtable_connectors::protocol::{Down, Up};
use roundtable_ontology::{Action, Area, Incident, Name, Refusal, RtData, Span, TableId};
use tokio::sync::{Mutex, Semaphore, oneshot, watch};

use self::actor::{CoreActor, Job, Stop};
use self::hub::Hub;
pub use self::overview::{ClusterState, Overview, Reach, SourceHealth};
pub use self::rules::{Findings, RuleFile};
use self::stations::Stations;
use self::worker::{Call, Node};
use crate::cluster::wire;
use crate::outbox::{Calls, Outbox, WebhookStatus};
use crate::station::check_feeds;
use crate::store::journal::Journal;
use crate::{Link, ServiceError, Store, blocking, wall_clock};

/// The most requests that may wait for the core at once.
const MAX_WAITING: usize = 2048;
/// A core that has given no account for this long is stuck.
const STUCK: Span = Span::seconds(60);

/// The areas on which each agent reports.
pub type Coverage = BTreeMap<Name, Arc<[Area]>>;
type Loader = Arc<dyn Fn() -> Result<Deployment, Faults> + Send + Sync>;

/// A running service. Cloning it is cheap.
#[derive(Clone)]
pub struct Service(Arc<Parts>);

struct Parts {
    board: Arc<Board>,
    /// The core and its thread, while this process has it.
    core: watch::Sender<Option<(Addr<CoreActor>, ArbiterHandle)>>,
    /// Set if it is one worker of a cluster.
    node: Option<Node>,
    waiting: Semaphore,
    lines: AtomicU64,
    stations: Stations,
    outbox: Outbox,
    /// Held during a reload, so that there is one at a time.
    loader: Mutex<Loader>,
    link_key: aws_lc_rs::hmac::Key,
    data: PathBuf,
    lock: File,
}

/// What the core's actor and the handles share.
struct Board {
    store: Store,
    deployment: watch::Sender<Arc<Deployment>>,
    news: watch::Sender<u64>,
    overview: watch::Sender<Arc<Overview>>,
    coverage: watch::Sender<Coverage>,
    reload_fault: watch::Sender<Option<String>>,
    cluster: watch::Sender<Option<ClusterState>>,
}

impl Board {
    fn deployment(&self) -> Arc<Deployment> {
        self.deployment.borrow().clone()
    }
}

impl Service {
    /// Starts on the data folder `data`, from where the last run left off. `load` gives the deployment, now and at
    /// each reload. It must be called inside an actix system.
    pub async fn start(
        data: &Path,
        load: impl Fn() -> Result<Deployment, Faults> + Send + Sync + 'static,
    ) -> Result<Self, ServiceError> {
        let deployment = checked(&load)?;
        let service = Self::open(data, Arc::new(load), deployment, Store::open_alone(data)?, lock(data)?)?;
        service.start_core().await?;
        service.run_stations(&service.deployment()).await?;
        Ok(service)
    }

    /// A service that has neither core nor agents yet.
    fn open(
        data: &Path,
        load: Loader,
        deployment: Deployment,
        store: Store,
        lock: File,
    ) -> Result<Self, ServiceError> {
        let link_key = signing::key(&Journal::open(&store)?)?;
        // Edits can be mended only while it runs, so they must not keep it from starting.
        let (deployment, reload_fault) = match rules::with_edits(&deployment, &store) {
            Ok(edited) => (Arc::new(edited), None),
            Err(fault) => {
                tracing::error!(%fault, "the files of rules run without their edits");
                (Arc::new(deployment.with_rules(&[]).unwrap_or(deployment)), Some(fault))
            }
        };
        let board = Arc::new(Board {
            deployment: watch::Sender::new(Arc::clone(&deployment)),
            news: watch::Sender::new(store.newest()?),
            overview: watch::Sender::default(),
            coverage: watch::Sender::default(),
            reload_fault: watch::Sender::new(reload_fault),
            cluster: watch::Sender::default(),
            store,
        });
        Ok(Self(Arc::new(Parts {
            core: watch::Sender::default(),
            node: board.store.replica().map(|replica| Node::new(replica, &deployment)),
            board,
            waiting: Semaphore::new(MAX_WAITING),
            lines: AtomicU64::new(0),
            stations: Stations::default(),
            outbox: Outbox::new(),
            loader: Mutex::new(load),
            link_key,
            data: data.to_owned(),
            lock,
        })))
    }

    /// Starts the core and its webhooks, from what is in the database.
    async fn start_core(&self) -> Result<(), ServiceError> {
        let _no_reload = self.0.loader.lock().await;
        let (board, mut first_account) = (Arc::clone(&self.0.board), self.0.board.overview.subscribe());
        let actor =
            blocking(move || Ok(CoreActor::new(Arc::clone(&board), Hub::open(&board, true)?))).await?;
        let thread = Arbiter::new().handle();
        self.0.core.send_replace(Some((Supervisor::start_in_arbiter(&thread, |_| actor), thread)));
        self.0.outbox.follow(self, Calls::of(&self.deployment()).map_err(Refusal::Invalid)?).await?;
        let _ = first_account.changed().await;
        Ok(())
    }

    async fn stop_core(&self) {
        let _no_reload = self.0.loader.lock().await;
        self.0.outbox.stop();
        if let Some((core, thread)) = self.0.core.send_replace(None) {
            let _ = core.send(Stop).await;
            thread.stop();
        }
    }

    fn core(&self) -> Result<Addr<CoreActor>, ServiceError> {
        let core = self.0.core.borrow().as_ref().map(|(core, _)| core.clone());
        core.ok_or_else(|| actix::MailboxError::Closed.into())
    }

    /// The deployment that is running.
    pub fn deployment(&self) -> Arc<Deployment> {
        self.0.board.deployment()
    }

    /// Its database.
    pub fn store(&self) -> &Store {
        &self.0.board.store
    }

    /// How it is doing.
    pub fn overview(&self) -> Arc<Overview> {
        let overview = self.0.board.overview.borrow().clone();
        match overview.taken_at.is_some_and(|taken_at| wall_clock() - taken_at > STUCK) {
            true => Arc::new(Overview { ready: false, ..Overview::clone(&overview) }),
            false => overview,
        }
    }

    /// The areas on which each agent reports.
    pub fn coverage(&self) -> Coverage {
        self.0.board.coverage.borrow().clone()
    }

    /// How each webhook is doing, by name.
    pub fn webhooks(&self) -> Vec<WebhookStatus> {
        if let Some(node) = self.standby() {
            return node.webhooks();
        }
        let newest = *self.0.board.news.borrow();
        self.0.outbox.statuses(newest)
    }

    /// An active incident as its table sees it now, with the readings that have come since its last revision.
    pub async fn evidence(&self, incident: TableId) -> Option<Incident> {
        if let Some(node) = self.standby() {
            return node.call(&Call::Evidence(incident), &[]).await.ok()?;
        }
        self.tell(move |hub| hub.evidence(&incident)).await.flatten()
    }

    /// Follows the number of the newest record on disk.
    pub fn news(&self) -> watch::Receiver<u64> {
        self.0.board.news.subscribe()
    }

    /// Takes in all of these reports or none. They are on disk when it returns.
    pub async fn report(&self, agent: Name, reports: Vec<RtData>) -> Result<(), ServiceError> {
        if let Some(node) = self.standby() {
            return node.call(&Call::Report(agent), wire::pack(&reports).bytes()).await;
        }
        self.request(move |hub| hub.report(&agent, reports)).await
    }

    /// Carries out what a person asks, and returns the id of what it made or changed. The action, its results and its
    /// entry in the audit trail are then on disk.
    pub async fn act(&self, by: Name, action: Action, note: Option<String>) -> Result<Name, ServiceError> {
        if let Some(node) = self.standby() {
            return node.call(&Call::Act { by, action: serde_json::json!(action), note }, &[]).await;
        }
        self.request(move |hub| hub.act(by, action, note)).await
    }

    /// Forgets a remote agent that will not come back, and ends the alarm about it.
    pub async fn retire(&self, by: Name, agent: &str) -> Result<(), ServiceError> {
        let agent = Name::from(agent);
        if let Some(node) = self.standby() {
            return node.call(&Call::Retire { by, agent }, &[]).await;
        }
        self.request(move |hub| hub.retire(&by, &agent)).await
    }

    /// A connection for a remote agent, in place of any that it had.
    pub async fn connect(&self, agent: Name) -> Result<Link<Up, Down>, ServiceError> {
        match self.standby() {
            Some(node) => node.connect(agent).await,
            None => self.open_line(agent, Reach::Remote).await,
        }
    }

    /// Writes snapshots, so that the next start is quick, and lets go of the data folder. A cluster's worker hands
    /// over its roles.
    pub async fn stop(&self) {
        if let Some(node) = &self.0.node {
            node.drain().await;
        }
        self.stop_core().await;
        self.stop_stations().await;
        let _ = self.0.lock.unlock();
    }

    async fn open_line(&self, agent: Name, reach: Reach) -> Result<Link<Up, Down>, ServiceError> {
        let (Link { send, mut receive }, theirs) = Link::pair();
        let (name, number) = (agent.clone(), self.0.lines.fetch_add(1, Ordering::Relaxed));
        self.request(move |hub| hub.connect(&name, reach, number, send)).await?;
        let service = self.clone();
        tokio::spawn(async move {
            // One batch at a time, so a core that is busy slows its agents down.
            while let Some(messages) = receive.recv().await {
                let agent = agent.clone();
                if service.tell(move |hub| hub.hear(&agent, number, messages)).await != Some(true) {
                    break;
                }
            }
            service.tell(move |hub| hub.disconnect(&agent, number)).await;
        });
        Ok(theirs)
    }

    /// Has the hub do something, and returns the result once that is on disk.
    async fn request<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Hub) -> Result<T, ServiceError> + Send + 'static,
    ) -> Result<T, ServiceError> {
        let busy = |_| ServiceError::Busy("too many requests are waiting".to_owned());
        let _place = self.0.waiting.try_acquire().map_err(busy)?;
        let (reply, replied) = oneshot::channel();
        let job = Job(Box::new(|hub| match hub {
            // A refusal waits too, since it may rest on something that is not stored yet.
            Ok(hub) => {
                let result = work(hub);
                Some(Box::new(move |stored: Result<(), _>| drop(reply.send(stored.and(result)))))
            }
            Err(fault) => {
                let _ = reply.send(Err(fault));
                None
            }
        }));
        self.core()?.send(job).await?;
        replied.await.unwrap_or(Err(actix::MailboxError::Closed.into()))
    }

    /// Has the hub do something, if there is one, and does not wait for the disk.
    async fn tell<T: Send + 'static>(&self, work: impl FnOnce(&mut Hub) -> T + Send + 'static) -> Option<T> {
        let (reply, replied) = oneshot::channel();
        let job = Job(Box::new(|hub| {
            let _ = reply.send(hub.ok().map(work));
            None
        }));
        self.core().ok()?.send(job).await.ok()?;
        replied.await.ok()?
    }
}

/// The deployment, if all that it needs is at hand.
fn checked(load: &impl Fn() -> Result<Deployment, Faults>) -> Result<Deployment, Refusal> {
    let deployment = load().map_err(|faults| Refusal::Invalid(faults.to_string()))?;
    Calls::of(&deployment).and_then(|_| check_feeds(&deployment)).map_err(Refusal::Invalid)?;
    Ok(deployment)
}

/// Two services on one folder would each announce their own version of events.
fn lock(data: &Path) -> Result<File, ServiceError> {
    let locked = File::create(data.join("lock"))
        .map_err(TryLockError::Error)
        .and_then(|file| file.try_lock().map(|()| file));
    locked.map_err(|error| {
        ServiceError::Unavailable(match error {
            TryLockError::WouldBlock => {
                format!("another service is using the data folder {}", data.display())
            }
            TryLockError::Error(error) => {
                format!("the data folder {} cannot be locked: {error}", data.display())
            }
        })
    })
}
