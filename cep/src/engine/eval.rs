//! Working out expressions over the events of a match.

use std::collections::VecDeque;
use std::sync::Arc;

use roundtable_ontology::{Name, Timestamp};
use smallvec::SmallVec;

use super::contexts::{Contexts, Holding};
use super::fact::Fact;
use super::key::Key;
use super::planner::{Check, bit};
use crate::plan::{ContextId, Expr, Field, Survey, Var, Vars};
use crate::program::Compiled;
use crate::value::Aggregate;
use crate::{Event, Uncertain, Value};

/// All that an expression can see beyond its match.
pub(super) struct World<'a> {
    pub(super) program: &'a Compiled,
    pub(super) contexts: &'a Contexts,
    /// For each type that surveys look at, its recent events in their order.
    pub(super) recent: &'a [VecDeque<Arc<Fact>>],
    pub(super) now: Timestamp,
}

impl World<'_> {
    /// How a context stands for a key with the attributes `per`, which include the context's own.
    fn holding(&self, context: ContextId, key: &Key, per: &[Name]) -> Holding {
        let declared = &self.program.plan.contexts;
        match &declared[context].per {
            own if own.is_empty() => self.contexts.get(declared, context, &Key::None),
            own if own == per => self.contexts.get(declared, context, key),
            own => self.contexts.get(declared, context, &key.narrowed(per, own)),
        }
    }

    /// Whether a rule that is in these contexts, or in none, runs for the key.
    #[inline]
    pub(super) fn admits(&self, gate: &[ContextId], key: &Key, per: &[Name]) -> bool {
        gate.is_empty() || gate.iter().any(|&context| self.holding(context, key, per).holds)
    }

    /// Whether it may for any key.
    #[inline]
    pub(super) fn may_admit(&self, gate: &[ContextId]) -> bool {
        let declared = &self.program.plan.contexts;
        gate.is_empty() || gate.iter().any(|&context| self.contexts.holds_anywhere(declared, context))
    }
}

/// A match, or a part of one, and the event that each variable stands for just now.
pub(super) struct Scope<'a> {
    world: &'a World<'a>,
    per: &'a [Name],
    key: &'a Key,
    matched: &'a [(Var, &'a Event)],
    /// A variable, its event, and its event before that. Later entries hide earlier ones.
    focus: SmallVec<[(Var, &'a Event, Option<&'a Event>); 4]>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        world: &'a World<'a>,
        per: &'a [Name],
        key: &'a Key,
        matched: &'a [(Var, &'a Event)],
    ) -> Self {
        Self { world, per, key, matched, focus: SmallVec::new() }
    }

    /// The probability that a condition holds for all events of its variables.
    pub(super) fn holds(&mut self, check: &Check) -> f64 {
        self.for_all(check, check.vars)
    }

    /// The same, with `var` standing for one `event` that follows all those matched.
    pub(super) fn holds_with(&mut self, check: &Check, var: Var, event: &'a Event) -> f64 {
        let previous = self.last(var);
        if previous.is_none() && check.previous & bit(var) != 0 {
            return 1.0;
        }
        self.focused((var, event, previous), |scope| scope.for_all(check, check.vars & !bit(var)))
    }

    fn for_all(&mut self, check: &Check, free: Vars) -> f64 {
        if free == 0 {
            return self.value(&check.expr).chance();
        }
        let var = free.trailing_zeros() as Var;
        let (mut chance, mut previous) = (1.0, None);
        for &(_, event) in self.matched.iter().filter(|(of, _)| *of == var) {
            if chance > 0.0 && (previous.is_some() || check.previous & bit(var) == 0) {
                chance *=
                    self.focused((var, event, previous), |scope| scope.for_all(check, free & !bit(var)));
            }
            previous = Some(event);
        }
        chance
    }

    /// A leaf costs no call.
    #[inline(always)]
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Constant(value) => value.clone(),
            &Expr::Field(var, field) => self.field(var, field),
            Expr::Aggregate(aggregate, args) => self.aggregate(*aggregate, args),
            _ => self.compute(expr),
        }
    }

    #[inline(always)]
    fn field(&self, var: Var, field: Field) -> Value {
        read(self.focus_of(var).map(|focus| focus.0).or_else(|| self.last(var)), field)
    }

    fn compute(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Constant(value) => value.clone(),
            &Expr::Field(var, field) => self.field(var, field),
            &Expr::Previous(var, field) => read(self.focus_of(var).and_then(|focus| focus.1), field),
            Expr::Call(function, args) => {
                let atlas = &self.world.program.atlas;
                match &args[..] {
                    [a] => function.apply(&[self.value(a)], atlas),
                    [a, b] => function.apply(&[self.value(a), self.value(b)], atlas),
                    _ => function
                        .apply(&args.iter().map(|arg| self.value(arg)).collect::<SmallVec<[_; 4]>>(), atlas),
                }
            }
            Expr::Aggregate(aggregate, args) => self.aggregate(*aggregate, args),
            Expr::Survey(survey) => self.survey(survey),
            &Expr::Holds(context) => Value::Bool(self.world.holding(context, self.key, self.per).probability),
        }
    }

    fn aggregate(&mut self, aggregate: Aggregate, args: &[(Var, Expr)]) -> Value {
        // Most are over one field of one variable, which needs no focus.
        if let [(var, Expr::Field(named, field))] = *args
            && var == named
        {
            let events = self.matched.iter().filter(|(of, _)| *of == var);
            return aggregate.apply(events.map(|&(_, event)| read(Some(event), field)));
        }
        self.pool(aggregate, args)
    }

    #[inline(never)]
    fn pool(&mut self, aggregate: Aggregate, args: &[(Var, Expr)]) -> Value {
        let pooled = self.matched.iter().flat_map(|&(var, event)| {
            args.iter().filter(move |(of, _)| *of == var).map(move |(_, arg)| (var, event, arg))
        });
        aggregate
            .apply(pooled.map(|(var, event, arg)| self.focused((var, event, None), |scope| scope.value(arg))))
    }

    fn survey(&mut self, survey: &Survey) -> Value {
        let recent = &self.world.recent[survey.kind];
        let first = recent.partition_point(|fact| fact.event.time + survey.within <= self.world.now);
        survey.aggregate.apply(recent.range(first..).filter_map(|fact| {
            self.focused((survey.var, &fact.event, None), |scope| {
                let counts =
                    survey.filter.as_ref().is_none_or(|filter| scope.value(filter).chance() >= super::LIKELY);
                counts.then(|| scope.value(&survey.value))
            })
        }))
    }

    fn focused<T>(
        &mut self,
        focus: (Var, &'a Event, Option<&'a Event>),
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.focus.push(focus);
        let result = work(self);
        self.focus.pop();
        result
    }

    fn focus_of(&self, var: Var) -> Option<(&'a Event, Option<&'a Event>)> {
        self.focus.iter().rfind(|focus| focus.0 == var).map(|&(_, event, previous)| (event, previous))
    }

    fn last(&self, var: Var) -> Option<&'a Event> {
        self.matched.iter().rfind(|(of, _)| *of == var).map(|&(_, event)| event)
    }
}

#[inline(always)]
fn read(event: Option<&Event>, field: Field) -> Value {
    let Some(event) = event else { return Value::Missing };
    match field {
        Field::Attribute(slot) => event.values[slot].clone(),
        Field::Time => Value::Time(event.time, event.time_sd),
        Field::Probability => Value::Real(Uncertain { value: event.probability, sd: 0.0 }),
    }
}
