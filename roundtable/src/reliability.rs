//! How far each source is believed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use roundtable_ontology::Name;

/// For each source, the factor on its evidence, for and against. A source that it does not name has 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reliability(BTreeMap<Name, f64>);

impl Reliability {
    /// What a factor can be. Above 1 a source could outgrow the limits that keep it from deciding alone.
    pub const RANGE: RangeInclusive<f64> = 0.01..=1.0;

    /// Of two factors for one source the later counts. One that is out of range is passed over.
    pub fn new(factors: impl IntoIterator<Item = (Name, f64)>) -> Self {
        Self(factors.into_iter().filter(|(_, factor)| Self::RANGE.contains(factor)).collect())
    }

    /// The factor of the agent with this name.
    pub fn of(&self, source: &str) -> f64 {
        self.0.get(source).copied().unwrap_or(1.0)
    }

    /// The sources that are not believed in full, with their factors.
    pub fn doubted(&self) -> impl Iterator<Item = (&Name, f64)> {
        self.0.iter().map(|(source, &factor)| (source, factor)).filter(|&(_, factor)| factor < 1.0)
    }
}
