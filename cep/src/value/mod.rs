//! Values, and all that can be computed from them.

mod aggregate;
mod arithmetic;
mod call;
mod comparison;
mod function;
mod kind;
mod logic;
mod spatial;
mod temporal;
mod uncertain;

use roundtable_ontology::{Area, Interval, LabelId, LabelTree, Metres, Name, Span, Timestamp};
use serde::{Deserialize, Serialize};

pub(crate) use aggregate::Aggregate;
pub(crate) use function::Function;
pub(crate) use kind::Type;
pub use uncertain::Uncertain;
pub(crate) use uncertain::chance_less;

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

impl Value {
    /// Its type, unless it is missing.
    #[inline]
    pub(crate) fn kind(&self) -> Option<Type> {
        Some(match self {
            Self::Missing => return None,
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Real(_) => Type::Real,
            Self::Text(_) => Type::Text,
            Self::Label(_) => Type::Label,
            Self::Time(..) => Type::Time,
            Self::Duration(_) => Type::Duration,
            Self::Distance(_) => Type::Distance,
            Self::Area(_) => Type::Area,
            Self::Interval(_) => Type::Interval,
        })
    }

    /// The value as one of that type, if it is one and its numbers are sound. An int will do for a real, and a
    /// missing value for anything.
    #[inline(always)]
    pub(crate) fn coerced(self, to: Type) -> Option<Self> {
        match self {
            Self::Int(int) if to == Type::Real => Some((int as f64).into()),
            _ => (self.kind().is_none_or(|kind| kind == to) && self.is_sound()).then_some(self),
        }
    }

    /// The probability that it is true, which is 0 for all but a bool.
    pub(crate) fn chance(&self) -> f64 {
        if let Self::Bool(chance) = *self { chance } else { 0.0 }
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        match self {
            Self::Bool(chance) => (0.0..=1.0).contains(chance),
            _ => self.magnitude().is_none_or(Uncertain::is_sound),
        }
    }

    /// Its size, if it has one: a bare number, metres, or seconds, which for a time count from the epoch.
    #[inline]
    fn magnitude(&self) -> Option<Uncertain> {
        match *self {
            Self::Int(int) => Some((int as f64).into()),
            Self::Real(size) | Self::Duration(size) | Self::Distance(size) => Some(size),
            Self::Time(time, sd) => Some(Uncertain { value: time.millis() as f64 / 1e3, sd }),
            _ => None,
        }
    }

    /// The inverse of [`magnitude`](Self::magnitude), if the type can hold that size.
    fn with_magnitude(kind: Type, size: Uncertain) -> Option<Self> {
        match kind {
            _ if !size.is_sound() => None,
            Type::Real => Some(Self::Real(size)),
            Type::Duration => Some(Self::Duration(size)),
            Type::Distance => Some(Self::Distance(size)),
            Type::Time => {
                let millis = (size.value * 1e3).round() as i64;
                let time = Timestamp::from_millis(millis);
                (time.millis() == millis).then_some(Self::Time(time, size.sd))
            }
            _ => None,
        }
    }

    /// An interval, or a time as an instant.
    fn interval(&self) -> Option<Interval> {
        match *self {
            Self::Interval(interval) => Some(interval),
            Self::Time(time, _) => Some(Interval::between(time, time)),
            _ => None,
        }
    }
}

macro_rules! value_from {
    ($($name:ident: $from:ty => $value:expr,)*) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from($name: $from) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    truth: bool => Self::Bool(f64::from(truth)),
    int: i64 => Self::Int(int),
    real: f64 => Self::Real(real.into()),
    real: Uncertain => Self::Real(real),
    text: &str => Self::Text(text.into()),
    text: Name => Self::Text(text),
    label: LabelId => Self::Label(label),
    time: Timestamp => Self::Time(time, 0.0),
    span: Span => Self::Duration(span.as_seconds().into()),
    metres: Metres => Self::Distance(metres.0.into()),
    area: Area => Self::Area(area),
    interval: Interval => Self::Interval(interval),
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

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

impl Atlas {
    /// The name of the first zone that holds the area's centre, or an empty text.
    pub(crate) fn zone_of(&self, area: &Value) -> Value {
        let Value::Area(area) = area else { return "".into() };
        let centre = area.centre();
        let holds =
            |zone: &&Zone| zone.area.bounds().intersects(&centre.into()) && zone.area.contains(centre);
        Value::Text(self.zones.iter().find(holds).map(|zone| zone.name.clone()).unwrap_or_default())
    }

    /// The label's name, unless it is from another and larger tree.
    pub(crate) fn label_name(&self, label: LabelId) -> Option<&Name> {
        (label.index() < self.labels.ids().len()).then(|| self.labels.name(label))
    }
}
