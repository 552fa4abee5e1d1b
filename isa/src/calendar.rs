//! Local time as people live it: days that begin before dawn, weekends and holidays.

use std::collections::BTreeSet;

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

/// Friday night goes on after midnight, so a day begins at this hour.
const DAY_BEGINS: Span = Span::hours(4);
/// From here on (18:00) a day takes after the next: the eve of a holiday is like a Saturday night.
const EVENING: f64 = 14.0 / 24.0;

/// A deployment's time zone, weekend and holidays.
#[derive(Clone, Debug)]
pub struct Calendar {
    zone: TimeZone,
    weekend: Vec<Weekday>,
    holidays: BTreeSet<Date>,
}

/// A day, as far as its rhythm goes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Day {
    #[serde(with = "crate::saving::date")]
    pub(crate) date: Date,
    #[serde(with = "crate::saving::weekday")]
    pub(crate) weekday: Weekday,
    /// A weekend day or a holiday.
    pub(crate) rest: bool,
    pub(crate) holiday: bool,
}

/// An instant in local terms.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Local {
    pub(crate) day: Day,
    /// How much of the day has passed, from 0 to below 1.
    pub(crate) phase: f64,
    /// Whether a holiday is on, or about to be, so that the usual rhythm may not hold.
    pub(crate) festive: bool,
}

impl Local {
    /// Which of `parts` equal parts of the day this is in.
    pub(crate) fn part(&self, parts: usize) -> usize {
        ((self.phase * parts as f64) as usize).min(parts - 1)
    }
}

impl Calendar {
    /// A calendar whose weekend is Saturday and Sunday.
    pub fn new(zone: TimeZone, holidays: impl IntoIterator<Item = Date>) -> Self {
        Self {
            zone,
            weekend: vec![Weekday::Saturday, Weekday::Sunday],
            holidays: holidays.into_iter().collect(),
        }
    }

    /// The same with other weekend days.
    pub fn with_weekend(self, weekend: Vec<Weekday>) -> Self {
        Self { weekend, ..self }
    }

    /// The time zone.
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    pub(crate) fn local(&self, time: Timestamp) -> Local {
        let instant = |time: Timestamp| jiff::Timestamp::from_millisecond(time.millis()).unwrap_or_default();
        let wall = time + Span::seconds(self.zone.to_offset(instant(time)).seconds().into()) - DAY_BEGINS;
        let date = TimeZone::UTC.to_datetime(instant(wall)).date();
        let phase = (wall - wall.floor(Span::days(1))).ratio(Span::days(1));
        let (weekday, holiday) = (date.weekday(), self.holidays.contains(&date));
        let eve = phase >= EVENING && date.tomorrow().is_ok_and(|next| self.holidays.contains(&next));
        let day = Day { date, weekday, rest: holiday || self.weekend.contains(&weekday), holiday };
        Local { day, phase, festive: holiday || eve }
    }

    /// The weekend days, as a festive `day` might turn out to be like.
    pub(crate) fn as_weekend(&self, day: Day) -> impl Iterator<Item = Day> {
        self.weekend.iter().map(move |&weekday| Day { weekday, rest: true, holiday: false, ..day })
    }

    /// The day as it would be without its holiday.
    pub(crate) fn as_ordinary(&self, day: Day) -> Day {
        Day { rest: self.weekend.contains(&day.weekday), holiday: false, ..day }
    }
}
