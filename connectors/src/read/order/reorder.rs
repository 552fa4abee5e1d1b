//! Puts a stream that is roughly in order into exact order, in bounded memory.
//!
//! It reads a batch ahead, and lets go only of what is earlier than all of that batch. So a row may be a
//! whole batch late, and records of one time leave together, to be ordered by their content.

use std::collections::VecDeque;

use roundtable_ontology::{Observation, Timestamp};

use super::{Stream, sort_in_memory, weight};
use crate::read::ReadError;
use crate::read::error::Cause;

/// Some 35,000 rows: half an hour of a large city's buses.
const BATCH_BYTES: usize = 4 << 20;
/// Room for a million records of one time. Holding more means that the input is not moving forward.
const MAX_HELD_BYTES: usize = 128 << 20;

pub(in crate::read) struct Reorder<S> {
    input: S,
    input_ended: bool,
    held: VecDeque<Observation>,
    held_bytes: usize,
    /// How many at the front of `held` are in their final order.
    ready: usize,
    /// The latest time that was let go.
    released: Option<Timestamp>,
}

impl<S: Stream> Reorder<S> {
    pub(in crate::read) fn new(input: S) -> Self {
        Self { input, input_ended: false, held: VecDeque::new(), held_bytes: 0, ready: 0, released: None }
    }

    fn read_batch(&mut self) -> Result<(), ReadError> {
        let (before, full) = (self.held.len(), self.held_bytes + BATCH_BYTES);
        let mut earliest = Timestamp::MAX;
        while self.held_bytes < full && !self.input_ended {
            match self.input.next()? {
                Some(observation) => {
                    earliest = earliest.min(observation.time());
                    self.held_bytes += weight(&observation);
                    self.held.push_back(observation);
                }
                None => self.input_ended = true,
            }
        }
        if Some(earliest) <= self.released || self.held_bytes > MAX_HELD_BYTES {
            return Err(Cause::OutOfOrder.in_recording());
        }

        let held = self.held.make_contiguous();
        let settled = if self.input_ended { held } else { &mut held[..before] };
        sort_in_memory(settled);
        self.ready = settled.partition_point(|it| self.input_ended || it.time() < earliest);
        self.released = settled[..self.ready].last().map(Observation::time).or(self.released);
        Ok(())
    }
}

impl<S: Stream> Stream for Reorder<S> {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        while self.ready == 0 && !self.input_ended {
            self.read_batch()?;
        }
        self.ready = self.ready.saturating_sub(1);
        Ok(self.held.pop_front().inspect(|observation| self.held_bytes -= weight(observation)))
    }
}
