//! Limits on how often a caller may ask, in constant memory.
//!
//! Each key has the time at which its debt is paid off (the generic cell rate algorithm). Those times lie in a
//! fixed array, by a hash with a secret seed. Keys that collide share one budget, which is rare and errs on the safe
//! side; and since nothing is evicted, a flood of new keys cannot make the limiter forget an old one.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::problem::Problem;

/// Half a megabyte for each limiter.
const SLOTS: usize = 1 << 16;

/// So many in a period, which may all come at once.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    count: u32,
    period: Duration,
    unit: &'static str,
}

impl Rate {
    pub(crate) const fn per_second(count: u32) -> Self {
        Self { count, period: Duration::from_secs(1), unit: "second" }
    }

    pub(crate) const fn per_minute(count: u32) -> Self {
        Self { count, period: Duration::from_secs(60), unit: "minute" }
    }

    fn cost(self) -> u64 {
        nanos(self.period / self.count.max(1))
    }
}

pub(crate) struct Rates {
    pub(crate) callers: Limiter,
    pub(crate) strangers: Limiter,
    pub(crate) logins_by_address: Limiter,
    pub(crate) logins_by_account: Limiter,
    pub(crate) links_by_address: Limiter,
    pub(crate) links_by_question: Limiter,
}

impl Default for Rates {
    fn default() -> Self {
        Self {
            callers: Limiter::new("requests from this caller"),
            strangers: Limiter::new("requests with no role from this address"),
            logins_by_address: Limiter::new("failed logins from this address"),
            logins_by_account: Limiter::new("failed logins for this name"),
            links_by_address: Limiter::new("links opened from this address"),
            links_by_question: Limiter::new("requests for this link"),
        }
    }
}

pub(crate) struct Limiter {
    what: &'static str,
    started: Instant,
    hasher: RandomState,
    /// In nanoseconds since `started`.
    paid_off: Box<[AtomicU64]>,
}

impl Limiter {
    fn new(what: &'static str) -> Self {
        let paid_off = (0..SLOTS).map(|_| AtomicU64::new(0)).collect();
        Self { what, started: Instant::now(), hasher: RandomState::new(), paid_off }
    }

    /// Counts one, or refuses it.
    pub(crate) fn charge(&self, key: impl Hash, rate: Rate) -> Result<(), Problem> {
        self.charge_at(key, rate, self.started.elapsed()).map_err(|wait| {
            Problem::too_many(
                format!("too many {}; the limit is {} a {}", self.what, rate.count, rate.unit),
                wait,
            )
        })
    }

    /// Takes one charge back. Charging first and refunding on success leaves no room for guesses in parallel.
    pub(crate) fn refund(&self, key: impl Hash, rate: Rate) {
        let _ = self.slot(key).try_update(Relaxed, Relaxed, |time| time.checked_sub(rate.cost()));
    }

    /// The error is how long to wait.
    fn charge_at(&self, key: impl Hash, rate: Rate, now: Duration) -> Result<(), Duration> {
        let (now, limit) = (nanos(now), nanos(now + rate.period));
        let charged = |time: u64| time.max(now) + rate.cost();
        let outcome =
            self.slot(key).try_update(Relaxed, Relaxed, |time| Some(charged(time)).filter(|&it| it <= limit));
        outcome.map(drop).map_err(|time| Duration::from_nanos(charged(time) - limit))
    }

    fn slot(&self, key: impl Hash) -> &AtomicU64 {
        &self.paid_off[self.hasher.hash_one(key) as usize % SLOTS]
    }
}

/// Good for five centuries.
fn nanos(time: Duration) -> u64 {
    time.as_nanos() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_the_rate() {
        let (limiter, rate) = (Limiter::new("tries"), Rate::per_minute(3));
        let at = |seconds| limiter.charge_at("key", rate, Duration::from_secs(seconds));
        assert_eq!([at(0), at(0), at(0), at(5)], [Ok(()), Ok(()), Ok(()), Err(Duration::from_secs(15))]);
        assert_eq!([at(20), at(20)], [Ok(()), Err(Duration::from_secs(20))]);
        limiter.refund("key", rate);
        assert_eq!(at(20), Ok(()));
        // A long rest earns no more than one burst.
        assert_eq!([9000; 4].map(|seconds| at(seconds).is_ok()), [true, true, true, false]);
    }
}
