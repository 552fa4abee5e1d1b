//! Telling a passing failure from one that the stored state brings about again and again.

use std::time::{Duration, Instant};

/// After so many panics in a row, the state itself is taken to be the cause.
const MAX_IN_A_ROW: u32 = 3;

/// An actor's recent panics.
pub(crate) struct Panics {
    /// So long without one ends a row.
    calm: Duration,
    /// How many have come in a row, and when the last did.
    row: Option<(u32, Instant)>,
}

impl Panics {
    pub(crate) fn new(calm: Duration) -> Self {
        Self { calm, row: None }
    }

    pub(crate) fn note(&mut self) {
        self.row = Some((self.in_a_row() + 1, Instant::now()));
    }

    pub(crate) fn keep_coming(&self) -> bool {
        self.in_a_row() >= MAX_IN_A_ROW
    }

    pub(crate) fn forget(&mut self) {
        self.row = None;
    }

    fn in_a_row(&self) -> u32 {
        self.row.filter(|(_, at)| at.elapsed() < self.calm).map_or(0, |(count, _)| count)
    }
}
