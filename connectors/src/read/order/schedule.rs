//! Opens each file of a recording when its time comes, and keeps the account of all of them.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use roundtable_ontology::Observation;

use super::Stream;
use super::merge::Merge;
use super::probe::Probed;
use super::sort::Sorter;
use crate::read::Reader;
use crate::read::file::FileReader;
use crate::read::{FileSummary, Progress, ReadError};

/// Well below the 256 descriptors that macOS allows a process, which may have several recordings open.
const MAX_OPEN_FILES: usize = 32;
/// A file's summary is copied out after so many records, which keeps the lock out of the hot path.
const PUBLISH_EVERY: u64 = 1 << 14;

/// The summaries of all files, which their readers write to from deep inside the stream.
#[derive(Clone)]
pub(in crate::read) struct Ledger(Arc<Mutex<Vec<FileSummary>>>);

impl Ledger {
    pub(in crate::read) fn new(files: &[Probed]) -> Self {
        Self(Arc::new(Mutex::new(files.iter().map(|file| FileSummary::new(&file.path)).collect())))
    }

    pub(in crate::read) fn summaries(&self) -> MutexGuard<'_, Vec<FileSummary>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A file, with its place in the ledger.
type Entry = (usize, Probed);

/// All files as one stream, which is as well ordered as the files that count as in order.
pub(in crate::read) struct Schedule {
    reader: Reader,
    ledger: Ledger,
    to_sort: Vec<Entry>,
    /// Files in order that are not yet open, the earliest last.
    waiting: Vec<Entry>,
    merge: Merge,
}

impl Schedule {
    pub(in crate::read) fn new(files: Vec<Probed>, reader: Reader, ledger: Ledger) -> Self {
        let (mut waiting, to_sort): (Vec<_>, _) =
            files.into_iter().enumerate().partition(|(_, file)| file.in_order);
        waiting.sort_by_key(|(_, file)| Reverse(file.start));
        Self { reader, ledger, to_sort, waiting, merge: Merge::default() }
    }

    fn open(&self, (index, file): &Entry) -> Result<Accounted, ReadError> {
        let reader = FileReader::open(&file.path, &self.reader, file.newest_first)?;
        Ok(Accounted { reader, index: *index, ledger: self.ledger.clone(), published: 0 })
    }

    fn sort(&mut self) -> Result<(), ReadError> {
        let files = std::mem::take(&mut self.to_sort);
        let bytes = files.iter().map(|(_, file)| file.bytes).sum();
        let progress = self.reader.progress.clone();
        progress.add_total(bytes);
        let (mut sorter, mut records) = (Sorter::default(), 0);
        for file in &files {
            let mut file = self.open(file)?;
            while let Some(observation) = file.next()? {
                sorter.push(observation)?;
                records += 1;
            }
        }
        self.merge.add(Sorted { merge: sorter.finish()?, progress, bytes, records })
    }
}

impl Stream for Schedule {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        loop {
            if !self.to_sort.is_empty() {
                self.sort()?;
            }
            let now = self.merge.next_time();
            match self.waiting.pop_if(|(_, file)| now.is_none_or(|now| file.start <= now)) {
                None => return self.merge.next(),
                Some(file) if self.merge.open() < MAX_OPEN_FILES => self.merge.add(self.open(&file)?)?,
                // Too many overlap, as with a file for each sensor. Sorting takes them one at a time.
                Some(file) => self.to_sort.extend(self.waiting.drain(..).chain([file])),
            }
        }
    }

    fn pour(&mut self, into: &mut VecDeque<Observation>) -> Result<(), ReadError> {
        if self.to_sort.is_empty() && self.waiting.is_empty() {
            return self.merge.pour(into);
        }
        into.extend(self.next()?);
        Ok(())
    }
}

/// A file that keeps its entry in the ledger up to date.
struct Accounted {
    reader: FileReader,
    index: usize,
    ledger: Ledger,
    /// How many records the entry knows of.
    published: u64,
}

impl Accounted {
    fn publish(&mut self, has_ended: bool) {
        let summary = self.reader.summary();
        if (has_ended || summary.records >= self.published + PUBLISH_EVERY)
            && let Some(entry) = self.ledger.summaries().get_mut(self.index)
        {
            entry.clone_from(summary);
            self.published = summary.records;
        }
    }
}

impl Stream for Accounted {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        let next = self.reader.next();
        self.publish(!matches!(next, Ok(Some(_))));
        next
    }

    fn pour(&mut self, into: &mut VecDeque<Observation>) -> Result<(), ReadError> {
        let goes_on = self.reader.pour(into);
        self.publish(!matches!(goes_on, Ok(true)));
        goes_on.map(drop)
    }
}

/// Sorted files on their way out, each record counting for its share of their bytes.
struct Sorted {
    merge: Merge,
    progress: Progress,
    bytes: u64,
    records: u64,
}

impl Stream for Sorted {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        let share = self.bytes / self.records.max(1);
        self.progress.add_read(share);
        (self.bytes, self.records) = (self.bytes - share, self.records.saturating_sub(1));
        self.merge.next()
    }
}
