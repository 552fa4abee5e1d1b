//! Under the data clock, a record that lies far beyond all others probably has a wrong date.

use roundtable_ontology::{Observation, Span, Timestamp};
use serde::{Deserialize, Serialize};

const MAX_LEAP: Span = Span::days(32);

/// Where the times of a delivery leap. A partition is given those of the whole delivery: a misdated record may be
/// the only one in its part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Leaps(Vec<Leap>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Leap {
    from: Timestamp,
    to: Timestamp,
    is_made_by_most: bool,
}

impl Leaps {
    pub(crate) fn of(records: &[Observation]) -> Self {
        let mut times: Vec<_> =
            records.iter().filter(|it| !it.is_deletion()).map(Observation::time).collect();
        times.sort_unstable();
        let before = [Timestamp::MIN].into_iter().chain(times.iter().copied());
        let steps = before.zip(&times).enumerate();
        let steps =
            steps.map(|(index, (from, &to))| Leap { from, to, is_made_by_most: 2 * index < times.len() });
        Self(steps.filter(|step| step.from == Timestamp::MIN || step.to - step.from > MAX_LEAP).collect())
    }

    /// From when on the records cannot be believed, in a feed that has come to `known`. A leap can if most of the
    /// delivery makes it and it does not lead into the future: then the feed has paused.
    pub(super) fn first_unlikely(&self, known: Timestamp, present: Timestamp) -> Option<Timestamp> {
        let is_unlikely = |leap: &&Leap| {
            let from = leap.from.max(known);
            from > Timestamp::MIN && leap.to - from > MAX_LEAP && (!leap.is_made_by_most || leap.to > present)
        };
        self.0.iter().find(is_unlikely).map(|leap| leap.to)
    }
}
