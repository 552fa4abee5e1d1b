//! Anomalies, numbered and kept on disk until the service has them on its own.

use roundtable_connectors::protocol::Up;
use roundtable_connectors::rtdata;
use roundtable_ontology::{LabelTree, Metres, Name, Timestamp};
use rusqlite::params;

use super::disk::Disk;
use crate::ServiceError;

/// Beyond this the oldest are shed. It is weeks of a city's anomalies, and some hundred megabytes.
const MAX_SPOOLED: i64 = 100_000;

/// A point in a station's life, up to which every anomaly has been spooled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub(super) batch: i64,
    pub(super) time: Timestamp,
}

pub(super) struct Spool {
    pub(super) stream: Name,
    last_seq: i64,
    /// What is acknowledged is deleted with the next write. Until then it is merely not sent again.
    acked: i64,
}

impl Spool {
    /// Opens the spool. What was raised under looser limits than these may no longer leave, and is shed.
    pub(super) fn open(
        disk: &mut Disk,
        min_area: Metres,
        min_count: u32,
    ) -> Result<(Self, Mark), ServiceError> {
        let select =
            "SELECT stream, last_seq, raised_batch, raised_until, min_area_m, min_count FROM station";
        let (stream, last_seq, batch, time, area, count): (String, i64, i64, Option<i64>, f64, u32) =
            disk.0.query_row(select, [], |row| row.try_into())?;
        if (area, count) != (min_area.0, min_count) {
            let transaction = disk.0.transaction()?;
            if area < min_area.0 || count < min_count {
                shed(&transaction, last_seq, "the limits on disclosure are stricter now")?;
            }
            transaction.execute(
                "UPDATE station SET min_area_m = ?, min_count = ?",
                params![min_area.0, min_count],
            )?;
            transaction.commit()?;
        }
        let mark = Mark { batch, time: time.map_or(Timestamp::MIN, Timestamp::from_millis) };
        Ok((Self { stream: stream.into(), last_seq, acked: 0 }, mark))
    }

    /// Numbers the anomalies among `messages`, and stores them. If there are none, it costs nothing.
    pub(super) fn add(
        &mut self,
        disk: &mut Disk,
        messages: &mut [Up],
        mark: Mark,
        labels: &LabelTree,
    ) -> Result<(), ServiceError> {
        let mut anomalies = messages
            .iter_mut()
            .filter_map(|message| match message {
                Up::Report { seq, report } if report.table.is_none() => Some((seq, report)),
                _ => None,
            })
            .peekable();
        if anomalies.peek().is_none() {
            return Ok(());
        }
        let transaction = disk.0.transaction()?;
        for (seq, report) in anomalies {
            self.last_seq += 1;
            *seq = Some(self.last_seq as u64);
            let row = params![self.last_seq, rtdata::to_json(report, labels)];
            transaction.prepare_cached("INSERT INTO spool VALUES (?, ?)")?.execute(row)?;
        }
        transaction.execute("DELETE FROM spool WHERE seq <= ?", [self.acked])?;
        shed(&transaction, self.last_seq - MAX_SPOOLED, "the spool is full")?;
        transaction.execute(
            "UPDATE station SET last_seq = ?, raised_batch = ?, raised_until = ?",
            [self.last_seq, mark.batch, mark.time.millis()],
        )?;
        Ok(transaction.commit()?)
    }

    pub(super) fn acknowledge(&mut self, seq: u64) {
        self.acked = self.acked.max(seq.min(self.last_seq as u64) as i64);
    }

    /// Deletes what is acknowledged.
    pub(super) fn sweep(&self, disk: &Disk) -> Result<(), ServiceError> {
        disk.0.execute("DELETE FROM spool WHERE seq <= ?", [self.acked])?;
        Ok(())
    }

    /// All that a service still lacks which has everything up to `acked`.
    pub(super) fn after(
        &mut self,
        disk: &mut Disk,
        acked: u64,
        labels: &LabelTree,
    ) -> Result<Vec<Up>, ServiceError> {
        // No service has counted this far, and it leaves room to add to.
        self.acked = acked.min(1 << 53) as i64;
        if self.acked > self.last_seq {
            // This file is from a backup, and its numbers have been given out before. The service would take new
            // anomalies for repeats.
            self.last_seq += self.acked;
            let transaction = disk.0.transaction()?;
            transaction.execute("UPDATE spool SET seq = seq + ?", [self.acked])?;
            transaction.execute("UPDATE station SET last_seq = ?", [self.last_seq])?;
            transaction.commit()?;
        }
        let mut select = disk.0.prepare("SELECT seq, report FROM spool WHERE seq > ? ORDER BY seq")?;
        let mut reports = Vec::new();
        for row in select.query_map([self.acked], |row| row.try_into())? {
            let (seq, json): (i64, String) = row?;
            match rtdata::from_json(&json, labels) {
                Ok(report) => reports.push(Up::Report { seq: Some(seq as u64), report }),
                Err(error) => {
                    tracing::warn!(seq, %error, "a spooled anomaly does not fit the label tree, and is not sent")
                }
            }
        }
        Ok(reports)
    }
}

fn shed(transaction: &rusqlite::Transaction<'_>, up_to: i64, reason: &str) -> Result<(), ServiceError> {
    let count = transaction.execute("DELETE FROM spool WHERE seq <= ?", [up_to])? as i64;
    if count > 0 {
        let total: i64 =
            transaction
                .query_row("UPDATE station SET shed = shed + ? RETURNING shed", [count], |row| row.get(0))?;
        tracing::warn!(count, total, "anomalies are dropped unsent: {reason}");
    }
    Ok(())
}
