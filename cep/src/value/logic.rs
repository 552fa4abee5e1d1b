//! Logic on probabilities, which are taken to be independent.

use super::Type::{Area, Bool, Distance, Duration, Interval, Label, Real, Text, Time};
use super::Value;
use super::call::{Definition, Form, define};

const CONNECTIVE: &[Form] = &[(&[Bool, Bool], Bool)];
const ANYTHING: &[Form] = &[
    (&[Bool], Bool),
    (&[Real], Bool),
    (&[Text], Bool),
    (&[Label], Bool),
    (&[Time], Bool),
    (&[Duration], Bool),
    (&[Distance], Bool),
    (&[Area], Bool),
    (&[Interval], Bool),
];

pub(super) static ALL: &[Definition] = &[
    define("and", CONNECTIVE, |call| Some(Value::Bool(call.chance(0) * call.chance(1)))),
    define("or", CONNECTIVE, |call| {
        Some(Value::Bool(call.chance(0) + (1.0 - call.chance(0)) * call.chance(1)))
    }),
    define("not", &[(&[Bool], Bool)], |call| Some(Value::Bool(1.0 - call.chance(0)))),
    define("chance", &[(&[Bool], Real)], |call| call.give(call.chance(0))),
    define("maybe", &[(&[Real], Bool)], |call| Value::Bool(call.mean(0)?).coerced(Bool)),
    define("known", ANYTHING, |call| Some(call.value(0).is_some().into())),
];
