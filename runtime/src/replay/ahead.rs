//! Work that is done ahead on a thread of its own, and handed over in batches.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Scope, ScopedJoinHandle};

use roundtable_connectors::read::ReadError;

/// A batch is handed over once its items weigh this much. The worker waits while it is ahead by more than that: some
/// ten megabytes, or one round of a nation's sensors.
const BATCH: usize = 4096;
const MOST_AHEAD: usize = 16 * BATCH;

/// Items, and what they weigh.
type Batch<T> = Result<(VecDeque<T>, usize), ReadError>;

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
    sender: Sender<Batch<T>>,
    /// The weight of each batch that is taken up.
    receipts: Receiver<usize>,
    batch: VecDeque<T>,
    weight: usize,
    ahead: usize,
}

impl<T> Hatch<T> {
    pub(super) fn put(&mut self, item: T, weight: usize) -> Result<(), Stop> {
        self.batch.push_back(item);
        self.weight += weight;
        if self.weight < BATCH {
            return Ok(());
        }
        let next = VecDeque::with_capacity(self.batch.len());
        self.ahead += self.weight;
        let full = (std::mem::replace(&mut self.batch, next), std::mem::take(&mut self.weight));
        self.sender.send(Ok(full)).map_err(|_| Stop::Unwanted)?;
        while self.ahead > MOST_AHEAD {
            self.ahead -= self.receipts.recv().map_err(|_| Stop::Unwanted)?;
        }
        Ok(())
    }
}

/// The items that another thread makes from its `State`.
pub(super) struct Ahead<'scope, T, State> {
    batches: Receiver<Batch<T>>,
    receipts: Sender<usize>,
    batch: VecDeque<T>,
    worker: ScopedJoinHandle<'scope, State>,
}

impl<'scope, T: Send + 'scope, State: Send + 'scope> Ahead<'scope, T, State> {
    pub(super) fn start(
        scope: &'scope Scope<'scope, '_>,
        mut state: State,
        work: impl FnOnce(&mut State, &mut Hatch<T>) -> Result<(), Stop> + Send + 'scope,
    ) -> Self {
        let ((sender, batches), (receipts, taken)) = (channel(), channel());
        let worker = scope.spawn(move || {
            let mut hatch = Hatch { sender, receipts: taken, batch: VecDeque::new(), weight: 0, ahead: 0 };
            match work(&mut state, &mut hatch) {
                Ok(()) => drop(hatch.sender.send(Ok((hatch.batch, hatch.weight)))),
                Err(Stop::Failed(error)) => drop(hatch.sender.send(Err(error))),
                Err(Stop::Unwanted) => {}
            }
            state
        });
        Self { batches, receipts, batch: VecDeque::new(), worker }
    }

    /// The next item, unless the work is done.
    pub(super) fn peek(&mut self) -> Result<Option<&T>, ReadError> {
        if self.batch.is_empty()
            && let Some((batch, weight)) = self.batches.recv().ok().transpose()?
        {
            self.batch = batch;
            // A worker that is done needs none.
            let _ = self.receipts.send(weight);
        }
        Ok(self.batch.front())
    }

    pub(super) fn next_if(&mut self, is_wanted: impl FnOnce(&T) -> bool) -> Result<Option<T>, ReadError> {
        Ok(if self.peek()?.is_some_and(is_wanted) { self.batch.pop_front() } else { None })
    }

    /// Ends the work, and returns its state.
    pub(super) fn finish(self) -> State {
        drop((self.batches, self.receipts));
        self.worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
