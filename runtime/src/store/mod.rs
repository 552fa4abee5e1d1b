//! The service's database: journal, snapshot, records, audit trail, accounts and outbox in one SQLite file.

mod accounts;
mod audit;
mod backup;
pub(crate) mod database;
pub(crate) mod edits;
mod facets;
pub(crate) mod journal;
mod membership;
mod reading;
mod records;
pub(crate) mod retention;
pub(crate) mod snapshot;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use self::accounts::{Credential, Identity, Role, Session, Token, User};
pub use self::audit::{AuditEntry, AuditFilter};
pub use self::backup::backup;
pub use self::reading::read_records;
pub use self::records::{Filter, Page, Since, Stored};
use crate::cluster::replica::{Lane, Replica};
use crate::{ServiceError, lock};

const FILE: &str = "roundtable.db";
/// The folder, within the data folder, of the agents' own files.
pub(crate) const SOURCES: &str = "sources";
/// Each format is one more entry. One that has been released is never edited.
const MIGRATIONS: &[&str] = &[
    concat!(
        include_str!("format-1/core.sql"),
        include_str!("format-1/accounts.sql"),
        include_str!("format-1/outbox.sql"),
    ),
    include_str!("format-2.sql"),
];
/// So many connections are kept for the next caller.
const IDLE_CONNECTIONS: usize = 8;

/// The database in a data folder. Cloning it is cheap, and it works beside a running service. Every method blocks.
#[derive(Clone, Debug)]
pub struct Store(Arc<Pool>);

#[derive(Debug)]
struct Pool {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
    /// Set on a cluster's worker, where all is written through it.
    replica: Option<Arc<Replica>>,
}

impl Store {
    /// Opens the database in the folder `data`. It is created or migrated if need be. If the folder is that of a
    /// cluster's worker, it connects to the cluster.
    pub fn open(data: &Path) -> Result<Self, ServiceError> {
        Self::rejoin(data)?.map_or_else(|| Self::at(data, None), Ok)
    }

    fn at(data: &Path, replica: Option<Arc<Replica>>) -> Result<Self, ServiceError> {
        let store = Self(Arc::new(Pool { path: data.join(FILE), idle: Mutex::default(), replica }));
        store.with(|_| Ok(()))?;
        Ok(store)
    }

    pub(crate) fn replica(&self) -> Option<&Arc<Replica>> {
        self.0.replica.as_ref()
    }

    /// Makes a change whole or not at all. In a cluster's open lane, `work` may be done more than once.
    pub(crate) fn write<T>(
        &self,
        lane: Lane,
        work: impl FnMut(&Connection) -> Result<T, ServiceError>,
    ) -> Result<T, ServiceError> {
        self.with(|connection| write(connection, self.replica(), lane, work))
    }

    /// A connection for the caller to keep.
    pub(crate) fn connect(&self) -> Result<Connection, ServiceError> {
        database::open(&self.0.path, MIGRATIONS)
    }

    /// Lends a connection.
    pub(crate) fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, ServiceError>,
    ) -> Result<T, ServiceError> {
        let idle = || lock(&self.0.idle);
        let kept = idle().pop();
        let mut connection = kept.map_or_else(|| self.connect(), Ok)?;
        let result = work(&mut connection);
        let mut idle = idle();
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(connection);
        }
        result
    }
}

fn write<T>(
    connection: &Connection,
    replica: Option<&Arc<Replica>>,
    lane: Lane,
    mut work: impl FnMut(&Connection) -> Result<T, ServiceError>,
) -> Result<T, ServiceError> {
    if let Some(replica) = replica {
        return replica.write(lane, work);
    }
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

/// Reads a column that holds JSON.
pub(crate) fn json_column<T: serde::de::DeserializeOwned>(
    row: &rusqlite::Row<'_>,
    column: usize,
) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    })
}

/// SQLite's integers are signed.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
