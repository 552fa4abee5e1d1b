//! Carrying the core's state over a restart, an upgrade or a change of its set-up.

use roundtable_ontology::{Record, Timestamp};

use crate::{Core, Setup};

/// Why a snapshot cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RestoreError(String);

#[allow(unused_variables)]
impl Core {
    /// Its whole state, but for messages and records that were not polled.
    pub fn snapshot(&self) -> Vec<u8> {
        Vec::new()
    }

    /// The core that took the snapshot. With the same set-up it goes on exactly as that would have; another is
    /// taken as by [`reconfigure`](Self::reconfigure).
    pub fn restore(setup: Setup, snapshot: &[u8]) -> Result<Self, RestoreError> {
        Err(RestoreError(String::new()))
    }

    /// A core that goes on from what was announced, for when there is no snapshot to use. `latest` holds the last
    /// record of each subject, oldest first. Every id is kept; the tables ask for their evidence again.
    pub fn resume(setup: Setup, latest: &[Record], now: Timestamp) -> Self {
        Self::new(setup, [])
    }

    /// Goes on under other rules, priors and policies. The label tree must be the same.
    pub fn reconfigure(&mut self, setup: Setup) -> Result<(), RestoreError> {
        Ok(())
    }
}
