//! All that the core has announced, as numbered revisions of their subjects.

use roundtable_ontology::{Bounds, Interval, Name, Record, RecordKind, Timestamp};
use rusqlite::{Connection, OptionalExtension, Row, named_params, params};
use serde_json::json;

use super::facets::Facets;
use super::{Store, json_column, signed};
use crate::ServiceError;

/// A record as it was stored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stored {
    /// Rises with each record, and is never used again.
    pub number: u64,
    /// When it was announced, by the service's clock.
    pub at: Timestamp,
    /// The record.
    pub record: Record,
}

/// Which subjects to list. A subject must pass every test that is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Filter {
    /// Of which kind.
    pub kind: RecordKind,
    /// A box that theirs must meet.
    pub bbox: Option<Bounds>,
    /// A time that theirs must meet, ends included.
    pub interval: Option<Interval>,
    /// Labels, of which they must bear one.
    pub labels: Vec<Name>,
    /// Statuses, of which they must have one.
    pub statuses: Vec<Name>,
    /// Lists them as they stood at this time.
    pub as_of: Option<Timestamp>,
    /// The [`Page::next`] of the page before.
    pub after: Option<u64>,
    /// The most to list.
    pub limit: usize,
}

impl Filter {
    /// The newest hundred subjects of a kind.
    pub fn new(kind: RecordKind) -> Self {
        Self {
            kind,
            bbox: None,
            interval: None,
            labels: Vec::new(),
            statuses: Vec::new(),
            as_of: None,
            after: None,
            limit: 100,
        }
    }
}

/// A part of a list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// One record for each subject, the newest subject first.
    pub items: Vec<Stored>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
    /// The number of the newest record of any kind when the list was made.
    pub newest: u64,
}

/// What has come after a record.
#[derive(Clone, Debug)]
pub enum Since {
    /// The next records, in order.
    Records(Vec<Stored>),
    /// Some of what came after it has been deleted, or this database never had that record.
    Gap {
        /// Nothing is missing after this number.
        resume_after: u64,
    },
}

const LIST: &str = "
    SELECT r.number, r.at, r.body, s.id
    FROM subjects s CROSS JOIN records r ON r.number = iif(:as_of IS NULL, s.last, (
        SELECT number FROM records WHERE subject = s.id AND at <= :as_of ORDER BY at DESC, number DESC LIMIT 1))
    WHERE s.kind = :kind AND s.id < :after
        AND (:labels = '[]' OR r.label IN (SELECT value FROM json_each(:labels)))
        AND (:statuses = '[]' OR r.status IN (SELECT value FROM json_each(:statuses)))
        AND (:start IS NULL OR r.until IS NULL OR r.until >= :start)
        AND (:end IS NULL OR r.since <= :end)
        AND (:west IS NULL OR r.south <= :north AND r.north >= :south AND (
            r.west <= :east AND r.east >= :west OR r.east - 360 >= :west OR r.west + 360 <= :east))
    ORDER BY s.id DESC LIMIT :limit";

impl Store {
    /// The last revision of each subject that passes the filter.
    pub fn list(&self, filter: &Filter) -> Result<Page, ServiceError> {
        let Filter { bbox, interval, limit, .. } = *filter;
        let terms = named_params! {
            ":kind": filter.kind.name(),
            ":after": filter.after.map_or(i64::MAX, signed),
            ":as_of": filter.as_of.map(Timestamp::millis),
            ":labels": json!(filter.labels).to_string(),
            ":statuses": json!(filter.statuses).to_string(),
            ":start": interval.map(|interval| interval.start().millis()),
            ":end": interval.and_then(Interval::end).map(Timestamp::millis),
            ":west": bbox.map(|bbox| bbox.west()),
            ":south": bbox.map(|bbox| bbox.south()),
            ":east": bbox.map(|bbox| bbox.east()),
            ":north": bbox.map(|bbox| bbox.north()),
            ":limit": signed(limit as u64).saturating_add(1),
        };
        self.with(|connection| {
            let view = connection.transaction()?;
            let mut select = view.prepare_cached(LIST)?;
            let rows =
                select.query_map(terms, |row| Ok((stored(row)?, row.get::<_, i64>(3)?.unsigned_abs())))?;
            let mut rows = rows.collect::<Result<Vec<_>, _>>()?;
            let has_more = rows.len() > limit;
            rows.truncate(limit);
            let next = rows.last().filter(|_| has_more).map(|&(_, id)| id);
            Ok(Page { items: rows.into_iter().map(|(item, _)| item).collect(), next, newest: newest(&view)? })
        })
    }

    /// The last revision of one subject.
    pub fn latest(&self, kind: RecordKind, id: &str) -> Result<Option<Stored>, ServiceError> {
        let sql =
            "SELECT number, at, body FROM subjects JOIN records ON number = last WHERE kind = ? AND name = ?";
        self.with(|connection| Ok(select(connection, sql, params![kind.name(), id])?.pop()))
    }

