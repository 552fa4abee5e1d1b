//! Where fixed sensors are, from a table, from GeoJSON or from PEGELONLINE's stations.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use geojson::feature::Id;
use geojson::{Feature, GeometryValue, Position};
use roundtable_ontology::{Area, Metres, Name, Sensor};

use super::error::{Cause, Fault, quote};
use super::field::{Field, Layout};
use super::format::pegelonline::{self, Content, Stations};
use super::format::rows::{self, read_rows};
use super::geometry::{features, lat_lon, member, polygons_by};
use super::hints::{Column, remedy};
use super::text::{Head, Origin, first_value};
use super::{FileSummary, Hints, Home, Loaded, Progress, ReadError, cell, paths};

/// Reads tables of `sensor,lat,lon`, GeoJSON whose features have the property `sensor`, and PEGELONLINE's stations.
///
/// A sensor that is placed twice in different ways is an error, and so is one with no position. PEGELONLINE's list
/// is not the user's to mend, so its stations with none are only [named](FileSummary::unplaced).
pub fn sensors(paths: &[PathBuf], hints: &Hints) -> Result<Loaded<Sensor>, ReadError> {
    let mut placed = Placed::default();
    let mut files = Vec::new();
    for path in paths::files(paths)? {
        files.push(read(&path, hints, &mut placed).map_err(|cause| cause.in_file(&path))?);
    }
    if hints.swap_lat_lon != Some(false) {
        placed.check_for_swaps().map_err(Cause::in_recording)?;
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

    fn check_for_swaps(&self) -> Result<(), Cause> {
        let home = Home::around(self.0.values().map(|(area, _)| area.centre()).collect());
        match self.0.iter().find(|(_, (area, _))| home.is_some_and(|home| home.mirrors(area.centre()))) {
            None => Ok(()),
            Some((name, (_, place))) => Err(Cause::Malformed(format!(
                "sensor {} on {place} is far from the others, and would be among them with latitude and longitude \
                 swapped; correct it, or if it is right give {}",
                quote(name),
                remedy("--swap-lat-lon=false", "swap_lat_lon = false"),
            ))),
        }
    }
}

fn read(path: &Path, hints: &Hints, placed: &mut Placed) -> Result<FileSummary, Cause> {
    let head = Origin::File(path.to_owned()).head()?;
    let (format, summary) = if is_geojson(&head) {
        ("GeoJSON", read_geojson(path, hints, placed)?)
    } else if pegelonline::content(&head).is_some_and(|content| content != Content::Measurements) {
        (pegelonline::NAME, read_stations(path, hints, placed)?)
    } else {
        (rows::NAME, read_table(path, hints, placed)?)
    };
    Ok(FileSummary { format, encoding: Some(head.encoding.name()), ..summary })
}

/// A first feature may be larger than the head, and show nothing but its coordinates.
fn is_geojson(head: &Head) -> bool {
    first_value(&head.text).is_some_and(|start| {
        let first = start.get(0).unwrap_or(&start);
        let is_typed = first["type"].as_str().is_some_and(|it| it.starts_with("Feature"));
        is_typed
            || first["features"][0]["geometry"]["coordinates"].is_array()
            || first["features"][0]["type"] == "Feature"
    })
}

fn read_table(path: &Path, hints: &Hints, placed: &mut Placed) -> Result<FileSummary, Cause> {
    read_rows(path, Layout::SENSORS, hints, |row, notation| {
        let name = cell::name(Field::Sensor, row.get(Field::Sensor))?;
        let has = |field| !cell::is_missing(row.get(field));
        let has_position = (has(Field::Lat) && has(Field::Lon)) || has(Field::Place);
        let point = if has_position { cell::point(row, notation)? } else { None };
        let radius = cell::radius(row, notation)?;
        let area = point.map(|point| Area::circle(point, radius)).transpose();
        placed.add(name, area.map_err(|error| Fault::Bad(error.to_string()))?, path, row.line)
    })
}

fn read_stations(path: &Path, hints: &Hints, placed: &mut Placed) -> Result<FileSummary, Cause> {
    let mut stations = Stations::open(&Origin::File(path.to_owned()), hints, Progress::default())?;
    let mut summary = FileSummary::new(path);
    while let Some((line, station)) = stations.next_located()? {
        let added = station.and_then(|(name, position)| {
            let Some((lat, lon)) = position else {
                summary.unplaced.insert(name);
                return Err(Fault::Missing);
            };
            let point = cell::on_earth(lat, lon, hints).map_err(Fault::Bad)?;
            placed.add(name, Some(Area::point(point)), path, line)
        });
        summary.count(line, added)?;
    }
    summary.verdict().map(|()| summary)
}

fn read_geojson(path: &Path, hints: &Hints, placed: &mut Placed) -> Result<FileSummary, Cause> {
    let mut summary = FileSummary::new(path);
    features(path, |line, feature| {
        let sensor = feature.and_then(|feature| sensor(&feature, hints));
        summary.count(line, sensor.and_then(|(name, area)| placed.add(name, area, path, line)))
    })?;
    summary.verdict().map(|()| summary)
}

fn sensor(feature: &Feature, hints: &Hints) -> Result<(Name, Option<Area>), Fault> {
    let property = |object, field: Field| match hints.column(field) {
        Some(Column::Named(name)) => member(object, &[name.strip_prefix("properties.").unwrap_or(name)]),
        _ => member(object, field.names()),
    };
    let id = feature.id.as_ref().filter(|_| hints.column(Field::Sensor).is_none()).map(|id| match id {
        Id::String(text) => text.clone(),
        Id::Number(number) => number.to_string(),
    });
    let name = property(&feature.properties, Field::Sensor).or(id).ok_or_else(|| {
        let remedy = remedy("--field sensor=NAME", "fields.sensor = \"NAME\"");
        Fault::Bad(format!("no property `sensor`; say which names the sensor with {remedy}"))
    })?;
    let name = cell::name(Field::Sensor, &name)?;
    let Some(geometry) = &feature.geometry else { return Ok((name, None)) };

    let point = |position: &Position| {
        let (lat, lon) = lat_lon(position);
        cell::on_earth(lat, lon, hints)
    };
    let circle = |centre| {
        let radius = property(&geometry.foreign_members, Field::Radius)
            .or_else(|| property(&feature.properties, Field::Radius))
            .map_or(Ok(0.0), |radius| radius.parse().map_err(|_| "`radius_m` is not a number"))?;
        Area::circle(point(centre)?, Metres(radius * hints.factor(Field::Radius)))
            .map_err(|it| it.to_string())
    };
    let area = match &geometry.value {
        GeometryValue::Point { coordinates } => circle(coordinates),
        // GIS programs promote a layer's points on export.
        GeometryValue::MultiPoint { coordinates } if coordinates.len() == 1 => circle(&coordinates[0]),
        GeometryValue::Polygon { coordinates } => polygons_by(std::slice::from_ref(coordinates), point),
        GeometryValue::MultiPolygon { coordinates } => polygons_by(coordinates, point),
        _ => Err("it is not a Point, Polygon or MultiPolygon".to_owned()),
    };
    let area = area.map_err(|error| Fault::Bad(format!("sensor {}: {error}", quote(&name))))?;
    Ok((name, Some(area)))
}
