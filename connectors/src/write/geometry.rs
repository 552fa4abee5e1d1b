//! Areas as RFC 7946 wants them: no circles, rings closed and wound by the right-hand rule, and cut at the
//! antimeridian.

use std::f64::consts::TAU;

use roundtable_ontology::{Area, Metres, Point, Shape};
use schemars::JsonSchema;
use serde::Serialize;

use super::rounded;

/// Keeps the polygon within half a percent of the circle's radius.
const CIRCLE_CORNERS: u32 = 32;
/// About ten centimetres, as RFC 7946 suggests.
const DECIMALS: i32 = 6;

/// Longitude and latitude.
type Position = [f64; 2];
type Ring = Vec<Position>;

/// A GeoJSON geometry.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "type")]
pub(super) enum Geometry {
    MultiPoint {
        coordinates: Vec<Position>,
    },
    Polygon {
        coordinates: Vec<Ring>,
    },
    MultiPolygon {
        coordinates: Vec<Vec<Ring>>,
    },
    #[serde(rename = "GeometryCollection")]
    Collection {
        geometries: Vec<Geometry>,
    },
}

impl Geometry {
    pub(super) fn of_one(area: &Area) -> Option<Self> {
        Self::of(std::slice::from_ref(area))
    }

    /// One geometry for all the areas, unless there are none.
    pub(super) fn of(areas: &[Area]) -> Option<Self> {
        let (mut points, mut polygons) = (Vec::new(), Vec::new());
        for area in areas {
            match area.shape() {
                Shape::Point(point) => points.push(round([point.lon(), point.lat()])),
                Shape::Circle(centre, radius) => polygons.extend(cut(&[circle(*centre, *radius)])),
                Shape::Polygons(parts) => polygons.extend(parts.iter().flat_map(|rings| cut(rings))),
            }
        }
        let points = (!points.is_empty()).then_some(Self::MultiPoint { coordinates: points });
        let polygons = match polygons.len() {
            0 | 1 => polygons.pop().map(|coordinates| Self::Polygon { coordinates }),
            _ => Some(Self::MultiPolygon { coordinates: polygons }),
        };
        match (points, polygons) {
            (Some(points), Some(polygons)) => Some(Self::Collection { geometries: vec![points, polygons] }),
            (points, polygons) => points.or(polygons),
        }
    }
}

fn circle(centre: Point, radius: Metres) -> Vec<Point> {
    let corner = |corner| {
        let (north, east) = (TAU * f64::from(corner) / f64::from(CIRCLE_CORNERS)).sin_cos();
        centre.offset(radius * east, radius * north)
    };
    (0..CIRCLE_CORNERS).map(corner).collect()
}

/// The polygon, or its parts on either side of the antimeridian.
pub(super) fn cut(rings: &[Vec<Point>]) -> Vec<Vec<Ring>> {
    let near = rings.iter().flatten().next().map_or(0.0, |corner| corner.lon());
    let rings: Vec<Ring> = rings.iter().map(|ring| unwrapped(ring, near)).collect();
    let part = |turn: f64| {
        let mut rings = rings.iter().map(|ring| {
            let turned = ring.iter().map(|&[lon, lat]| [lon + turn, lat]).collect::<Ring>();
            // A ring that only touches this side of the antimeridian has no part here.
            let reaches = turn == 0.0 || turned.iter().any(|[lon, _]| lon.abs() < 180.0);
            reaches.then(|| clipped(&clipped(&turned, 180.0), -180.0)).filter(|ring| ring.len() >= 4)
        });
        let outer = wound(rings.next()??, true);
        Some(std::iter::once(outer).chain(rings.flatten().map(|hole| wound(hole, false))).collect())
    };
    [0.0, -360.0, 360.0].into_iter().filter_map(part).collect()
}

/// The closed ring, with longitudes that run on past 180 degrees instead of jumping.
fn unwrapped(corners: &[Point], near: f64) -> Ring {
    let closing = corners.first().filter(|&first| Some(first) != corners.last());
    let positions = corners.iter().chain(closing).scan(near, |previous, corner| {
        let step = corner.lon() - *previous;
        *previous = corner.lon() - if step.abs() > 180.0 { 360.0 * (step / 360.0).round() } else { 0.0 };
        Some([*previous, corner.lat()])
    });
    let mut ring: Ring = positions.collect();
    if let [first @ [start, lat], .., [end, _]] = ring[..]
        && (end - start).abs() > 180.0
    {
        // It went once round the Earth, so it encloses a pole.
        let pole = 90f64.copysign(lat);
        ring.extend([[end, pole], [start, pole], first]);
    }
    ring
}

/// The part of a closed ring that is not beyond `limit`, which is 180 or -180 (Sutherland and Hodgman).
fn clipped(ring: &[Position], limit: f64) -> Ring {
    let beyond = |lon: f64| lon / limit > 1.0;
    let mut kept = Ring::new();
    for &[from @ [from_lon, from_lat], [to_lon, to_lat]] in ring.array_windows() {
        if !beyond(from_lon) {
            kept.push(from);
        }
        if beyond(from_lon) != beyond(to_lon) {
            kept.push([limit, from_lat + (to_lat - from_lat) * (limit - from_lon) / (to_lon - from_lon)]);
        }
    }
    kept.extend(kept.first().copied());
    kept
}

fn wound(mut ring: Ring, anticlockwise: bool) -> Ring {
    let area: f64 = ring.array_windows().map(|[[x0, y0], [x1, y1]]| (x0 - x1) * (y0 + y1)).sum();
    if (area >= 0.0) != anticlockwise {
        ring.reverse();
    }
    ring.into_iter().map(round).collect()
}

pub(super) fn round(position: Position) -> Position {
    position.map(|degrees| rounded(degrees, DECIMALS))
}
