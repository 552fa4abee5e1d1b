//! The city's days: when they begin, which are free, and what its clocks show.

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use roundtable_ontology::{Name, Span, Timestamp};

use crate::CitySettings;
use crate::dice::{Dice, Purpose};

/// One holiday in every so many days: about as many a year as most countries have.
const DAYS_PER_HOLIDAY: usize = 28;
/// The hour at which a city is stillest. A night out belongs to the day on which it began.
const DAY_BREAK: f64 = 4.0;

/// A working day on which people behave as at a weekend.
#[derive(Clone, Debug, PartialEq)]
pub struct Holiday {
    /// The local date.
    pub date: Date,
    /// What it is called.
    pub name: Name,
}

/// A moment as people live it.
#[derive(Clone, Copy)]
pub(crate) struct LocalTime {
    /// From 4 to 28: the small hours count on from the evening before.
    pub(crate) hour: f64,
    pub(crate) free_today: bool,
    pub(crate) free_tomorrow: bool,
}

pub(crate) struct Day {
    pub(crate) date: Date,
    pub(crate) start: Timestamp,
}

pub(crate) struct Calendar {
    zone: TimeZone,
    /// In order.
    holidays: Vec<Date>,
    pub(crate) days: Vec<Day>,
    pub(crate) start: Timestamp,
    /// When the quiet days are over.
    pub(crate) scored_from: Timestamp,
    pub(crate) end: Timestamp,
}

impl Calendar {
    pub(crate) fn new(settings: &CitySettings, zone: TimeZone) -> Result<Self, jiff::Error> {
        let day = |number: u32| {
            let date = settings.start.checked_add(jiff::Span::new().try_days(number)?)?;
            let start = Timestamp::from_millis(zone.to_timestamp(date.into())?.as_millisecond());
            Ok::<_, jiff::Error>(Day { date, start })
        };
        let length = settings.quiet_days + settings.incident_days;
        let days = (0..length).map(day).collect::<Result<Vec<_>, _>>()?;
        let mut dice = Dice::new(settings.seed, Purpose::Holidays);
        let holidays = days.chunks(DAYS_PER_HOLIDAY).filter_map(|month| {
            let working: Vec<_> =
                month.iter().map(|day| day.date).filter(|&date| !is_weekend(date)).collect();
            let due = dice.chance(month.len() as f64 / DAYS_PER_HOLIDAY as f64);
            dice.pick(&working).copied().filter(|_| due)
        });
        Ok(Self {
            holidays: holidays.collect(),
            start: day(0)?.start,
            scored_from: day(settings.quiet_days)?.start,
            end: day(length)?.start,
            days,
            zone,
        })
    }

    pub(crate) fn holidays(&self) -> impl Iterator<Item = Holiday> {
        self.holidays.iter().map(|&date| Holiday { date, name: Name::new_static("Simulated holiday") })
    }

    /// The start of every whole step from the first day to the last.
    pub(crate) fn steps(&self, step: Span) -> impl Iterator<Item = Timestamp> + use<> {
        let end = self.end;
        std::iter::successors(Some(self.start), move |&time| Some(time + step))
            .take_while(move |&time| time + step <= end)
    }

    pub(crate) fn local(&self, time: Timestamp) -> LocalTime {
        let clock =
            self.zone.to_datetime(jiff::Timestamp::from_millisecond(time.millis()).unwrap_or_default());
        let (date, hour) = (clock.date(), f64::from(clock.hour()) + f64::from(clock.minute()) / 60.0);
        let (date, hour) =
            if hour < DAY_BREAK { (date.yesterday().unwrap_or(date), hour + 24.0) } else { (date, hour) };
        let is_free = |date| is_weekend(date) || self.holidays.binary_search(&date).is_ok();
        LocalTime { hour, free_today: is_free(date), free_tomorrow: date.tomorrow().is_ok_and(is_free) }
    }
}

fn is_weekend(date: Date) -> bool {
    matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday)
}
