//! How readings scatter around what was expected: a histogram of the logarithm of their ratio.
//!
//! An effect slides the ordinary scatter by a factor from anywhere in its range, as it does for the agents.

use std::ops::RangeInclusive;

use roundtable_isa::Effect;

use crate::examples::Reading;

/// The histogram runs from 1/50 of the expected value to 50 times it, in steps of a tenth.
pub(super) const BIN: f64 = 0.1;
pub(super) const REACH: i32 = 39;
const BINS: usize = 2 * REACH as usize + 1;
/// A guess at the ordinary scatter counts as so many readings.
const GUESS_WORTH: f64 = 50.0;
/// This share of readings may be anything, so that a glitch proves nothing.
const WILD: f64 = 0.01;

/// Shares that sum to 1.
#[derive(Clone, Debug)]
pub(super) struct Scatter([f64; BINS]);

impl Scatter {
    /// That of some readings, if there are any.
    pub(super) fn of<'a>(readings: impl Iterator<Item = &'a Reading>) -> Option<Self> {
        let counts = counts(readings);
        counts.iter().any(|&count| count > 0.0).then(|| Self::from_weights(counts))
    }

    /// That of calm readings, filled up with Student's t of this `spread`.
    pub(super) fn ordinary<'a>(calm: impl Iterator<Item = &'a Reading>, spread: f64) -> Self {
        let z = |bin: usize| (bin as f64 - f64::from(REACH)) * BIN / spread;
        let guess = Self::from_weights(std::array::from_fn(|bin| (1.0 + z(bin).powi(2) / 4.0).powf(-2.5)));
        let counts = counts(calm);
        let seen = Self::from_weights(std::array::from_fn(|bin| counts[bin] + GUESS_WORTH * guess.0[bin]));
        let smooth = Self::mean(&[seen.slid(-1..=1), seen]);
        Self(smooth.0.map(|share| (1.0 - WILD) * share + WILD / BINS as f64))
    }

    /// Each counts the same, however many readings it has.
    pub(super) fn mean(all: &[Self]) -> Self {
        Self::from_weights(std::array::from_fn(|bin| all.iter().map(|it| it.0[bin]).sum()))
    }

    fn from_weights(weights: [f64; BINS]) -> Self {
        let total: f64 = weights.iter().sum();
        Self(weights.map(|weight| weight / total))
    }

    /// Moved by any of these numbers of bins alike.
    pub(super) fn slid(&self, bins: RangeInclusive<i32>) -> Self {
        let mut weights = [0.0; BINS];
        for (by, (share, bin)) in bins.flat_map(|by| self.0.iter().zip(-REACH..).map(move |it| (by, it))) {
            weights[position(bin + by)] += share;
        }
        Self::from_weights(weights)
    }

    /// This ordinary scatter, but for some shares of the readings that scatter otherwise.
    pub(super) fn mixed(&self, others: &[(f64, &Self)]) -> Self {
        let change =
            |bin: usize| others.iter().map(|(share, it)| share * (it.0[bin] - self.0[bin])).sum::<f64>();
        Self(std::array::from_fn(|bin| self.0[bin] + change(bin)))
    }

    /// What this ordinary scatter becomes under some effects.
    pub(super) fn under(&self, effects: &[Effect]) -> Self {
        let slid: Vec<Self> = effects
            .iter()
            .map(|effect| self.slid(bin(effect.times.low())..=bin(effect.times.high())))
            .collect();
        self.mixed(&effects.iter().map(|effect| effect.share).zip(&slid).collect::<Vec<_>>())
    }

    /// By how much `model` explains these readings better than `other` does: the mean log-likelihood ratio.
    pub(super) fn gain(&self, model: &Self, other: &Self) -> f64 {
        let seen = (0..BINS).filter(|&bin| self.0[bin] > 0.0);
        seen.map(|bin| self.0[bin] * (model.0[bin] / other.0[bin]).ln()).sum()
    }
}

fn counts<'a>(readings: impl Iterator<Item = &'a Reading>) -> [f64; BINS] {
    let mut counts = [0.0; BINS];
    for reading in readings.filter(|reading| reading.expected > 0.0 && reading.observed >= 0.0) {
        counts[position(bin(reading.observed / reading.expected))] += 1.0;
    }
    counts
}

/// How many bins a factor lies from 1.
fn bin(times: f64) -> i32 {
    ((times.ln() / BIN).round() as i32).clamp(-REACH, REACH)
}

fn position(bin: i32) -> usize {
    (bin.clamp(-REACH, REACH) + REACH) as usize
}
