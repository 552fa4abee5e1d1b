//! All that one matcher holds for one key, and when that next needs waking.

use std::collections::BTreeSet;
use std::sync::Arc;

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::backlog::{Backlog, Prospect};
use super::fact::{Audience, Fact, Key};
use super::history::History;
use super::planner::{Task, TaskId};
use super::stream::Stream;
use super::work::{Fit, Work};
use crate::plan::Window;

/// When which matcher's key next has something to do.
pub(super) type Timers = BTreeSet<(Timestamp, TaskId, Key)>;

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

    /// Takes in an event of one of the pattern's types. It may be set aside if `has_room`.
    #[inline]
    pub(super) fn take(
        &mut self,
        fact: &Arc<Fact>,
        fit: &Fit,
        audience: Audience,
        has_room: bool,
        work: &mut Work<'_>,
    ) {
        let (task, now) = (work.task, fact.event.time);
        if let Some(window) = patience(work) {
            let prospect = self.backlog.weigh(fit.steps, now, window, task, self.stream.size() == 0);
            self.backlog.expire(now, window);
            match prospect {
                Prospect::None => return,
                Prospect::Later if has_room => return self.backlog.push(fact, audience),
                Prospect::Later | Prospect::Now => {}
            }
        } else {
            self.backlog.lose_track();
        }
        self.catch_up(work);
        self.stream.feed(fact, fit, audience, work);
    }

    /// Lets the windows run out that end now.
    pub(super) fn tick(&mut self, work: &mut Work<'_>) {
        match patience(work) {
            Some(window) => self.backlog.expire(work.world.now, window),
            // There is a backlog only if it was restored from an engine that reported no time-outs.
            None => self.catch_up(work),
        }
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
        wants_timeouts: bool,
        now: Timestamp,
        timers: &mut Timers,
    ) {
        // Where nothing comes of a window's end, a timer only frees memory, and one for each window's length will do.
        let is_punctual = wants_timeouts || task.may_wait || !task.skips;
        if !is_punctual && self.has_timer_after(now) {
            return;
        }
        let window = task.window;
        let closes = if is_punctual { self.stream.due(window) } else { self.stream.forgotten(window) };
        let expires = self.backlog.latest().zip(window.time).map(|(latest, length)| latest + length);
        let settles =
            self.history.as_ref().zip(task.horizon).and_then(|(it, horizon)| it.due(window, horizon));
        let running = self.timer.filter(|&timer| timer > now);
        self.timer =
            [running, closes, expires, settles].into_iter().flatten().filter(|&time| time > now).min();
        if self.timer != running {
            if let Some(running) = running {
                timers.remove(&(running, task.id, key.clone()));
            }
            timers.extend(self.timer.map(|timer| (timer, task.id, key.clone())));
        }
    }
}

/// A time-out is a partial match, so none can be spared while those are reported.
fn patience(work: &Work<'_>) -> Option<Span> {
    work.task.patience().filter(|_| !work.wants_timeouts)
}
