//! What one pattern's tree says about its variables: their order, which a match needs, and where each `not` applies.

use super::bit;
use super::condition::Check;
use super::progress::progress;
use crate::event::TypeId;
use crate::plan::{Pattern, Shape, Var, Vars};

/// A `not` and its place.
#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct Negation {
    pub(in crate::engine) var: Var,
    pub(in crate::engine) kind: TypeId,
    pub(in crate::engine) after: Vars,
    pub(in crate::engine) before: Vars,
    /// It applies if the match has one of these: the variables of its branch of an `or`, or all.
    branch: Vars,
}

#[derive(Debug)]
pub(in crate::engine) struct Automaton {
    /// One for each of the pattern's conditions.
    pub(in crate::engine) checks: Vec<Check>,
    pub(in crate::engine) negated: Vars,
    /// For each variable, those that come before it in a `seq`.
    pub(in crate::engine) preceding: Vec<Vars>,
    /// The variables that may take a match's first event.
    pub(super) initial: Vars,
    /// Those that have an event in every match.
    pub(super) required: Vars,
    /// Whether variables take their events in the order in which they are written, as they do without `and`.
    pub(super) is_ordered: bool,
    negations: Vec<Negation>,
}

impl Automaton {
    pub(super) fn new(pattern: &Pattern, optimised: bool) -> Self {
        let variables = &pattern.variables;
        let mut automaton = Self {
            checks: Vec::new(),
            negated: 0,
            preceding: vec![0; variables.len()],
            initial: progress(pattern, &vec![0; variables.len()]).open,
            required: required(&pattern.shape, pattern),
            is_ordered: is_ordered(&pattern.shape),
            negations: Vec::new(),
        };
        automaton.place(&pattern.shape, Negation { var: 0, kind: 0, after: 0, before: 0, branch: Vars::MAX });
        for negation in &mut automaton.negations {
            negation.kind = variables[usize::from(negation.var)].kind;
        }
        for condition in &pattern.conditions {
            automaton.checks.push(Check::new(&condition.expr, variables, automaton.negated, optimised));
        }
        automaton
    }

    /// The negations that apply to a match with these variables.
    pub(in crate::engine) fn negations(&self, bound: Vars) -> impl Iterator<Item = &Negation> {
        self.negations.iter().filter(move |negation| negation.branch & bound != 0)
    }

    /// Whether a match with these variables must see its window out.
    pub(in crate::engine) fn waits(&self, bound: Vars) -> bool {
        self.negations(bound).any(|negation| negation.before & bound == 0)
    }

    /// Whether some match may have to.
    pub(super) fn may_wait(&self) -> bool {
        self.negations.iter().any(|negation| negation.before & self.required == 0)
    }

    /// Whether an event from before a match's first may forbid it.
    pub(super) fn looks_back(&self) -> bool {
        self.negations.iter().any(|negation| self.initial & !negation.after != 0)
    }

    fn place(&mut self, shape: &Shape, here: Negation) {
        match shape {
            &Shape::Events(var) => self.preceding[usize::from(var)] = here.after,
            &Shape::Not(var) => {
                self.negations.push(Negation { var, ..here });
                self.negated |= bit(var);
            }
            Shape::Seq(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    let (after, before) = (
                        here.after | positives(&parts[..index]),
                        here.before | positives(&parts[index + 1..]),
                    );
                    self.place(part, Negation { after, before, ..here });
                }
            }
            Shape::And(parts) => parts.iter().for_each(|part| self.place(part, here)),
            Shape::Or(parts) => {
                for part in parts.chunks(1) {
                    self.place(&part[0], Negation { branch: positives(part), ..here });
                }
            }
        }
    }
}

fn positives(shapes: &[Shape]) -> Vars {
    let of = |shape: &Shape| match shape {
        &Shape::Events(var) => bit(var),
        Shape::Not(_) => 0,
        Shape::Seq(parts) | Shape::And(parts) | Shape::Or(parts) => positives(parts),
    };
    shapes.iter().map(of).fold(0, |all, vars| all | vars)
}

fn required(shape: &Shape, pattern: &Pattern) -> Vars {
    match shape {
        &Shape::Events(var) if pattern.variables[usize::from(var)].min > 0 => bit(var),
        Shape::Seq(parts) | Shape::And(parts) => {
            parts.iter().fold(0, |all, part| all | required(part, pattern))
        }
        _ => 0,
    }
}

fn is_ordered(shape: &Shape) -> bool {
    match shape {
        Shape::Events(_) | Shape::Not(_) => true,
        Shape::Seq(parts) | Shape::Or(parts) => parts.iter().all(is_ordered),
        Shape::And(_) => false,
    }
}
