//! All that people can ask of the core.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AlarmStep, Area, Decision, Name, NoticeTerms, Reply, TableId, Timestamp};

/// What a person does. It is journaled and audited in this form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    /// Opens a table.
    Investigate {
        /// Where.
        area: Area,
        /// From when.
        start: Timestamp,
    },
    /// Decides about an incident, or about a table that has not announced one.
    Decide {
        /// Which.
        incident: TableId,
        /// How many decisions about it the expert has seen. If there are more, this one is refused.
        seen: u32,
        /// What.
        decision: Decision,
    },
    /// Answers an escalation.
    Answer {
        /// Which.
        escalation: Name,
        /// What; nothing to pass it on to others.
        decision: Option<Decision>,
    },
    /// Deals with an alarm.
    Handle {
        /// Which.
        alarm: Name,
        /// The revision that the person has seen. If it has worsened since, the step is refused.
        seen: Option<u32>,
        /// How.
        step: AlarmStep,
    },
    /// Posts a notice.
    PostNotice {
        /// What it says.
        terms: NoticeTerms,
    },
    /// Takes a notice down.
    LiftNotice {
        /// Which.
        notice: Name,
    },
    /// Puts a citizen on the panel, or moves their home.
    Enrol {
        /// Their pseudonym.
        citizen: Name,
        /// Their home area.
        home: Area,
    },
    /// Takes a citizen off the panel.
    Dismiss {
        /// Their pseudonym.
        citizen: Name,
    },
    /// A citizen answers.
    Reply {
        /// To which question.
        question: Name,
        /// What.
        reply: Reply,
    },
}

/// Why an action was not carried out. It has then changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    /// What it is about does not exist, or no longer does.
    #[error("{0}")]
    Unknown(String),
    /// Somebody, or the passing of time, came first.
    #[error("{0}")]
    Conflict(String),
    /// It makes no sense.
    #[error("{0}")]
    Invalid(String),
}
