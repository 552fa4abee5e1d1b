//! What one matcher does.

use roundtable_ontology::{Name, Span};

use super::condition::Moment;
use super::filters::Filters;
use super::sharing::Group;
use super::steps::{Branch, Step, Steps};
use super::{bit, each};
use crate::Event;
use crate::engine::LIKELY;
use crate::engine::eval::World;
use crate::engine::fact::Audience;
use crate::engine::key::Key;
use crate::event::TypeId;
use crate::plan::{ContextId, Pattern, Plan, Rule, Selection, Window};

/// A position in [`Schedule::tasks`](super::Schedule::tasks).
pub(in crate::engine) type TaskId = usize;

/// Why a matcher works on each event as it comes, and does not wait for the rarest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Eager {
    Unoptimised,
    /// A revision may fill a gap in the past.
    Revisable,
    /// Events that are in no match still break a run, or fill a window.
    Contiguous,
    Counted,
    /// A window with no limit in time closes, when the input ends, at the last time stamp that any rule had.
    CountedElsewhere,
    /// A match needs only one variable, or several that take the same events.
    NoneRarer,
}

/// Some patterns that begin alike, and the rules that they are matched for.
#[derive(Debug)]
pub(in crate::engine) struct Task {
    pub(in crate::engine) id: TaskId,
    pub(in crate::engine) stage: usize,
    /// In the order of their bits in an [`Audience`].
    pub(in crate::engine) rules: Vec<usize>,
    pub(in crate::engine) branches: Vec<Branch>,
    pub(in crate::engine) steps: Vec<Step>,
    /// The steps that may take a match's first event, those that may take a later one, and the negated ones.
    pub(in crate::engine) initial: Steps,
    pub(in crate::engine) later: Steps,
    pub(in crate::engine) negated: Steps,
    /// The steps that have filters.
    pub(in crate::engine) filtered: Steps,
    /// For each type, the steps that take it.
    pub(in crate::engine) steps_of_type: Vec<Steps>,

    /// These are the same in all its rules.
    pub(in crate::engine) per: Vec<Name>,
    pub(in crate::engine) window: Window,
    pub(in crate::engine) selection: Selection,
    pub(in crate::engine) longest: bool,
    pub(in crate::engine) uses: Option<u32>,
    pub(in crate::engine) floor: f64,
    pub(in crate::engine) confidence: f64,

    /// How long its events may be revised, if any may.
    pub(in crate::engine) horizon: Option<Span>,
    /// How long after a time stamp it notices that its contexts have ended: a moment, if it is in a circle.
    pub(in crate::engine) lag: Span,
    pub(in crate::engine) optimised: bool,
    /// Whether the last step alone says what may follow.
    pub(in crate::engine) is_ordered: bool,
    /// Whether a match may have to see its window out.
    pub(in crate::engine) may_wait: bool,
    /// Whether it only gathers all events of a window that pass a filter.
    pub(in crate::engine) gathers: bool,
    /// Whether an event that no step takes might as well not have come.
    pub(in crate::engine) skips: bool,
    /// A condition whose chance is below this might as well be false.
    pub(in crate::engine) hopeless: f64,

    pub(super) eager: Option<Eager>,
    /// The contexts of all its rules; none if one of them always runs.
    pub(super) gate: Vec<ContextId>,
    /// All its rules, if they are in the same contexts.
    unanimous: Option<Audience>,
    /// For each type, where its events keep the key.
    pub(super) key_slots: Vec<Option<Vec<usize>>>,
}

