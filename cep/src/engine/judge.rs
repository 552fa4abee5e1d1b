//! The last word on a complete match: negations, the remaining conditions, uncertain times, and the floor.

use std::cmp::Ordering;
use std::collections::VecDeque;

use smallvec::SmallVec;

use super::attempt::{Path, Seen, events};
use super::fact::Factor;
use super::findings::probability;
use super::planner::{Automaton, Check, Moment, Negation, Odds, bit};
use super::work::Work;
use crate::plan::{Var, Window};
use crate::value::chance_less;
use crate::{Event, Uncertain};

/// The factors of one match.
pub(super) type Factors = SmallVec<[Factor; 8]>;

/// A complete path that is yet to be judged.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub(super) path: &'a Path<'a>,
    /// The product over the conditions checked on its way.
    pub(super) chance: f64,
}

/// Earlier events first, and for the same events earlier variables.
pub(super) fn order(a: &Path<'_>, b: &Path<'_>) -> Ordering {
    match a.iter().zip(b).find(|(a, b)| a.1.position != b.1.position) {
        Some((a, b)) => a.1.position.cmp(&b.1.position),
        None => a.len().cmp(&b.len()).then_with(|| a.iter().map(|it| it.0).cmp(b.iter().map(|it| it.0))),
    }
}

impl Claim<'_> {
    pub(super) fn positions(&self) -> impl Iterator<Item = u64> {
        self.path.iter().map(|(_, seen)| seen.position)
    }

    /// P(match) · P(rule), if the match reaches the floor. `factors` are then those of P(antecedents).
    /// `suspects` are the key's recent events of negated types.
    pub(super) fn judge(
        &self,
        automaton: &Automaton,
        suspects: &VecDeque<Seen>,
        factors: &mut Factors,
        work: &Work<'_>,
    ) -> Option<f64> {
        let mut chance = self.chance * work.task.confidence * self.timing(automaton, work.task.window);
        let is_left =
            |check: &&Check| check.moment == Moment::AtTheEnd && check.vars & automaton.negated == 0;
        for check in automaton.checks.iter().filter(is_left) {
            chance *= if chance > 0.0 { work.scope(&events(self.path)).holds(check) } else { 0.0 };
        }
        if automaton.negated != 0 && !suspects.is_empty() {
            chance = self.escapes(chance, automaton, suspects, work)?;
        }

        factors.clear();
        self.path.iter().flat_map(|(_, seen)| &seen.fact.factors).for_each(|&factor| factors.push(factor));
        if factors.len() > 1 {
            factors.sort_by_key(|factor| factor.0);
            factors.dedup_by_key(|factor| factor.0);
        }
        work.reaches_floor(probability(factors, chance)).then_some(chance)
    }

    /// What the negations leave of a chance. Bounds most often settle it, and the exact chances are the fallback.
    fn escapes(
        &self,
        chance: f64,
        automaton: &Automaton,
        suspects: &VecDeque<Seen>,
        work: &Work<'_>,
    ) -> Option<f64> {
        let event_of = |var| self.path.iter().rfind(|(of, _)| *of == var).map(|(_, seen)| &seen.fact.event);
        let weigh = |is_exact: bool| {
            let fits = |check: &Check, var, event| {
                let quick =
                    check.odds((var, event), event_of).filter(|odds| !is_exact || odds.exact().is_some());
                quick.unwrap_or_else(|| work.scope(&events(self.path)).holds_with(check, var, event).into())
            };
            let bound = self.path.iter().fold(0, |bound, &(var, _)| bound | bit(var));
            let mut odds = Odds::from(chance);
            for negation in automaton.negations(bound) {
                let in_its_place = self.place_of(negation, work.task.window);
                let is_forbidden = |it: &&Seen| it.fact.event.kind == negation.kind && in_its_place(it);
                for event in suspects.iter().filter(is_forbidden).map(|suspect| &suspect.fact.event) {
                    let checks = automaton.checks.iter().filter(|check| check.vars & bit(negation.var) != 0);
                    let all =
                        checks.fold(Odds::from(1.0), |all, check| all * fits(check, negation.var, event));
                    odds = odds * (Odds::from(event.probability) * all).against();
                    if !work.may_reach_floor(odds.high) {
                        return None;
                    }
                }
            }
            Some(odds)
        };
        weigh(false)?.exact().or_else(|| weigh(true)?.exact())
    }

    /// Tells whether an event lies where the negation forbids it.
    fn place_of(&self, negation: &Negation, window: Window) -> impl Fn(&Seen) -> bool {
        let of = |vars| {
            self.path.iter().filter(move |(var, _)| bit(*var) & vars != 0).map(|(_, seen)| seen.position)
        };
        let (after, before) = (of(negation.after).next_back(), of(negation.before).next());
        let last = self.path.last().map(|&(_, seen)| seen);
        move |suspect| {
            let in_reach = match (after, last) {
                (Some(after), _) => suspect.position > after,
                // Back over the window that ends with the last event: the windows of events that reach it.
                (None, last) => last.is_some_and(|last| {
                    let (until, until_position) =
                        super::stream::window_from((suspect.fact.event.time, suspect.position), window);
                    last.fact.event.time < until && last.position < until_position
                }),
            };
            in_reach
                && before.is_none_or(|before| suspect.position < before)
                && self.positions().all(|own| own != suspect.position)
        }
    }

    /// The chance that events with uncertain times are in the order of their `seq`, and inside a sliding window.
    fn timing(&self, automaton: &Automaton, window: Window) -> f64 {
        if self.path.iter().all(|(_, seen)| seen.fact.event.time_sd == 0.0) {
            return 1.0;
        }
        let event = |index: usize| -> (Var, &Event) { (self.path[index].0, &self.path[index].1.fact.event) };
        let earlier_by = |first: &Event, second: &Event, seconds: f64| {
            let gap = Uncertain { value: (second.time - first.time).as_seconds(), sd: second.time_sd };
            let uncertain = first.time_sd > 0.0 || second.time_sd > 0.0;
            uncertain.then(|| chance_less(Uncertain { value: seconds, sd: first.time_sd }, gap))
        };
        let mut chance = 1.0;
        for index in 1..self.path.len() {
            let ((first_var, first), (second_var, second)) = (event(index - 1), event(index));
            if automaton.preceding[usize::from(second_var)] & bit(first_var) != 0 {
                chance *= earlier_by(first, second, 0.0).unwrap_or(1.0);
            }
        }
        match window.time.filter(|_| self.path.len() > 1 && (!window.tumbling || window.count.is_some())) {
            Some(limit) => {
                chance
                    * (1.0
                        - earlier_by(event(0).1, event(self.path.len() - 1).1, limit.as_seconds())
                            .unwrap_or(0.0))
            }
            None => chance,
        }
    }
}
