//! The last word on a complete match: negations, the remaining conditions, uncertain times, and the floor.

use std::collections::VecDeque;
use std::sync::Arc;

use roundtable_ontology::Timestamp;

use super::attempt::{Path, Seen, events};
use super::automaton::{Moment, Negation, bit};
use super::fact::{Audience, Match};
use super::stream::Work;
use crate::plan::{Var, Window};
use crate::value::chance_less;
use crate::{Event, Uncertain};

/// A complete path that is yet to be judged.
pub(super) struct Claim<'a> {
    pub(super) path: Path<'a>,
    /// The product over the conditions checked on its way.
    pub(super) chance: f64,
    pub(super) audience: Audience,
}

impl Claim<'_> {
    pub(super) fn positions(&self) -> impl Iterator<Item = u64> {
        self.path.iter().map(|(_, seen)| seen.position)
    }

    /// Earlier events first, and for the same events earlier variables.
    pub(super) fn order(&self, other: &Self) -> std::cmp::Ordering {
        let vars = |path: &Path<'_>| path.iter().map(|&(var, _)| var).collect::<Vec<_>>();
        self.positions().cmp(other.positions()).then_with(|| vars(&self.path).cmp(&vars(&other.path)))
    }

    /// The match, if it reaches the floor. `suspects` are the key's recent events of negated types.
    pub(super) fn judge(&self, time: Timestamp, suspects: &VecDeque<Seen>, work: &Work<'_>) -> Option<Match> {
        let (matched, negated) = (events(&self.path), work.automaton().negated);
        let mut chance = self.chance * work.rule().confidence * self.timing(work);
        let mut scope = work.scope(&matched);
        for (expr, check) in work.conditions(Moment::AtTheEnd).filter(|(_, check)| check.vars & negated == 0)
        {
            chance *= if chance > 0.0 { scope.holds(expr, check) } else { 0.0 };
        }

        let bound = self.path.iter().fold(0, |bound, &(var, _)| bound | bit(var));
        for negation in work.automaton().negations(bound) {
            let kind = work.pattern().variables[usize::from(negation.var)].kind;
            let conditions =
                || work.all_conditions().filter(|(_, check)| check.vars & bit(negation.var) != 0);
            let in_its_place = self.place_of(negation, work.pattern().window);
            for suspect in
                suspects.iter().filter(|suspect| suspect.fact.event.kind == kind && in_its_place(suspect))
            {
                let event = &suspect.fact.event;
                let fits: f64 = conditions()
                    .map(|(expr, check)| scope.holds_with(expr, check, negation.var, event))
                    .product();
                chance *= 1.0 - event.probability * fits;
                if chance == 0.0 {
                    return None;
                }
            }
        }

        let mut factors: Vec<_> =
            self.path.iter().flat_map(|(_, seen)| &seen.fact.factors).copied().collect();
        factors.sort_by_key(|factor| factor.0);
        factors.dedup_by_key(|factor| factor.0);
        let events = self.path.iter().map(|&(var, seen)| (var, Arc::clone(&seen.fact))).collect();
        Some(Match { events, time, chance, factors, audience: self.audience })
            .filter(|found| work.reaches_floor(found.probability()))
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
                    let (until, until_position) = super::stream::window_from(suspect, window);
                    last.fact.event.time < until && last.position < until_position
                }),
            };
            in_reach
                && before.is_none_or(|before| suspect.position < before)
                && self.positions().all(|own| own != suspect.position)
        }
    }

    /// The chance that events with uncertain times are in the order of their `seq`, and inside a sliding window.
    fn timing(&self, work: &Work<'_>) -> f64 {
        let event = |index: usize| -> (Var, &Event) { (self.path[index].0, &self.path[index].1.fact.event) };
        let earlier_by = |first: &Event, second: &Event, seconds: f64| {
            let gap = Uncertain { value: (second.time - first.time).as_seconds(), sd: second.time_sd };
            let uncertain = first.time_sd > 0.0 || second.time_sd > 0.0;
            uncertain.then(|| chance_less(Uncertain { value: seconds, sd: first.time_sd }, gap))
        };
        let mut chance = 1.0;
        for index in 1..self.path.len() {
            let ((first_var, first), (second_var, second)) = (event(index - 1), event(index));
            if work.automaton().preceding[usize::from(second_var)] & bit(first_var) != 0 {
                chance *= earlier_by(first, second, 0.0).unwrap_or(1.0);
            }
        }
        let window = work.pattern().window;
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
