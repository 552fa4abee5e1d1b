//! One sensor's daily and weekly rhythm.
//!
//! The profile keeps five weeks of values by local day and time of day. What is normal now is a weighted
//! median of the same time on earlier days, so that incidents in the history, being few, leave no trace.
//! The same weekday weighs most, but must outvote the others: two Saturdays with a match are two matches,
//! while three busy Saturdays are a rhythm.

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::weeks::{DAYS, Weeks};
use crate::Calendar;
use crate::calendar::{Day, Local};
use crate::deviation::Noise;

/// A week, so that every weekday has been seen.
const MIN_DAYS: usize = 7;
/// Readings finer than a quarter of an hour share a bin.
const MAX_BINS: usize = 96;
/// Against 1 for each earlier instance of the same weekday, the weight of all other days of the same kind
/// (working or rest) together, and of all days of the other kind.
const SAME_KIND: f64 = 1.2;
const OTHER_KIND: f64 = 0.6;
/// With fewer instances of a weekday than this, whatever was seen on one of them may be normal.
const ENOUGH_WEEKS: usize = 3;
/// Values within this many standard deviations of the median are averaged.
const INLIER: f64 = 2.5;

/// What is normal at some time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Normal {
    pub(super) mean: f64,
    /// Values from `low` to `high` are less likely, but no surprise.
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Normal {
    pub(super) fn allowing(self, value: f64) -> Self {
        Self { low: self.low.min(value), high: self.high.max(value), ..self }
    }

    /// The normal after everything has changed by `factor`. A return to the old one is no surprise.
    pub(super) fn shifted(self, factor: f64) -> Self {
        Self {
            mean: self.mean * factor,
            low: self.low.min(self.low * factor),
            high: self.high.max(self.high * factor),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Profile {
    step: Span,
    bins: usize,
    rows: Weeks,
    /// The bin last written, and how many readings it holds.
    filling: (usize, f32),
}

impl Profile {
    /// Whether every weekday has been seen, today not counted.
    pub(super) fn is_ready(&self) -> bool {
        self.rows.days().len() > MIN_DAYS
    }

    /// Starts afresh if the sensor's interval has changed, since its values then mean something else.
    pub(super) fn set_step(&mut self, step: Span) {
        if !(0.7..1.4).contains(&step.ratio(self.step)) {
            let bins = (Span::days(1).ratio(step).round() as usize).clamp(1, MAX_BINS);
            *self = Self { step, bins, ..Self::default() };
        }
    }

    pub(super) fn record(&mut self, local: &Local, value: f64) {
        if self.rows.days().last().is_none_or(|day| day.date < local.day.date) {
            self.rows.begin(local.day, self.bins);
        }
        let bin = local.part(self.bins);
        let Some(mean) = self.rows.bin_mut(bin).last_mut() else { return };
        if mean.is_nan() || self.filling.0 != bin {
            (*mean, self.filling) = (0.0, (bin, 0.0));
        }
        self.filling.1 += 1.0;
        *mean += (value as f32 - *mean) / self.filling.1;
    }

    /// Brings all that was read before `since` to a new level.
    pub(super) fn rescale(&mut self, since: Timestamp, factor: f64, calendar: &Calendar) {
        let since = calendar.local(since);
        for bin in 0..self.bins {
            let is_before = |day: &Day| (day.date, bin) < (since.day.date, since.part(self.bins));
            let before = self.rows.days().partition_point(is_before);
            self.rows.bin_mut(bin)[..before].iter_mut().for_each(|value| *value *= factor as f32);
        }
    }

    /// What is normal at this time, if it was ever seen before.
    pub(super) fn normal(&self, local: &Local, noise: Noise, calendar: &Calendar) -> Option<Normal> {
        let bin = local.part(self.bins);
        let on = |day| self.normal_on(day, bin, noise);
        let ordinary = on(calendar.as_ordinary(local.day))?;
        if !local.festive {
            return Some(ordinary);
        }
        // One holiday is like a Sunday, the next hardly differs from a working day.
        let weekend: Vec<f64> =
            calendar.as_weekend(local.day).filter_map(on).map(|normal| normal.mean).collect();
        let mean = weekend.last().copied().filter(|_| local.day.holiday).unwrap_or(ordinary.mean);
        Some(weekend.into_iter().fold(Normal { mean, ..ordinary }, Normal::allowing))
    }

    fn normal_on(&self, day: Day, bin: usize, noise: Noise) -> Option<Normal> {
        // 0 for the same weekday, 1 for the same kind of day, 2 for the rest.
        let kinship = |other: &Day| match other {
            other if other.weekday == day.weekday && !other.holiday => 0,
            other if other.rest == day.rest => 1,
            _ => 2,
        };
        let (mut samples, mut count, mut counts) = ([(0, 0); DAYS], 0, [0_usize; 3]);
        for (other, value) in self.rows.days().iter().zip(self.rows.bin(bin)) {
            if other.date != day.date && !value.is_nan() {
                // Values are never negative, so their bits are in their order.
                samples[count] = (value.abs().to_bits(), kinship(other));
                counts[samples[count].1] += 1;
                count += 1;
            }
        }
        let samples = &mut samples[..count];
        samples.sort_unstable_by_key(|&(bits, _)| bits);
        let samples = || samples.iter().map(|&(bits, kin)| (f64::from(f32::from_bits(bits)), kin));

        let mut weights = [1.0, SAME_KIND / counts[1].max(1) as f64, OTHER_KIND / counts[2].max(1) as f64];
        let mut missing = samples().map(|(_, kin)| weights[kin]).sum::<f64>() / 2.0;
        let (median, _) = samples().find(|&(_, kin)| {
            missing -= weights[kin];
            missing <= 0.0
        })?;

        // Days of the other kind help to tell what is an outlier, but would bias the mean.
        weights[2] *= 0.1;
        let reach = INLIER * noise.deviation(median);
        let inliers = samples().filter(|(value, _)| (value - median).abs() <= reach);
        let (sum, weight) = inliers.fold((0.0, 0.0), |(sum, weight), (value, kin)| {
            (sum + value * weights[kin], weight + weights[kin])
        });
        let normal = Normal { mean: sum / weight, low: sum / weight, high: sum / weight };
        let too_few = samples().filter(|&(_, kin)| kin == 0 && counts[0] < ENOUGH_WEEKS);
        Some(too_few.map(|(value, _)| value).fold(normal, Normal::allowing))
    }
}
