//! Arithmetic on numbers, durations, distances and times, and the joining of texts.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Sub};

use super::Type::{Distance, Duration, Int, Label, Real, Text, Time};
use super::call::{Call, Definition, Form, define};
use super::{Uncertain, Value, comparison};

const SIGNED: &[Form] = &[(&[Int], Int), (&[Real], Real), (&[Duration], Duration), (&[Distance], Distance)];
const ALIKE: &[Form] = &[
    (&[Int, Int], Int),
    (&[Real, Real], Real),
    (&[Duration, Duration], Duration),
    (&[Distance, Distance], Distance),
];
const ORDERED: &[Form] = &[
    (&[Int, Int], Int),
    (&[Real, Real], Real),
    (&[Duration, Duration], Duration),
    (&[Distance, Distance], Distance),
    (&[Time, Time], Time),
];
const JOINED: &[Form] = &[
    (&[Text, Text], Text),
    (&[Text, Int], Text),
    (&[Text, Label], Text),
    (&[Int, Text], Text),
    (&[Label, Text], Text),
];
const PRODUCTS: &[Form] = &[
    (&[Int, Int], Int),
    (&[Real, Real], Real),
    (&[Duration, Real], Duration),
    (&[Real, Duration], Duration),
    (&[Distance, Real], Distance),
    (&[Real, Distance], Distance),
];
const QUOTIENTS: &[Form] = &[
    (&[Real, Real], Real),
    (&[Duration, Real], Duration),
    (&[Duration, Duration], Real),
    (&[Distance, Real], Distance),
    (&[Distance, Distance], Real),
];
const BLURRED: &[Form] = &[
    (&[Real, Real], Real),
    (&[Duration, Duration], Duration),
    (&[Distance, Distance], Distance),
    (&[Time, Duration], Time),
];
const MEANS: &[Form] = &[(&[Real], Real), (&[Duration], Duration), (&[Distance], Distance), (&[Time], Time)];
const DEVIATIONS: &[Form] =
    &[(&[Real], Real), (&[Duration], Duration), (&[Distance], Distance), (&[Time], Duration)];

pub(super) static ALL: &[Definition] = &[
    define("+", ALIKE, add),
    define("+", &[(&[Time, Duration], Time), (&[Duration, Time], Time)], add),
    define("+", JOINED, join),
    define("-", ALIKE, subtract),
    define("-", &[(&[Time, Duration], Time)], subtract),
    define("-", &[(&[Time, Time], Duration)], elapsed),
    define("-", SIGNED, |call| unary(call, i64::checked_neg, |size| -size)),
    define("*", PRODUCTS, |call| binary(call, i64::checked_mul, Uncertain::mul)),
    define("/", QUOTIENTS, |call| call.give(call.magnitude(0)? / call.magnitude(1)?)),
    define("+-", BLURRED, blur),
    define("abs", SIGNED, |call| unary(call, i64::checked_abs, Uncertain::abs)),
    define("sqrt", &[(&[Real], Real)], |call| call.give(call.magnitude(0)?.sqrt())),
    define("round", &[(&[Real], Int)], round),
    define("least", ORDERED, |call| extreme(call, Ordering::Less)),
    define("greatest", ORDERED, |call| extreme(call, Ordering::Greater)),
    define("real", &[(&[Real], Real)], |call| call.give(call.magnitude(0)?)),
    define("value", MEANS, |call| call.give(call.mean(0)?)),
    define("sd", DEVIATIONS, |call| call.give(call.magnitude(0)?.sd)),
];

fn add(call: &Call) -> Option<Value> {
    binary(call, i64::checked_add, Uncertain::add)
}

fn subtract(call: &Call) -> Option<Value> {
    binary(call, i64::checked_sub, Uncertain::sub)
}

fn unary(call: &Call, whole: fn(i64) -> Option<i64>, real: fn(Uncertain) -> Uncertain) -> Option<Value> {
    match call.gives {
        Int => whole(call.int(0)?).map(Value::Int),
        _ => call.give(real(call.magnitude(0)?)),
    }
}

fn binary(
    call: &Call,
    whole: fn(i64, i64) -> Option<i64>,
    real: fn(Uncertain, Uncertain) -> Uncertain,
) -> Option<Value> {
    match call.gives {
        Int => whole(call.int(0)?, call.int(1)?).map(Value::Int),
        _ => call.give(real(call.magnitude(0)?, call.magnitude(1)?)),
    }
}

/// Subtracts whole milliseconds, so that the result equals a duration that is written out.
fn elapsed(call: &Call) -> Option<Value> {
    let [Value::Time(later, _), Value::Time(earlier, _)] = *call.args else { return None };
    call.give(Uncertain { value: (later - earlier).as_seconds(), ..call.magnitude(0)? - call.magnitude(1)? })
}

/// Adds to whatever uncertainty there is already.
fn blur(call: &Call) -> Option<Value> {
    let sd = call.mean(1).filter(|&sd| sd >= 0.0)?;
    call.give(call.magnitude(0)? + Uncertain { value: 0.0, sd })
}

fn round(call: &Call) -> Option<Value> {
    let nearest = call.mean(0)?.round();
    let fits = (i64::MIN as f64..i64::MAX as f64).contains(&nearest);
    call.int(0).or(fits.then_some(nearest as i64)).map(Value::Int)
}

/// To first order, the extreme of two Gaussians is the one with the extreme mean.
fn extreme(call: &Call, side: Ordering) -> Option<Value> {
    let (a, b) = (call.value(0)?, call.value(1)?);
    if comparison::order(b, a)? == side { b } else { a }.clone().coerced(call.gives)
}

fn join(call: &Call) -> Option<Value> {
    let words = |position| match call.value(position)? {
        Value::Text(text) => Some(text.to_string()),
        Value::Int(int) => Some(int.to_string()),
        Value::Label(label) => call.atlas.label_name(*label).map(ToString::to_string),
        _ => None,
    };
    Some(Value::Text((words(0)? + words(1)?.as_str()).into()))
}