impl Task {
    pub(super) fn new(
        plan: &Plan,
        Group { rules, branches, tree }: Group,
        (id, stage, is_circular): (TaskId, usize, bool),
        filters: &mut Filters,
        optimised: bool,
    ) -> Self {
        let Rule { pattern, floor, confidence, contexts, .. } = &plan.rules[rules[0]];
        let steps = tree.into_steps(&branches, plan, filters, optimised);
        let (mut steps_of_type, mut later, mut filtered) = (vec![0; plan.types.len()], 0, 0);
        for (id, step) in (0..).zip(&steps) {
            steps_of_type[step.place.kind] |= bit(id);
            filtered |= if step.filters.is_empty() { 0 } else { bit(id) };
            later |= step.next | if step.place.max > 1 { bit(id) } else { 0 };
        }
        let pooled =
            |vars: fn(&Branch) -> u32| branches.iter().fold(0, |all, it| all | it.steps_of(vars(it)));

        let (window, automaton, horizon) = (pattern.window, &branches[0].automaton, horizon(pattern, plan));
        let only_filters = automaton.checks.iter().all(|check| check.moment == Moment::OnArrival);
        let takes_all = matches!(&steps[..], [only] if only.place.max == u32::MAX);
        let is_cut_one_way = window.tumbling && (window.time.is_none() || window.count.is_none());
        let positional = if optimised { positional(pattern, plan) } else { Some(Eager::Unoptimised) };
        let none_rarer = !branches.iter().any(|branch| has_rarer(branch, &steps));
        let is_unanimous = rules.iter().all(|&rule| plan.rules[rule].contexts == *contexts);
        Self {
            id,
            stage,
            initial: pooled(|branch| branch.automaton.initial),
            later,
            filtered,
            negated: pooled(|branch| branch.automaton.negated),
            steps_of_type,
            per: pattern.per.clone(),
            window,
            selection: pattern.selection,
            longest: pattern.longest,
            uses: pattern.uses,
            floor: *floor,
            confidence: *confidence,
            horizon,
            lag: Span::from_millis(is_circular.into()),
            optimised,
            is_ordered: automaton.is_ordered,
            may_wait: pattern.longest || automaton.may_wait(),
            gathers: optimised && pattern.longest && is_cut_one_way && takes_all && only_filters,
            skips: positional.is_none(),
            // `select next` must still know which events were likely to fit, and a revision which may matter.
            hopeless: if optimised && horizon.is_none() {
                (floor / confidence).min(LIKELY) * (1.0 - 1e-6)
            } else {
                0.0
            },
            eager: none_rarer.then_some(Eager::NoneRarer).or(positional),
            gate: gate(&rules, plan),
            unanimous: is_unanimous.then(|| branches.iter().fold(0, |all, branch| all | branch.audience)),
            key_slots: (plan.types.iter())
                .map(|kind| pattern.per.iter().map(|name| kind.slot(name)).collect())
                .collect(),
            rules,
            branches,
            steps,
        }
    }

    /// The window for which it may set events aside until a match is possible, if it may.
    pub(in crate::engine) fn patience(&self) -> Option<Span> {
        self.window.time.filter(|_| self.eager.is_none())
    }

    pub(super) fn listens_to(&self, plan: &Plan, kind: TypeId) -> bool {
        self.steps_of_type[kind] != 0
            || match self.selection {
                Selection::Strict => plan.types[kind].declared,
                Selection::Contiguous => plan.types[kind].declared && self.key_slots[kind].is_some(),
                Selection::Next | Selection::Any => false,
            }
    }

    pub(in crate::engine) fn key_of(&self, event: &Event) -> Option<Key> {
        Key::of(event, self.key_slots[event.kind].as_ref()?)
    }

    /// Those of its rules that are running for this key.
    pub(in crate::engine) fn audience(&self, key: &Key, world: &World<'_>) -> Audience {
        let runs = |&rule: &usize| world.admits(&world.program.plan.rules[rule].contexts, key, &self.per);
        (0..)
            .zip(&self.rules)
            .fold(0, |audience, (index, rule)| audience | Audience::from(runs(rule)) << index)
    }

    /// The same, for a key that is known to have passed its gate.
    pub(in crate::engine) fn admitted(&self, key: &Key, world: &World<'_>) -> Audience {
        self.unanimous.unwrap_or_else(|| self.audience(key, world))
    }
}

pub(super) fn horizon(pattern: &Pattern, plan: &Plan) -> Option<Span> {
    pattern.variables.iter().filter_map(|variable| plan.types[variable.kind].revisable).max()
}

/// Why an event that is in none of the pattern's matches may still change the output, if it may.
pub(super) fn positional(pattern: &Pattern, plan: &Plan) -> Option<Eager> {
    if horizon(pattern, plan).is_some() {
        Some(Eager::Revisable)
    } else if matches!(pattern.selection, Selection::Strict | Selection::Contiguous) {
        Some(Eager::Contiguous)
    } else if pattern.window.count.is_some() {
        Some(Eager::Counted)
    } else {
        (pattern.window.time.is_some() && plan.ends_by_count).then_some(Eager::CountedElsewhere)
    }
}

/// Whether its matches need two variables that take different events.
pub(super) fn has_rarer(branch: &Branch, steps: &[Step]) -> bool {
    let mut takes = each(branch.steps_of(branch.automaton.required))
        .map(|step| &steps[usize::from(step)])
        .map(|step| (step.place.kind, &step.filters));
    takes.next().is_some_and(|first| takes.any(|other| other != first))
}

fn gate(rules: &[usize], plan: &Plan) -> Vec<ContextId> {
    let contexts = rules.iter().map(|&rule| &plan.rules[rule].contexts);
    if contexts.clone().any(Vec::is_empty) {
        return Vec::new();
    }
    let mut gate: Vec<_> = contexts.flatten().copied().collect();
    // One rule's are left as written, for `explain`.
    if rules.len() > 1 {
        gate.sort_unstable();
        gate.dedup();
    }
    gate
}
