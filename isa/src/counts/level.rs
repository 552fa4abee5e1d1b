//! The factor by which a network as a whole is off.

use serde::{Deserialize, Serialize};

use super::profile::Normal;
use crate::deviation::Noise;
use crate::network::Level;

/// With fewer sensors than this, one incident could move them all, so there is no "rest of the network".
const MIN_NETWORK: usize = 10;

/// One sensor's reading, with what is normal for it and its noise. It names no fields, since it may travel.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Share(f64, [f64; 3], [f64; 2]);

impl Share {
    pub(super) fn new(value: f64, Normal { mean, low, high }: Normal, shift: f64, noise: Noise) -> Self {
        Self(value, [mean * shift, low * shift, high * shift], [noise.quantum, noise.spread])
    }

    fn parts(self) -> (f64, Normal, Noise) {
        let Self(value, [mean, low, high], [quantum, spread]) = self;
        (value, Normal { mean, low, high }, Noise { quantum, spread })
    }
}

/// A Huber estimate, so local incidents hardly move it.
pub(super) fn network_level(shares: impl Iterator<Item = Share>) -> Option<Level> {
    let mut readings: Vec<_> = shares.map(Share::parts).collect();
    if readings.len() < MIN_NETWORK {
        return None;
    }
    let (middle, factor) = (readings.len() / 2, |reading: &(f64, Normal, Noise)| reading.0 / reading.1.mean);
    let mut times = factor(readings.select_nth_unstable_by(middle, |a, b| factor(a).total_cmp(&factor(b))).1);
    let weights: Vec<f64> = readings
        .iter()
        .map(|(_, normal, noise)| normal.mean / noise.deviation(normal.mean).powi(2))
        .collect();
    for _ in 0..3 {
        let (mut seen, mut expected) = (0.0, 0.0);
        for (&(value, normal, noise), weight) in readings.iter().zip(&weights) {
            let (centre, deviation) = (normal.mean * times, noise.deviation(normal.mean * times));
            seen += weight * value.clamp(centre - 2.0 * deviation, centre + 2.0 * deviation);
            expected += weight * normal.mean;
        }
        times = seen / expected;
    }
    let total = |of: fn(&Normal) -> f64| {
        readings.iter().map(|(_, normal, noise)| of(normal) / noise.quantum).sum::<f64>()
    };
    let counts = total(|normal| normal.mean);
    let also_normal = (total(|normal| normal.low) / counts, total(|normal| normal.high) / counts);
    Some(Level { times, also_normal, counts })
}
