//! Starting from the rarest event: a key's events are set aside until a match is possible.
//!
//! In `seq(A a, B b, C c)` with a rare C, nearly all partial matches time out, and the work on them is lost. So the
//! events only queue up, and each step notes until when a partial match that has reached it could last:
//!
//! ```text
//! lasts[step] = least(now + window, lasts[each step that it needs])
//! ```
//!
//! That is a few comparisons an event. Only when an event could complete a match do the queued ones that are still
//! in the window go to the matcher, in their order. It sees all that a match could contain, skip or be forbidden
//! by, and so finds the same. No rates need estimating: whichever event is missing, on this key and in this window,
//! is the one that is waited for.

use std::collections::VecDeque;
use std::sync::Arc;

use roundtable_ontology::Timestamp;
use serde::{Deserialize, Serialize};

use super::fact::{Audience, Fact};
use super::planner::{Branch, Steps, Task, bit, each};

/// What an event can do for a match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Prospect {
    /// It can be in none, and forbid none.
    None,
    /// It may matter to one that a later event completes.
    Later,
    /// It may complete one, or bear on one that is complete.
    Now,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Backlog {
    /// Each with the time until which a match can reach back to it, and the rules that were running when it came.
    events: VecDeque<(Timestamp, Arc<Fact>, Audience)>,
    /// For each step, a time by which all partial matches that have reached it are over. Empty if not known.
    lasts: Vec<Timestamp>,
}

impl Backlog {
    pub(super) fn len(&self) -> usize {
        self.events.len()
    }

    /// When the last of its events expires.
    pub(super) fn expires(&self) -> Option<Timestamp> {
        self.events.back().map(|event| event.0)
    }

    /// Takes note of an event that suits these steps, and whose window is from `now` to `until`. `is_fresh` says that
    /// there are no partial matches.
    #[inline]
    pub(super) fn weigh(
        &mut self,
        suits: Steps,
        (now, until): (Timestamp, Timestamp),
        task: &Task,
        is_fresh: bool,
    ) -> Prospect {
        if self.lasts.is_empty() {
            self.lasts = vec![if is_fresh { now } else { until }; task.steps.len()];
        }
        let lasts = self.lasts.as_mut_slice();
        let (mut useful, mut completes) = (suits & task.negated != 0, 0);
        // Later steps go first, since an event cannot follow itself.
        let mut left = suits & !task.negated;
        while let Some(id) = left.checked_ilog2() {
            left &= !bit(id as u8);
            let step = &task.steps[id as usize];
            let last = each(step.needs).fold(until, |last, needed| last.min(lasts[usize::from(needed)]));
            if last > now {
                (lasts[id as usize], useful, completes) = (last, true, completes | step.completes);
            }
        }
        let is_possible = |required| each(required).all(|step| lasts[usize::from(step)] > now);
        let is_due = |branch: &Branch| {
            (task.may_wait || branch.audience & completes != 0) && is_possible(branch.required)
        };
        match useful {
            false => Prospect::None,
            true if (task.may_wait || completes != 0) && task.branches.iter().any(is_due) => Prospect::Now,
            true => Prospect::Later,
        }
    }

    /// Events have passed it by, so what it knew of the steps no longer holds.
    pub(super) fn lose_track(&mut self) {
        self.lasts.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, until: Timestamp, fact: &Arc<Fact>, audience: Audience) {
        self.events.push_back((until, Arc::clone(fact), audience));
    }

    pub(super) fn pop(&mut self) -> Option<(Arc<Fact>, Audience)> {
        self.events.pop_front().map(|(_, fact, audience)| (fact, audience))
    }

    /// Drops the events that no match from `now` on can reach back to.
    #[inline]
    pub(super) fn expire(&mut self, now: Timestamp) {
        while self.events.pop_front_if(|event| event.0 <= now).is_some() {}
    }

    /// Takes rules out of the audience of its events, because their contexts have ended.
    pub(super) fn dismiss(&mut self, audience: Audience) {
        self.events.retain_mut(|(.., own)| {
            *own &= !audience;
            *own != 0
        });
    }
}
