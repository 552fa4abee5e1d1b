//! What is usual for vehicles in one place: their mean log rate by time of day, and the scatter around it.
//!
//! The scatter is a histogram, because no formula fits: an open road has one peak, and a terminus a second
//! one at a standstill. An effect slides that histogram towards slower rates.

use roundtable_ontology::Range;
use serde::{Deserialize, Serialize};

use super::track::Progress;
use crate::calendar::Local;

/// The histogram runs from 1/90 of the usual rate to 7 times it, in steps of 28%.
const LOWEST: f64 = -4.5;
const BIN: f64 = 0.25;
const BINS: usize = 27;
/// Until a place has seen this many vehicles, the network's scatter says more than its own.
const PRIOR_VISITS: f32 = 15.0;
/// A density that no rate falls below, for all that never happened before.
const FLOOR: f64 = 0.004;
/// Every visit is padded with this long at the usual rate, so that one red light is no standstill.
const PADDING_S: f64 = 20.0;
/// Hours of working days, then of rest days.
const HOURS: usize = 48;

/// How quickly something learns, all in visits.
pub(super) struct Scope {
    mean: Inertia,
    by_hour: Inertia,
    /// Older visits fade from the histogram once there are this many.
    scatter: f32,
    /// One slot counts for at most this many, so that snow is not usual five minutes later.
    in_a_slot: f32,
}

/// What a mean's start from zero weighs, and the most that its past does.
#[derive(Clone, Copy)]
struct Inertia {
    prior: f32,
    memory: f32,
}

impl Scope {
    pub(super) const CELL: Self = Self {
        mean: Inertia { prior: 1.0, memory: 300.0 },
        by_hour: Inertia { prior: 12.0, memory: 60.0 },
        scatter: 3000.0,
        in_a_slot: 15.0,
    };
    pub(super) const NETWORK: Self = Self {
        mean: Inertia { prior: 5.0, memory: 1e5 },
        by_hour: Inertia { prior: 50.0, memory: 2e4 },
        scatter: 3e5,
        in_a_slot: 2500.0,
    };
}

/// A running mean that starts from zero with some weight, and follows slow change.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Mean {
    value: f32,
    weight: f32,
}

impl Mean {
    /// Returns what is left of the error.
    fn learn(&mut self, error: f64, weight: f32, Inertia { prior, memory }: Inertia) -> f64 {
        self.weight = (self.weight + weight).min(memory);
        let step = error * f64::from(weight / (self.weight + prior));
        self.value += step as f32;
        error - step
    }
}

/// The usual rate in one cell, or the part of it that the whole network shares.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Usual {
    mean: Mean,
    #[serde(with = "crate::saving::array")]
    by_hour: [Mean; HOURS],
    scatter: [f32; BINS],
    visits: f32,
}

impl Default for Usual {
    fn default() -> Self {
        Self { mean: Mean::default(), by_hour: [Mean::default(); HOURS], scatter: [0.0; BINS], visits: 0.0 }
    }
}

impl Usual {
    pub(super) fn visits(&self) -> f32 {
        self.visits
    }

    /// The usual rate here at this time.
    pub(super) fn rate(&self, network: &Self, local: &Local) -> f64 {
        let log = |usual: &Self| usual.mean.value + usual.by_hour[hour(local)].value;
        f64::from(log(self) + log(network)).exp()
    }

    /// The log of a visit's rate as a multiple of `usual`.
    pub(super) fn residual(progress: Progress, usual: f64) -> f64 {
        let times = (progress.made.max(0.0) / usual + PADDING_S) / (progress.seconds + PADDING_S);
        times.ln().clamp(LOWEST, LOWEST + BIN * (BINS - 1) as f64)
    }

