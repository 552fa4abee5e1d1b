//! Saying that there is more than the tables may carry.

use std::time::{Duration, Instant};

use roundtable::Tally;

/// Long enough for whoever looks at the dashboard now and then to see it.
const SHOWN_FOR: Duration = Duration::from_secs(600);
const LOGGED_EVERY: Duration = Duration::from_secs(60);

pub(super) struct Shedding {
    /// Tables closed and anomalies dropped: so far, and when that was last logged.
    counts: [u64; 2],
    logged: [u64; 2],
    shed_at: Option<Instant>,
    logged_at: Option<Instant>,
}

impl Shedding {
    /// What the tally holds already is no news.
    pub(super) fn after(tally: &Tally) -> Self {
        Self { counts: counts(tally), logged: counts(tally), shed_at: None, logged_at: None }
    }

    pub(super) fn follow(&mut self, tally: &Tally) {
        if std::mem::replace(&mut self.counts, counts(tally)) != self.counts {
            self.shed_at = Some(Instant::now());
        }
        if self.counts != self.logged && self.logged_at.is_none_or(|at| at.elapsed() >= LOGGED_EVERY) {
            let [tables, anomalies] = [0, 1].map(|it| self.counts[it].saturating_sub(self.logged[it]));
            tracing::warn!(
                tables,
                anomalies,
                "the least likely tables and anomalies were shed, so weak incidents may be missed; \
                 if the machine has room, raise `max_tables` and `max_reports`"
            );
            (self.logged, self.logged_at) = (self.counts, Some(Instant::now()));
        }
    }

    pub(super) fn is_going_on(&self) -> bool {
        self.shed_at.is_some_and(|at| at.elapsed() < SHOWN_FOR)
    }
}

fn counts(tally: &Tally) -> [u64; 2] {
    [tally.shed, tally.anomalies_dropped]
}
