//! Logins, by password or by a link that works once.

use std::net::IpAddr;

use roundtable_ontology::Span;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::{Value, json};

use super::users::{check_person, is_right};
use super::{Credential, Identity, Role, identity};
use crate::{AuditEntry, ServiceError, Store, wall_clock};

/// Time for the link to reach its person, but not for it to be found in an old log.
const LINK_LIFETIME: Span = Span::hours(12);
/// For each name. A script that logs in again and again ends only its own oldest sessions.
const MAX_SESSIONS: u32 = 100;
/// Stands in the audit trail for a name that is no user's, since that is often a password in the wrong field.
const UNKNOWN: &str = "(unknown)";

/// A session that has just begun.
#[derive(Debug)]
#[non_exhaustive]
pub struct Session {
    /// Whose it is.
    pub identity: Identity,
    /// What their browser is to show from now on.
    pub cookie: Credential,
}

impl Store {
    /// Begins a session if the password is right. Either way it takes a moment, and goes to the audit trail.
    pub fn log_in(
        &self,
        name: &str,
        password: &str,
        from: IpAddr,
        lifetime: Span,
    ) -> Result<Option<Session>, ServiceError> {
        let account = |db: &Connection| -> Result<Option<(String, Role)>, ServiceError> {
            let select = "SELECT password, role FROM users WHERE name = ?";
            Ok(db.query_row(select, [name], |row| row.try_into()).optional()?)
        };
        // The password may have been set at another worker a moment ago.
        self.replica().map_or(Ok(()), |replica| replica.catch_up())?;
        let checked = self.with(|db| account(db))?;
        let is_right = is_right(password, checked.as_ref().map(|(hash, _)| hash.as_str()));
        let detail = json!({"address": from});
        self.change(|db| match checked {
            // The password may have been changed while it was being checked.
            Some((_, role)) if is_right && account(db)? == checked => {
                begin(db, name, role, lifetime, detail.clone()).map(Some)
            }
            _ => {
                let name = if checked.is_some() { name } else { UNKNOWN };
                AuditEntry::new(name, "login_failed", name, detail.clone()).insert(db).map(|()| None)
            }
        })
    }

    /// Makes the code of a link that logs its first visitor in with this name and role.
    pub fn create_login_link(&self, by: &str, name: &str, role: Role) -> Result<Credential, ServiceError> {
        check_person(name, role)?;
        let (code, now) = (Credential::random("rtl")?, wall_clock());
        self.change(|db| {
            db.execute("DELETE FROM login_links WHERE expires_at <= ?", [now.millis()])?;
            let row = params![code.hash(), name, role.name(), (now + LINK_LIFETIME).millis()];
            db.execute("INSERT INTO login_links VALUES (?, ?, ?, ?)", row)?;
            AuditEntry::new(by, "create_login_link", name, json!({"role": role})).insert(db)
        })?;
        Ok(code)
    }

    /// Begins a session and uses the link up, unless it is unknown, used or too old.
    pub fn redeem_login_link(
        &self,
        code: &Credential,
        from: IpAddr,
        lifetime: Span,
    ) -> Result<Option<Session>, ServiceError> {
        self.change(|db| {
            let take = "DELETE FROM login_links WHERE hash = ? RETURNING name, role, expires_at";
            let link = db.query_row(take, [code.hash()], identity).optional()?.filter(is_current);
            let detail = json!({"address": from, "link": true});
            link.map(|link| begin(db, &link.name, link.role, lifetime, detail)).transpose()
        })
    }

    /// Whose session this is, unless it is unknown or over.
    pub fn check_session(&self, shown: &Credential) -> Result<Option<Identity>, ServiceError> {
        Ok(self
            .identify("SELECT name, role, expires_at FROM sessions WHERE hash = ?", shown)?
            .filter(is_current))
    }

    /// Ends a session.
    pub fn log_out(&self, cookie: &Credential) -> Result<(), ServiceError> {
        self.change(|db| {
            let take = "DELETE FROM sessions WHERE hash = ? RETURNING name, role, expires_at";
            let ended = db.query_row(take, [cookie.hash()], identity).optional()?;
            ended.map_or(Ok(()), |it| AuditEntry::new(&it.name, "logout", &it.name, json!({})).insert(db))
        })
    }
}

fn is_current(identity: &Identity) -> bool {
    identity.expires_at > Some(wall_clock())
}

fn begin(
    db: &Connection,
    name: &str,
    role: Role,
    lifetime: Span,
    detail: Value,
) -> Result<Session, ServiceError> {
    let (cookie, now) = (Credential::random("rts")?, wall_clock());
    db.execute(
        "DELETE FROM sessions WHERE expires_at <= ?
         OR hash IN (SELECT hash FROM sessions WHERE name = ? ORDER BY expires_at DESC LIMIT -1 OFFSET ?)",
        params![now.millis(), name, MAX_SESSIONS - 1],
    )?;
    let expires_at = now + lifetime;
    db.execute(
        "INSERT INTO sessions VALUES (?, ?, ?, ?)",
        params![cookie.hash(), name, role.name(), expires_at.millis()],
    )?;
    AuditEntry::new(name, "login", name, detail).insert(db)?;
    Ok(Session { identity: Identity { name: name.into(), role, expires_at: Some(expires_at) }, cookie })
}
