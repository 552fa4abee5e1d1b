//! Situations: what rules make of incidents that belong together.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Area, Interval, Name, TableId, Timestamp};

/// One or more incidents, seen as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Situation {
    /// Stable for the situation's life: its rule and its key, joined by `/`.
    pub id: Name,
    /// The rule that recognised it.
    pub rule: Name,
    /// What it is, in a few words.
    pub title: Name,
    /// The probability, 0 to 1, that all its incidents are real and that the rule is right about them.
    pub confidence: f64,
    /// Where it is.
    pub area: Area,
    /// Where its rule expects it to reach.
    pub projected: Option<Area>,
    /// Since when; open while no end is known.
    pub interval: Interval,
    /// Where it stands.
    pub status: SituationStatus,
    /// The incidents that it rests on, in the order of their announcement.
    pub incidents: Vec<TableId>,
    /// The kind of incident that it makes less surprising nearby, while it is active.
    pub expects: Option<Name>,
    /// Whatever else its rule says of it, by name.
    pub details: Vec<(Name, Detail)>,
    /// When it was first recognised, in event time.
    pub opened_at: Timestamp,
    /// The event time of this revision.
    pub updated_at: Timestamp,
}

/// Where a situation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SituationStatus {
    /// It is going on.
    Active,
    /// It is over.
    Ended,
    /// Its incidents were merged, withdrawn or revised, and no longer bear it out.
    Retracted,
}

impl SituationStatus {
    /// `active`, `ended` or `retracted`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Ended => "ended",
            Self::Retracted => "retracted",
        }
    }
}

/// A plain value that a rule gives a situation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// Whether something is more likely than not.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// A number. Durations are seconds, and distances metres.
    Number(f64),
    /// Text, or a label's name.
    Text(Name),
    /// An instant.
    Time(Timestamp),
    /// A stretch of time.
    Interval(Interval),
    /// A place.
    Area(Area),
}

/// What happened to a situation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SituationChange {
    /// It is recognised, perhaps only after it has ended, or again after it was retracted.
    Opened,
    /// Something about it changed. One that had ended is active again if a new incident has joined it.
    Updated,
    /// It is over.
    Ended,
    /// Its support has gone.
    Retracted,
}

/// One entry of the rules' output stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SituationEvent {
    /// Counts from 1 without gaps.
    pub number: u64,
    /// What happened.
    pub change: SituationChange,
    /// The situation afterwards.
    pub situation: Situation,
}
