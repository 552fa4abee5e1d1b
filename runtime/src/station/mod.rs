//! A station: one agent as a supervised actor on a thread and a file of its own. It is the same inside the service
//! and at a provider's site.
//!
//! ```text
//! observe ─> log on disk ─> backlog ─┐           ┌─ anomalies ─> spool on disk ─┐
//!                                    ├─> agent ──┤                              ├─> link
//!                            play ───┘           └─ answers ────────────────────┘
//! ```
//!
//! Records are pushed to it, or fetched by its feeds. Either way, one that has come before is left out.
//!
//! A record is on disk before it is acknowledged, and an anomaly before it is sent. Nothing else needs the disk:
//! an agent is deterministic, so its snapshot and the log bring it back, and the service asks its questions again.

mod actor;
mod admission;
mod backlog;
mod disk;
mod feeds;
mod forgetting;
mod keeper;
pub(crate) mod leaps;
mod play;
mod pull;
mod recovery;
mod seen;
mod session;
mod shredder;
mod spool;
mod timeline;

use std::fmt::Write;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use actix::{Addr, Arbiter, ArbiterHandle, Supervisor};
use aws_lc_rs::digest;
use roundtable_config::{Clock, Deployment, Source};
use roundtable_connectors::live::Monitor;
use roundtable_connectors::protocol::{Down, Up};
use roundtable_ontology::{Observation, Timestamp};
use tokio::sync::{Semaphore, oneshot};

use self::actor::{Request, StationActor};
use self::admission::Delivery;
pub(crate) use self::admission::Taken;
use self::disk::Disk;
pub(crate) use self::feeds::check_feeds;
use self::feeds::{Feeds, Monitors};
use self::leaps::Leaps;
use crate::cluster::berth::Berth;
use crate::store::database;
use crate::{Link, ServiceError};

/// So many deliveries may wait to be stored. They share one commit.
const MAX_WAITING: usize = 64;

/// An agent that runs live. Cloning it is cheap, and it stops with the last clone.
#[derive(Clone)]
pub struct Station(Arc<Handle>);

struct Handle {
    actor: Addr<StationActor>,
    thread: ArbiterHandle,
    feeds: Feeds,
    waiting: Semaphore,
    connections: AtomicU64,
    stopping: Arc<AtomicBool>,
}

/// All that a station starts from, and starts again from.
#[derive(Clone)]
struct Charter {
    source: Source,
    deployment: Arc<Deployment>,
    file: PathBuf,
    /// Whether it is at a provider's site, where it keeps to the limits on disclosure.
    is_remote: bool,
    /// Set if it is a partition in a cluster.
    berth: Option<Arc<Berth>>,
    monitors: Monitors,
    /// Cuts the reading of history short.
    stopping: Arc<AtomicBool>,
}

impl Charter {
    fn follows_the_wall(&self) -> bool {
        self.deployment.service().clock == Clock::Wall
    }
}

impl Station {
    /// Starts the agent of a source and its feeds, with its file in `folder`. It needs an actix `System`, and returns at once:
    /// the station recovers, or reads its history, on its own thread.
    pub fn start(source: &Source, deployment: Arc<Deployment>, folder: &Path) -> Result<Self, ServiceError> {
        Self::launch(source, deployment, folder, false, None)
    }

    /// The same at a provider's site. It keeps to the limits of `[remote]`, and runs on while it is cut off.
    pub fn start_remote(
        source: &Source,
        deployment: Arc<Deployment>,
        folder: &Path,
    ) -> Result<Self, ServiceError> {
        Self::launch(source, deployment, folder, true, None)
    }

    /// The same for a partition in a cluster. Its file is filled from there, and removed when it stops.
    pub(crate) fn start_partition(
        source: &Source,
        deployment: Arc<Deployment>,
        folder: &Path,
        berth: Arc<Berth>,
    ) -> Result<Self, ServiceError> {
        Self::launch(source, deployment, folder, false, Some(berth))
    }

    fn launch(
        source: &Source,
        deployment: Arc<Deployment>,
        folder: &Path,
        is_remote: bool,
        berth: Option<Arc<Berth>>,
    ) -> Result<Self, ServiceError> {
        let name = berth.as_ref().map_or_else(|| source.name.to_string(), |berth| berth.partition.key());
        let file = folder.join(format!("{}.db", safe_name(&name)));
        if berth.is_some() { database::create_folder(&file) } else { Disk::open(&file).map(drop) }?;
        let lock = lock(&file)?;
        let stopping = Arc::new(AtomicBool::new(false));
        let feeds =
            source.feeds.iter().filter(|_| berth.as_ref().is_none_or(|berth| berth.partition.is_first()));
        let monitors = Monitors::new(feeds.map(Monitor::new).collect());
        let charter = Charter {
            source: source.clone(),
            deployment: Arc::clone(&deployment),
            file,
            is_remote,
            berth: berth.clone(),
            monitors: monitors.clone(),
            stopping: Arc::clone(&stopping),
        };
        let thread = Arbiter::new().handle();
        let actor = Supervisor::start_in_arbiter(&thread, |_| StationActor::new(charter, lock));
        let feeds = Feeds::start(source.name.clone(), deployment, actor.clone(), monitors, berth);
        let waiting = Semaphore::new(MAX_WAITING);
        Ok(Self(Arc::new(Handle { actor, thread, feeds, waiting, connections: AtomicU64::new(0), stopping })))
    }

