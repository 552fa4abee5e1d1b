//! One file's observations, in the order in which they are written.

use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;
use roundtable_ontology::{Name, Observation, Position, Post, Reading};
use rustc_hash::FxHashSet;

use super::cell::{self, Clock, Notation, Subject};
use super::error::{Cause, Fault};
use super::field::{Field, Layout};
use super::text::{Origin, Row, Rows};
use super::{FileSummary, Kind, Progress, ReadError};

/// What the files of a recording have in common.
#[derive(Clone)]
pub(super) struct Context {
    pub(super) kind: Kind,
    pub(super) zone: Option<TimeZone>,
    pub(super) known_sensors: Option<Arc<FxHashSet<Name>>>,
    pub(super) progress: Progress,
}

pub(super) struct FileReader {
    kind: Kind,
    known_sensors: Option<Arc<FxHashSet<Name>>>,
    rows: Rows,
    row: Row,
    notation: Notation,
    clock: Clock,
    summary: FileSummary,
}

impl FileReader {
    pub(super) fn open(path: &Path, context: &Context, newest_first: bool) -> Result<Self, ReadError> {
        Self::from_origin(Origin::File(path.to_owned()), context, newest_first)
            .map_err(|cause| cause.in_file(path))
    }

    pub(super) fn from_origin(origin: Origin, context: &Context, newest_first: bool) -> Result<Self, Cause> {
        let layout = match context.kind {
            Kind::Series => Layout::SERIES,
            Kind::Vehicles => Layout::VEHICLES,
            Kind::Posts => Layout::POSTS,
        };
        let rows = Rows::open(&origin, layout, context.progress.clone())?;
        Ok(Self {
            kind: context.kind,
            known_sensors: context.known_sensors.clone(),
            summary: FileSummary::new(origin.path()),
            notation: Notation::new(origin, layout, &rows),
            rows,
            row: Row::default(),
            clock: Clock::new(context.zone.clone(), newest_first),
        })
    }

    pub(super) fn summary(&self) -> &FileSummary {
        &self.summary
    }

    pub(super) fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        self.next_good().map_err(|cause| cause.in_file(&self.summary.path))
    }

    pub(super) fn next_good(&mut self) -> Result<Option<Observation>, Cause> {
        while let Some(row) = self.rows.next(&mut self.row)? {
            match row.and_then(|()| self.observation()) {
                Ok(Observation::Reading(reading)) if !self.knows(&reading.sensor) => {
                    self.summary.count_unplaced(self.row.line, &reading.sensor);
                }
                Ok(observation) => {
                    self.summary.records += 1;
                    return Ok(Some(observation));
                }
                Err(fault) => self.summary.count_fault(self.row.line, fault)?,
            }
        }
        self.summary.verdict().map(|()| None)
    }

    fn knows(&self, sensor: &Name) -> bool {
        self.known_sensors.as_ref().is_none_or(|known| known.contains(sensor))
    }

    fn observation(&mut self) -> Result<Observation, Fault> {
        match self.kind {
            Kind::Series => self.reading().map(Observation::Reading),
            Kind::Vehicles => self.position().map(Observation::Position),
            Kind::Posts => self.post().map(Observation::Post),
        }
    }

    fn reading(&mut self) -> Result<Reading, Fault> {
        let sensor = self.name(Field::Sensor)?;
        // The time comes before the value, so that a row with none still takes its turn in a repeated hour.
        let time = self.clock.time(&self.row, &self.notation, Subject::Sensor(&sensor))?;
        Ok(Reading { time, sensor, value: self.number(Field::Value)?.ok_or(Fault::Missing)? })
    }

    fn position(&mut self) -> Result<Position, Fault> {
        let vehicle = self.name(Field::Vehicle)?;
        let point = cell::point(&self.row)?.ok_or(Fault::Missing)?;
        let has_line = !cell::is_missing(self.row.get(Field::Line));
        Ok(Position {
            time: self.clock.time(&self.row, &self.notation, Subject::Vehicle(&vehicle, point))?,
            vehicle,
            line: has_line.then(|| self.name(Field::Line)).transpose()?,
            point,
            delay_s: self.number(Field::Delay)?,
            // Receivers write -1 when they cannot tell.
            speed_mps: self.number(Field::Speed)?.filter(|speed| *speed >= 0.0),
        })
    }

    fn post(&mut self) -> Result<Post, Fault> {
        Ok(Post {
            time: self.clock.time(&self.row, &self.notation, Subject::Post)?,
            id: self.name(Field::Id)?,
            author: self.name(Field::Author)?,
            text: self.row.get(Field::Text).to_owned(),
            point: cell::point(&self.row)?,
            radius: cell::radius(&self.row, &self.notation)?,
        })
    }

    fn name(&self, field: Field) -> Result<Name, Fault> {
        cell::name(field, self.row.get(field))
    }

    fn number(&self, field: Field) -> Result<Option<f64>, Fault> {
        self.notation.number(&self.row, field)
    }
}

/// Hands each row of a small reference file to `take`, and keeps the account.
pub(super) fn read_rows(
    path: &Path,
    layout: Layout,
    mut take: impl FnMut(&Row, &Notation) -> Result<(), Fault>,
) -> Result<FileSummary, Cause> {
    let origin = Origin::File(path.to_owned());
    let mut rows = Rows::open(&origin, layout, Progress::default())?;
    let notation = Notation::new(origin, layout, &rows);
    let (mut row, mut summary) = (Row::default(), FileSummary::new(path));
    while let Some(read) = rows.next(&mut row)? {
        match read.and_then(|()| take(&row, &notation)) {
            Ok(()) => summary.records += 1,
            Err(fault) => summary.count_fault(row.line, fault)?,
        }
    }
    summary.verdict().map(|()| summary)
}
