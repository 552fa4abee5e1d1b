//! Watching a sum over agents without hearing its terms (geometric monitoring).
//!
//! Each of N agents keeps a [`Level`] of recent evidence for each [`Patch`] of ground. The core wants to know when,
//! for some label, their sum reaches a threshold. The sums below it form a convex set, so the mean of N points stays
//! inside while each of them does. An agent's *safe zone* is therefore: its level plus its slack is below the Nth part
//! of the threshold, where all slacks add up to zero. Only an agent that leaves its zone speaks. The core then asks the
//! others, and has either found a crossing or hands out new slacks.
//!
//! Levels and slacks fade alike, so a zone holds until there is new evidence, and needs no timer.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Area, Bounds, Name, Point, Span, Timestamp};

/// A patch's height in degrees: about two kilometres.
const HEIGHT: f64 = 0.018;

/// A square of a fixed grid: its row from the equator, and its column from the antimeridian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Patch(i32, i32);

impl Patch {
    /// The one that holds this point.
    pub fn of(point: Point) -> Self {
        let row = (point.lat() / HEIGHT).floor() as i32;
        Self(row, (((point.lon() + 180.0) / width(row)) as i32).min((360.0 / width(row)).round() as i32 - 1))
    }

    /// Its ground.
    pub fn area(self) -> Area {
        let corner = |by: f64| {
            let lon = (f64::from(self.1) + by) * width(self.0) - 180.0;
            Point::wrapping((f64::from(self.0) + by) * HEIGHT, lon.clamp(-180.0, 180.0))
        };
        Bounds::new(corner(0.0), corner(1.0)).into()
    }
}

impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

fn width(row: i32) -> f64 {
    360.0 / (360.0 / HEIGHT * ((f64::from(row) + 0.5) * HEIGHT).to_radians().cos()).round().max(4.0)
}

/// Log-likelihood ratios that fade with time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// When they were this high.
    pub at: Timestamp,
    /// By the names of leaf labels. One that is left out has zero.
    pub labels: BTreeMap<Name, f64>,
}

impl Level {
    /// In this time a level fades to 1/e.
    pub const MEMORY: Span = Span::minutes(30);

    /// Zero for every label.
    pub fn new(at: Timestamp) -> Self {
        Self { at, labels: BTreeMap::new() }
    }

    /// This level and so many `times` another, as of the later one's time.
    pub fn plus(mut self, times: f64, other: &Self) -> Self {
        let at = self.at.max(other.at);
        let fading = |from: Timestamp| (-(at - from).ratio(Self::MEMORY)).exp();
        let (own, theirs) = (fading(self.at), times * fading(other.at));
        self.labels.values_mut().for_each(|ratio| *ratio *= own);
        for (label, ratio) in &other.labels {
            *self.labels.entry(label.clone()).or_default() += theirs * ratio;
        }
        Self { at, ..self }
    }

    /// The highest ratio with its label, unless there is none.
    pub fn highest(&self) -> Option<(&Name, f64)> {
        self.labels.iter().map(|(label, &ratio)| (label, ratio)).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Whether a millionth is left of it at most.
    pub fn has_faded(&self, now: Timestamp) -> bool {
        now - self.at > Self::MEMORY * 14.0
    }
}

/// How an agent's safe zone for one patch differs from the usual.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Zone {
    /// This is added to its level before that is compared.
    Slack(Level),
    /// The sum has crossed. The level is zero, and stays so up to this time.
    RestUntil(Timestamp),
}

impl Zone {
    /// Whether it has become the usual one.
    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        match self {
            Self::Slack(slack) => slack.has_faded(now),
            Self::RestUntil(until) => now > *until,
        }
    }
}

/// What the core tells one agent about the watch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    /// Whom it is for.
    pub agent: Name,
    /// The agent's part of the threshold. With none it has no safe zone, and tells of every change.
    pub limit: Option<f64>,
    /// Whether all earlier zones are void.
    pub afresh: bool,
    /// New zones.
    pub zones: Vec<(Patch, Zone)>,
    /// The patches whose levels it is to tell, unless those are zero.
    pub ask: Vec<Patch>,
    /// If it asks, its place among the [queries](crate::Query::serial). Otherwise 0.
    pub serial: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_holds_its_point_and_is_square_everywhere() {
        for (lat, lon) in [(0.0, 0.1), (53.3, -6.2), (-41.3, 179.9999), (78.2, -179.9999)] {
            let area = Patch::of(Point::wrapping(lat, lon)).area();
            assert!(
                area.contains(Point::wrapping(lat, lon)) && (area.area_km2() - 4.0).abs() < 0.1,
                "{lat}, {lon}"
            );
        }
    }
}
