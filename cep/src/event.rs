//! Events and their types.

use std::fmt;

use roundtable_ontology::{Name, Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::spelling::{Spelling, position};
use crate::value::{Atlas, Type, Value};

/// A position among a program's event types.
pub(crate) type TypeId = usize;

#[derive(Clone, Debug)]
pub(crate) struct EventType {
    pub(crate) name: Name,
    spelling: Spelling,
    pub(crate) attributes: Vec<Attribute>,
    /// Whether an `event` declaration names it, so that it can come as input.
    pub(crate) declared: bool,
    /// How long one of its events may be revised. For an input type that is as declared, and there is a text
    /// attribute `id`. An emitted type is revisable if a rule emits it with a key, or from revisable events.
    pub(crate) revisable: Option<Span>,
    /// The positions of `area` and of the `zone` that is worked out from it, if it has both.
    pub(crate) zoned: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub(crate) name: Name,
    spelling: Spelling,
    pub(crate) kind: Type,
    pub(crate) optional: bool,
}

impl Attribute {
    pub(crate) fn new(name: Name, kind: Type, optional: bool) -> Self {
        Self { spelling: Spelling::of(&name), name, kind, optional }
    }
}

impl EventType {
    /// A type that has no attributes yet.
    pub(crate) fn new(name: Name, declared: bool, revisable: Option<Span>) -> Self {
        Self { spelling: Spelling::of(&name), name, attributes: Vec::new(), declared, revisable, zoned: None }
    }

    #[inline(always)]
    pub(crate) fn slot(&self, attribute: &str) -> Option<usize> {
        position(&self.attributes, attribute, |known| (known.spelling, &known.name))
    }

    /// Fills in `zone` from `area`.
    #[inline(always)]
    pub(crate) fn locate(&self, values: &mut [Value], atlas: &Atlas) {
        if let Some((area, zone)) = self.zoned {
            values[zone] = atlas.zone_of(&values[area]);
        }
    }
}

/// The type of this name, if it can come as input.
#[inline(always)]
pub(crate) fn declared<'a>(types: &'a [EventType], name: &str) -> Option<(TypeId, &'a EventType)> {
    let index = position(types, name, |kind| (kind.spelling, &kind.name))?;
    Some((index, &types[index])).filter(|(_, kind)| kind.declared)
}

/// Something that happened, with the attributes that its type declares. It belongs to the
/// [`Program`](crate::Program) that built or derived it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub(crate) kind: TypeId,
    pub(crate) time: Timestamp,
    /// The standard deviation of `time`, in seconds.
    pub(crate) time_sd: f64,
    pub(crate) probability: f64,
    pub(crate) values: Vec<Value>,
}

impl Event {
    /// When it happened.
    pub fn time(&self) -> Timestamp {
        self.time
    }

    /// The probability that it did.
    pub fn probability(&self) -> f64 {
        self.probability
    }
}

/// Why something is no event of a program.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum IllTyped {
    /// No `event` declaration has this name.
    #[error("the type `{0}` is not declared")]
    Undeclared(Name),
    /// An attribute is absent that is not optional.
    #[error("{kind} lacks `{attribute}`")]
    Lacks {
        /// The event's type.
        kind: Name,
        /// The attribute.
        attribute: Name,
    },
    /// A value does not fit its attribute.
    #[error("{kind}: `{attribute}` must be {expected}")]
    Wrong {
        /// The event's type.
        kind: Name,
        /// The attribute.
        attribute: Name,
        /// What it must be.
        expected: String,
    },
    /// It is not an event at all.
    #[error("{0}")]
    Malformed(String),
}

/// An event in the making. Faults are kept until [`build`](Self::build).
#[derive(Debug)]
pub struct EventBuilder<'a> {
    atlas: &'a Atlas,
    /// The type, until there is a fault.
    kind: Result<&'a EventType, Box<IllTyped>>,
    event: Event,
}

// Every event passes through these, by value. Inlined, the builder is never moved.
impl<'a> EventBuilder<'a> {
    #[inline(always)]
    pub(crate) fn new(types: &'a [EventType], atlas: &'a Atlas, name: &str, time: Timestamp) -> Self {
        match declared(types, name) {
            Some((index, kind)) => Self::of(index, kind, atlas, time),
            None => {
                let event = Event { kind: 0, time, time_sd: 0.0, probability: 1.0, values: Vec::new() };
                Self { atlas, kind: Err(Box::new(IllTyped::Undeclared(name.into()))), event }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn of(index: TypeId, kind: &'a EventType, atlas: &'a Atlas, time: Timestamp) -> Self {
        let values = kind.attributes.iter().map(|_| Value::Missing).collect();
        Self {
            atlas,
            kind: Ok(kind),
            event: Event { kind: index, time, time_sd: 0.0, probability: 1.0, values },
        }
    }

    /// Sets an attribute. One that the type does not declare is ignored.
    #[inline(always)]
    pub fn with(mut self, attribute: &str, value: impl Into<Value>) -> Self {
        if let Some(slot) = self.kind.as_ref().ok().and_then(|kind| kind.slot(attribute)) {
            self.set(slot, value.into());
        }
        self
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, slot: usize, value: Value) {
        let Ok(kind) = self.kind else { return };
        let attribute = &kind.attributes[slot];
        match value.coerced(attribute.kind) {
            Some(value) => self.event.values[slot] = value,
            None => self.kind = Err(wrong(kind, &attribute.name, format_args!("of type {}", attribute.kind))),
        }
    }

    /// Sets the probability that the event is real, which is otherwise 1.
    #[inline]
    pub fn probability(mut self, probability: f64) -> Self {
        self.event.probability = probability;
        self.requiring((0.0..=1.0).contains(&probability), "probability", "from 0 to 1")
    }

    /// Makes its time uncertain, with this standard deviation in seconds.
    #[inline]
    pub fn time_sd(mut self, seconds: f64) -> Self {
        self.event.time_sd = seconds;
        self.requiring((0.0..1e12).contains(&seconds), "time", "uncertain by 0 seconds or more")
    }

    /// The event, or its first fault.
    #[inline(always)]
    pub fn build(mut self) -> Result<Event, IllTyped> {
        let kind = self.kind.map_err(|fault| *fault)?;
        kind.locate(&mut self.event.values, self.atlas);
        let mut given = kind.attributes.iter().zip(&self.event.values);
        match given.find(|(attribute, value)| matches!(value, Value::Missing) && !attribute.optional) {
            Some((attribute, _)) => {
                Err(IllTyped::Lacks { kind: kind.name.clone(), attribute: attribute.name.clone() })
            }
            None => Ok(self.event),
        }
    }

    #[inline(always)]
    fn requiring(mut self, is_sound: bool, attribute: &str, expected: &str) -> Self {
        if let (Ok(kind), false) = (&self.kind, is_sound) {
            self.kind = Err(wrong(kind, attribute, format_args!("{expected}")));
        }
        self
    }
}

#[cold]
fn wrong(kind: &EventType, attribute: &str, expected: fmt::Arguments<'_>) -> Box<IllTyped> {
    Box::new(IllTyped::Wrong {
        kind: kind.name.clone(),
        attribute: attribute.into(),
        expected: expected.to_string(),
    })
}
