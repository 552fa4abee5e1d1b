//! One file's observations, in the order in which they are written, and its account.

use std::collections::VecDeque;
use std::path::Path;

use roundtable_ontology::Observation;

use super::error::{Cause, Fault};
use super::format::{self, Found, Records};
use super::record::Unused;
use super::text::Origin;
use super::{FileSummary, ReadError, Reader, Record, gazetteer};

/// Few enough that they fit in memory even if each is a post of the greatest length.
const POURED: usize = 32;

pub(super) struct FileReader {
    reader: Reader,
    records: Box<dyn Records>,
    has_ended: bool,
    summary: FileSummary,
}

impl FileReader {
    pub(super) fn open(path: &Path, reader: &Reader, newest_first: bool) -> Result<Self, ReadError> {
        Self::from_origin(Origin::File(path.to_owned()), reader, newest_first)
            .map_err(|cause| cause.in_file(path))
    }

    pub(super) fn from_origin(origin: Origin, reader: &Reader, newest_first: bool) -> Result<Self, Cause> {
        let mut summary = FileSummary::new(origin.path());
        let records = format::open(origin, reader, newest_first, &mut summary)?;
        Ok(Self { reader: reader.clone(), records, has_ended: false, summary })
    }

    pub(super) fn summary(&self) -> &FileSummary {
        &self.summary
    }

    pub(super) fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        self.next_good().map_err(|cause| cause.in_file(&self.summary.path))
    }

    pub(super) fn next_good(&mut self) -> Result<Option<Observation>, Cause> {
        while let Some((line, record)) = self.next_sound()? {
            if let Some(observation) = self.admit(line, record)? {
                return Ok(Some(observation));
            }
        }
        Ok(None)
    }

    /// Appends the next few observations, and says whether there may be more.
    pub(super) fn pour(&mut self, into: &mut VecDeque<Observation>) -> Result<bool, ReadError> {
        let full = into.len() + POURED;
        while into.len() < full && !self.has_ended {
            self.pour_one(into).map_err(|cause| cause.in_file(&self.summary.path))?;
        }
        Ok(!self.has_ended)
    }

    fn pour_one(&mut self, into: &mut VecDeque<Observation>) -> Result<(), Cause> {
        let is_ready = |observation: &Observation| match observation {
            Observation::Reading(reading) => self.reader.knows(&reading.sensor),
            other => matches!(other, Observation::Position(_)),
        };
        match self.records.next() {
            Ok(Some(Found { record: Ok(Record::Usable(observation)), .. })) if is_ready(&observation) => {
                self.summary.records += 1;
                into.push_back(observation);
            }
            Ok(Some(Found { line, record })) => {
                if let Some(record) = self.screen(line, record)? {
                    into.extend(self.admit(line, record)?);
                }
            }
            Ok(None) => {
                self.has_ended = true;
                self.conclude()?;
            }
            Err(cause) => return Err(cause),
        }
        Ok(())
    }

    /// The next record, whether an agent can use it or not. The account is kept as for an agent.
    pub(super) fn next_record(&mut self) -> Result<Option<Record>, ReadError> {
        let next = self.next_sound().and_then(|next| {
            next.map(|(line, record)| self.admit(line, record.clone()).map(|_| record)).transpose()
        });
        next.map_err(|cause| cause.in_file(&self.summary.path))
    }

    /// Counts a record, and gives what the agent gets of it.
    fn admit(&mut self, line: u64, record: Record) -> Result<Option<Observation>, Cause> {
        match record.into_observation() {
            Ok(deletion @ Observation::Deletion(_)) => {
                self.summary.deletions += 1;
                return Ok(Some(deletion));
            }
            Ok(observation) => {
                self.summary.records += 1;
                return Ok(Some(observation));
            }
            Err(Unused::Missing) => self.summary.count_fault(line, Fault::Missing)?,
            Err(Unused::Unplaced(sensor)) => self.summary.count_unplaced(line, &sensor),
            Err(Unused::Untimely(reason)) => *self.summary.set_aside.entry(reason).or_default() += 1,
        }
        Ok(None)
    }

    /// The next record that is not bad, with its line.
    fn next_sound(&mut self) -> Result<Option<(u64, Record)>, Cause> {
        while let Some(Found { line, record }) = self.records.next()? {
            if let Some(record) = self.screen(line, record)? {
                return Ok(Some((line, record)));
            }
        }
        self.conclude().map(|()| None)
    }

    /// Counts a bad record, and places a sound one.
    fn screen(&mut self, line: u64, record: Result<Record, Fault>) -> Result<Option<Record>, Cause> {
        Ok(Some(match record {
            Ok(Record::Usable(Observation::Reading(reading))) if !self.reader.knows(&reading.sensor) => {
                Record::Unplaced(reading)
            }
            Ok(Record::Usable(Observation::Post(post))) => {
                Record::Usable(Observation::Post(gazetteer::locate(post, &self.reader)))
            }
            Ok(record) => record,
            Err(fault) => return self.summary.count_fault(line, fault).map(|()| None),
        }))
    }

    /// Closes the account at the file's end.
    fn conclude(&mut self) -> Result<(), Cause> {
        (self.summary.columns, self.summary.notes) = (self.records.columns(), self.records.notes());
        match self.summary.verdict() {
            Err(Cause::Empty) if self.records.may_be_empty() => Ok(()),
            verdict => verdict,
        }
    }
}
