//! What Roundtable announces, in the forms in which others read it. `docs/outputs.md` describes them.
//!
//! Nothing here reads a clock, so the same input gives the same bytes.

mod alarms;
mod alert;
pub mod cap;
mod feature;
mod geometry;
mod html;
mod incidents;
mod input;
mod record;
mod situations;
mod summary;

pub use alarms::{AlarmFeature, alarm_feature, alarms_geojson};
pub use html::{Report, report_html};
pub use incidents::{IncidentFeature, incident_feature, incidents_geojson};
pub use input::{input_line, sensor_line, unplaced_sensor_line};
pub use record::record_json;
pub use situations::{SituationFeature, situation_feature, situations_geojson};
pub use summary::{Problem, SearchSummary, Shortfall, SourceSummary, Summary, summary_json};

const PROBABILITY_DECIMALS: i32 = 4;

/// The value with so many decimals, and never a negative zero.
fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale + 0.0
}
