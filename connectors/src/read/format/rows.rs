//! Plain rows: a table with a header, or JSON, with one record a row.

use std::path::Path;
use std::sync::Arc;

use roundtable_ontology::{Name, Observation, Point, Position, Post, Reading};

use super::{Format, Found, Opening, Records, wide};
use crate::read::cell::{self, Clock, Notation, Subject};
use crate::read::error::{Cause, Fault};
use crate::read::field::{Field, Layout};
use crate::read::text::{Origin, Row, Rows, Shape, Sheet};
use crate::read::{FileSummary, Hints, Home, Kind, Progress, Record};

pub(in crate::read) const NAME: &str = "a table or JSON";
pub(super) const FORMAT: Format =
    Format { name: NAME, kinds: &[Kind::Series, Kind::Vehicles, Kind::Posts], recognises: |_| true, open };

struct Plain {
    name: &'static str,
    kind: Kind,
    rows: Rows,
    row: Row,
    notation: Notation,
    clock: Clock,
    home: Option<Home>,
}

pub(super) fn open(opening: Opening) -> Result<Box<dyn Records>, Cause> {
    let long = |layout| open_as(NAME, Shape::Named(layout), &opening);
    let hints = &opening.reader.hints;
    let names_a_sensor =
        hints.sensor.is_some() || [Field::Sensor, Field::Value].iter().any(|&it| hints.column(it).is_some());
    match (opening.reader.kind, hints.wide) {
        (Kind::Vehicles, _) => long(Layout::VEHICLES),
        (Kind::Posts, _) => long(Layout::POSTS),
        (_, Some(true)) => wide::open(&opening)?.ok_or_else(|| {
            let remedy = "a wide table has a column `time`, or the one named with --field time=NAME";
            Cause::Malformed(format!("no header has times and numbers below it; {remedy}"))
        }),
        (_, None) if !names_a_sensor => long(Layout::SERIES).or_else(|cause| match cause {
            Cause::Line { .. } => wide::open(&opening)?.ok_or(cause),
            _ => Err(cause),
        }),
        _ => long(Layout::SERIES),
    }
}

/// Reads rows of that shape, as the format called `name`.
pub(super) fn open_as(
    name: &'static str,
    shape: Shape,
    opening: &Opening,
) -> Result<Box<dyn Records>, Cause> {
    let Opening { origin, reader, newest_first, .. } = opening;
    let sheet = Sheet { origin: origin.clone(), shape, hints: Arc::clone(&reader.hints) };
    let rows = Rows::open(&sheet, reader.progress.clone())?;
    Ok(Box::new(Plain {
        name,
        kind: reader.kind,
        notation: Notation::new(sheet, &rows),
        rows,
        row: Row::default(),
        clock: Clock::new(reader.zone.clone(), *newest_first),
        home: reader.home.filter(|_| reader.hints.swap_lat_lon != Some(false)),
    }))
}

impl Records for Plain {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        let Some(read) = self.rows.next(&mut self.row)? else { return Ok(None) };
        let record = match (read, self.kind) {
            (Err(fault), _) => Err(fault),
            (_, Kind::Vehicles) => self.position().map(|it| Record::Usable(Observation::Position(it))),
            (_, Kind::Posts) => self.post().map(|it| Record::Usable(Observation::Post(it))),
            _ => self.reading().map(|it| Record::Usable(Observation::Reading(it))),
        };
        Ok(Some(Found { line: self.row.line, record }))
    }

    fn name(&self) -> Option<&'static str> {
        Some(self.name)
    }

    fn columns(&self) -> Vec<String> {
        self.rows.columns()
    }

    fn may_be_empty(&self) -> bool {
        false
    }
}

impl Plain {
    fn reading(&mut self) -> Result<Reading, Fault> {
        let sensor = match (self.row.get(Field::Sensor), &self.notation.hints().sensor) {
            ("", Some(only)) => cell::name(Field::Sensor, only)?,
            (named, _) => cell::name(Field::Sensor, named)?,
        };
        // The time comes before the value, so that a row with none still takes its turn in a repeated hour.
        let time = self.clock.time(&self.row, &self.notation, Subject::Sensor(&sensor))?;
        Ok(Reading { time, sensor, value: self.number(Field::Value)?.ok_or(Fault::Missing)? })
    }

    fn position(&mut self) -> Result<Position, Fault> {
        let vehicle = self.name(Field::Vehicle)?;
        let point = self.point()?.ok_or(Fault::Missing)?;
        let has_line = !cell::is_missing(self.row.get(Field::Line));
        Ok(Position {
            time: self.clock.time(&self.row, &self.notation, Subject::Vehicle(&vehicle, point))?,
            vehicle,
            line: has_line.then(|| self.name(Field::Line)).transpose()?,
            point,
            delay_s: self.number(Field::Delay)?,
            // Receivers write -1 when they cannot tell.
            speed_mps: self.number(Field::Speed)?.filter(|speed| *speed >= 0.0),
            trip: None,
        })
    }

    fn post(&mut self) -> Result<Post, Fault> {
        Ok(Post {
            time: self.clock.time(&self.row, &self.notation, Subject::Post)?,
            id: self.name(Field::Id)?,
            author: self.name(Field::Author)?,
            text: self.row.get(Field::Text).to_owned(),
            point: self.point()?,
            radius: cell::radius(&self.row, &self.notation)?,
            hearsay: None,
        })
    }

    fn point(&self) -> Result<Option<Point>, Fault> {
        let point = cell::point(&self.row, &self.notation)?;
        self.home.zip(point).map_or(Ok(()), |(home, point)| home.check(point))?;
        Ok(point)
    }

    fn name(&self, field: Field) -> Result<Name, Fault> {
        cell::name(field, self.row.get(field))
    }

    fn number(&self, field: Field) -> Result<Option<f64>, Fault> {
        self.notation.number(&self.row, field)
    }
}

/// Hands each row of a small reference file to `take`, and keeps the account.
pub(in crate::read) fn read_rows(
    path: &Path,
    layout: Layout,
    hints: &Hints,
    mut take: impl FnMut(&Row, &Notation) -> Result<(), Fault>,
) -> Result<FileSummary, Cause> {
    let origin = Origin::File(path.to_owned());
    let sheet = Sheet { origin, shape: Shape::Named(layout), hints: Arc::new(hints.clone()) };
    let mut rows = Rows::open(&sheet, Progress::default())?;
    let notation = Notation::new(sheet, &rows);
    let (mut row, mut summary) = (Row::default(), FileSummary::new(path));
    while let Some(read) = rows.next(&mut row)? {
        summary.count(row.line, read.and_then(|()| take(&row, &notation)))?;
    }
    summary.columns = rows.columns();
    summary.verdict().map(|()| summary)
}
