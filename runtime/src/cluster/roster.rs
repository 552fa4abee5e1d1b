//! The workers as their heartbeats show them, and from that, which should ask for a role or give one up.
//!
//! This only spreads the load. If it is wrong, the [pin](super::pin) still goes to one worker, and the log still takes
//! the writes of one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use roundtable_ontology::Name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::elasticity::{Forecast, Work};
use super::nats::unique;
use super::{Cluster, pin, wire};
use crate::lock;

const BEAT: Duration = Duration::from_millis(400);
/// A worker that has not been heard for this long is taken to be gone.
const SILENCE: Duration = Duration::from_millis(2500);
/// A worker asks for nothing until it has listened for this long.
const LISTENING: Duration = Duration::from_millis(1500);
/// A vacant role is first left to the workers that have least, then to all below their share, and then to all.
const FOR_THE_LEAST: Duration = Duration::from_millis(1000);
const FOR_THE_SHARE: Duration = Duration::from_secs(8);
/// A worker gives up a role only when none has moved for this long.
const SETTLED: Duration = Duration::from_secs(3);
/// A worker that has failed in a role asks for none for this long, unless nobody else does.
const PENANCE: Duration = Duration::from_secs(30);

/// One process of a cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Worker {
    /// Tells it from all others, also from its own earlier runs.
    pub id: String,
    /// Where it serves the API, by its own account.
    pub address: String,
    /// How many processor cores it has.
    pub cores: usize,
    /// What it holds: `core`, or a source with its region.
    pub roles: BTreeSet<String>,
    /// Whether it is giving up its roles, or takes none after a failure.
    pub draining: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Heartbeat {
    worker: Worker,
    /// Since it started.
    work: Work,
    /// The number of the last reload that was asked of any worker, and who asked.
    reload: (u64, Name),
}

pub(crate) struct Roster {
    own: Heartbeat,
    /// The roles that it is asking for.
    sought: usize,
    failed_at: Option<Instant>,
    is_leaving: bool,
    others: BTreeMap<String, (Instant, Heartbeat)>,
    /// Since when it has heard itself without a break, and when it last did.
    listening: Option<(Instant, Instant)>,
    has_listened: bool,
    moved_at: Instant,
    pub(crate) forecast: Forecast,
}

