//! The order in which rules run within a time stamp, which of them share a matcher, and who hears of which event.
//!
//! A rule waits for the rules that emit its events or change its contexts. Rules that wait for each other in a
//! circle run together, and what they do to contexts takes effect when all of them are done.

use std::collections::BTreeMap;
use std::sync::Arc;

use roundtable_ontology::Span;

use super::automaton::{Automaton, Moment, bit};
use super::dependencies::{Needs, depths};
use super::eval::World;
use super::fact::{Audience, Fact, Key};
use super::stream::{Stream, Work};
use crate::Event;
use crate::event::TypeId;
use crate::plan::{ContextId, Plan, Rule, Selection, Vars};

/// A position in [`Schedule::tasks`].
pub(super) type TaskId = usize;

/// One pattern, and the rules that it is matched for.
#[derive(Debug)]
pub(super) struct Task {
    pub(super) id: TaskId,
    pub(super) stage: usize,
    /// In the order of their bits in an [`Audience`].
    pub(super) rules: Vec<usize>,
    /// The contexts of all of them; none if one of them always runs.
    pub(super) gate: Vec<ContextId>,
    pub(super) automaton: Automaton,
    pub(super) selection: Selection,
    /// How long its events may be revised, if any may.
    pub(super) horizon: Option<Span>,
    /// How long after a time stamp it notices that its contexts have ended: a moment, if it is in a circle.
    pub(super) lag: Span,
    pub(super) optimised: bool,
    /// Whether it only gathers all events of a window that pass a filter.
    pub(super) gathers: bool,
    /// For each type, the variables that take it, and where its events keep the key.
    pub(super) vars_of_type: Vec<Vars>,
    key_slots: Vec<Option<Vec<usize>>>,
}

/// Tasks that do not wait for each other.
#[derive(Debug, Default)]
pub(super) struct Stage {
    pub(super) tasks: Vec<TaskId>,
    /// For each type, the tasks that listen to it, grouped by their gates, so that a closed gate is tried once.
    pub(super) listeners: Vec<Vec<(Vec<ContextId>, Vec<TaskId>)>>,
    /// Whether changes to contexts take effect after it. They do not in the middle of a circle.
    pub(super) commits: bool,
}

#[derive(Debug)]
pub(crate) struct Schedule {
    pub(super) tasks: Vec<Task>,
    pub(super) stages: Vec<Stage>,
    /// For each type, the longest that a survey looks back, and whether any rule hears of it at all.
    pub(super) surveyed: Vec<Option<Span>>,
    pub(super) heard: Vec<bool>,
    pub(super) optimised: bool,
}

impl Schedule {
    pub(crate) fn new(plan: &Plan, optimised: bool) -> Self {
        let needs: Vec<Needs> = plan.rules.iter().map(Needs::of).collect();
        let (depths, circular) = depths(plan, &needs);
        let mut by_depth: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
        (0..plan.rules.len()).for_each(|rule| by_depth.entry(depths[rule]).or_default().push(rule));

        let (mut tasks, mut stages) = (Vec::<Task>::new(), Vec::new());
        for (&(level, step), rules) in &by_depth {
            let first = tasks.len();
            for &rule in rules {
                match tasks[first..].iter_mut().find(|task| task.can_share(plan, rule)) {
                    Some(task) => task.add(plan, rule),
                    None => tasks.push(Task::new(
                        plan,
                        rule,
                        (tasks.len(), stages.len()),
                        circular[rule],
                        optimised,
                    )),
                }
            }
            let listeners = (0..plan.types.len()).map(|kind| {
                let mut by_gate: BTreeMap<Vec<ContextId>, Vec<TaskId>> = BTreeMap::new();
                for task in tasks[first..].iter().filter(|task| task.listens_to(plan, kind)) {
                    by_gate.entry(task.gate.clone()).or_default().push(task.id);
                }
                by_gate.into_iter().collect()
            });
            let commits = by_depth.range((level, step + 1)..(level + 1, 0)).next().is_none();
            stages.push(Stage {
                tasks: (first..tasks.len()).collect(),
                listeners: listeners.collect(),
                commits,
            });
        }

        let longest = |kind| {
            needs
                .iter()
                .flat_map(|needs| &needs.surveys)
                .filter(|(of, _)| *of == kind)
                .map(|&(_, within)| within)
                .max()
        };
        let surveyed: Vec<_> = (0..plan.types.len()).map(longest).collect();
        let is_heard = |kind: TypeId| {
            surveyed[kind].is_some() || stages.iter().any(|stage: &Stage| !stage.listeners[kind].is_empty())
        };
        Self { heard: (0..plan.types.len()).map(is_heard).collect(), tasks, stages, surveyed, optimised }
    }
}

