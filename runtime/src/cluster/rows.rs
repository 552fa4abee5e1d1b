//! Changes to a SQLite database as data: which rows there are now, and which are gone.
//!
//! Triggers note what is touched, so the code that writes need not know of this. Changes name their columns, and so
//! still fit after a migration has added some. To apply them twice does no harm.

use bytes::Bytes;
use ciborium::Value;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Row, params, params_from_iter};
use serde::{Deserialize, Serialize};

use super::wire;
use crate::ServiceError;

/// So much of a table is copied at once.
const SLICE_BYTES: usize = 2 << 20;

/// The tables of a database, but for those whose names begin with `local_`.
#[derive(Debug)]
pub(super) struct Schema(Vec<Table>);

#[derive(Debug)]
struct Table {
    name: String,
    /// The first is the key.
    columns: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Changes {
    /// The format of the database that they are from.
    format: u32,
    tables: Vec<Rows>,
    /// The highest number that each table has ever given a row.
    counters: Vec<(String, i64)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Rows {
    table: String,
    columns: Vec<String>,
    /// By their keys.
    gone: Vec<Value>,
    there: Vec<Vec<Value>>,
}

/// How far a table has been copied.
#[derive(Clone, Debug, Default)]
pub(super) struct Cursor {
    /// What is left lies beyond the first key, and up to the second.
    range: Option<(Value, Value)>,
    left_out: Option<String>,
}

impl Cursor {
    /// One that passes over the rows for which a condition in SQL holds.
    pub(super) fn leaving_out(condition: &str) -> Self {
        Self { range: None, left_out: Some(condition.to_owned()) }
    }
}

impl Schema {
    /// From now on notes each row that is touched through this connection.
    pub(super) fn watch(db: &Connection) -> Result<Self, ServiceError> {
        // Without recursive triggers, a row that another replaces would go unnoticed.
        db.execute_batch(
            "PRAGMA temp_store = memory; PRAGMA recursive_triggers = on; CREATE TEMP TABLE touched (name, key)",
        )?;
        let texts = |sql: &str, term: &str| -> rusqlite::Result<Vec<String>> {
            db.prepare(sql)?.query_map([term], |row| row.get(0))?.collect()
        };
        let all = "SELECT name FROM main.sqlite_schema WHERE type = ? AND name NOT GLOB 'sqlite_*'
                   AND name NOT GLOB 'local_*' ORDER BY name";
        let mut tables = Vec::new();
        for name in texts(all, "table")? {
            let key = texts("SELECT name FROM pragma_table_info(?) WHERE pk", &name)?.pop();
            let key = key.unwrap_or_else(|| "rowid".to_owned());
            for (event, row) in [("INSERT", "new"), ("UPDATE", "new"), ("UPDATE", "old"), ("DELETE", "old")] {
                db.execute_batch(&format!(
                    "CREATE TEMP TRIGGER {name}_{event}_{row} AFTER {event} ON main.{name}
                     BEGIN INSERT INTO touched VALUES ('{name}', {row}.{key}); END"
                ))?;
            }
            let others = texts("SELECT name FROM pragma_table_info(?) WHERE NOT pk", &name)?;
            tables.push(Table { name, columns: [key].into_iter().chain(others).collect() });
        }
        Ok(Self(tables))
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|table| table.name.as_str())
    }

    /// What has been touched since the last call, as it is now.
    pub(super) fn take(&self, db: &Connection) -> Result<Changes, ServiceError> {
        let mut changes = Changes::default();
        if !db.prepare_cached("SELECT * FROM touched")?.exists([])? {
            return Ok(changes);
        }
        for Table { name, columns } in &self.0 {
            let mut touched =
                db.prepare_cached("SELECT DISTINCT key FROM touched WHERE name = ? ORDER BY key")?;
            let (mut gone, mut there) = (Vec::new(), Vec::new());
            for key in touched.query_map([name], |row| row.get_ref(0).map(value))? {
                let (key, sql) =
                    (key?, format!("SELECT {} FROM {name} WHERE {} = ?", columns.join(","), columns[0]));
                match db.prepare_cached(&sql)?.query_row([term(&key)], values).optional()? {
                    Some(row) => there.push(row),
                    None => gone.push(key),
                }
            }
            if !gone.is_empty() || !there.is_empty() {
                changes.tables.push(Rows { table: name.clone(), columns: columns.clone(), gone, there });
            }
        }
        db.execute("DELETE FROM touched", [])?;
        changes.dated(db)
    }

    /// The next rows of a table, or none at its end. Rows that are added behind the last in the meantime are left out.
    pub(super) fn copy(
        &self,
        db: &Connection,
        table: &str,
        cursor: &mut Cursor,
    ) -> Result<Changes, ServiceError> {
        let mut changes = Changes::default();
        let Some(Table { name, columns }) = self.0.iter().find(|it| it.name == table) else {
            return Ok(changes);
        };
        let key = &columns[0];
        let (after, until) = match &mut cursor.range {
            Some(range) => range,
            // Every key sorts behind the least number.
            None => cursor.range.insert((
                i64::MIN.into(),
                db.query_row(&format!("SELECT max({key}) FROM {name}"), [], |row| row.get_ref(0).map(value))?,
            )),
        };
        let (all, left_out) = (columns.join(","), cursor.left_out.as_deref().unwrap_or("false"));
        let sql = format!(
            "SELECT {all} FROM {name} WHERE {key} > ? AND {key} <= ? AND NOT ({left_out}) ORDER BY {key}"
        );
        let (mut select, mut there, mut bytes) = (db.prepare(&sql)?, Vec::new(), 0);
        for row in select.query_map([term(after), term(until)], values)? {
            let row = row?;
            let size = |it: &Value| it.as_bytes().map(Vec::len).or(it.as_text().map(str::len)).unwrap_or(8);
            bytes += row.iter().map(size).sum::<usize>();
            there.push(row);
            if bytes >= SLICE_BYTES {
                break;
            }
        }
        if let Some(last) = there.last() {
            *after = last[0].clone();
            changes.tables.push(Rows {
                table: name.clone(),
                columns: columns.clone(),
                gone: Vec::new(),
                there,
            });
        }
        changes.dated(db)
    }

    /// Makes the changes. A row with no key gets the next number from `fresh` on.
    pub(super) fn apply(&self, db: &Connection, bytes: &[u8], mut fresh: i64) -> Result<(), ServiceError> {
        let (Changes { format, tables, counters }, _) = wire::decode(bytes)?;
        let is_known = |rows: &Rows| {
            let own = self.0.iter().find(|table| table.name == rows.table);
            !rows.columns.is_empty()
                && own.is_some_and(|own| rows.columns.iter().all(|it| own.columns.contains(it)))
        };
        if format > format_of(db)? || !tables.iter().all(is_known) {
            let cause =
                format!("the cluster's log has format {format}, which takes a newer version of Roundtable");
            return Err(ServiceError::Unavailable(cause));
        }
        for Rows { table, columns, gone, there } in tables {
            for key in &gone {
                db.prepare_cached(&format!("DELETE FROM {table} WHERE {} = ?", columns[0]))?
                    .execute([term(key)])?;
            }
            let marks = vec!["?"; columns.len()].join(",");
            let mut replace =
                db.prepare_cached(&format!("REPLACE INTO {table} ({}) VALUES ({marks})", columns.join(",")))?;
            for mut row in there {
                if let Some(key) = row.first_mut().filter(|key| key.is_null()) {
                    (*key, fresh) = (fresh.into(), fresh + 1);
                }
                replace.execute(params_from_iter(row.iter().map(term)))?;
            }
        }
        for (table, count) in counters {
            let mut raise =
                db.prepare_cached("UPDATE sqlite_sequence SET seq = max(seq, ?2) WHERE name = ?1")?;
            if raise.execute(params![table, count])? == 0 {
                db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", params![table, count])?;
            }
        }
        db.execute("DELETE FROM touched", [])?;
        Ok(())
    }

    /// Empties all tables.
    pub(super) fn clear(&self, db: &Connection) -> Result<(), ServiceError> {
        for table in self.tables().chain(["sqlite_sequence", "touched"]) {
            db.execute(&format!("DELETE FROM {table}"), [])?;
        }
        Ok(())
    }
}

impl Changes {
    pub(super) fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    /// Leaves it to whoever applies them to number the new rows of a table to which several write.
    pub(super) fn unnumber(&mut self, table: &str) {
        let rows = self.tables.iter_mut().filter(|rows| rows.table == table).flat_map(|rows| &mut rows.there);
        rows.for_each(|row| row[0] = Value::Null);
    }

