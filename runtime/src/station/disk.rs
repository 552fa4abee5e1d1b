//! A station's file: its log of raw records, and its snapshot. The [spool](super::spool) lies there too.

use std::path::Path;

use roundtable_connectors::live::MAX_FEEDS;
use roundtable_ontology::{Observation, Sensor, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};

use super::admission::Cursor;
use super::seen::Seen;
use super::timeline::Ledger;
use crate::ServiceError;
use crate::store::database;

const FORMATS: &[&str] = &[include_str!("format-1.sql")];
const PART_BYTES: usize = 8 << 20;
/// A feed that is taken out for a while finds its cursor again, unless so many others have been written since.
const MAX_CURSORS: usize = 4 * MAX_FEEDS;

/// Records that came together, or a part of them.
#[derive(Debug)]
pub(super) struct Batch {
    /// Its place in the log, once it has one.
    pub(super) id: i64,
    /// The station's time when it came. Recovery takes it in at the same time again.
    pub(super) at: Timestamp,
    /// Up to when the feed is complete with it.
    pub(super) complete: Timestamp,
    /// How many records of its delivery were refused for their date, or because they were deleted already.
    pub(super) strays: u64,
    /// In time order.
    pub(super) records: Vec<Observation>,
}

impl Batch {
    /// Deletions share no batch with other records.
    pub(super) fn is_of_deletions(&self) -> bool {
        self.records.first().is_some_and(Observation::is_deletion)
    }
}

pub(super) struct Disk(pub(super) Connection);

impl Disk {
    pub(super) fn open(path: &Path) -> Result<Self, ServiceError> {
        Self::open_after(path, |_| Ok(()))
    }

    /// A new file in place of any that is there, with what `fill` puts into it.
    pub(super) fn afresh(
        path: &Path,
        fill: impl FnOnce(&Connection) -> Result<(), ServiceError>,
    ) -> Result<Self, ServiceError> {
        Self::remove(path);
        Self::open_after(path, fill)
    }

    pub(super) fn remove(path: &Path) {
        for ending in ["db-wal", "db-shm", "db"] {
            let _ = std::fs::remove_file(path.with_extension(ending));
        }
    }

    fn open_after(
        path: &Path,
        fill: impl FnOnce(&Connection) -> Result<(), ServiceError>,
    ) -> Result<Self, ServiceError> {
        let connection = database::open(path, FORMATS)?;
        // Raw records that are deleted must not linger in free pages.
        connection.pragma_update(None, "secure_delete", true)?;
        fill(&connection)?;
        if !connection.query_row("SELECT EXISTS (SELECT * FROM station)", [], |row| row.get(0))? {
            // SQLite's generator is ChaCha20, seeded by the operating system.
            connection.execute(
                "INSERT INTO station (stream, key) SELECT lower(hex(randomblob(12))), randomblob(32)
                 WHERE NOT EXISTS (SELECT * FROM station)",
                [],
            )?;
        }
        Ok(Self(connection))
    }

    pub(super) fn key(&self) -> Result<Vec<u8>, ServiceError> {
        Ok(self.0.query_row("SELECT key FROM station", [], |row| row.get(0))?)
    }

    /// Stores the batches, that they were seen, and the cursors behind them, all or nothing. It gives the batches
    /// their ids.
    pub(super) fn append(
        &mut self,
        batches: &mut [Batch],
        seen: &Seen,
        cursors: &[Cursor],
    ) -> Result<(), ServiceError> {
        let transaction = self.0.transaction()?;
        seen.write(&transaction)?;
        for Cursor { key, value } in cursors {
            transaction
                .prepare_cached("INSERT OR REPLACE INTO cursors VALUES (?, ?)")?
                .execute([key, value])?;
            let oldest = "DELETE FROM cursors WHERE rowid IN (SELECT rowid FROM cursors ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            transaction.prepare_cached(oldest)?.execute([MAX_CURSORS as i64])?;
        }
        for batch in batches {
            let records = postcard::to_stdvec(&batch.records).map_err(damaged)?;
            let newest = batch.records.last().map_or(Timestamp::MIN, Observation::time);
            // No snapshot replaces deletions, since their posts may be still to come.
            let newest = if batch.is_of_deletions() { Timestamp::MAX } else { newest };
            let row = params![
                batch.at.millis(),
                batch.complete.millis(),
                batch.strays as i64,
                newest.millis(),
                records
            ];
            let insert = "INSERT INTO log (at, complete, strays, newest, records) VALUES (?, ?, ?, ?, ?)";
            batch.id = transaction.prepare_cached(insert)?.insert(row)?;
        }
        Ok(transaction.commit()?)
    }

    pub(super) fn cursor(&self, key: &str) -> Result<Option<String>, ServiceError> {
        Ok(self.0.query_row("SELECT value FROM cursors WHERE key = ?", [key], |row| row.get(0)).optional()?)
    }

