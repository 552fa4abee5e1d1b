//! The posts and authors that have been taken in. The compliance streams tell of all X's deletions, which are far
//! too many to store; only those of these matter.

use std::collections::HashSet;

/// The last so many ids are known, and at most twice as many: some tens of megabytes.
const GENERATION: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Taken {
    newer: HashSet<u64>,
    older: HashSet<u64>,
}

impl Taken {
    pub(super) fn insert(&mut self, id: &str) {
        if self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.extend(id.parse::<u64>());
    }

    pub(super) fn contains(&self, id: &str) -> bool {
        id.parse().is_ok_and(|id| self.newer.contains(&id) || self.older.contains(&id))
    }
}
