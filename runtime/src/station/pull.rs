//! When the core fails over, it may have told some agents of a source to go on and others not. The first then wait for
//! the others' shares, and cannot answer the next core. So an agent that is kept standing follows them by itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use roundtable_ontology::Timestamp;

use crate::cluster::berth::Berth;

const STANDING: Duration = Duration::from_secs(1);

pub(super) struct Pull {
    /// How far the others have come.
    pub(super) until: Timestamp,
    /// The agent's own time, and since when it has stood there.
    seen: (Timestamp, Instant),
}

impl Default for Pull {
    fn default() -> Self {
        Self { until: Timestamp::MIN, seen: (Timestamp::MIN, Instant::now()) }
    }
}

impl Pull {
    /// The agent is at `now`, and has the records to go on to `complete`.
    pub(super) fn look(&mut self, berth: &Arc<Berth>, now: Timestamp, complete: Timestamp) {
        if now != self.seen.0 || now >= complete {
            self.seen = (now, Instant::now());
        } else if self.seen.1.elapsed() >= STANDING {
            (self.until, self.seen.1) = (berth.awaited().unwrap_or(self.until), Instant::now());
        }
    }
}
