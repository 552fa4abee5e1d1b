//! A quick look at a comparison of numbers, which most often settles it.
//!
//! The exact chance of `b.level - a.level > 2` takes a root for each operation on uncertain values, and then the
//! error function. But it is rarely needed: either the values are certain, or the two sides are so many standard
//! deviations apart that the match will not reach its floor. A screen tells these cases with a few
//! multiplications and a table. It gives bounds, never an approximation, so it changes no result.

use std::ops::Mul;
use std::sync::LazyLock;

use crate::plan::{Expr, Field, Var};
use crate::value::chance_less;
use crate::{Event, Uncertain, Value};

/// From 2⁵³ on, a float cannot tell whole numbers apart.
const HUGE: f64 = 9_007_199_254_740_992.0;
/// Products and quotients of five numbers above this stay within range, so no doubt is ever rounded away.
const TINY: f64 = 1e-50;
/// From z² = 81 on, a Gaussian's tail is below [`FAR_TAIL`], and one minus that is exactly one.
const FAR: usize = 81;
const FAR_TAIL: f64 = 1e-18;

/// For each whole z², a little more than the tail beyond z, to allow for the rounding of the exact result. It has an
/// entry for every byte, so that looking one up takes no branch, which noise would make hard to predict.
static TAILS: LazyLock<[f64; 256]> = LazyLock::new(|| {
    std::array::from_fn(|z_squared| {
        let beyond = Uncertain { value: (z_squared as f64).sqrt(), sd: 1.0 };
        if z_squared < FAR { chance_less(beyond, 0.0.into()) * 1.001 + 2.0 * f64::EPSILON } else { FAR_TAIL }
    })
});

/// Bounds on a probability.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::engine) struct Odds {
    low: f64,
    pub(in crate::engine) high: f64,
}

impl Odds {
    /// The probability, if the bounds have met.
    pub(in crate::engine) fn exact(self) -> Option<f64> {
        (self.low == self.high).then_some(self.high)
    }

    /// The odds that it is not so.
    pub(in crate::engine) fn against(self) -> Self {
        Self { low: 1.0 - self.high, high: 1.0 - self.low }
    }
}

impl From<f64> for Odds {
    fn from(chance: f64) -> Self {
        Self { low: chance, high: chance }
    }
}

impl Mul for Odds {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { low: self.low * other.low, high: self.high * other.high }
    }
}

/// `left < right` or `left == right`, or the opposite.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Screen {
    left: Term,
    right: Term,
    is_equality: bool,
    is_negated: bool,
}

impl Screen {
    /// The screen for a condition, if that is a comparison of plain arithmetic.
    pub(super) fn of(expr: &Expr) -> Option<Self> {
        let Expr::Call(function, args) = expr else { return None };
        let (left, right, is_equality, is_negated) = match (function.name(), &args[..]) {
            ("<", [a, b]) => (a, b, false, false),
            (">", [a, b]) => (b, a, false, false),
            (">=", [a, b]) => (a, b, false, true),
            ("<=", [a, b]) => (b, a, false, true),
            ("==", [a, b]) => (a, b, true, false),
            ("!=", [a, b]) => (a, b, true, true),
            _ => return None,
        };
        Some(Self { left: Term::of(left)?, right: Term::of(right)?, is_equality, is_negated })
    }

    /// `None` if it cannot tell, as when a value is missing or no number.
    #[inline]
    pub(super) fn odds<'a>(&self, event_of: &impl Fn(Var) -> Option<&'a Event>) -> Option<Odds> {
        let (left, right) = (self.left.value(event_of), self.right.value(event_of));
        let (gap, variance) = (right.mean - left.mean, left.variance + right.variance);
        let holds = if self.is_equality { gap == 0.0 } else { gap > 0.0 } != self.is_negated;
        if gap.is_nan() {
            return None;
        } else if variance == 0.0 {
            return Some(f64::from(holds).into());
        } else if self.is_equality {
            return None;
        }
        let tail = TAILS[usize::from((gap * gap / variance) as u8)];
        Some(if holds { Odds { low: 1.0 - tail, high: 1.0 } } else { Odds { low: 0.0, high: tail } })
    }
}

/// A Gaussian by its variance, which adds up without a root. A mean that is not a number stands for all that a
/// screen cannot judge, and spreads through the arithmetic by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Rough {
    mean: f64,
    variance: f64,
}

