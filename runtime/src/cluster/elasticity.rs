//! How many workers keep the delay within its bound.
//!
//! Two models each ask for a number of processor cores, and the higher counts. By the *threshold* model they are to be
//! busy four fifths of the time at most. By the *queueing* model, deliveries come at random to that many servers
//! (M/M/c), and at most one in a hundred may take longer than the bound. Both go by the arrival rate or its forecast,
//! whichever is higher, plus the rate that works off the backlog within the bound.

use std::sync::Mutex;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::lock;

/// Above the first share of busy time the cluster is to grow, and only below the second to shrink.
const UTILISATION: (f64, f64) = (0.8, 0.4);
const LATE_SHARE: f64 = 0.01;
/// Rates are smoothed over this long, in which most sources report a few times. The forecast looks as far ahead.
const MEMORY_S: f64 = 600.0;
/// The core takes one core, and a second worker must stand by.
const FOR_THE_CORE: usize = 1;
const LEAST_WORKERS: usize = 2;

/// What agents have been given and done.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Work {
    records: f64,
    deliveries: f64,
    busy_s: f64,
    /// Records that are overdue now.
    pub(super) backlog: u64,
}

impl Work {
    pub(super) fn since(self, before: Self) -> Self {
        self.combined(before, |now, before| now - before)
    }

    fn combined(self, other: Self, by: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            records: by(self.records, other.records),
            deliveries: by(self.deliveries, other.deliveries),
            busy_s: by(self.busy_s, other.busy_s),
            ..self
        }
    }
}

/// The work of one worker's agents since it started.
#[derive(Debug, Default)]
pub(crate) struct Meter(Mutex<Work>);

impl Meter {
    pub(crate) fn note_delivery(&self, records: usize) {
        let mut work = lock(&self.0);
        work.records += records as f64;
        work.deliveries += 1.0;
    }

    pub(super) fn note_work(&self, time: Duration) {
        lock(&self.0).busy_s += time.as_secs_f64();
    }

    /// One agent's backlog has changed.
    pub(super) fn note_backlog(&self, before: u64, now: u64) {
        let mut work = lock(&self.0);
        work.backlog = (work.backlog + now).saturating_sub(before);
    }

    pub(super) fn total(&self) -> Work {
        *lock(&self.0)
    }
}

/// What the cluster's agents have to do, and how many workers that takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Demand {
    /// Records a second over the last ten minutes. One near a border counts for each region that gets it.
    pub arrival_rate: f64,
    /// The same in ten minutes, if its trend holds.
    pub forecast_rate: f64,
    /// Records that one processor core works off in a second, once any have come.
    pub service_rate: Option<f64>,
    /// Records that are overdue.
    pub backlog: u64,
    /// The bound on their delay.
    pub max_delay_s: f64,
    /// How many workers keep to that.
    pub workers_needed: usize,
}

/// What a [`Demand`] is worked out for.
#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    pub(crate) workers: usize,
    pub(crate) cores_each: usize,
    /// A worker beyond these would have nothing to do.
    pub(crate) roles: usize,
    pub(crate) max_delay_s: f64,
}

/// Rates by Brown's double exponential smoothing.
#[derive(Debug, Default)]
pub(crate) struct Forecast {
    pending: Work,
    /// For each second, smoothed once; and the records, smoothed again.
    rates: Work,
    twice: f64,
    age_s: f64,
}

impl Forecast {
    pub(super) fn add(&mut self, work: Work) {
        self.pending = self.pending.combined(work, |a, b| a + b);
    }

    /// Takes what was added to have come in so many seconds.
    pub(super) fn advance(&mut self, seconds: f64) {
        if seconds <= 0.0 {
            return;
        }
        self.age_s += seconds;
        // At first it is the plain mean, and has no trend.
        let weight = (seconds / self.age_s.min(MEMORY_S)).min(1.0);
        self.rates = self
            .rates
            .combined(std::mem::take(&mut self.pending), |rate, new| rate + weight * (new / seconds - rate));
        self.twice += if self.age_s < MEMORY_S { 1.0 } else { weight } * (self.rates.records - self.twice);
    }

