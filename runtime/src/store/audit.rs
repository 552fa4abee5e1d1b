//! Who did what, and when.

use roundtable_ontology::{Name, Timestamp};
use rusqlite::{Connection, params};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Store, json_column, signed};
use crate::cluster::replica::Lane;
use crate::{ServiceError, wall_clock};

/// One thing that a person did.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditEntry {
    /// Rises with each entry.
    pub number: u64,
    /// When, by the machine's clock.
    pub at: Timestamp,
    /// The user or token.
    pub by: Name,
    /// What they did, in a word or two.
    pub what: Name,
    /// The id or name of what they did it to.
    pub subject: Name,
    /// The request, with any note.
    pub detail: Value,
}

impl AuditEntry {
    /// An entry for now, which gets its number when it is stored.
    pub(crate) fn new(by: &str, what: &str, subject: &str, detail: Value) -> Self {
        Self {
            number: 0,
            at: wall_clock(),
            by: by.into(),
            what: what.into(),
            subject: subject.into(),
            detail,
        }
    }

    pub(super) fn insert(&self, connection: &Connection) -> Result<(), ServiceError> {
        let mut insert = connection.prepare_cached("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)")?;
        insert.execute(params![
            self.at.millis(),
            &*self.by,
            &*self.what,
            &*self.subject,
            self.detail.to_string()
        ])?;
        Ok(())
    }
}

/// Which entries to list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AuditFilter {
    /// Only this person's.
    pub by: Option<Name>,
    /// Only those about this.
    pub subject: Option<Name>,
    /// Only those with a lower number.
    pub before: Option<u64>,
    /// The most to list.
    pub limit: usize,
}

impl Default for AuditFilter {
    fn default() -> Self {
        Self { by: None, subject: None, before: None, limit: 100 }
    }
}

impl Store {
    /// Adds to the audit trail. Actions that go through the service are added by that.
    pub fn audit(&self, by: &str, what: &str, subject: &str, detail: Value) -> Result<(), ServiceError> {
        let entry = AuditEntry::new(by, what, subject, detail);
        self.write(Lane::Open, |db| entry.insert(db))
    }

    /// The audit trail, newest first.
    pub fn audit_trail(&self, filter: &AuditFilter) -> Result<Vec<AuditEntry>, ServiceError> {
        self.with(|connection| {
            let mut select = connection.prepare_cached(
                "SELECT number, at, who, what, subject, detail FROM audit
                 WHERE (?1 IS NULL OR who = ?1) AND (?2 IS NULL OR subject = ?2) AND number < ?3
                 ORDER BY number DESC LIMIT ?4",
            )?;
            let before = filter.before.map_or(i64::MAX, signed);
            let terms =
                params![filter.by.as_deref(), filter.subject.as_deref(), before, signed(filter.limit as u64)];
            let entries = select.query_map(terms, |row| {
                let name = |column| row.get::<_, String>(column).map(Name::from);
                Ok(AuditEntry {
                    number: row.get::<_, i64>(0)?.unsigned_abs(),
                    at: Timestamp::from_millis(row.get(1)?),
                    by: name(2)?,
                    what: name(3)?,
                    subject: name(4)?,
                    detail: json_column(row, 5)?,
                })
            })?;
            Ok(entries.collect::<Result<_, _>>()?)
        })
    }
}
