//! The files that a replay leaves behind. `docs/outputs.md` describes them.
//!
//! Nothing here reads a clock, so the same input gives the same bytes.

mod geometry;
mod html;
mod incidents;
mod situations;
mod summary;

use std::io::{self, BufWriter, Write};

pub use html::{Report, report_html};
pub use incidents::incidents_geojson;
pub use situations::situations_geojson;
pub use summary::{Problem, SourceSummary, Summary, summary_json};

const PROBABILITY_DECIMALS: i32 = 4;

/// Writes one feature a line, so that `grep` and `diff` work on the file.
fn feature_collection(out: impl Write, features: impl Iterator<Item = serde_json::Value>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    out.write_all(br#"{"type":"FeatureCollection","features":["#)?;
    for (position, feature) in features.enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &feature)?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

/// The value with so many decimals, and never a negative zero.
fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale + 0.0
}