    pub(crate) fn demand(&self, backlog: u64, capacity: Capacity) -> Demand {
        let Work { records, deliveries, busy_s, .. } = self.rates;
        // Smoothing lags by its memory, and the forecast goes as far again.
        let forecast_rate = (records + 2.0 * (records - self.twice)).max(0.0);
        let service_rate = (records > 0.0 && busy_s > 0.0).then(|| records / busy_s);
        let wanted_rate = records.max(forecast_rate) + backlog as f64 / capacity.max_delay_s;
        let load = service_rate.map_or(busy_s, |rate| wanted_rate / rate);
        let delivery_s = if deliveries > 0.0 { busy_s / deliveries } else { 0.0 };

        let most = capacity.roles.max(LEAST_WORKERS);
        let is_enough = |workers: usize, utilisation: f64| {
            let servers = (workers * capacity.cores_each).saturating_sub(FOR_THE_CORE);
            load < utilisation * servers as f64
                && late_share(servers, load, delivery_s, capacity.max_delay_s) <= LATE_SHARE
        };
        let least = (LEAST_WORKERS..most).find(|&workers| is_enough(workers, UTILISATION.0)).unwrap_or(most);
        let may_shrink = is_enough(capacity.workers, UTILISATION.1);
        Demand {
            arrival_rate: records,
            forecast_rate,
            service_rate,
            backlog,
            max_delay_s: capacity.max_delay_s,
            workers_needed: if may_shrink { least } else { least.max(capacity.workers.min(most)) },
        }
    }
}

/// The share of jobs of this mean length that wait too long to be done within `bound_s`, by Erlang's C formula.
fn late_share(servers: usize, load: f64, job_s: f64, bound_s: f64) -> f64 {
    if job_s <= 0.0 {
        return 0.0;
    }
    let blocked = (1..=servers).fold(1.0, |blocked, count| load * blocked / (count as f64 + load * blocked));
    let waits = blocked / (1.0 - load / servers as f64 * (1.0 - blocked));
    waits * (-(servers as f64 - load) * (bound_s / job_s - 1.0).max(0.0)).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOUR: Capacity = Capacity { workers: 4, cores_each: 2, roles: 40, max_delay_s: 10.0 };

    /// After an hour at this rate, in deliveries of this size, where a core does a thousand records a second.
    fn after(rate: impl Fn(f64) -> f64, size: f64) -> Forecast {
        let mut forecast = Forecast::default();
        for second in 0..3600 {
            let records = rate(f64::from(second));
            forecast.add(Work { records, deliveries: records / size, busy_s: records / 1e3, backlog: 0 });
            forecast.advance(1.0);
        }
        forecast
    }

    #[test]
    fn waiting_is_as_in_erlangs_tables() {
        assert!((late_share(11, 10.0, 1.0, 1.0) - 0.6821).abs() < 1e-4);
        assert!((late_share(1, 0.5, 1.0, 3.0) - 0.5 / 1_f64.exp()).abs() < 1e-12);
    }

    #[test]
    fn load_backlog_and_large_deliveries_each_call_for_workers() {
        let needed = |rate, size, backlog| after(|_| rate, size).demand(backlog, FOUR).workers_needed;
        assert_eq!(needed(10_000.0, 10.0, 0), 7, "ten cores' work at 80%, and one for the core");
        assert_eq!(needed(10_000.0, 10.0, 50_000), 10);
        assert_eq!(needed(10_000.0, 8000.0, 0), 9);
        assert_eq!(needed(1e6, 10.0, 0), 40);
    }

    #[test]
    fn it_shrinks_only_well_below_where_it_would_grow() {
        let needed = |rate| after(|_| rate, 10.0).demand(0, FOUR).workers_needed;
        assert_eq!([5700.0, 5500.0, 3000.0, 2700.0, 0.0].map(needed), [5, 4, 4, 3, 2]);
    }

    #[test]
    fn a_rise_is_met_before_it_comes() {
        let demand = after(|second| second, 10.0).demand(0, FOUR);
        assert!(
            (demand.forecast_rate - 4200.0).abs() < 60.0 && (demand.service_rate.unwrap() - 1e3).abs() < 1e-6
        );
    }
}
