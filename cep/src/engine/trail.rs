//! Where in its time stamp each output arose, so that those of several engines can be put in the order of one.

use std::collections::VecDeque;

use roundtable_ontology::Timestamp;

use super::Engine;
use super::key::Key;
use crate::Output;
use crate::event::TypeId;

/// The parts of a time stamp that have outputs.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// All that is no rule's own, between this stage and the one before.
    Before(usize),
    /// A rule delivers what one cause has brought about.
    Rule(usize, Cause),
    /// After the last stage, a matcher tells that it is full.
    Refusal(usize),
}

/// Why a key has something to report, in the order in which that happens.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Timer(Waker),
    /// The event with this number among those of the time stamp.
    Event(usize),
}

/// A key. Timers that are due together go off in the order of these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Waker(Key);

#[derive(Debug, Default)]
pub(super) struct Trail {
    /// For each event that this stage has come to, how many reports there were by then.
    reports_before: Vec<usize>,
    /// For each output that is yet to be polled.
    origins: VecDeque<(Timestamp, Origin)>,
}

impl Trail {
    pub(super) fn note_event(&mut self, reports: usize) {
        self.reports_before.push(reports);
    }

    pub(super) fn cause(&self, report: usize, key: &Key) -> Cause {
        let events = self.reports_before.partition_point(|&before| before <= report);
        events.checked_sub(1).map_or_else(|| Cause::Timer(Waker(key.clone())), Cause::Event)
    }

    /// Puts the outputs that have come since the last note down to this origin.
    #[inline(never)]
    pub(super) fn note(&mut self, outputs: usize, now: Timestamp, origin: Origin) {
        if !matches!(origin, Origin::Rule(..)) {
            self.reports_before.clear();
        }
        self.origins.resize(outputs, (now, origin));
    }
}

impl Engine {
    /// Makes it keep a trail. It must then be polled by [`poll_traced`](Self::poll_traced) alone.
    pub(crate) fn traced(mut self) -> Self {
        self.scratch.trail = Some(Trail::default());
        self
    }

    /// The next output that a time stamp has brought about. Others are dropped, so poll after every input.
    pub(crate) fn poll_traced(&mut self) -> Option<(Timestamp, Origin, Output)> {
        let output = self.poll()?;
        let (now, origin) = self.scratch.trail.as_mut()?.origins.pop_front()?;
        Some((now, origin, output))
    }

    #[inline]
    pub(super) fn note(&mut self, origin: Origin) {
        if let Some(trail) = &mut self.scratch.trail {
            trail.note(self.state.outputs.len(), self.state.now, origin);
        }
    }

    /// The stage and the rules of each matcher.
    pub(crate) fn matchers(&self) -> impl Iterator<Item = (usize, &[usize])> {
        self.schedule.tasks.iter().map(|task| (task.stage, task.rules.as_slice()))
    }

    pub(crate) fn hears(&self, kind: TypeId) -> bool {
        self.schedule.heard[kind]
    }

    /// Works off all that is due, and returns the last time stamp. With [`flush`](Self::flush) that is one round of
    /// [`finish`](Self::finish).
    pub(crate) fn run_out(&mut self) -> Timestamp {
        while let Some(now) = self.next_deadline() {
            self.work_off(now, false);
        }
        self.state.now
    }

    /// Lets the windows that count events run out.
    pub(crate) fn flush(&mut self, now: Timestamp) {
        self.work_off(now, true);
    }
}
