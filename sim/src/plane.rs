//! The flat map on which a city is simulated. Only its output is put on the round Earth.

use std::f64::consts::TAU;

use roundtable_ontology::{Bounds, Metres, Point};

use crate::dice::Dice;

/// Five decimals of a degree are about a metre, which is as much as real feeds give.
const STEPS_PER_DEGREE: f64 = 1e5;

/// A place, in metres east and north of the city's centre.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spot {
    pub(crate) east: f64,
    pub(crate) north: f64,
}

impl Spot {
    pub(crate) fn distance(self, other: Self) -> f64 {
        ((self.east - other.east).powi(2) + (self.north - other.north).powi(2)).sqrt()
    }

    pub(crate) fn distance_from_centre(self) -> f64 {
        self.distance(Self::default())
    }

    /// The spot so many metres away, at a heading in radians clockwise from north.
    pub(crate) fn moved(self, heading: f64, metres: f64) -> Self {
        let (east, north) = heading.sin_cos();
        Self { east: self.east + east * metres, north: self.north + north * metres }
    }

    pub(crate) fn heading_to(self, other: Self) -> f64 {
        (other.east - self.east).atan2(other.north - self.north)
    }

    /// The spot that lies this share of the way to `other`.
    pub(crate) fn towards(self, other: Self, share: f64) -> Self {
        Self {
            east: self.east + (other.east - self.east) * share,
            north: self.north + (other.north - self.north) * share,
        }
    }

    /// Any spot within `radius` metres.
    pub(crate) fn scattered(self, radius: f64, dice: &mut Dice) -> Self {
        self.moved(dice.uniform([0.0, TAU]), radius * dice.uniform([0.0, 1.0]).sqrt())
    }

    /// Where this is in a city around `centre`.
    pub(crate) fn on_earth(self, centre: Point) -> Point {
        let exact = centre.offset(Metres(self.east), Metres(self.north));
        let round = |degrees: f64| (degrees * STEPS_PER_DEGREE).round() / STEPS_PER_DEGREE;
        Point::wrapping(round(exact.lat()), round(exact.lon()))
    }
}

/// All within `radius` metres of a line: a disc around a stadium, or a strip along a street or a river.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    pub(crate) from: Spot,
    pub(crate) to: Spot,
    pub(crate) radius: f64,
}

impl Patch {
    pub(crate) fn middle(&self) -> Spot {
        self.from.towards(self.to, 0.5)
    }

    /// The radius of the smallest disc around it.
    pub(crate) fn extent(&self) -> f64 {
        self.from.distance(self.to) / 2.0 + self.radius
    }

    /// How many metres beyond the edge the spot lies; zero inside.
    pub(crate) fn distance(&self, spot: Spot) -> f64 {
        let (east, north) = (self.to.east - self.from.east, self.to.north - self.from.north);
        let along = (spot.east - self.from.east) * east + (spot.north - self.from.north) * north;
        let share = (along / (east * east + north * north).max(f64::EPSILON)).clamp(0.0, 1.0);
        (self.from.towards(self.to, share).distance(spot) - self.radius).max(0.0)
    }

    /// The same shape, scaled around its middle.
    pub(crate) fn scaled(&self, factor: f64) -> Self {
        let middle = self.middle();
        Self {
            from: middle.towards(self.from, factor),
            to: middle.towards(self.to, factor),
            radius: self.radius * factor,
        }
    }

    pub(crate) fn any_spot(&self, dice: &mut Dice) -> Spot {
        self.from.towards(self.to, dice.uniform([0.0, 1.0])).scattered(self.radius, dice)
    }

    /// Its box in a city around `centre`.
    pub(crate) fn bounds(&self, centre: Point) -> Bounds {
        Bounds::from(self.from.on_earth(centre))
            .union(&self.to.on_earth(centre).into())
            .padded(Metres(self.radius))
    }
}