    /// Takes in records, in any order, and says how many were repeats. They are on disk when it returns.
    /// `complete_until` promises that no more will come from before that time, which moves the data clock on.
    pub async fn observe(
        &self,
        observations: Vec<Observation>,
        complete_until: Option<Timestamp>,
    ) -> Result<u64, ServiceError> {
        Ok(self.take(observations, complete_until, None).await?.repeats)
    }

    pub(crate) async fn take(
        &self,
        observations: Vec<Observation>,
        complete_until: Option<Timestamp>,
        leaps: Option<Leaps>,
    ) -> Result<Taken, ServiceError> {
        let busy = |_| ServiceError::Busy("too many deliveries are waiting for this agent".to_owned());
        let _turn = self.0.waiting.try_acquire().map_err(busy)?;
        let delivery = |receipt| Delivery { observations, complete_until, leaps, cursor: None, receipt };
        ask(&self.0.actor, |receipt| Request::Observe(delivery(receipt))).await
    }

    /// Says hello, and serves the link until either end closes it. A newer link replaces it.
    pub async fn attach(&self, link: Link<Up, Down>) {
        let Link { send, mut receive } = link;
        let number = self.0.connections.fetch_add(1, Ordering::Relaxed);
        let _detach = Detach(&self.0.actor, number);
        let (held, released) = oneshot::channel();
        let listen = async {
            self.0.actor.send(Request::Attach { number, send, held }).await.ok()?;
            loop {
                let messages = receive.recv().await?;
                self.0.actor.send(Request::Hear { number, messages }).await.ok()?;
            }
        };
        tokio::select! {
            () = async { let _: Option<()> = listen.await; } => {}
            _ = released => {}
        }
    }

    /// Goes on with another deployment's signatures, words, sensors, holidays and feeds. Its baselines are kept.
    pub fn reconfigure(&self, deployment: Arc<Deployment>) {
        self.0.actor.do_send(Request::Reconfigure(Arc::clone(&deployment)));
        self.0.feeds.follow(deployment);
    }

    /// Overwrites its raw records, and all that it has learnt from them. History is not read again.
    pub async fn erase(&self) -> Result<(), ServiceError> {
        ask(&self.0.actor, Request::Erase).await
    }

    /// Stops its feeds, takes a snapshot, and ends its thread.
    pub async fn stop(&self) {
        self.0.stopping.store(true, Ordering::Relaxed);
        self.0.feeds.stop().await;
        // A station that cannot answer has stopped already.
        let _ = self.0.actor.send(Request::Stop).await;
        self.0.thread.stop();
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.thread.stop();
    }
}

/// Takes the outcome of a request.
type Receipt<T = ()> = oneshot::Sender<Result<T, ServiceError>>;

async fn ask<T>(
    actor: &Addr<StationActor>,
    request: impl FnOnce(Receipt<T>) -> Request,
) -> Result<T, ServiceError> {
    let (receipt, outcome) = oneshot::channel();
    actor.send(request(receipt)).await?;
    outcome.await.unwrap_or_else(|_| Err(ServiceError::Unavailable("the agent is starting again".to_owned())))
}

/// Closes a connection however [`Station::attach`] ends, also when it is dropped.
struct Detach<'a>(&'a Addr<StationActor>, u64);

impl Drop for Detach<'_> {
    fn drop(&mut self) {
        self.0.do_send(Request::Detach(self.1));
    }
}

/// A source's name as a file's. No two share one, even where the file system ignores case.
pub(crate) fn safe_name(name: &str) -> String {
    /// File systems allow 255 bytes, and the endings need some.
    const MAX_BYTES: usize = 150;

    let is_safe = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    let escape = |byte| if is_safe(byte) { char::from(byte).to_string() } else { format!("%{byte:02x}") };
    let escaped: String = name.bytes().map(escape).collect();
    if escaped.len() <= MAX_BYTES {
        return escaped;
    }
    format!("~{}", hex(digest::digest(&digest::SHA256, name.as_bytes()).as_ref()))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// Two stations on one file would give the same numbers to different anomalies.
fn lock(file: &Path) -> Result<File, ServiceError> {
    let path = file.with_extension("lock");
    let refuse = |cause: String| ServiceError::Unavailable(format!("{}: {cause}", path.display()));
    let lock = File::create(&path).map_err(|error| refuse(error.to_string()))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(refuse("another agent is running on this folder".to_owned())),
        Err(TryLockError::Error(error)) => Err(refuse(error.to_string())),
    }
}
