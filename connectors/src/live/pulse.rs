//! Tells a quiet connection from a dead one, by pings.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::Failure;

/// A connection has stalled only if nothing at all follows a ping. So the time in which we did not listen, as
/// under back-pressure, is never held against it.
pub(super) struct Pulse {
    every: Duration,
    due: Instant,
    is_answered: bool,
}

impl Pulse {
    /// For a connection that has just been heard from, and may be silent for `timeout`.
    pub(super) fn new(timeout: Duration) -> Self {
        Self { every: timeout / 2, due: Instant::now() + timeout / 2, is_answered: true }
    }

    /// For one that has yet to answer our greeting, and must not be pinged before it has.
    pub(super) fn after_greeting(timeout: Duration) -> Self {
        Self { due: Instant::now() + timeout, is_answered: false, ..Self::new(timeout) }
    }

    /// Whether to ping now. If so, the ping counts as sent.
    pub(super) fn take_ping(&mut self) -> bool {
        let is_due = self.is_answered && Instant::now() >= self.due;
        if is_due {
            (self.due, self.is_answered) = (Instant::now() + self.every, false);
        }
        is_due
    }

    /// What `reading` brings, or `None` when it is time for a ping.
    pub(super) async fn listen<T>(&mut self, reading: impl Future<Output = T>) -> Result<Option<T>, Failure> {
        let heard = timeout_at(self.due, reading).await.ok();
        self.is_answered |= heard.is_some();
        if self.is_answered { Ok(heard) } else { Err(Failure::Stalled) }
    }
}