impl Task {
    fn new(plan: &Plan, rule: usize, (id, stage): (TaskId, usize), circular: bool, optimised: bool) -> Self {
        let Rule { pattern, contexts, .. } = &plan.rules[rule];
        let mut vars_of_type = vec![0; plan.types.len()];
        for (var, variable) in (0..).zip(&pattern.variables) {
            vars_of_type[variable.kind] |= bit(var);
        }
        let automaton = Automaton::new(pattern);
        let only_filters = automaton.checks.iter().all(|check| check.moment == Moment::OnArrival);
        let takes_all = matches!(pattern.variables.as_slice(), [only] if only.max == u32::MAX);
        let window = pattern.window;
        let by_time_or_count = window.time.is_none() || window.count.is_none();
        Self {
            id,
            stage,
            rules: vec![rule],
            gate: contexts.clone(),
            selection: pattern.selection,
            horizon: pattern
                .variables
                .iter()
                .filter_map(|variable| plan.types[variable.kind].revisable)
                .max(),
            lag: Span::from_millis(circular.into()),
            optimised,
            gathers: optimised
                && pattern.longest
                && window.tumbling
                && by_time_or_count
                && takes_all
                && only_filters,
            vars_of_type,
            key_slots: plan
                .types
                .iter()
                .map(|kind| pattern.per.iter().map(|name| kind.slot(name)).collect())
                .collect(),
            automaton,
        }
    }

    /// Whether a rule can take its matches from this task. It can if one partial match never affects another,
    /// and nothing from before a match's first event does, since the rule may not have been running then.
    fn can_share(&self, plan: &Plan, rule: usize) -> bool {
        let (own, other) = (&plan.rules[self.rules[0]], &plan.rules[rule]);
        let pattern = &own.pattern;
        let stands_alone = pattern.uses.is_none() && !pattern.longest && pattern.window.count.is_none();
        // A `not` looks back unless every match begins with a variable that precedes it.
        let looks_back =
            self.automaton.negations.iter().any(|negation| self.automaton.initial & !negation.after != 0);
        self.optimised
            && self.horizon.is_none()
            && self.rules.len() < Audience::BITS as usize
            && (pattern, own.floor, own.confidence) == (&other.pattern, other.floor, other.confidence)
            && ((stands_alone && !looks_back)
                || self.rules.iter().all(|&own| plan.rules[own].contexts == other.contexts))
    }

    fn add(&mut self, plan: &Plan, rule: usize) {
        let contexts = &plan.rules[rule].contexts;
        self.rules.push(rule);
        if contexts.is_empty() {
            self.gate.clear();
        } else if !self.gate.is_empty() {
            self.gate.extend(contexts);
            self.gate.sort_unstable();
            self.gate.dedup();
        }
    }

    fn listens_to(&self, plan: &Plan, kind: TypeId) -> bool {
        self.vars_of_type[kind] != 0
            || match self.selection {
                Selection::Strict => plan.types[kind].declared,
                Selection::Contiguous => plan.types[kind].declared && self.key_slots[kind].is_some(),
                Selection::Next | Selection::Any => false,
            }
    }

    pub(super) fn key_of(&self, event: &Event) -> Option<Key> {
        Key::new(self.key_slots[event.kind].as_ref()?.iter().map(|&slot| &event.values[slot]))
    }

    /// Those of its rules that are running for this key.
    pub(super) fn audience(&self, key: &Key, world: &World<'_>) -> Audience {
        let plan = &world.program.plan;
        let runs = |rule: &Rule| {
            let holds = |&context: &ContextId| {
                world
                    .contexts
                    .get(
                        &plan.contexts,
                        context,
                        &key.narrowed(&rule.pattern.per, &plan.contexts[context].per),
                    )
                    .holds
            };
            rule.contexts.is_empty() || rule.contexts.iter().any(holds)
        };
        self.rules
            .iter()
            .enumerate()
            .fold(0, |audience, (index, &rule)| audience | Audience::from(runs(&plan.rules[rule])) << index)
    }

    /// Feeds an event to a stream, or lets it interrupt one if it is of a type that the pattern does not name.
    pub(super) fn show(
        &self,
        stream: &mut Stream,
        fact: &Arc<Fact>,
        audience: Audience,
        work: &mut Work<'_>,
    ) {
        if self.vars_of_type[fact.event.kind] == 0 {
            stream.tick(fact.event.time, work);
            stream.interrupt();
        } else {
            stream.feed(fact, audience, work);
        }
    }

    /// Whether the matches can depend on this event.
    pub(super) fn matters(&self, fact: &Fact, work: &Work<'_>) -> bool {
        let only_if_suited = self.selection != Selection::Contiguous && work.pattern().window.count.is_none();
        !(self.optimised && only_if_suited) || work.suits(&fact.event).0 != 0
    }
}
