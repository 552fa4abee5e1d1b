//! Official warnings, as they come in. What goes out is an [`Alarm`](crate::Alarm).

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Area, Certainty, Name, Severity, Timestamp, Urgency};

/// One message of an authority.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    /// When it was issued.
    pub sent: Timestamp,
    /// Who issued it.
    pub sender: Name,
    /// Unique among its sender's.
    pub identifier: Name,
    /// Whether it is meant in earnest.
    pub status: AlertStatus,
    /// What it does.
    pub kind: AlertKind,
    /// The earlier messages whose place it takes.
    pub references: Vec<AlertReference>,
    /// What it warns of. A cancellation may name nothing.
    pub hazards: Vec<Hazard>,
    /// Whether it is only what an index says of the message.
    pub is_summary: bool,
    /// How many `info` blocks it was written in, translations included.
    pub infos: u32,
    /// How many `area` blocks those have.
    pub areas: u32,
}

impl Alert {
    /// Whether any of its hazards is on the map.
    pub fn is_placed(&self) -> bool {
        self.hazards.iter().any(|hazard| !hazard.areas.is_empty())
    }
}

/// CAP's `status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AlertStatus {
    /// To be acted on.
    Actual,
    /// Only for those who take part in an exercise.
    Exercise,
    /// About the warning network itself.
    System,
    /// A technical test.
    Test,
    /// Not yet issued.
    Draft,
}

/// CAP's `msgType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AlertKind {
    /// A first message.
    Alert,
    /// It replaces those that it refers to.
    Update,
    /// It calls them off.
    Cancel,
    /// A recipient has accepted them.
    Ack,
    /// A recipient has rejected them.
    Error,
}

/// How one message names another. Issuers get the sender and the time wrong, or leave them out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AlertReference {
    /// Who issued that message.
    pub sender: Option<Name>,
    /// Its identifier.
    pub identifier: Name,
    /// When it was issued.
    pub sent: Option<Timestamp>,
}

/// What an alert says of one place and time: an `info` block, with its translations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hazard {
    /// What it is called, in each language.
    pub events: Vec<Name>,
    /// What it is in lists of events.
    pub event_codes: Vec<AlertCode>,
    /// The first of its headlines.
    pub headline: Option<Name>,
    /// Whether the danger is said to be over.
    pub is_all_clear: bool,
    /// How bad it is, if that is known.
    pub severity: Option<Severity>,
    /// How soon to act, if that is known.
    pub urgency: Option<Urgency>,
    /// How sure it is, if that is known.
    pub certainty: Option<Certainty>,
    /// From when the message holds.
    pub effective: Option<Timestamp>,
    /// When the event is expected to begin.
    pub onset: Option<Timestamp>,
    /// Until when the message holds.
    pub expires: Option<Timestamp>,
    /// Where: its own polygons and circles, and the boundaries of those geocodes that are known.
    pub areas: Vec<Area>,
    /// Where, by the codes of districts.
    pub geocodes: Vec<AlertCode>,
}

/// A value from a named list, written as `SAME=FFW`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AlertCode {
    /// The list.
    pub scheme: Name,
    /// The entry.
    pub value: Name,
}

impl fmt::Display for AlertCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.scheme, self.value)
    }
}
