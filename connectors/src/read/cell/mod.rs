//! From the text of cells to names, numbers, places and times.

mod clock;
mod notation;
pub(super) mod number;
mod place;
mod time;

use roundtable_ontology::{Metres, Name};
use unicode_normalization::UnicodeNormalization;

pub(super) use clock::{Clock, Subject, instant};
pub(super) use notation::Notation;
pub(super) use place::{on_earth, point};

use super::Hints;
use super::error::{Fault, quote};
use super::field::Field;
use super::text::Row;

/// Several times a UUID or a post's URI. Names are kept for long, by readers and agents alike.
const MAX_NAME_BYTES: usize = 512;

/// A name in one spelling, so that it matches across files that different programs wrote.
pub(super) fn name(field: Field, text: &str) -> Result<Name, Fault> {
    if is_simple_name(text) {
        Ok(Name::new_inline(text))
    } else if text.is_empty() {
        Err(Fault::Bad(format!("`{}` is empty", field.name())))
    } else if text.len() > MAX_NAME_BYTES || text.bytes().any(|byte| byte.is_ascii_control()) {
        Err(bad(field, text, "is too long for a name, or holds control characters"))
    } else if !text.is_ascii() {
        // Names that are copied from a web page have no-break spaces.
        Ok(text.nfc().map(|char| if char == '\u{a0}' { ' ' } else { char }).collect())
    } else {
        // A column of numeric ids turns into floats in pandas as soon as one is missing.
        let whole = text.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok());
        Ok(Name::new(whole.unwrap_or(text)))
    }
}

/// Whether it is short, and needs no checking or mending, as nearly all are.
fn is_simple_name(text: &str) -> bool {
    /// The most that a [`Name`] holds without an allocation.
    const INLINE_BYTES: usize = 23;
    (1..=INLINE_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'.')
}

/// A file's number in the field's usual unit; `None` if the hints say that it stands for no value.
pub(super) fn in_unit(field: Field, number: f64, hints: &Hints) -> Result<Option<f64>, Fault> {
    if hints.missing.iter().any(|mark| mark.parse() == Ok(number)) {
        return Ok(None);
    }
    let scaled = Some(number * hints.factor(field)).filter(|scaled| scaled.is_finite());
    scaled.map(Some).ok_or_else(|| bad(field, &format!("{number:e}"), "is too large for its scale"))
}

/// Whether `text` is a number with either decimal mark.
pub(super) fn is_number(text: &str) -> bool {
    ['.', ','].into_iter().any(|mark| number::parse(text, mark).is_some())
}

/// Whether `text` is a date or time in any order of day and month.
pub(super) fn is_time(text: &str) -> bool {
    time::parse(text).is_some() || time::ORDERS.into_iter().any(|it| time::parse_as_told(text, it).is_some())
}

/// How vague the row's position is; zero if it does not say.
pub(super) fn radius(row: &Row, notation: &Notation) -> Result<Metres, Fault> {
    /// Half the way round the Earth.
    const MAX_RADIUS_M: f64 = 2e7;

    match notation.number(row, Field::Radius)?.unwrap_or(0.0) {
        radius @ 0.0..=MAX_RADIUS_M => Ok(Metres(radius)),
        _ => Err(bad(Field::Radius, row.get(Field::Radius), "is not between 0 and 20,000 km")),
    }
}

/// Whether the cell is how a spreadsheet, a database, R or Python writes "no value".
pub(super) fn is_missing(text: &str) -> bool {
    const MARKS: [&str; 11] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "–", "—"];

    !text.ends_with(|char: char| char.is_ascii_digit())
        && MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

fn bad(field: Field, text: &str, what: &str) -> Fault {
    Fault::Bad(format!("{} {} {what}", field.name(), quote(text)))
}
