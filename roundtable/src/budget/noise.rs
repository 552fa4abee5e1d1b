//! What noise scores, told from the peaks of tables of which nobody said whether they were real.
//!
//! The best box on noise seldom scores high: each further point is rarer by a constant factor. A real incident
//! goes on gathering evidence, and may peak anywhere. So the peaks are a mixture of an exponential tail and a flat
//! stretch, and expectation-maximisation takes the two apart. A verdict says outright to which a peak belongs.

use serde::{Deserialize, Serialize};

/// The tail begins here. Lower peaks say more about when agents speak up than about how far noise goes.
const FOOT: f64 = 3.0;
/// Half points, up to 24, which is all that one source can give by default. The last takes all that is higher.
const BIN: f64 = 0.5;
const BINS: usize = 42;
/// The points over which noise thins out by a factor of e. Independent readings would give 1; the recordings in
/// `docs/accuracy.md` give from 0.6 to 3. It weighs as much as so many peaks.
pub(super) const USUAL_SCALE: f64 = 1.3;
const USUAL_SCALE_WEIGHT: f64 = 3.0;
/// Beyond this a tail is as good as flat.
const MAX_SCALE: f64 = 8.0;
/// Jeffreys' prior for a rate: a past with no noise at all does not promise a future with none.
const UNSEEN: f64 = 0.5;
/// Enough for the scale to settle in its second decimal.
const ITERATIONS: usize = 25;

/// What is known of a table apart from its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Truth {
    Unknown,
    False,
    Real,
}

/// The peaks of one class of tables, and the days over which they were gathered. Both fade alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Peaks {
    /// For each bin, by [`Truth`].
    counts: Vec<[f64; 3]>,
    pub(super) days: f64,
}

/// How often noise peaks how high.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Noise {
    /// Tables a day that reach the [`FOOT`].
    per_day: f64,
    scale: f64,
}

impl Default for Peaks {
    fn default() -> Self {
        Self { counts: vec![[0.0; 3]; BINS], days: 0.0 }
    }
}

impl Peaks {
    /// Counts a peak so many `times`, or takes it back, and says whether it is high enough to matter.
    pub(super) fn count(&mut self, score: f64, truth: Truth, times: f64) -> bool {
        let bin = (((score - FOOT) / BIN) as usize).min(BINS - 1);
        let Some(counts) = self.counts.get_mut(bin).filter(|_| score >= FOOT) else { return false };
        counts[truth as usize] = (counts[truth as usize] + times).max(0.0);
        true
    }

    /// Lets `days` go by, of whose past the share `kept` still counts.
    pub(super) fn age(&mut self, days: f64, kept: f64) {
        self.counts.iter_mut().flatten().for_each(|count| *count *= kept);
        self.days = self.days * kept + days;
    }

    pub(super) fn noise(&self) -> Noise {
        let all: f64 = self.counts.iter().flatten().sum();
        let (mut noisy, mut scale) = (all / 2.0, USUAL_SCALE);
        for _ in 0..ITERATIONS {
            let real_density = (all - noisy + UNSEEN) / (BINS as f64 * BIN);
            let (mut tables, mut heights) = (0.0, 0.0);
            for (bin, &[unknown, known_false, _]) in self.counts.iter().enumerate() {
                let height = (bin as f64 + 0.5) * BIN;
                let density = (noisy + UNSEEN) / scale * (-height / scale).exp();
                let share = known_false + unknown * density / (density + real_density);
                (tables, heights) = (tables + share, heights + share * height);
            }
            noisy = tables;
            scale = (heights + USUAL_SCALE_WEIGHT * USUAL_SCALE) / (tables + USUAL_SCALE_WEIGHT);
        }
        // Today counts as a whole day.
        Noise { per_day: (noisy + UNSEEN) / (self.days + 1.0), scale: scale.min(MAX_SCALE) }
    }
}

impl Noise {
    /// How many tables a day reach this score on noise alone.
    pub(super) fn reaching(self, score: f64) -> f64 {
        self.per_day * ((FOOT - score) / self.scale).exp()
    }

    /// The score that so many reach a day.
    pub(super) fn reached_by(self, per_day: f64) -> f64 {
        FOOT + self.scale * (self.per_day / per_day).ln()
    }

    /// The logarithm of how many a day peak within the point around this score.
    pub(super) fn log_density(self, score: f64) -> f64 {
        (self.per_day / self.scale).ln() + (FOOT - score) / self.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A hundred days with three tables a day whose peaks are spread exactly as a tail of this scale.
    fn tail(scale: f64) -> Peaks {
        let mut peaks = Peaks { days: 99.0, ..Peaks::default() };
        for rank in 0..300 {
            peaks.count(FOOT - scale * ((f64::from(rank) + 0.5) / 300.0).ln(), Truth::Unknown, 1.0);
        }
        peaks
    }

    #[test]
    fn a_tail_is_found_whether_or_not_real_incidents_lie_among_it() {
        for (scale, incidents) in [(0.7, 0), (0.7, 200), (2.0, 0), (2.0, 200)] {
            let mut peaks = tail(scale);
            for incident in 0..incidents {
                peaks.count(FOOT + f64::from(incident) * 0.105, Truth::Unknown, 1.0);
            }
            let threshold = peaks.noise().reached_by(0.1);
            assert!(
                (threshold - (FOOT + scale * 30_f64.ln())).abs() < 0.4,
                "{scale} {incidents}: {threshold}"
            );
        }
    }

    #[test]
    fn high_peaks_are_taken_for_real_unless_they_are_known_to_be_false() {
        let threshold = |truth| {
            let mut peaks = tail(1.0);
            peaks.count(15.0, truth, 30.0);
            peaks.noise().reached_by(0.1)
        };
        assert!((threshold(Truth::Unknown) - threshold(Truth::Real)).abs() < 0.1);
        assert!(threshold(Truth::False) > threshold(Truth::Unknown) + 3.0);
    }
}
