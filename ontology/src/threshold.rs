//! What the manager has learnt about how much evidence an announcement needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Name;

/// The threshold of one class of tables, which keeps it within its share of the false-alarm budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Threshold {
    /// The source that carries such a table's evidence alone, or none where several agree.
    pub source: Option<Name>,
    /// Whether it is for boxes that hold many sensors.
    pub large: bool,
    /// The score from which a table announces.
    pub score: f64,
    /// The confidence that it then has.
    pub confidence: f64,
    /// How many false alarms a day are to be expected of the class.
    pub false_per_day: f64,
    /// The days of the past behind this. Older ones count less.
    pub days: f64,
}
