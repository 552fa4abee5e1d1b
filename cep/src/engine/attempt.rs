//! All partial matches that begin with one event.
//!
//! They share one window, so they expire together, and they share their beginnings, so they are kept as a tree.
//! A *run* is a node of that tree with the variables that may still extend it. The selection policies differ only
//! in how that set shrinks when an event comes by: `any` leaves it, `next` takes out the variable that the event
//! went to, and the contiguous ones empty it.

use std::sync::Arc;

use roundtable_ontology::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::LIKELY;
use super::automaton::{Moment, bit, each, progress};
use super::fact::{Audience, Fact};
use super::stream::Work;
use crate::Event;
use crate::plan::{Selection, Var, Vars};

/// An event, and how many of its key's came before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Seen {
    pub(super) fact: Arc<Fact>,
    pub(super) position: u64,
}

/// An event with the variables that it suits, and for each the chance that it meets the conditions on it alone.
pub(super) struct Offer {
    pub(super) seen: Seen,
    pub(super) suits: Vars,
    pub(super) chances: SmallVec<[f64; 8]>,
}

/// The events of a match or partial match, first to last.
pub(super) type Path<'a> = SmallVec<[(Var, &'a Seen); 8]>;
pub(super) type NodeId = u32;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Node {
    parent: Option<NodeId>,
    var: Var,
    seen: Seen,
    length: u32,
    /// The product over the conditions checked so far.
    chance: f64,
    /// The lowest probability of an event so far, which P(antecedents) cannot exceed.
    weakest: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    node: Option<NodeId>,
    open: Vars,
    counts: SmallVec<[u32; 4]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Attempt {
    /// Its window ends before this time, and before this position.
    pub(super) until: Timestamp,
    pub(super) until_position: u64,
    /// The rules whose contexts have held since its first event.
    pub(super) audience: Audience,
    pub(super) matched: bool,
    /// Complete matches that must see the window out.
    pub(super) waiting: Vec<NodeId>,
    nodes: Vec<Node>,
    runs: Vec<Run>,
}

impl Attempt {
    /// An attempt with one empty run, which the first event must be offered to.
    pub(super) fn new(
        (until, until_position): (Timestamp, u64),
        audience: Audience,
        work: &Work<'_>,
    ) -> Self {
        let counts = smallvec![0; work.pattern().variables.len()];
        let runs = vec![Run { node: None, open: work.automaton().initial, counts }];
        Self { until, until_position, audience, matched: false, waiting: Vec::new(), nodes: Vec::new(), runs }
    }

    pub(super) fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Whether nothing more can come of it.
    pub(super) fn is_spent(&self) -> bool {
        self.runs.is_empty() && self.waiting.is_empty()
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

    /// Ends all runs, as an event does that comes between contiguous ones.
    pub(super) fn interrupt(&mut self) {
        self.runs.clear();
    }

    /// Lets every run take the event, and returns the matches that this completes and that need not wait.
    pub(super) fn offer(&mut self, offer: &Offer, work: &mut Work<'_>) -> SmallVec<[NodeId; 4]> {
        let (selection, mut complete) = (work.pattern().selection, SmallVec::new());
        for run in 0..self.runs.len() {
            for var in each(self.runs[run].open & offer.suits) {
                let chance =
                    offer.chances[usize::from(var)] * self.joins(run, var, &offer.seen.fact.event, work);
                if selection == Selection::Next && chance >= LIKELY {
                    self.runs[run].open &= !bit(var);
                }
                complete.extend(self.extend(run, var, &offer.seen, chance, work));
            }
            if self.runs[run].node.is_none() || matches!(selection, Selection::Strict | Selection::Contiguous)
            {
                self.runs[run].open = 0;
            }
        }
        self.runs.retain(|run| run.open != 0);
        complete
    }

    /// The chance that the event, as `var`, meets the conditions that tie it to the run's events.
    fn joins(&self, run: usize, var: Var, event: &Event, work: &Work<'_>) -> f64 {
        let mut due =
            work.conditions(Moment::OnJoining).filter(|(_, check)| check.vars & bit(var) != 0).peekable();
        if due.peek().is_none() {
            return 1.0;
        }
        let path = self.runs[run].node.map(|node| self.path(node)).unwrap_or_default();
        let matched = events(&path);
        let mut scope = work.scope(&matched);
        due.fold(
            1.0,
            |chance, (expr, check)| {
                if chance > 0.0 { chance * scope.holds_with(expr, check, var, event) } else { 0.0 }
            },
        )
    }

    /// Adds the run's child, and returns it if it is a match that need not wait.
    fn extend(
        &mut self,
        run: usize,
        var: Var,
        seen: &Seen,
        chance: f64,
        work: &mut Work<'_>,
    ) -> Option<NodeId> {
        let parent = self.runs[run].node;
        let (length, before, weakest) = parent
            .map(|parent| &self.nodes[parent as usize])
            .map_or((0, 1.0, 1.0), |node| (node.length, node.chance, node.weakest));
        let (chance, weakest) = (before * chance, weakest.min(seen.fact.event.probability));
        if !work.may_reach_floor(chance * weakest) || !work.take_room() {
            return None;
        }
        let node = self.nodes.len() as NodeId;
        self.nodes.push(Node { parent, var, seen: seen.clone(), length: length + 1, chance, weakest });

        let mut counts = self.runs[run].counts.clone();
        counts[usize::from(var)] += 1;
        let progress = progress(work.pattern(), &counts);
        self.runs.extend((progress.open != 0).then_some(Run {
            node: Some(node),
            open: progress.open,
            counts,
        }));
        if progress.complete && (work.pattern().longest || work.automaton().waits(progress.bound)) {
            self.waiting.push(node);
            return None;
        }
        progress.complete.then_some(node)
    }

    pub(super) fn path(&self, last: NodeId) -> Path<'_> {
        let nodes = std::iter::successors(Some(&self.nodes[last as usize]), |node| {
            Some(&self.nodes[node.parent? as usize])
        });
        let mut path: Path<'_> = nodes.map(|node| (node.var, &node.seen)).collect();
        path.reverse();
        path
    }

    pub(super) fn length(&self, node: NodeId) -> u32 {
        self.nodes[node as usize].length
    }

    /// The product over the conditions checked on the way to a node.
    pub(super) fn chance(&self, node: NodeId) -> f64 {
        self.nodes[node as usize].chance
    }

    /// The longest partial match that could still have gone on.
    pub(super) fn furthest(&self) -> Option<Path<'_>> {
        self.runs
            .iter()
            .filter_map(|run| run.node)
            .max_by_key(|&node| self.length(node))
            .map(|node| self.path(node))
    }
}

pub(super) fn events<'a>(path: &[(Var, &'a Seen)]) -> SmallVec<[(Var, &'a Event); 8]> {
    path.iter().map(|&(var, seen)| (var, &seen.fact.event)).collect()
}
