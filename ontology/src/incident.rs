//! Incidents: what the round tables conclude, and why.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Area, Bounds, Interval, Name, NoData, Ruling, TableId, Timestamp};

/// Something that is happening, as far as its table knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Incident {
    /// Stable for the incident's life.
    pub id: TableId,
    /// The most precise label that the evidence bears.
    pub label: Name,
    /// The probability, 0 to 1, that the incident is real.
    pub confidence: f64,
    /// Since when; open while it lasts.
    pub interval: Interval,
    /// Its box.
    pub bounds: Bounds,
    /// The cells within the box that are affected.
    pub footprint: Vec<Area>,
    /// Where it stands.
    pub status: Status,
    /// Its first announcement, which is never revised.
    pub detection: Detection,
    /// The event time of this revision.
    pub updated_at: Timestamp,
    /// The probability of each leaf label, given that the incident is real. Likeliest first; negligible ones
    /// are left out.
    pub label_shares: Vec<(Name, f64)>,
    /// What each source had to say, in order of their names.
    pub evidence: Vec<SourceEvidence>,
    /// What experts have decided about it, oldest first.
    #[serde(default)]
    pub decisions: Vec<Ruling>,
    /// Where it is, if an expert has drawn that. Its box then lies around this area.
    #[serde(default)]
    pub drawn_area: Option<Area>,
}

impl Incident {
    /// Where it is: the area that an expert has drawn, or else its box.
    pub fn area(&self) -> Area {
        self.drawn_area.clone().unwrap_or_else(|| self.bounds.into())
    }

    /// The names of the agents whose evidence supports it.
    pub fn sources(&self) -> impl Iterator<Item = &Name> {
        self.evidence.iter().filter(|e| e.stance == Stance::Supports).map(|e| &e.source)
    }
}

/// A table that is in session, whether or not it has announced an incident.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenTable {
    /// Its id, which is also its incident's.
    pub id: TableId,
    /// Where it asks the agents.
    pub region: Bounds,
    /// Its box.
    pub bounds: Bounds,
    /// The most precise label that its evidence bears.
    pub label: Name,
    /// The probability, 0 to 1, that there is an incident.
    pub confidence: f64,
    /// When it opened, in event time.
    pub opened_at: Timestamp,
    /// Whether it has announced an incident.
    pub announced: bool,
    /// Whether a person asked for it.
    pub requested: bool,
    /// How many reports it holds.
    pub reports: usize,
}

/// Where an incident stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It is going on.
    Active,
    /// It is over, or its table can follow it no further.
    Ended,
    /// It is part of this other incident.
    Merged(TableId),
    /// Later evidence showed that it was not real.
    Withdrawn,
}

impl Status {
    /// `active`, `ended`, `merged` or `withdrawn`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Ended => "ended",
            Self::Merged(_) => "merged",
            Self::Withdrawn => "withdrawn",
        }
    }
}

/// What was said when an incident was first announced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Detection {
    /// When, in event time.
    pub at: Timestamp,
    /// The label given then.
    pub label: Name,
    /// The confidence given then.
    pub confidence: f64,
}

/// Which side a source is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    /// It saw what the incident would cause.
    Supports,
    /// It would have seen the incident, and did not.
    Contradicts,
    /// What it saw says little either way.
    Neutral,
    /// It had nothing to report from inside the box.
    Silent(NoData),
}

impl Stance {
    /// `supports`, `contradicts`, `neutral` or `silent`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Supports => "supports",
            Self::Contradicts => "contradicts",
            Self::Neutral => "neutral",
            Self::Silent(_) => "silent",
        }
    }
}

/// One source's evidence for and against an incident.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceEvidence {
    /// The agent's name.
    pub source: Name,
    /// Which side it is on.
    pub stance: Stance,
    /// The log odds that it adds to the incident, after tempering; negative if it speaks against it.
    pub weight: f64,
    /// How far the source was believed, if not in full. `weight` allows for that already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reliability: Option<f64>,
    /// How many of its reports in the box speak for the incident.
    pub reports_for: u32,
    /// How many speak against it.
    pub reports_against: u32,
    /// The unit of `series`.
    pub unit: Option<Name>,
    /// What it saw in the box against what it expected, in time order, from a little before the start.
    pub series: Vec<EvidencePoint>,
}

/// What a source saw over one stretch of time, as the mean over its sensors in the box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EvidencePoint {
    /// The start of the stretch.
    pub start: Timestamp,
    /// Its end.
    pub end: Timestamp,
    /// The value seen.
    pub observed: f64,
    /// The value that is normal.
    pub expected: f64,
}

/// What happened to an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// It is announced.
    Opened,
    /// Its area, label, start or confidence changed.
    Updated,
    /// It became part of another.
    Merged,
    /// It was not real.
    Withdrawn,
    /// It is over.
    Ended,
}

/// One entry of the tables' output stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IncidentEvent {
    /// Counts from 1 without gaps.
    pub number: u64,
    /// What happened.
    pub change: Change,
    /// The incident afterwards.
    pub incident: Incident,
}
