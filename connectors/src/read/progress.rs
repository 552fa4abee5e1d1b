//! How far a recording has been read.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Bytes done and to do, for a progress bar on any thread. Clones share the figures.
///
/// Bytes are counted as they lie on disk. A file that has to be sorted counts twice, on its way in and on its
/// way out, so the total grows when sorting starts.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Bytes>);

#[derive(Debug, Default)]
struct Bytes {
    read: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    /// Bytes done so far.
    pub fn read(&self) -> u64 {
        self.0.read.load(Relaxed)
    }

    /// Bytes in all.
    pub fn total(&self) -> u64 {
        self.0.total.load(Relaxed)
    }

    pub(super) fn add_read(&self, bytes: u64) {
        self.0.read.fetch_add(bytes, Relaxed);
    }

    pub(super) fn add_total(&self, bytes: u64) {
        self.0.total.fetch_add(bytes, Relaxed);
    }
}
