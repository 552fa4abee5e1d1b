//! From the paths that a user gives to the files that they mean.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::ReadError;
use super::error::Cause;

/// The files at and below `paths`. One that is named twice is listed once, or its records would count double.
pub(super) fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, ReadError> {
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    for path in paths {
        for file in files_at(path)? {
            if seen.insert(file.canonicalize().map_err(|error| Cause::Io(error).in_file(&file))?) {
                files.push(file);
            }
        }
    }
    Ok(files)
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let metadata = path.metadata().map_err(|error| Cause::Io(error).in_file(path))?;
    if metadata.is_file() {
        return Ok(vec![path.to_owned()]);
    } else if !metadata.is_dir() {
        return Err(Cause::NotAFile.in_file(path));
    }
    let hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !hidden(entry)) {
        let entry = entry.map_err(|error| Cause::Io(error.into()).in_file(path))?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() { Err(Cause::EmptyFolder.in_file(path)) } else { Ok(files) }
}
