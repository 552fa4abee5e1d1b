//! Where fixed sensors are, from a table or from GeoJSON.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Read;
use std::path::{Path, PathBuf};

use geojson::{Feature, GeometryValue, JsonObject};
use roundtable_ontology::{Area, AreaError, Metres, Name, Sensor};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::{Cause, Fault, quote};
use super::field::{Field, Heading, Layout};
use super::format::rows::read_rows;
use super::geometry::{point, polygons};
use super::{FileSummary, Hints, Loaded, Progress, ReadError, cell, paths, text};

/// GeoJSON is read whole. 100,000 cells of a hundred corners each fit.
const MAX_GEOJSON_BYTES: u64 = 256 << 20;
/// GeoJSON shows within this many bytes, whatever the order of its members.
const SNIFFED_BYTES: u64 = 64 << 10;

/// Reads tables of `sensor,lat,lon`, and GeoJSON whose features have the property `sensor`.
///
/// A sensor with no position is an error, and so is one that is placed twice in different ways.
pub fn sensors(paths: &[PathBuf], _hints: &Hints) -> Result<Loaded<Sensor>, ReadError> {
    let mut placed = Placed::default();
    let mut files = Vec::new();
    for path in paths::files(paths)? {
        files.push(read(&path, &mut placed).map_err(|cause| cause.in_file(&path))?);
    }
    let items = placed.0.into_iter().map(|(name, (area, _))| Sensor { name, area }).collect();
    Ok(Loaded { items, files })
}

/// The sensors so far, each with the file and line that placed it.
#[derive(Default)]
struct Placed(BTreeMap<Name, (Area, String)>);

impl Placed {
    fn add(&mut self, name: Name, area: Option<Area>, path: &Path, line: u64) -> Result<(), Fault> {
        let fatal = |what: String| Err(Fault::Fatal(format!("sensor {} {what}", quote(&name))));
        match (area, self.0.entry(name.clone())) {
            (None, _) => fatal("has no position; give it one, or remove it".into()),
            (Some(area), Entry::Occupied(first)) if first.get().0 != area => {
                fatal(format!("was placed elsewhere on {}; remove one of the two", first.get().1))
            }
            (Some(area), entry) => {
                entry.or_insert_with(|| (area, format!("line {line} of {}", path.display())));
                Ok(())
            }
        }
    }
}

fn read(path: &Path, placed: &mut Placed) -> Result<FileSummary, Cause> {
    let start = read_text(path, SNIFFED_BYTES)?;
    if start.trim_start().starts_with('{')
        && ["\"Feature", "\"coordinates\""].iter().any(|word| start.contains(word))
    {
        return read_geojson(path, placed);
    }
    read_rows(path, Layout::SENSORS, |row, notation| {
        let name = cell::name(Field::Sensor, row.get(Field::Sensor))?;
        let has_position = [Field::Lat, Field::Lon].iter().all(|&field| !cell::is_missing(row.get(field)));
        let point = if has_position { cell::point(row)? } else { None };
        let radius = cell::radius(row, notation)?;
        let area = point.map(|point| Area::circle(point, radius)).transpose().map_err(off_the_earth)?;
        placed.add(name, area, path, row.line)
    })
}

fn read_text(path: &Path, limit: u64) -> Result<String, Cause> {
    let mut bytes = text::open_bytes(path, Progress::default())?;
    let mut content = Vec::new();
    let read = bytes.by_ref().take(limit).read_to_end(&mut content);
    read.map_err(|error| bytes.blame(error, line_ends(&content)))?;
    Ok(text::decode(&content).into_owned())
}

pub(super) fn read_geojson_text(path: &Path) -> Result<String, Cause> {
    let content = read_text(path, MAX_GEOJSON_BYTES + 1)?;
    if content.len() as u64 > MAX_GEOJSON_BYTES {
        return Err(Cause::Malformed(format!("GeoJSON may be at most {} MiB", MAX_GEOJSON_BYTES >> 20)));
    }
    Ok(content)
}

fn read_geojson(path: &Path, placed: &mut Placed) -> Result<FileSummary, Cause> {
    /// Features are left unparsed, so that a bad one spoils no other, and can be found by its line.
    #[derive(Deserialize)]
    struct Collection<'a> {
        #[serde(borrow)]
        features: Option<Vec<&'a RawValue>>,
    }

    let content = read_geojson_text(path)?;
    let collection: Collection = serde_json::from_str(&content)
        .map_err(|error| Cause::Malformed(format!("not valid GeoJSON: {error}")))?;
    let features = match collection.features {
        Some(features) => features.into_iter().map(RawValue::get).collect(),
        None => vec![content.as_str()],
    };

    let mut summary = FileSummary::new(path);
    let (mut line, mut counted) = (1, 0);
    for feature in features {
        let offset = feature.as_ptr().addr() - content.as_ptr().addr();
        line += line_ends(content.as_bytes().get(counted..offset).unwrap_or_default());
        counted = offset;
        match sensor(feature).and_then(|(name, area)| placed.add(name, area, path, line)) {
            Ok(()) => summary.records += 1,
            Err(fault) => summary.count_fault(line, fault)?,
        }
    }
    summary.verdict().map(|()| summary)
}

fn sensor(feature: &str) -> Result<(Name, Option<Area>), Fault> {
    let bad = |what: &str| Fault::Bad(format!("{what}: {}", quote(feature)));
    let feature: Feature = serde_json::from_str(feature)
        .map_err(|error| Fault::Bad(format!("not a GeoJSON feature: {}", quote(&error.to_string()))))?;
    let name = member(&feature.properties, Field::Sensor).ok_or_else(|| bad("no property `sensor`"))?;
    let name = cell::name(Field::Sensor, &name)?;
    let Some(geometry) = feature.geometry else { return Ok((name, None)) };

    let area = match &geometry.value {
        GeometryValue::Point { coordinates } => {
            let radius = member(&geometry.foreign_members, Field::Radius)
                .or_else(|| member(&feature.properties, Field::Radius))
                .map_or(Ok(0.0), |radius| radius.parse().map_err(|_| bad("`radius_m` is not a number")))?;
            point(coordinates).and_then(|centre| Area::circle(centre, Metres(radius)))
        }
        GeometryValue::Polygon { coordinates } => polygons(std::slice::from_ref(coordinates)),
        GeometryValue::MultiPolygon { coordinates } => polygons(coordinates),
        _ => {
            return Err(Fault::Bad(format!(
                "sensor {} is not a Point, Polygon or MultiPolygon",
                quote(&name)
            )));
        }
    };
    let area = area.map_err(|error| Fault::Bad(format!("sensor {}: {error}", quote(&name))))?;
    Ok((name, Some(area)))
}

/// The text of the member that stands for `field`, unless it is absent or empty.
fn member(object: &Option<JsonObject>, field: Field) -> Option<String> {
    let object = object.as_ref()?;
    let headings: Vec<_> = object.keys().map(|key| Heading::new(key)).collect();
    let value = object.values().nth(*field.positions(&headings).first()?)?;
    Some(text::scalar(value)?.trim().to_owned()).filter(|text| !text.is_empty())
}

fn off_the_earth(error: AreaError) -> Fault {
    Fault::Bad(error.to_string())
}

fn line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
