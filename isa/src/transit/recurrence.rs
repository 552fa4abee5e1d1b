//! Hold-ups that come every day at the same minute: the last buses lining up, a school run, a level crossing.
//! They are too brief for an hourly mean to learn.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::calendar::Local;

const QUARTER_HOURS: usize = 96;

/// For one quarter of an hour, the latest days on which a vehicle came by.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Days {
    #[serde(with = "crate::saving::date")]
    latest: Date,
    count: u8,
    /// One bit a day, the latest lowest: whether traffic was held up.
    held_up: u16,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Recurrence(#[serde(with = "crate::saving::array")] [Days; QUARTER_HOURS]);

impl Default for Recurrence {
    fn default() -> Self {
        Self([Days::default(); QUARTER_HOURS])
    }
}

impl Recurrence {
    /// Notes whether traffic is held up now, and returns the share of earlier days on which it was then.
    pub(super) fn note(&mut self, local: &Local, held_up: bool) -> f64 {
        let days = &mut self.0[local.part(QUARTER_HOURS)];
        if days.latest != local.day.date {
            let count = (days.count + 1).min(u16::BITS as u8);
            *days = Days { latest: local.day.date, count, held_up: days.held_up << 1 };
        }
        days.held_up |= u16::from(held_up);
        f64::from((days.held_up >> 1).count_ones()) / f64::from(days.count.max(1))
    }
}
