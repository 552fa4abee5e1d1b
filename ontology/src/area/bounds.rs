//! Boxes between two meridians and two parallels.

use super::point::{DEGREE_M, EARTH_RADIUS_M, unwrap_lon};
use super::{Metres, Point};

/// A box between two meridians and two parallels, edges included.
///
/// `west` lies in -180..180 and `east` is never less than it, so `east` exceeds 180 exactly when the box
/// crosses the antimeridian.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Bounds {
    west: f64,
    south: f64,
    east: f64,
    north: f64,
}

impl Bounds {
    /// The box from one corner eastwards to the other. It crosses the antimeridian if it has to.
    pub fn new(south_west: Point, north_east: Point) -> Self {
        let (west, east) = (south_west.lon(), north_east.lon());
        let east = if east < west { east + 360.0 } else { east };
        let (a, b) = (south_west.lat(), north_east.lat());
        Self::from_edges(west, a.min(b), east, a.max(b))
    }

    pub(super) fn from_edges(west: f64, south: f64, east: f64, north: f64) -> Self {
        let (south, north) = (south.max(-90.0), north.min(90.0));
        if east - west >= 360.0 {
            return Self { west: -180.0, south, east: 180.0, north };
        }
        let turns =
            if (-180.0..179.0).contains(&west) { 0.0 } else { 360.0 * ((west + 180.0) / 360.0).floor() };
        Self { west: west - turns, south, east: east - turns, north }
    }

    /// The western edge, from -180 to 180.
    pub fn west(&self) -> f64 {
        self.west
    }

    /// The southern edge.
    pub fn south(&self) -> f64 {
        self.south
    }

    /// The eastern edge; beyond 180 if the box crosses the antimeridian.
    pub fn east(&self) -> f64 {
        self.east
    }

    /// The northern edge.
    pub fn north(&self) -> f64 {
        self.north
    }

    /// The middle.
    pub fn centre(&self) -> Point {
        Point::wrapping(self.south.midpoint(self.north), self.mid_lon())
    }

    /// The extent from west to east, through the middle.
    pub fn width(&self) -> Metres {
        Metres((self.east - self.west) * DEGREE_M * self.south.midpoint(self.north).to_radians().cos())
    }

    /// The extent from south to north.
    pub fn height(&self) -> Metres {
        Metres((self.north - self.south) * DEGREE_M)
    }

    /// The surface in square kilometres.
    pub fn area_km2(&self) -> f64 {
        let band = self.north.to_radians().sin() - self.south.to_radians().sin();
        (EARTH_RADIUS_M / 1e3).powi(2) * (self.east - self.west).to_radians() * band
    }

    /// The western and eastern edge, shifted by whole turns so that they lie around the meridian `lon`.
    pub fn edges_near(&self, lon: f64) -> (f64, f64) {
        if self.circles_the_earth() {
            return (lon - 180.0, lon + 180.0);
        } else if (self.mid_lon() - lon).abs() <= 180.0 {
            return (self.west, self.east);
        }
        let shift = 360.0 * ((unwrap_lon(self.mid_lon(), lon) - self.mid_lon()) / 360.0).round();
        (self.west + shift, self.east + shift)
    }

    /// Whether the two have a point in common.
    pub fn intersects(&self, other: &Self) -> bool {
        self.south <= other.north && other.south <= self.north && {
            let (west, east) = other.edges_near(self.mid_lon());
            self.west <= east && west <= self.east
        }
    }

    /// Whether all of `other` lies inside.
    pub fn contains(&self, other: &Self) -> bool {
        let (west, east) = other.edges_near(self.mid_lon());
        let spans = self.circles_the_earth() || (self.west <= west && east <= self.east);
        spans && self.south <= other.south && other.north <= self.north
    }

    /// The part that the two have in common.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let (west, east) = other.edges_near(self.mid_lon());
        let (south, north) = (self.south.max(other.south), self.north.min(other.north));
        let (west, east) = if self.circles_the_earth() {
            (other.west, other.east)
        } else {
            (west.max(self.west), east.min(self.east))
        };
        self.intersects(other).then(|| Self::from_edges(west, south, east, north))
    }

    /// The smallest box around both.
    pub fn union(&self, other: &Self) -> Self {
        let (west, east) = other.edges_near(self.mid_lon());
        let (south, north) = (self.south.min(other.south), self.north.max(other.north));
        if other.circles_the_earth() {
            return Self { south, north, ..*other };
        }
        Self::from_edges(west.min(self.west), south, east.max(self.east), north)
    }

    /// The smallest box that holds everything within `margin` of this one.
    pub fn padded(&self, margin: Metres) -> Self {
        let angle = margin.0.max(0.0) / EARTH_RADIUS_M;
        let (south, north) = (self.south - angle.to_degrees(), self.north + angle.to_degrees());
        let sideways = if south <= -90.0 || north >= 90.0 {
            180.0
        } else {
            let poleward = self.south.abs().max(self.north.abs()).to_radians();
            (angle.sin() / poleward.cos()).min(1.0).asin().to_degrees()
        };
        Self::from_edges(self.west - sideways, south, self.east + sideways, north)
    }

    /// The box itself, or its two halves if it crosses the antimeridian. No part's `east` exceeds 180.
    pub fn parts(&self) -> impl Iterator<Item = Self> + use<> {
        let beyond = (self.east > 180.0).then(|| Self { west: -180.0, east: self.east - 360.0, ..*self });
        std::iter::once(Self { east: self.east.min(180.0), ..*self }).chain(beyond)
    }

    /// Such a box has no western or eastern edge: the ones it stores are only where it was cut open.
    fn circles_the_earth(&self) -> bool {
        self.east - self.west >= 360.0
    }

    fn mid_lon(&self) -> f64 {
        self.west.midpoint(self.east)
    }
}

impl From<Point> for Bounds {
    fn from(point: Point) -> Self {
        Self::from_edges(point.lon(), point.lat(), point.lon(), point.lat())
    }
}
