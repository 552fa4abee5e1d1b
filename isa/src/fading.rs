//! A count that fades with time, so that it remembers without keeping records.

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Fading {
    count: f64,
    at: Timestamp,
}

impl Default for Fading {
    fn default() -> Self {
        Self { count: 0.0, at: Timestamp::MIN }
    }
}

impl Fading {
    /// The count, in which whatever was added `memory` ago has 1/e of its weight.
    pub(crate) fn get(self, now: Timestamp, memory: Span) -> f64 {
        fade(self.count, self.at, now, memory)
    }

    /// This count and another together.
    pub(crate) fn and(mut self, other: Self, memory: Span) -> Self {
        if other.count > 0.0 {
            let now = self.at.max(other.at);
            self.add(other.get(now, memory), now, memory);
        }
        self
    }

    /// Adds to the count, and returns it.
    pub(crate) fn add(&mut self, amount: f64, now: Timestamp, memory: Span) -> f64 {
        *self = Self { count: self.get(now, memory) + amount, at: now.max(self.at) };
        self.count
    }
}

/// What is left `now` of a count as it stood `at` some time.
pub(crate) fn fade(count: f64, at: Timestamp, now: Timestamp, memory: Span) -> f64 {
    if now <= at || count == 0.0 { count } else { count * (-(now - at).ratio(memory)).exp() }
}
