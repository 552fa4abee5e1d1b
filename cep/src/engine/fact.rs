//! Events as the engine holds them: stored once, numbered, and with all that they rest on.

use std::sync::Arc;

use roundtable_ontology::{Name, Timestamp};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Event;

/// One independent reason for doubt: the serial number of the event that brought it in, and its probability.
/// An event that reaches a result by two paths brings the same factor twice, and it counts once.
pub(super) type Factor = (u64, f64);

/// Those of one event. Two fit inline, as for one that is derived from one doubtful reading.
pub(super) type OwnFactors = SmallVec<[Factor; 2]>;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fact {
    pub(super) event: Event,
    /// Rises in the order in which events are worked off. A revision keeps it.
    pub(super) serial: u64,
    /// The factors of its probability that are below 1, by serial number.
    pub(super) factors: OwnFactors,
    /// The revisable input events that it rests on, in their order.
    pub(super) support: Vec<(Timestamp, u64, Name)>,
}

impl Fact {
    /// A derived event, which adds the `chance` of its own match to the factors of its antecedents.
    pub(super) fn derived(
        event: Event,
        serial: u64,
        antecedents: &[Factor],
        chance: f64,
        support: Vec<(Timestamp, u64, Name)>,
    ) -> Arc<Self> {
        let mut factors = SmallVec::with_capacity(antecedents.len() + usize::from(chance < 1.0));
        antecedents
            .iter()
            .chain((chance < 1.0).then_some(&(serial, chance)))
            .for_each(|&it| factors.push(it));
        Arc::new(Self { event, serial, factors, support })
    }

    /// Its place in every sequence.
    pub(super) fn order(&self) -> (Timestamp, u64) {
        (self.event.time, self.serial)
    }
}

/// A new event, a revision or a retraction, on its way to the rules.
#[derive(Debug)]
pub(super) struct Change {
    pub(super) old: Option<Arc<Fact>>,
    pub(super) new: Option<Arc<Fact>>,
    pub(super) is_input: bool,
}

impl Change {
    /// The event as it is now, or else as it last was.
    pub(super) fn fact(&self) -> Option<&Arc<Fact>> {
        self.new.as_ref().or(self.old.as_ref())
    }
}

/// Some of the rules that share a matcher, one bit each.
pub(super) type Audience = u64;

/// Writes a map as a list of pairs, since JSON has only text for keys.
pub(super) mod pairs {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(in crate::engine) fn serialize<'a, M, K, V, S>(map: &'a M, serializer: S) -> Result<S::Ok, S::Error>
    where
        &'a M: IntoIterator<Item = (&'a K, &'a V)>,
        K: Serialize + 'a,
        V: Serialize + 'a,
        S: Serializer,
    {
        serializer.collect_seq(map)
    }

    pub(in crate::engine) fn deserialize<'de, M, K, V, D>(deserializer: D) -> Result<M, D::Error>
    where
        M: FromIterator<(K, V)>,
        K: Deserialize<'de>,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Vec::<(K, V)>::deserialize(deserializer).map(M::from_iter)
    }
}
