//! A station at work. After any error its state may be ahead of its disk, and it must be opened again.

use std::time::{Duration, Instant};

use roundtable_config::SourceKind;
use roundtable_connectors::live::Monitor;
use roundtable_connectors::protocol::{Down, Up, Vitals};
use roundtable_isa::Agent;
use roundtable_ontology::{Downward, Sensor, Span, Timestamp};
use tokio::sync::mpsc::Sender;
use tokio::sync::oneshot;

use super::admission::{self, Delivery, Taken};
use super::disk::{Batch, Disk, covered};
use super::forgetting::Forgetting;
use super::play::Play;
use super::pull::Pull;
use super::seen::Seen;
use super::session::{Session, Stage};
use super::shredder::Shredder;
use super::spool::Spool;
use super::timeline::Timeline;
use super::{Charter, recovery};
use crate::{ServiceError, wall_clock};

/// After working for this long it looks into its mailbox.
const TURN: Duration = Duration::from_millis(50);
/// A snapshot is taken this often, which bounds recovery and how long raw records are kept. A large one is taken
/// more rarely, so that it costs no more than a thirtieth of the time.
const SNAPSHOT_EVERY: Duration = Duration::from_secs(300);
const SNAPSHOT_SPACING: u32 = 30;

pub(super) struct Keeper {
    charter: Charter,
    disk: Disk,
    spool: Spool,
    seen: Seen,
    /// How many repeats have come since it was opened.
    repeats: u64,
    forgetting: Forgetting,
    shredder: Shredder,
    timeline: Timeline,
    session: Option<Session>,
    was_welcomed: bool,
    last_delivery: Option<Timestamp>,
    next_snapshot: Instant,
    /// The last batch and the number of records that the snapshot knows of, and how many of them were waiting.
    saved: Option<(i64, u64, usize)>,
    /// Whether the last delivery could not be stored.
    is_refusing: bool,
    pull: Pull,
}

impl Keeper {
    pub(super) fn open(charter: Charter, with_log: bool) -> Result<Self, ServiceError> {
        let mut disk = match &charter.berth {
            Some(berth) => Disk::afresh(&charter.file, |db| berth.take_over(db))?,
            None => Disk::open(&charter.file)?,
        };
        if !with_log {
            let batches = disk.clear_log()?;
            tracing::error!(
                batches,
                "the agent keeps failing, so the records since its snapshot are dropped"
            );
        }
        let (min_area, min_count) = charter.limits();
        let (spool, raised) = Spool::open(&mut disk, min_area, min_count)?;
        let holds_posts = charter.source.kind == SourceKind::Posts;
        let forgetting = if holds_posts { Forgetting::open(&disk)? } else { Forgetting::default() };
        let timeline = recovery::recover(&charter, &mut disk, raised)?;
        let mut keeper = Self {
            seen: Seen::open(&disk.0)?,
            shredder: Shredder::open(&disk)?,
            repeats: 0,
            charter,
            disk,
            spool,
            forgetting,
            timeline,
            session: None,
            was_welcomed: false,
            last_delivery: None,
            next_snapshot: Instant::now() + SNAPSHOT_EVERY,
            saved: None,
            is_refusing: false,
            pull: Pull::default(),
        };
        keeper.publish()?;
        keeper.charter.berth.iter().for_each(|berth| berth.set_ready());
        Ok(keeper)
    }

    pub(super) fn attach(
        &mut self,
        number: u64,
        send: Sender<Vec<Up>>,
        held: oneshot::Sender<()>,
    ) -> Result<(), ServiceError> {
        // One that has been replaced would answer from the past.
        self.charter.berth.iter().try_for_each(|berth| berth.confirm())?;
        let hello = Up::Hello {
            stream: Some(self.spool.stream.clone()),
            kind: Some(self.charter.source.kind.name().into()),
        };
        self.session = Some(Session::new(number, send, held, hello));
        self.timeline.agent.drop_queries();
        Ok(())
    }

    pub(super) fn detach(&mut self, number: u64) {
        if self.session.take_if(|session| session.number == number).is_some() {
            self.timeline.agent.drop_queries();
        }
    }

