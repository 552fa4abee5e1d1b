//! Which agents a table's messages go to, and what the manager has learnt about whom to invite.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Downward, Name};

/// A message from the core, for every agent but those that its table has not invited.
#[derive(Clone, Debug, PartialEq)]
pub struct Addressed {
    /// The message.
    pub message: Downward,
    /// The agents that are not to get it.
    pub uninvited: BTreeSet<Name>,
}

impl Addressed {
    /// The message, if it is for this agent.
    pub fn to(&self, agent: &Name) -> Option<&Downward> {
        let is_anothers = matches!(&self.message, Downward::Watch(brief) if brief.agent != *agent);
        (!is_anothers && !self.uninvited.contains(agent)).then_some(&self.message)
    }
}

/// How much use one agent has been to the tables that one kind of anomaly opens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    /// The agent that raised the anomaly.
    pub source: Name,
    /// The label that the anomaly spoke for most.
    pub label: Name,
    /// The agent that is invited.
    pub agent: Name,
    /// How many such tables it has sat at from the start. Older ones count less.
    pub tables: f64,
    /// The share of those, 0 to 1, at which its answers mattered.
    pub mattered: f64,
    /// Whether it is invited to all of them. If not, it is invited now and then, and to any that is promising.
    pub always: bool,
}