    /// The sensors that feeds have placed, by name.
    pub(super) fn sensors(&self) -> Result<Vec<Sensor>, ServiceError> {
        let mut select = self.0.prepare("SELECT name, area FROM sensors ORDER BY name")?;
        let sensor = |row: rusqlite::Result<(String, String)>| {
            let (name, area) = row?;
            Ok(Sensor { name: name.into(), area: serde_json::from_str(&area).map_err(damaged)? })
        };
        select.query_map([], |row| row.try_into())?.map(sensor).collect()
    }

    pub(super) fn place(&mut self, sensors: &[Sensor]) -> Result<(), ServiceError> {
        let transaction = self.0.transaction()?;
        for Sensor { name, area } in sensors {
            let row = params![name.as_str(), serde_json::to_string(area).map_err(damaged)?];
            transaction.prepare_cached("INSERT OR REPLACE INTO sensors VALUES (?, ?)")?.execute(row)?;
        }
        Ok(transaction.commit()?)
    }

    /// Overwrites the records of a stored batch. One that the snapshot covers is emptied, or a cluster would be sent
    /// records that it has just dropped.
    pub(super) fn rewrite(&self, batch: &mut Batch) -> Result<(), ServiceError> {
        if let Some(ledger) = self.ledger()? {
            let sql = format!("SELECT {} FROM log WHERE id = ?", covered(&ledger));
            if self.0.query_row(&sql, [batch.id], |row| row.get(0))? {
                batch.records.clear();
            }
        }
        let row = params![postcard::to_stdvec(&batch.records).map_err(damaged)?, batch.id];
        self.0.prepare_cached("UPDATE log SET records = ? WHERE id = ?")?.execute(row)?;
        Ok(())
    }

    pub(super) fn drop_deletions_before(&self, id: i64) -> Result<(), ServiceError> {
        self.0.execute("DELETE FROM log WHERE newest = ? AND id < ?", [Timestamp::MAX.millis(), id])?;
        Ok(())
    }

    pub(super) fn batch_ids(&self) -> Result<Vec<i64>, ServiceError> {
        let mut select = self.0.prepare("SELECT id FROM log ORDER BY id")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub(super) fn batch(&self, id: i64) -> Result<Batch, ServiceError> {
        let mut select =
            self.0.prepare_cached("SELECT at, complete, strays, records FROM log WHERE id = ?")?;
        let (at, complete, strays, records): (i64, i64, i64, Vec<u8>) =
            select.query_row([id], |row| row.try_into())?;
        let (at, complete) = (Timestamp::from_millis(at), Timestamp::from_millis(complete));
        Ok(Batch {
            id,
            at,
            complete,
            strays: strays as u64,
            records: postcard::from_bytes(&records).map_err(damaged)?,
        })
    }

    /// How far the snapshot had come, unless this is the station's first start.
    pub(super) fn ledger(&self) -> Result<Option<Ledger>, ServiceError> {
        let ledger: Option<String> = self.0.query_row("SELECT ledger FROM station", [], |row| row.get(0))?;
        ledger.map(|json| serde_json::from_str(&json).map_err(damaged)).transpose()
    }

    pub(super) fn snapshot(&self) -> Result<Option<(Ledger, Vec<u8>)>, ServiceError> {
        let Some(ledger) = self.ledger()? else { return Ok(None) };
        let (mut bytes, mut select) =
            (Vec::new(), self.0.prepare("SELECT bytes FROM snapshot ORDER BY part")?);
        for part in select.query_map([], |row| row.get::<_, Vec<u8>>(0))? {
            bytes.extend(part?);
        }
        Ok(Some((ledger, bytes)))
    }

    /// The id and the size of each batch that is [`covered`].
    pub(super) fn covered_by(&self, ledger: &Ledger) -> Result<Vec<(i64, usize)>, ServiceError> {
        let sql = format!("SELECT id, length(records) FROM log WHERE {} ORDER BY id", covered(ledger));
        let mut select = self.0.prepare(&sql)?;
        let batch = |row: &rusqlite::Row<'_>| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize));
        Ok(select.query_map([], batch)?.collect::<Result<_, _>>()?)
    }

    pub(super) fn delete(&mut self, batches: &[i64]) -> Result<(), ServiceError> {
        let transaction = self.0.transaction()?;
        delete(&transaction, batches)?;
        Ok(transaction.commit()?)
    }

    /// Replaces the snapshot, and deletes some batches that it covers.
    pub(super) fn save(
        &mut self,
        ledger: &Ledger,
        snapshot: &[u8],
        batches: &[i64],
    ) -> Result<(), ServiceError> {
        let transaction = self.0.transaction()?;
        // Deleting comes first, so that a full disk has room for what replaces it.
        delete(&transaction, batches)?;
        transaction.execute("DELETE FROM snapshot", [])?;
        for part in snapshot.chunks(PART_BYTES) {
            transaction.execute("INSERT INTO snapshot (bytes) VALUES (?)", [part])?;
        }
        transaction
            .execute("UPDATE station SET ledger = ?", [serde_json::to_string(ledger).map_err(damaged)?])?;
        Ok(transaction.commit()?)
    }

    pub(super) fn clear_log(&self) -> Result<usize, ServiceError> {
        Ok(self.0.execute("DELETE FROM log", [])?)
    }

    /// Empties the write-ahead log, which still holds what was deleted.
    pub(super) fn scrub(&self) -> Result<(), ServiceError> {
        match self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            false => Ok(()),
            true => Err(ServiceError::Busy("another program is reading the agent's file".to_owned())),
        }
    }
}

