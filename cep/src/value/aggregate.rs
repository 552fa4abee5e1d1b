//! One value from many.

use std::cmp::Ordering;

use roundtable_ontology::{Area, Interval};

use super::{Type, Uncertain, Value, comparison};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aggregate {
    Count,
    Sum,
    Avg,
    Min,
    Max,
    First,
    Last,
    Hull,
    Span,
}

impl Aggregate {
    /// In the order of the variants.
    pub(crate) const NAMES: &[&str] = &["count", "sum", "avg", "min", "max", "first", "last", "hull", "span"];
    const ALL: [Self; 9] = [
        Self::Count,
        Self::Sum,
        Self::Avg,
        Self::Min,
        Self::Max,
        Self::First,
        Self::Last,
        Self::Hull,
        Self::Span,
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|aggregate| aggregate.name() == name)
    }

    fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The type that it gives for values of the type `of`, or else what it takes.
    pub(crate) fn result(self, of: Type) -> Result<Type, String> {
        let adds = matches!(of, Type::Int | Type::Real | Type::Duration | Type::Distance);
        let takes = match self {
            Self::Count => return Ok(Type::Int),
            Self::First | Self::Last => return Ok(of),
            Self::Sum if adds => return Ok(of),
            Self::Avg if of == Type::Int => return Ok(Type::Real),
            Self::Avg | Self::Min | Self::Max if adds || of == Type::Time => return Ok(of),
            Self::Hull if of == Type::Area => return Ok(of),
            Self::Span if matches!(of, Type::Interval | Type::Time) => return Ok(Type::Interval),
            Self::Sum => "numbers, durations or distances",
            Self::Avg | Self::Min | Self::Max => "numbers, durations, distances or times",
            Self::Hull => "areas",
            Self::Span => "intervals or times",
        };
        Err(format!("`{}` takes {takes}, not {of}; `first` and `last` take any type", self.name()))
    }

    /// Missing values are skipped. Of none, the count is 0 and all else is missing.
    pub(crate) fn apply(self, values: impl Iterator<Item = Value>) -> Value {
        let mut values = values.filter(|value| !matches!(value, Value::Missing));
        let result = match self {
            Self::Count => i64::try_from(values.count()).ok().map(Value::Int),
            Self::Sum => values.next().and_then(|first| values.try_fold(first, add)),
            Self::Avg => average(values),
            Self::Min => extreme(values, Ordering::Less),
            Self::Max => extreme(values, Ordering::Greater),
            Self::First => values.next(),
            Self::Last => values.last(),
            Self::Hull => hull(values),
            Self::Span => values.filter_map(|value| value.interval()).reduce(span).map(Value::Interval),
        };
        result.into()
    }
}

fn add(sum: Value, next: Value) -> Option<Value> {
    match (&sum, &next) {
        (Value::Int(sum), Value::Int(next)) => sum.checked_add(*next).map(Value::Int),
        _ => Value::with_magnitude(fractional(&sum)?, sum.magnitude()? + next.magnitude()?),
    }
}

fn average(mut values: impl Iterator<Item = Value>) -> Option<Value> {
    let first = values.next()?;
    let (sum, count) = values.try_fold((first.magnitude()?, 1.0), |(sum, count), next| {
        Some((sum + next.magnitude()?, count + 1.0))
    })?;
    Value::with_magnitude(fractional(&first)?, sum / Uncertain::from(count))
}

/// The type that can hold a fraction of the value.
fn fractional(value: &Value) -> Option<Type> {
    value.kind().map(|kind| if kind == Type::Int { Type::Real } else { kind })
}

/// The first with the extreme mean.
fn extreme(values: impl Iterator<Item = Value>, side: Ordering) -> Option<Value> {
    values.reduce(|best, next| if comparison::order(&next, &best) == Some(side) { next } else { best })
}

fn hull(values: impl Iterator<Item = Value>) -> Option<Value> {
    let areas = values.filter_map(|value| if let Value::Area(area) = value { Some(area) } else { None });
    Area::hull(&areas.collect::<Vec<_>>()).map(Value::Area)
}

fn span(a: Interval, b: Interval) -> Interval {
    let start = a.start().min(b.start());
    a.end().zip(b.end()).map_or(Interval::since(start), |(a, b)| Interval::between(start, a.max(b)))
}
