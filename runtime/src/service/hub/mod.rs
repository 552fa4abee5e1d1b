//! The core with all that stands between it and the world: its journal, its agents' seats and its deadlines.
//!
//! An input is applied at once, and joins the batch that is written next. Nothing that it leads to is announced or
//! acknowledged before that batch is on disk. If the batch cannot be written, the hub is thrown away and opened
//! again from the disk, so memory is never ahead of what has been promised.

mod agents;
mod pacing;
mod requests;
mod shedding;
mod upkeep;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use roundtable_config::{Clock, Deployment};
use roundtable_connectors::protocol::Down;
use roundtable_engine::Core;
use roundtable_ontology::{Name, Timestamp};
use serde_json::json;

use self::shedding::Shedding;
use super::input::{Input, Step};
use super::seat::{Entry, Seat};
use super::{Board, recovery};
use crate::store::journal::{Batch, Journal};
use crate::store::snapshot::Unwritten;
use crate::{ServiceError, wall_clock};

/// A snapshot is taken after this much journal, which takes a second or so to go through again. A large one waits for
/// so many times its own size, which keeps it to a small share of the work.
const SNAPSHOT_EVERY_BYTES: usize = 32 << 20;
const SNAPSHOT_SPACING: usize = 8;
/// A quiet service takes one after this long, since only what a snapshot covers is ever deleted from the journal.
const SNAPSHOT_EVERY: Duration = Duration::from_secs(3600);

pub(super) struct Hub {
    board: Arc<Board>,
    deployment: Arc<Deployment>,
    core: Core,
    journal: Journal,
    batch: Batch,
    /// How much has been journaled since the snapshot; `None` if the next commit must have a new one.
    unsaved_bytes: Option<usize>,
    /// When the last snapshot was taken, how large it is, and what is left to write of it.
    saved_at: Instant,
    saved_bytes: usize,
    unwritten: Option<Unwritten>,
    seats: BTreeMap<Name, Seat>,
    /// The time that the agents have been told to come to.
    pace: Timestamp,
    /// The time of the newest posted report, which tells the time when nothing else does.
    newest_posted: Timestamp,
    next_sweep: Instant,
    shedding: Shedding,
}

impl Hub {
    /// The hub as it was at its last commit. It has written nothing yet.
    pub(super) fn open(board: &Arc<Board>, exactly: bool) -> Result<Self, ServiceError> {
        let (deployment, journal) = (board.deployment(), Journal::open(&board.store)?);
        let core = recovery::recover(&board.store, &journal, deployment.setup(), exactly)?;
        let seat = |(name, entry): (Name, Entry)| (name, Seat::new(entry.clone(), Some(entry)));
        let mut hub = Self {
            board: Arc::clone(board),
            seats: journal.roster()?.into_iter().map(seat).collect(),
            shedding: Shedding::after(core.manager().tally()),
            deployment,
            core,
            journal,
            batch: Batch::default(),
            unsaved_bytes: None,
            saved_at: Instant::now(),
            saved_bytes: 0,
            unwritten: None,
            pace: Timestamp::MIN,
            newest_posted: Timestamp::MIN,
            next_sweep: Instant::now(),
        };
        hub.collect();
        hub.start_clock();
        hub.seat_the_expected();
        Ok(hub)
    }

    /// Whether something is waiting to be announced.
    pub(super) fn has_news(&self) -> bool {
        self.batch.announced() > 0
    }

    /// Writes the batch, and then lets everybody know. After an error the hub must not be given more input.
    pub(super) fn commit(&mut self) -> Result<(), ServiceError> {
        for (name, seat) in
            self.seats.iter_mut().filter(|(_, seat)| seat.stored.as_ref() != Some(&seat.entry))
        {
            self.batch.roster.push((name.clone(), Some(json!(seat.entry))));
            seat.stored = Some(seat.entry.clone());
        }
        if !self.batch.is_empty() || self.unsaved_bytes.is_none() {
            let snapshot = self.unsaved_bytes.is_none().then(|| self.take_snapshot());
            if let Some(newest) = self.journal.commit(&self.batch, snapshot.as_deref())? {
                self.board.news.send_replace(newest);
            }
            let unsaved = self.unsaved_bytes.map_or(0, |bytes| bytes + self.batch.inputs.size());
            (self.batch, self.unsaved_bytes) = (Batch::default(), Some(unsaved));
        }
        for seat in self.seats.values_mut() {
            if seat.line.as_mut().is_some_and(|line| std::mem::take(&mut line.owes_ack)) {
                seat.tell(vec![Down::Ack(seat.entry.seq)]);
            }
        }
        Ok(())
    }

    /// Has the next commit include a snapshot.
    pub(super) fn save(&mut self) {
        self.unsaved_bytes = None;
    }

    /// Commits, and then takes a snapshot if one is due, or writes some more of the last.
    pub(super) fn commit_and_save(&mut self) -> Result<(), ServiceError> {
        self.commit()?;
        let most = SNAPSHOT_EVERY_BYTES.max(SNAPSHOT_SPACING * self.saved_bytes);
        let is_due = |bytes: usize| bytes >= most || (bytes > 0 && self.saved_at.elapsed() >= SNAPSHOT_EVERY);
        if let Some(unwritten) = self.unwritten.take() {
            self.unwritten = self.journal.continue_snapshot(unwritten)?;
        } else if self.unsaved_bytes.is_some_and(is_due) {
            let state = self.take_snapshot();
            (self.unwritten, self.unsaved_bytes) = (Some(self.journal.begin_snapshot(state)?), Some(0));
        }
        Ok(())
    }

    fn take_snapshot(&mut self) -> Vec<u8> {
        let (began, state) = (Instant::now(), self.core.snapshot());
        tracing::debug!(bytes = state.len(), took = ?began.elapsed(), "snapshot taken");
        (self.saved_at, self.saved_bytes, self.unwritten) = (began, state.len(), None);
        state
    }

    /// The service's time.
    fn now(&self) -> Timestamp {
        match self.follows_the_wall() {
            true => self.core.clock().max(wall_clock()),
            false if self.core.awaited().next().is_some() => self.core.clock().max(self.pace),
            false => self.core.clock(),
        }
    }

    fn follows_the_wall(&self) -> bool {
        self.deployment.service().clock == Clock::Wall
    }

    fn apply(&mut self, input: Input) {
        input.write(&mut self.batch.inputs, &self.deployment.setup().labels);
        input.apply(&mut self.core);
        self.collect();
    }

    fn step(&mut self, step: Step) {
        let (began, had_news) = (wall_clock(), self.batch.announced());
        self.apply(Input::Step(step));
        if self.batch.announced() > had_news {
            tracing::debug!(round = %self.core.clock(), closed_at = %began, "announcing");
        }
    }

    /// Takes the core's output. Its questions need not wait for the disk: after a crash they are all put again.
    fn collect(&mut self) {
        while let Some(record) = self.core.poll_record() {
            self.batch.announce(record, self.core.clock());
        }
        let messages: Vec<_> = std::iter::from_fn(|| self.core.poll_message()).collect();
        if !messages.is_empty() {
            self.pass_on(&messages);
        }
    }
}
