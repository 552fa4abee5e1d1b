//! The core's snapshot. That of a nation has a hundred megabytes, and no alarm is to wait while they are written.

use rusqlite::{Connection, OptionalExtension, params};

use super::journal::Journal;
use crate::ServiceError;

/// This much is written in about a hundredth of a second.
const PART_BYTES: usize = 2 << 20;

/// A snapshot that is not yet all on disk.
pub(crate) struct Unwritten {
    state: Vec<u8>,
    through: i64,
    written: usize,
}

impl Journal {
    /// The latest whole snapshot, and the number of the last row that it covers.
    pub(crate) fn snapshot(&self) -> Result<Option<(Vec<u8>, i64)>, ServiceError> {
        let last = self.0.query_row("SELECT state, through FROM snapshot", [], |row| row.try_into());
        let Some((last, through)): Option<(Vec<u8>, i64)> = last.optional()? else { return Ok(None) };
        let mut select =
            self.0.prepare("SELECT bytes FROM snapshot_parts WHERE through = ? ORDER BY number")?;
        let mut state = Vec::new();
        for part in select.query_map([through], |row| row.get::<_, Vec<u8>>(0))?.chain([Ok(last)]) {
            state.extend(part?);
        }
        Ok(Some((state, through)))
    }

    /// Begins a snapshot of the state after the last commit.
    pub(crate) fn begin_snapshot(&self, state: Vec<u8>) -> Result<Unwritten, ServiceError> {
        let through = self.0.query_row("SELECT max(number) FROM journal", [], |row| row.get(0))?;
        Ok(Unwritten { state, through, written: 0 })
    }

    /// Writes the next part, and returns what is left.
    pub(crate) fn continue_snapshot(&self, snapshot: Unwritten) -> Result<Option<Unwritten>, ServiceError> {
        let rest = &snapshot.state[snapshot.written..];
        if rest.len() <= PART_BYTES {
            return self.write(|db| finish(db, snapshot.through, rest)).map(|()| None);
        }
        let part = params![snapshot.through, &rest[..PART_BYTES]];
        self.write(|db| Ok(db.execute("INSERT INTO snapshot_parts VALUES (NULL, ?, ?)", part)?))?;
        Ok(Some(Unwritten { written: snapshot.written + PART_BYTES, ..snapshot }))
    }
}

/// Writes the last part, or the only one.
pub(super) fn finish(connection: &Connection, through: i64, last: &[u8]) -> Result<(), ServiceError> {
    connection.execute("REPLACE INTO snapshot VALUES (1, ?, ?)", params![through, last])?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use roundtable_config::ServiceSettings;
    use roundtable_ontology::Timestamp;

    use super::*;
    use crate::Store;
    use crate::store::journal::Batch;

    #[test]
    fn a_snapshot_in_parts_counts_only_when_it_is_whole_and_the_one_before_then_goes() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(&Store::open(folder.path()).unwrap()).unwrap();
        journal.commit(&Batch::default(), Some(b"first")).unwrap();
        let mut before = (b"first".to_vec(), 1);
        for row in [2, 3] {
            let state: Vec<u8> = (0..2 * PART_BYTES + row).map(|at| (at / 1000 + row) as u8).collect();
            journal.commit(&Batch::default(), None).unwrap();
            let mut left = Some(journal.begin_snapshot(state.clone()).unwrap());
            while let Some(snapshot) = left {
                while journal.sweep(&ServiceSettings::default(), Timestamp::MIN, Timestamp::MIN).unwrap() {}
                assert!(journal.snapshot().unwrap().as_ref() == Some(&before));
                left = journal.continue_snapshot(snapshot).unwrap();
            }
            before = (state, row as i64);
        }
        while journal.sweep(&ServiceSettings::default(), Timestamp::MIN, Timestamp::MIN).unwrap() {}
        assert!(journal.snapshot().unwrap() == Some(before));
        assert_eq!(journal.0.query_row("SELECT count(*) FROM snapshot_parts", [], |row| row.get(0)), Ok(2));
    }
}
