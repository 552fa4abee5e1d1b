//! Seeded randomness. No draw can panic, whatever its arguments.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Poisson, StandardNormal};
use roundtable_ontology::Span;

/// The lowest and highest value of a draw.
pub(crate) type Between = [f64; 2];

/// What a generator is for. Each purpose has its own, so that reading one feed never changes another.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Settings,
    Holidays,
    Towers,
    Routes,
    River,
    Incidents,
    Outages,
    Cellular,
    Gauges,
    Buses,
    Posts,
    Districts,
    Stirs,
}

pub(crate) struct Dice(ChaCha8Rng);

impl Dice {
    pub(crate) fn new(seed: u64, purpose: Purpose) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(purpose as u64);
        Self(generator)
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.0.random::<f64>() < probability
    }

    /// Whether something that happens so many times a day happens within this step.
    pub(crate) fn happens(&mut self, per_day: f64, step: Span) -> bool {
        self.chance(per_day * step.ratio(Span::days(1)))
    }

    pub(crate) fn uniform(&mut self, [low, high]: Between) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    /// Uniform in the logarithm, as sizes and lengths are: small ones are more common than large ones.
    pub(crate) fn scale(&mut self, [low, high]: Between) -> f64 {
        if low > 0.0 { self.uniform([low.ln(), high.ln()]).exp() } else { self.uniform([low, high]) }
    }

    /// A length of time in whole minutes, drawn like a [`scale`](Self::scale).
    pub(crate) fn minutes(&mut self, minutes: Between) -> Span {
        Span::minutes(self.scale(minutes).round() as i64)
    }

    pub(crate) fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    /// A log-normal factor whose mean is one.
    pub(crate) fn factor(&mut self, sigma: f64) -> f64 {
        (sigma * self.normal() - sigma * sigma / 2.0).exp()
    }

    /// A Poisson count.
    pub(crate) fn count(&mut self, mean: f64) -> u64 {
        Poisson::new(mean).map_or(0, |poisson| self.0.sample::<f64, _>(poisson) as u64)
    }

    /// A whole number below `limit`, or zero if there is none.
    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        self.0.random_range(0..limit.max(1))
    }

    pub(crate) fn pick<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        choices.choose(&mut self.0)
    }

    pub(crate) fn pick_weighted<'a, T>(
        &mut self,
        choices: &'a [T],
        weight: impl Fn(&T) -> f64,
    ) -> Option<&'a T> {
        choices.choose_weighted(&mut self.0, weight).ok()
    }
}

/// Autocorrelated noise with mean zero and variance one, whatever the step: an Ornstein-Uhlenbeck process.
pub(crate) struct Drift {
    value: f64,
    kept: f64,
}

impl Drift {
    /// Noise that is read every `step`, and whose correlation falls to 1/e after `memory`.
    pub(crate) fn new(memory: Span, step: Span, dice: &mut Dice) -> Self {
        Self { value: dice.normal(), kept: (-step.ratio(memory)).exp() }
    }

    pub(crate) fn advance(&mut self, dice: &mut Dice) -> f64 {
        self.value = self.kept * self.value + (1.0 - self.kept * self.kept).sqrt() * dice.normal();
        self.value
    }
}
