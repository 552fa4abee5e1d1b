//! The types of values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Bool,
    Int,
    Real,
    Text,
    Label,
    Time,
    Duration,
    Distance,
    Area,
    Interval,
}

impl Type {
    const ALL: [Self; 10] = [
        Self::Bool,
        Self::Int,
        Self::Real,
        Self::Text,
        Self::Label,
        Self::Time,
        Self::Duration,
        Self::Distance,
        Self::Area,
        Self::Interval,
    ];

    /// The type that rules call so.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Real => "real",
            Self::Text => "text",
            Self::Label => "label",
            Self::Time => "time",
            Self::Duration => "duration",
            Self::Distance => "distance",
            Self::Area => "area",
            Self::Interval => "interval",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
