//! SQLite files that survive a power cut, and that every later version can open.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::ServiceError;

/// Marks a file as ours: `RTbl` in ASCII.
const APPLICATION_ID: i32 = 0x5254_626c;
/// How long to wait while another connection writes.
const PATIENCE: Duration = Duration::from_secs(10);
/// A write-ahead log that has grown beyond this is cut back.
const LOG_BYTES: i64 = 64 << 20;

/// Opens or creates a database. A commit is on disk when it returns.
///
/// The format version is the number of `migrations` that have been applied. The missing ones are applied in one
/// transaction, so a file is never left between two versions.
pub(crate) fn open(path: &Path, migrations: &[&str]) -> Result<Connection, ServiceError> {
    let opened = create_folder(path).and_then(|()| connect(path, migrations));
    opened.map_err(|error| ServiceError::Unavailable(format!("{}: {error}", path.display())))
}

/// Opens a database that exists, through a connection that cannot write. An older format is not migrated.
pub(crate) fn open_to_read(path: &Path, migrations: &[&str]) -> Result<Connection, ServiceError> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(PATIENCE)?;
    version(&connection, migrations)?;
    Ok(connection)
}

/// Only the owner may look into a new folder, since it will hold keys and raw data.
pub(crate) fn create_folder(file: &Path) -> Result<(), ServiceError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let created = builder.recursive(true).create(file.parent().unwrap_or(Path::new("")));
    created.map_err(|error| ServiceError::Unavailable(format!("its folder cannot be created: {error}")))
}

fn connect(path: &Path, migrations: &[&str]) -> Result<Connection, ServiceError> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    let is_current = version(&connection, migrations)? == migrations.len();
    connection.pragma_update(None, "journal_mode", "wal")?;
    connection.pragma_update(None, "synchronous", "full")?;
    connection.pragma_update(None, "journal_size_limit", LOG_BYTES)?;
    if !is_current {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have been quicker.
        for migration in &migrations[version(&transaction, migrations)?..] {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", migrations.len() as i64)?;
        transaction.commit()?;
    }
    Ok(connection)
}

fn version(connection: &Connection, migrations: &[&str]) -> Result<usize, ServiceError> {
    let (owner, version, tables): (i32, u32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    let known = migrations.len();
    let refuse = |reason: String| Err(ServiceError::Unavailable(reason));
    match version as usize {
        _ if owner != APPLICATION_ID && tables > 0 => refuse("it is another program's database".to_owned()),
        version if version > known => refuse(format!(
            "it has format {version}, and this version of Roundtable knows only formats up to {known}; use a newer one"
        )),
        version => Ok(version),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
    const SECOND: &str = "ALTER TABLE notes ADD COLUMN urgent INTEGER NOT NULL DEFAULT 1";

    #[test]
    fn an_old_file_is_migrated_whole_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/notes.db");
        open(&path, &[FIRST]).unwrap();
        assert!(open(&path, &[FIRST, SECOND, "nonsense"]).is_err());
        open(&path, &[FIRST]).unwrap();

        let migrated = open(&path, &[FIRST, SECOND]).unwrap();
        let note = migrated.query_row("SELECT text || urgent FROM notes", [], |row| row.get::<_, String>(0));
        assert_eq!(note.unwrap(), "kept1");
        assert!(open(&path, &[FIRST]).unwrap_err().to_string().contains("it has format 2"));
    }

    #[test]
    fn another_programs_database_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.db");
        Connection::open(&path).unwrap().execute_batch(FIRST).unwrap();
        assert!(open(&path, &[SECOND]).unwrap_err().to_string().contains("another program's"));
    }
}
