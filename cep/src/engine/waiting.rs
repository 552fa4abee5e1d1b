//! Input that waits for the watermark, by time and then by arrival.

use std::collections::{BTreeMap, VecDeque};

use roundtable_ontology::{Name, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Event;
use crate::event::TypeId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Input {
    Event(Event),
    Retraction(TypeId, Name),
}

/// Most input comes in order and only queues up. What does not is sorted apart.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub(super) struct Waiting {
    queue: VecDeque<(Timestamp, Input)>,
    /// Each is earlier than the queue's last, so the queue has nothing of its time that came after it.
    stragglers: BTreeMap<(Timestamp, u64), Input>,
    straggled: u64,
}

impl Waiting {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.queue.len() + self.stragglers.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, time: Timestamp, input: Input) {
        if self.queue.back().is_none_or(|&(last, _)| last <= time) {
            self.queue.push_back((time, input));
        } else {
            self.stragglers.insert((time, super::next(&mut self.straggled)), input);
        }
    }

    #[inline]
    pub(super) fn first_time(&self) -> Option<Timestamp> {
        let &(queued, _) = self.queue.front()?;
        Some(self.stragglers.first_key_value().map_or(queued, |(&(time, _), _)| time.min(queued)))
    }

    /// The next input of the time stamp `now`, which must be the first that there is any for.
    #[inline(always)]
    pub(super) fn pop_at(&mut self, now: Timestamp) -> Option<Input> {
        match self.queue.pop_front_if(|(time, _)| *time <= now) {
            Some((_, input)) => Some(input),
            None => {
                self.stragglers.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
            }
        }
    }
}

/// One sorted list, of times with numbers that rise with arrival.
#[derive(Serialize, Deserialize)]
struct Saved {
    inputs: Vec<((Timestamp, u64), Input)>,
    arrivals: u64,
}

impl From<Waiting> for Saved {
    fn from(mut waiting: Waiting) -> Self {
        let sorted =
            std::iter::from_fn(|| waiting.first_time().and_then(|time| Some((time, waiting.pop_at(time)?))));
        let inputs: Vec<_> = sorted.zip(1..).map(|((time, input), number)| ((time, number), input)).collect();
        Self { arrivals: inputs.len() as u64, inputs }
    }
}

impl From<Saved> for Waiting {
    fn from(saved: Saved) -> Self {
        let mut waiting = Self::default();
        saved.inputs.into_iter().for_each(|((time, _), input)| waiting.push(time, input));
        waiting
    }
}
