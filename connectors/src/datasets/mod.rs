//! Data sets for measuring a detector: recordings, the truth about them, and what was reported.
//!
//! Unlike recordings from the field, the files read here are written by programs and decide a score. So
//! nothing is forgiven: one faulty feature is an error, where skipping it would change the figures.

mod features;
mod recordings;
mod reported;
mod truth;

pub use features::DatasetError;
pub use recordings::{gzipped, write_holidays, write_positions, write_posts, write_sensors, write_series};
pub use reported::{ReportedFeature, read_reported};
pub use truth::{TruthFeature, TruthFile};
