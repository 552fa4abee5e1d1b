//! The core's own connection to the database. Inputs, and all that came of them, are written in one transaction.

use std::io::{self, Write};
use std::sync::Arc;

use aws_lc_rs::digest::{Context, SHA256};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use roundtable_ontology::{Name, Record, ReportPack, RtData, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{AuditEntry, Store, json_column, records, snapshot};
use crate::cluster::replica::{Lane, Replica};
use crate::{ServiceError, wall_clock};

/// After a full disk, so much must be free again before the service goes on. With less it would stop at once.
const HEADROOM_BYTES: i64 = 1 << 20;

/// What has entered the core, in its order.
#[derive(Debug, Default)]
pub(crate) struct Inputs {
    /// JSON lines. In place of a run of answers there is a line with their number.
    lines: String,
    answers: ReportPack,
    /// How many answers have come since the last line.
    run: usize,
}

impl Inputs {
    pub(crate) fn add_line(&mut self, line: &str) {
        let run = self.last_run();
        self.lines.extend([&run, line, "\n"]);
        self.run = 0;
    }

    pub(crate) fn add_answer(&mut self, agent: &Name, at: Timestamp, answer: &RtData) {
        self.answers.push(agent, at, answer);
        self.run += 1;
    }

    /// How many bytes they take.
    pub(crate) fn size(&self) -> usize {
        self.lines.len() + self.answers.bytes().len()
    }

    fn last_run(&self) -> String {
        if self.run == 0 { String::new() } else { format!("{}\n", self.run) }
    }
}

/// What is to be written next.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) inputs: Inputs,
    /// Each with its time and its JSON.
    records: Vec<(Record, Timestamp, String)>,
    pub(crate) audit: Vec<AuditEntry>,
    /// New entries of the roster; `None` strikes one off.
    pub(crate) roster: Vec<(Name, Option<Value>)>,
}

impl Batch {
    pub(crate) fn announce(&mut self, record: Record, at: Timestamp) {
        let body = serde_json::to_string(&record).unwrap_or_default();
        self.records.push((record, at, body));
    }

    /// How many records it holds.
    pub(crate) fn announced(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.inputs.size() == 0 && self.records.is_empty() && self.audit.is_empty() && self.roster.is_empty()
    }

    /// Tells whether the same inputs have led to the same announcements again.
    pub(crate) fn digest(&self) -> Vec<u8> {
        let mut digest = Context::new(&SHA256);
        self.records.iter().for_each(|(_, _, body)| digest.update(body.as_bytes()));
        digest.finish().as_ref().to_vec()
    }
}

/// A row of the journal.
pub(crate) struct Commit {
    /// The two parts of [`Inputs`].
    pub(crate) lines: io::Result<String>,
    pub(crate) answers: Vec<u8>,
    pub(crate) digest: Vec<u8>,
}

#[derive(Debug)]
pub(crate) struct Journal(pub(super) Connection, pub(super) Option<Arc<Replica>>);

impl Journal {
    pub(crate) fn open(store: &Store) -> Result<Self, ServiceError> {
        Ok(Self(store.connect()?, store.replica().cloned()))
    }

    /// Makes a change whole or not at all.
    pub(super) fn write<T>(
        &self,
        work: impl FnMut(&Connection) -> Result<T, ServiceError>,
    ) -> Result<T, ServiceError> {
        super::write(&self.0, self.1.as_ref(), Lane::Holder, work)
    }

    /// Writes beyond this size fail as they would on a full disk.
    pub(crate) fn limit_size(&self, megabytes: Option<u32>) -> Result<(), ServiceError> {
        let page: i64 = self.0.pragma_query_value(None, "page_size", |row| row.get(0))?;
        let pages =
            megabytes.map_or(i64::from(u32::MAX - 1), |megabytes| (i64::from(megabytes) << 20) / page);
        Ok(self.0.pragma_update(None, "max_page_count", pages)?)
    }

