//! All that comes out of an engine.

use roundtable_ontology::{Name, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Event, Value};

/// One result, or one thing that did not become a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Output {
    /// A rule derived an event, or revised one.
    Derived(Derived),
    /// A context or state started or ended.
    Context(ContextChange),
    /// An event came from before the watermark, and was not matched.
    Late(Event),
    /// A window ran out on partial matches.
    TimedOut(TimedOut),
    /// A cap was reached, so results may be missing.
    Overflow(Overflow),
}

/// What became of a derived event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Revision {
    /// It is derived for the first time.
    New,
    /// It replaces the earlier one with its id.
    Updated,
    /// Its support has gone. The event is its last version.
    Retracted,
}

/// A derived event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Derived {
    /// The rule that emitted it.
    pub rule: Name,
    /// What later revisions will call it: the rule and the key, joined by `/`. `None` if it is final.
    pub id: Option<Name>,
    /// Whether it is new.
    pub revision: Revision,
    /// The time stamp at which this was worked out. The event's own time is that of its first match.
    pub at: Timestamp,
    /// The event.
    pub event: Event,
    /// The ids of the revisable input events that it rests on, in the order of their times.
    pub support: Vec<Name>,
}

/// A context or state that starts or ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ContextChange {
    /// Its name.
    pub context: Name,
    /// The attributes and values for which it does.
    pub key: Vec<(Name, Value)>,
    /// Whether it holds from now on.
    pub holds: bool,
    /// A state's probability; 1 or 0 for a plain context.
    pub probability: f64,
    /// When.
    pub at: Timestamp,
}

/// The longest partial match from an event that led to no match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TimedOut {
    /// The rule.
    pub rule: Name,
    /// When the window ran out.
    pub at: Timestamp,
    /// The events so far, each with its variable.
    pub events: Vec<(Name, Event)>,
}

/// A cap that was reached. It is told again only after it has refused nothing for a minute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overflow {
    /// What is full, in words, such as "the partial matches of rule Rising".
    pub what: String,
    /// When.
    pub at: Timestamp,
}
