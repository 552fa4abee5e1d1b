//! Which records a receiver wants.

use roundtable_ontology::{Area, EscalationStatus, Name, Record, Severity, SituationStatus, Status};
use serde::Deserialize;

/// The kinds of record that a webhook can carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Topic {
    /// Each revision of an alarm.
    Alarm,
    /// An escalation when it is put, and when it is settled.
    Escalation,
    /// A question to a citizen when it is put.
    Question,
    /// Each revision of an incident.
    Incident,
    /// Each revision of a situation.
    Situation,
}

/// A receiver's filters. They decide when it first hears of something; it then follows that to its end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The kinds of record.
    pub topics: Vec<Topic>,
    /// The labels; all if there are none. Situations have no label, and pass.
    pub labels: Vec<Name>,
    /// The least severity of an alarm.
    pub min_severity: Option<Severity>,
    /// Of an alarm, only the revisions that are to wake somebody, and its end.
    pub only_paging: bool,
    /// Alarms only as the public sees them.
    pub only_approved: bool,
    /// An area that they must meet.
    pub area: Option<Area>,
}

/// All alarms and escalations: what needs a person.
impl Default for Selection {
    fn default() -> Self {
        Self {
            topics: vec![Topic::Alarm, Topic::Escalation],
            labels: Vec::new(),
            min_severity: None,
            only_paging: false,
            only_approved: false,
            area: None,
        }
    }
}

impl Selection {
    /// Whether to send a record to a receiver that `follows` its subject or does not.
    pub fn wants(&self, record: &Record, follows: bool) -> bool {
        // A reload may have taken the topic away, or made this a receiver for the public, since it began to follow.
        let has = |topic| self.topics.contains(&topic);
        let is_awaited_end = follows && !Self::is_to_follow(record);
        match record {
            Record::Alarm(event) if has(Topic::Alarm) => {
                let alarm = &event.alarm;
                let is_grave = self.min_severity.is_none_or(|least| alarm.severity >= least);
                (event.page || is_awaited_end || !self.only_paging)
                    && (follows || (is_grave && self.covers(Some(&alarm.label), alarm.area.as_ref())))
            }
            // Its evidence changes with every round, which is no reason to call the expert again.
            Record::Escalation(escalation) if has(Topic::Escalation) => {
                let draft = &escalation.incident;
                is_awaited_end || (!follows && self.covers(Some(&draft.label), Some(&draft.area())))
            }
            Record::Question(question) if has(Topic::Question) => {
                question.reply.is_none() && self.covers(Some(&question.label), Some(&question.area))
            }
            Record::Incident(event) if has(Topic::Incident) => {
                follows || self.covers(Some(&event.incident.label), Some(&event.incident.area()))
            }
            Record::Situation(event) if has(Topic::Situation) => {
                follows || self.covers(None, Some(&event.situation.area))
            }
            _ => false,
        }
    }

    /// Whether a receiver that is sent this record waits for an end.
    pub fn is_to_follow(record: &Record) -> bool {
        match record {
            Record::Alarm(event) => event.alarm.status.is_open(),
            Record::Escalation(escalation) => escalation.status == EscalationStatus::Open,
            Record::Incident(event) => event.incident.status == Status::Active,
            Record::Situation(event) => event.situation.status == SituationStatus::Active,
            _ => false,
        }
    }

    fn covers(&self, label: Option<&Name>, place: Option<&Area>) -> bool {
        label.is_none_or(|label| self.labels.is_empty() || self.labels.contains(label))
            && self.area.as_ref().is_none_or(|area| place.is_some_and(|place| area.intersects(place)))
    }
}
