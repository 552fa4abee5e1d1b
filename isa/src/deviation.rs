//! How surprising a count is, and how well an effect would explain it.
//!
//! Counts are overdispersed: with mean μ the variance is `μ + (spread · μ)²`, chance at small counts and a
//! relative error at large ones. [`Noise::score`] maps counts to a scale on which that variance is 1
//! everywhere. On it, normal readings follow Student's t with four degrees of freedom, whose heavy tails
//! allow for the oddities of real sensors, and an effect moves them by an amount anywhere in its range.

use serde::{Deserialize, Serialize};

/// The variance of counts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Noise {
    /// The value of one counted thing: 1, unless the values are scaled.
    pub(crate) quantum: f64,
    /// The relative error that remains at large counts.
    pub(crate) spread: f64,
}

impl Noise {
    /// Anscombe's variance-stabilising transform for the negative binomial.
    pub(crate) fn score(self, value: f64) -> f64 {
        let root = self.spread * (value / self.quantum + 0.375).sqrt();
        2.0 / self.spread * (root + (root * root + 1.0).sqrt()).ln()
    }

    /// The standard deviation of values around `mean`, never below that of a single count.
    pub(crate) fn deviation(self, mean: f64) -> f64 {
        (self.quantum * (mean + self.quantum) + (self.spread * mean).powi(2)).sqrt()
    }
}

/// One value against what was expected.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deviation {
    noise: Noise,
    pub(crate) expected: f64,
    origin: f64,
    /// How many standard deviations the value lies above the expected one.
    pub(crate) z: f64,
    /// The density of the value if nothing is wrong.
    normal: f64,
}

/// How plausible another state of normality is, such as a holiday that turns out like a working day.
const ALTERNATIVE: f64 = 0.3;
/// Signatures are rough, so the edges of an effect's range are blurred by this share of its width.
const BLUR: f64 = 0.06;

impl Deviation {
    pub(crate) fn new(value: f64, expected: f64, noise: Noise) -> Self {
        let origin = noise.score(expected);
        let z = noise.score(value) - origin;
        Self { noise, expected, origin, z, normal: density(z) }
    }

    /// Allows that anything from `low` to `high` may be normal too.
    pub(crate) fn or_between(self, low: f64, high: f64) -> Self {
        let beyond = if self.z > 0.0 { high.max(self.expected) } else { low.min(self.expected) };
        let room = (self.noise.score(beyond) - self.origin).abs();
        Self { normal: self.normal.max(ALTERNATIVE * density((self.z.abs() - room).max(0.0))), ..self }
    }

    /// The likelihood ratio of an effect that puts the mean somewhere from `low` to `high`.
    pub(crate) fn ratio_between(&self, low: f64, high: f64) -> f64 {
        let (low, high) = (self.noise.score(low) - self.origin, self.noise.score(high) - self.origin);
        spread_over(self.z, low, high) / self.normal
    }
}

/// The density at `z` of noise around a centre that lies anywhere from `low` to `high`.
fn spread_over(z: f64, low: f64, high: f64) -> f64 {
    let width = high - low;
    if width < 1e-3 {
        return density(z - low);
    }
    let blur = (1.0 + (BLUR * width).powi(2)).sqrt();
    (cumulative((z - low) / blur) - cumulative((z - high) / blur)).max(0.0) / width
}

fn density(z: f64) -> f64 {
    let base = 1.0 + z * z / 4.0;
    0.375 / (base * base * base.sqrt())
}

fn cumulative(z: f64) -> f64 {
    let u = z / (4.0 + z * z).sqrt();
    0.5 + u * (0.75 - 0.25 * u * u)
}

/// Learns a spread from the deviations that it leads to, by following one of their quantiles. No outlier
/// moves it by more than one step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    log: f64,
    seen: f64,
}

impl Spread {
    /// Of Student's t with four degrees of freedom, this share lies beyond this distance from the centre.
    const TAIL: (f64, f64) = (0.15, 1.78);

    pub(crate) fn new(initial: f64) -> Self {
        Self { log: initial.ln(), seen: 0.0 }
    }

    /// One that takes no large first steps, for a correction to another.
    pub(crate) fn settled(initial: f64) -> Self {
        Self { log: initial.ln(), seen: f64::INFINITY }
    }

    pub(crate) fn get(self) -> f64 {
        self.log.exp()
    }

    /// Takes a step of at least `rate`, and larger ones while it has seen little.
    pub(crate) fn learn(&mut self, z: f64, rate: f64, limits: (f64, f64)) {
        let (share, distance) = Self::TAIL;
        // Far out it is more likely an incident, which must not widen what is normal.
        let push = match z.abs() {
            far if far > 3.0 * distance => 0.2,
            beyond if beyond > distance => 1.0 - share,
            _ => -share,
        };
        self.seen += 1.0;
        let step = rate.max(8.0 / (self.seen + 20.0));
        self.log = (self.log + step * push).clamp(limits.0.ln(), limits.1.ln());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOISE: Noise = Noise { quantum: 1.0, spread: 0.1 };

    #[test]
    fn a_likelihood_ratio_averages_one_when_nothing_is_wrong() {
        let mean: f64 =
            (-20_000..20_000).map(|step| spread_over(f64::from(step) / 100.0, 4.0, 12.0) / 100.0).sum();
        assert!((mean - 1.0).abs() < 1e-3);
    }

    #[test]
    fn the_same_factor_means_little_at_small_counts() {
        let tripled =
            |mean: f64| Deviation::new(3.0 * mean, mean, NOISE).ratio_between(2.0 * mean, 5.0 * mean);
        assert!(tripled(1.0) < 3.0 && tripled(200.0) > 300.0);
    }

    #[test]
    fn another_normal_explains_a_value_away() {
        let deviation = Deviation::new(300.0, 100.0, NOISE);
        assert!(deviation.or_between(100.0, 310.0).ratio_between(200.0, 500.0) < 1.5);
    }
}
