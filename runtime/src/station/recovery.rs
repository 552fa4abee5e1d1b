//! From a station's file, or from its history, to an agent that is ready.

use std::sync::atomic::Ordering;
use std::time::Duration;

use aws_lc_rs::hmac;
use roundtable_connectors::read::{Order, ReadError};
use roundtable_isa::{Agent, Disclosure};
use roundtable_ontology::{Metres, Observation, Span, Timestamp};

use super::disk::Disk;
use super::play::Play;
use super::spool::Mark;
use super::timeline::{Ledger, Timeline};
use super::{Charter, hex};
use crate::source_rules::with_rules;
use crate::{ServiceError, wall_clock};

/// Of 64 bits, no two of a million sites will share a pseudonym.
const PSEUDONYM_BYTES: usize = 8;

impl Charter {
    /// The smallest area and count that may be revealed.
    pub(super) fn limits(&self) -> (Metres, u32) {
        let remote = self.deployment.remote();
        if self.is_remote { (remote.min_area_m, remote.min_count) } else { (Metres(0.0), 0) }
    }

    /// Up to when all records are taken to have arrived, under the wall clock.
    pub(super) fn present(&self) -> Timestamp {
        (wall_clock() - self.deployment.service().lateness).floor(Span::seconds(1))
    }

    /// An agent that knows nothing yet.
    pub(super) fn agent(&self, disk: &Disk) -> Result<Box<dyn Agent>, ServiceError> {
        let (key, (min_area, min_count)) = (hmac::Key::new(hmac::HMAC_SHA256, &disk.key()?), self.limits());
        let pseudonym =
            move |name: &str| hex(&hmac::sign(&key, name.as_bytes()).as_ref()[..PSEUDONYM_BYTES]).into();
        let region = self.berth.as_ref().map(|berth| (berth.cluster.atlas(), berth.partition.clone()));
        let is_own =
            move |place| region.as_ref().is_none_or(|(atlas, partition)| atlas.holds(partition, place));
        let agent = self.deployment.agent_with(self.source.kind, disk.sensors()?);
        let mut agent = with_rules(agent, &self.deployment, &self.source, is_own);
        let patience = Duration::from_secs_f64(self.deployment.service().deadline.as_seconds());
        if let Some(territory) = self.berth.as_ref().and_then(|berth| berth.territory(patience)) {
            agent.confine(territory);
        }
        agent.limit(Disclosure::new(min_area, min_count, pseudonym));
        Ok(agent)
    }

    /// Tells the records of a recording that are for its agent.
    pub(super) fn sieve(&self) -> impl Fn(&Observation) -> bool + use<> {
        let sieve = self.berth.as_ref().map(|berth| berth.sieve());
        move |record| sieve.as_ref().is_none_or(|is_own| is_own(record))
    }
}

/// The agent as it was when the last record came. What it says again up to `raised` is spooled already.
pub(super) fn recover(charter: &Charter, disk: &mut Disk, raised: Mark) -> Result<Timeline, ServiceError> {
    let (agent, ledger) = restore(charter, disk)?;
    let play = Play::open(charter, ledger.played_until);
    let mut timeline = Timeline::new(agent, ledger, charter.deployment.round(), play);
    let ids = disk.batch_ids()?;
    let (known, new) = ids.split_at(ids.partition_point(|&id| id <= raised.batch.max(timeline.ledger.batch)));

    let repeat = |timeline: &mut Timeline, id: i64| {
        let batch = disk.batch(id)?;
        while batch.id > timeline.ledger.batch && timeline.step(batch.at, disk)? {}
        timeline.take(batch);
        Ok::<_, ServiceError>(())
    };
    known.iter().try_for_each(|&id| repeat(&mut timeline, id))?;
    while timeline.ledger.now < raised.time && timeline.step(raised.time, disk)? {}
    timeline.said.clear();
    new.iter().try_for_each(|&id| repeat(&mut timeline, id))?;
    Ok(timeline)
}

/// The agent of the snapshot. Without one that can be used, it learns from its history.
fn restore(charter: &Charter, disk: &mut Disk) -> Result<(Box<dyn Agent>, Ledger), ServiceError> {
    let mut ledger = Ledger::default();
    if let Some((saved, snapshot)) = disk.snapshot()? {
        let mut agent = charter.agent(disk)?;
        match agent.restore(&snapshot) {
            Ok(()) => return Ok((agent, saved)),
            Err(error) => tracing::warn!(%error, "the agent learns afresh what is normal"),
        }
        ledger = saved;
    }
    let mut agent = charter.agent(disk)?;
    let mut outcome = warm(charter, &mut *agent, &mut ledger, Order::Presumed);
    if outcome.as_ref().is_err_and(ReadError::needs_sorting) {
        agent = charter.agent(disk)?;
        outcome = warm(charter, &mut *agent, &mut ledger, Order::Unknown);
    }
    if charter.stopping.load(Ordering::Relaxed) {
        return Err(ServiceError::Unavailable("the agent is stopping".to_owned()));
    } else if let Err(error) = outcome {
        tracing::error!(%error, "the history is read no further; the agent goes on with what it has learnt");
    }

    let start = if charter.follows_the_wall() { Some(charter.present()) } else { ledger.history_until };
    ledger.now = ledger.now.max(start.unwrap_or(Timestamp::MIN));
    ledger.complete = ledger.complete.max(ledger.history_until.unwrap_or(Timestamp::MIN));
    agent.advance(ledger.now);
    while agent.poll_message().is_some() {}
    disk.save(&ledger, &agent.snapshot(), &[])?;
    Ok((agent, ledger))
}

fn warm(
    charter: &Charter,
    agent: &mut dyn Agent,
    ledger: &mut Ledger,
    order: Order,
) -> Result<(), ReadError> {
    let Charter { source, deployment, stopping, .. } = charter;
    if source.files.is_empty() {
        return Ok(());
    }
    tracing::info!("reading history");
    let until = if charter.follows_the_wall() { charter.present() } else { Timestamp::MAX };
    let is_own = charter.sieve();
    let mut recording = deployment.reader(source).open(&source.files, order)?;
    for record in recording.by_ref().take_while(|_| !stopping.load(Ordering::Relaxed)) {
        let Some(record) = Some(record?).filter(|record| record.time() < until) else { continue };
        ledger.history_until = Some(record.time());
        if !is_own(&record) {
            continue;
        }
        // What the agent sets aside includes history, so the total must too.
        ledger.records += u64::from(!record.is_deletion());
        agent.observe(record);
        while agent.poll_message().is_some() {}
    }
    let (records, skipped) =
        (recording.summaries().iter()).fold((0, 0), |sum, file| (sum.0 + file.records, sum.1 + file.skipped));
    tracing::info!(records, skipped, "history is read");
    Ok(())
}
