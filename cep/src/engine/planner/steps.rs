//! The variables of all the patterns that share a matcher, as one tree of steps.
//!
//! ```text
//! seq(A a, B+ b, C c)                  ┌─ c
//! seq(A a, B+ b, D d, E e)     a ── b ─┤
//!                                      └─ d ── e
//! ```
//!
//! Each pattern is a *branch*, a way from the root. A partial match of `a` and `b` is stored and tested once, and
//! may go on along either. With one pattern, the steps are simply its variables.

use super::automaton::Automaton;
use super::condition::{Check, Moment};
use super::filters::{FilterId, Filters};
use super::progress::progress;
use super::{bit, each};
use crate::engine::fact::Audience;
use crate::event::TypeId;
use crate::plan::{Pattern, Plan, Var, Vars};

/// A position in [`Task::steps`](super::Task::steps).
pub(in crate::engine) type StepId = u8;
/// A set of steps, one bit each.
pub(in crate::engine) type Steps = u32;

/// All that decides which events a step takes. Variables that agree in it are one step.
#[derive(Debug, PartialEq)]
pub(in crate::engine) struct Place {
    /// The step before it in every branch that has it.
    parent: Option<StepId>,
    /// What the branches call it.
    pub(in crate::engine) var: Var,
    pub(super) kind: TypeId,
    min: u32,
    pub(super) max: u32,
    /// The conditions on its event alone, and those that tie that to earlier events.
    filters: Vec<Check>,
    pub(in crate::engine) joins: Vec<Check>,
}

#[derive(Debug)]
pub(in crate::engine) struct Step {
    pub(in crate::engine) place: Place,
    pub(in crate::engine) filters: Vec<FilterId>,
    /// The steps that must have taken an event before it can.
    pub(in crate::engine) needs: Steps,
    /// Once it has its `min` events: the other steps that may follow, and the rules for which that is a match.
    /// With `and` both depend on more than the last step, and these say what may be at most.
    pub(super) next: Steps,
    pub(in crate::engine) completes: Audience,
}

impl Step {
    /// In an ordered pattern, the steps that are open once this one, `id`, has so many events, and the rules for
    /// which that is a match.
    pub(in crate::engine) fn after(&self, id: StepId, count: u32) -> (Steps, Audience) {
        let again = if count < self.place.max { bit(id) } else { 0 };
        if count < self.place.min { (again, 0) } else { (again | self.next, self.completes) }
    }
}

/// One pattern, and the rules that have it.
#[derive(Debug)]
pub(in crate::engine) struct Branch {
    /// The first of them.
    pub(in crate::engine) rule: usize,
    pub(in crate::engine) audience: Audience,
    pub(in crate::engine) automaton: Automaton,
    pub(in crate::engine) steps: Steps,
    /// Every match has an event in each of these steps, and in all that they need.
    pub(in crate::engine) required: Steps,
    /// The step of each of its variables.
    pub(super) step_of: Vec<StepId>,
}

/// The places of a tree, which is enough to tell what a pattern would share with it.
#[derive(Default)]
pub(super) struct Tree(Vec<Place>);

impl Tree {
    /// The step of each of a pattern's variables. New steps are numbered on from the last, but not yet added.
    fn trace(&self, pattern: &Pattern, automaton: &Automaton) -> (Vec<usize>, Vec<Place>) {
        let (mut step_of, mut new, mut parent) = (Vec::new(), Vec::new(), None);
        for (var, variable) in (0..).zip(&pattern.variables) {
            let due = |moment| {
                // In an ordered pattern, a condition is passed over until its last variable has an event.
                let named = move |check: &Check| match automaton.is_ordered {
                    true => check.vars >> var == 1,
                    false => check.vars & bit(var) != 0,
                };
                automaton
                    .checks
                    .iter()
                    .filter(|check| check.moment == moment && named(check))
                    .cloned()
                    .collect()
            };
            let (filters, joins) = (due(Moment::OnArrival), due(Moment::OnJoining));
            let place = Place {
                parent,
                var,
                kind: variable.kind,
                min: variable.min,
                max: variable.max,
                filters,
                joins,
            };
            // A negated variable is in no partial match, so it has nothing to share but its filters.
            let is_negated = automaton.negated & bit(var) != 0;
            let place = if is_negated { Place { max: 0, ..place } } else { place };
            let known = self.0.iter().position(|known| !is_negated && *known == place);
            let step = known.unwrap_or(self.0.len() + new.len());
            new.extend(known.is_none().then_some(place));
            step_of.push(step);
            parent = if is_negated { parent } else { Some(step as StepId) };
        }
        (step_of, new)
    }

