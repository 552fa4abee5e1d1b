//! How busy a city is over the day and the week.
//!
//! The curves are drawn by eye, not fitted to a recording: a floor for the night, and a bell for each part
//! of the day. About 1 is a busy hour.

use crate::calendar::LocalTime;

/// One figure for each use of land: how much of it a neighbourhood has, or how busy it is just now.
#[derive(Clone, Copy)]
pub(crate) struct Uses {
    pub(crate) homes: f64,
    pub(crate) offices: f64,
    pub(crate) nightlife: f64,
}

impl Uses {
    /// How busy a neighbourhood with this mix of uses is.
    pub(crate) fn weigh(self, activity: Self) -> f64 {
        self.homes * activity.homes + self.offices * activity.offices + self.nightlife * activity.nightlife
    }
}

impl LocalTime {
    /// How busy each use of land is.
    pub(crate) fn activity(self) -> Uses {
        let night_out =
            if self.free_tomorrow { 1.2 * self.bell(23.0, 2.0) } else { 0.55 * self.bell(21.5, 1.8) };
        let (homes, offices, lunch) = if self.free_today {
            (0.7 * self.bell(11.5, 2.3) + 0.45 * self.bell(16.0, 2.2), 0.2 * self.bell(14.0, 3.5), 0.5)
        } else {
            let homes = 0.45 * self.bell(7.5, 1.1) + 0.35 * self.bell(13.5, 3.0);
            (homes, 0.9 * self.bell(10.3, 1.9) + 0.9 * self.bell(15.3, 2.2), 0.3)
        };
        Uses {
            homes: 0.12 + homes + 0.8 * self.bell(20.3, 2.4),
            offices: 0.06 + offices,
            nightlife: 0.08 + lunch * self.bell(14.0, 3.0) + night_out,
        }
    }

    /// How full the streets are, from 0 to about 1.
    pub(crate) fn rush(self) -> f64 {
        if self.free_today {
            0.3 * self.bell(14.0, 3.0)
        } else {
            0.9 * self.bell(7.9, 0.9) + 0.25 * self.bell(12.5, 2.5) + 0.95 * self.bell(17.2, 1.3)
        }
    }

    /// How much is posted, against the mean of the day.
    pub(crate) fn chattiness(self) -> f64 {
        /// The mean of the mix below over a week.
        const MEAN: f64 = 0.485;
        Uses { homes: 0.6, offices: 0.2, nightlife: 0.2 }.weigh(self.activity()) / MEAN
    }

    /// Whether buses run now even where there is no night service.
    pub(crate) fn is_day_service(self) -> bool {
        (5.0..24.0).contains(&self.hour)
    }

    fn bell(self, peak_hour: f64, width_hours: f64) -> f64 {
        (-((self.hour - peak_hour) / width_hours).powi(2) / 2.0).exp()
    }
}
