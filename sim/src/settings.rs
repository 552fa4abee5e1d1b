//! What kind of city to simulate.

use std::fmt::Display;
use std::ops::RangeInclusive;

use jiff::civil::{Date, date};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use roundtable_ontology::{Point, Span};

use crate::Language;

/// All that is wrong with a [`CitySettings`] or with what is staged, a fault a line.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct SettingsError(pub(crate) Vec<String>);

/// All that decides a simulated city. Equal settings give equal data.
///
/// The default city has about 1.5 million records.
#[derive(Clone, Debug, PartialEq)]
pub struct CitySettings {
    /// Picks the layout, the incidents and all noise.
    pub seed: u64,
    /// Where on the Earth the city is put.
    pub centre: Point,
    /// The IANA name of the zone whose clock people live by.
    pub timezone: String,
    /// The first day, which begins at local midnight.
    pub start: Date,
    /// The city's diameter.
    pub size_km: f64,
    /// How many cell towers there are.
    pub towers: u32,
    /// How many bus lines there are.
    pub bus_lines: u32,
    /// How many buses share those lines.
    pub vehicles: u32,
    /// How many everyday posts are written on an average day.
    pub posts_per_day: u32,
    /// The interval that a cellular reading covers.
    pub cellular_step: Span,
    /// The time between two positions of one bus.
    pub position_step: Span,
    /// The time between two readings of one gauge.
    pub gauge_step: Span,
    /// The days at the start on which nothing happens, for a detector to learn from.
    pub quiet_days: u32,
    /// The days after those, which have incidents and are scored.
    pub incident_days: u32,
    /// The mean number of incidents on such a day. A city too small to keep them apart gets fewer.
    pub incidents_per_day: f64,
    /// The languages of the posts. Most are in the first.
    pub languages: Vec<Language>,
    /// The share of posts that give only their district.
    pub vague_share: f64,
    /// Scales the noise in every feed; 1 is usual.
    pub noise: f64,
    /// Whether there are faults and misleading posts, none of which is an incident.
    pub nuisances: bool,
    /// How many of those nuisances a day are stirs: slight, short bustles that several sensors feel at once.
    pub stirs_per_day: f64,
    /// Whether there is a river with gauges.
    pub river: bool,
    /// Whether buses also run between midnight and five.
    pub night_buses: bool,
    /// Whether buses report their delay.
    pub bus_delays: bool,
    /// Whether buses report their speed.
    pub bus_speeds: bool,
}

impl Default for CitySettings {
    fn default() -> Self {
        Self {
            // Its first two scored days have a spreading flood with jams beside it, accidents and a match.
            seed: 11,
            // Open country, so that nobody takes the city for a real one.
            centre: Point::wrapping(48.6, 15.3),
            timezone: "Europe/Vienna".into(),
            start: date(2024, 11, 4),
            size_km: 10.0,
            towers: 120,
            bus_lines: 6,
            vehicles: 36,
            posts_per_day: 4000,
            cellular_step: Span::minutes(15),
            position_step: Span::seconds(60),
            gauge_step: Span::minutes(15),
            quiet_days: 21,
            incident_days: 7,
            incidents_per_day: 3.0,
            languages: Language::ALL.into(),
            vague_share: 0.25,
            noise: 1.0,
            nuisances: true,
            stirs_per_day: 0.0,
            river: true,
            night_buses: false,
            bus_delays: true,
            bus_speeds: false,
        }
    }
}

impl CitySettings {
    /// Checks every setting and returns the time zone.
    ///
    /// The upper limits are several times a large nation's figures. They keep a slip of the finger from
    /// exhausting memory.
    pub(crate) fn validate(&self) -> Result<TimeZone, SettingsError> {
        let days = u64::from(self.quiet_days) + u64::from(self.incident_days);
        let incidents = self.incidents_per_day * f64::from(self.incident_days);
        let vehicles = if self.bus_lines == 0 { 0..=0 } else { self.bus_lines..=500_000.max(self.bus_lines) };
        // The bundled zones need no file, and are the same on every machine.
        let zone = TimeZoneDatabase::bundled().get(&self.timezone).ok();
        let faults = [
            outside("the centre's latitude", self.centre.lat(), -80.0..=80.0),
            outside("the year of the start", self.start.year(), 1970..=2200),
            outside("the size in km", self.size_km, 2.0..=2000.0),
            outside("the number of towers", self.towers, 1..=1_000_000),
            outside("the number of bus lines", self.bus_lines, 0..=50_000),
            outside(
                &format!("the number of vehicles on {} bus lines", self.bus_lines),
                self.vehicles,
                vehicles,
            ),
            outside("the number of posts a day", self.posts_per_day, 0..=1_000_000_000),
            outside("the cellular step", self.cellular_step, Span::minutes(1)..=Span::hours(2)),
            outside("the position step", self.position_step, Span::seconds(1)..=Span::minutes(10)),
            outside("the gauge step", self.gauge_step, Span::minutes(1)..=Span::days(1)),
            outside("the number of days in all", days, 1..=36_500),
            outside("the number of incidents a day", self.incidents_per_day, 0.0..=10_000.0)
                .or_else(|| outside("the number of incidents in all", incidents, 0.0..=5e6)),
            outside("the share of vague posts", self.vague_share, 0.0..=1.0),
            outside("the number of stirs a day", self.stirs_per_day, 0.0..=1000.0),
            outside("the noise", self.noise, 0.0..=5.0),
            self.languages.is_empty().then(|| "the posts need at least one language".into()),
            zone.is_none()
                .then(|| format!("`{}` is not an IANA time zone such as Europe/Rome", self.timezone)),
        ];
        let faults: Vec<_> = faults.into_iter().flatten().collect();
        zone.filter(|_| faults.is_empty()).ok_or(SettingsError(faults))
    }

    pub(crate) fn radius_m(&self) -> f64 {
        self.size_km * 500.0
    }
}

impl SettingsError {
    pub(crate) fn calendar(cause: jiff::Error) -> Self {
        Self(vec![format!("the days do not fit the calendar: {cause}")])
    }
}

pub(crate) fn outside<T: PartialOrd + Display>(
    what: &str,
    value: T,
    allowed: RangeInclusive<T>,
) -> Option<String> {
    let (low, high) = (allowed.start(), allowed.end());
    (!allowed.contains(&value)).then(|| format!("{what} is {value}, but must be from {low} to {high}"))
}