    pub(super) fn hear(&mut self, number: u64, messages: Vec<Down>) -> Result<(), ServiceError> {
        let Some(session) = self.session.as_mut().filter(|session| session.number == number) else {
            return Ok(());
        };
        for message in messages {
            match message {
                Down::Welcome { acked, round, .. } => {
                    session.welcome(self.spool.after(
                        &mut self.disk,
                        acked,
                        &self.charter.deployment.knowledge().labels,
                    )?);
                    self.timeline.agent.drop_queries();
                    (self.timeline.round, self.was_welcomed) = (round, true);
                }
                Down::Query(query) => session.questions.push_back(Downward::Query(query)),
                Down::Cancel(table) => session.questions.push_back(Downward::Cancel(table)),
                Down::Watch(brief) => session.questions.push_back(Downward::Watch(brief)),
                Down::Pace(time) => session.pace = time,
                Down::Ack(seq) => self.spool.acknowledge(seq),
                Down::Fault(reason) => tracing::warn!(reason, "the service could not use a message"),
            }
        }
        Ok(())
    }

    /// Stores deliveries in one commit, and answers each. If that fails nothing has changed.
    pub(super) fn take(&mut self, deliveries: Vec<Delivery>) -> Result<(), ServiceError> {
        let (mut batches, mut cursors, mut receipts, mut queued) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for Delivery { observations, complete_until, leaps, cursor, receipt } in deliveries {
            let count = observations.iter().filter(|record| !record.is_deletion()).count();
            let Self { seen, timeline, charter, .. } = self;
            charter.berth.iter().for_each(|berth| berth.cluster.meter.note_delivery(count));
            match admission::admit(observations, complete_until, leaps, queued, seen, timeline, charter) {
                Ok(admitted) => {
                    let counted = admitted.iter().filter(|batch| !batch.is_of_deletions());
                    let new: u64 = counted.map(|batch| batch.records.len() as u64 + batch.strays).sum();
                    queued += count;
                    batches.extend(admitted);
                    cursors.extend(cursor);
                    receipts.push((receipt, count as u64 - new));
                }
                Err(refusal) => drop(receipt.send(Err(refusal))),
            }
        }
        if receipts.is_empty() {
            return Ok(());
        }
        self.forgetting.screen(&mut batches);
        let stored = self.disk.append(&mut batches, &self.seen, &cursors).and_then(|()| self.ship());
        self.seen.settle(stored.is_ok());
        let complete =
            batches.iter().map(|batch| batch.complete).fold(self.timeline.ledger.complete, Ord::max);
        let complete = (!self.charter.follows_the_wall()).then_some(complete);
        for (receipt, repeats) in receipts {
            self.repeats += if stored.is_ok() { repeats } else { 0 };
            drop(receipt.send(stored.clone().map(|()| Taken { repeats, complete })));
        }
        match (&stored, std::mem::replace(&mut self.is_refusing, stored.is_err())) {
            (Err(error), false) => tracing::error!(%error, "records are refused until they can be stored"),
            (Ok(()), true) => tracing::info!("records can be stored again"),
            _ => {}
        }
        let is_alive = stored.is_ok() && !batches.iter().all(Batch::is_of_deletions);
        for batch in batches.into_iter().filter(|_| stored.is_ok()) {
            self.forgetting.note(&batch, &self.disk, &mut self.timeline.backlog)?;
            self.timeline.take(batch);
        }
        if is_alive {
            let ledger = &self.timeline.ledger;
            self.last_delivery =
                if self.charter.follows_the_wall() { Some(wall_clock()) } else { ledger.newest_record };
        }
        self.publish()
    }

    pub(super) fn cursor(&self, key: &str) -> Result<Option<String>, ServiceError> {
        self.disk.cursor(key)
    }

    /// Goes on with the positions that a feed has told, if any is news.
    pub(super) fn place(&mut self, mut sensors: Vec<Sensor>) -> Result<(), ServiceError> {
        let known = self.disk.sensors()?;
        sensors.retain(|sensor| !known.contains(sensor));
        if sensors.is_empty() {
            return Ok(());
        }
        // The snapshot comes first, so that no log is ever repeated with them that was first read without.
        self.store()?;
        self.disk.place(&sensors)?;
        self.reconfigure(self.charter.clone())
    }

