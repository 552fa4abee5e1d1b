//! The spellings of dates and times.

use std::ops::RangeInclusive;

use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::read::DateOrder;

/// From before the oldest gauge records. Years outside are placeholders and typing errors.
pub(super) const YEARS: RangeInclusive<i16> = 1800..=2100;

pub(super) const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// A time as a file gives it: a clock's reading, and that clock's offset if it is stated.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Written {
    pub(super) civil: DateTime,
    pub(super) offset: Option<Offset>,
}

/// Dates that read the same everywhere. Nobody writes the month first with dots.
const DATES: [&str; 12] = [
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%a, %d %b %Y",
    "%A, %B %d, %Y",
];
const CLOCKS: [&str; 5] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", ""];
const OFFSETS: [&str; 2] = ["%:z", "%z"];

/// Any spelling that can be read in only one way.
pub(super) fn parse(text: &str) -> Option<Written> {
    numeric(text).or_else(|| iso(text)).or_else(|| spelled(text, &DATES)).or_else(|| twitter(text))
}

/// A spelling that depends on the order of day and month.
pub(super) fn parse_in_order(text: &str, order: DateOrder) -> Option<Written> {
    match order {
        DateOrder::DayFirst => spelled(text, &["%d/%m/%Y", "%d-%m-%Y"]),
        DateOrder::MonthFirst => spelled(text, &["%m/%d/%Y", "%m-%d-%Y"]),
    }
}

/// The same, and years of two digits. Only the user can rule out that `25/03/01` starts with its year.
pub(super) fn parse_as_told(text: &str, order: DateOrder) -> Option<Written> {
    parse_in_order(text, order).or_else(|| match order {
        DateOrder::DayFirst => spelled(text, &["%d/%m/%y", "%d-%m-%y", "%d.%m.%y", "%d-%b-%y", "%d %b %y"]),
        DateOrder::MonthFirst => spelled(text, &["%m/%d/%y", "%m-%d-%y"]),
    })
}

/// The order of day and month, if `text` is a date in only one of the two.
pub(super) fn shown_order(text: &str) -> Option<DateOrder> {
    match (parse_in_order(text, DateOrder::DayFirst), parse_in_order(text, DateOrder::MonthFirst)) {
        (Some(_), None) => Some(DateOrder::DayFirst),
        (None, Some(_)) => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// Digits alone. Their number tells the unit, for any time since 1973.
fn numeric(text: &str) -> Option<Written> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let compact = |format| Some(Written { civil: DateTime::strptime(format, text).ok()?, offset: None });
    let decimals = match whole.len() {
        12 if whole.starts_with("20") => return compact("%Y%m%d%H%M"),
        14 => return compact("%Y%m%d%H%M%S"),
        9 | 10 => 9,
        12 | 13 => 6,
        15 | 16 => 3,
        18 | 19 => 0,
        _ => return None,
    };
    let digits = whole.bytes().chain(fraction.bytes().chain(std::iter::repeat(b'0')).take(decimals));
    let nanoseconds = digits.fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
    let instant = jiff::Timestamp::from_nanosecond(nanoseconds).ok()?;
    Some(Written { civil: Offset::UTC.to_datetime(instant), offset: Some(Offset::UTC) })
}

fn iso(text: &str) -> Option<Written> {
    let pieces = Pieces::parse(text).ok()?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let offset = pieces.to_numeric_offset();
    // A zone in brackets with no offset beside it must not be taken for local time.
    (offset.is_some() || !text.ends_with(']')).then_some(Written { civil, offset })
}

/// As in `Sat Mar 01 12:00:00 +0000 2025`, which tables of posts keep.
fn twitter(text: &str) -> Option<Written> {
    let fields = BrokenDownTime::parse("%a %b %d %H:%M:%S %z %Y", text).ok()?;
    Some(Written { civil: fields.to_datetime().ok()?, offset: fields.offset() })
}

/// One of `dates`, then perhaps a time of day, then perhaps an offset.
fn spelled(text: &str, dates: &[&str]) -> Option<Written> {
    let (date, rest) = dates.iter().find_map(|format| {
        let (fields, rest) = prefix(format, text)?;
        // `%Y` also takes the 24 of 01.02.24, whose century would be a guess.
        Some((fields.to_date().ok().filter(|date| date.year() >= 1000)?, rest))
    })?;
    let rest = rest.trim_start_matches([' ', ',', 'T']);
    let (date, time, rest) = match rest.strip_prefix("24:00") {
        Some(rest) => (date.tomorrow().ok()?, Time::midnight(), rest.strip_prefix(":00").unwrap_or(rest)),
        None => {
            let (fields, rest) = CLOCKS.iter().find_map(|format| prefix(format, rest))?;
            (date, fields.to_time().ok()?, rest)
        }
    };
    let offset = match rest.trim_start() {
        "" => None,
        "Z" | "UTC" | "GMT" => Some(Offset::UTC),
        // Most other abbreviations mean different zones in different countries.
        "CET" | "MEZ" => Some(Offset::constant(1)),
        "CEST" | "MESZ" => Some(Offset::constant(2)),
        offset => {
            Some(OFFSETS.iter().find_map(|format| BrokenDownTime::parse(format, offset).ok()?.offset())?)
        }
    };
    Some(Written { civil: date.to_datetime(time), offset })
}

fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((fields, text.get(length..)?))
}
