//! Events and their types.

use roundtable_ontology::{Name, Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::value::{Atlas, Type, Value};

/// A position among a program's event types.
pub(crate) type TypeId = usize;

#[derive(Clone, Debug)]
pub(crate) struct EventType {
    pub(crate) name: Name,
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
    pub(crate) kind: Type,
    pub(crate) optional: bool,
}

impl EventType {
    pub(crate) fn slot(&self, attribute: &str) -> Option<usize> {
        self.attributes.iter().position(|known| known.name == attribute)
    }

    /// Fills in `zone` from `area`.
    pub(crate) fn locate(&self, values: &mut [Value], atlas: &Atlas) {
        if let Some((area, zone)) = self.zoned {
            values[zone] = atlas.zone_of(&values[area]);
        }
    }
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
    draft: Result<(&'a EventType, Event), IllTyped>,
}

impl<'a> EventBuilder<'a> {
    pub(crate) fn new(types: &'a [EventType], atlas: &'a Atlas, name: &str, time: Timestamp) -> Self {
        let found = types.iter().enumerate().find(|(_, kind)| kind.declared && kind.name == name);
        let draft = found.map(|(kind, declared)| {
            let values = vec![Value::Missing; declared.attributes.len()];
            (declared, Event { kind, time, time_sd: 0.0, probability: 1.0, values })
        });
        Self { atlas, draft: draft.ok_or_else(|| IllTyped::Undeclared(name.into())) }
    }

    /// Sets an attribute. One that the type does not declare is ignored.
    pub fn with(self, attribute: &str, value: impl Into<Value>) -> Self {
        self.edit(attribute, |kind, event| {
            let Some(slot) = kind.slot(attribute) else { return Ok(()) };
            let expected = kind.attributes[slot].kind;
            event.values[slot] =
                value.into().coerced(expected).ok_or_else(|| format!("of type {expected}"))?;
            Ok(())
        })
    }

    /// Sets the probability that the event is real, which is otherwise 1.
    pub fn probability(self, probability: f64) -> Self {
        self.edit("probability", |_, event| {
            event.probability = probability;
            (0.0..=1.0).contains(&probability).then_some(()).ok_or_else(|| "from 0 to 1".to_owned())
        })
    }

    /// Makes its time uncertain, with this standard deviation in seconds.
    pub fn time_sd(self, seconds: f64) -> Self {
        self.edit("time", |_, event| {
            event.time_sd = seconds;
            (0.0..1e12)
                .contains(&seconds)
                .then_some(())
                .ok_or_else(|| "uncertain by 0 seconds or more".to_owned())
        })
    }

    /// The event, or its first fault.
    pub fn build(self) -> Result<Event, IllTyped> {
        let (kind, mut event) = self.draft?;
        kind.locate(&mut event.values, self.atlas);
        let mut given = kind.attributes.iter().zip(&event.values);
        match given.find(|(attribute, value)| !attribute.optional && matches!(value, Value::Missing)) {
            Some((attribute, _)) => {
                Err(IllTyped::Lacks { kind: kind.name.clone(), attribute: attribute.name.clone() })
            }
            None => Ok(event),
        }
    }

    fn edit(
        mut self,
        attribute: &str,
        edit: impl FnOnce(&EventType, &mut Event) -> Result<(), String>,
    ) -> Self {
        if let Ok((kind, event)) = &mut self.draft
            && let Err(expected) = edit(kind, event)
        {
            self.draft =
                Err(IllTyped::Wrong { kind: kind.name.clone(), attribute: attribute.into(), expected });
        }
        self
    }
}