impl Rough {
    const UNKNOWN: Self = Self { mean: f64::NAN, variance: 0.0 };

    #[inline(always)]
    fn of(value: &Value) -> Self {
        match *value {
            // A variance may be too large, but not too small, and the square of a tiny deviation would vanish.
            Value::Real(size) | Value::Duration(size) | Value::Distance(size) => {
                Self::new(size.value, size.sd * size.sd + if size.sd < TINY { size.sd } else { 0.0 })
            }
            Value::Int(int) => Self::new(int as f64, 0.0),
            _ => Self::UNKNOWN,
        }
    }

    #[inline(always)]
    fn new(mean: f64, variance: f64) -> Self {
        if mean.abs() < HUGE { Self { mean, variance } } else { Self::UNKNOWN }
    }

    /// Itself, if it is safe to multiply and divide by.
    #[inline(always)]
    fn factor(self) -> Self {
        if is_ordinary(self.mean.abs()) & is_ordinary(self.variance) { self } else { Self::UNKNOWN }
    }
}

#[inline(always)]
fn is_ordinary(size: f64) -> bool {
    (size == 0.0) | ((TINY < size) & (size < HUGE))
}

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Constant(Rough),
    Attribute(Var, usize),
    Call(Box<Operation>),
}

/// An operator that takes one term ignores `b`.
#[derive(Clone, Debug, PartialEq)]
struct Operation {
    operator: Operator,
    a: Term,
    b: Term,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Abs,
    Sqrt,
    Add,
    Sub,
    Mul,
    Div,
}

impl Term {
    fn of(expr: &Expr) -> Option<Self> {
        match expr {
            Expr::Constant(value) => {
                Some(Rough::of(value)).filter(|it| !it.mean.is_nan()).map(Self::Constant)
            }
            &Expr::Field(var, Field::Attribute(slot)) => Some(Self::Attribute(var, slot)),
            Expr::Call(function, args) => {
                let zero = &Expr::Constant(Value::Int(0));
                let (operator, a, b) = match (function.name(), &args[..]) {
                    ("abs", [a]) => (Operator::Abs, a, zero),
                    ("sqrt", [a]) => (Operator::Sqrt, a, zero),
                    ("-", [b]) => (Operator::Sub, zero, b),
                    ("+", [a, b]) => (Operator::Add, a, b),
                    ("-", [a, b]) => (Operator::Sub, a, b),
                    ("*", [a, b]) => (Operator::Mul, a, b),
                    ("/", [a, b]) => (Operator::Div, a, b),
                    _ => return None,
                };
                Some(Self::Call(Box::new(Operation { operator, a: Self::of(a)?, b: Self::of(b)? })))
            }
            _ => None,
        }
    }

    /// It is apart from [`Operation::value`] so that a leaf costs no call.
    #[inline(always)]
    fn value<'a>(&self, event_of: &impl Fn(Var) -> Option<&'a Event>) -> Rough {
        match self {
            Self::Constant(value) => *value,
            Self::Attribute(var, slot) => match event_of(*var) {
                Some(event) => Rough::of(&event.values[*slot]),
                None => Rough::UNKNOWN,
            },
            Self::Call(operation) => operation.value(event_of),
        }
    }
}

impl Operation {
    /// The means are worked out just as [`Uncertain`] does it, and the variances are the squares of its deviations.
    fn value<'a>(&self, event_of: &impl Fn(Var) -> Option<&'a Event>) -> Rough {
        let (a, b) = (self.a.value(event_of), self.b.value(event_of));
        match self.operator {
            Operator::Abs => Rough { mean: a.mean.abs(), ..a },
            Operator::Sqrt => {
                let a = a.factor();
                Rough::new(a.mean.sqrt(), (a.variance / (4.0 * a.mean.abs())).min(a.variance.sqrt()))
            }
            Operator::Add => Rough::new(a.mean + b.mean, a.variance + b.variance),
            Operator::Sub => Rough::new(a.mean - b.mean, a.variance + b.variance),
            Operator::Mul => {
                let (a, b) = (a.factor(), b.factor());
                Rough::new(a.mean * b.mean, a.variance * b.mean * b.mean + b.variance * a.mean * a.mean)
            }
            Operator::Div => {
                let (a, b) = (a.factor(), b.factor());
                let mean = a.mean / b.mean;
                Rough::new(mean, (a.variance + b.variance * mean * mean) / (b.mean * b.mean))
            }
        }
    }
}
