//! An agent's file in a cluster. The truth is a [log](super::log), and the file is only its holder's working copy.
//!
//! The agent writes to the file as it does anywhere, and has the changes shipped before it acknowledges or says
//! anything. So records, their cursor, the anomalies and the snapshot that they led to are always in step.

use rusqlite::Connection;

use super::log::{Lane, Log};
use super::nats::{Nats, failed, patiently};
use super::rows::{Changes, Cursor, Schema};
use crate::ServiceError;

#[derive(Debug)]
pub(super) struct Mirror {
    log: Log,
    schema: Schema,
    /// The last message of the log.
    last: u64,
}

impl Mirror {
    /// Fills an empty database from the log of this name, and takes that over. It blocks, as all methods do.
    pub(super) fn take_over(nats: &Nats, name: &str, db: &Connection) -> Result<Self, ServiceError> {
        db.pragma_update(None, "synchronous", "off")?;
        let mut mirror =
            Self { log: nats.block(Log::open(nats, name, &[]))?, schema: Schema::watch(db)?, last: 0 };
        loop {
            while let Some(commit) = nats.block(patiently(|| mirror.log.next(mirror.last)))? {
                let transaction = db.unchecked_transaction()?;
                if commit.first != mirror.last + 1 {
                    mirror.schema.clear(db)?;
                }
                mirror.schema.apply(db, &commit.bytes, 0)?;
                transaction.commit()?;
                mirror.last = commit.last;
            }
            if mirror.try_append(&Changes::default())? {
                return Ok(mirror);
            }
        }
    }

    /// Ships what has changed, if anything has.
    pub(super) fn ship(&mut self, db: &Connection) -> Result<(), ServiceError> {
        let changes = self.schema.take(db)?;
        if changes.is_empty() { Ok(()) } else { self.append(&changes) }
    }

    /// Fails unless the log is still its own.
    pub(super) fn confirm(&mut self) -> Result<(), ServiceError> {
        self.append(&Changes::default())
    }

    /// Ships a change that has replaced all of the table `fresh`, then all other rows, and drops what came before.
    /// The rows of one table for which a condition holds are `doomed`, and left out.
    pub(super) fn renew(
        &mut self,
        db: &Connection,
        fresh: &str,
        doomed: (&str, &str),
    ) -> Result<(), ServiceError> {
        let from = self.last + 1;
        self.append(&self.schema.take(db)?)?;
        for table in
            self.schema.tables().filter(|&table| table != fresh).map(str::to_owned).collect::<Vec<_>>()
        {
            let mut cursor =
                if table == doomed.0 { Cursor::leaving_out(doomed.1) } else { Cursor::default() };
            while let Some(slice) =
                Some(self.schema.copy(db, &table, &mut cursor)?).filter(|it| !it.is_empty())
            {
                self.append(&slice)?;
            }
        }
        self.log.nats.block(patiently(|| self.log.trim(from)))
    }

    fn append(&mut self, changes: &Changes) -> Result<(), ServiceError> {
        self.try_append(changes)?
            .then_some(())
            .ok_or_else(|| failed("another worker has taken over this agent"))
    }

    fn try_append(&mut self, changes: &Changes) -> Result<bool, ServiceError> {
        let commit = self.log.nats.block(self.log.append(Lane::Holder, self.last, changes.bytes()))?;
        Ok(commit.map(|commit| self.last = commit.last).is_some())
    }
}
