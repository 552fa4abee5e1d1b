//! A range of usual values, the way settings state a distribution.

use serde::Deserialize;

/// The usual values of a positive quantity, written `[low, high]` in settings.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "[f64; 2]")]
pub struct Range {
    low: f64,
    high: f64,
}

impl Range {
    /// The range, if `0 <= low < high` and both are finite.
    pub fn new(low: f64, high: f64) -> Option<Self> {
        (0.0 <= low && low < high && high.is_finite()).then_some(Self { low, high })
    }

    /// The smallest usual value.
    pub fn low(self) -> f64 {
        self.low
    }

    /// The largest usual value.
    pub fn high(self) -> f64 {
        self.high
    }
}

impl TryFrom<[f64; 2]> for Range {
    type Error = String;

    fn try_from([low, high]: [f64; 2]) -> Result<Self, String> {
        Self::new(low, high)
            .ok_or_else(|| format!("[{low}, {high}] is not a range: write [low, high] with 0 <= low < high"))
    }
}
