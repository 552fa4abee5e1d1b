//! One file's observations, in the order in which they are written, and its account.

use std::path::Path;

use roundtable_ontology::{Name, Observation};

use super::error::Cause;
use super::format::{self, Found, Records};
use super::text::Origin;
use super::{FileSummary, ReadError, Reader, Record};

pub(super) struct FileReader {
    reader: Reader,
    records: Box<dyn Records>,
    summary: FileSummary,
}

impl FileReader {
    pub(super) fn open(path: &Path, reader: &Reader, newest_first: bool) -> Result<Self, ReadError> {
        Self::from_origin(Origin::File(path.to_owned()), reader, newest_first)
            .map_err(|cause| cause.in_file(path))
    }

    pub(super) fn from_origin(origin: Origin, reader: &Reader, newest_first: bool) -> Result<Self, Cause> {
        let mut summary = FileSummary::new(origin.path());
        let records;
        (summary.format, records) = format::open(origin, reader, newest_first)?;
        Ok(Self { reader: reader.clone(), records, summary })
    }

    pub(super) fn summary(&self) -> &FileSummary {
        &self.summary
    }

    pub(super) fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        self.next_good().map_err(|cause| cause.in_file(&self.summary.path))
    }

    pub(super) fn next_good(&mut self) -> Result<Option<Observation>, Cause> {
        while let Some(Found { line, record }) = self.records.next()? {
            match record {
                Ok(Record::Usable(Observation::Reading(reading))) if !self.knows(&reading.sensor) => {
                    self.summary.count_unplaced(line, &reading.sensor);
                }
                Ok(Record::Usable(observation)) => {
                    self.summary.records += 1;
                    return Ok(Some(observation));
                }
                Err(fault) => self.summary.count_fault(line, fault)?,
            }
        }
        self.summary.notes = self.records.notes();
        match self.summary.verdict() {
            Err(Cause::Empty) if self.records.may_be_empty() => Ok(None),
            verdict => verdict.map(|()| None),
        }
    }

    fn knows(&self, sensor: &Name) -> bool {
        self.reader.known_sensors.as_ref().is_none_or(|known| known.contains(sensor))
    }
}
