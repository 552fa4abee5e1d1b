//! Labels, times and places as people read them.

use jiff::tz::TimeZone;
use maud::{Markup, html};
use roundtable_config::Deployment;
use roundtable_ontology::{Area, Timestamp};
use serde::Serialize;

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A label, or a variant of an enum, as JSON spells it but with spaces.
pub(super) fn spelled(name: impl Serialize) -> String {
    serde_json::json!(name).as_str().unwrap_or_default().replace('_', " ")
}

pub(super) fn percent(probability: f64) -> String {
    format!("{:.0}%", probability * 100.0)
}

/// In the deployment's zone, which it names.
pub(super) fn time(time: Timestamp, deployment: &Deployment) -> String {
    let zone = deployment.zone().cloned().unwrap_or(TimeZone::UTC);
    let zoned = jiff::Timestamp::from_millisecond(time.millis()).map(|time| time.to_zoned_datetime(zone));
    zoned.map_or_else(|_| time.to_string(), |time| time.strftime("%-d %b, %H:%M %Z").to_string())
}

/// By its zone if it has one, and by its size and its middle, which opens in a phone's own map.
pub(super) fn place(area: &Area, deployment: &Deployment) -> Markup {
    let (centre, bounds) = (area.centre(), area.bounds());
    let zone = deployment.setup().rules.zones().iter().find(|zone| zone.area.contains(centre));
    let reach = match bounds.width().max(bounds.height()).0 / 2.0 {
        metres @ ..950.0 => format!("{:.0}\u{a0}m", (metres / 100.0).round().max(1.0) * 100.0),
        metres => format!("{:.0}\u{a0}km", (metres / 1000.0).round()),
    };
    let (lat, lon) = (centre.lat(), centre.lon());
    let (north_south, east_west) = (if lat < 0.0 { 'S' } else { 'N' }, if lon < 0.0 { 'W' } else { 'E' });
    html! {
        @if let Some(zone) = zone { "in " (zone.name) ", " }
        "within about " (reach) " of "
        a href=(format!("geo:{lat:.5},{lon:.5}")) {
            (format!("{:.4}°\u{a0}{north_south}, {:.4}°\u{a0}{east_west}", lat.abs(), lon.abs()))
        }
    }
}

pub(super) fn exercise_banner(deployment: &Deployment) -> Markup {
    html! {
        @if deployment.is_simulated() {
            p.banner { "Simulated. Nothing here is real." }
        } @else if deployment.is_exercise() {
            p.banner { "This is an exercise." }
        }
    }
}
