//! Input on its way in: held until the watermark passes it, then numbered, and tied to its earlier versions.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use roundtable_ontology::{Name, Timestamp};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::fact::{Change, Fact, pairs};
use crate::event::{EventType, TypeId};
use crate::{Event, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Input {
    Event(Event),
    Retraction(TypeId, Name),
}

/// Input that waits for the watermark, by time and then by arrival.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Waiting {
    #[serde(with = "pairs")]
    inputs: BTreeMap<(Timestamp, u64), Input>,
    arrivals: u64,
}

impl Waiting {
    pub(super) fn len(&self) -> usize {
        self.inputs.len()
    }

    pub(super) fn push(&mut self, time: Timestamp, input: Input) {
        self.inputs.insert((time, super::next(&mut self.arrivals)), input);
    }

    pub(super) fn first_time(&self) -> Option<Timestamp> {
        self.inputs.first_key_value().map(|(&(time, _), _)| time)
    }

    pub(super) fn pop_at(&mut self, time: Timestamp) -> Option<Input> {
        self.inputs.first_entry().filter(|first| first.key().0 <= time).map(|first| first.remove())
    }
}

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
    pub(super) fn admit(&mut self, mut event: Event, id: Option<Name>, serial: &mut u64) -> Change {
        let old = id.as_ref().and_then(|id| self.latest.get(id)).cloned();
        let (time, serial) =
            old.as_ref().map_or_else(|| (event.time, super::next(serial)), |old| old.order());
        event.time = time;
        let factors = (event.probability < 1.0).then_some((serial, event.probability)).into_iter().collect();
        let fact = Arc::new(Fact {
            event,
            serial,
            factors,
            support: id.iter().map(|id| (time, serial, id.clone())).collect(),
        });
        if let Some(id) = id {
            self.ages.extend(old.is_none().then(|| (time, serial, id.clone())));
            self.latest.insert(id, Arc::clone(&fact));
        }
        Change { old, new: Some(fact), is_input: true }
    }

    /// Takes an event back, unless it is unknown or final.
    pub(super) fn retract(&mut self, id: &Name) -> Option<Change> {
        self.latest.remove(id).map(|old| Change { old: Some(old), new: None, is_input: true })
    }
}

/// The id under which an input event may be revised.
pub(super) fn id_of(event: &Event, kind: &EventType) -> Option<Name> {
    match &event.values[kind.revisable.and(kind.slot("id"))?] {
        Value::Text(id) => Some(id.clone()),
        _ => None,
    }
}
