//! Deleting what has been kept long enough.

use roundtable_config::ServiceSettings;
use roundtable_ontology::Timestamp;
use rusqlite::{Connection, params};

use super::journal::Journal;
use crate::ServiceError;

/// One sweep deletes at most so many rows of each sort, so that it never holds up an alarm for long.
const SWEEP: i64 = 2000;

impl Journal {
    /// Deletes some of what is due, and says whether there was any. Records age by `now`, the service's time; the
    /// journal and the audit trail by `wall`, the machine's.
    pub(crate) fn sweep(
        &mut self,
        keep: &ServiceSettings,
        now: Timestamp,
        wall: Timestamp,
    ) -> Result<bool, ServiceError> {
        let has_deleted = self.write(|db| delete_due(db, keep, now, wall))?;
        Ok(self.1.as_ref().map_or(Ok(false), |replica| replica.renew())? || has_deleted)
    }
}

fn delete_due(
    transaction: &Connection,
    keep: &ServiceSettings,
    now: Timestamp,
    wall: Timestamp,
) -> Result<bool, ServiceError> {
    let mut deleted = transaction.execute(
        "DELETE FROM journal WHERE number IN (SELECT number FROM journal ORDER BY number LIMIT ?)
                AND number <= (SELECT through FROM snapshot) AND written_at <= ?",
        params![SWEEP, (wall - keep.keep_journal).millis()],
    )?;
    deleted += transaction.execute(
        "DELETE FROM snapshot_parts WHERE number = (SELECT min(number) FROM snapshot_parts)
                AND through < (SELECT through FROM snapshot)",
        [],
    )?;
    deleted += transaction.execute(
        "DELETE FROM audit WHERE number IN (SELECT number FROM audit ORDER BY number LIMIT ?) AND at < ?",
        params![SWEEP, (wall - keep.keep_audit).millis()],
    )?;

    // A subject goes with all its revisions or not at all, so that no alarm's chain of messages is ever cut.
    let expired: Vec<(i64, i64)> = transaction
            .prepare("DELETE FROM subjects WHERE id IN (SELECT id FROM subjects WHERE over_at < ? LIMIT ?) RETURNING id, last")?
            .query_map(params![(now - keep.keep_records).millis(), SWEEP], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?;
    for (subject, last) in expired {
        deleted += transaction.execute("DELETE FROM records WHERE subject = ?", [subject])?;
        transaction.execute(
                "INSERT INTO facts VALUES ('deleted_through', ?1) ON CONFLICT DO UPDATE SET value = max(value, ?1)",
                [last],
            )?;
    }
    Ok(deleted > 0)
}
