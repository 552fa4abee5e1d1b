//! GeoJSON's features and coordinates, for files of sensors, zones and other places.

use std::path::Path;

use geojson::{Feature, JsonObject, Position};
use roundtable_ontology::{Area, Point};

use super::Progress;
use super::error::{Cause, Fault, quote};
use super::field::Heading;
use super::text::{self, Origin, Scanner, first_value};

/// Germany's border at 1:25,000 has fewer.
const MAX_CORNERS: usize = 1_000_000;
/// Room for so many corners with all their digits.
const MAX_FEATURE_BYTES: usize = 64 << 20;

/// Hands each feature of a file to `take`, with its line. One is held at a time, and a bad one spoils no other.
pub(super) fn features(
    path: &Path,
    mut take: impl FnMut(u64, Result<Feature, Fault>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    feature_texts(path, |line, text| take(line, text.and_then(|text| feature(&text))))
}

/// The same with each feature as it is written.
pub(super) fn feature_texts(
    path: &Path,
    mut take: impl FnMut(u64, Result<String, Fault>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let origin = Origin::File(path.to_owned());
    let bytes = origin.open(Progress::default())?;
    let head = origin.head()?;
    if head.text.trim().is_empty() {
        return Err(Cause::Empty);
    }
    let start = first_value(&head.text)
        .ok_or_else(|| Cause::Malformed("not valid GeoJSON: it does not start with `{`".to_owned()))?;
    let is_collection = start.get("features").is_some() || start["type"] == "FeatureCollection";
    let steps = Vec::from_iter(is_collection.then(|| "features".to_owned()));
    let mut scanner = Scanner::new(bytes, &steps, MAX_FEATURE_BYTES);
    while let Some((line, text)) = scanner.next()? {
        take(line, text)?;
    }
    Ok(())
}

fn feature(text: &str) -> Result<Feature, Fault> {
    // Each corner opens a bracket, so far too many show before any is parsed.
    if memchr::memchr_iter(b'[', text.as_bytes()).count() > 2 * MAX_CORNERS {
        return Err(Fault::Fatal(too_many_corners()));
    }
    serde_json::from_str(text)
        .map_err(|error| Fault::Bad(format!("not a GeoJSON feature: {}", quote(&error.to_string()))))
}

/// The text of the member that goes by the first of `names` that any does, unless it is empty.
pub(super) fn member(object: &Option<JsonObject>, names: &[&str]) -> Option<String> {
    let object = object.as_ref()?;
    let headings: Vec<_> = object.keys().map(|key| Heading::new(key)).collect();
    let position = names.iter().find_map(|name| Heading::new(name).positions(&headings).first().copied())?;
    let value = object.values().nth(position)?;
    Some(text::scalar(value)?.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn polygons(parts: &[Vec<Vec<Position>>]) -> Result<Area, String> {
    polygons_by(parts, point)
}

pub(super) fn polygons_by(
    parts: &[Vec<Vec<Position>>],
    point: impl Fn(&Position) -> Result<Point, String>,
) -> Result<Area, String> {
    if parts.iter().flatten().map(Vec::len).sum::<usize>() > MAX_CORNERS {
        return Err(too_many_corners());
    }
    let rings =
        |part: &Vec<Vec<Position>>| part.iter().map(|ring| ring.iter().map(&point).collect()).collect();
    Area::polygons(parts.iter().map(rings).collect::<Result<_, _>>()?).map_err(|error| error.to_string())
}

pub(super) fn point(position: &Position) -> Result<Point, String> {
    let (lat, lon) = lat_lon(position);
    Point::from_lat_lon(lat, lon).map_err(|error| error.to_string())
}

pub(super) fn lat_lon(position: &Position) -> (f64, f64) {
    let axis = |index| position.as_slice().get(index).copied().unwrap_or(f64::NAN);
    (axis(1), axis(0))
}

fn too_many_corners() -> String {
    format!("a shape has more than {MAX_CORNERS} corners; simplify it")
}
