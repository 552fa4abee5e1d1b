//! A recording that is read ahead on a thread of its own.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{Scope, ScopedJoinHandle};

use roundtable_connectors::read::{FileSummary, Progress, ReadError, Recording};
use roundtable_ontology::{Observation, Timestamp};

/// Observations cross to the replay's thread in batches of this size, of which this many may wait.
const BATCH: usize = 2048;
const BATCHES_AHEAD: usize = 8;

pub(crate) struct Feed<'scope> {
    batches: Receiver<Result<VecDeque<Observation>, ReadError>>,
    batch: VecDeque<Observation>,
    reader: ScopedJoinHandle<'scope, Vec<FileSummary>>,
    pub(crate) progress: Progress,
}

impl<'scope> Feed<'scope> {
    pub(crate) fn start(scope: &'scope Scope<'scope, '_>, mut recording: Recording) -> Self {
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let progress = recording.progress();
        let reader = scope.spawn(move || {
            loop {
                let batch: Result<VecDeque<_>, _> = recording.by_ref().take(BATCH).collect();
                if batch.as_ref().is_ok_and(VecDeque::is_empty) || sender.send(batch).is_err() {
                    return recording.summaries();
                }
            }
        });
        Self { batches, batch: VecDeque::new(), reader, progress }
    }

    /// The time of the next observation, unless the recording has ended.
    pub(crate) fn next_time(&mut self) -> Result<Option<Timestamp>, ReadError> {
        if self.batch.is_empty() {
            self.batch = self.batches.recv().unwrap_or(Ok(VecDeque::new()))?;
        }
        Ok(self.batch.front().map(Observation::time))
    }

    /// The next observation, if it is from before `limit`.
    pub(crate) fn next_before(&mut self, limit: Timestamp) -> Result<Option<Observation>, ReadError> {
        Ok(self.next_time()?.filter(|&time| time < limit).and_then(|_| self.batch.pop_front()))
    }

    /// How each file was read.
    pub(crate) fn finish(self) -> Vec<FileSummary> {
        drop(self.batches);
        self.reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
