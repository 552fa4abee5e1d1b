//! Where Twitter and X say that a post was written.

use roundtable_ontology::{Bounds, Metres, Point};

/// A shop or a station comes as a box with no extent, and whoever names it is only near it.
const MIN_PLACE_RADIUS: Metres = Metres(100.0);

/// A centre, and how far from it the post may have been written.
pub(super) type Position = (Point, Metres);

/// A device's own position. One with no fix gives 0, 0.
pub(super) fn exact(lat: f64, lon: f64) -> Option<Position> {
    Point::from_lat_lon(lat, lon).ok().filter(|_| (lat, lon) != (0.0, 0.0)).map(|point| (point, Metres(0.0)))
}

/// The circle around a place's box.
pub(super) fn around([west, south, east, north]: [f64; 4]) -> Option<Position> {
    let corners = [Point::from_lat_lon(south, west).ok()?, Point::from_lat_lon(north, east).ok()?];
    let centre = Bounds::new(corners[0], corners[1]).centre();
    Some((
        centre,
        corners.map(|corner| centre.distance(corner)).into_iter().fold(MIN_PLACE_RADIUS, Metres::max),
    ))
}
