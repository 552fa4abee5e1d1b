//! Positions on the Earth, and distances between them.

use std::ops::{Add, Mul};

use geo::{Destination, Distance, Haversine};

use super::AreaError;

/// The mean radius of the Earth, which `geo`'s haversine measures use too.
pub(super) const EARTH_RADIUS_M: f64 = 6_371_008.8;
/// The length of one degree of latitude.
pub(super) const DEGREE_M: f64 = EARTH_RADIUS_M * std::f64::consts::PI / 180.0;

/// A distance on the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize)]
pub struct Metres(pub f64);

impl Metres {
    /// The longer of the two.
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// The shorter of the two.
    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
}

impl Add for Metres {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Mul<f64> for Metres {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

/// A position in WGS 84 degrees.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Point {
    lat: f64,
    lon: f64,
}

impl Point {
    /// The position, if it is on the Earth.
    pub fn from_lat_lon(lat: f64, lon: f64) -> Result<Self, AreaError> {
        if !(-90.0..=90.0).contains(&lat) {
            Err(AreaError::Latitude(lat))
        } else if !(-180.0..=180.0).contains(&lon) {
            Err(AreaError::Longitude(lon))
        } else {
            Ok(Self { lat, lon })
        }
    }

    /// The position of computed, finite coordinates, whose longitude may have run past the antimeridian.
    pub fn wrapping(lat: f64, lon: f64) -> Self {
        Self { lat: lat.clamp(-90.0, 90.0), lon: unwrap_lon(lon, 0.0) }
    }

    /// Whether it is at 0,0 or next to it, which is what a receiver reports that has no fix.
    pub fn is_null_island(self) -> bool {
        self.lat.abs() < 0.01 && self.lon.abs() < 0.01
    }

    /// Degrees north.
    pub fn lat(self) -> f64 {
        self.lat
    }

    /// Degrees east, from -180 to 180.
    pub fn lon(self) -> f64 {
        self.lon
    }

    /// The great-circle distance.
    pub fn distance(self, other: Self) -> Metres {
        Metres(Haversine.distance(self.to_geo(), other.to_geo()))
    }

    /// Whether the [`distance`](Self::distance) is at most `limit`, which mostly shows without trigonometry.
    pub fn is_within(self, limit: Metres, other: Self) -> bool {
        /// Far more than the rounding of either way to measure.
        const DOUBT_M: f64 = 1.0;

        // The distance is at least that between their parallels, and at most that and the way along one of them.
        let (north, east) = ((self.lat - other.lat).abs(), (self.lon - other.lon).abs());
        north * DEGREE_M <= limit.0 + DOUBT_M
            && ((north + east) * DEGREE_M < limit.0 - DOUBT_M || self.distance(other) <= limit)
    }

    /// The point so far to the east and north, on a map centred here that keeps distances and bearings.
    pub fn offset(self, east: Metres, north: Metres) -> Self {
        let bearing = east.0.atan2(north.0).to_degrees();
        let moved = Haversine.destination(self.to_geo(), bearing, east.0.hypot(north.0));
        Self::wrapping(moved.y(), moved.x())
    }

    /// How far `other` lies to the east and north: the inverse of [`offset`](Self::offset).
    pub fn offset_to(self, other: Self) -> (Metres, Metres) {
        let bearing = geo::Bearing::bearing(&Haversine, self.to_geo(), other.to_geo());
        let (east, north) = bearing.to_radians().sin_cos();
        let distance = self.distance(other);
        (distance * east, distance * north)
    }

    /// Metres from the Earth's centre along three axes. Nearness there is nearness on the ground, with no
    /// seam at the antimeridian or the poles.
    pub fn cartesian(self) -> [f64; 3] {
        let ((sin_lat, cos_lat), (sin_lon, cos_lon)) =
            (self.lat.to_radians().sin_cos(), self.lon.to_radians().sin_cos());
        [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat].map(|axis| axis * EARTH_RADIUS_M)
    }

    fn to_geo(self) -> geo::Point {
        geo::Point::new(self.lon, self.lat)
    }
}

/// The same meridian as `lon`, written within 180 degrees of `near`.
pub(super) fn unwrap_lon(lon: f64, near: f64) -> f64 {
    if (lon - near).abs() <= 180.0 { lon } else { lon - 360.0 * ((lon - near) / 360.0).round() }
}
