//! Every record of some files as it is written, for a person who wants to see how they are read.

use std::path::PathBuf;
use std::{fmt, vec};

use super::file::FileReader;
use super::order::probe::{Probed, probe_all};
use super::{FileSummary, ReadError, Reader, Record};

/// Records in the order written, those that no agent can use among them. It ends after its first error.
pub struct Inspection {
    reader: Reader,
    waiting: vec::IntoIter<Probed>,
    open: Option<FileReader>,
    done: Vec<FileSummary>,
}

impl Reader {
    /// Reads the files at or below `paths` one after the other, with nothing sorted or left out.
    pub fn inspect(&self, paths: &[PathBuf]) -> Result<Inspection, ReadError> {
        let waiting = probe_all(paths, self)?.into_iter();
        Ok(Inspection { reader: self.clone(), waiting, open: None, done: Vec::new() })
    }
}

impl Inspection {
    /// The account of each file, as far as it has been read.
    pub fn summaries(&self) -> impl Iterator<Item = &FileSummary> {
        self.done.iter().chain(self.open.as_ref().map(FileReader::summary))
    }

    fn read(&mut self) -> Result<Option<Record>, ReadError> {
        loop {
            if let Some(file) = &mut self.open
                && let Some(record) = file.next_record()?
            {
                return Ok(Some(record));
            }
            self.done.extend(self.open.take().map(|file| file.summary().clone()));
            let Some(next) = self.waiting.next() else { return Ok(None) };
            self.open = Some(FileReader::open(&next.path, &self.reader, next.newest_first)?);
        }
    }
}

impl Iterator for Inspection {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().inspect_err(|_| (self.open, self.waiting) = Default::default()).transpose()
    }
}

impl fmt::Debug for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspection").field("kind", &self.reader.kind).finish_non_exhaustive()
    }
}