/// In SQL, that an agent that has come so far has been given all records of a batch.
pub(super) fn covered(ledger: &Ledger) -> String {
    format!("id <= {} AND newest < {}", ledger.batch, ledger.now.millis())
}

fn delete(transaction: &Connection, batches: &[i64]) -> rusqlite::Result<()> {
    let mut delete = transaction.prepare_cached("DELETE FROM log WHERE id = ?")?;
    batches.iter().try_for_each(|id| delete.execute([id]).map(drop))
}

fn damaged(error: impl std::fmt::Display) -> ServiceError {
    ServiceError::Unavailable(format!("the agent's file is damaged: {error}"))
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::{Metres, Point, Position, Post, Reading};

    use super::*;

    fn batch(records: Vec<Observation>) -> Batch {
        Batch { id: 0, at: Timestamp::MIN, complete: Timestamp::MIN, strays: 0, records }
    }

    fn reading() -> Observation {
        Observation::Reading(Reading { time: Timestamp::from_millis(1), sensor: "s".into(), value: 0.0 })
    }

    /// Postcard names no fields, so a change to an observation needs a new format.
    #[test]
    fn records_are_stored_as_in_format_1() {
        let (time, point) = (Timestamp::from_millis(1), Point::wrapping(0.0, 0.0));
        let position = Position {
            time,
            vehicle: "v".into(),
            line: Some("l".into()),
            point,
            delay_s: None,
            speed_mps: None,
            trip: None,
        };
        let post = Post {
            time,
            id: "i".into(),
            author: "a".into(),
            text: "t".into(),
            point: None,
            radius: Metres(0.0),
            hearsay: None,
        };
        let stored =
            postcard::to_stdvec(&vec![reading(), Observation::Position(position), Observation::Post(post)]);
        let parts: [&[u8]; 6] = [
            b"\x03\0\x02\x01s",
            &[0; 8],
            b"\x01\x02\x01v\x01\x01l",
            &[0; 19],
            b"\x02\x02\x01i\x01a\x01t",
            &[0; 10],
        ];
        assert_eq!(stored.unwrap(), parts.concat());
    }

    #[test]
    fn a_batch_that_the_snapshot_covers_is_emptied_when_it_is_rewritten() {
        let folder = tempfile::tempdir().unwrap();
        let mut disk = Disk::open(&folder.path().join("a.db")).unwrap();
        let mut batches = [batch(vec![reading()]), batch(vec![reading()])];
        disk.append(&mut batches, &Seen::open(&disk.0).unwrap(), &[]).unwrap();
        disk.save(&Ledger { now: Timestamp::MAX, batch: 1, ..Ledger::default() }, &[], &[]).unwrap();
        batches.iter_mut().for_each(|batch| disk.rewrite(batch).unwrap());
        assert_eq!([1, 2].map(|id| disk.batch(id).unwrap().records.len()), [0, 1]);
    }

    #[test]
    fn a_full_disk_takes_nothing_of_a_delivery() {
        let folder = tempfile::tempdir().unwrap();
        let mut disk = Disk::open(&folder.path().join("a.db")).unwrap();
        disk.0.pragma_update(None, "max_page_count", 20).unwrap();
        let (seen, cursor) = (Seen::open(&disk.0).unwrap(), Cursor { key: "k".into(), value: "v".into() });
        let mut batches = [batch(vec![reading()]), batch(vec![reading(); 20_000])];
        let refusal = disk.append(&mut batches, &seen, &[cursor]).unwrap_err();
        assert_eq!(disk.cursor("k"), Ok(None));
        assert!(matches!(refusal, ServiceError::Unavailable(cause) if cause.contains("the disk is full")));
        disk.append(&mut [batch(vec![reading(); 2])], &seen, &[]).unwrap();
        assert_eq!(disk.batch_ids().unwrap(), [1]);
        assert_eq!(disk.batch(1).unwrap().records.len(), 2);
    }
}