    /// Works for a while, and says whether there is more to do.
    pub(super) fn work(&mut self) -> Result<bool, ServiceError> {
        self.forgetting.scrub(&self.disk);
        // It goes no faster than the service reads.
        if !self.flush() {
            return Ok(true);
        }
        self.answer(Stage::Serving);
        let (goal, until) = (self.goal(), Instant::now() + TURN);
        let mut is_there = false;
        while !is_there && Instant::now() < until {
            is_there = !self.timeline.step(goal, &self.disk)?;
        }
        if is_there {
            self.answer(Stage::CatchingUp);
        }
        if let Some(berth) = &self.charter.berth {
            berth.set_backlog(if is_there { 0 } else { self.timeline.backlog() as u64 });
            self.pull.look(berth, self.timeline.ledger.now, self.complete());
        }
        self.publish()?;
        self.tell_state();
        let is_sent = self.flush();
        if Instant::now() >= self.next_snapshot {
            self.save();
        } else if self.shredder.is_due() {
            self.shred();
        }
        Ok(!is_there || !is_sent)
    }

    /// Leaves a snapshot, and no record that this covers.
    pub(super) fn close(&mut self) {
        self.save();
        while self.shred() {}
    }

    /// Takes a snapshot, if anything has come since the last. Without one the log only grows longer.
    fn save(&mut self) {
        // However heavy the feed, no record outlasts a second snapshot.
        while self.shred() {}
        let ledger = &self.timeline.ledger;
        let (began, state) = (Instant::now(), Some((ledger.batch, ledger.records, self.timeline.backlog())));
        if state != self.saved && !self.charter.berth.as_ref().is_some_and(|berth| berth.is_lost()) {
            match self.store() {
                Ok(()) => self.saved = state,
                Err(error) => tracing::error!(%error, "the snapshot cannot be stored"),
            }
            let withheld = self.timeline.agent.health().withheld;
            if withheld > 0 {
                tracing::info!(withheld, "reports have been withheld so far, for resting on too few");
            }
        }
        self.next_snapshot = Instant::now() + SNAPSHOT_EVERY.max(began.elapsed() * SNAPSHOT_SPACING);
    }

    pub(super) fn reconfigure(&mut self, charter: Charter) -> Result<(), ServiceError> {
        // The log must never be repeated under other knowledge than it was first read with.
        self.store()?;
        let mut agent = charter.agent(&self.disk)?;
        agent
            .restore(&self.timeline.agent.snapshot())
            .map_err(|error| ServiceError::Unavailable(error.to_string()))?;
        if charter.source.play != self.charter.source.play {
            self.timeline.play = Play::open(&charter, self.timeline.ledger.played_until);
        }
        self.charter = charter;
        self.replace(agent);
        Ok(())
    }

    pub(super) fn erase(&mut self) -> Result<(), ServiceError> {
        let mut agent = self.charter.agent(&self.disk)?;
        agent.advance(self.timeline.ledger.now);
        // The new agent is told its part in a watch only when it connects.
        self.session.take_if(|session| session.is_briefed);
        self.replace(agent);
        self.timeline.clear_backlog();
        self.forgetting = Forgetting::default();
        self.disk.clear_log()?;
        self.seen.clear(&self.disk.0)?;
        self.store()?;
        self.disk.scrub()
    }

    /// Puts another agent in place. It takes over the standing queries, whose answers so far have been sent.
    fn replace(&mut self, mut agent: Box<dyn Agent>) {
        self.session.iter().flat_map(Session::standing).for_each(|query| agent.handle(&query));
        while agent.poll_message().is_some() {}
        self.timeline.agent = agent;
    }

    fn store(&mut self) -> Result<(), ServiceError> {
        let (began, snapshot) = (Instant::now(), self.timeline.agent.snapshot());
        let made = began.elapsed();
        self.shredder = Shredder::save(&mut self.disk, &self.timeline.ledger, &snapshot)?;
        tracing::debug!(bytes = snapshot.len(), ?made, took = ?began.elapsed(), "a snapshot is stored");
        self.forgetting.tidy(&self.disk, self.timeline.ledger.now)?;
        self.spool.sweep(&self.disk)?;
        let covered = covered(&self.timeline.ledger);
        self.charter.berth.iter().try_for_each(|berth| berth.ship_snapshot(&self.disk.0, &covered))
    }

