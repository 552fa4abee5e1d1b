//! People at the table: experts' decisions, escalations, and the citizens' panel.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::area::geojson::{all_as_geojson, as_geojson};
use crate::{Area, Incident, Name, Signed, TableId, Timestamp};

/// The source as which citizens' answers enter a table. No agent may have this name.
pub const CITIZENS: &str = "citizens";

/// What an expert decides about an incident. It outranks the machine, and survives later updates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum Decision {
    /// It is real.
    Confirm,
    /// It is not real.
    Reject,
    /// It is real, and of this kind.
    Relabel {
        /// A label from the tree.
        label: Name,
    },
    /// It is real, and here.
    Redraw {
        /// Where.
        #[serde(serialize_with = "as_geojson")]
        area: Area,
    },
    /// It is part of another incident.
    Merge {
        /// The one that goes on.
        into: TableId,
    },
    /// It is several incidents. The first part keeps its id.
    Split {
        /// Where each is.
        #[serde(serialize_with = "all_as_geojson")]
        parts: Vec<Area>,
    },
    /// It is over.
    End,
}

impl Decision {
    /// The decision as JSON spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Confirm => "confirm",
            Self::Reject => "reject",
            Self::Relabel { .. } => "relabel",
            Self::Redraw { .. } => "redraw",
            Self::Merge { .. } => "merge",
            Self::Split { .. } => "split",
            Self::End => "end",
        }
    }
}

/// A decision, with who made it and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    /// What was decided.
    pub decision: Decision,
    /// The expert.
    pub by: Name,
    /// When.
    pub at: Timestamp,
}

/// An undecided table, put to an expert.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Escalation {
    /// Stable for its life.
    pub id: Name,
    /// Where it stands.
    pub status: EscalationStatus,
    /// Why the table cannot decide.
    #[serde(default)]
    pub reason: EscalationReason,
    /// What the table would announce, with its evidence. It bears the table's id.
    pub incident: Incident,
    /// When it was put.
    pub opened_at: Timestamp,
    /// When the fallback applies.
    pub deadline: Timestamp,
    /// What happens if nobody decides.
    pub fallback: Fallback,
    /// The answer.
    pub decision: Option<Decision>,
    /// Who gave it.
    pub answered: Option<Signed>,
    /// The experts who have left it to others.
    pub passed_by: Vec<Name>,
    /// The time of this revision.
    pub updated_at: Timestamp,
}

/// Where an escalation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EscalationStatus {
    /// It waits for an expert.
    Open,
    /// An expert has decided.
    Answered,
    /// Its deadline has passed, and the fallback applied.
    Expired,
    /// The table has come to a decision by itself.
    Overtaken,
    /// Too many were open, and it gave way to a weightier one.
    Shed,
}

impl EscalationStatus {
    /// The status as JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Answered => "answered",
            Self::Expired => "expired",
            Self::Overtaken => "overtaken",
            Self::Shed => "shed",
        }
    }
}

/// Why a table cannot decide. The later ones have the stronger claim to an expert's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EscalationReason {
    /// Its evidence is too good to dismiss and too weak to announce.
    #[default]
    Doubt,
    /// It has a strong report that nothing else bears out.
    LoneReport,
    /// A person asked for it, and it has found too little.
    Investigation,
}

/// What becomes of a table when people do not decide in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    /// Nothing is announced.
    Close,
    /// It is announced with the confidence that it has.
    Announce,
}

/// A member of the opt-in panel, known only by a pseudonym.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Citizen {
    /// The operator alone knows who this is.
    pub pseudonym: Name,
    /// Where they can tell what is going on. It is forgotten when they leave the panel.
    pub home: Option<Area>,
    /// The estimated probability that their answer is right.
    pub reliability: f64,
    /// How many answers they have given.
    pub answers: u32,
    /// How many of those could be checked, and so went into `reliability`.
    #[serde(default)]
    pub checked: u32,
    /// Whether they are still on the panel.
    pub active: bool,
}

/// One question to one citizen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    /// Stable for its life.
    pub id: Name,
    /// Whom it is put to.
    pub citizen: Name,
    /// The table that asks.
    pub table: TableId,
    /// What they are asked whether they see.
    pub label: Name,
    /// Where.
    pub area: Area,
    /// When it was put.
    pub asked_at: Timestamp,
    /// Until when it can be answered.
    pub expires_at: Timestamp,
    /// The answer.
    pub reply: Option<Reply>,
}

/// A citizen's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// They see it.
    Yes,
    /// They are there, and do not see it.
    No,
    /// They cannot tell.
    Unsure,
}
