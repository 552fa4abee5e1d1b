//! What is already known to be going on makes some incidents less surprising: a jam beside a football match.

use roundtable_ontology::{Area, Name, TableId};
use serde::{Deserialize, Serialize};

use super::Manager;
use crate::table::Table;

/// A kind of incident that is to be expected in and around an area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The label whose leaves are expected. One that the tree lacks has no effect.
    pub label: Name,
    /// Where.
    pub area: Area,
    /// The incidents that give rise to it. It does not apply to them, or they would vouch for themselves.
    pub grounds: Vec<TableId>,
}

impl Manager {
    /// Replaces what is expected. The tables take it into account from the next round on.
    pub fn expect(&mut self, expectations: Vec<Expectation>) {
        self.expectations = expectations;
    }

    /// The positions of the leaves that are expected at a table, each once however many reasons there are.
    pub(super) fn expected_at(&self, table: &Table) -> Vec<usize> {
        if self.expectations.is_empty() {
            return Vec::new();
        }
        let labels = &self.rules.labels;
        let bounds = table.verdict.as_ref().map_or(table.region, |verdict| verdict.bounds);
        let reach = bounds.padded(self.rules.settings.expected_within_m);
        let applies = |expectation: &&Expectation| {
            reach.intersects(expectation.area.bounds())
                && !expectation.grounds.contains(&table.id)
                && expectation.area.intersects(&reach.into())
        };
        let expected: Vec<_> =
            self.expectations.iter().filter(applies).filter_map(|it| labels.id(&it.label).ok()).collect();
        let is_expected =
            |&leaf: &usize| expected.iter().any(|&label| labels.is(labels.leaves()[leaf], label));
        (0..labels.leaves().len()).filter(is_expected).collect()
    }
}
