//! Matching events that may yet be revised or retracted.
//!
//! Undoing a match would mean undoing what it consumed, forbade and outgrew. It is simpler, and exact, to keep the
//! events that may still change, and to run them again from the state that the final ones left behind.

use std::collections::VecDeque;
use std::sync::Arc;

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::fact::Fact;
use super::stream::Stream;
use super::work::Work;
use crate::plan::Window;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Entry {
    Event(Arc<Fact>),
    /// The rule's contexts ended, so no match goes across this time.
    Break(Timestamp),
}

impl Entry {
    fn order(&self) -> (Timestamp, Option<u64>) {
        match self {
            Self::Event(fact) => (fact.event.time, Some(fact.serial)),
            &Self::Break(time) => (time, None),
        }
    }

    fn apply(&self, stream: &mut Stream, work: &mut Work<'_>) {
        match self {
            Self::Event(fact) => stream.show(fact, 1, work),
            &Self::Break(time) => {
                stream.tick(time - Span::from_millis(1), work);
                *stream = Stream::default();
            }
        }
    }
}

/// One key's events that are not final yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    /// The state after all final events.
    base: Stream,
    log: VecDeque<Entry>,
}

impl History {
    pub(super) fn size(&self) -> usize {
        self.base.size() + self.log.len()
    }

    pub(super) fn is_idle(&self, window: Window) -> bool {
        self.log.is_empty() && self.base.is_idle(window)
    }

    /// When something next becomes final.
    pub(super) fn due(&self, window: Window, horizon: Span) -> Option<Timestamp> {
        let first = self.log.front().map(|entry| entry.order().0);
        first.into_iter().chain(self.base.due(window)).min().map(|time| time + horizon)
    }

    /// Puts an event in its place, and says whether that is the last.
    pub(super) fn insert(&mut self, fact: &Arc<Fact>) -> bool {
        self.add(Entry::Event(Arc::clone(fact)))
    }

    /// Notes that the rule's contexts have ended.
    pub(super) fn interrupt(&mut self, now: Timestamp) {
        self.add(Entry::Break(now));
    }

    fn add(&mut self, entry: Entry) -> bool {
        let place = self.log.partition_point(|earlier| earlier.order() < entry.order());
        self.log.insert(place, entry);
        place + 1 == self.log.len()
    }

    /// Takes an event out, and says whether it was there.
    pub(super) fn remove(&mut self, fact: &Fact) -> bool {
        let place = self.log.binary_search_by_key(&(fact.event.time, Some(fact.serial)), Entry::order);
        place.ok().and_then(|place| self.log.remove(place)).is_some()
    }

    /// Makes all up to `until` final. The matches that `work` gets are final too.
    pub(super) fn settle(&mut self, until: Timestamp, work: &mut Work<'_>) {
        while let Some(entry) = self.log.pop_front_if(|entry| entry.order().0 <= until) {
            entry.apply(&mut self.base, work);
        }
        self.base.tick(until, work);
    }

    /// The state at `now`. `work` gets every match that is not final.
    pub(super) fn replay(&self, now: Timestamp, work: &mut Work<'_>) -> Stream {
        let mut stream = self.base.clone();
        self.log.iter().for_each(|entry| entry.apply(&mut stream, work));
        stream.tick(now, work);
        stream
    }
}