    /// Learns from the residuals and weights of one slot's visits.
    ///
    /// They were all measured against the same means, and so make one step together. One after the other, they would
    /// correct the same error many times over, and what is usual would swing the further the larger the fleet is.
    pub(super) fn learn(
        &mut self,
        local: &Local,
        visits: impl Iterator<Item = (f64, f32)> + Clone,
        scope: &Scope,
    ) {
        let total: f32 = visits.clone().map(|(_, weight)| weight).sum();
        if total <= 0.0 {
            return;
        }
        let (weight, mut error) = (total.min(scope.in_a_slot), 0.0);
        for (residual, own) in visits {
            error += residual.clamp(-1.0, 1.0) * f64::from(own / total);
            self.count(residual, own * (weight / total), scope.scatter);
        }
        let rest = self.mean.learn(error, weight, scope.mean);
        self.by_hour[hour(local)].learn(rest, weight, scope.by_hour);
    }

    fn count(&mut self, residual: f64, weight: f32, limit: f32) {
        let (bin, share) = locate(residual);
        self.scatter[bin] += weight * (1.0 - share as f32);
        self.scatter[bin + 1] += weight * share as f32;
        self.visits += weight;
        if self.visits > limit {
            self.scatter.iter_mut().chain([&mut self.visits]).for_each(|count| *count *= 0.8);
        }
    }

    /// The distribution of residuals here.
    pub(super) fn scatter(&self, network: &Self) -> Scatter {
        let (borrowed, scale) = (PRIOR_VISITS / network.visits.max(1.0), 1.0 / (self.visits + PRIOR_VISITS));
        let (mut shares, mut below, mut sum) = ([0.0; BINS], [0.0; BINS], 0.0);
        for bin in 0..BINS {
            shares[bin] = scale * (self.scatter[bin] + borrowed * network.scatter[bin]);
            sum += shares[bin];
            below[bin] = sum - shares[bin] / 2.0;
        }
        Scatter { shares, below }
    }
}

/// The logarithms of an effect's range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slide(f64, f64);

impl Slide {
    pub(super) fn new(times: Range) -> Self {
        // A range that begins at zero has no logarithm, and the histogram could not tell it from this.
        Self(times.low().max(times.high() / 50.0).ln(), times.high().ln())
    }
}

pub(super) struct Scatter {
    shares: [f32; BINS],
    below: [f32; BINS],
}

impl Scatter {
    /// The likelihood ratio of a residual under an effect.
    pub(super) fn ratio(&self, residual: f64, Slide(low, high): Slide) -> f64 {
        let affected =
            (read(&self.below, residual - low) - read(&self.below, residual - high)) / (high - low);
        (affected + FLOOR) / (read(&self.shares, residual) / BIN + FLOOR)
    }
}

fn hour(local: &Local) -> usize {
    local.part(HOURS / 2) + usize::from(local.day.rest) * HOURS / 2
}

/// The bin at or below a residual, and how far the residual lies towards the next.
fn locate(residual: f64) -> (usize, f64) {
    let position = ((residual - LOWEST) / BIN).clamp(0.0, (BINS - 1) as f64);
    let bin = (position as u32).min(BINS as u32 - 2);
    (bin as usize, position - f64::from(bin))
}

fn read(table: &[f32; BINS], residual: f64) -> f64 {
    let (bin, share) = locate(residual);
    f64::from(table[bin]) + share * f64::from(table[bin + 1] - table[bin])
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;
    use roundtable_ontology::Timestamp;

    use super::*;
    use crate::Calendar;

    #[test]
    fn the_networks_rate_settles_and_then_moves_slowly_however_large_the_fleet() {
        let local = Calendar::new(TimeZone::UTC, []).local(Timestamp::from_millis(0));
        for visits in [300, 3000, 100_000] {
            let (place, mut network) = (Usual::default(), Usual::default());
            let mut error_after_a_slot = |speed: f64| {
                let residual = (speed / place.rate(&network, &local)).ln();
                network.learn(&local, std::iter::repeat_n((residual, 1.0), visits), &Scope::NETWORK);
                (speed / place.rate(&network, &local)).ln()
            };
            let errors: Vec<f64> = (0..36).map(|_| error_after_a_slot(5.0)).collect();
            assert!(errors[30..].iter().all(|error| error.abs() < 0.02), "{visits}: {errors:?}");
            assert!(error_after_a_slot(2.5) < -0.5, "{visits}");
        }
    }
}
