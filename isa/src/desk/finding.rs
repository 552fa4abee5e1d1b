//! What an agent made of one site over one interval.

use roundtable_ontology::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A log-likelihood ratio for each leaf label. Those of the default tree need no allocation.
pub(crate) type Ratios = SmallVec<[f32; 20]>;

/// Picks findings by the time at which they end.
pub(crate) type Ending = std::ops::RangeInclusive<Timestamp>;

/// Works out the ratios of a [plain](Finding::is_plain) finding again.
pub(crate) type Formula = Box<dyn Fn(&Finding) -> Ratios + Send>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) start: Timestamp,
    /// The end of what was seen, and so the time at which it became known.
    pub(crate) end: Timestamp,
    #[serde(with = "crate::saving::floats")]
    pub(crate) ratios: Ratios,
    pub(crate) observed: f64,
    pub(crate) expected: f64,
    pub(crate) witnesses: Option<u32>,
    /// The fewest people, vehicles or things that it tells of, if it counts any.
    pub(crate) count: Option<f64>,
    /// Whether it may open a table. Otherwise it is only told when asked.
    #[serde(skip)]
    pub(crate) may_raise: bool,
    /// Whether its ratios follow from its other figures by the agent's [`Formula`], so that they need not be kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_plain: bool,
}
