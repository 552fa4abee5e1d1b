//! Tells a table with a column for each sensor from any other, and finds those columns.

use std::collections::HashSet;

use roundtable_ontology::Name;

use crate::read::cell;
use crate::read::error::{Cause, quote};
use crate::read::field::{Field, Fields, Heading, Layout};
use crate::read::text::lines::{Line, Lines};
use crate::read::text::{Cells, Grid, MAX_TITLE_BYTES, MAX_TITLE_LINES, Origin, SEPARATORS, Splitter};
use crate::read::{Hints, Progress, Reader};

/// Enough rows to tell columns of numbers from columns of remarks.
const SAMPLE_ROWS: usize = 16;
/// What exports call the column that numbers their rows.
const ROW_NUMBERS: [&str; 3] = ["", "id", "index"];
/// A table with one of these columns has a row for each record, whatever else it lacks.
const OF_LONG_TABLES: [Field; 5] = [Field::Sensor, Field::Value, Field::Vehicle, Field::Lat, Field::Lon];

pub(super) struct Header {
    pub(super) grid: Grid,
    pub(super) sensors: Vec<(usize, Name)>,
    /// The columns that hold text.
    pub(super) remarks: Vec<Name>,
}

/// A line that names a column of times.
struct Candidate {
    line: u64,
    grid: Grid,
    names: Cells,
}

/// `None` if the table is not wide.
pub(super) fn find(origin: &Origin, reader: &Reader) -> Result<Option<Header>, Cause> {
    let mut lines = Lines::new(origin.open(Progress::default())?);
    let mut last: Option<Candidate> = None;
    let mut bytes_above = 0;
    for above in 1..=MAX_TITLE_LINES + 2 {
        let Some(line) = lines.next_filled()?.filter(|line| line.check_length().is_ok()) else { break };
        // Notes above the table may start with `Date` too, so the header is the last such line before a row.
        if let Some(header) = last.take_if(|header| header.is_over(&line)) {
            let mut splitter = Splitter::new(header.grid.separator);
            let mut rows = vec![splitter.cells(&line.text)];
            while rows.len() < SAMPLE_ROWS
                && let Some(line) = lines.next_filled()?
            {
                rows.push(splitter.cells(&line.text));
            }
            rows.retain(|row| header.has_time(row));
            return header.judge(&rows, reader);
        } else if bytes_above > MAX_TITLE_BYTES {
            break;
        }
        bytes_above += line.text.len();
        let candidates =
            SEPARATORS.into_iter().filter_map(|it| Candidate::of(&line, it, above, &reader.hints));
        // A row of units below the header has no name above the times either.
        let candidates = candidates.filter(|it| last.is_none() || it.has_named_time());
        last = candidates.max_by_key(|it| it.names.ranges.len()).or(last);
    }
    Ok(None)
}

impl Candidate {
    fn of(line: &Line, separator: u8, above: usize, hints: &Hints) -> Option<Self> {
        let names = Splitter::new(separator).cells(&line.text);
        let headings: Vec<_> = names.iter().map(Heading::new).collect();
        let mut columns = Layout::WIDE.columns(&headings, hints).found;
        if columns.is_empty() && headings.first().is_some_and(Heading::is_empty) {
            // pandas leaves its index unnamed.
            columns.push((Field::Time, 0));
        }
        let least = columns.iter().map(|(_, position)| position + 1).max()?.max(2);
        let grid = Grid { separator, above, width: least..=headings.len(), columns };
        (names.filled() >= 2).then_some(Self { line: line.number, grid, names })
    }

    fn has_named_time(&self) -> bool {
        self.times(&self.names).iter().any(|name| !name.is_empty())
    }

    fn is_over(&self, line: &Line) -> bool {
        self.has_time(&Splitter::new(self.grid.separator).cells(&line.text))
    }

    fn has_time(&self, row: &Cells) -> bool {
        self.times(row).into_iter().any(cell::is_time)
    }

    fn times<'a>(&self, row: &'a Cells) -> Vec<&'a str> {
        self.grid.columns.iter().map(|&(_, position)| row.get(position)).collect()
    }

    /// The header, if the table is wide by its looks or is said to be.
    fn judge(self, rows: &[Cells], reader: &Reader) -> Result<Option<Header>, Cause> {
        let row_numbers = ROW_NUMBERS.map(Heading::new);
        let others = self.names.iter().enumerate().filter(|&(position, name)| {
            self.grid.columns.iter().all(|time| time.1 != position)
                && !row_numbers.contains(&Heading::new(name))
        });
        let (remarks, sensors): (Vec<_>, Vec<_>) = others.partition(|&(position, name)| {
            let mut filled = rows
                .iter()
                .map(|row| row.get(position))
                .filter(|it| !cell::is_missing(it) && !reader.hints.is_missing(it))
                .peekable();
            // A counter that starts the file as `offline` is one all the same.
            let is_known = reader.known_sensors.as_ref().is_some_and(|known| known.contains(name));
            !is_known && filled.peek().is_some() && !filled.any(cell::is_number)
        });

        let headings: Vec<_> = sensors.iter().chain(&remarks).map(|(_, name)| Heading::new(name)).collect();
        let long = Layout { needed: &OF_LONG_TABLES, optional: &[] }.columns(&headings, &Hints::default());
        let repeats = rows.windows(2).filter(|pair| self.times(&pair[0]) == self.times(&pair[1])).count();
        let looks_wide =
            Fields::of(&long.found).is_empty() && sensors.len() > remarks.len() && repeats * 3 <= rows.len();
        if sensors.is_empty() || !(reader.hints.wide == Some(true) || looks_wide) {
            return Ok(None);
        }

        let refuse = |reason| Cause::Line { line: self.line, reason };
        let mut seen = HashSet::new();
        let sensors = sensors.into_iter().map(|(position, text)| match cell::name(Field::Sensor, text) {
            Ok(name) if seen.insert(name.clone()) => Ok((position, name)),
            Ok(_) => Err(refuse(format!("two columns are named {}; rename or remove one", quote(text)))),
            Err(_) => Err(refuse(format!("{} cannot be a sensor's name; rename that column", quote(text)))),
        });
        let sensors = sensors.collect::<Result<_, _>>()?;
        let remarks = remarks.into_iter().map(|(_, name)| Name::new(name)).collect();
        Ok(Some(Header { grid: self.grid, sensors, remarks }))
    }
}
