//! Numbers and names, the way a reader would write them.

use roundtable_ontology::{Metres, Span};

use crate::write::rounded;

/// `traffic_accident` as `Traffic accident`.
pub(super) fn title(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `1,234,567`.
pub(super) fn count(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// `1 row`, `2 rows`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", self::count(count), if count == 1 { "" } else { "s" })
}

/// A probability, never rounded to a certainty.
pub(super) fn percent(probability: f64) -> String {
    match probability {
        0.995.. => ">99%".to_owned(),
        ..0.005 => "<1%".to_owned(),
        _ => format!("{:.0}%", probability * 100.0),
    }
}

/// A value on an axis, in a few characters.
pub(super) fn compact(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        1e12.. | ..1e-3 => format!("{value:.0e}"),
        1e9.. => format!("{}G", rounded(value / 1e9, 1)),
        1e6.. => format!("{}M", rounded(value / 1e6, 1)),
        1e4.. => format!("{}k", rounded(value / 1e3, 1)),
        _ => rounded(value, 3).to_string(),
    }
}

/// `450 m`, `1.2 km`, `380 km`.
pub(super) fn distance(Metres(metres): Metres) -> String {
    match metres {
        ..995.0 => format!("{}\u{a0}m", rounded(metres / 10.0, 0) * 10.0),
        ..1e4 => format!("{}\u{a0}km", rounded(metres / 1e3, 1)),
        _ => format!("{:.0}\u{a0}km", metres / 1e3),
    }
}

/// A length of time in its two largest units.
pub(super) fn duration(span: Span) -> String {
    let seconds = span.millis().max(0) / 1000;
    let (minutes, hours) = (seconds / 60, seconds / 3600);
    match (hours / 24, hours % 24, minutes % 60) {
        (0, 0, 0) => format!("{seconds}\u{a0}s"),
        (0, 0, minutes) => format!("{minutes}\u{a0}min"),
        (0, hours, 0) => format!("{hours}\u{a0}h"),
        (0, hours, minutes) => format!("{hours}\u{a0}h {minutes}\u{a0}min"),
        (days, 0, _) | (days @ 10.., _, _) => counted(days.unsigned_abs(), "day"),
        (days, hours, _) => format!("{} {hours}\u{a0}h", counted(days.unsigned_abs(), "day")),
    }
}

/// A fraction of a chart's width or height, as an SVG length.
pub(super) fn length(fraction: f64) -> String {
    format!("{}%", rounded(fraction * 100.0, 2))
}

/// The smallest of 1, 2, 5, 10, 20 and so on that is at least `least`.
pub(super) fn round_step(least: f64) -> f64 {
    let decade = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|n| n * decade).find(|&step| step >= least).unwrap_or(10.0 * decade)
}
