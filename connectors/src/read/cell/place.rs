//! Positions, from two cells or from one.

use roundtable_ontology::Point;

use super::{Notation, bad, is_missing, number};
use crate::read::Hints;
use crate::read::error::Fault;
use crate::read::field::Field;
use crate::read::home::swap_remedy;
use crate::read::text::Row;

/// The row's position, or `None` if it gives neither coordinate.
pub(in crate::read) fn point(row: &Row, notation: &Notation) -> Result<Option<Point>, Fault> {
    let (lat, lon) = match (row.get(Field::Lat), row.get(Field::Lon), row.get(Field::Place)) {
        ("", "", place) if !is_missing(place) => pair(place)
            .ok_or_else(|| bad(Field::Place, place, "is neither `lat, lon` nor `POINT (lon lat)`"))?,
        (lat, lon, _) => (lat, lon),
    };
    let degrees = |field, text| match text {
        text if is_missing(text) || notation.hints().is_missing(text) => Ok(None),
        text => number::degrees(text).map(Some).ok_or_else(|| bad(field, text, "is not a number of degrees")),
    };
    match (degrees(Field::Lat, lat)?, degrees(Field::Lon, lon)?) {
        (Some(lat), Some(lon)) => on_earth(lat, lon, notation.hints()).map(Some).map_err(Fault::Bad),
        (None, None) => Ok(None),
        _ => Err(Fault::Bad("only one of `lat` and `lon` is given".into())),
    }
}

/// The point that a file means by these coordinates.
pub(in crate::read) fn on_earth(lat: f64, lon: f64, hints: &Hints) -> Result<Point, String> {
    let swapped = hints.swap_lat_lon == Some(true);
    let (lat, lon) = if swapped { (lon, lat) } else { (lat, lon) };
    Point::from_lat_lon(lat, lon).map_err(|error| match Point::from_lat_lon(lon, lat) {
        Ok(_) if swapped => format!("{error}; it would be without --swap-lat-lon or `swap_lat_lon`"),
        Ok(_) => format!("{error}; if latitude and longitude are swapped, give {}", swap_remedy()),
        Err(_) if lat.abs().max(lon.abs()) >= 1e9 => "`lat` or `lon` is far too large for degrees".to_owned(),
        Err(_) => format!("{error}; give WGS 84 degrees, not the metres of a national grid"),
    })
}

/// Latitude and longitude, from the pair that map services copy or from well-known text.
fn pair(text: &str) -> Option<(&str, &str)> {
    let brackets = [' ', '(', ')'];
    match text.strip_prefix("POINT") {
        Some(wkt) => wkt.trim_matches(brackets).split_once(' ').map(|(lon, lat)| (lat.trim(), lon)),
        None => text.trim_matches(brackets).split_once(',').map(|(lat, lon)| (lat.trim(), lon.trim())),
    }
}
