//! Plain rows: a table with a header, or JSON lines, with one record a row.

use std::path::Path;

use roundtable_ontology::{Name, Observation, Position, Post, Reading};

use super::{Format, Found, Opening, Records};
use crate::read::cell::{self, Clock, Notation, Subject};
use crate::read::error::{Cause, Fault};
use crate::read::field::{Field, Layout};
use crate::read::text::{Origin, Row, Rows};
use crate::read::{FileSummary, Kind, Progress, Record};

pub(super) const FORMAT: Format = Format {
    name: "a table or JSON lines",
    kinds: &[Kind::Series, Kind::Vehicles, Kind::Posts],
    recognises: |_| true,
    open,
};

struct Plain {
    convert: fn(&mut Self) -> Result<Observation, Fault>,
    rows: Rows,
    row: Row,
    notation: Notation,
    clock: Clock,
}

fn open(Opening { origin, reader, newest_first, .. }: Opening) -> Result<Box<dyn Records>, Cause> {
    let (layout, convert): (_, fn(&mut Plain) -> _) = match reader.kind {
        Kind::Vehicles => (Layout::VEHICLES, |plain| plain.position().map(Observation::Position)),
        Kind::Posts => (Layout::POSTS, |plain| plain.post().map(Observation::Post)),
        _ => (Layout::SERIES, |plain| plain.reading().map(Observation::Reading)),
    };
    let rows = Rows::open(&origin, layout, reader.progress.clone())?;
    let notation = Notation::new(origin, layout, &rows);
    let clock = Clock::new(reader.zone.clone(), newest_first);
    Ok(Box::new(Plain { convert, rows, row: Row::default(), notation, clock }))
}

impl Records for Plain {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        Ok(self.rows.next(&mut self.row)?.map(|read| {
            let record = read.and_then(|()| (self.convert)(self)).map(Record::Usable);
            Found { line: self.row.line, record }
        }))
    }

    fn may_be_empty(&self) -> bool {
        false
    }
}

impl Plain {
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
            trip: None,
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
            hearsay: None,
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
pub(in crate::read) fn read_rows(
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
