//! Round tables and their manager, after sections VI and VII of Schnitzler et al., "Heterogeneous Stream
//! Processing for Disaster Detection and Alarming".
//!
//! The [`Manager`] gives each anomaly to a table. A table gathers the agents' reports from around it, finds
//! the label and space-time box that explain them best (see [`search`]), tempers that score, announces the
//! incident if noise seldom scores so high, and follows it until it ends. All of it is a state machine: reports and event time
//! go in, queries and incidents come out.

mod budget;
mod digest;
mod evidence;
mod footprint;
mod manager;
mod packed;
mod priors;
mod register;
mod reliability;
pub mod search;
mod settings;
mod table;
mod verdict;

pub use digest::digest;
pub use manager::{Expectation, Manager, Snapshot, Tally};
pub use priors::{Prior, Priors};
pub use reliability::Reliability;
pub use settings::Settings;
pub use table::Inquiry;
