//! Bearer tokens, for programs.

use roundtable_ontology::{Name, Refusal, Timestamp};
use rusqlite::{OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Credential, Identity, Role, check_name, name, time};
use crate::{AuditEntry, ServiceError, Store, wall_clock};

const COLUMNS: &str = "id, name, role, created_at, revoked_at";

/// A token, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Token {
    /// Tells it from others of its name.
    pub id: u32,
    /// Who uses it. An agent reports under this name.
    pub name: Name,
    /// What it may do.
    pub role: Role,
    /// When it was made.
    pub created_at: Timestamp,
    /// Since when it is of no use.
    pub revoked_at: Option<Timestamp>,
}

impl Store {
    /// Makes a token, whose secret can never be had again. Several may share a name, so that a new one can be
    /// handed out before the old one is revoked.
    pub fn create_token(
        &self,
        by: &str,
        name: &str,
        role: Role,
    ) -> Result<(Token, Credential), ServiceError> {
        check_name(name)?;
        let secret = Credential::random("rt")?;
        let created = self.change(|db| {
            let insert = format!("INSERT INTO tokens VALUES (NULL, ?, ?, ?, ?, NULL) RETURNING {COLUMNS}");
            let token = db.query_row(
                &insert,
                params![secret.hash(), name, role.name(), wall_clock().millis()],
                token,
            )?;
            AuditEntry::new(by, "create_token", name, json!({"id": token.id, "role": role})).insert(db)?;
            Ok(token)
        });
        Ok((created?, secret))
    }

    /// All tokens, revoked ones too, oldest first.
    pub fn tokens(&self) -> Result<Vec<Token>, ServiceError> {
        self.with(|db| {
            let mut select = db.prepare(&format!("SELECT {COLUMNS} FROM tokens ORDER BY id"))?;
            Ok(select.query_map([], token)?.collect::<Result<_, _>>()?)
        })
    }

    /// Revokes a token. Doing so again changes nothing.
    pub fn revoke_token(&self, by: &str, id: u32) -> Result<(), ServiceError> {
        self.change(|db| {
            let found = db
                .query_row(&format!("SELECT {COLUMNS} FROM tokens WHERE id = ?"), [id], token)
                .optional()?;
            let token = found.ok_or_else(|| Refusal::Unknown(format!("there is no token {id}")))?;
            if token.revoked_at.is_none() {
                db.execute(
                    "UPDATE tokens SET revoked_at = ? WHERE id = ?",
                    params![wall_clock().millis(), id],
                )?;
                AuditEntry::new(by, "revoke_token", &token.name, json!({"id": id})).insert(db)?;
            }
            Ok(())
        })
    }

    /// Whom a token stands for, unless it is unknown or revoked.
    pub fn check_token(&self, shown: &Credential) -> Result<Option<Identity>, ServiceError> {
        self.identify("SELECT name, role, NULL FROM tokens WHERE hash = ? AND revoked_at IS NULL", shown)
    }
}

fn token(row: &Row<'_>) -> rusqlite::Result<Token> {
    Ok(Token {
        id: row.get(0)?,
        name: name(row, 1)?,
        role: row.get(2)?,
        created_at: Timestamp::from_millis(row.get(3)?),
        revoked_at: time(row, 4)?,
    })
}
