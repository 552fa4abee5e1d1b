//! People who log in with a password.

use std::ops::RangeInclusive;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use roundtable_ontology::{Name, Refusal, Timestamp};
use rusqlite::{Connection, OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Role, check_name, name};
use crate::{AuditEntry, ServiceError, Store, wall_clock};

/// Length is the only rule: rules of composition make passwords no harder to guess.
const PASSWORD_CHARS: RangeInclusive<usize> = 12..=256;

/// A person who can log in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct User {
    /// The name with which they log in.
    pub name: Name,
    /// What they may do.
    pub role: Role,
    /// When they were added.
    pub created_at: Timestamp,
}

impl Store {
    /// Adds a user. Hashing the password takes a moment.
    pub fn add_user(&self, by: &str, name: &str, role: Role, password: &str) -> Result<User, ServiceError> {
        check_person(name, role)?;
        let (hash, created_at) = (hash_new(password)?, wall_clock());
        self.change(|db| {
            let insert = "INSERT INTO users VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
            if db.execute(insert, params![name, role.name(), hash, created_at.millis()])? == 0 {
                return Err(Refusal::Conflict(format!("there is already a user `{name}`")).into());
            }
            AuditEntry::new(by, "add_user", name, json!({"role": role})).insert(db)?;
            Ok(User { name: name.into(), role, created_at })
        })
    }

    /// All users, by name.
    pub fn users(&self) -> Result<Vec<User>, ServiceError> {
        self.with(|db| {
            let mut select = db.prepare("SELECT name, role, created_at FROM users ORDER BY name")?;
            Ok(select.query_map([], user)?.collect::<Result<_, _>>()?)
        })
    }

    /// The user of that name.
    pub fn user(&self, name: &str) -> Result<User, ServiceError> {
        self.with(|db| {
            let found = db.query_row("SELECT name, role, created_at FROM users WHERE name = ?", [name], user);
            found.optional()?.ok_or_else(|| unknown(name))
        })
    }

    /// Gives a user another password, and ends their sessions.
    pub fn set_password(&self, by: &str, name: &str, password: &str) -> Result<(), ServiceError> {
        let hash = hash_new(password)?;
        self.change(|db| match db.execute("UPDATE users SET password = ? WHERE name = ?", [&hash, name])? {
            0 => Err(unknown(name)),
            _ => shut_out(db, by, "set_password", name),
        })
    }

    /// Removes a user, and ends their sessions.
    pub fn remove_user(&self, by: &str, name: &str) -> Result<(), ServiceError> {
        self.change(|db| match db.execute("DELETE FROM users WHERE name = ?", [name])? {
            0 => Err(unknown(name)),
            _ => shut_out(db, by, "remove_user", name),
        })
    }
}

pub(super) fn check_person(name: &str, role: Role) -> Result<(), Refusal> {
    check_name(name)?;
    match role {
        Role::Agent => Err(Refusal::Invalid("an agent does not log in; create a token for it".to_owned())),
        _ => Ok(()),
    }
}

/// With no `stored` hash it takes just as long, so that the time does not tell who is a user.
pub(super) fn is_right(password: &str, stored: Option<&str>) -> bool {
    match stored.map(PasswordHash::new) {
        Some(Ok(hash)) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
        _ => {
            let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
            false
        }
    }
}

/// Argon2id with the crate's default costs: 19 MiB and two passes.
fn hash_new(password: &str) -> Result<String, ServiceError> {
    if !PASSWORD_CHARS.contains(&password.chars().count()) {
        let (least, most) = PASSWORD_CHARS.into_inner();
        return Err(
            Refusal::Invalid(format!("a password must have from {least} to {most} characters")).into()
        );
    }
    let hash = Argon2::default().hash_password(password.as_bytes());
    let failed = |error| ServiceError::Unavailable(format!("the password cannot be hashed: {error}"));
    Ok(hash.map_err(failed)?.to_string())
}

fn shut_out(db: &Connection, by: &str, why: &str, name: &str) -> Result<(), ServiceError> {
    db.execute("DELETE FROM sessions WHERE name = ?", [name])?;
    db.execute("DELETE FROM login_links WHERE name = ?", [name])?;
    AuditEntry::new(by, why, name, json!({})).insert(db)
}

fn unknown(name: &str) -> ServiceError {
    Refusal::Unknown(format!("there is no user `{name}`")).into()
}

fn user(row: &Row<'_>) -> rusqlite::Result<User> {
    Ok(User { name: name(row, 0)?, role: row.get(1)?, created_at: Timestamp::from_millis(row.get(2)?) })
}