    /// Whether the pattern begins like one that is there, and its other steps have room.
    pub(super) fn welcomes(&self, pattern: &Pattern, automaton: &Automaton) -> bool {
        let new = self.trace(pattern, automaton).1.len();
        new < pattern.variables.len() && self.0.len() + new <= Steps::BITS as usize
    }

    pub(super) fn add(
        &mut self,
        rule: usize,
        audience: Audience,
        pattern: &Pattern,
        automaton: Automaton,
    ) -> Branch {
        let (step_of, new) = self.trace(pattern, &automaton);
        self.0.extend(new);
        let step_of = step_of.into_iter().map(|step| step as StepId).collect();
        let mut branch = Branch { rule, audience, automaton, steps: 0, required: 0, step_of };
        branch.steps = branch.steps_of(branch.vars());
        branch.required = branch.steps_of(branch.last_of(branch.automaton.required));
        branch
    }

    /// Links the places by the branches that go through them.
    pub(super) fn into_steps(
        self,
        branches: &[Branch],
        plan: &Plan,
        filters: &mut Filters,
        optimised: bool,
    ) -> Vec<Step> {
        let step = |place| Step { place, filters: Vec::new(), needs: 0, next: 0, completes: 0 };
        let mut steps: Vec<Step> = self.0.into_iter().map(step).collect();
        for branch in branches {
            let (pattern, automaton) = (&plan.rules[branch.rule].pattern, &branch.automaton);
            for (var, variable) in (0..).zip(&pattern.variables) {
                let step = &mut steps[usize::from(branch.step_of[usize::from(var)])];
                if step.filters.is_empty() {
                    let add = |check: &Check| filters.add(&check.expr, variable, plan, optimised);
                    step.filters = step.place.filters.iter().map(add).collect();
                }
                if automaton.negated & bit(var) == 0 {
                    let (next, is_complete) = branch.after(var, pattern);
                    let earlier = automaton.preceding[usize::from(var)] & automaton.required;
                    step.needs = branch.steps_of(branch.last_of(earlier));
                    step.next |= branch.steps_of(next);
                    step.completes |= if is_complete { branch.audience } else { 0 };
                }
            }
        }
        steps
    }
}

impl Branch {
    pub(super) fn steps_of(&self, vars: Vars) -> Steps {
        each(vars).fold(0, |steps, var| steps | bit(self.step_of[usize::from(var)]))
    }

    fn vars(&self) -> Vars {
        (0..self.step_of.len() as Var).fold(0, |vars, var| vars | bit(var))
    }

    /// Those of the variables that precede none of the others.
    fn last_of(&self, vars: Vars) -> Vars {
        each(vars).fold(vars, |last, var| last & !self.automaton.preceding[usize::from(var)])
    }

    /// The variables that may follow one that has enough events, and whether that may be a match.
    fn after(&self, var: Var, pattern: &Pattern) -> (Vars, bool) {
        if !self.automaton.is_ordered {
            return (self.vars() & !self.automaton.negated & !bit(var), true);
        }
        let mut counts = vec![0; pattern.variables.len()];
        for reached in each(self.automaton.preceding[usize::from(var)] | bit(var)).map(usize::from) {
            counts[reached] = pattern.variables[reached].min.max(1);
        }
        let progress = progress(pattern, &counts);
        (progress.open & !bit(var), progress.complete)
    }
}
