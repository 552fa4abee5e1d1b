//! One part of `where`: what it names, and so when it can be checked.

use super::bit;
use super::screen::{Odds, Screen};
use crate::Event;
use crate::plan::{Expr, Var, Variable, Vars};

/// When a condition can be checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::engine) enum Moment {
    /// Once for each event, since it names one variable alone.
    OnArrival,
    /// Whenever one of its variables takes an event.
    OnJoining,
    /// When the match is reported.
    AtTheEnd,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::engine) struct Check {
    pub(in crate::engine) expr: Expr,
    /// The variables that it names outside aggregates.
    pub(in crate::engine) vars: Vars,
    /// Those of them that it names in `previous`.
    pub(in crate::engine) previous: Vars,
    pub(in crate::engine) moment: Moment,
    /// Those of them that may have several events.
    repeated: Vars,
    screen: Option<Screen>,
}

impl Check {
    pub(super) fn new(expr: &Expr, variables: &[Variable], negated: Vars, optimised: bool) -> Self {
        let screen = if optimised { Screen::of(expr) } else { None };
        let moment = Moment::OnJoining;
        let mut check = Self { expr: expr.clone(), vars: 0, previous: 0, moment, repeated: 0, screen };
        check.read(expr, variables);
        if check.moment == Moment::OnJoining && check.vars.count_ones() == 1 && check.previous == 0 {
            check.moment = Moment::OnArrival;
        } else if check.vars == 0 || check.vars & negated != 0 {
            check.moment = Moment::AtTheEnd;
        }
        check
    }

    /// What can be said cheaply of its chance, if `var` takes `event` and the `others` have the events given.
    #[inline]
    pub(in crate::engine) fn odds<'a>(
        &self,
        (var, event): (Var, &'a Event),
        others: impl Fn(Var) -> Option<&'a Event>,
    ) -> Option<Odds> {
        let screen = self.screen.as_ref().filter(|_| self.repeated & !bit(var) == 0)?;
        screen.odds(&|named| if named == var { Some(event) } else { others(named) })
    }

    fn read(&mut self, expr: &Expr, variables: &[Variable]) {
        match expr {
            Expr::Constant(_) => {}
            &(Expr::Field(var, _) | Expr::Previous(var, _)) => {
                // A survey's own variable is none of the pattern's.
                let Some(variable) = variables.get(usize::from(var)) else { return };
                self.vars |= bit(var);
                self.repeated |= if variable.max > 1 { bit(var) } else { 0 };
                self.previous |= if matches!(expr, Expr::Previous(..)) { bit(var) } else { 0 };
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
