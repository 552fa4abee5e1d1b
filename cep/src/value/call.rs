//! How a function is defined, and what it is handed when it is called.

use roundtable_ontology::{Area, Interval};

use super::{Atlas, Type, Uncertain, Value};

/// The types that a function takes, and the type that it then gives.
pub(super) type Form = (&'static [Type], Type);

/// One meaning of an operator, a relation or a function.
pub(super) struct Definition {
    pub(super) name: &'static str,
    /// The first that fits is taken, so those for ints come before those for reals.
    pub(super) forms: &'static [Form],
    /// `None` is a missing value.
    pub(super) compute: fn(&Call) -> Option<Value>,
}

pub(super) const fn define(
    name: &'static str,
    forms: &'static [Form],
    compute: fn(&Call) -> Option<Value>,
) -> Definition {
    Definition { name, forms, compute }
}

/// The arguments of one call. Asking for one that is missing gives `None`, so `?` passes its absence on.
pub(super) struct Call<'a> {
    pub(super) args: &'a [Value],
    pub(super) gives: Type,
    pub(super) atlas: &'a Atlas,
}

impl Call<'_> {
    pub(super) fn value(&self, position: usize) -> Option<&Value> {
        self.args.get(position).filter(|value| !matches!(value, Value::Missing))
    }

    /// A missing condition is false.
    pub(super) fn chance(&self, position: usize) -> f64 {
        self.args.get(position).map_or(0.0, Value::chance)
    }

    pub(super) fn magnitude(&self, position: usize) -> Option<Uncertain> {
        self.args.get(position)?.magnitude()
    }

    /// A magnitude without its uncertainty.
    pub(super) fn mean(&self, position: usize) -> Option<f64> {
        Some(self.magnitude(position)?.value)
    }

    pub(super) fn int(&self, position: usize) -> Option<i64> {
        if let Value::Int(int) = self.args.get(position)? { Some(*int) } else { None }
    }

    pub(super) fn area(&self, position: usize) -> Option<&Area> {
        if let Value::Area(area) = self.args.get(position)? { Some(area) } else { None }
    }

    pub(super) fn interval(&self, position: usize) -> Option<Interval> {
        self.args.get(position)?.interval()
    }

    /// The result of that size, in the unit of the type that the call gives.
    pub(super) fn give(&self, size: impl Into<Uncertain>) -> Option<Value> {
        Value::with_magnitude(self.gives, size.into())
    }
}
