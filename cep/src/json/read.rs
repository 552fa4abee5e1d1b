//! Reading one line.
//!
//! The type, which says what the other members mean, may come last. So a first pass only notes where each
//! member's text lies, and then those that the type declares are parsed, straight into values.

use std::borrow::Cow;
use std::fmt;

use roundtable_ontology::{LabelTree, Name, Timestamp};
use serde::de::DeserializeOwned;

use super::members::{Members, plain_text};
use crate::event::{EventBuilder, declared};
use crate::value::Type;
use crate::{Event, IllTyped, Program, Uncertain, Value};

/// Up to here a float holds every whole number: 2⁵³.
const MAX_EXACT_INT: f64 = 9_007_199_254_740_992.0;

/// What one line of input asks of an [`Engine`](crate::Engine).
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// To take in an event, or a revision of one.
    Event(Event),
    /// To take one back.
    Retraction {
        /// The event's type.
        kind: Name,
        /// The event's id.
        id: Name,
        /// When it is taken back.
        at: Timestamp,
    },
}

impl Program {
    /// Reads a JSON object with `type`, `time` and attributes. A member that is `null` counts as absent.
    pub fn read_json(&self, line: &str) -> Result<Input, IllTyped> {
        let malformed = |cause: &str| IllTyped::Malformed(cause.to_owned());
        let members = Members::of(line).ok_or_else(|| malformed("the line is not a JSON object"))?;
        let name = members.get("type").and_then(text).ok_or_else(|| malformed("there is no text `type`"))?;
        let (index, kind) =
            declared(&self.0.plan.types, &name).ok_or_else(|| IllTyped::Undeclared(name.as_ref().into()))?;

        let lacks =
            |attribute: &str| IllTyped::Lacks { kind: kind.name.clone(), attribute: attribute.into() };
        let wrong = |attribute: &str, expected: String| IllTyped::Wrong {
            kind: kind.name.clone(),
            attribute: attribute.into(),
            expected,
        };
        let stamp = members.get("time").ok_or_else(|| lacks("time"))?;
        let (at, time_sd) = time(stamp).ok_or_else(|| wrong("time", spelling(Type::Time).into()))?;

        if members.get("retracted") == Some("true") && kind.slot("retracted").is_none() {
            let id = members.get("id").ok_or_else(|| lacks("id"))?;
            let id = text(id).ok_or_else(|| wrong("id", spelling(Type::Text).into()))?;
            return Ok(Input::Retraction { kind: kind.name.clone(), id: id.into(), at });
        }

        let mut event = EventBuilder::of(index, kind, &self.0.atlas, at);
        if time_sd != 0.0 {
            event = event.time_sd(time_sd);
        }
        if let Some(probability) = members.get("probability") {
            event = event.probability(probability.parse().unwrap_or(f64::NAN));
        }
        for (slot, attribute) in kind.attributes.iter().enumerate() {
            let is_worked_out = kind.zoned.is_some_and(|(_, zone)| zone == slot);
            if let Some(json) = members.get(&attribute.name).filter(|_| !is_worked_out) {
                let value = value(json, attribute.kind, self.labels());
                event.set(slot, value.map_err(|expected| wrong(&attribute.name, expected))?);
            }
        }
        event.build().map(Input::Event)
    }
}

/// The value, or else what it must be.
fn value(json: &str, kind: Type, labels: &LabelTree) -> Result<Value, String> {
    let because = |cause: &dyn fmt::Display| format!("{} ({cause})", spelling(kind));
    let value = match kind {
        Type::Bool => chance(json).map(Value::Bool),
        Type::Int => int(json).map(Value::Int),
        Type::Real => real(json).map(Value::Real),
        Type::Duration => real(json).map(Value::Duration),
        Type::Distance => real(json).map(Value::Distance),
        Type::Time => time(json).map(|(time, sd)| Value::Time(time, sd)),
        Type::Text => text(json).map(|text| Value::Text(text.into())),
        Type::Label => {
            text(json).map(|name| labels.id(&name)).transpose().map_err(|e| because(&e))?.map(Value::Label)
        }
        Type::Area => Some(Value::Area(nested(json).map_err(|cause| because(&cause))?)),
        Type::Interval => Some(Value::Interval(nested(json).map_err(|cause| because(&cause))?)),
    };
    value.and_then(|value| value.coerced(kind)).ok_or_else(|| spelling(kind).to_owned())
}

fn spelling(kind: Type) -> &'static str {
    match kind {
        Type::Bool => r#"true, false, or such as {"probability": 0.8}"#,
        Type::Int => "a whole number",
        Type::Real => r#"a number, or such as {"value": 2.5, "sd": 0.3}"#,
        Type::Duration => "a number of seconds",
        Type::Distance => "a number of metres",
        Type::Time => "an RFC 3339 time such as 2025-03-01T12:00:00Z",
        Type::Text => "text in quotes",
        Type::Label => "a label",
        Type::Area => "a GeoJSON geometry",
        Type::Interval => "an interval with `start` and `end`",
    }
}

fn text(json: &str) -> Option<Cow<'_, str>> {
    let rest = json.strip_prefix('"')?;
    match plain_text(rest.as_bytes()) {
        Some(length) => rest.get(..length).map(Cow::Borrowed),
        None => serde_json::from_str(json).ok(),
    }
}

/// Programs that know only floats write 3 as `3.0`.
fn int(json: &str) -> Option<i64> {
    let whole = |real: &f64| real.fract() == 0.0 && real.abs() < MAX_EXACT_INT;
    json.parse().ok().or_else(|| json.parse().ok().filter(whole).map(|real| real as i64))
}

fn chance(json: &str) -> Option<f64> {
    json.parse::<bool>().ok().map(f64::from).or_else(|| Members::of(json)?.get("probability")?.parse().ok())
}

fn real(json: &str) -> Option<Uncertain> {
    let (value, sd) = with_sd(json)?;
    Some(Uncertain { value: value.parse().ok()?, sd })
}

fn time(json: &str) -> Option<(Timestamp, f64)> {
    let (value, sd) = with_sd(json)?;
    Some((text(value)?.parse().ok()?, sd))
}

/// Takes `{"value": …, "sd": …}` apart. Anything else is a certain value.
fn with_sd(json: &str) -> Option<(&str, f64)> {
    if !json.starts_with('{') {
        return Some((json, 0.0));
    }
    let members = Members::of(json)?;
    Some((members.get("value")?, members.get("sd").map_or(Ok(0.0), str::parse).ok()?))
}

/// The cause comes without the parser's position, which would count from the member and not from the line.
fn nested<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| {
        let cause = error.to_string();
        cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause).to_owned()
    })
}
