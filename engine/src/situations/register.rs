//! The situations as they were last published, and the numbered stream of their changes.

use std::collections::{BTreeMap, VecDeque};

use roundtable_ontology::{
    Interval, Name, Situation, SituationChange, SituationEvent, SituationStatus, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::REVISABLE;
use super::incidents::Incidents;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Register {
    /// All that are active, and the others for as long as they may come back.
    published: BTreeMap<Name, Situation>,
    #[serde(skip)]
    events: VecDeque<SituationEvent>,
    events_sent: u64,
}

impl Register {
    /// Publishes what a rule now states, unless that is no news.
    pub(super) fn revise(&mut self, stated: Situation, incidents: &Incidents, now: Timestamp) {
        let mut situation = judged(stated, incidents, now);
        let change = match self.published.get(&situation.id) {
            None => SituationChange::Opened,
            Some(last) => {
                (situation.opened_at, situation.updated_at) = (last.opened_at, last.updated_at);
                match (last.status, situation.status) {
                    _ if situation == *last => return,
                    (SituationStatus::Retracted, _) => SituationChange::Opened,
                    (SituationStatus::Active, SituationStatus::Ended) => SituationChange::Ended,
                    _ => SituationChange::Updated,
                }
            }
        };
        situation.updated_at = now;
        self.publish(change, situation);
    }

    /// Takes in what new rules make of the past. What was over before they came is no news.
    pub(super) fn restate(&mut self, stated: Situation, incidents: &Incidents, now: Timestamp) {
        let was_active =
            self.published.get(&stated.id).is_some_and(|it| it.status == SituationStatus::Active);
        if was_active || end(&stated, incidents).is_none_or(|end| end > now) {
            self.revise(stated, incidents, now);
        }
    }

    /// Closes a situation that no rule states any more: as ended if its incidents are, else as retracted.
    pub(super) fn give_up(&mut self, last: Situation, incidents: &Incidents, now: Timestamp) {
        if incidents.span(&last.incidents).is_some_and(|span| span.end().is_some()) {
            self.revise(Situation { interval: closed(last.interval, now), ..last }, incidents, now);
        } else {
            self.retract(&last.id, now);
        }
    }

    pub(super) fn resume(&mut self, SituationEvent { number, situation, .. }: &SituationEvent) {
        self.published.insert(situation.id.clone(), situation.clone());
        self.events_sent = self.events_sent.max(*number);
    }

    pub(super) fn events_sent(&self) -> u64 {
        self.events_sent
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Situation> {
        self.published.values()
    }

    pub(super) fn retract(&mut self, id: &str, now: Timestamp) {
        let standing = self.published.get(id).filter(|last| last.status != SituationStatus::Retracted);
        let Some(last) = standing.cloned() else { return };
        let interval = closed(last.interval, last.interval.end_or(now).min(now));
        let situation = Situation { status: SituationStatus::Retracted, interval, updated_at: now, ..last };
        self.publish(SituationChange::Retracted, situation);
    }

    /// Ends the situations that are over though their rules have said nothing new, and forgets old ones.
    pub(super) fn review(&mut self, incidents: &Incidents, now: Timestamp) {
        let over = self.active().filter(|situation| end(situation, incidents).is_some_and(|end| end <= now));
        for situation in over.cloned().collect::<Vec<_>>() {
            self.revise(situation, incidents, now);
        }
        self.published
            .retain(|_, it| it.status == SituationStatus::Active || it.updated_at + REVISABLE > now);
    }

    pub(super) fn active(&self) -> impl Iterator<Item = &Situation> {
        self.all().filter(|situation| situation.status == SituationStatus::Active)
    }

    pub(super) fn poll(&mut self) -> Option<SituationEvent> {
        self.events.pop_front()
    }

    fn publish(&mut self, change: SituationChange, situation: Situation) {
        self.published.insert(situation.id.clone(), situation.clone());
        self.events_sent += 1;
        self.events.push_back(SituationEvent { number: self.events_sent, change, situation });
    }
}

/// The situation with its end, if that is known, and the status that follows from it.
fn judged(situation: Situation, incidents: &Incidents, now: Timestamp) -> Situation {
    let Some(end) = end(&situation, incidents) else { return situation };
    let status = if end <= now { SituationStatus::Ended } else { SituationStatus::Active };
    Situation { status, interval: closed(situation.interval, end), ..situation }
}

/// The end that its rule gives it, or else that of its last incident: no situation stays open for ever.
fn end(situation: &Situation, incidents: &Incidents) -> Option<Timestamp> {
    let last_incident =
        || incidents.span(&situation.incidents).map_or(Some(situation.updated_at), Interval::end);
    situation.interval.end().or_else(last_incident)
}

fn closed(interval: Interval, end: Timestamp) -> Interval {
    Interval::between(interval.start(), end.max(interval.start()))
}
