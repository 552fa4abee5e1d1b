//! Gaussians: arithmetic to first order, and comparisons. Any two are taken to be independent.

use std::f64::consts::SQRT_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

/// A Gaussian: a finite value and its finite standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uncertain {
    /// The mean.
    pub value: f64,
    /// The standard deviation; zero if the value is certain.
    pub sd: f64,
}

impl Uncertain {
    #[inline]
    pub(super) fn is_sound(self) -> bool {
        self.value.is_finite() && self.sd.is_finite() && self.sd >= 0.0
    }

    pub(super) fn abs(self) -> Self {
        Self { value: self.value.abs(), ..self }
    }

    /// The slope has no bound near zero, but the root of a deviation does bound the deviation of the root.
    pub(super) fn sqrt(self) -> Self {
        let value = self.value.sqrt();
        Self { value, sd: (self.sd / (2.0 * value)).min(self.sd.sqrt()) }
    }
}

/// P(a < b), which is 0 or 1 if both are certain.
pub(crate) fn chance_less(a: Uncertain, b: Uncertain) -> f64 {
    deviations(a, b).map_or(f64::from(a.value < b.value), |z| libm::erfc(z / SQRT_2) / 2.0)
}

/// How well the two agree: the density of their difference at zero, as a share of its peak. Unlike the overlap
/// of the two densities, this does not vanish when one side is certain.
pub(super) fn chance_equal(a: Uncertain, b: Uncertain) -> f64 {
    deviations(a, b).map_or(f64::from(a.value == b.value), |z| libm::exp(-z * z / 2.0))
}

/// By how many standard deviations `a` exceeds `b`, unless both are certain.
fn deviations(a: Uncertain, b: Uncertain) -> Option<f64> {
    let difference = a - b;
    (difference.sd > 0.0).then(|| difference.value / difference.sd.min(f64::MAX))
}

/// Most values are certain, and need no root taken.
fn combined(a: f64, b: f64) -> f64 {
    if a == 0.0 && b == 0.0 { 0.0 } else { libm::hypot(a, b) }
}

/// A certain value.
impl From<f64> for Uncertain {
    fn from(value: f64) -> Self {
        Self { value, sd: 0.0 }
    }
}

impl Neg for Uncertain {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }
}

impl Add for Uncertain {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, sd: combined(self.sd, other.sd) }
    }
}

impl Sub for Uncertain {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { value: self.value - other.value, sd: combined(self.sd, other.sd) }
    }
}

impl Mul for Uncertain {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { value: self.value * other.value, sd: combined(self.sd * other.value, other.sd * self.value) }
    }
}

impl Div for Uncertain {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        Self { value, sd: combined(self.sd, other.sd * value) / other.value.abs() }
    }
}
