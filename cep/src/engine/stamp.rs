//! Working off one time stamp: its input, and then each stage in turn on all that has been derived so far.

use std::collections::BTreeSet;
use std::sync::Arc;

use roundtable_ontology::Timestamp;

use super::contexts::Deed;
use super::deliver::Delivery;
use super::eval::World;
use super::fact::Change;
use super::findings::Findings;
use super::intake::{admit_final, id_of};
use super::key::Key;
use super::matcher::Shift;
use super::planner::TaskId;
use super::trail::{Origin, Trail};
use super::waiting::Input;
use super::{Engine, State};
use crate::{Event, Output, Overflow};

/// What one time stamp needs while it lasts. It is kept between them only for its allocations.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    changes: Vec<Change>,
    /// How many of them the surveys have seen.
    surveyed: usize,
    woken: Vec<(TaskId, Key)>,
    findings: Findings,
    /// A rule, a report for it, and the rule's place in the report's audience.
    shares: Vec<(usize, usize, usize)>,
    stale: BTreeSet<(TaskId, Key)>,
    refusals: Vec<(TaskId, u64)>,
    deeds: Vec<Deed>,
    pub(super) trail: Option<Trail>,
}

impl Engine {
    /// Works off the time stamp `now`. With `flush`, windows that count events run out too.
    pub(super) fn work_off(&mut self, now: Timestamp, flush: bool) {
        self.state.now = now;
        while let Some(woken) = self.state.timers.pop_due(now) {
            self.scratch.woken.push(woken);
        }
        self.admit_input();
        for stage in 0..self.schedule.stages.len() {
            self.update_surveys();
            self.note(Origin::Before(stage));
            self.run_matchers(stage, flush);
            if !self.scratch.findings.reports.is_empty() {
                self.deliver();
            }
            if self.schedule.stages[stage].commits && !self.scratch.deeds.is_empty() {
                self.change_contexts();
            }
        }
        self.update_surveys();
        self.note(Origin::Before(self.schedule.stages.len()));
        if !self.scratch.refusals.is_empty() {
            self.tell_of_refusals();
        }
        self.scratch.changes.clear();
        self.scratch.woken.clear();
        self.scratch.surveyed = 0;
        self.deadline = self.state.next_deadline();
    }

    #[cold]
    fn tell_of_refusals(&mut self) {
        self.scratch.refusals.sort_by_key(|&(task, _)| task);
        for (task, count) in std::mem::take(&mut self.scratch.refusals) {
            let rules = self.schedule.tasks[task].rules.iter();
            let names: Vec<&str> = rules.map(|&rule| self.program.0.plan.rules[rule].name.as_str()).collect();
            self.state.overflow(format!("the partial matches of rule {}", names.join(", ")), count);
            self.note(Origin::Refusal(task));
        }
    }

    fn admit_input(&mut self) {
        while let Some(input) = self.state.waiting.pop_at(self.state.now) {
            match input {
                Input::Event(event) if self.program.0.plan.types[event.kind].revisable.is_none() => {
                    self.scratch.changes.push(admit_final(event, &mut self.state.serial));
                }
                input => self.admit_revisable(input),
            }
        }
    }

    #[inline(never)]
    fn admit_revisable(&mut self, input: Input) {
        let (state, changes) = (&mut self.state, &mut self.scratch.changes);
        let (Input::Event(Event { kind, .. }) | Input::Retraction(kind, _)) = input;
        let (versions, kind) = (&mut state.versions[kind], &self.program.0.plan.types[kind]);
        versions.settle(kind, state.now);
        match input {
            Input::Retraction(_, id) => changes.extend(versions.retract(&id)),
            Input::Event(event) => match id_of(&event, kind) {
                Some(id) if versions.len() >= self.options.max_partial && !versions.knows(&id) => {
                    state.overflow(format!("the revisable events of type {}", kind.name), 1);
                }
                Some(id) => changes.push(versions.admit(event, id, &mut state.serial)),
                None => changes.push(admit_final(event, &mut state.serial)),
            },
        }
    }

    /// Brings the recent events that surveys look at up to date.
    #[inline]
    fn update_surveys(&mut self) {
        if self.schedule.has_surveys {
            self.survey_changes();
        }
    }

    #[inline(never)]
    fn survey_changes(&mut self) {
        let (state, scratch) = (&mut self.state, &mut self.scratch);
        for Change { old, new, .. } in &scratch.changes[scratch.surveyed..] {
            let Some(kind) = new.as_ref().or(old.as_ref()).map(|fact| fact.event.kind) else { continue };
            let Some(within) = self.schedule.surveyed[kind] else { continue };
            let recent = &mut state.recent[kind];
            while recent.pop_front_if(|fact| fact.event.time + within <= state.now).is_some() {}
            if let Some(Ok(place)) =
                old.as_ref().map(|old| recent.binary_search_by_key(&old.order(), |fact| fact.order()))
            {
                recent.remove(place);
            }
            match new {
                Some(_) if recent.len() >= self.options.max_partial => {
                    state.overflow(
                        format!("the recent events of type {}", self.program.0.plan.types[kind].name),
                        1,
                    );
                }
                Some(new) => {
                    recent.insert(recent.partition_point(|fact| fact.order() < new.order()), Arc::clone(new))
                }
                None => {}
            }
        }
        scratch.surveyed = scratch.changes.len();
    }

