//! All that the core announces, as one stream.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    AlarmEvent, Citizen, Escalation, IncidentEvent, Name, Notice, Question, SituationEvent, Timestamp,
};

/// A new revision of something. The service stores these as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Record {
    /// Of an incident.
    Incident(IncidentEvent),
    /// Of a situation.
    Situation(SituationEvent),
    /// Of one of the rules' contexts.
    Context(ContextState),
    /// Of an alarm.
    Alarm(AlarmEvent),
    /// Of a notice.
    Notice(Notice),
    /// Of an escalation.
    Escalation(Escalation),
    /// Of a member of the panel.
    Citizen(Citizen),
    /// Of a question to one.
    Question(Question),
}

/// What a record is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecordKind {
    /// An incident.
    Incident,
    /// A situation.
    Situation,
    /// One of the rules' contexts.
    Context,
    /// An alarm.
    Alarm,
    /// A notice.
    Notice,
    /// An escalation.
    Escalation,
    /// A member of the panel.
    Citizen,
    /// A question to one.
    Question,
}

impl RecordKind {
    /// The kind as JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Incident => "incident",
            Self::Situation => "situation",
            Self::Context => "context",
            Self::Alarm => "alarm",
            Self::Notice => "notice",
            Self::Escalation => "escalation",
            Self::Citizen => "citizen",
            Self::Question => "question",
        }
    }
}

impl Record {
    /// What it is about: the kind of thing, and its id.
    pub fn subject(&self) -> (RecordKind, &str) {
        match self {
            Self::Incident(event) => (RecordKind::Incident, event.incident.id.as_str()),
            Self::Situation(event) => (RecordKind::Situation, &event.situation.id),
            Self::Context(context) => (RecordKind::Context, &context.id),
            Self::Alarm(event) => (RecordKind::Alarm, &event.alarm.id),
            Self::Notice(notice) => (RecordKind::Notice, &notice.id),
            Self::Escalation(escalation) => (RecordKind::Escalation, &escalation.id),
            Self::Citizen(citizen) => (RecordKind::Citizen, &citizen.pseudonym),
            Self::Question(question) => (RecordKind::Question, &question.id),
        }
    }
}

/// Whether one of the rules' contexts holds for one key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ContextState {
    /// Its name and its key, joined by `/`.
    pub id: Name,
    /// The context.
    pub name: Name,
    /// For what it holds, such as a zone, by attribute.
    pub key: Vec<(Name, Name)>,
    /// Whether it holds from now on.
    pub holds: bool,
    /// A state's probability; 1 or 0 for a plain context.
    pub probability: f64,
    /// When it changed.
    pub at: Timestamp,
}
