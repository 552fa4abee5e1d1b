//! Named parts of the map, from GeoJSON.

use std::path::Path;

use geojson::{Feature, GeoJson, GeometryValue};
use roundtable_ontology::{Area, Name};

use super::error::{Cause, quote};
use super::geometry::{point, polygons};
use super::sensors::read_geojson_text;
use super::{ReadError, text};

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
    let features = match serde_json::from_str(&read_geojson_text(path)?) {
        Ok(GeoJson::FeatureCollection(collection)) => collection.features,
        Ok(GeoJson::Feature(feature)) => vec![feature],
        Ok(GeoJson::Geometry(_)) => {
            return Err(Cause::Malformed(
                "this is a bare geometry; give features with the property `name`".into(),
            ));
        }
        Err(error) => return Err(Cause::Malformed(format!("not valid GeoJSON: {error}"))),
    };
    let zones = features.iter().zip(1..).map(|(feature, number)| {
        zone(feature, with_points).map_err(|fault| Cause::Malformed(format!("feature {number} {fault}")))
    });
    zones.collect()
}

fn zone(feature: &Feature, with_points: bool) -> Result<(Name, Area), String> {
    let name = feature.property("name").and_then(text::scalar).map(|name| Name::new(name.trim()));
    let name = name.filter(|name| !name.is_empty()).ok_or("has no name; give it the property `name`")?;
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
