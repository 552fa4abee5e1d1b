//! Cities that differ as widely as real ones, so that a detector cannot be fitted to one of them.

use jiff::civil::{Date, date};
use roundtable_ontology::{Point, Span};

use crate::CitySettings;
use crate::Language::{self, English, French, German, Italian, Spanish};
use crate::dice::{Dice, Purpose};

/// Latitude, longitude, time zone, first day and main language. Where a comment names a change of the
/// clocks, it comes within the 28 days that every varied city lasts at least.
const HOMES: [(f64, f64, &str, Date, Language); 10] = [
    // The clocks go forward on 30 March.
    (52.9, 10.2, "Europe/Berlin", date(2025, 3, 6), German),
    // Astride the antimeridian.
    (-16.8, 179.995, "Pacific/Fiji", date(2024, 7, 9), English),
    // The clocks go back on 3 November.
    (46.6, -72.3, "America/Toronto", date(2024, 10, 10), French),
    // The clocks go forward on 8 September, so that this day has no midnight.
    (-35.6, -71.5, "America/Santiago", date(2024, 8, 15), Spanish),
    (41.2, 15.7, "Europe/Rome", date(2023, 6, 2), Italian),
    // So far north that a degree of longitude is a third of a degree of latitude.
    (69.3, 19.5, "Europe/Oslo", date(2025, 1, 11), English),
    // Astride the equator.
    (0.01, -78.9, "America/Guayaquil", date(2024, 2, 12), Spanish),
    // Half an hour off the full hour; the clocks go back on 6 April.
    (-34.2, 138.9, "Australia/Adelaide", date(2025, 3, 12), English),
    // Astride the prime meridian, over the turn of the year.
    (47.6, 0.01, "Europe/Paris", date(2023, 12, 9), French),
    // Three quarters of an hour off the full hour.
    (27.5, 84.6, "Asia/Kathmandu", date(2024, 9, 1), English),
];

impl CitySettings {
    /// A city whose place, size, densities, steps, noise and languages are all drawn from the seed.
    ///
    /// Any ten seeds in a row visit both hemispheres, the antimeridian, changes of the clocks and every
    /// language.
    pub fn varied(seed: u64) -> Self {
        let (lat, lon, timezone, start, language) = HOMES[(seed % HOMES.len() as u64) as usize];
        let dice = &mut Dice::new(seed, Purpose::Settings);
        let size_km = dice.scale([6.0, 20.0]).round();
        // Larger cities are thinner, so that their figures grow with the diameter and not with the surface.
        let towers = size_km * dice.scale([5.0, 25.0]);
        let bus_lines = (size_km * dice.scale([0.35, 0.9])).round();
        let others = Language::ALL.into_iter().filter(|&other| other != language && dice.chance(0.35));
        let languages = std::iter::once(language).chain(others).collect();
        let quiet_days = 14 + dice.below(15) as u32;
        Self {
            seed,
            centre: Point::wrapping(lat, lon),
            timezone: timezone.into(),
            start,
            size_km,
            towers: towers as u32,
            bus_lines: bus_lines as u32,
            vehicles: (bus_lines * dice.uniform([4.0, 9.0])) as u32,
            posts_per_day: (towers * dice.scale([8.0, 100.0])) as u32,
            cellular_step: one_of(&[5, 10, 15, 20, 30, 60].map(Span::minutes), dice),
            position_step: one_of(&[20, 30, 45, 60, 90, 120].map(Span::seconds), dice),
            gauge_step: one_of(&[5, 15, 30, 60].map(Span::minutes), dice),
            quiet_days,
            incident_days: (7 + dice.below(8) as u32).max(28 - quiet_days),
            incidents_per_day: dice.uniform([1.5, 4.5]),
            languages,
            vague_share: dice.uniform([0.05, 0.6]),
            noise: dice.scale([0.6, 1.8]),
            nuisances: true,
            river: dice.chance(0.6),
            night_buses: dice.chance(0.3),
            bus_delays: dice.chance(0.7),
            bus_speeds: dice.chance(0.3),
            stirs_per_day: dice.scale([2.0, 30.0]),
        }
    }
}

fn one_of(steps: &[Span], dice: &mut Dice) -> Span {
    dice.pick(steps).copied().unwrap_or_default()
}
