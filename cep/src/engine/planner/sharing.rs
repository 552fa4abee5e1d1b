//! Which rules of a stage share a matcher: those with equal patterns, and then sequences that begin alike.

use super::automaton::Automaton;
use super::schedule::Effort;
use super::steps::{Branch, Tree};
use super::task::{horizon, positional};
use crate::engine::fact::Audience;
use crate::plan::{Plan, Rule, Shape};

/// Rules that share a matcher.
#[derive(Default)]
pub(super) struct Group {
    /// In the order of their bits in an [`Audience`].
    pub(super) rules: Vec<usize>,
    pub(super) branches: Vec<Branch>,
    pub(super) tree: Tree,
}

/// Rules with equal patterns.
struct Twins {
    rules: Vec<usize>,
    automaton: Automaton,
}

/// The groups come in the order of their first rules, which a snapshot relies on.
pub(super) fn groups(plan: &Plan, rules: &[usize], effort: Effort) -> Vec<Group> {
    let optimised = effort > Effort::None;
    let mut all = Vec::<Twins>::new();
    for &rule in rules {
        match all.iter_mut().find(|twins| optimised && twins.welcome(&plan.rules[rule], plan)) {
            Some(twins) => twins.rules.push(rule),
            None => {
                let automaton = Automaton::new(&plan.rules[rule].pattern, optimised);
                all.push(Twins { rules: vec![rule], automaton });
            }
        }
    }

    let mut groups = Vec::<Group>::new();
    for twins in all {
        let known = groups.iter().position(|group| effort == Effort::Full && group.welcomes(&twins, plan));
        let place = known.unwrap_or(groups.len());
        groups.extend(known.is_none().then(Group::default));
        groups[place].add(twins, plan);
    }
    groups
}

impl Twins {
    /// Whether a rule can take its matches from theirs. In other contexts it can if one partial match never affects
    /// another, and nothing from before a match's first event does, since the rule may not have been running then.
    fn welcome(&self, other: &Rule, plan: &Plan) -> bool {
        let own = &plan.rules[self.rules[0]];
        let pattern = &own.pattern;
        let stands_alone = pattern.uses.is_none() && !pattern.longest && pattern.window.count.is_none();
        (pattern, own.floor, own.confidence) == (&other.pattern, other.floor, other.confidence)
            && horizon(pattern, plan).is_none()
            && self.rules.len() < Audience::BITS as usize
            && ((stands_alone && !self.automaton.looks_back())
                || self.rules.iter().all(|&own| plan.rules[own].contexts == other.contexts))
    }
}

impl Group {
    /// The contexts must be the same, so that a suspended rule still costs nothing.
    fn welcomes(&self, twins: &Twins, plan: &Plan) -> bool {
        let (own, other) = (&plan.rules[self.rules[0]], &plan.rules[twins.rules[0]]);
        let terms = |rule: &Rule| (rule.pattern.window, rule.pattern.selection, rule.floor, rule.confidence);
        (terms(own), &own.pattern.per) == (terms(other), &other.pattern.per)
            && self.rules.iter().chain(&twins.rules).all(|&rule| plan.rules[rule].contexts == own.contexts)
            && self.rules.len() + twins.rules.len() <= Audience::BITS as usize
            && may_branch(own, &self.branches[0].automaton, plan)
            && may_branch(other, &twins.automaton, plan)
            && self.tree.welcomes(&other.pattern, &twins.automaton)
    }

    fn add(&mut self, Twins { rules, automaton }: Twins, plan: &Plan) {
        let audience =
            (self.rules.len()..).take(rules.len()).fold(0, |audience, index| audience | 1 << index);
        self.branches.push(self.tree.add(rules[0], audience, &plan.rules[rules[0]].pattern, automaton));
        self.rules.extend(rules);
    }
}

/// Whether it is a sequence of variables whose matches are each decided alone, and as soon as they are complete.
fn may_branch(Rule { pattern, .. }: &Rule, automaton: &Automaton, plan: &Plan) -> bool {
    let is_variable = |part: &Shape| matches!(part, Shape::Events(_) | Shape::Not(_));
    matches!(&pattern.shape, Shape::Seq(parts) if parts.iter().all(is_variable))
        && pattern.uses.is_none()
        && !pattern.longest
        && !automaton.may_wait()
        && positional(pattern, plan).is_none()
}
