//! All partial matches that begin with one event.
//!
//! They share one window, so they expire together, and they share their beginnings, so they are kept as a tree.
//! A *run* is a node of that tree with the steps that may still extend it. The selection policies differ only
//! in how that set shrinks when an event comes by: `any` leaves it, `next` takes out the step that the event
//! went to, and the contiguous ones empty it.

use std::sync::Arc;

use roundtable_ontology::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::LIKELY;
use super::fact::{Audience, Fact};
use super::planner::{Check, StepId, Steps, Task, bit, each, progress};
use super::work::{Fit, Work};
use crate::Event;
use crate::plan::{Selection, Var};

/// How many emptied attempts a matcher keeps for their allocations, and how many nodes each may have room for.
const SPARE_ATTEMPTS: usize = 32;
const SPARE_NODES: usize = 64;

/// An event, and how many of its key's came before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Seen {
    pub(super) fact: Arc<Fact>,
    pub(super) position: u64,
}

/// An event that has just come.
#[derive(Clone, Copy)]
pub(super) struct Offer<'a> {
    pub(super) fact: &'a Arc<Fact>,
    pub(super) position: u64,
    pub(super) fit: &'a Fit,
}

/// The events of a match or partial match, first to last.
pub(super) type Path<'a> = [(Var, &'a Seen)];
/// Room for one or more of them, end to end.
pub(super) type Paths<'a> = SmallVec<[(Var, &'a Seen); 16]>;
pub(super) type NodeId = u32;
/// Nodes at which a match is complete, and the rules for which it is.
pub(super) type Complete = SmallVec<[(NodeId, Audience); 8]>;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Node {
    parent: Option<NodeId>,
    #[serde(rename = "var")]
    step: StepId,
    seen: Seen,
    length: u32,
    /// The product over the conditions checked so far.
    chance: f64,
    /// The lowest probability of an event so far, which P(antecedents) cannot exceed.
    weakest: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    node: NodeId,
    open: Steps,
    /// How many events each step has. In an ordered pattern only the last that has any matters, and is kept.
    counts: SmallVec<[u32; 4]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Attempt {
    /// Its window ends before this time, and before this position.
    pub(super) until: Timestamp,
    pub(super) until_position: u64,
    /// The rules whose contexts have held since its first event.
    pub(super) audience: Audience,
    /// Whether it has led to a match, and the rules for which it has not even so.
    matched: bool,
    #[serde(default)]
    passed_over: Audience,
    /// Complete matches that must see the window out.
    pub(super) waiting: Vec<NodeId>,
    nodes: Vec<Node>,
    runs: Vec<Run>,
}

/// The allocations of attempts that are over.
#[derive(Clone, Debug, Default)]
pub(super) struct Spares(Vec<(Vec<Node>, Vec<Run>)>);

impl Attempt {
    /// The attempt that begins with this event. Matches that it completes alone go to `complete`.
    pub(super) fn begin(
        offer: Offer<'_>,
        (until, until_position): (Timestamp, u64),
        audience: Audience,
        complete: &mut Complete,
        work: &mut Work<'_>,
    ) -> Self {
        let (waiting, (nodes, runs)) = (Vec::new(), work.spares.0.pop().unwrap_or_default());
        let mut attempt =
            Self { until, until_position, audience, matched: false, passed_over: 0, waiting, nodes, runs };
        for step in each(work.task.initial & offer.fit.steps) {
            attempt.extend(None, step, offer, offer.fit.chance(step), complete, work);
        }
        attempt
    }

    /// Empties it, and leaves its allocations to a later one.
    pub(super) fn retire(&mut self, spares: &mut Spares) {
        self.nodes.clear();
        self.runs.clear();
        if spares.0.len() < SPARE_ATTEMPTS && (1..=SPARE_NODES).contains(&self.nodes.capacity()) {
            spares.0.push((std::mem::take(&mut self.nodes), std::mem::take(&mut self.runs)));
        }
    }

    pub(super) fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Whether nothing more can come of it.
    pub(super) fn is_spent(&self) -> bool {
        (self.runs.is_empty() && self.waiting.is_empty()) || self.audience == 0
    }

    pub(super) fn first_position(&self) -> u64 {
        self.nodes.first().map_or(0, |node| node.seen.position)
    }

    /// Whether it is one unbranched run up to the event at this position, with nothing in doubt.
    pub(super) fn is_sure_of(&self, position: u64) -> bool {
        self.nodes.last().is_some_and(|node| {
            node.seen.position == position
                && node.length as usize == self.nodes.len()
                && node.chance * node.weakest == 1.0
        })
    }

    /// The rules for which it has led to no match.
    pub(super) fn unmatched(&self) -> Audience {
        self.audience & if self.matched { self.passed_over } else { Audience::MAX }
    }

    pub(super) fn note_matched(&mut self, audience: Audience) {
        (self.passed_over, self.matched) = (self.unmatched() & !audience, true);
    }

    /// Ends all runs, as an event does that comes between contiguous ones.
    pub(super) fn interrupt(&mut self) {
        self.runs.clear();
    }

    /// Lets every run take the event. The matches that this completes, and that need not wait, go to `complete`.
    pub(super) fn offer(&mut self, offer: Offer<'_>, complete: &mut Complete, work: &mut Work<'_>) {
        let (selection, mut any_closed) = (work.task.selection, false);
        for run in 0..self.runs.len() {
            let mut open = self.runs[run].open;
            for step in each(open & offer.fit.steps) {
                let chance =
                    offer.fit.chance(step) * self.joins(self.runs[run].node, step, &offer.fact.event, work);
                if selection == Selection::Next && chance >= LIKELY {
                    open &= !bit(step);
                }
                if chance > 0.0 {
                    self.extend(Some(run), step, offer, chance, complete, work);
                }
            }
            if matches!(selection, Selection::Strict | Selection::Contiguous) {
                open = 0;
            }
            (self.runs[run].open, any_closed) = (open, any_closed || open == 0);
        }
        if any_closed {
            self.runs.retain(|run| run.open != 0);
        }
    }

    /// The chance that the event, in this step, meets the conditions that tie it to the events up to `last`.
    #[inline]
    fn joins(&self, last: NodeId, step: StepId, event: &Event, work: &Work<'_>) -> f64 {
        let (task, mut chance) = (work.task, 1.0);
        let place = &task.steps[usize::from(step)].place;
        let event_of =
            |var| self.back_from(last).find(|node| node.var(task) == var).map(|node| &node.seen.fact.event);
        for check in &place.joins {
            let odds = check.odds((place.var, event), event_of);
            if chance == 0.0 || odds.is_some_and(|odds| odds.high < task.hopeless) {
                return 0.0;
            }
            let exactly = || self.holds_exactly(check, last, (place.var, event), work);
            chance *= odds.and_then(|odds| odds.exact()).unwrap_or_else(exactly);
        }
        chance
    }

    #[inline(never)]
    fn holds_exactly(
        &self,
        check: &Check,
        last: NodeId,
        (var, event): (Var, &Event),
        work: &Work<'_>,
    ) -> f64 {
        let mut path = Paths::new();
        self.trace(last, work.task, &mut path);
        work.scope(&events(&path)).holds_with(check, var, event)
    }

    /// Adds a child to a run, or a root.
    fn extend(
        &mut self,
        run: Option<usize>,
        step: StepId,
        offer: Offer<'_>,
        chance: f64,
        complete: &mut Complete,
        work: &mut Work<'_>,
    ) {
        let (task, run) = (work.task, run.map(|run| &self.runs[run]));
        let parent = run.map(|run| &self.nodes[run.node as usize]);
        let (length, before, weakest) = parent.map_or((0, 1.0, 1.0), |it| (it.length, it.chance, it.weakest));
        let (chance, weakest) = (before * chance, weakest.min(offer.fact.event.probability));
        let confidence = if task.optimised { task.confidence } else { 1.0 };
        if !work.may_reach_floor(chance * weakest * confidence) || !work.take_room() {
            return;
        }

        let (counts, open, completes) = if task.is_ordered {
            let repeated = run.filter(|_| parent.is_some_and(|parent| parent.step == step));
            let count =
                1 + repeated.and_then(|run| run.counts.iter().rfind(|&&count| count > 0)).unwrap_or(&0);
            let (open, completes) = task.steps[usize::from(step)].after(step, count);
            (SmallVec::from_buf_and_len([count, 0, 0, 0], 1), open, completes)
        } else {
            let mut counts = run.map_or_else(|| smallvec![0; task.steps.len()], |run| run.counts.clone());
            counts[usize::from(step)] += 1;
            let branch = &task.branches[0];
            let progress = progress(&work.world.program.plan.rules[branch.rule].pattern, &counts);
            (counts, progress.open, if progress.complete { branch.audience } else { 0 })
        };

        let (node, parent) = (self.nodes.len() as NodeId, run.map(|run| run.node));
        let seen = Seen { fact: Arc::clone(offer.fact), position: offer.position };
        self.nodes.push(Node { parent, step, seen, length: length + 1, chance, weakest });
        if open != 0 {
            self.runs.push(Run { node, open, counts });
        }
        if completes != 0 && task.may_wait && self.waits(node, task) {
            self.waiting.push(node);
        } else if completes != 0 {
            complete.push((node, completes));
        }
    }

    /// A pattern that may wait is alone in its task, so its steps are its variables.
    fn waits(&self, last: NodeId, task: &Task) -> bool {
        let bound = || self.back_from(last).fold(0, |bound, node| bound | bit(node.step));
        task.longest || task.branches[0].automaton.waits(bound())
    }

    fn back_from(&self, last: NodeId) -> impl Iterator<Item = &Node> {
        let mut next = Some(last);
        std::iter::from_fn(move || {
            let node = &self.nodes[next? as usize];
            next = node.parent;
            Some(node)
        })
    }

    /// Appends the path that ends at a node.
    pub(super) fn trace<'a>(&'a self, last: NodeId, task: &Task, paths: &mut Paths<'a>) {
        let (start, end) = (paths.len(), &self.nodes[last as usize]);
        paths.resize(start + end.length as usize, (0, &end.seen));
        for (place, node) in paths[start..].iter_mut().rev().zip(self.back_from(last)) {
            *place = (node.var(task), &node.seen);
        }
    }

    pub(super) fn length(&self, node: NodeId) -> u32 {
        self.nodes[node as usize].length
    }

    /// The product over the conditions checked on the way to a node.
    pub(super) fn chance(&self, node: NodeId) -> f64 {
        self.nodes[node as usize].chance
    }

    /// The end of the longest partial match that could still have gone on to one of these steps.
    pub(super) fn furthest(&self, steps: Steps) -> Option<NodeId> {
        let runs = self.runs.iter().filter(|run| run.open & steps != 0);
        runs.map(|run| run.node).max_by_key(|&node| self.length(node))
    }
}

impl Node {
    fn var(&self, task: &Task) -> Var {
        task.steps[usize::from(self.step)].place.var
    }
}

pub(super) fn events<'a>(path: &Path<'a>) -> SmallVec<[(Var, &'a Event); 8]> {
    path.iter().map(|&(var, seen)| (var, &seen.fact.event)).collect()
}
