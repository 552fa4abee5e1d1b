//! The files of a watched folder that are meant to be read.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::ledger::fingerprint;
use crate::live::Failure;

/// A file every 30 s for two months. Those that the ledger has put behind it do not count.
const MAX_FILES: usize = 200_000;
const MAX_DEPTH: usize = 8;
/// How editors, browsers and file transfers name what they have not finished, and what lies beside data.
const UNFINISHED_STARTS: [&str; 3] = [".", "~", "#"];
const UNFINISHED_ENDS: [&str; 14] = [
    "~",
    ".tmp",
    ".temp",
    ".part",
    ".partial",
    ".filepart",
    ".crdownload",
    ".download",
    ".swp",
    ".lock",
    ".md5",
    ".sha256",
    "thumbs.db",
    "desktop.ini",
];

/// What tells that a file has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub(super) bytes: u64,
    /// Nanoseconds since 1970.
    pub(super) changed: i64,
}

impl Stamp {
    pub(super) fn of(metadata: &Metadata) -> Self {
        Self { bytes: metadata.len(), changed: changed(metadata) }
    }
}

/// A file that is moved or copied in may keep its old time of modification, but not this one.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(metadata: &Metadata) -> i64 {
    let latest = metadata.modified().ok().max(metadata.created().ok());
    let since_1970 = latest.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since_1970.and_then(|elapsed| elapsed.as_nanos().try_into().ok()).unwrap_or(0)
}

#[derive(Clone)]
pub(super) struct Listed {
    pub(super) path: PathBuf,
    /// Stands for its path within the folder.
    pub(super) key: u64,
    pub(super) stamp: Stamp,
}

/// The files that have changed after `horizon`, by name, which for dated names is by time.
pub(super) fn list(root: &Path, horizon: i64) -> Result<Vec<Listed>, Failure> {
    let refuse = |cause: String| Failure::Refused(format!("the folder {} {cause}", root.display()));
    root.read_dir().map_err(|error| refuse(format!("cannot be read ({error}); check `path`")))?;
    let walk = WalkDir::new(root).min_depth(1).max_depth(MAX_DEPTH).follow_links(true);
    // What vanishes while it is listed is no fault.
    let entries = walk.into_iter().filter_entry(is_finished).flatten();
    let listed = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let stamp = Some(Stamp::of(&entry.metadata().ok()?)).filter(|stamp| stamp.changed > horizon)?;
        let key = fingerprint(entry.path().strip_prefix(root).ok()?.as_os_str().as_encoded_bytes());
        Some(Listed { path: entry.into_path(), key, stamp })
    });
    let mut files: Vec<_> = listed.take(MAX_FILES + 1).collect();
    if files.len() > MAX_FILES {
        return Err(refuse(format!(
            "holds more than {MAX_FILES} new files; name older ones under `files` instead"
        )));
    }
    files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn is_finished(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    !UNFINISHED_STARTS.iter().any(|start| name.starts_with(start))
        && !UNFINISHED_ENDS.iter().any(|end| name.ends_with(end))
}
