//! Who may use the service: tokens, users and their sessions. Each change is stored together with its entry in
//! the audit trail, and checking a token or a session writes nothing.

mod credential;
mod role;
mod sessions;
mod tokens;
mod users;

use roundtable_ontology::{Name, Refusal, Timestamp};
use rusqlite::{Connection, OptionalExtension, Row};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::credential::Credential;
pub use self::role::Role;
pub use self::sessions::Session;
pub use self::tokens::Token;
pub use self::users::User;
use super::Store;
use crate::ServiceError;
use crate::cluster::replica::Lane;

/// Enough for an e-mail address.
const MAX_NAME_CHARS: usize = 100;

/// Whom a token or a session stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Identity {
    /// The name under which they act.
    pub name: Name,
    /// What they may do.
    pub role: Role,
    /// When their session ends. A token lasts until it is revoked.
    pub expires_at: Option<Timestamp>,
}

impl Store {
    /// Makes a change whole or not at all.
    fn change<T>(&self, work: impl FnMut(&Connection) -> Result<T, ServiceError>) -> Result<T, ServiceError> {
        self.write(Lane::Open, work)
    }

    /// Runs a query for name, role and expiry by hash.
    fn identify(&self, query: &str, shown: &Credential) -> Result<Option<Identity>, ServiceError> {
        let look_up = || {
            self.with(|db| Ok(db.prepare_cached(query)?.query_row([shown.hash()], identity).optional()?))
        };
        match look_up()? {
            // Another worker may have made it a moment ago.
            None if self.replica().is_some_and(|replica| replica.catch_up().is_ok()) => look_up(),
            known => Ok(known),
        }
    }
}

fn identity(row: &Row<'_>) -> rusqlite::Result<Identity> {
    Ok(Identity { name: name(row, 0)?, role: row.get(1)?, expires_at: time(row, 2)? })
}

fn name(row: &Row<'_>, column: usize) -> rusqlite::Result<Name> {
    row.get::<_, String>(column).map(Name::from)
}

fn time(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(Timestamp::from_millis))
}

/// A name stands in logs, paths and the audit trail, where one in brackets is the service's own.
fn check_name(name: &str) -> Result<(), Refusal> {
    let is_sound = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || " -_.@+'".contains(c))
        && !name.ends_with(' ')
        && name.chars().count() <= MAX_NAME_CHARS;
    is_sound.then_some(()).ok_or_else(|| {
        Refusal::Invalid(format!(
            "a name starts with a letter or digit, may go on with spaces and - _ . @ + ', and has at most \
             {MAX_NAME_CHARS} characters"
        ))
    })
}
