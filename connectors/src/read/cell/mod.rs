//! From the text of cells to names, numbers, places and times.

mod clock;
mod notation;
mod number;
mod time;

use roundtable_ontology::{Metres, Name, Point};
use unicode_normalization::UnicodeNormalization;

pub(super) use clock::{Clock, Subject};
pub(super) use notation::Notation;

use super::error::{Fault, quote};
use super::field::Field;
use super::text::Row;

/// Several times a UUID or a post's URI. Names are kept for long, by readers and agents alike.
const MAX_NAME_BYTES: usize = 512;

/// A name in one spelling, so that it matches across files that different programs wrote.
pub(super) fn name(field: Field, text: &str) -> Result<Name, Fault> {
    if text.is_empty() {
        Err(Fault::Bad(format!("`{}` is empty", field.name())))
    } else if text.len() > MAX_NAME_BYTES || text.bytes().any(|byte| byte.is_ascii_control()) {
        Err(bad(field, text, "is too long for a name, or holds control characters"))
    } else if !text.is_ascii() {
        Ok(text.nfc().collect())
    } else {
        // A column of numeric ids turns into floats in pandas as soon as one is missing.
        let whole = text.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok());
        Ok(Name::new(whole.unwrap_or(text)))
    }
}

/// The row's position, or `None` if it gives neither coordinate.
pub(super) fn point(row: &Row) -> Result<Option<Point>, Fault> {
    let degrees = |field| match row.get(field) {
        text if is_missing(text) => Ok(None),
        text => number::degrees(text).map(Some).ok_or_else(|| bad(field, text, "is not a number of degrees")),
    };
    match (degrees(Field::Lat)?, degrees(Field::Lon)?) {
        (Some(lat), Some(lon)) if lat.abs().max(lon.abs()) < 1e9 => {
            Point::from_lat_lon(lat, lon).map(Some).map_err(|error| Fault::Bad(error.to_string()))
        }
        (Some(_), Some(_)) => Err(Fault::Bad("`lat` or `lon` is far too large for degrees".into())),
        (None, None) => Ok(None),
        _ => Err(Fault::Bad("only one of `lat` and `lon` is given".into())),
    }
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
