//! Values, and all that can be computed from them.

use roundtable_ontology::{Area, Interval, LabelId, LabelTree, Name, Timestamp};
use serde::{Deserialize, Serialize};

/// A Gaussian: a finite value and its finite standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uncertain {
    /// The mean.
    pub value: f64,
    /// The standard deviation; zero if the value is certain.
    pub sd: f64,
}

/// The value of an attribute or an expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Value {
    /// Not known.
    Missing,
    /// The probability that something is true.
    Bool(f64),
    /// A whole number.
    Int(i64),
    /// A number.
    Real(Uncertain),
    /// Text.
    Text(Name),
    /// A label of the program's tree.
    Label(LabelId),
    /// An instant, and its standard deviation in seconds.
    Time(Timestamp, f64),
    /// Seconds.
    Duration(Uncertain),
    /// Metres.
    Distance(Uncertain),
    /// A place.
    Area(Area),
    /// A stretch of time.
    Interval(Interval),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type { Bool, Int, Real, Text, Label, Time, Duration, Distance, Area, Interval }

/// A named part of the map.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    /// Its name.
    pub name: Name,
    /// Its area.
    pub area: Area,
}

/// What rules can look up.
#[derive(Debug)]
pub(crate) struct Atlas {
    pub(crate) labels: LabelTree,
    pub(crate) zones: Vec<Zone>,
}

// TO BE WRITTEN (signatures that the checker and the engine are written against):
//
// impl Display for Type (its name in rules);  Type::named(&str) -> Option<Type>
// impl From<bool | i64 | f64 | Uncertain | &str | Name | LabelId | Timestamp | Span | Metres | Area | Interval | Option<T>> for Value
// Value::kind(&self) -> Option<Type>                       None for Missing
// Value::coerced(self, to: Type) -> Option<Value>          Missing stays; Int becomes Real; None if ill-typed, not finite or out of range
// Value::chance(&self) -> f64                              of a Bool; 0 for all else
// Atlas::zone_of(&self, area: &Value) -> Value             Text: the first zone that holds the centre, or ""
// pub(crate) fn chance_less(a: Uncertain, b: Uncertain) -> f64      P(a < b), independent Gaussians; exact if both are certain
//
// #[derive(Clone, Copy, Debug, PartialEq)] pub(crate) enum Function      every operator, relation and function
// Function::resolve(name: &str, args: &[Type]) -> Result<(Function, Type), String>
//     By spelling: "+", "-" (one or two arguments), "*", "/", "+-", "<", "==", "and", "or", "not", "is", "before", "inside",
//     "near" (area, area, distance), "abs", "point", "real" (int to real), … Ints are accepted wherever reals are.
//     The error says what it takes, with a remedy (e.g. metres given where a duration is needed: write `5min`).
// Function::RELATIONS: &[&str]    the names written between their two arguments, `is` included, `near` not
// Function::CALLS: &[&str]        the names written as calls
// Function::apply(self, args: &[Value], atlas: &Atlas) -> Value     never panics, never gives a number that is not finite
//
// #[derive(Clone, Copy, Debug, PartialEq)] pub(crate) enum Aggregate { Count, Sum, Avg, Min, Max, First, Last, Hull, Span }
// Aggregate::named(&str) -> Option<Aggregate>;  Aggregate::NAMES: &[&str]
// Aggregate::result(self, of: Type) -> Result<Type, String>
// Aggregate::apply(self, values: impl Iterator<Item = Value>) -> Value    skips missing values; of none, count is 0, all else missing