    /// All revisions of one subject, oldest first.
    pub fn revisions(&self, kind: RecordKind, id: &str) -> Result<Vec<Stored>, ServiceError> {
        let sql = "SELECT number, at, body FROM subjects JOIN records ON subject = id
                   WHERE kind = ? AND name = ? ORDER BY number";
        self.with(|connection| select(connection, sql, params![kind.name(), id]))
    }

    /// Up to `limit` records after the one with this number.
    pub fn since(&self, number: u64, limit: usize) -> Result<Since, ServiceError> {
        self.with(|connection| {
            let view = connection.transaction()?;
            let sql = "SELECT value FROM facts WHERE name = 'deleted_through'";
            let deleted = view
                .prepare_cached(sql)?
                .query_row([], |row| row.get(0))
                .optional()?
                .map_or(0, i64::unsigned_abs);
            let resume_after = number.max(deleted).min(newest(&view)?);
            if resume_after != number {
                return Ok(Since::Gap { resume_after });
            }
            let sql = "SELECT number, at, body FROM records WHERE number > ? ORDER BY number LIMIT ?";
            select(&view, sql, params![signed(number), signed(limit as u64)]).map(Since::Records)
        })
    }

    /// The number of the newest record, or 0.
    pub fn newest(&self) -> Result<u64, ServiceError> {
        self.with(|connection| newest(connection))
    }

    /// Gives `visit` the revisions up to the end of `period` of each incident that was going on in it, in order. Stops
    /// after `limit`, and says whether that was all.
    pub(crate) fn visit_incidents(
        &self,
        period: Interval,
        limit: usize,
        mut visit: impl FnMut(Record),
    ) -> Result<bool, ServiceError> {
        self.with(|connection| {
            let mut select = connection.prepare(
                "SELECT body FROM records WHERE number IN (
                    SELECT number FROM subjects JOIN records ON subject = id
                    WHERE kind = 'incident' AND (over_at IS NULL OR over_at >= ?) AND at <= ?)
                 ORDER BY number",
            )?;
            let ends = [period.start(), period.end_or(Timestamp::MAX)].map(Timestamp::millis);
            let mut records = select.query_map(ends, |row| json_column(row, 0))?;
            records.by_ref().take(limit).try_for_each(|record| record.map(&mut visit))?;
            Ok(records.next().is_none())
        })
    }

    /// When the newest record was announced.
    pub(crate) fn last_announced(&self) -> Result<Option<Timestamp>, ServiceError> {
        let sql = "SELECT number, at, body FROM records ORDER BY number DESC LIMIT 1";
        self.with(|connection| Ok(select(connection, sql, [])?.pop().map(|stored| stored.at)))
    }

    /// The last revision of every subject that is not over, or was not yet at `time`, oldest first.
    pub(crate) fn current_since(&self, time: Timestamp) -> Result<Vec<Stored>, ServiceError> {
        let sql = "SELECT number, at, body FROM subjects JOIN records ON number = last
                   WHERE over_at IS NULL OR over_at >= ? ORDER BY number";
        self.with(|connection| select(connection, sql, params![time.millis()]))
    }
}

/// Adds a record whose JSON is `body`, and returns its number.
pub(super) fn append(
    connection: &Connection,
    record: &Record,
    body: &str,
    at: Timestamp,
) -> Result<u64, ServiceError> {
    let ((kind, name), Facets { status, label, interval, bounds, over_at }) =
        (record.subject(), Facets::of(record, at));
    let number = signed(newest(connection)? + 1);
    let subject: i64 = connection
        .prepare_cached(
            "INSERT INTO subjects (kind, name, last, over_at) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET last = ?3, over_at = ?4 RETURNING id",
        )?
        .query_row(params![kind.name(), name, number, over_at.map(Timestamp::millis)], |row| row.get(0))?;
    if kind == RecordKind::Citizen {
        // Where a citizen once lived is nobody's business.
        connection.execute("DELETE FROM records WHERE subject = ?", [subject])?;
    }
    connection.prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![
            number,
            at.millis(),
            subject,
            status,
            label,
            interval.map(|interval| interval.start().millis()),
            interval.and_then(Interval::end).map(Timestamp::millis),
            bounds.map(|bounds| bounds.west()),
            bounds.map(|bounds| bounds.south()),
            bounds.map(|bounds| bounds.east()),
            bounds.map(|bounds| bounds.north()),
            body,
        ],
    )?;
    Ok(number.unsigned_abs())
}

fn newest(connection: &Connection) -> Result<u64, ServiceError> {
    let mut select = connection.prepare_cached("SELECT seq FROM sqlite_sequence WHERE name = 'records'")?;
    Ok(select.query_row([], |row| row.get(0)).optional()?.map_or(0, i64::unsigned_abs))
}

fn select(
    connection: &Connection,
    sql: &str,
    terms: impl rusqlite::Params,
) -> Result<Vec<Stored>, ServiceError> {
    Ok(connection.prepare_cached(sql)?.query_map(terms, stored)?.collect::<Result<_, _>>()?)
}

fn stored(row: &Row<'_>) -> rusqlite::Result<Stored> {
    let number = row.get::<_, i64>(0)?.unsigned_abs();
    Ok(Stored { number, at: Timestamp::from_millis(row.get(1)?), record: json_column(row, 2)? })
}
