//! What truth and reports have in common: GeoJSON features of which only the box matters.

use geojson::{Geometry, GeometryValue, Position};
use roundtable_ontology::{Area, Bounds, Point, Shape};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Why a file of known or reported incidents cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DatasetError {
    /// It is not JSON, or not the collection that was expected.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// The scored period runs backwards.
    #[error("`scored_to` lies before `scored_from`")]
    Backwards,
    /// One incident is faulty.
    #[error("feature {number}: {cause}")]
    Feature {
        /// Its place in the file, from 1.
        number: usize,
        /// What is wrong with it.
        cause: Fault,
    },
}

type Fault = Box<dyn std::error::Error + Send + Sync>;

#[derive(Deserialize)]
struct Feature<P> {
    geometry: Geometry,
    properties: P,
}

/// Builds something from each feature's box and properties.
pub(super) fn read_features<P: DeserializeOwned, T>(
    features: Vec<Value>,
    build: impl Fn(Bounds, P) -> Result<T, Fault>,
) -> Result<Vec<T>, DatasetError> {
    let read = |feature| {
        let Feature { geometry, properties } = serde_json::from_value(feature)?;
        build(bounds(&geometry)?, properties)
    };
    let numbered = features.into_iter().zip(1..);
    numbered
        .map(|(feature, number)| read(feature).map_err(|cause| DatasetError::Feature { number, cause }))
        .collect()
}

/// The box as a polygon, or as two if it crosses the antimeridian.
pub(super) fn geometry(bounds: Bounds) -> Geometry {
    let ring = |ring: &Vec<Point>| ring.iter().map(|point| [point.lon(), point.lat()].into()).collect();
    let polygons = match Area::from(bounds).shape() {
        Shape::Polygons(parts) => parts.iter().map(|rings| rings.iter().map(ring).collect()).collect(),
        Shape::Point(_) | Shape::Circle(..) => Vec::new(),
    };
    Geometry::new(match <[_; 1]>::try_from(polygons) {
        Ok([coordinates]) => GeometryValue::Polygon { coordinates },
        Err(coordinates) => GeometryValue::MultiPolygon { coordinates },
    })
}

/// The box around all positions, the short way round the Earth.
fn bounds(geometry: &Geometry) -> Result<Bounds, Fault> {
    let corners = positions(geometry).into_iter().map(point).collect::<Result<Vec<_>, _>>()?;
    Ok(corners.into_iter().map(Bounds::from).reduce(|a, b| a.union(&b)).ok_or("its geometry is empty")?)
}

fn positions(geometry: &Geometry) -> Vec<&Position> {
    use GeometryValue as Is;
    match &geometry.value {
        Is::Point { coordinates } => vec![coordinates],
        Is::MultiPoint { coordinates } | Is::LineString { coordinates } => coordinates.iter().collect(),
        Is::MultiLineString { coordinates } | Is::Polygon { coordinates } => {
            coordinates.iter().flatten().collect()
        }
        Is::MultiPolygon { coordinates } => coordinates.iter().flatten().flatten().collect(),
        Is::GeometryCollection { geometries } => geometries.iter().flat_map(positions).collect(),
    }
}

/// Some programs cross the antimeridian by counting on past 180 degrees, so one more turn is allowed.
fn point(position: &Position) -> Result<Point, Fault> {
    match *position.as_slice() {
        [lon, lat, ..] if lon.abs() <= 360.0 && lat.abs() <= 90.0 => Ok(Point::wrapping(lat, lon)),
        ref numbers => Err(format!("{numbers:?} is not a longitude and a latitude").into()),
    }
}
