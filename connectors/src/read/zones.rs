//! Named parts of the map, from GeoJSON.

use std::path::Path;

use geojson::{Feature, GeometryValue};
use roundtable_ontology::{Area, Name};

use super::ReadError;
use super::error::{Cause, Fault, quote};
use super::geometry::{features, member, point, polygons};

/// Reads polygons with the property `name`, in the order of the file. Any other feature is an error, since a
/// zone that is left out would silently change what rules mean.
pub fn zones(path: &Path) -> Result<Vec<(Name, Area)>, ReadError> {
    read(path, false).map_err(|cause| cause.in_file(path))
}

/// Reads critical sites, which are like [`zones`] but may also be points.
pub fn sites(path: &Path) -> Result<Vec<(Name, Area)>, ReadError> {
    read(path, true).map_err(|cause| cause.in_file(path))
}

fn read(path: &Path, with_points: bool) -> Result<Vec<(Name, Area)>, Cause> {
    let mut zones = Vec::new();
    features(path, |line, feature| {
        let number = zones.len() + 1;
        let zone = match feature {
            Ok(feature) => zone(&feature, with_points).map_err(|fault| format!("feature {number} {fault}")),
            Err(Fault::Bad(reason) | Fault::Fatal(reason)) => {
                Err(format!("{reason}; give features with the property `name`"))
            }
            Err(_) => return Ok(()),
        };
        zones.push(zone.map_err(|reason| Cause::Line { line, reason })?);
        Ok(())
    })?;
    Ok(zones)
}

fn zone(feature: &Feature, with_points: bool) -> Result<(Name, Area), String> {
    let name = member(&feature.properties, &["name"]);
    let name = Name::new(name.ok_or("has no name; give it the property `name`")?);
    let area = match feature.geometry.as_ref().map(|geometry| &geometry.value) {
        Some(GeometryValue::Polygon { coordinates }) => polygons(std::slice::from_ref(coordinates)),
        Some(GeometryValue::MultiPolygon { coordinates }) => polygons(coordinates),
        Some(GeometryValue::Point { coordinates }) if with_points => point(coordinates).map(Area::point),
        _ if with_points => {
            return Err(format!("({}) is no place; make it a Point, Polygon or MultiPolygon", quote(&name)));
        }
        _ => return Err(format!("({}) encloses nothing; make it a Polygon or MultiPolygon", quote(&name))),
    };
    let area = area.map_err(|error| format!("({}): {error}", quote(&name)))?;
    Ok((name, area))
}
