//! The conditions on one event alone. Equal ones are one filter, whichever rules and variables they are written for.

use super::condition::Check;
use crate::event::TypeId;
use crate::plan::{Expr, Plan, Variable};

/// A position among a schedule's [`Filters`].
pub(in crate::engine) type FilterId = usize;

#[derive(Clone, Debug)]
pub(in crate::engine) struct Filter {
    kind: TypeId,
    /// It calls the event variable 0.
    pub(in crate::engine) check: Check,
    /// Whether its verdict on an event is kept for the next step that asks.
    pub(in crate::engine) is_remembered: bool,
    /// How many steps use it.
    pub(super) users: usize,
}

#[derive(Clone, Debug, Default)]
pub(in crate::engine) struct Filters(pub(in crate::engine) Vec<Filter>);

impl Filters {
    /// The filter for a condition that names only this variable.
    pub(super) fn add(&mut self, expr: &Expr, variable: &Variable, plan: &Plan, optimised: bool) -> FilterId {
        let (kind, expr) = (variable.kind, anonymous(expr));
        // A verdict goes by the event's serial number, which all versions of a revisable event have in common.
        let may_share = optimised && plan.types[kind].revisable.is_none();
        let known =
            self.0.iter().position(|known| may_share && known.kind == kind && known.check.expr == expr);
        let id = known.unwrap_or_else(|| {
            let check = Check::new(&expr, std::slice::from_ref(variable), 0, optimised);
            self.0.push(Filter { kind, check, is_remembered: false, users: 0 });
            self.0.len() - 1
        });
        self.0[id].users += 1;
        self.0[id].is_remembered = known.is_some();
        id
    }
}

fn anonymous(expr: &Expr) -> Expr {
    match expr {
        &Expr::Field(_, field) => Expr::Field(0, field),
        Expr::Call(function, args) => Expr::Call(*function, args.iter().map(anonymous).collect()),
        _ => expr.clone(),
    }
}
