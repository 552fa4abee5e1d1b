//! What the matching of one key needs from outside, and the tests that it puts an event to.

use smallvec::SmallVec;

use super::attempt::Spares;
use super::eval::{Scope, World};
use super::fact::Fact;
use super::findings::Findings;
use super::key::Key;
use super::planner::{FilterId, Filters, Odds, StepId, Steps, Task, bit, each};
use crate::Event;
use crate::plan::Var;

pub(super) struct Work<'a> {
    pub(super) world: &'a World<'a>,
    pub(super) task: &'a Task,
    pub(super) key: &'a Key,
    pub(super) sieve: &'a mut Sieve,
    pub(super) findings: &'a mut Findings,
    pub(super) spares: &'a mut Spares,
    /// How many more things may be stored, and how many were refused for want of room.
    pub(super) room: usize,
    pub(super) refused: u64,
    /// How many more events the matches of this time stamp may have in all.
    pub(super) match_room: usize,
    pub(super) wants_timeouts: bool,
}

impl<'a> Work<'a> {
    pub(super) fn scope<'b>(&self, matched: &'b [(Var, &'b Event)]) -> Scope<'b>
    where
        'a: 'b,
    {
        Scope::new(self.world, &self.task.per, self.key, matched)
    }

    #[inline(always)]
    pub(super) fn fit(&mut self, fact: &Fact) -> Fit {
        self.sieve.fit(fact, self.task, self.world)
    }

    pub(super) fn reaches_floor(&self, probability: f64) -> bool {
        // Products taken in another order differ in their last bits, and must not fall on different sides.
        probability > 0.0 && probability >= self.task.floor * (1.0 - 1e-9)
    }

    /// Whether a match that is at most this likely is worth going on with.
    pub(super) fn may_reach_floor(&self, bound: f64) -> bool {
        if self.task.optimised { self.reaches_floor(bound) } else { bound > 0.0 }
    }

    pub(super) fn take_room(&mut self) -> bool {
        self.refused += u64::from(self.room == 0);
        let had_room = self.room > 0;
        self.room = self.room.saturating_sub(1);
        had_room
    }
}

/// The steps that an event suits, by its type and the conditions on it alone.
pub(super) struct Fit {
    pub(super) steps: Steps,
    /// Its chance of meeting them, where that is below 1.
    doubts: SmallVec<[(StepId, f64); 2]>,
}

impl Fit {
    pub(super) fn chance(&self, step: StepId) -> f64 {
        self.doubts.iter().find(|(of, _)| *of == step).map_or(1.0, |&(_, chance)| chance)
    }
}

/// Runs the filters, and remembers what each said of the last event that it saw.
#[derive(Debug)]
pub(super) struct Sieve {
    filters: Filters,
    /// For each, that event's serial number. No event has 0.
    verdicts: Vec<(u64, Odds)>,
}

impl Sieve {
    pub(super) fn new(filters: Filters) -> Self {
        Self { verdicts: vec![Default::default(); filters.0.len()], filters }
    }

    #[inline(always)]
    pub(super) fn fit(&mut self, fact: &Fact, task: &Task, world: &World<'_>) -> Fit {
        let mut fit = Fit { steps: task.steps_of_type[fact.event.kind], doubts: SmallVec::new() };
        for step in each(fit.steps & task.filtered) {
            // However unlikely an event is to be forbidden, that lowers a match's probability.
            let hopeless = if task.negated & bit(step) == 0 { task.hopeless } else { 0.0 };
            let chance = self.passes(&task.steps[usize::from(step)].filters, fact, hopeless, world);
            if chance == 0.0 {
                fit.steps &= !bit(step);
            } else if chance < 1.0 {
                fit.doubts.push((step, chance));
            }
        }
        fit
    }

    /// The chance that the event passes them all, or 0 if that is below `hopeless`.
    #[inline(never)]
    fn passes(&mut self, filters: &[FilterId], fact: &Fact, hopeless: f64, world: &World<'_>) -> f64 {
        let mut chance = 1.0;
        for &id in filters {
            let (filter, verdict) = (&self.filters.0[id], &mut self.verdicts[id]);
            let exactly =
                || Scope::new(world, &[], &Key::None, &[]).holds_with(&filter.check, 0, &fact.event);
            if !filter.is_remembered || verdict.0 != fact.serial {
                let odds = filter.check.odds((0, &fact.event), |_| None);
                *verdict = (fact.serial, odds.unwrap_or_else(|| exactly().into()));
            }
            if verdict.1.high == 0.0 || chance * verdict.1.high < hopeless {
                return 0.0;
            }
            let exact = verdict.1.exact().unwrap_or_else(exactly);
            (verdict.1, chance) = (exact.into(), chance * exact);
        }
        chance
    }
}
