//! The values of a rule's or context's `per` attributes.

use std::hash::{Hash, Hasher};

use roundtable_ontology::{LabelId, Name};
use serde::{Deserialize, Serialize};

use crate::{Event, Value};

/// Only keys of one length are ever compared.
#[derive(Clone, Debug, Default, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Vec<Part>", into = "Vec<Part>")]
pub(super) enum Key {
    #[default]
    None,
    /// Most have one part, and need no allocation.
    One(Part),
    Several(Box<[Part]>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Part {
    Int(i64),
    Text(Name),
    Label(LabelId),
}

impl Key {
    /// The key in these slots of an event, unless a value is missing or of a type that makes no key.
    #[inline(always)]
    pub(super) fn of(event: &Event, slots: &[usize]) -> Option<Self> {
        match *slots {
            [] => Some(Self::None),
            [only] => Part::of(&event.values[only]).map(Self::One),
            _ => slots
                .iter()
                .map(|&slot| Part::of(&event.values[slot]))
                .collect::<Option<_>>()
                .map(Self::Several),
        }
    }

    /// Of a key for the attributes `all`, the part for `some` of them.
    pub(super) fn narrowed(&self, all: &[Name], some: &[Name]) -> Self {
        let part =
            |name| all.iter().zip(self.parts()).find(|(own, _)| *own == name).map(|(_, part)| part.clone());
        match some {
            [only] => part(only).map_or(Self::None, Self::One),
            _ => some.iter().filter_map(part).collect::<Vec<_>>().into(),
        }
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        self.parts().iter().map(|part| match part {
            Part::Int(int) => Value::Int(*int),
            Part::Text(text) => Value::Text(text.clone()),
            Part::Label(label) => Value::Label(*label),
        })
    }

    #[inline]
    fn parts(&self) -> &[Part] {
        match self {
            Self::None => &[],
            Self::One(only) => std::slice::from_ref(only),
            Self::Several(parts) => parts,
        }
    }
}

impl Part {
    #[inline(always)]
    fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Int(int) => Some(Self::Int(*int)),
            Value::Text(text) => Some(Self::Text(text.clone())),
            Value::Label(label) => Some(Self::Label(*label)),
            _ => None,
        }
    }
}

impl PartialEq for Key {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::One(Part::Int(own)), Self::One(Part::Int(other))) => own == other,
            (Self::One(Part::Text(own)), Self::One(Part::Text(other))) => own == other,
            _ => self.parts() == other.parts(),
        }
    }
}

/// The keys of one table agree in their length and their types, so only the values are hashed.
impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        for part in self.parts() {
            match part {
                Part::Int(int) => int.hash(state),
                Part::Text(text) => state.write(text.as_bytes()),
                Part::Label(label) => label.hash(state),
            }
        }
    }
}

impl From<Vec<Part>> for Key {
    fn from(parts: Vec<Part>) -> Self {
        match <[Part; 1]>::try_from(parts) {
            Ok([only]) => Self::One(only),
            Err(parts) if parts.is_empty() => Self::None,
            Err(parts) => Self::Several(parts.into()),
        }
    }
}

impl From<Key> for Vec<Part> {
    fn from(key: Key) -> Self {
        key.parts().to_vec()
    }
}
