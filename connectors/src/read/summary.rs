//! The account of each file: what was read, what was left out, and when that is too much.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use roundtable_ontology::Name;

use super::error::{Cause, Fault, quote};

/// Enough to see a pattern in the bad rows, and few enough to print.
const MAX_EXAMPLES: usize = 10;
/// More names than anyone would add to a sensors file by hand.
const MAX_UNPLACED_NAMES: usize = 1000;
/// After so many bad rows, with nine in ten bad, reading on would only keep the user waiting.
const GIVE_UP_AFTER: u64 = 1000;

/// What became of the rows of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileSummary {
    /// The file.
    pub path: PathBuf,
    /// Its format, as recognised from its content.
    pub format: &'static str,
    /// The encoding that its start shows, if it is text.
    pub encoding: Option<&'static str>,
    /// Where each field was found, if its format leaves that open; safe to print.
    pub columns: Vec<String>,
    /// What else its format has to say about it; safe to print.
    pub notes: Vec<String>,
    /// Rows that gave a record.
    pub records: u64,
    /// Bad rows, and readings of sensors with no position.
    pub skipped: u64,
    /// Rows which say that nothing was measured.
    pub missing: u64,
    /// Sound records that their time keeps from the agent, by reason.
    pub set_aside: BTreeMap<&'static str, u64>,
    /// Deletions of posts. They are passed on, but are not among the records.
    pub deletions: u64,
    /// Sound messages that are about something else, such as likes.
    pub unrelated: u64,
    /// The first few of the skipped rows.
    pub examples: Vec<Skipped>,
    /// How many of the skipped rows are readings of sensors with no position.
    pub unplaced_readings: u64,
    /// The first thousand of those sensors. In a file of sensors, those that it lists with no position.
    pub unplaced: BTreeSet<Name>,
}

/// A row that was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    /// The line on which it starts, counted from 1 as an editor does.
    pub line: u64,
    /// What is wrong with it; safe to print.
    pub reason: String,
}

/// The content of small reference files, with the account of each.
#[derive(Clone, Debug, PartialEq)]
pub struct Loaded<T> {
    /// What was read, sorted and without repeats.
    pub items: Vec<T>,
    /// One summary for each file.
    pub files: Vec<FileSummary>,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.reason)
    }
}

impl FileSummary {
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// Counts a row of a reference file.
    pub(super) fn count(&mut self, line: u64, outcome: Result<(), Fault>) -> Result<(), Cause> {
        self.records += u64::from(outcome.is_ok());
        outcome.or_else(|fault| self.count_fault(line, fault))
    }

    /// Counts a row that gave no record, and fails if there is no point in reading on.
    pub(super) fn count_fault(&mut self, line: u64, fault: Fault) -> Result<(), Cause> {
        match fault {
            Fault::Missing => self.missing += 1,
            Fault::Unrelated => self.unrelated += 1,
            Fault::Bad(reason) => self.skip(line, || reason),
            Fault::Fatal(reason) => return Err(Cause::Line { line, reason }),
        }
        let hopeless = self.bad() >= GIVE_UP_AFTER && self.bad() * 10 >= self.rows() * 9;
        if hopeless { Err(self.unreadable()) } else { Ok(()) }
    }

    pub(super) fn count_unplaced(&mut self, line: u64, sensor: &Name) {
        self.skip(line, || format!("sensor {} has no position in --sensors", quote(sensor)));
        self.unplaced_readings += 1;
        if self.unplaced.len() < MAX_UNPLACED_NAMES {
            self.unplaced.insert(sensor.clone());
        }
    }

    /// Whether the file, read to its end, can be trusted.
    pub(super) fn verdict(&self) -> Result<(), Cause> {
        match self.rows() {
            0 => Err(Cause::Empty),
            rows if self.bad() * 2 > rows => Err(self.unreadable()),
            _ => Ok(()),
        }
    }

    fn skip(&mut self, line: u64, reason: impl FnOnce() -> String) {
        self.skipped += 1;
        if self.examples.len() < MAX_EXAMPLES {
            self.examples.push(Skipped { line, reason: reason() });
        }
    }

    fn rows(&self) -> u64 {
        let unused = self.missing + self.unrelated + self.set_aside.values().sum::<u64>();
        self.records + self.deletions + self.skipped + unused
    }

    fn bad(&self) -> u64 {
        self.skipped - self.unplaced_readings
    }

    fn unreadable(&self) -> Cause {
        let example = self.examples.first().cloned().unwrap_or_default();
        Cause::Unreadable { skipped: self.bad(), rows: self.rows(), example }
    }
}
