//! Limits on how much goes on at once.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::problem::Problem;

/// Nobody waits longer than this for an answer.
const PATIENCE: Duration = Duration::from_secs(10);

/// It is free again when dropped.
pub(crate) type Place = OwnedSemaphorePermit;

pub(crate) struct Places {
    free: Arc<Semaphore>,
    all: usize,
    /// Completes "too many …".
    what: &'static str,
}

impl Places {
    pub(crate) fn new(all: usize, what: &'static str) -> Self {
        Self { free: Arc::new(Semaphore::new(all)), all, what }
    }

    pub(crate) fn take(&self) -> Result<Place, Problem> {
        self.free.clone().try_acquire_owned().map_err(|_| self.refusal())
    }

    /// For places that are held only briefly.
    pub(crate) async fn wait(&self) -> Result<Place, Problem> {
        let place = tokio::time::timeout(PATIENCE, self.free.clone().acquire_owned()).await;
        place.ok().and_then(Result::ok).ok_or_else(|| self.refusal())
    }

    pub(crate) fn taken(&self) -> usize {
        self.all - self.free.available_permits()
    }

    fn refusal(&self) -> Problem {
        Problem::busy(format!("too many {}; the limit is {} at once", self.what, self.all))
    }
}
