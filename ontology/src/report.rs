//! RTData: the only thing that crosses from an agent to a table.

use serde::{Deserialize, Serialize};

use crate::{Area, Interval, Likelihoods, Name, TableId, Timestamp};

/// What was seen against what was normal, from which evidence is plotted. Inference does not use it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The sensor or cell.
    pub sensor: Option<Name>,
    /// The value seen.
    pub observed: Option<f64>,
    /// The value that is normal there and then.
    pub expected: Option<f64>,
    /// The unit of both.
    pub unit: Option<Name>,
    /// How many distinct vehicles or authors stand behind it.
    pub witnesses: Option<u32>,
}

/// Round Table Data: an agent's report on one area and interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RtData {
    /// Unique within its agent, but for a report that replaces another.
    pub id: Name,
    /// The event time at which this became known.
    pub generated_at: Timestamp,
    /// The table that asked, or `None` for an anomaly. It only routes.
    pub table: Option<TableId>,
    /// When it was observed.
    pub interval: Interval,
    /// Where it was observed.
    pub area: Area,
    /// How likely the observation is under each label.
    pub likelihoods: Likelihoods,
    /// The figures behind the likelihoods.
    pub measurement: Measurement,
}

/// A report as the core holds it: with its sender and its time of receipt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Received {
    /// The agent that sent it.
    pub agent: Name,
    /// When it arrived, in the core's time. Far after `generated_at` means that the agent lags.
    pub received_at: Timestamp,
    /// The report.
    pub data: RtData,
}

impl Received {
    /// Whether this is a later version of `earlier`: from the same agent, with the same id, generated later.
    pub fn replaces(&self, earlier: &Self) -> bool {
        self.agent == earlier.agent
            && self.data.id == earlier.data.id
            && self.data.generated_at > earlier.data.generated_at
    }
}
