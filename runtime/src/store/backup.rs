//! A copy of a data folder, taken while its service runs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::{FILE, SOURCES, database};

/// Copies the data folder `data` into the new folder `to`, from which a service can be started as it is. The agents'
/// files, which hold raw data, are left out unless `with_sources` is set. Returns the copy's size in bytes.
pub fn backup(data: &Path, to: &Path, with_sources: bool) -> io::Result<u64> {
    if !data.join(FILE).is_file() {
        return Err(io::Error::other(format!("{} holds no {FILE}, so it is no data folder", data.display())));
    }
    if fs::read_dir(to).map_or(to.exists(), |mut entries| entries.next().is_some()) {
        return Err(io::Error::other(format!("{} exists already; name a new folder", to.display())));
    }
    // The core goes first, so that no agent's copy is older than what the core's has acknowledged of it.
    let mut files = vec![PathBuf::from(FILE)];
    if with_sources && data.join(SOURCES).is_dir() {
        for entry in fs::read_dir(data.join(SOURCES))? {
            let file = Path::new(SOURCES).join(entry?.file_name());
            files.extend(file.extension().is_some_and(|extension| extension == "db").then_some(file));
        }
    }

    // A copy gets its name only when it is whole.
    let to = std::path::absolute(to)?;
    let partial = to.with_added_extension(format!("partial-{}", std::process::id()));
    let sizes = files.iter().map(|file| copy(&data.join(file), &partial.join(file)));
    let whole = sizes.sum::<io::Result<u64>>().and_then(|bytes| fs::rename(&partial, &to).map(|()| bytes));
    whole.inspect_err(|_| drop(fs::remove_dir_all(&partial)))
}

fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    database::create_folder(to).map_err(io::Error::other)?;
    Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .and_then(|connection| connection.execute("VACUUM INTO ?", [to.to_string_lossy()]))
        .map_err(|error| io::Error::other(format!("{} cannot be copied: {error}", from.display())))?;
    let file = File::open(to)?;
    file.sync_all()?;
    Ok(file.metadata()?.len())
}
