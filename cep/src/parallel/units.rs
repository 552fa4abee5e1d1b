//! Which rules must run in one engine.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use roundtable_ontology::Span;

use crate::Engine;
use crate::plan::{Expr, Plan, Rule};

/// What a rule depends on, besides the events that it matches.
#[derive(Default)]
pub(super) struct Ties {
    /// Whether it is in a context, reads one or changes one.
    pub(super) contexts: bool,
    /// The longest that one of its surveys looks back, if it has any.
    pub(super) surveys: Option<Span>,
    /// Whether a type that it reads can be revised.
    pub(super) revisions: bool,
}

impl Ties {
    pub(super) fn of(rule: &Rule, plan: &Plan) -> Self {
        let mut ties = Self {
            contexts: !rule.contexts.is_empty() || !rule.actions.is_empty(),
            surveys: None,
            revisions: plan
                .types
                .iter()
                .any(|kind| kind.revisable.is_some() && rule.reads.contains(&kind.name)),
        };
        let conditions = rule.pattern.conditions.iter().map(|condition| &condition.expr);
        let emitted = rule.emit.iter().flat_map(|emit| emit.values.iter().chain(&emit.key));
        conditions.chain(emitted).for_each(|expr| ties.read(expr));
        ties
    }

    fn read(&mut self, expr: &Expr) {
        match expr {
            Expr::Constant(_) | Expr::Field(..) | Expr::Previous(..) => {}
            Expr::Call(_, args) => args.iter().for_each(|arg| self.read(arg)),
            Expr::Aggregate(_, args) => args.iter().for_each(|(_, arg)| self.read(arg)),
            Expr::Holds(_) => self.contexts = true,
            Expr::Survey(survey) => {
                self.surveys = self.surveys.max(Some(survey.within));
                [&survey.value].into_iter().chain(&survey.filter).for_each(|expr| self.read(expr));
            }
        }
    }
}

/// Whether `to` matches or surveys what `from` emits.
pub(super) fn feeds(from: &Rule, to: &Rule, plan: &Plan) -> bool {
    from.emit.as_ref().is_some_and(|emit| to.reads.contains(&plan.types[emit.kind].name))
}

/// Whether the ids of its events are made of serial numbers, which count the events of all rules.
pub(super) fn numbers_its_events(rule: &Rule, plan: &Plan) -> bool {
    rule.emit.as_ref().is_some_and(|emit| emit.key.is_empty())
        && rule.pattern.variables.iter().any(|variable| plan.types[variable.kind].revisable.is_some())
}

/// The smallest sets of rules that can run apart from all others, each in the order of the plan. `whole` is an engine
/// with all the rules.
pub(super) fn units(plan: &Plan, whole: &Engine, is_capped: bool) -> Vec<Vec<usize>> {
    let (rules, all) = (&plan.rules, || 0..plan.rules.len());
    if rules.iter().any(|rule| numbers_its_events(rule, plan)) {
        return vec![all().collect()];
    }
    let mut sets = UnionFind::new(rules.len());
    let mut unite = |rules: &[usize]| {
        for pair in rules.windows(2) {
            sets.union(pair[0], pair[1]);
        }
    };
    whole.matchers().for_each(|(_, sharing)| unite(sharing));
    for to in all() {
        (0..to).filter(|&from| feeds(&rules[from], &rules[to], plan)).for_each(|from| unite(&[from, to]));
    }
    // What comes out between the stages belongs to no rule, and only its engine knows its order. That is the changes
    // of contexts, and the overflows of the events that are kept for surveys and revisions.
    let acts_between_stages = |&rule: &usize| {
        let ties = Ties::of(&rules[rule], plan);
        ties.contexts || (is_capped && (ties.surveys.is_some() || ties.revisions))
    };
    unite(&all().filter(acts_between_stages).collect::<Vec<_>>());

    let mut units = BTreeMap::<_, Vec<_>>::new();
    all().for_each(|rule| units.entry(sets.find(rule)).or_default().push(rule));
    units.into_values().collect()
}