    /// Deletes a few more of the batches that the snapshot covers, and says whether it has.
    fn shred(&mut self) -> bool {
        if self.shredder.is_done() {
            return false;
        }
        let gone = self.shredder.step(&mut self.disk);
        match &gone {
            Ok(batches) => self.forgetting.release(batches),
            Err(error) => tracing::error!(%error, "records that the snapshot covers cannot be deleted yet"),
        }
        gone.is_ok()
    }

    /// In a cluster, what is in the file counts only after this.
    fn ship(&self) -> Result<(), ServiceError> {
        self.charter.berth.iter().try_for_each(|berth| berth.ship(&self.disk.0))
    }

    /// Up to when no more records are to be expected.
    fn complete(&self) -> Timestamp {
        match self.charter.follows_the_wall() {
            true => self.charter.present(),
            false if self.charter.source.play.is_empty() => self.timeline.ledger.complete,
            false => Timestamp::MAX,
        }
    }

    /// How far it may go now. Under the data clock waiting loses nothing, but an outage is to be as in real life.
    fn goal(&self) -> Timestamp {
        let allowed = match &self.session {
            Some(session) => session.pace,
            None if self.charter.follows_the_wall() || (self.charter.is_remote && self.was_welcomed) => {
                Timestamp::MAX
            }
            None => Timestamp::MIN,
        };
        allowed.max(self.pull.until).min(self.complete())
    }

    fn answer(&mut self, at: Stage) {
        if let Some(session) = self.session.as_mut().filter(|session| session.stage == at) {
            session.stage = Stage::Serving;
            session.answer(&mut self.timeline);
        }
    }

    /// Spools the new anomalies, and only then queues all that the agent has said.
    fn publish(&mut self) -> Result<(), ServiceError> {
        let (mut said, labels) =
            (std::mem::take(&mut self.timeline.said), &self.charter.deployment.knowledge().labels);
        self.spool.add(&mut self.disk, &mut said, self.timeline.mark(), labels)?;
        self.ship()?;
        if let Some(session) = self.session.as_mut().filter(|session| session.stage != Stage::Greeting) {
            session.unsent.extend(said);
        }
        Ok(())
    }

    fn tell_state(&mut self) {
        let complete = self.complete();
        let Some(session) = self.session.as_mut().filter(|session| session.stage != Stage::Greeting) else {
            return;
        };
        let Timeline { agent, ledger, .. } = &self.timeline;
        if session.wants_vitals(ledger.newest_record) {
            // To the second, a time would tell whose post or position it was.
            let grain = if self.charter.is_remote { Span::minutes(1) } else { Span::from_millis(1) };
            let health = agent.health();
            let mut feeds: Vec<_> = self.charter.monitors.borrow().iter().map(Monitor::health).collect();
            feeds.iter_mut().filter(|_| self.charter.is_remote).for_each(|feed| feed.detail = None);
            let vitals = Vitals {
                newest_record: ledger.newest_record.map(|time| time.ceil(grain)),
                last_delivery: self.last_delivery.map(|time| time.ceil(grain)),
                stale_after: self.charter.source.stale_after.or(health.stale_after),
                records: ledger.records,
                repeats: self.repeats,
                set_aside: ledger.strays + health.set_aside.values().sum::<u64>(),
                backlog: self.timeline.backlog() as u64,
                learning: health.ready_at.is_none(),
                feeds,
                coverage: None,
            };
            session.tell_vitals(vitals, health.coverage, ledger.newest_record);
        }
        let idle_until = self.timeline.next_round().map_or(complete, |end| end.min(complete)).max(ledger.now);
        let has_ended = idle_until == Timestamp::MAX && session.pace == Timestamp::MAX;
        session.tell_progress(if has_ended { Timestamp::MAX } else { ledger.now }, idle_until);
    }

    /// Sends what it can, and says whether nothing is left.
    fn flush(&mut self) -> bool {
        if let Some(session) =
            self.session.as_mut().and_then(|session| (!session.flush()).then_some(session.number))
        {
            self.detach(session);
        }
        self.session.as_ref().is_none_or(|session| session.unsent.is_empty())
    }
}
