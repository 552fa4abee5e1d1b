//! GeoJSON coordinates as places, for files of sensors and of zones.

use geojson::Position;
use roundtable_ontology::{Area, AreaError, Point};

pub(super) fn polygons(parts: &[Vec<Vec<Position>>]) -> Result<Area, AreaError> {
    let rings =
        |part: &Vec<Vec<Position>>| part.iter().map(|ring| ring.iter().map(point).collect()).collect();
    Area::polygons(parts.iter().map(rings).collect::<Result<_, _>>()?)
}

pub(super) fn point(position: &Position) -> Result<Point, AreaError> {
    let axis = |index| position.as_slice().get(index).copied().unwrap_or(f64::NAN);
    Point::from_lat_lon(axis(1), axis(0))
}
