//! The demo's city, and what happens in it on the day of the visit.

use roundtable_ontology::{Metres, Span, Timestamp};
use roundtable_sim::{City, CitySettings, SettingsError, Staged};

use self::Where::{At, Stadium};

/// The agents learn from so many days, and from the night that follows. Two weeks show each weekday twice.
const QUIET_DAYS: u32 = 14;
/// When the service takes over from history, when the visitor comes, and when random incidents set in.
const DAWN: Span = time(7, 0);
const OPENING: Span = time(18, 30);
const RANDOM_FROM: Span = time(20, 30);

/// A label, a place, a start, a length in minutes, a size and a strength.
type Entry = (&'static str, Where, Span, i64, f64, f64);

/// Every entry changes the noise of all that comes after it, and with that which faint incident leaves a table in
/// doubt. `tests/service/demo.rs` checks that the visitor still finds what is promised.
const DAY: &[Entry] = &[
    // Over by the evening, and there to be looked back on. None is of a kind that pages.
    ("congestion", At(0.6, -0.4), time(7, 30), 110, 0.5, 0.9),
    ("road_closure", At(-0.5, -2.6), time(8, 45), 180, 0.6, 0.9),
    ("parade", At(-1.0, 0.0), time(10, 30), 150, 0.3, 0.8),
    // Going on when the visitor comes.
    ("flood", At(1.5, 1.9), time(13, 0), 630, 1.0, 1.0),
    ("congestion", At(-1.5, -0.9), time(16, 15), 320, 0.4, 1.0),
    ("football", Stadium, time(16, 45), 290, 0.6, 0.9),
    ("traffic_accident", At(1.7, -1.7), time(17, 10), 260, 0.3, 1.0),
    ("congestion", At(2.8, -3.6), time(17, 0), 250, 0.1, 1.0),
    // So faint that the sources may be in doubt. Which of them an expert is asked about is up to the tables.
    ("fire", At(-2.9, -3.4), time(17, 52), 30, 0.1, 0.14),
    ("fire", At(-1.4, 4.0), time(17, 52), 30, 0.1, 0.25),
    // While the visitor watches.
    ("fire", At(3.6, -0.3), time(18, 28), 150, 0.5, 0.9),
    ("concert", At(-0.3, -3.3), time(19, 15), 220, 0.5, 0.8),
    ("network_outage", At(3.4, -1.8), time(20, 0), 120, 0.3, 0.9),
    ("power_outage", At(-1.2, -2.2), time(22, 0), 140, 0.4, 0.9),
];

#[derive(Clone, Copy)]
enum Where {
    /// Kilometres east and north of the centre.
    At(f64, f64),
    Stadium,
}

const fn time(hour: i64, minute: i64) -> Span {
    Span::minutes(60 * hour + minute)
}

pub(super) struct Programme {
    pub(super) city: City,
    /// All before this is history.
    pub(super) dawn: Timestamp,
    /// From here on the visitor watches.
    pub(super) opening: Timestamp,
}

impl Programme {
    pub(super) fn new() -> Result<Self, SettingsError> {
        let city = City::new(CitySettings {
            quiet_days: QUIET_DAYS,
            // At the usual speed that is 18 days of watching, with an incident every seven minutes.
            incident_days: 365,
            incidents_per_day: 10.0,
            night_buses: true,
            ..CitySettings::default()
        })?;
        let (midnight, centre) = (city.truth().scored_from, city.settings().centre);
        let stage = |&(label, place, start, minutes, size, strength): &Entry| Staged {
            label: label.into(),
            place: match place {
                At(east, north) => centre.offset(Metres(1000.0 * east), Metres(1000.0 * north)),
                Stadium => city.stadium().area.centre(),
            },
            start: midnight + start,
            length: Span::minutes(minutes),
            size,
            strength,
        };
        let staged: Vec<_> = DAY.iter().map(stage).collect();
        let city = city.staging(&staged, midnight + RANDOM_FROM)?;
        Ok(Self { city, dawn: midnight + DAWN, opening: midnight + OPENING })
    }
}
