//! Several streams as one, taking the earliest of their next observations each time.

use std::cmp::Ordering;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};
use std::mem;

use roundtable_ontology::{Observation, Timestamp};

use super::{Stream, compare};
use crate::read::ReadError;

/// A stream is dropped, and its file closed, as soon as it ends.
#[derive(Default)]
pub(super) struct Merge(BinaryHeap<Head>);

struct Head {
    next: Observation,
    rest: Box<dyn Stream>,
}

impl Merge {
    pub(super) fn add(&mut self, mut stream: impl Stream + 'static) -> Result<(), ReadError> {
        self.0.extend(stream.next()?.map(|next| Head { next, rest: Box::new(stream) }));
        Ok(())
    }

    /// How many streams have not ended.
    pub(super) fn open(&self) -> usize {
        self.0.len()
    }

    pub(super) fn next_time(&self) -> Option<Timestamp> {
        self.0.peek().map(|head| head.next.time())
    }
}

impl Stream for Merge {
    fn next(&mut self) -> Result<Option<Observation>, ReadError> {
        let Some(mut head) = self.0.peek_mut() else { return Ok(None) };
        Ok(Some(match head.rest.next()? {
            Some(following) => mem::replace(&mut head.next, following),
            None => PeekMut::pop(head).next,
        }))
    }

    fn pour(&mut self, into: &mut VecDeque<Observation>) -> Result<(), ReadError> {
        if self.open() != 1 {
            into.extend(self.next()?);
        } else if let Some(Head { next, mut rest }) = self.0.pop() {
            into.push_back(next);
            let before = into.len();
            rest.pour(into)?;
            let last = if into.len() > before { into.pop_back() } else { None };
            self.0.extend(last.map(|next| Head { next, rest }));
        }
        Ok(())
    }
}

/// Reversed, since the heap gives its greatest first.
impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(&other.next, &self.next)
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head {}
