//! All that passes between agents and the core, in replay as in live service.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Area, Brief, Level, Name, Patch, RtData, Timestamp};

/// A table's id, which its incident keeps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct TableId(Name);

impl TableId {
    /// The id that is written this way.
    pub fn new(id: impl Into<Name>) -> Self {
        Self(id.into())
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A standing question: report on this area from `start` on, also where nothing is wrong, until cancelled.
///
/// A later query from the same table takes its place; the agent then sends only what it has not sent yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// Rises with every query that the core sends. [`Progress::answered`] refers to it.
    pub serial: u64,
    /// The table that asks.
    pub table: TableId,
    /// Where.
    pub area: Area,
    /// From when.
    pub start: Timestamp,
}

impl Query {
    /// An agent with more sensors or cells than this in the area may answer for an even sample of half as many, or
    /// more. No city has so many, and a snowstorm over a nation is as certain from a sample.
    pub const MOST_PLACES: usize = 6000;
}

/// Why an agent has nothing to tell a table. It counts neither for nor against an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum NoData {
    /// It has too little history to know what is normal there.
    Learning,
    /// It has no sensor there.
    NotCovered,
    /// Its sensors there have sent nothing for the time in question.
    Silent,
}

impl fmt::Display for NoData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Learning => "still learning what is normal",
            Self::NotCovered => "no sensor there",
            Self::Silent => "no readings",
        })
    }
}

/// How far an agent has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Nothing is still to come that could have been known by this time.
    pub watermark: Timestamp,
    /// Every query up to this serial number is answered as far as the watermark.
    pub answered: u64,
}

/// From an agent to the core.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Upward {
    /// An anomaly, or an answer to a query.
    Report(RtData),
    /// How far the agent has come.
    Progress(Progress),
    /// The agent cannot answer this table, for now.
    NoData(TableId, NoData),
    /// Its level in a patch, which has left its safe zone or was asked for.
    Level(Patch, Level),
}

/// From the core to an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Downward {
    /// A new or widened question.
    Query(Query),
    /// The table has closed.
    Cancel(TableId),
    /// The agent's part in watching a sum.
    Watch(Brief),
}
