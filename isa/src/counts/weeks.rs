//! One sensor's values of five weeks, by time of day and then by day.
//!
//! A reading is compared with the same time on all earlier days, and those lie in three cache lines this way.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::calendar::Day;

/// Five weeks and today.
pub(super) const DAYS: usize = 36;

#[derive(Debug, Default)]
pub(super) struct Weeks {
    /// The oldest first.
    days: Vec<Day>,
    /// For each bin, the mean on each of those days; not a number where nothing was read.
    bins: Vec<[f32; DAYS]>,
}

impl Weeks {
    pub(super) fn days(&self) -> &[Day] {
        &self.days
    }

    /// One bin's value on each day.
    pub(super) fn bin(&self, bin: usize) -> &[f32] {
        self.bins.get(bin).map_or(&[], |values| &values[..self.days.len()])
    }

    pub(super) fn bin_mut(&mut self, bin: usize) -> &mut [f32] {
        self.bins.get_mut(bin).map_or(&mut [], |values| &mut values[..self.days.len()])
    }

    /// Adds a day of so many bins with no values, in place of the oldest if there are enough.
    pub(super) fn begin(&mut self, day: Day, bins: usize) {
        if self.days.is_empty() {
            *self = Self { days: Vec::with_capacity(DAYS), bins: vec![[f32::NAN; DAYS]; bins] };
        } else if self.days.len() == DAYS {
            self.days.remove(0);
            for values in &mut self.bins {
                values.copy_within(1.., 0);
                values[DAYS - 1] = f32::NAN;
            }
        }
        self.days.push(day);
    }
}

/// A snapshot holds them day by day.
#[derive(Serialize, Deserialize)]
struct Row {
    day: Day,
    #[serde(with = "crate::saving::floats")]
    values: Vec<f32>,
}

impl Serialize for Weeks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let row = |(at, &day): (usize, _)| Row { day, values: self.bins.iter().map(|bin| bin[at]).collect() };
        serializer.collect_seq(self.days.iter().enumerate().map(row))
    }
}

impl<'de> Deserialize<'de> for Weeks {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut weeks = Self::default();
        for Row { day, values } in Vec::deserialize(from)? {
            weeks.begin(day, values.len());
            let at = weeks.days.len() - 1;
            weeks.bins.iter_mut().zip(values).for_each(|(bin, value)| bin[at] = value);
        }
        Ok(weeks)
    }
}
