//! Four counters in a field, which now and then go wild together for two hours. The service's tests use them too.

use std::fmt::Write;

/// Their source in a deployment, which must still be given `footfall.csv` as its `files` or to `play`.
pub(crate) const SOURCE: &str = "[[source]]\nname = 'footfall'\nkind = 'counts'\n";
pub(crate) const COUNTERS: &str =
    "sensor,lat,lon\nf0,48.700,15.300\nf1,48.700,15.305\nf2,48.703,15.300\nf3,48.703,15.305\n";

/// Hours count from the first day of the default simulated city.
pub(crate) fn time(hour: u32) -> String {
    format!("2024-11-{:02}T{:02}:00:00Z", 4 + hour / 24, hour % 24)
}

/// The hours at which they go wild: every 11 from `first_day` on, so never at one time of day for long.
pub(crate) fn bursts(first_day: u32, days: u32) -> impl Iterator<Item = u32> {
    (first_day * 24 + 3..days * 24 - 6).step_by(11)
}

/// Hourly counts over so many `days`.
pub(crate) fn counts(first_day: u32, days: u32) -> String {
    let mut rows = "time,sensor,value\n".to_owned();
    for (hour, counter) in (0..days * 24).flat_map(|hour| (0..4).map(move |counter| (hour, counter))) {
        let is_wild = bursts(first_day, days).any(|start| (start..start + 2).contains(&hour));
        let count = 190 + (hour * 7 + counter * 13) % 23;
        writeln!(rows, "{},f{counter},{}", time(hour), if is_wild { 6 * count } else { count }).unwrap();
    }
    rows
}
