//! Finding an operator, a relation or a function by its spelling and the types of its arguments.

use std::fmt;

use super::call::{Call, Definition};
use super::{Atlas, Type, Value, arithmetic, comparison, logic, spatial, temporal};

/// An operator, a relation or a function, for arguments of known types.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    definition: &'static Definition,
    gives: Type,
}

impl Function {
    /// The names that are written between their two arguments.
    #[rustfmt::skip]
    pub(crate) const RELATIONS: &[&str] = &[
        "is", "before", "meets", "overlaps", "starts", "during", "finishes", "equals", "finished_by", "contains",
        "started_by", "overlapped_by", "met_by", "after", "intersects", "disconnected_from", "touches",
        "tangential_part_of", "interior_part_of", "has_tangential_part", "has_interior_part", "inside",
    ];

    /// The names that are written as calls.
    #[rustfmt::skip]
    pub(crate) const CALLS: &[&str] = &[
        "abs", "sqrt", "round", "least", "greatest", "real", "value", "sd", "chance", "maybe", "known",
        "interval", "since", "start", "end", "duration", "is_open", "point", "circle", "box", "distance", "size",
        "centre", "buffer", "project", "zone", "zone_area",
    ];

    /// The function and the type of its result, or else what it takes. An int will do for a real.
    pub(crate) fn resolve(name: &str, args: &[Type]) -> Result<(Self, Type), String> {
        let tables = [arithmetic::ALL, comparison::ALL, logic::ALL, temporal::ALL, spatial::ALL];
        let forms = tables.into_iter().flatten().filter(|definition| definition.name == name).flat_map(
            |definition| definition.forms.iter().map(move |&(takes, gives)| (definition, takes, gives)),
        );
        match forms
            .clone()
            .find(|(_, takes, _)| takes.len() == args.len() && misfits(args, takes).next().is_none())
        {
            Some((definition, _, gives)) => Ok((Self { definition, gives }, gives)),
            None => Err(complaint(name, args, &forms.map(|(_, takes, _)| takes).collect::<Vec<_>>())),
        }
    }

    /// As it is written.
    pub(crate) fn name(self) -> &'static str {
        self.definition.name
    }

    /// The result, which is missing where there is no finite one.
    pub(crate) fn apply(self, args: &[Value], atlas: &Atlas) -> Value {
        (self.definition.compute)(&Call { args, gives: self.gives, atlas }).into()
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.definition, other.definition) && self.gives == other.gives
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` giving {}", self.definition.name, self.gives)
    }
}

/// The arguments that do not fit, each as the type given and the type needed.
fn misfits(args: &[Type], takes: &[Type]) -> impl Iterator<Item = (Type, Type)> {
    let pairs = args.iter().copied().zip(takes.iter().copied());
    pairs.filter(|&pair| pair.0 != pair.1 && pair != (Type::Int, Type::Real))
}

fn complaint(name: &str, args: &[Type], forms: &[&[Type]]) -> String {
    let list =
        |types: &[Type]| format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
    // Of many forms, those that begin as the call does are the ones that the author can have meant.
    let mut meant: Vec<&[Type]> =
        forms.iter().copied().filter(|takes| takes.first() == args.first()).collect();
    if meant.is_empty() || forms.len() <= 4 {
        meant = forms.to_vec();
    }
    let takes = match &meant.iter().map(|takes| list(takes)).collect::<Vec<_>>()[..] {
        [] => return format!("there is no function `{name}`"),
        [only] => only.clone(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    };
    let near_misses = meant
        .iter()
        .chain(forms)
        .filter(|takes| takes.len() == args.len() && misfits(args, takes).count() == 1);
    let remedy = near_misses.flat_map(|takes| misfits(args, takes)).find_map(remedy);
    format!(
        "`{name}` takes {takes}, not {}{}",
        list(args),
        remedy.map(|remedy| format!(": {remedy}")).unwrap_or_default()
    )
}

fn remedy((given, needed): (Type, Type)) -> Option<&'static str> {
    Some(match (given, needed) {
        (Type::Distance, Type::Duration) => "`m` is metres; for minutes write `5min`",
        (Type::Int | Type::Real, Type::Duration) => "give the number a unit, as in `30s` or `5min`",
        (Type::Int | Type::Real | Type::Duration, Type::Distance) => {
            "write a distance, as in `500m` or `2km`"
        }
        (Type::Text, Type::Label) => "write a label without quotes, as in `flood`",
        (Type::Real, Type::Int) => "`round` makes an int of a real",
        (Type::Time, Type::Interval) => "compare two times with `<`",
        (Type::Interval, Type::Time) => "take the interval's `start` or `end`",
        (Type::Text, Type::Area) => "`zone_area` gives the area of a zone",
        (Type::Bool, Type::Real) => "`chance` gives the probability of a condition",
        (Type::Int | Type::Real, Type::Bool) => "compare the number with something, as in `x > 0`",
        _ => return None,
    })
}