impl Roster {
    pub(crate) fn new(address: String) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let worker = Worker { id: unique()[..8].to_owned(), address, cores, ..Worker::default() };
        Self {
            own: Heartbeat { worker, ..Heartbeat::default() },
            sought: 0,
            failed_at: None,
            is_leaving: false,
            others: BTreeMap::new(),
            listening: None,
            has_listened: false,
            moved_at: Instant::now(),
            forecast: Forecast::default(),
        }
    }

    /// Sends this worker's heartbeats and hears all, for ever.
    pub(crate) async fn beat(roster: Arc<Mutex<Self>>, cluster: Cluster) -> Option<()> {
        let (client, subject) =
            (&cluster.nats.client, cluster.nats.subject(format_args!("{}.beat", pin::TOPIC)));
        let (mut heard, mut beats) =
            (client.subscribe(subject.clone()).await.ok()?, tokio::time::interval(BEAT));
        beats.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut last = Instant::now();
        loop {
            tokio::select! {
                _ = beats.tick() => {
                    let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
                    let beat = lock(&roster).next_beat(cluster.meter.total(), elapsed);
                    if cluster.nats.check().is_ok() {
                        client.publish(subject.clone(), wire::encode(&beat, &[]).into()).await.ok()?;
                    }
                }
                message = heard.next() => {
                    if let Ok((beat, _)) = wire::decode(&message?.payload) {
                        lock(&roster).hear(beat, Instant::now());
                    }
                }
            }
        }
    }

    /// This one and all that it hears, by their ids.
    pub(crate) fn workers(&self) -> Vec<Worker> {
        let mut all: Vec<_> = self.all().cloned().collect();
        all.sort_by(|a, b| a.id.cmp(&b.id));
        all
    }

    /// Records that are overdue at any of them.
    pub(crate) fn backlog(&self) -> u64 {
        self.others.values().map(|(_, beat)| beat).chain([&self.own]).map(|beat| beat.work.backlog).sum()
    }

    pub(crate) fn is_anothers(&self, role: &str) -> bool {
        self.others.values().any(|(_, beat)| beat.worker.roles.contains(role))
    }

    pub(crate) fn is_vacant(&self, role: &str) -> bool {
        self.is_listening() && self.all().all(|worker| !worker.roles.contains(role))
    }

    /// Whether it should ask for one of so many `roles`, which has been vacant for so long. If so, it must
    /// [`settle`](Self::settle).
    pub(crate) fn seek(&mut self, vacant_for: Duration, roles: usize) -> bool {
        let (load, fit) = (self.own.worker.roles.len() + self.sought, self.fit().count());
        let is_wanted = match vacant_for {
            _ if self.is_leaving => false,
            time if time >= FOR_THE_SHARE => true,
            _ if self.own.worker.draining || load >= roles.div_ceil(fit.max(1)) => false,
            time => {
                time >= FOR_THE_LEAST
                    || self.fit().all(|other| other.roles.len() >= self.own.worker.roles.len())
            }
        };
        self.sought += usize::from(is_wanted);
        is_wanted
    }

    /// Ends the asking, with the role if it was given.
    pub(crate) fn settle(&mut self, given: Option<&str>) {
        self.sought -= 1;
        self.own.worker.roles.extend(given.map(str::to_owned));
        self.moved_at = Instant::now();
    }

    /// Whether it should give up a role, since it has most and another has two fewer.
    pub(crate) fn has_too_many(&mut self, roles: usize) -> bool {
        let own = &self.own.worker;
        let is_time = self.moved_at.elapsed() >= SETTLED
            && self.all().map(|worker| worker.roles.len()).sum::<usize>() == roles
            && self.all().all(|other| (other.roles.len(), &other.id) <= (own.roles.len(), &own.id))
            && self.fit().any(|other| other.roles.len() + 2 <= own.roles.len());
        if is_time {
            self.moved_at = Instant::now();
        }
        is_time
    }

    pub(crate) fn give_up(&mut self, role: &str, has_failed: bool) {
        self.own.worker.roles.remove(role);
        self.moved_at = Instant::now();
        self.failed_at = has_failed.then(Instant::now).or(self.failed_at);
    }

    /// From now on it takes no role.
    pub(crate) fn leave(&mut self) {
        self.is_leaving = true;
    }

    /// Has all other workers read their deployments again.
    pub(crate) fn spread_reload(&mut self, by: Name) {
        self.own.reload = (self.newest_reload().0 + 1, by);
    }

    /// Who has asked another worker for a reload since the last call. One that has just started needs none.
    pub(crate) fn take_reload(&mut self) -> Option<Name> {
        let newest = self.newest_reload().clone();
        let is_news = newest.0 > self.own.reload.0 && self.has_listened;
        self.has_listened |= self.is_listening();
        self.own.reload = newest;
        is_news.then(|| self.own.reload.1.clone())
    }

    fn newest_reload(&self) -> &(u64, Name) {
        self.others.values().map(|(_, beat)| &beat.reload).fold(&self.own.reload, Ord::max)
    }

    fn next_beat(&mut self, work: Work, elapsed: Duration) -> Heartbeat {
        self.forecast.add(work.since(self.own.work));
        self.forecast.advance(elapsed.as_secs_f64());
        self.own.work = work;
        self.own.worker.draining = self.is_leaving || self.failed_at.is_some_and(|at| at.elapsed() < PENANCE);
        self.others.retain(|_, (heard, _)| heard.elapsed() < SILENCE);
        self.own.clone()
    }

    fn hear(&mut self, beat: Heartbeat, now: Instant) {
        if beat.worker.id == self.own.worker.id {
            let unbroken = self.listening.filter(|&(_, last)| now - last < SILENCE);
            self.listening = Some((unbroken.map_or(now, |(since, _)| since), now));
            return;
        }
        let before = self.others.get(&beat.worker.id).map(|(_, before)| before);
        self.forecast.add(beat.work.since(before.map_or(beat.work, |before| before.work)));
        if before.is_none_or(|before| before.worker.roles != beat.worker.roles) {
            self.moved_at = now;
        }
        self.others.insert(beat.worker.id.clone(), (now, beat));
    }

    fn is_listening(&self) -> bool {
        self.listening.is_some_and(|(since, last)| last - since >= LISTENING && last.elapsed() < SILENCE / 2)
    }

    fn all(&self) -> impl Iterator<Item = &Worker> {
        self.others.values().map(|(_, beat)| &beat.worker).chain([&self.own.worker])
    }

    fn fit(&self) -> impl Iterator<Item = &Worker> {
        self.all().filter(|worker| !worker.draining)
    }
}
