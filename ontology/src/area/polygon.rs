//! Polygons on a round Earth.
//!
//! As in GeoJSON, an edge is straight in longitude and latitude. It takes the short way round, so a ring may
//! cross the antimeridian or circle a pole. Inside, longitudes are unwrapped to run on without a jump, which
//! lets `geo`'s plane algorithms answer all that needs no metres.

use geo::{BoundingRect, ChamberlainDuquetteArea, Coord, Intersects, LineString, Translate};

use super::point::unwrap_lon;
use super::{AreaError, Bounds, Metres, Point};

/// Edges are measured in pieces of at most this many degrees, over which straight in degrees and straight on
/// the ground differ by about a metre.
const PIECE_DEGREES: f64 = 0.05;

#[derive(Debug, PartialEq)]
pub(super) struct Polygon {
    pub(super) plane: geo::Polygon,
    pub(super) bounds: Bounds,
}

impl Polygon {
    /// From an outer ring and its holes.
    pub(super) fn new(rings: &[Vec<Point>]) -> Result<Self, AreaError> {
        let (outer, holes) = rings.split_first().ok_or(AreaError::TooFewCorners)?;
        let outer = unwrap_ring(outer, None)?;
        let extent = outer.bounding_rect().ok_or(AreaError::TooFewCorners)?;
        let holes = holes.iter().map(|hole| unwrap_ring(hole, Some(extent.center().x)));
        Ok(Self {
            plane: geo::Polygon::new(outer, holes.collect::<Result<_, _>>()?),
            bounds: Bounds::from_edges(extent.min().x, extent.min().y, extent.max().x, extent.max().y),
        })
    }

    pub(super) fn area_m2(&self) -> f64 {
        self.plane.chamberlain_duquette_unsigned_area()
    }

    pub(super) fn contains(&self, point: Point) -> bool {
        let turned = |turn: f64| Coord { x: point.lon() + turn, y: point.lat() };
        [0.0, 360.0, -360.0].into_iter().any(|turn| self.plane.intersects(&turned(turn)))
    }

    pub(super) fn intersects(&self, other: &Self) -> bool {
        self.bounds.intersects(&other.bounds)
            && [0.0, 360.0, -360.0]
                .into_iter()
                .any(|turn| self.plane.intersects(&other.plane.translate(turn, 0.0)))
    }

    /// Points along every ring, no further apart than [`PIECE_DEGREES`].
    pub(super) fn outline(&self) -> impl Iterator<Item = Point> {
        self.pieces().map(|(start, _)| start)
    }

    pub(super) fn distance_to(&self, point: Point) -> Metres {
        if self.contains(point) {
            return Metres(0.0);
        }
        distance_to_pieces(point, self.pieces())
    }

    fn pieces(&self) -> impl Iterator<Item = (Point, Point)> {
        rings(&self.plane).flat_map(pieces)
    }
}

/// The outer ring, then the holes.
pub(super) fn rings(polygon: &geo::Polygon) -> impl Iterator<Item = &LineString> {
    std::iter::once(polygon.exterior()).chain(polygon.interiors())
}

/// A ring in degrees, cut into pieces no longer than [`PIECE_DEGREES`].
pub(super) fn pieces(ring: &LineString) -> impl Iterator<Item = (Point, Point)> {
    ring.lines().flat_map(|edge| {
        let count = (edge.dx().hypot(edge.dy()) / PIECE_DEGREES).ceil().max(1.0);
        let along = move |piece: usize| {
            let corner = edge.start + edge.delta() * (piece as f64 / count);
            Point::wrapping(corner.y, corner.x)
        };
        (0..count as usize).map(move |piece| (along(piece), along(piece + 1)))
    })
}

/// The distance to the nearest of some [`pieces`].
pub(super) fn distance_to_pieces(point: Point, pieces: impl Iterator<Item = (Point, Point)>) -> Metres {
    // On a map centred on the point, distances from the centre are true.
    let project = |corner| {
        let (east, north) = point.offset_to(corner);
        Coord { x: east.0, y: north.0 }
    };
    let distances = pieces.map(|(a, b)| {
        let piece = geo::Line::new(project(a), project(b));
        // Near the antipode that map tears a short piece wide open.
        let torn = piece.dx().hypot(piece.dy()) > 2.0 * a.distance(b).0;
        if torn {
            point.distance(a).0
        } else {
            geo::Distance::distance(&geo::Euclidean, Coord::zero(), &piece)
        }
    });
    Metres(distances.fold(f64::INFINITY, f64::min))
}

fn unwrap_ring(ring: &[Point], near: Option<f64>) -> Result<LineString, AreaError> {
    let closed = ring.first() == ring.last();
    if ring.len() < 3 + usize::from(closed) {
        return Err(AreaError::TooFewCorners);
    }
    let mut corners: Vec<Coord> = Vec::with_capacity(ring.len() + 4);
    let mut previous = near.unwrap_or(ring[0].lon());
    for point in ring.iter().chain((!closed).then_some(&ring[0])) {
        previous = unwrap_lon(point.lon(), previous);
        corners.push(Coord { x: previous, y: point.lat() });
    }
    let first = corners[0];
    if (previous - first.x).abs() > 180.0 {
        // The ring went once round the Earth: it encloses the nearer pole.
        let pole = 90f64.copysign(ring.iter().map(|point| point.lat()).sum());
        corners.extend([Coord { x: previous, y: pole }, Coord { x: first.x, y: pole }, first]);
    }
    Ok(LineString::new(corners))
}