    fn run_matchers(&mut self, index: usize, flush: bool) {
        let (program, tasks, stage) = (&*self.program.0, &self.schedule.tasks, &self.schedule.stages[index]);
        let State { matchers, timers, contexts, recent, now, .. } = &mut self.state;
        let Scratch { changes, woken, findings, stale, refusals, trail, .. } = &mut self.scratch;
        let (world, options, sieve) =
            (World { program, contexts, recent, now: *now }, &self.options, &mut self.sieve);
        let mut shift = Shift { world, options, timers, sieve, findings, stale, refusals };

        for (task, key) in woken.iter().filter(|(task, _)| tasks[*task].stage == index) {
            matchers[*task].wake(key, &tasks[*task], &mut shift);
        }
        for change in changes.iter() {
            trail.iter_mut().for_each(|trail| trail.note_event(shift.findings.reports.len()));
            let Some(fact) = change.fact() else { continue };
            for listeners in &stage.listeners[fact.event.kind] {
                shift.tell(listeners, change, tasks, matchers);
            }
        }
        while let Some((task, key)) = shift.stale.pop_first() {
            matchers[task].replay(&key, &tasks[task], &mut shift);
        }
        if flush {
            stage.tasks.iter().for_each(|&task| matchers[task].flush(&tasks[task], &mut shift));
        }
    }

    /// Hands the reports to their rules. It goes rule by rule, so that sharing does not show in the order.
    #[inline(never)]
    fn deliver(&mut self) {
        let (program, tasks, state) = (&*self.program.0, &self.schedule.tasks, &mut self.state);
        let Scratch { changes, findings, shares, deeds, trail, .. } = &mut self.scratch;
        for (number, report) in findings.reports.iter().enumerate() {
            let rules = tasks[report.task].rules.iter().enumerate();
            shares.extend(
                rules
                    .filter(|(bit, _)| report.audience >> bit & 1 != 0)
                    .map(|(bit, &rule)| (rule, number, bit)),
            );
        }
        shares.sort_unstable();

        for (index, number, bit) in shares.drain(..) {
            let (rule, report) = (&program.plan.rules[index], &findings.reports[number]);
            let delivery = Delivery {
                world: &World { program, contexts: &state.contexts, recent: &state.recent, now: state.now },
                task: &tasks[report.task],
                rule,
                audience: 1 << bit,
                report,
                findings,
                heard: &self.schedule.heard,
                serial: &mut state.serial,
                max_entries: self.options.max_partial,
                changes,
                deeds,
                outputs: &mut state.outputs,
                tally: &mut state.tally,
            };
            let refused = delivery.run(&mut state.outlets[index]);
            if refused > 0 {
                state.overflow(format!("the keys of rule {}", rule.name), refused);
            }
            if let Some(trail) = trail {
                trail.note(
                    state.outputs.len(),
                    state.now,
                    Origin::Rule(index, trail.cause(number, &report.key)),
                );
            }
        }
        findings.clear();
    }

    #[cold]
    fn change_contexts(&mut self) {
        let (program, state) = (&*self.program.0, &mut self.state);
        let (declared, Scratch { deeds, findings, stale, refusals, .. }) =
            (&program.plan.contexts, &mut self.scratch);
        deeds.retain(|deed| {
            let is_full = state.contexts.load(deed.context) >= self.options.max_partial
                && state.contexts.needs_room(deed);
            if is_full {
                state.overflow(format!("the keys of context {}", declared[deed.context].name), 1);
            }
            !is_full
        });
        let changed = state.contexts.apply(declared, deeds, state.now);
        deeds.clear();

        let world = World { program, contexts: &state.contexts, recent: &state.recent, now: state.now };
        let (options, timers, sieve) = (&self.options, &mut state.timers, &mut self.sieve);
        let mut shift = Shift { world, options, timers, sieve, findings, stale, refusals };
        for (context, key, change) in changed {
            let runs_in_it = |rules: &[usize]| {
                rules.iter().any(|&rule| program.plan.rules[rule].contexts.contains(&context))
            };
            for task in self.schedule.tasks.iter().filter(|task| !change.holds && runs_in_it(&task.rules)) {
                let (matcher, per) = (&mut state.matchers[task.id], &task.per);
                let keys = match *per == declared[context].per {
                    true => matcher.has(&key).then(|| key.clone()).into_iter().collect(),
                    false => matcher.keys(|own| own.narrowed(per, &declared[context].per) == key),
                };
                matcher.review(keys, task, &mut shift);
            }
            state.outputs.push_back(Output::Context(change));
        }
    }
}

impl State {
    #[inline]
    pub(super) fn next_deadline(&self) -> Option<Timestamp> {
        match (self.timers.first(), self.waiting.first_time()) {
            (Some(timer), Some(input)) => Some(input.min(timer)),
            (timer, input) => input.or(timer),
        }
    }

    /// Counts what a cap has refused, and tells of it unless it has lately.
    pub(super) fn overflow(&mut self, what: String, count: u64) {
        self.tally.refused += count;
        let last = self.overflows.insert(what.clone(), self.now);
        if last.is_none_or(|last| last + super::OVERFLOW_PAUSE < self.now) {
            self.outputs.push_back(Output::Overflow(Overflow { what, at: self.now }));
        }
    }
}
