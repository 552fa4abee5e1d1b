//! The days on which a city does not keep its usual rhythm.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::civil::Date;

use super::error::Cause;
use super::field::Layout;
use super::format::rows::read_rows;
use super::{Hints, Loaded, ReadError, paths};

/// Reads tables with a column `date`. Other columns, such as `name`, are for people.
pub fn holidays(paths: &[PathBuf], hints: &Hints) -> Result<Loaded<Date>, ReadError> {
    let mut dates = BTreeSet::new();
    let mut files = Vec::new();
    for path in paths::files(paths)? {
        let summary = read_rows(&path, Layout::HOLIDAYS, hints, |row, notation| {
            dates.insert(notation.date(row)?);
            Ok(())
        });
        match summary {
            // A short stretch of time may well have none.
            Err(Cause::Empty) => {}
            summary => files.push(summary.map_err(|cause| cause.in_file(&path))?),
        }
    }
    Ok(Loaded { items: dates.into_iter().collect(), files })
}
