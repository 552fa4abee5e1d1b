//! Settles what one cell leaves open, such as `1,234` or `01/02/2024`, by the rest of its file.

use std::cell::OnceCell;

use jiff::civil::Date;

use super::time::{self, DateOrder, Written, YEARS};
use super::{bad, is_missing, number};
use crate::read::Progress;
use crate::read::error::{Fault, quote};
use crate::read::field::{Field, Layout};
use crate::read::text::{Origin, Row, Rows};

/// How one file writes numbers and dates. It is searched for a telling cell only once a cell is in doubt.
pub(in crate::read) struct Notation {
    origin: Origin,
    layout: Layout,
    separator: Option<u8>,
    decimal_mark: OnceCell<Option<char>>,
    date_order: OnceCell<Option<DateOrder>>,
}

impl Notation {
    pub(in crate::read) fn new(origin: Origin, layout: Layout, rows: &Rows) -> Self {
        let separator = rows.separator();
        Self { origin, layout, separator, decimal_mark: OnceCell::new(), date_order: OnceCell::new() }
    }

    /// The finite number in a cell, or `None` if the cell says that there is none.
    pub(in crate::read) fn number(&self, row: &Row, field: Field) -> Result<Option<f64>, Fault> {
        let text = row.get(field);
        if is_missing(text) {
            return Ok(None);
        }
        let number = if number::is_ambiguous(text) {
            number::parse(text, self.decimal_mark(field, text)?)
        } else {
            number::parse(text, '.').or_else(|| number::parse(text, ','))
        };
        number.map(Some).ok_or_else(|| bad(field, text, "is not a finite number"))
    }

    pub(in crate::read) fn date(&self, row: &Row) -> Result<Date, Fault> {
        Ok(self.time(Field::Date, row.get(Field::Date))?.civil.date())
    }

    pub(super) fn time(&self, field: Field, text: &str) -> Result<Written, Fault> {
        let written = match time::parse(text) {
            Some(written) => written,
            None => self.time_in_order(field, text)?,
        };
        if YEARS.contains(&written.civil.year()) {
            Ok(written)
        } else {
            Err(bad(field, text, &format!("is not in the years {} to {}", YEARS.start(), YEARS.end())))
        }
    }

    fn time_in_order(&self, field: Field, text: &str) -> Result<Written, Fault> {
        let day_first = time::parse_in_order(text, DateOrder::DayFirst);
        let month_first = time::parse_in_order(text, DateOrder::MonthFirst);
        if day_first.is_none() && month_first.is_none() {
            return Err(bad(field, text, "is not a date or time such as 2025-03-01 or 2025-03-01 12:00"));
        }
        let written = match self.date_order() {
            Some(DateOrder::DayFirst) => day_first,
            Some(DateOrder::MonthFirst) => month_first,
            None if day_first == month_first => day_first,
            None => {
                return Err(Fault::Fatal(format!(
                    "{} {} is ambiguous: day or month may come first, and no other date in the file tells; \
                     write dates as YYYY-MM-DD",
                    field.name(),
                    quote(text),
                )));
            }
        };
        written.ok_or_else(|| bad(field, text, "has day and month the other way round than earlier dates"))
    }

    /// The decimal mark of `text`, which could have either.
    fn decimal_mark(&self, field: Field, text: &str) -> Result<char, Fault> {
        use Field::{Delay, Lat, Lon, Radius, Speed, Value};

        let search = || self.search(&[Value, Delay, Speed, Radius, Lat, Lon], number::shown_mark);
        match (self.separator, text.contains('.')) {
            // JSON has no other.
            (None, true) => Some('.'),
            // Only semicolons hint at a country that groups thousands with points.
            (Some(b';'), _) | (_, false) => *self.decimal_mark.get_or_init(search),
            (_, true) => self.decimal_mark.get_or_init(search).or(Some('.')),
        }
        .ok_or_else(|| {
            Fault::Fatal(format!(
                "{} {} is ambiguous: the mark may start decimals or group thousands, and no other number in \
                 the file tells; save it with commas between cells, decimal points and no grouping",
                field.name(),
                quote(text),
            ))
        })
    }

    fn date_order(&self) -> Option<DateOrder> {
        *self.date_order.get_or_init(|| self.search(&[Field::Time, Field::Date], time::shown_order))
    }

    /// The first thing that a cell of these fields shows. Faults are left for the reader proper to report.
    fn search<T>(&self, fields: &[Field], shown: fn(&str) -> Option<T>) -> Option<T> {
        let mut rows = Rows::open(&self.origin, self.layout, Progress::default()).ok()?;
        let mut row = Row::default();
        loop {
            if rows.next(&mut row).ok()??.is_ok() {
                let cells = fields.iter().map(|&field| row.get(field));
                if let Some(found) = cells.filter(|cell| !cell.is_empty()).find_map(shown) {
                    return Some(found);
                }
            }
        }
    }
}
