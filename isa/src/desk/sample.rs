//! Which sites answer a query that meets too many.

use std::hash::BuildHasher;

use roundtable_ontology::Query;
use rustc_hash::FxBuildHasher;

/// Half of the sites, a quarter, and so on. It goes by their names, so a thinner sample lies within a denser one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    halvings: u32,
}

impl Sample {
    pub(super) fn of(sites: usize) -> Self {
        Self { halvings: sites.div_ceil(Query::MOST_PLACES).next_power_of_two().ilog2() }
    }

    pub(super) fn has(self, site: &str) -> bool {
        /// 2⁶⁴ over the golden ratio, which spreads all bits into the first few.
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        self.halvings == 0
            || FxBuildHasher.hash_one(site).wrapping_mul(SPREAD).leading_zeros() >= self.halvings
    }
}
