//! The files that a replay leaves behind. `docs/outputs.md` describes them.
//!
//! Nothing here reads a clock, so the same input gives the same bytes.

mod geometry;
mod html;
mod incidents;
mod summary;

pub use html::{Report, report_html};
pub use incidents::incidents_geojson;
pub use summary::{Problem, SourceSummary, Summary, summary_json};

/// The value with so many decimals, and never a negative zero.
fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale + 0.0
}
