//! Puts a stream that is roughly in order into exact order, in bounded memory.
//!
//! It reads a batch ahead, and lets go only of what is earlier than all of that batch. So a row may be a
//! whole batch late, and records of one time leave together, to be ordered by their content.

use std::collections::VecDeque;

use roundtable_ontology::{Observation, Timestamp};

use super::{Stream, compare, sort_in_memory, weight};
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
    /// Whether all of `held` is in order as it is. Most files are, and are then never looked at again.
    is_sorted: bool,
    /// The latest time that was let go.
    released: Option<Timestamp>,
}

impl<S: Stream> Reorder<S> {
    pub(in crate::read) fn new(input: S) -> Self {
        Self {
            input,
            input_ended: false,
            held: VecDeque::new(),
            held_bytes: 0,
            ready: 0,
            is_sorted: true,
            released: None,
        }
    }

    fn read_batch(&mut self) -> Result<(), ReadError> {
        let (before, full) = (self.held.len(), self.held_bytes + BATCH_BYTES);
        let (mut earliest, mut is_batch_sorted) = (Timestamp::MAX, true);
        while self.held_bytes < full && !self.input_ended {
            let known = self.held.len();
            self.input.pour(&mut self.held)?;
            self.input_ended = self.held.len() == known;
            let mut last = self.held.range(..known).next_back();
            for observation in self.held.range(known..) {
                earliest = earliest.min(observation.time());
                self.held_bytes += weight(observation);
                is_batch_sorted &=
                    last.replace(observation).is_none_or(|last| compare(last, observation).is_le());
            }
        }
        if Some(earliest) <= self.released || self.held_bytes > MAX_HELD_BYTES {
            return Err(Cause::OutOfOrder.in_recording());
        }

        if !(self.is_sorted && is_batch_sorted) {
            let held = self.held.make_contiguous();
            sort_in_memory(if self.input_ended { held } else { &mut held[..before] });
        }
        // All that is earlier than the batch lies before it, and in order.
        self.ready = self.held.partition_point(|it| self.input_ended || it.time() < earliest);
        self.released = self.held.range(..self.ready).next_back().map(Observation::time).or(self.released);
        let is_joined = before == 0
            || self.held.get(before).is_none_or(|first| compare(&self.held[before - 1], first).is_le());
        self.is_sorted = is_batch_sorted && is_joined;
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
