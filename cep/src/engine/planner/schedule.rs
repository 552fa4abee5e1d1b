//! The order in which rules run within a time stamp, and who hears of which event.
//!
//! A rule waits for the rules that emit its events or change its contexts. Rules that wait for each other in a
//! circle run together, and what they do to contexts takes effect when all of them are done.

use std::collections::BTreeMap;

use roundtable_ontology::{Name, Span};

use super::dependencies::{Needs, depths};
use super::filters::Filters;
use super::sharing::groups;
use super::task::{Task, TaskId};
use crate::event::TypeId;
use crate::plan::{ContextId, Plan, Selection};

/// How much is shared. It decides which matchers there are, so a restored engine keeps that of its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Effort {
    /// No optimisation at all.
    None,
    /// All but the sharing of beginnings.
    WholePatterns,
    Full,
}

/// The tasks of a stage that hear of one type under the same key and in the same contexts, so that the key is read
/// and the contexts are looked up once for all.
#[derive(Debug)]
pub(in crate::engine) struct Listeners {
    pub(in crate::engine) gate: Vec<ContextId>,
    pub(in crate::engine) per: Vec<Name>,
    /// Where the type keeps the key, if it has it.
    pub(in crate::engine) key_slots: Option<Vec<usize>>,
    pub(in crate::engine) tasks: Vec<TaskId>,
    /// Whether one of them cares about events of keys for which it is suspended.
    pub(in crate::engine) overhears: bool,
}

/// Tasks that do not wait for each other.
#[derive(Debug, Default)]
pub(in crate::engine) struct Stage {
    pub(in crate::engine) tasks: Vec<TaskId>,
    /// For each type.
    pub(in crate::engine) listeners: Vec<Vec<Listeners>>,
    /// Whether changes to contexts take effect after it. They do not in the middle of a circle.
    pub(in crate::engine) commits: bool,
}

#[derive(Debug)]
pub(crate) struct Schedule {
    pub(in crate::engine) tasks: Vec<Task>,
    pub(in crate::engine) stages: Vec<Stage>,
    pub(in crate::engine) filters: Filters,
    /// For each type, the longest that a survey looks back, and whether any rule hears of it at all.
    pub(in crate::engine) surveyed: Vec<Option<Span>>,
    pub(in crate::engine) heard: Vec<bool>,
    pub(in crate::engine) has_surveys: bool,
    pub(in crate::engine) effort: Effort,
}

impl Schedule {
    pub(crate) fn new(plan: &Plan, effort: Effort) -> Self {
        let needs: Vec<Needs> = plan.rules.iter().map(Needs::of).collect();
        let (depths, circular) = depths(plan, &needs);
        let mut by_depth: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
        (0..plan.rules.len()).for_each(|rule| by_depth.entry(depths[rule]).or_default().push(rule));

        let (mut tasks, mut stages, mut filters) = (Vec::new(), Vec::new(), Filters::default());
        for (&(level, step), rules) in &by_depth {
            let first = tasks.len();
            for group in groups(plan, rules, effort) {
                let place = (tasks.len(), stages.len(), circular[group.rules[0]]);
                tasks.push(Task::new(plan, group, place, &mut filters, effort > Effort::None));
            }
            stages.push(Stage {
                tasks: (first..tasks.len()).collect(),
                listeners: (0..plan.types.len()).map(|kind| listeners(&tasks[first..], kind, plan)).collect(),
                commits: by_depth.range((level, step + 1)..(level + 1, 0)).next().is_none(),
            });
        }

        let surveys = || needs.iter().flat_map(|needs| &needs.surveys);
        let longest = |kind| surveys().filter(|(of, _)| *of == kind).map(|&(_, within)| within).max();
        let surveyed: Vec<_> = (0..plan.types.len()).map(longest).collect();
        let is_heard = |kind: TypeId| {
            surveyed[kind].is_some() || stages.iter().any(|stage: &Stage| !stage.listeners[kind].is_empty())
        };
        let (heard, has_surveys) =
            ((0..plan.types.len()).map(is_heard).collect(), surveys().next().is_some());
        Self { tasks, stages, filters, surveyed, heard, has_surveys, effort }
    }
}

fn listeners(tasks: &[Task], kind: TypeId, plan: &Plan) -> Vec<Listeners> {
    let mut alike = BTreeMap::new();
    for task in tasks.iter().filter(|task| task.listens_to(plan, kind)) {
        let listeners = alike.entry((&task.gate, &task.per)).or_insert_with(|| Listeners {
            gate: task.gate.clone(),
            per: task.per.clone(),
            key_slots: task.key_slots[kind].clone(),
            tasks: Vec::new(),
            overhears: false,
        });
        listeners.tasks.push(task.id);
        listeners.overhears |= task.selection == Selection::Strict || task.horizon.is_some();
    }
    alike.into_values().collect()
}
