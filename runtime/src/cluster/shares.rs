//! How the agents of one source pool their shares in its network-wide figures.
//!
//! Shares lie in a stream, each under its agent and moment. So an agent that repeats its work after a failover finds
//! the same shares again, and comes to the same findings.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use async_nats::HeaderMap;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{Config, StorageType, Stream};
use bytes::Bytes;
use roundtable_isa::{Moment, Territory};
use roundtable_ontology::{Area, Point, Timestamp};

use super::atlas::Atlas;
use super::berth::Berth;
use super::nats::{Nats, PART_BYTES, failed, found, header};
use crate::ServiceError;

/// Shares are needed again back to an agent's last snapshot. They are kept in memory, which spares a disk's turn.
const KEPT: Duration = Duration::from_secs(6 * 3600);
const KEPT_BYTES: i64 = 512 << 20;
/// Another agent is looked for after a tenth of the time that it has been waited for, within these limits.
const LOOK_AGAIN: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(200));
/// An agent that is to stop waits no longer than this.
const LAST_WAIT: Duration = Duration::from_secs(2);
/// Less than a role takes to lapse.
const PAUSE: Duration = Duration::from_secs(3);
/// The moment up to which its sender has given all shares, and how many more messages this one has.
const REACHED: &str = "Roundtable-Reached";
const MORE: &str = "Roundtable-More";

pub(super) struct Shares {
    berth: Arc<Berth>,
    atlas: Arc<Atlas>,
    patience: Duration,
    stream: Option<Stream>,
    passed: Timestamp,
    given_at: Instant,
    others: Vec<Other>,
}

struct Other {
    key: String,
    /// The moment at which it was last seen.
    reached: Option<Moment>,
    /// Set once it has been waited for in vain, and until it has caught up.
    is_absent: bool,
}

/// What is known of another's share.
enum Sought {
    Found(Vec<u8>),
    Skipped,
    NotYet(Option<Moment>),
}

impl Territory for Shares {
    fn owns(&self, site: &str, area: &Area) -> bool {
        self.atlas.owns(&self.berth.partition, site, area)
    }

    fn holds(&self, place: Point) -> bool {
        self.atlas.holds(&self.berth.partition, place)
    }

    fn pool(&mut self, moment: Moment, share: Vec<u8>) -> Vec<Vec<u8>> {
        if !self.is_holder() {
            return Vec::new();
        }
        let (nats, began) = (self.nats().clone(), Instant::now());
        let theirs = nats.block(async {
            self.give(&name(moment), moment, share.into()).await;
            let mut theirs = Vec::new();
            for other in 0..self.others.len() {
                theirs.extend(self.wait_for(other, moment).await);
            }
            theirs
        });
        self.berth.note_wait(began.elapsed());
        theirs
    }

    fn pass(&mut self, time: Timestamp) {
        if time > self.passed && self.is_holder() {
            let began = Instant::now();
            self.passed = time;
            self.nats().clone().block(self.give("passed", Moment { time, step: i64::MAX }, Bytes::new()));
            self.berth.note_wait(began.elapsed());
        }
    }
}

impl Shares {
    pub(super) fn new(berth: Arc<Berth>, patience: Duration) -> Self {
        let atlas = berth.cluster.atlas();
        let others = atlas.siblings(&berth.partition);
        let others =
            others.iter().map(|it| Other { key: it.key(), reached: None, is_absent: false }).collect();
        Self {
            berth,
            atlas,
            patience,
            stream: None,
            passed: Timestamp::MIN,
            given_at: Instant::now(),
            others,
        }
    }

    /// How far the furthest of the others has come.
    pub(super) async fn furthest(mut self) -> Option<Timestamp> {
        let mut furthest = None;
        for other in std::mem::take(&mut self.others) {
            furthest = furthest.max(self.reached(&other.key).await.ok()?);
        }
        furthest.map(|moment| moment.time)
    }

    /// No log guards the shares, so an agent that may have been paused makes sure before it gives one.
    fn is_holder(&mut self) -> bool {
        let was_paused = std::mem::replace(&mut self.given_at, Instant::now()).elapsed() > PAUSE;
        !self.berth.is_lost() && (!was_paused || self.berth.confirm().is_ok())
    }

    async fn give(&mut self, name: &str, moment: Moment, share: Bytes) {
        let began = Instant::now();
        while let Err(error) = self.try_give(name, moment, &share).await {
            self.stream = None;
            if !self.pause(began).await {
                // Without NATS it could store nothing either.
                tracing::error!(%error, "the agent cannot reach the others of its source");
                return self.berth.lose();
            }
        }
    }

