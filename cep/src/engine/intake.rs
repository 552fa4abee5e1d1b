//! Input that the watermark has passed: numbered, and tied to its earlier versions.

use std::collections::VecDeque;
use std::sync::Arc;

use roundtable_ontology::{Name, Timestamp};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::fact::{Change, Fact};
use crate::event::EventType;
use crate::{Event, Value};

/// The latest versions of one type's events that may still be revised.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Versions {
    latest: FxHashMap<Name, Arc<Fact>>,
    /// The ids with the times and serial numbers of their first versions, oldest first.
    ages: VecDeque<(Timestamp, u64, Name)>,
}

impl Versions {
    pub(super) fn len(&self) -> usize {
        self.ages.len()
    }

    /// Forgets the events that are final by `now`.
    pub(super) fn settle(&mut self, kind: &EventType, now: Timestamp) {
        while let Some((_, serial, id)) =
            self.ages.pop_front_if(|(time, ..)| *time + kind.revisable.unwrap_or_default() <= now)
        {
            if self.latest.get(&id).is_some_and(|latest| latest.serial == serial) {
                self.latest.remove(&id);
            }
        }
    }

    pub(super) fn knows(&self, id: &Name) -> bool {
        self.latest.contains_key(id)
    }

    /// Numbers an event. A revision takes the time and number of its first version.
    pub(super) fn admit(&mut self, mut event: Event, id: Name, serial: &mut u64) -> Change {
        let old = self.latest.get(&id).cloned();
        let (time, serial) =
            old.as_ref().map_or_else(|| (event.time, super::next(serial)), |old| old.order());
        event.time = time;
        let fact = numbered(event, serial, vec![(time, serial, id.clone())]);
        self.ages.extend(old.is_none().then(|| (time, serial, id.clone())));
        self.latest.insert(id, Arc::clone(&fact));
        Change { old, new: Some(fact), is_input: true }
    }

    /// Takes an event back, unless it is unknown or final.
    pub(super) fn retract(&mut self, id: &Name) -> Option<Change> {
        self.latest.remove(id).map(|old| Change { old: Some(old), new: None, is_input: true })
    }
}

/// Numbers an event that cannot be revised.
#[inline]
pub(super) fn admit_final(event: Event, serial: &mut u64) -> Change {
    Change { old: None, new: Some(numbered(event, super::next(serial), Vec::new())), is_input: true }
}

#[inline]
fn numbered(event: Event, serial: u64, support: Vec<(Timestamp, u64, Name)>) -> Arc<Fact> {
    let factors =
        SmallVec::from_buf_and_len([(serial, event.probability); 2], usize::from(event.probability < 1.0));
    Arc::new(Fact { event, serial, factors, support })
}

/// The id under which an input event may be revised.
pub(super) fn id_of(event: &Event, kind: &EventType) -> Option<Name> {
    match &event.values[kind.revisable.and_then(|_| kind.slot("id"))?] {
        Value::Text(id) => Some(id.clone()),
        _ => None,
    }
}
