//! All that one matcher holds for one key, and when that next needs waking.

use std::sync::Arc;

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::backlog::{Backlog, Prospect};
use super::fact::{Audience, Fact};
use super::history::History;
use super::key::Key;
use super::planner::{Steps, Task};
use super::stream::Stream;
use super::timers::Timers;
use super::work::{Fit, Work};
use crate::plan::Window;

/// For how many windows a key that was found busy is left alone, where its timer only frees memory.
const LINGER: f64 = 8.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Partition {
    pub(super) stream: Stream,
    /// Only where events may be revised.
    pub(super) history: Option<Box<History>>,
    /// The matcher's count of all events when this key last had one.
    pub(super) last_event: u64,
    timer: Option<Timestamp>,
    /// Events that the stream is yet to be shown, should a match become possible.
    #[serde(default)]
    pub(super) backlog: Backlog,
}

impl Partition {
    pub(super) fn size(&self) -> usize {
        1 + self.stream.size() + self.history.as_ref().map_or(0, |history| history.size())
    }

    pub(super) fn is_idle(&self, window: Window) -> bool {
        self.backlog.len() == 0
            && self.stream.is_idle(window)
            && self.history.as_ref().is_none_or(|history| history.is_idle(window))
    }

    pub(super) fn has_timer_after(&self, now: Timestamp) -> bool {
        self.timer.is_some_and(|timer| timer > now)
    }

    /// Sets an event aside, or drops it, unless it must be matched now. Without room it is never set aside.
    #[inline]
    pub(super) fn defers(
        &mut self,
        fact: &Arc<Fact>,
        suits: Steps,
        audience: Audience,
        window: Span,
        task: &Task,
        has_room: bool,
    ) -> bool {
        let (now, until) = (fact.event.time, fact.event.time + window);
        self.backlog.expire(now);
        match self.backlog.weigh(suits, (now, until), task, self.stream.size() == 0) {
            Prospect::None => {}
            Prospect::Later if has_room => self.backlog.push(until, fact, audience),
            Prospect::Later | Prospect::Now => return false,
        }
        true
    }

    /// Matches an event of one of the pattern's types, after all that were set aside.
    pub(super) fn feed(&mut self, fact: &Arc<Fact>, fit: &Fit, audience: Audience, work: &mut Work<'_>) {
        self.catch_up(work);
        self.stream.feed(fact, fit, audience, work);
    }

    /// Lets the windows run out that end now.
    pub(super) fn tick(&mut self, work: &mut Work<'_>) {
        // With time-outs there is a backlog only if it was restored from an engine that reported none.
        if work.wants_timeouts {
            self.catch_up(work);
        }
        self.backlog.expire(work.world.now);
        self.stream.tick(work.world.now, work);
    }

    fn catch_up(&mut self, work: &mut Work<'_>) {
        while let Some((fact, audience)) = self.backlog.pop() {
            self.stream.feed(&fact, &work.fit(&fact), audience, work);
        }
    }

    /// Drops what it holds for rules that are not in `audience`, as of the time stamp `now`.
    pub(super) fn narrow(&mut self, audience: Audience, now: Timestamp) {
        self.stream.dismiss(!audience);
        self.backlog.dismiss(!audience);
        if audience == 0 {
            self.stream = Stream::default();
            self.history.iter_mut().for_each(|history| history.interrupt(now));
        }
    }

    /// A timer that is too early only wakes the key for nothing, so it is never moved later.
    #[inline]
    pub(super) fn set_timer(
        &mut self,
        key: &Key,
        task: &Task,
        waking: Waking,
        now: Timestamp,
        timers: &mut Timers,
    ) {
        let (window, running) = (task.window, self.timer.filter(|&timer| timer > now));
        let to_come = |time: &Timestamp| *time > now;
        let due = if waking == Waking::Punctual {
            let settles =
                self.history.as_ref().zip(task.horizon).and_then(|(it, horizon)| it.due(window, horizon));
            [self.stream.due(window), self.backlog.expires(), settles]
                .into_iter()
                .flatten()
                .filter(to_come)
                .min()
        } else if running.is_some() {
            return;
        } else {
            let has_woken = self.timer.is_some();
            let slack =
                window.time.filter(|_| waking == Waking::Lax && has_woken).unwrap_or_default() * LINGER;
            self.stream
                .forgotten(window)
                .max(self.backlog.expires())
                .map(|empty| empty + slack)
                .filter(to_come)
        };
        self.timer = running;
        if let Some(due) = due.filter(|&due| running.is_none_or(|running| due < running)) {
            timers.set(due, task.id, key, running);
            self.timer = Some(due);
        }
    }
}

/// How soon after a window has run out its key must be woken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Waking {
    /// At once, since that may be an output.
    Punctual,
    /// When all its windows have, to free their room.
    WhenEmpty,
    /// There is room to spare, so a key that has outlived one timer may linger.
    Lax,
}
