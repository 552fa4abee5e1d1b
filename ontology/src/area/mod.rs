//! Places: points, circles and polygons, measured in metres at any latitude and across the antimeridian.

mod bounds;
pub(crate) mod geojson;
mod grow;
mod index;
mod plane;
mod point;
mod polygon;
mod relation;

use std::f64::consts::PI;
use std::sync::Arc;

pub use bounds::Bounds;
pub use index::BoundsIndex;
pub use point::{Metres, Point};
use polygon::Polygon;
pub use relation::AreaRelation;

/// Coordinates that describe no place on the Earth.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AreaError {
    /// Beyond a pole, or not a number.
    #[error("latitude {0} is not between -90 and 90")]
    Latitude(f64),
    /// Beyond the antimeridian, or not a number.
    #[error("longitude {0} is not between -180 and 180")]
    Longitude(f64),
    /// Negative, larger than the Earth, or not a number.
    #[error("a radius of {0} m is not between 0 and 20,000 km")]
    Radius(f64),
    /// A ring encloses nothing.
    #[error("a polygon needs at least three corners")]
    TooFewCorners,
}

/// What an [`Area`] was made from.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// One position.
    Point(Point),
    /// All within a distance of a centre.
    Circle(Point, Metres),
    /// Polygons, each an outer ring followed by its holes. Every ring ends where it starts.
    Polygons(Vec<Vec<Vec<Point>>>),
}

/// A place. Cloning it is cheap. It is serialised as a GeoJSON geometry, a circle as a point with `radius_m`.
#[derive(Clone, Debug, PartialEq)]
pub struct Area(Arc<Prepared>);

#[derive(Debug, PartialEq)]
struct Prepared {
    bounds: Bounds,
    shape: Shape,
    polygons: Vec<Polygon>,
}

impl Area {
    /// One position.
    pub fn point(point: Point) -> Self {
        Self(Arc::new(Prepared { bounds: point.into(), shape: Shape::Point(point), polygons: Vec::new() }))
    }

    /// All within `radius` of `centre`. A radius of zero gives a point.
    pub fn circle(centre: Point, radius: Metres) -> Result<Self, AreaError> {
        if !(0.0..=2e7).contains(&radius.0) {
            return Err(AreaError::Radius(radius.0));
        } else if radius.0 == 0.0 {
            return Ok(Self::point(centre));
        }
        let bounds = Bounds::from(centre).padded(radius);
        Ok(Self(Arc::new(Prepared { bounds, shape: Shape::Circle(centre, radius), polygons: Vec::new() })))
    }

    /// A polygon without holes. The ring may be left open and may run either way.
    pub fn polygon(ring: Vec<Point>) -> Result<Self, AreaError> {
        Self::polygons(vec![vec![ring]])
    }

    /// One or more polygons, each an outer ring followed by its holes.
    pub fn polygons(mut parts: Vec<Vec<Vec<Point>>>) -> Result<Self, AreaError> {
        for ring in parts.iter_mut().flatten().filter(|ring| ring.first() != ring.last()) {
            ring.push(ring[0]);
        }
        let polygons = parts.iter().map(|rings| Polygon::new(rings)).collect::<Result<Vec<_>, _>>()?;
        let bounds = polygons.iter().map(|polygon| polygon.bounds).reduce(|a, b| a.union(&b));
        let bounds = bounds.ok_or(AreaError::TooFewCorners)?;
        Ok(Self(Arc::new(Prepared { bounds, shape: Shape::Polygons(parts), polygons })))
    }

    /// What it was made from.
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// How many positions it is made of.
    pub fn vertices(&self) -> usize {
        match self.shape() {
            Shape::Point(_) | Shape::Circle(..) => 1,
            Shape::Polygons(parts) => parts.iter().flatten().map(Vec::len).sum(),
        }
    }

    /// The smallest box around it.
    pub fn bounds(&self) -> &Bounds {
        &self.0.bounds
    }

    /// The point, the circle's centre, or the middle of the polygons' box.
    pub fn centre(&self) -> Point {
        self.disc().map_or_else(|| self.bounds().centre(), |(centre, _)| centre)
    }

    /// The surface in square kilometres.
    pub fn area_km2(&self) -> f64 {
        let square_metres = match self.disc() {
            Some((_, radius)) => {
                let earth = point::EARTH_RADIUS_M;
                PI * (2.0 * earth * (radius.0 / earth / 2.0).sin()).powi(2)
            }
            None => self.0.polygons.iter().map(Polygon::area_m2).sum(),
        };
        square_metres / 1e6
    }

    /// Whether the point lies inside or on the edge.
    pub fn contains(&self, point: Point) -> bool {
        match self.disc() {
            Some((centre, radius)) => centre.distance(point) <= radius,
            None => self.0.polygons.iter().any(|polygon| polygon.contains(point)),
        }
    }

    /// Whether the two have a point in common.
    pub fn intersects(&self, other: &Self) -> bool {
        if self.disc().is_some() || other.disc().is_some() {
            return self.bounds().intersects(other.bounds()) && self.distance(other).0 == 0.0;
        }
        self.0.polygons.iter().any(|a| other.0.polygons.iter().any(|b| a.intersects(b)))
    }

    /// The shortest way from one to the other; zero if they meet.
    pub fn distance(&self, other: &Self) -> Metres {
        let shortest = match (self.disc(), other.disc()) {
            (Some((centre, radius)), _) => other.distance_to(centre) - radius.0,
            (None, Some(_)) => return other.distance(self),
            (None, None) if self.intersects(other) => 0.0,
            (None, None) => self.outline_distance(other).min(other.outline_distance(self)),
        };
        Metres(shortest.max(0.0))
    }

    fn outline_distance(&self, other: &Self) -> f64 {
        let outline = self.0.polygons.iter().flat_map(Polygon::outline);
        outline.map(|point| other.distance_to(point)).fold(f64::INFINITY, f64::min)
    }

    fn distance_to(&self, point: Point) -> f64 {
        match self.disc() {
            Some((centre, radius)) => centre.distance(point).0 - radius.0,
            None => {
                self.0.polygons.iter().map(|part| part.distance_to(point).0).fold(f64::INFINITY, f64::min)
            }
        }
    }

    /// The centre and radius, unless it is made of polygons.
    fn disc(&self) -> Option<(Point, Metres)> {
        match self.0.shape {
            Shape::Point(point) => Some((point, Metres(0.0))),
            Shape::Circle(centre, radius) => Some((centre, radius)),
            Shape::Polygons(_) => None,
        }
    }
}

/// The box as a polygon, or as two that meet at the antimeridian, the way RFC 7946 asks.
impl From<Bounds> for Area {
    fn from(bounds: Bounds) -> Self {
        let ring = |part: Bounds| {
            // An edge takes the short way round, so a wide box needs a corner halfway along.
            let wide = part.east() - part.west() > 180.0;
            let lons =
                [Some(part.west()), wide.then(|| part.west().midpoint(part.east())), Some(part.east())];
            let south = lons.into_iter().flatten().map(|lon| Point::wrapping(part.south(), lon));
            let north = lons.into_iter().flatten().rev().map(|lon| Point::wrapping(part.north(), lon));
            south.chain(north).chain([Point::wrapping(part.south(), part.west())]).collect()
        };
        let parts: Vec<Vec<Vec<Point>>> = bounds.parts().map(|part| vec![ring(part)]).collect();
        let polygons = parts.iter().filter_map(|rings| Polygon::new(rings).ok()).collect();
        Self(Arc::new(Prepared { bounds, shape: Shape::Polygons(parts), polygons }))
    }
}
