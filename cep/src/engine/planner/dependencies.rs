//! Which rules wait for which: for the events that they emit, and for the contexts that they change.

use roundtable_ontology::Span;

use crate::event::TypeId;
use crate::plan::{ContextId, Expr, Plan, Rule};

/// What a rule reads.
pub(super) struct Needs {
    types: Vec<TypeId>,
    contexts: Vec<ContextId>,
    pub(super) surveys: Vec<(TypeId, Span)>,
}

impl Needs {
    pub(super) fn of(rule: &Rule) -> Self {
        let types = rule.pattern.variables.iter().map(|variable| variable.kind).collect();
        let mut needs = Self { types, contexts: rule.contexts.clone(), surveys: Vec::new() };
        let emitted = rule.emit.iter().flat_map(|emit| emit.values.iter().chain(&emit.key));
        rule.pattern
            .conditions
            .iter()
            .map(|condition| &condition.expr)
            .chain(emitted)
            .for_each(|expr| needs.read(expr));
        needs
    }

    fn read(&mut self, expr: &Expr) {
        match expr {
            Expr::Constant(_) | Expr::Field(..) | Expr::Previous(..) => {}
            Expr::Call(_, args) => args.iter().for_each(|arg| self.read(arg)),
            Expr::Aggregate(_, args) => args.iter().for_each(|(_, arg)| self.read(arg)),
            &Expr::Holds(context) => self.contexts.push(context),
            Expr::Survey(survey) => {
                self.types.push(survey.kind);
                self.surveys.push((survey.kind, survey.within));
                [&survey.value].into_iter().chain(&survey.filter).for_each(|expr| self.read(expr));
            }
        }
    }
}

/// Each rule's level and its step within a circle, and whether it is in one.
pub(super) fn depths(plan: &Plan, needs: &[Needs]) -> (Vec<(usize, usize)>, Vec<bool>) {
    let root = |context| {
        std::iter::successors(Some(context), |&context: &ContextId| plan.contexts[context].parent).last()
    };
    let feeds = |from: usize, to: usize| {
        plan.rules[from].emit.as_ref().is_some_and(|emit| needs[to].types.contains(&emit.kind))
    };
    // Starting or ending a context can change any other of its family.
    let steers = |from: usize, to: usize| {
        plan.rules[from]
            .actions
            .iter()
            .any(|&(_, changed)| needs[to].contexts.iter().any(|&read| root(read) == root(changed)))
    };
    let count = plan.rules.len();
    let mut graph = petgraph::Graph::<(), ()>::with_capacity(count, count);
    let nodes: Vec<_> = (0..count).map(|_| graph.add_node(())).collect();
    for (from, to) in (0..count).flat_map(|from| (0..count).map(move |to| (from, to))) {
        if feeds(from, to) || steers(from, to) {
            graph.add_edge(nodes[from], nodes[to], ());
        }
    }

    let (mut depths, mut circular, mut placed) =
        (vec![(0, 0); count], vec![false; count], vec![false; count]);
    for circle in petgraph::algo::kosaraju_scc(&graph).into_iter().rev() {
        let waited_for = circle.iter().flat_map(|&node| graph.neighbors_directed(node, petgraph::Incoming));
        let level = waited_for
            .filter(|node| placed[node.index()])
            .map(|node| depths[node.index()].0 + 1)
            .max()
            .unwrap_or(0);
        let mut rules: Vec<usize> = circle.iter().map(|node| node.index()).collect();
        rules.sort_unstable();
        for (index, &rule) in rules.iter().enumerate() {
            let step = rules[..index]
                .iter()
                .filter(|&&earlier| feeds(earlier, rule))
                .map(|&earlier| depths[earlier].1 + 1)
                .max();
            (depths[rule], circular[rule], placed[rule]) =
                ((level, step.unwrap_or(0)), rules.len() > 1 || steers(rule, rule), true);
        }
    }
    (depths, circular)
}