    /// Writes all of the batch or none, with the state after it if that is given. Returns the number of its last
    /// record.
    pub(crate) fn commit(
        &mut self,
        batch: &Batch,
        snapshot: Option<&[u8]>,
    ) -> Result<Option<u64>, ServiceError> {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        let packed = packed
            .write_all((batch.inputs.lines.clone() + &batch.inputs.last_run()).as_bytes())
            .and_then(|()| packed.finish());
        let packed = packed.map_err(|error| ServiceError::Unavailable(error.to_string()))?;

        self.write(|transaction| {
            transaction.prepare_cached("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?)")?.execute(params![
                wall_clock().millis(),
                batch.digest(),
                packed,
                batch.inputs.answers.bytes()
            ])?;
            if let Some(state) = snapshot {
                snapshot::finish(transaction, transaction.last_insert_rowid(), state)?;
            }
            let mut newest = None;
            for (record, at, body) in &batch.records {
                newest = Some(records::append(transaction, record, body, *at)?);
            }
            batch.audit.iter().try_for_each(|entry| entry.insert(transaction))?;
            for (name, entry) in &batch.roster {
                match entry {
                    Some(entry) => transaction
                        .execute("REPLACE INTO roster VALUES (?, ?)", [name.as_str(), &entry.to_string()])?,
                    None => transaction.execute("DELETE FROM roster WHERE name = ?", [name.as_str()])?,
                };
            }
            Ok(newest)
        })
    }

    /// Fails unless there is room to go on.
    pub(crate) fn check_headroom(&self) -> Result<(), ServiceError> {
        self.0.execute("REPLACE INTO facts VALUES ('ballast', zeroblob(?))", [HEADROOM_BYTES])?;
        self.0.execute("DELETE FROM facts WHERE name = 'ballast'", [])?;
        Ok(())
    }

    /// The number of the last row that was written before `time`, by the machine's clock.
    pub(crate) fn last_before(&self, time: Timestamp) -> Result<i64, ServiceError> {
        let sql = "SELECT number FROM journal WHERE written_at < ? ORDER BY number DESC LIMIT 1";
        Ok(self.0.query_row(sql, [time.millis()], |row| row.get(0)).optional()?.unwrap_or(0))
    }

    /// Gives `visit` each row after that number, until it returns false. Says whether it never did.
    pub(crate) fn read(
        &self,
        after: i64,
        mut visit: impl FnMut(Commit) -> bool,
    ) -> Result<bool, ServiceError> {
        let mut select = self
            .0
            .prepare("SELECT inputs, announced, answers FROM journal WHERE number > ? ORDER BY number")?;
        let mut rows = select.query([after])?;
        while let Some(row) = rows.next()? {
            let lines = io::read_to_string(GzDecoder::new(row.get::<_, Vec<u8>>(0)?.as_slice()));
            if !visit(Commit { lines, digest: row.get(1)?, answers: row.get(2)? }) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn roster<T: DeserializeOwned>(&self) -> Result<Vec<(Name, T)>, ServiceError> {
        let mut select = self.0.prepare("SELECT name, entry FROM roster")?;
        let entries =
            select.query_map([], |row| Ok((row.get::<_, String>(0)?.into(), json_column(row, 1)?)))?;
        Ok(entries.collect::<Result<_, _>>()?)
    }

    /// The fact of this name, which is `value` unless the database has one already.
    pub(crate) fn fact(&self, name: &str, value: &[u8]) -> Result<Vec<u8>, ServiceError> {
        let read = || self.0.query_row("SELECT value FROM facts WHERE name = ?", [name], |row| row.get(0));
        if read().optional()?.is_none() {
            let insert = |db: &Connection| {
                Ok(db.execute("INSERT OR IGNORE INTO facts VALUES (?, ?)", params![name, value])?)
            };
            super::write(&self.0, self.1.as_ref(), Lane::Open, insert)?;
        }
        Ok(read()?)
    }
}
