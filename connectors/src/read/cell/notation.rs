//! Settles what one cell leaves open, such as `1,234` or `01/02/2024`, by the rest of its file.

use std::cell::OnceCell;

use jiff::civil::Date;

use super::time::{self, ORDERS, Written, YEARS};
use super::{bad, in_unit, is_missing, number};
use crate::read::error::{Fault, quote};
use crate::read::field::Field;
use crate::read::hints::remedy;
use crate::read::text::{Row, Rows, Shape, Sheet};
use crate::read::{DateOrder, DecimalMark, Hints, Progress};

/// How one file writes numbers and dates. It is searched for a telling cell only once a cell is in doubt.
pub(in crate::read) struct Notation {
    sheet: Sheet,
    separator: Option<u8>,
    decimal_mark: OnceCell<Option<char>>,
    date_order: OnceCell<Option<DateOrder>>,
}

impl Notation {
    pub(in crate::read) fn new(sheet: Sheet, rows: &Rows) -> Self {
        Self {
            sheet,
            separator: rows.separator(),
            decimal_mark: OnceCell::new(),
            date_order: OnceCell::new(),
        }
    }

    pub(in crate::read) fn hints(&self) -> &Hints {
        &self.sheet.hints
    }

    /// The finite number in a cell, or `None` if the cell says that there is none.
    pub(in crate::read) fn number(&self, row: &Row, field: Field) -> Result<Option<f64>, Fault> {
        self.number_in(field, row.get(field))
    }

    pub(in crate::read) fn number_in(&self, field: Field, text: &str) -> Result<Option<f64>, Fault> {
        if is_missing(text) || self.hints().is_missing(text) {
            return Ok(None);
        }
        let number = if number::is_ambiguous(text) {
            number::parse(text, self.decimal_mark(field, text)?)
        } else {
            number::parse(text, '.').or_else(|| number::parse(text, ','))
        };
        in_unit(field, number.ok_or_else(|| bad(field, text, "is not a finite number"))?, self.hints())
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
        let told = self.hints().date_order;
        if let Some(written) = told.and_then(|order| time::parse_as_told(text, order)) {
            return Ok(written);
        }
        let [day_first, month_first] = ORDERS.map(|order| time::parse_in_order(text, order));
        if told.is_some() || (day_first.is_none() && month_first.is_none()) {
            return Err(bad(field, text, &no_time(text, told)));
        }
        let written = match self.date_order() {
            Some(DateOrder::DayFirst) => day_first,
            Some(DateOrder::MonthFirst) => month_first,
            None if day_first == month_first => day_first,
            None => {
                return Err(Fault::Fatal(format!(
                    "{} {} is ambiguous: day or month may come first, and no other date in the file tells; \
                     say which with {}, or write dates as YYYY-MM-DD",
                    field.name(),
                    quote(text),
                    order_remedy(),
                )));
            }
        };
        written.ok_or_else(|| bad(field, text, "has day and month the other way round than earlier dates"))
    }

    /// The decimal mark of `text`, which could have either.
    fn decimal_mark(&self, field: Field, text: &str) -> Result<char, Fault> {
        use Field::{Delay, Lat, Lon, Radius, Speed, Value};

        let search = || self.search(&[Value, Delay, Speed, Radius, Lat, Lon], number::shown_mark);
        let told = self.hints().decimal_mark.map(|mark| if mark == DecimalMark::Comma { ',' } else { '.' });
        match (self.separator, text.contains('.')) {
            // JSON has no other.
            (None, true) => Some('.'),
            _ if told.is_some() => told,
            // Only semicolons hint at a country that groups thousands with points.
            (Some(b';'), _) | (_, false) => *self.decimal_mark.get_or_init(search),
            (_, true) => self.decimal_mark.get_or_init(search).or(Some('.')),
        }
        .ok_or_else(|| {
            Fault::Fatal(format!(
                "{} {} is ambiguous: the mark may start decimals or group thousands, and no other number in \
                 the file tells; say which mark is decimal with {}",
                field.name(),
                quote(text),
                remedy("--decimal-mark comma (or point)", "decimal_mark = \"comma\""),
            ))
        })
    }

    fn date_order(&self) -> Option<DateOrder> {
        *self
            .date_order
            .get_or_init(|| self.search(&[Field::Time, Field::Date, Field::Utc], time::shown_order))
    }

    /// The first thing that a cell of these fields shows. Faults are left for the reader proper to report.
    fn search<T>(&self, fields: &[Field], shown: fn(&str) -> Option<T>) -> Option<T> {
        let mut rows = Rows::open(&self.sheet, Progress::default()).ok()?;
        let mut row = Row::default();
        loop {
            if rows.next(&mut row).ok()??.is_ok() {
                let unnamed = if matches!(self.sheet.shape, Shape::Fixed(_)) { row.width() } else { 0 };
                let cells = fields.iter().map(|&it| row.get(it)).chain((0..unnamed).map(|it| row.column(it)));
                if let Some(found) = cells.filter(|cell| !cell.is_empty()).find_map(shown) {
                    return Some(found);
                }
            }
        }
    }
}

/// Why `text` cannot be read, though it may look like a time.
fn no_time(text: &str, told: Option<DateOrder>) -> String {
    /// The days that spreadsheets count for the years 1982 to 2064.
    const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;

    let in_some_order = ORDERS.into_iter().any(|order| time::parse_as_told(text, order).is_some());
    if in_some_order && told.is_some() {
        "has day and month the other way round than --date-order or `date_order` says".to_owned()
    } else if in_some_order {
        format!("is not a date with a year of four digits; say what comes first with {}", order_remedy())
    } else if number::degrees(text).is_some_and(|days| SERIAL_DAYS.contains(&days)) {
        "is not a date but a spreadsheet's count of days; format the column as dates before saving".to_owned()
    } else {
        "is not a date or time such as 2025-03-01 or 2025-03-01 12:00".to_owned()
    }
}

fn order_remedy() -> String {
    remedy("--date-order day-first (or month-first)", "date_order = \"day-first\"")
}
