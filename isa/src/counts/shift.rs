//! Lasting level shifts: a re-planned cell, a new tariff, a counter that was moved.

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

/// A level that has stayed off for this long is expected to stay there,
const EXPECTED_AFTER: Span = Span::hours(12);
/// and after this long the history is brought to it. Few incidents last longer.
const SETTLED_AFTER: Span = Span::days(5);
/// A change beyond this factor is a shutdown or a fault. Rescaling by it would ruin the history.
const MAX_FACTOR: f64 = 5.0;
/// From this many standard deviations on, a reading is off.
const OFF: f64 = 1.2;

/// A run of readings that are mostly off in one direction.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Shift {
    run: Option<Run>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Run {
    since: Timestamp,
    upward: bool,
    /// Hours of readings that were off, less those that were not. The run ends when it is used up.
    credit: f64,
    hours: f64,
    /// The running mean of the log factor.
    level: f64,
}

impl Shift {
    /// The factor by which the level seems to have moved, or 1.
    pub(super) fn factor(&self) -> f64 {
        let lasting = |run: &Run| run.hours >= EXPECTED_AFTER.as_hours();
        self.run.filter(lasting).map_or(1.0, |run| run.level.exp())
    }

    /// Takes in a reading at `factor` times normal, which is `z` standard deviations. Once a shift has
    /// settled, returns its start and its factor.
    pub(super) fn update(
        &mut self,
        start: Timestamp,
        step: Span,
        factor: f64,
        z: f64,
    ) -> Option<(Timestamp, f64)> {
        // However coarse the readings, it takes several to make a run.
        let hours = step.as_hours().min(EXPECTED_AFTER.as_hours() / 3.0);
        let fresh = Run { since: start, upward: z > 0.0, credit: 0.0, hours: 0.0, level: 0.0 };
        let run = self.run.get_or_insert(fresh);
        let off = z.abs() >= OFF && run.upward == (z > 0.0);
        run.credit = (run.credit + if off { hours } else { -hours }).min(EXPECTED_AFTER.as_hours() / 2.0);
        run.hours += hours;
        let change = factor.ln() - run.level;
        run.level +=
            hours / run.hours.min(24.0) * if run.hours > 6.0 { change.clamp(-0.3, 0.3) } else { change };

        let Run { since, credit, hours, level, .. } = *run;
        let settled = hours >= SETTLED_AFTER.as_hours() && level.abs() <= MAX_FACTOR.ln();
        if credit <= 0.0 || settled {
            self.run = None;
        }
        settled.then(|| (since, level.exp()))
    }
}
