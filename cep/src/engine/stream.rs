//! One pattern over the events of one key: its attempts, and their windows.

use std::collections::VecDeque;
use std::sync::Arc;

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::attempt::{Attempt, Complete, Offer, Seen};
use super::court::{Court, Kept, Uses};
use super::fact::{Audience, Fact};
use super::work::{Fit, Work};
use crate::plan::{Selection, Window};

/// The time and position before which the window of a match that begins with this event ends.
pub(super) fn window_from((time, position): (Timestamp, u64), window: Window) -> (Timestamp, u64) {
    match (window.time, window.count.map(u64::from)) {
        (None, None) => (Timestamp::MAX, position + 1),
        (Some(length), None) => (if window.tumbling { time.floor(length) } else { time } + length, u64::MAX),
        (length, Some(count)) => {
            let start = if window.tumbling { position - position % count } else { position };
            (length.map_or(Timestamp::MAX, |length| time + length), start + count)
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Stream {
    /// The number of events so far, and the time of the last.
    position: u64,
    last_seen: Option<Timestamp>,
    /// In the order of their first events, and so of their windows' ends.
    attempts: VecDeque<Attempt>,
    /// Recent events that a `not` may forbid.
    suspects: VecDeque<Seen>,
    uses: Uses,
    kept: Kept,
    nodes: usize,
}

impl Stream {
    /// How many things it stores.
    pub(super) fn size(&self) -> usize {
        self.nodes + self.suspects.len()
    }

    /// Whether it is as good as new.
    pub(super) fn is_idle(&self, window: Window) -> bool {
        self.attempts.is_empty() && self.suspects.is_empty() && (self.position == 0 || window.count.is_none())
    }

    /// When the first of its windows runs out.
    pub(super) fn due(&self, window: Window) -> Option<Timestamp> {
        let first = self.attempts.front().map(|attempt| attempt.until);
        first.filter(|_| window.time.is_some()).or_else(|| self.forgotten(window))
    }

    /// When all of them have, and it starts afresh.
    pub(super) fn forgotten(&self, window: Window) -> Option<Timestamp> {
        self.last_seen.zip(window.time).map(|(last, length)| last + length)
    }

    /// Lets the windows run out that end by `now`.
    #[inline]
    pub(super) fn tick(&mut self, now: Timestamp, work: &mut Work<'_>) {
        let Some(forgotten) = self.forgotten(work.task.window) else { return };
        while let Some(attempt) = self.attempts.pop_front_if(|attempt| attempt.until <= now) {
            self.close(attempt.until, attempt, work);
        }
        if forgotten <= now {
            (self.position, self.last_seen) = (0, None);
            self.suspects.clear();
            self.uses.clear();
            self.kept.clear();
        }
    }

    /// Lets all windows run out.
    pub(super) fn flush(&mut self, now: Timestamp, work: &mut Work<'_>) {
        while let Some(attempt) = self.attempts.pop_front() {
            self.close(now, attempt, work);
        }
    }

    /// An event has come between, which ends every contiguous run.
    pub(super) fn interrupt(&mut self) {
        self.attempts.iter_mut().for_each(Attempt::interrupt);
        self.sweep();
    }

    /// Takes rules out of the audience of all partial matches, because their contexts have ended.
    pub(super) fn dismiss(&mut self, audience: Audience) {
        self.attempts.iter_mut().for_each(|attempt| attempt.audience &= !audience);
        self.sweep();
    }

    /// Takes in an event for the rules in `audience`. One of a type that the pattern does not name interrupts it.
    pub(super) fn show(&mut self, fact: &Arc<Fact>, audience: Audience, work: &mut Work<'_>) {
        if work.task.steps_of_type[fact.event.kind] == 0 {
            self.tick(fact.event.time, work);
            self.interrupt();
        } else {
            self.feed(fact, &work.fit(fact), audience, work);
        }
    }

    /// Takes in an event of one of the pattern's types.
    pub(super) fn feed(&mut self, fact: &Arc<Fact>, fit: &Fit, audience: Audience, work: &mut Work<'_>) {
        let (now, task) = (fact.event.time, work.task);
        self.tick(now, work);
        let offer = Offer { fact, position: self.position, fit };
        (self.position, self.last_seen) = (self.position + 1, Some(now));
        self.forget(now, task.window);
        if fit.steps & task.negated != 0 && work.take_room() {
            self.suspects.push_back(Seen { fact: Arc::clone(fact), position: offer.position });
        }

        // The attempts are in the order of their first events, which is that in which their matches are reported.
        let mut court = Court { suspects: &self.suspects, uses: &mut self.uses, kept: &mut self.kept, now };
        let (mut complete, mut any_spent) = (Complete::new(), false);
        if fit.steps & task.later != 0 || matches!(task.selection, Selection::Strict | Selection::Contiguous)
        {
            for attempt in &mut self.attempts {
                let before = attempt.size();
                attempt.offer(offer, &mut complete, work);
                court.hear(attempt, &mut complete, work);
                if attempt.is_spent() {
                    attempt.retire(work.spares);
                    any_spent = true;
                }
                self.nodes = self.nodes + attempt.size() - before;
            }
        }
        if fit.steps & task.initial != 0 {
            let limits = window_from((now, offer.position), task.window);
            // `longest` would drop all that begins here, as part of a match that has begun in the same window.
            // Not beginning it keeps one aggregate a window linear in the number of events.
            let covers = |attempt: &Attempt| {
                (attempt.until, attempt.until_position) == limits
                    && attempt.audience == audience
                    && attempt.is_sure_of(offer.position)
            };
            if !(task.gathers && self.attempts.back().is_some_and(covers)) {
                let mut attempt = Attempt::begin(offer, limits, audience, &mut complete, work);
                court.hear(&mut attempt, &mut complete, work);
                if attempt.is_spent() {
                    attempt.retire(work.spares);
                } else {
                    self.nodes += attempt.size();
                    self.attempts.push_back(attempt);
                }
            }
        }

        while let Some(attempt) =
            self.attempts.pop_front_if(|attempt| attempt.until_position <= self.position)
        {
            self.close(now, attempt, work);
        }
        if any_spent {
            self.sweep();
        }
    }

    fn close(&mut self, now: Timestamp, mut attempt: Attempt, work: &mut Work<'_>) {
        self.nodes -= attempt.size();
        if !attempt.waiting.is_empty() || work.wants_timeouts {
            Court { suspects: &self.suspects, uses: &mut self.uses, kept: &mut self.kept, now }
                .close(&mut attempt, work);
        }
        attempt.retire(work.spares);
    }

    /// Drops what no match that is yet to be reported can refer to.
    fn forget(&mut self, now: Timestamp, window: Window) {
        // A leading `not` reaches back one window from a match that may have begun one window ago.
        let too_old = |seen: &Seen| {
            window.time.is_some_and(|length: Span| seen.fact.event.time + length + length <= now)
                || window.count.is_some_and(|count| seen.position + 2 * u64::from(count) < self.position)
        };
        while self.suspects.pop_front_if(|seen| too_old(seen)).is_some() {}
        if !self.uses.is_empty() || !self.kept.is_empty() {
            let oldest = self.attempts.front().map_or(self.position, Attempt::first_position);
            while self.uses.first_key_value().is_some_and(|(&position, _)| position < oldest) {
                self.uses.pop_first();
            }
            self.kept.retain(|kept| kept.last().is_some_and(|&last| last >= oldest));
        }
    }

    fn sweep(&mut self) {
        self.attempts.retain(|attempt| {
            self.nodes -= if attempt.is_spent() { attempt.size() } else { 0 };
            !attempt.is_spent()
        });
    }
}
