//! Allen's interval algebra.

use std::cmp::Ordering::{Equal, Greater, Less};

use crate::Interval;

/// How one interval lies to another. Exactly one of these holds for any two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntervalRelation {
    /// It ends before the other starts.
    Before,
    /// It ends as the other starts.
    Meets,
    /// It starts first, and ends within the other.
    Overlaps,
    /// They start together, and it ends first.
    Starts,
    /// It starts later and ends earlier.
    During,
    /// They end together, and it starts later.
    Finishes,
    /// They start and end together.
    Equals,
    /// The converse of [`Finishes`](Self::Finishes).
    FinishedBy,
    /// The converse of [`During`](Self::During).
    Contains,
    /// The converse of [`Starts`](Self::Starts).
    StartedBy,
    /// The converse of [`Overlaps`](Self::Overlaps).
    OverlappedBy,
    /// The converse of [`Meets`](Self::Meets).
    MetBy,
    /// The converse of [`Before`](Self::Before).
    After,
}

impl Interval {
    /// How it lies to `other`. An open interval ends after every instant, and together with any other open one.
    /// An instant on an interval's edge starts or finishes it, and never meets it.
    pub fn relation(self, other: Self) -> IntervalRelation {
        let start = |interval: Self| interval.start().millis();
        let end = |interval: Self| interval.end().map_or(i64::MAX, |end| end.millis());
        match (start(self).cmp(&start(other)), end(self).cmp(&end(other))) {
            (Less, Less) => match end(self).cmp(&start(other)) {
                Less => IntervalRelation::Before,
                Equal => IntervalRelation::Meets,
                Greater => IntervalRelation::Overlaps,
            },
            (Equal, Less) => IntervalRelation::Starts,
            (Greater, Less) => IntervalRelation::During,
            (Greater, Equal) => IntervalRelation::Finishes,
            (Equal, Equal) => IntervalRelation::Equals,
            (Less, Equal) => IntervalRelation::FinishedBy,
            (Less, Greater) => IntervalRelation::Contains,
            (Equal, Greater) => IntervalRelation::StartedBy,
            (Greater, Greater) => match start(self).cmp(&end(other)) {
                Less => IntervalRelation::OverlappedBy,
                Equal => IntervalRelation::MetBy,
                Greater => IntervalRelation::After,
            },
        }
    }
}
