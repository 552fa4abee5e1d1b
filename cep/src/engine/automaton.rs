//! A pattern made ready to run: which variables may take the next event, and when each condition is checked.
//!
//! There is no table of states. A partial match is in the state of how many events each variable has, and the
//! pattern's tree says what may follow. So `and` and `or` cost no more than `seq`, however they nest.

use crate::plan::{Expr, Pattern, Shape, Var, Vars};

pub(super) fn bit(var: Var) -> Vars {
    1 << var
}

/// The variables in a set, lowest first.
pub(super) fn each(mut vars: Vars) -> impl Iterator<Item = Var> {
    std::iter::from_fn(move || {
        let var = (vars != 0).then(|| vars.trailing_zeros() as Var)?;
        vars &= vars - 1;
        Some(var)
    })
}

/// When a condition can be checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Moment {
    /// Once for each event, since it names one variable alone.
    OnArrival,
    /// Whenever one of its variables takes an event.
    OnJoining,
    /// When the match is reported.
    AtTheEnd,
}

/// What a condition names outside aggregates.
#[derive(Clone, Copy, Debug)]
pub(super) struct Check {
    pub(super) vars: Vars,
    /// Those of them that it names in `previous`.
    pub(super) previous: Vars,
    pub(super) moment: Moment,
}

/// A `not` and its place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Negation {
    pub(super) var: Var,
    pub(super) after: Vars,
    pub(super) before: Vars,
    /// It applies if the match has one of these: the variables of its branch of an `or`, or all.
    pub(super) branch: Vars,
}

#[derive(Debug)]
pub(super) struct Automaton {
    /// One for each of the pattern's conditions.
    pub(super) checks: Vec<Check>,
    pub(super) negations: Vec<Negation>,
    pub(super) negated: Vars,
    /// For each variable, those that come before it in a `seq`.
    pub(super) preceding: Vec<Vars>,
    /// The variables that may take a match's first event.
    pub(super) initial: Vars,
}

impl Automaton {
    pub(super) fn new(pattern: &Pattern) -> Self {
        let variables = pattern.variables.len();
        let mut automaton = Self {
            checks: Vec::new(),
            negations: Vec::new(),
            negated: 0,
            preceding: vec![0; variables],
            initial: progress(pattern, &vec![0; variables]).open,
        };
        automaton.place(&pattern.shape, Negation { var: 0, after: 0, before: 0, branch: Vars::MAX });
        for condition in &pattern.conditions {
            let mut check = Check { vars: 0, previous: 0, moment: Moment::OnJoining };
            check.read(&condition.expr, variables);
            if check.moment == Moment::OnJoining && check.vars.count_ones() == 1 && check.previous == 0 {
                check.moment = Moment::OnArrival;
            } else if check.vars == 0 || check.vars & automaton.negated != 0 {
                check.moment = Moment::AtTheEnd;
            }
            automaton.checks.push(check);
        }
        automaton
    }

    /// The negations that apply to a match with these variables.
    pub(super) fn negations(&self, bound: Vars) -> impl Iterator<Item = &Negation> {
        self.negations.iter().filter(move |negation| negation.branch & bound != 0)
    }

    /// Whether a match with these variables must see its window out.
    pub(super) fn waits(&self, bound: Vars) -> bool {
        self.negations(bound).any(|negation| negation.before & bound == 0)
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

impl Check {
    fn read(&mut self, expr: &Expr, variables: usize) {
        match expr {
            Expr::Constant(_) => {}
            // A survey's own variable is none of the pattern's.
            Expr::Field(var, _) if usize::from(*var) >= variables => {}
            Expr::Field(var, _) => self.vars |= bit(*var),
            Expr::Previous(var, _) => {
                (self.vars, self.previous) = (self.vars | bit(*var), self.previous | bit(*var))
            }
            Expr::Call(_, args) => args.iter().for_each(|arg| self.read(arg, variables)),
            Expr::Aggregate(..) | Expr::Holds(_) => self.moment = Moment::AtTheEnd,
            Expr::Survey(survey) => {
                self.moment = Moment::AtTheEnd;
                [&survey.value].into_iter().chain(&survey.filter).for_each(|expr| self.read(expr, variables));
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

/// How far a partial match has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    /// The variables that have an event.
    pub(super) bound: Vars,
    /// Those that may take the next.
    pub(super) open: Vars,
    pub(super) complete: bool,
}

/// The progress of a partial match whose variables have so many events each.
pub(super) fn progress(pattern: &Pattern, counts: &[u32]) -> Progress {
    progress_in(&pattern.shape, pattern, counts)
}

fn progress_in(shape: &Shape, pattern: &Pattern, counts: &[u32]) -> Progress {
    const NOTHING: Progress = Progress { bound: 0, open: 0, complete: true };
    let fold = |parts: &[Shape], start, join: fn(Progress, Progress) -> Progress| {
        parts.iter().map(|part| progress_in(part, pattern, counts)).fold(start, join)
    };
    match shape {
        Shape::Not(_) => NOTHING,
        &Shape::Events(var) => {
            let (variable, count) = (&pattern.variables[usize::from(var)], counts[usize::from(var)]);
            let only_if = |condition: bool| if condition { bit(var) } else { 0 };
            Progress {
                bound: only_if(count > 0),
                open: only_if(count < variable.max),
                complete: count >= variable.min,
            }
        }
        Shape::And(parts) => fold(parts, NOTHING, |a, b| Progress {
            bound: a.bound | b.bound,
            open: a.open | b.open,
            complete: a.complete && b.complete,
        }),
        // Once a part has begun, those before it are closed. Until then it is open only if they are complete.
        Shape::Seq(parts) => fold(parts, NOTHING, |before, part| Progress {
            bound: before.bound | part.bound,
            open: match (part.bound, before.complete) {
                (0, true) => before.open | part.open,
                (0, false) => before.open,
                _ => part.open,
            },
            complete: before.complete && part.complete,
        }),
        Shape::Or(parts) => {
            fold(parts, Progress { complete: false, ..NOTHING }, |a, b| match (a.bound, b.bound) {
                (0, 0) => Progress { bound: 0, open: a.open | b.open, complete: a.complete || b.complete },
                (0, _) => b,
                _ => a,
            })
        }
    }
}
