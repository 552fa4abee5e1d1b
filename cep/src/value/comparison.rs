//! Comparisons, each of which gives the probability that it holds.

use std::cmp::Ordering;

use roundtable_ontology::AreaRelation;

use super::Type::{Area, Bool, Distance, Duration, Int, Interval, Label, Real, Text, Time};
use super::Value;
use super::call::{Call, Definition, Form, define};
use super::uncertain::{chance_equal, chance_less};

const ORDERED: &[Form] = &[
    (&[Real, Real], Bool),
    (&[Duration, Duration], Bool),
    (&[Distance, Distance], Bool),
    (&[Time, Time], Bool),
];
const ALIKE: &[Form] = &[
    (&[Int, Int], Bool),
    (&[Real, Real], Bool),
    (&[Duration, Duration], Bool),
    (&[Distance, Distance], Bool),
    (&[Time, Time], Bool),
    (&[Bool, Bool], Bool),
    (&[Text, Text], Bool),
    (&[Label, Label], Bool),
    (&[Area, Area], Bool),
    (&[Interval, Interval], Bool),
];

pub(super) static ALL: &[Definition] = &[
    define("<", ORDERED, |call| less(call.value(0)?, call.value(1)?).map(Value::Bool)),
    define(">", ORDERED, |call| less(call.value(1)?, call.value(0)?).map(Value::Bool)),
    define("<=", ORDERED, |call| less(call.value(1)?, call.value(0)?).map(unless)),
    define(">=", ORDERED, |call| less(call.value(0)?, call.value(1)?).map(unless)),
    define("==", ALIKE, |call| equal(call.value(0)?, call.value(1)?).map(Value::Bool)),
    define("!=", ALIKE, |call| equal(call.value(0)?, call.value(1)?).map(unless)),
    define("is", &[(&[Label, Label], Bool)], is),
];

/// The order of the means. Ints are compared as they are, since a float cannot tell large ones apart.
pub(super) fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        _ => a.magnitude()?.value.partial_cmp(&b.magnitude()?.value),
    }
}

fn less(a: &Value, b: &Value) -> Option<f64> {
    Some(match (a, b) {
        (Value::Int(a), Value::Int(b)) => f64::from(a < b),
        _ => chance_less(a.magnitude()?, b.magnitude()?),
    })
}

fn equal(a: &Value, b: &Value) -> Option<f64> {
    Some(match (a, b) {
        (Value::Bool(p), Value::Bool(q)) => (p * q + (1.0 - p) * (1.0 - q)).min(1.0),
        (Value::Area(a), Value::Area(b)) => f64::from(a.relation(b) == AreaRelation::Equals),
        (Value::Int(_), Value::Int(_)) | (Value::Text(_) | Value::Label(_) | Value::Interval(_), _) => {
            f64::from(a == b)
        }
        _ => chance_equal(a.magnitude()?, b.magnitude()?),
    })
}

fn unless(chance: f64) -> Value {
    Value::Bool(1.0 - chance)
}

fn is(call: &Call) -> Option<Value> {
    let [Value::Label(label), Value::Label(general)] = *call.args else { return None };
    call.atlas.label_name(label).map(|_| call.atlas.labels.is(label, general).into())
}
