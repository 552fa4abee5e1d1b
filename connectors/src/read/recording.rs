//! The files of one source, as one stream in time order.

use std::collections::BTreeSet;
use std::path::PathBuf;

use std::{fmt, mem};

use roundtable_ontology::Observation;

use super::error::{Cause, quote};
use super::order::Stream;
use super::order::probe::{Probed, probe_all};
use super::order::reorder::Reorder;
use super::order::schedule::{Ledger, Schedule};
use super::{FileSummary, Progress, ReadError, Reader};

/// What to expect of the order of the rows. The stream is the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// A file that starts roughly in time order is streamed. If that proves wrong, the stream ends in an
    /// error that [needs sorting](ReadError::needs_sorting).
    Presumed,
    /// Everything is sorted on disk first.
    Unknown,
}

/// Observations in time order, read in bounded memory. It ends after its first error.
///
/// Those of one time come in an order that depends on their content alone, so the same data gives the same
/// stream however its rows are ordered or spread over files.
pub struct Recording {
    reader: Reader,
    ledger: Ledger,
    state: State,
}

enum State {
    Probed(Vec<Probed>),
    Reading(Box<dyn Stream>),
    Ended,
}

impl Recording {
    pub(super) fn open(reader: &Reader, paths: &[PathBuf], order: Order) -> Result<Self, ReadError> {
        let reader = Reader { progress: Progress::default(), ..reader.clone() };
        let mut files = Vec::new();
        for file in probe_all(paths, &reader)? {
            reader.progress.add_total(file.bytes);
            files.push(Probed { in_order: file.in_order && order == Order::Presumed, ..file });
        }
        Ok(Self { reader, ledger: Ledger::new(&files), state: State::Probed(files) })
    }

    /// A handle that follows the reading from any thread.
    pub fn progress(&self) -> Progress {
        self.reader.progress.clone()
    }

    /// The account of each file; complete once the stream has ended.
    pub fn summaries(&self) -> Vec<FileSummary> {
        self.ledger.summaries().clone()
    }

    fn start(&self, files: Vec<Probed>) -> Box<dyn Stream> {
        let all_sorted = files.iter().all(|file| !file.in_order);
        let schedule = Schedule::new(files, self.reader.clone(), self.ledger.clone());
        if all_sorted { Box::new(schedule) } else { Box::new(Reorder::new(schedule)) }
    }

    /// Judged over all files and only at the end, as a file or its start may be all of one unknown sensor.
    fn check_placed(&self) -> Result<(), ReadError> {
        /// Enough to see whether they are spelled differently or simply absent.
        const NAMES_SHOWN: usize = 5;

        let files = self.ledger.summaries();
        let placed: u64 = files.iter().map(|file| file.records).sum();
        let unplaced: u64 = files.iter().map(|file| file.unplaced_readings).sum();
        let Some(worst) =
            files.iter().max_by_key(|file| file.unplaced_readings).filter(|_| unplaced > placed)
        else {
            return Ok(());
        };
        let names: BTreeSet<_> = files.iter().flat_map(|file| &file.unplaced).collect();
        let names =
            names.into_iter().take(NAMES_SHOWN).map(|name| quote(name)).collect::<Vec<_>>().join(", ");
        Err(Cause::Unplaced { unplaced, readings: placed + unplaced, names }.in_file(&worst.path))
    }
}

impl Iterator for Recording {
    type Item = Result<Observation, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = match &mut self.state {
            State::Reading(stream) => match stream.next() {
                Ok(Some(observation)) => return Some(Ok(observation)),
                Ok(None) => self.check_placed(),
                Err(error) => Err(error),
            },
            State::Probed(files) => {
                let files = mem::take(files);
                self.state = State::Reading(self.start(files));
                return self.next();
            }
            State::Ended => Ok(()),
        };
        self.state = State::Ended;
        outcome.err().map(Err)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("kind", &self.reader.kind).finish_non_exhaustive()
    }
}