    /// The first part goes last, so that a share is whole when it is found.
    async fn try_give(&mut self, name: &str, moment: Moment, share: &Bytes) -> Result<(), ServiceError> {
        self.stream().await?;
        let (key, parts) = (self.berth.partition.key(), share.len().div_ceil(PART_BYTES).max(1));
        for part in (0..parts).rev() {
            let mut headers = HeaderMap::new();
            headers.insert(REACHED, serde_json::json!((moment.time.millis(), moment.step)).to_string());
            headers.insert(MORE, (parts - 1).to_string());
            let payload = share.slice(part * PART_BYTES..share.len().min((part + 1) * PART_BYTES));
            let sent =
                self.nats().jetstream.publish_with_headers(self.subject(&key, name, part), headers, payload);
            sent.await.map_err(failed)?.await.map_err(failed)?;
        }
        Ok(())
    }

    async fn wait_for(&mut self, other: usize, moment: Moment) -> Option<Vec<u8>> {
        let (key, mut since) = (self.others[other].key.clone(), Instant::now());
        loop {
            let (sought, other) = (self.seek(&key, moment).await, &mut self.others[other]);
            match sought {
                Ok(Sought::Found(share)) => {
                    other.is_absent = false;
                    return Some(share);
                }
                Ok(Sought::Skipped) => {
                    other.is_absent = false;
                    return None;
                }
                _ if other.is_absent => return None,
                // One that is catching up is waited for as long as it moves.
                Ok(Sought::NotYet(reached)) if reached != other.reached => {
                    (other.reached, since) = (reached, Instant::now());
                }
                _ => {}
            }
            if !self.pause(since).await {
                break;
            }
        }
        if self.berth.is_leaving.load(Ordering::Relaxed) {
            // Its successor can wait, and get it right.
            self.berth.lose();
        } else {
            tracing::warn!(
                other = key,
                "network-wide figures leave out a region until its agent has caught up"
            );
        }
        self.others[other].is_absent = true;
        None
    }

    async fn seek(&mut self, key: &str, moment: Moment) -> Result<Sought, ServiceError> {
        let name = name(moment);
        let mut first = self.last(self.subject(key, &name, 0)).await?;
        if first.is_none() {
            let reached = self.reached(key).await?;
            if reached < Some(moment) {
                return Ok(Sought::NotYet(reached));
            }
            first = self.last(self.subject(key, &name, 0)).await?;
        }
        let Some(first) = first else { return Ok(Sought::Skipped) };
        let mut share = first.payload.to_vec();
        for part in 1..=header(&first.headers, MORE).and_then(|more| more.parse().ok()).unwrap_or(0) {
            let Some(more) = self.last(self.subject(key, &name, part)).await? else {
                return Ok(Sought::Skipped);
            };
            share.extend(more.payload);
        }
        Ok(Sought::Found(share))
    }

    async fn reached(&mut self, key: &str) -> Result<Option<Moment>, ServiceError> {
        let latest = self.last(self.subject(key, "*", 0)).await?;
        let reached = latest.and_then(|it| serde_json::from_str(header(&it.headers, REACHED)?).ok());
        Ok(reached.map(|(time, step)| Moment { time: Timestamp::from_millis(time), step }))
    }

    /// Waits a little, unless it has waited long enough.
    async fn pause(&self, since: Instant) -> bool {
        let patience = if self.berth.is_leaving.load(Ordering::Relaxed) { LAST_WAIT } else { self.patience };
        let goes_on = since.elapsed() < patience && !self.berth.is_lost();
        if goes_on {
            tokio::time::sleep((since.elapsed() / 10).clamp(LOOK_AGAIN.0, LOOK_AGAIN.1)).await;
        }
        goes_on
    }

    async fn last(&mut self, subject: String) -> Result<Option<StreamMessage>, ServiceError> {
        found(self.stream().await?.get_last_raw_message_by_subject(&subject).await)
    }

    async fn stream(&mut self) -> Result<&Stream, ServiceError> {
        self.nats().check()?;
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => {
                let config = Config {
                    storage: StorageType::Memory,
                    max_messages_per_subject: 1,
                    max_age: KEPT,
                    max_bytes: KEPT_BYTES,
                    ..self.nats().stream_config("shares")
                };
                self.nats().stream(&config).await?
            }
        };
        Ok(self.stream.insert(stream))
    }

    fn subject(&self, key: &str, name: &str, part: usize) -> String {
        self.nats().subject(format_args!("shares.{key}.{part}.{name}"))
    }

    fn nats(&self) -> &Nats {
        &self.berth.cluster.nats
    }
}

fn name(Moment { time, step }: Moment) -> String {
    format!("{}_{step}", time.millis())
}

impl fmt::Debug for Shares {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shares({})", self.berth.partition)
    }
}