    pub(super) fn bytes(&self) -> Bytes {
        wire::encode(self, &[]).into()
    }

    fn dated(self, db: &Connection) -> Result<Self, ServiceError> {
        let mut select = db.prepare_cached("SELECT name, seq FROM sqlite_sequence")?;
        let counters = select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        Ok(Self { format: format_of(db)?, counters, ..self })
    }
}

fn format_of(db: &Connection) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn values(row: &Row<'_>) -> rusqlite::Result<Vec<Value>> {
    (0..row.as_ref().column_count()).map(|column| row.get_ref(column).map(value)).collect()
}

fn value(cell: ValueRef<'_>) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => bytes.into(),
    }
}

fn term(value: &Value) -> ValueRef<'_> {
    match value {
        Value::Integer(number) => i64::try_from(*number).map_or(ValueRef::Null, ValueRef::Integer),
        Value::Float(number) => ValueRef::Real(*number),
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
        Value::Bytes(bytes) => ValueRef::Blob(bytes),
        _ => ValueRef::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn database() -> (Connection, Schema) {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(
            "CREATE TABLE counted (id INTEGER PRIMARY KEY AUTOINCREMENT, body ANY) STRICT;
             CREATE TABLE hashed (hash BLOB PRIMARY KEY, body ANY) STRICT, WITHOUT ROWID;
             CREATE TABLE plain (key TEXT UNIQUE, body ANY) STRICT",
        )
        .unwrap();
        let schema = Schema::watch(&db).unwrap();
        (db, schema)
    }

    fn contents(db: &Connection) -> Vec<Vec<Value>> {
        let all = "SELECT * FROM counted UNION ALL SELECT * FROM hashed UNION ALL SELECT rowid || key, body FROM plain
                   UNION ALL SELECT * FROM sqlite_sequence";
        db.prepare(all).unwrap().query_map([], values).unwrap().map(Result::unwrap).collect()
    }

    #[test]
    fn a_follower_and_a_late_copy_both_end_like_the_original() {
        let [(db, schema), (follower, _), (late, _)] = [(); 3].map(|()| database());
        let writes = [
            "INSERT INTO counted VALUES (NULL, zeroblob(900000))",
            "INSERT INTO counted VALUES (NULL, 0.1)",
            "DELETE FROM counted WHERE id = (SELECT max(id) FROM counted)",
            "INSERT INTO hashed VALUES (unhex(printf('%02x', ?1)), '7') ON CONFLICT DO UPDATE SET body = NULL",
            "UPDATE OR IGNORE hashed SET hash = x'ffff' WHERE hash = unhex(printf('%02x', ?1))",
            "INSERT OR REPLACE INTO plain VALUES (?1, -7)",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let mut write = db.prepare(random.choice(writes).unwrap()).unwrap();
            write.execute(params_from_iter(vec![random.u8(..3); write.parameter_count()])).unwrap();
            if random.bool() {
                schema.apply(&follower, &schema.take(&db).unwrap().bytes(), 0).unwrap();
            }
        }
        schema.apply(&follower, &schema.take(&db).unwrap().bytes(), 0).unwrap();
        for table in schema.tables() {
            let mut cursor = Cursor::default();
            while let Some(slice) =
                Some(schema.copy(&db, table, &mut cursor).unwrap()).filter(|it| !it.is_empty())
            {
                schema.apply(&late, &slice.bytes(), 0).unwrap();
            }
        }
        assert!(
            contents(&db).len() > 8
                && contents(&follower) == contents(&db)
                && contents(&late) == contents(&db)
        );
    }

    #[test]
    fn changes_of_a_newer_format_are_refused() {
        let [(db, schema), (older, _)] = [(); 2].map(|()| database());
        db.execute_batch("PRAGMA user_version = 9; INSERT INTO plain VALUES ('a', 1)").unwrap();
        let refusal = schema.apply(&older, &schema.take(&db).unwrap().bytes(), 0).unwrap_err();
        assert!(refusal.to_string().contains("format 9"));
    }
}
