//! An alarm's life: when it gets a revision, when that is a worsening, and when somebody is paged.

use roundtable_ontology::{
    Alarm, AlarmChange, AlarmEvent, AlarmStatus, Interval, Quiet, Signed, Span, Timestamp, Urgency,
};

use super::case::Case;
use super::notices::Board;
use super::rating::Rated;
use super::{AlarmPolicy, Terms};

/// A smaller move of the confidence is not worth a revision of its own.
const CONFIDENCE_STEP: f64 = 0.05;
/// Sources can go blind, so the public gets an all-clear only from a person. If nobody gives one for this
/// long, the alarm is closed without it.
const ABANDONED: Span = Span::days(7);

impl Case {
    /// Rates the alarm again, and returns its new revision if it needs one.
    pub(super) fn revise(&mut self, board: &Board, now: Timestamp, terms: Terms<'_>) -> Option<AlarmEvent> {
        let is_open = self.is_raised() && self.alarm.status.is_open();
        let Some(rated) = self.rate(board, now, terms) else {
            self.known.acute = false;
            return is_open.then(|| self.end(AlarmStatus::Withdrawn, None, now));
        };
        let is_outgrown = self.known.is_outgrown(&rated, terms);
        let worse = std::mem::take(&mut self.owes_page)
            || self.known.is_outdone(&rated, terms)
            || (is_outgrown && self.is_settled(now, terms.policy));
        let Rated { alarm: mut next, calls, acute, clear_after } = rated;
        (self.known.acute, self.clear_after) = (acute, clear_after);
        self.known.note_calls(calls, terms);

        if !next.status.is_open() {
            return is_open.then(|| self.end(next.status, None, now));
        } else if !self.is_raised() {
            return Some(self.call(next, AlarmChange::Raised, true, now));
        } else if worse && (is_open || next.status == AlarmStatus::Active) {
            // A line that keeps dropping must not page each time. If it stays down, the first reminder does.
            let is_flapping = next.faulty_source.is_some() && !is_open && terms.policy.repeats > 0;
            return Some(self.call(next, AlarmChange::Worsened, !is_flapping, now));
        } else if !is_open {
            return None;
        }
        let last = &self.alarm;
        if next.status == AlarmStatus::Subsided && !last.pages {
            // The end of a mute is no reason to wake somebody for what is over.
            (next.pages, next.quiet, next.notice) = (false, last.quiet, last.notice.clone());
        }
        let drifted = (next.confidence - last.confidence).abs() >= CONFIDENCE_STEP;
        if !drifted && (Alarm { confidence: last.confidence, ..next.clone() }) == *last {
            return None;
        }
        // What was approved was something else. The public now lags behind, which a person must know.
        let is_renamed = (&next.label, &next.headline) != (&last.label, &last.headline);
        let lapsed = is_renamed && next.approved.take().is_some();
        let page = next.pages && (lapsed || (!last.pages && next.acknowledged.is_none()));
        if is_renamed {
            self.relabelled_in = last.revision + 1;
        }
        if is_outgrown {
            // Whoever is looking at an earlier revision must not acknowledge this one with it.
            self.worsened_in = last.revision + 1;
            self.known.note_area(&next);
        }
        if page {
            next.repeats = 0;
        }
        self.take_over(next, now);
        Some(self.publish(AlarmChange::Updated, page, now))
    }

    /// Whether it waits for somebody to acknowledge it.
    pub(super) fn is_unseen(&self) -> bool {
        self.alarm.pages && self.alarm.acknowledged.is_none()
    }

    pub(super) fn next_deadline(&self, policy: &AlarmPolicy) -> Option<Timestamp> {
        self.repeat_at(policy).into_iter().chain(self.end_at()).min()
    }

    pub(super) fn do_what_is_due(&mut self, now: Timestamp, policy: &AlarmPolicy) -> Option<AlarmEvent> {
        if self.end_at().is_some_and(|due| due <= now) {
            let status = if self.alarm.published { AlarmStatus::Closed } else { AlarmStatus::Cleared };
            return Some(self.end(status, None, now));
        }
        self.repeat_at(policy).filter(|&due| due <= now)?;
        self.alarm.repeats += 1;
        Some(self.publish(AlarmChange::Repeated, true, now))
    }

    pub(super) fn end(&mut self, status: AlarmStatus, by: Option<Signed>, now: Timestamp) -> AlarmEvent {
        self.known.note(&self.alarm);
        let alarm = &mut self.alarm;
        let start = alarm.interval.start();
        (alarm.status, alarm.ended, alarm.urgency) = (status, by, Urgency::Past);
        (alarm.pages, alarm.quiet, alarm.notice) = (false, Some(Quiet::Over), None);
        alarm.interval = Interval::between(start, alarm.interval.end_or(now));
        self.publish(AlarmChange::Ended, false, now)
    }

    pub(super) fn publish(&mut self, change: AlarmChange, page: bool, now: Timestamp) -> AlarmEvent {
        self.alarm.revision += 1;
        self.alarm.updated_at = self.alarm.updated_at.max(now);
        if page {
            self.paged_at = now;
        }
        AlarmEvent { change, page, alarm: self.alarm.clone() }
    }

    /// A young box grows as its evidence fills in. That is news only to somebody who has looked at it, or once no
    /// reminder is left to tell of it.
    fn is_settled(&self, now: Timestamp, policy: &AlarmPolicy) -> bool {
        let has_given_up = self.is_unseen()
            && self.repeat_at(policy).is_none()
            && now >= self.paged_at + policy.repeat_every;
        self.alarm.acknowledged.is_some() || !self.alarm.status.is_open() || has_given_up
    }

    /// Publishes an alarm that nobody has seen like this. Its reminders start now, even if it does not `page` at once.
    fn call(&mut self, next: Alarm, change: AlarmChange, page: bool, now: Timestamp) -> AlarmEvent {
        let (severity, urgency) =
            (self.known.severity.max(next.severity), self.known.urgency.max(next.urgency));
        self.take_over(Alarm { acknowledged: None, approved: None, ended: None, repeats: 0, ..next }, now);
        self.known.note(&self.alarm);
        (self.known.severity, self.known.urgency) = (severity, urgency);
        (self.worsened_in, self.paged_at) = (self.alarm.revision + 1, now);
        self.publish(change, page && self.alarm.pages, now)
    }

    fn take_over(&mut self, next: Alarm, now: Timestamp) {
        if self.alarm.status != AlarmStatus::Subsided {
            self.subsided_at = now;
        }
        self.alarm = next;
    }

    /// An alarm that has subsided is repeated too: a short incident is no less worth seeing.
    fn repeat_at(&self, policy: &AlarmPolicy) -> Option<Timestamp> {
        (self.is_unseen() && self.alarm.repeats < policy.repeats).then(|| self.paged_at + policy.repeat_every)
    }

    fn end_at(&self) -> Option<Timestamp> {
        let wait = if self.alarm.published { self.clear_after.max(ABANDONED) } else { self.clear_after };
        (self.alarm.status == AlarmStatus::Subsided).then(|| self.subsided_at + wait)
    }
}
