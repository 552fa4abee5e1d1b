//! What a user or token may do.

use std::fmt;
use std::str::FromStr;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a user or token may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Reads.
    Viewer,
    /// Also decides, and deals with alarms.
    Expert,
    /// Also manages accounts, sources and the citizens' panel.
    Admin,
    /// Reports as itself, and reads nothing.
    Agent,
}

impl Role {
    /// Every role.
    pub const ALL: &[Self] = &[Self::Viewer, Self::Expert, Self::Admin, Self::Agent];

    /// The role as JSON and the command line spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Expert => "expert",
            Self::Admin => "admin",
            Self::Agent => "agent",
        }
    }

    /// Whether it may do all that `other` may.
    pub fn includes(self, other: Self) -> bool {
        use Role::{Admin, Expert, Viewer};
        self == other || matches!((self, other), (Admin, Expert | Viewer) | (Expert, Viewer))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Role {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let role = Self::ALL.iter().find(|role| role.name() == text);
        role.copied().ok_or("the roles are viewer, expert, admin and agent")
    }
}

impl FromSql for Role {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map_err(|cause: &str| FromSqlError::Other(cause.into()))
    }
}
