//! Wide tables: a row for each time, and a column for each sensor.

mod header;

use roundtable_ontology::{Name, Observation, Reading, Timestamp};

use super::{Found, Opening, Records};
use crate::read::Record;
use crate::read::cell::{Clock, Notation, Subject};
use crate::read::error::{Cause, Fault, some_of};
use crate::read::field::Field;
use crate::read::text::{Row, Rows, Shape, Sheet};

struct Wide {
    rows: Rows,
    row: Row,
    notation: Notation,
    clock: Clock,
    counters: Vec<Counter>,
    /// The current row's time, and the counter whose cell comes next.
    at: Option<(Timestamp, usize)>,
    remarks: Vec<Name>,
    unplaced: Vec<Name>,
}

struct Counter {
    position: usize,
    name: Name,
    /// The largest of its values so far, without its sign.
    peak: Option<f64>,
}

/// `None` if the table is not wide.
pub(super) fn open(opening: &Opening) -> Result<Option<Box<dyn Records>>, Cause> {
    let Opening { origin, reader, newest_first, .. } = opening;
    let Some(header) = header::find(origin, reader)? else { return Ok(None) };
    // Such tables list sums, directions and counters long gone, and the sensors file chooses among them. If it
    // chooses none, that is a mistake, which the count of unplaced readings will show.
    let is_known = |name: &Name| reader.known_sensors.as_ref().is_some_and(|known| known.contains(name));
    let chooses = header.sensors.iter().any(|(_, name)| is_known(name));
    let (sensors, unplaced): (Vec<_>, Vec<_>) =
        header.sensors.into_iter().partition(|(_, name)| !chooses || is_known(name));

    let sheet =
        Sheet { origin: origin.clone(), shape: Shape::Fixed(header.grid), hints: reader.hints.clone() };
    let rows = Rows::open(&sheet, reader.progress.clone())?;
    Ok(Some(Box::new(Wide {
        notation: Notation::new(sheet, &rows),
        rows,
        row: Row::default(),
        clock: Clock::new(reader.zone.clone(), *newest_first),
        counters: sensors
            .into_iter()
            .map(|(position, name)| Counter { position, name, peak: None })
            .collect(),
        at: None,
        remarks: header.remarks,
        unplaced: unplaced.into_iter().map(|(_, name)| name).collect(),
    })))
}

impl Records for Wide {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        loop {
            if let Some(record) = self.next_cell() {
                return Ok(Some(Found { line: self.row.line, record }));
            }
            let Some(read) = self.rows.next(&mut self.row)? else { return Ok(None) };
            // All cells of a row take their turn in a repeated hour together, as if they were one sensor's.
            let subject = Subject::Sensor(&Name::default());
            match read.and_then(|()| self.clock.time(&self.row, &self.notation, subject)) {
                Ok(time) => self.at = Some((time, 0)),
                Err(fault) => return Ok(Some(Found { line: self.row.line, record: Err(fault) })),
            }
        }
    }

    fn name(&self) -> Option<&'static str> {
        Some("a wide table")
    }

    fn columns(&self) -> Vec<String> {
        let names: Vec<_> = self.counters.iter().map(|counter| counter.name.clone()).collect();
        [self.rows.columns(), vec![format!("one for each sensor: {}", some_of(&names))]].concat()
    }

    fn may_be_empty(&self) -> bool {
        false
    }

    fn notes(&self) -> Vec<String> {
        let with_peak =
            |peak| self.counters.iter().filter(|it| it.peak == peak).map(|it| it.name.clone()).collect();
        let columns: [(Vec<Name>, _); 4] = [
            (self.unplaced.clone(), "left out, since the sensors file does not place them"),
            (self.remarks.clone(), "left out, since they hold text"),
            (with_peak(None), "empty throughout"),
            (with_peak(Some(0.0)), "never above 0, as a dead counter's are"),
        ];
        let columns = columns.into_iter().filter(|(names, _)| !names.is_empty());
        columns.map(|(names, what)| format!("columns {what}: {}", some_of(&names))).collect()
    }
}

impl Wide {
    fn next_cell(&mut self) -> Option<Result<Record, Fault>> {
        let (time, index) = self.at.take()?;
        // Cells that a short row leaves out are not gone through, or a few bytes could cost any amount of work.
        let counter = self.counters.get_mut(index).filter(|it| it.position < self.row.width())?;
        self.at = Some((time, index + 1));
        let value = self.notation.number_in(Field::Value, self.row.column(counter.position));
        Some(value.and_then(|value| value.ok_or(Fault::Missing)).map(|value| {
            counter.peak = Some(value.abs().max(counter.peak.unwrap_or(0.0)));
            Record::Usable(Observation::Reading(Reading { time, sensor: counter.name.clone(), value }))
        }))
    }
}
