//! Work that is done ahead on a thread of its own, and handed over in batches.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{Scope, ScopedJoinHandle};

use roundtable_connectors::read::ReadError;

/// A batch is handed over once its items weigh this much, and this many batches may wait.
const BATCH: usize = 2048;
const BATCHES_AHEAD: usize = 16;

type Batch<T> = Result<VecDeque<T>, ReadError>;

/// Nobody takes any more items, or the work has failed.
pub(super) enum Stop {
    Unwanted,
    Failed(ReadError),
}

impl From<ReadError> for Stop {
    fn from(error: ReadError) -> Self {
        Self::Failed(error)
    }
}

/// The working thread's end.
pub(super) struct Hatch<T> {
    sender: SyncSender<Batch<T>>,
    batch: VecDeque<T>,
    weight: usize,
}

impl<T> Hatch<T> {
    pub(super) fn put(&mut self, item: T, weight: usize) -> Result<(), Stop> {
        self.batch.push_back(item);
        self.weight += weight;
        if self.weight < BATCH {
            return Ok(());
        }
        let next = VecDeque::with_capacity(self.batch.len());
        self.weight = 0;
        self.sender.send(Ok(std::mem::replace(&mut self.batch, next))).map_err(|_| Stop::Unwanted)
    }
}

/// The items that another thread makes from its `State`.
pub(super) struct Ahead<'scope, T, State> {
    batches: Receiver<Batch<T>>,
    batch: VecDeque<T>,
    worker: ScopedJoinHandle<'scope, State>,
}

impl<'scope, T: Send + 'scope, State: Send + 'scope> Ahead<'scope, T, State> {
    pub(super) fn start(
        scope: &'scope Scope<'scope, '_>,
        mut state: State,
        work: impl FnOnce(&mut State, &mut Hatch<T>) -> Result<(), Stop> + Send + 'scope,
    ) -> Self {
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let worker = scope.spawn(move || {
            let mut hatch = Hatch { sender, batch: VecDeque::new(), weight: 0 };
            match work(&mut state, &mut hatch) {
                Ok(()) => drop(hatch.sender.send(Ok(hatch.batch))),
                Err(Stop::Failed(error)) => drop(hatch.sender.send(Err(error))),
                Err(Stop::Unwanted) => {}
            }
            state
        });
        Self { batches, batch: VecDeque::new(), worker }
    }

    /// The next item, unless the work is done.
    pub(super) fn peek(&mut self) -> Result<Option<&T>, ReadError> {
        if self.batch.is_empty() {
            self.batch = self.batches.recv().unwrap_or(Ok(VecDeque::new()))?;
        }
        Ok(self.batch.front())
    }

    pub(super) fn next_if(&mut self, is_wanted: impl FnOnce(&T) -> bool) -> Result<Option<T>, ReadError> {
        Ok(if self.peek()?.is_some_and(is_wanted) { self.batch.pop_front() } else { None })
    }

    /// Ends the work, and returns its state.
    pub(super) fn finish(self) -> State {
        drop(self.batches);
        self.worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
