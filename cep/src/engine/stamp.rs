//! Working off one time stamp: its input, and then each stage in turn on all that has been derived so far.

use std::collections::BTreeSet;
use std::sync::Arc;

use roundtable_ontology::Timestamp;

use super::contexts::Deed;
use super::deliver::Delivery;
use super::eval::World;
use super::fact::{Change, Key};
use super::intake::{Input, id_of};
use super::matcher::{Report, Shift};
use super::schedule::TaskId;
use super::trail::{Step, Trail};
use super::{Engine, State};
use crate::{Output, Overflow, Revision};

/// What one time stamp needs while it lasts. It is kept between them only for its allocations.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    changes: Vec<Change>,
    /// How many of them the surveys have seen.
    surveyed: usize,
    woken: Vec<(TaskId, Key)>,
    reports: Vec<Report>,
    stale: BTreeSet<(TaskId, Key)>,
    refusals: Vec<(TaskId, u64)>,
    deeds: Vec<Deed>,
    outputs: Vec<Output>,
    pub(super) trail: Option<Trail>,
}

impl Engine {
    /// Works off the time stamp `now`. With `flush`, windows that count events run out too.
    pub(super) fn work_off(&mut self, now: Timestamp, flush: bool) {
        self.state.now = now;
        while self.state.timers.first().is_some_and(|timer| timer.0 <= now) {
            self.scratch.woken.extend(self.state.timers.pop_first().map(|(_, task, key)| (task, key)));
        }
        self.admit_input();
        for stage in 0..self.schedule.stages.len() {
            self.update_surveys();
            self.note(Step::Before(stage));
            self.run_matchers(stage, flush);
            if !self.scratch.reports.is_empty() {
                self.deliver();
            }
            if self.schedule.stages[stage].commits && !self.scratch.deeds.is_empty() {
                self.change_contexts();
            }
        }
        self.update_surveys();
        self.note(Step::Before(self.schedule.stages.len()));
        self.scratch.refusals.sort_by_key(|&(task, _)| task);
        for (task, count) in std::mem::take(&mut self.scratch.refusals) {
            let names: Vec<&str> = self.schedule.tasks[task]
                .rules
                .iter()
                .map(|&rule| self.program.0.plan.rules[rule].name.as_str())
                .collect();
            self.state.overflow(format!("the partial matches of rule {}", names.join(", ")), count);
            self.note(Step::Refusal(task));
        }
        self.scratch.changes.clear();
        self.scratch.woken.clear();
        self.scratch.surveyed = 0;
    }

    fn admit_input(&mut self) {
        let (state, types) = (&mut self.state, &self.program.0.plan.types);
        while let Some(input) = state.waiting.pop_at(state.now) {
            let kind = match &input {
                Input::Event(event) => event.kind,
                &Input::Retraction(kind, _) => kind,
            };
            let versions = &mut state.versions[kind];
            versions.settle(&types[kind], state.now);
            match input {
                Input::Retraction(_, id) => self.scratch.changes.extend(versions.retract(&id)),
                Input::Event(event) => match id_of(&event, &types[kind]) {
                    Some(id) if versions.len() >= self.options.max_partial && !versions.knows(&id) => {
                        state.overflow(format!("the revisable events of type {}", types[kind].name), 1);
                    }
                    id => self.scratch.changes.push(versions.admit(event, id, &mut state.serial)),
                },
            }
        }
    }

    /// Brings the recent events that surveys look at up to date.
    fn update_surveys(&mut self) {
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
        let Scratch { changes, woken, reports, stale, refusals, trail, .. } = &mut self.scratch;
        let world = World { program, contexts, recent, now: *now };
        let mut shift = Shift { world, options: &self.options, timers, reports, stale, refusals };

        for (task, key) in woken.iter().filter(|(task, _)| tasks[*task].stage == index) {
            matchers[*task].wake(key, &tasks[*task], &mut shift);
        }
        for change in changes.iter() {
            trail.iter_mut().for_each(|trail| trail.note_event(shift.reports.len()));
            let Some(fact) = change.new.as_ref().or(change.old.as_ref()) else { continue };
            for (gate, listeners) in &stage.listeners[fact.event.kind] {
                let is_open = gate.is_empty()
                    || gate.iter().any(|&context| contexts.holds_anywhere(&program.plan.contexts, context));
                if is_open || change.old.is_some() {
                    listeners.iter().for_each(|&task| matchers[task].take(change, &tasks[task], &mut shift));
                }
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
    fn deliver(&mut self) {
        let (program, tasks, state) = (&*self.program.0, &self.schedule.tasks, &mut self.state);
        let Scratch { changes, reports, deeds, outputs, trail, .. } = &mut self.scratch;
        let rules_of = |report: usize| {
            tasks[reports[report].task].rules.iter().enumerate().map(move |(bit, &rule)| (rule, report, bit))
        };
        let mut shares: smallvec::SmallVec<[_; 8]> = (0..reports.len()).flat_map(rules_of).collect();
        shares.sort_unstable();

        for (index, number, bit) in shares {
            let (rule, report) = (&program.plan.rules[index], &reports[number]);
            let world = World { program, contexts: &state.contexts, recent: &state.recent, now: state.now };
            let (task, serial, max_entries) =
                (&tasks[report.task], &mut state.serial, self.options.max_partial);
            let delivery = Delivery {
                world,
                task,
                rule,
                audience: 1 << bit,
                report,
                serial,
                max_entries,
                changes,
                deeds,
                outputs,
            };
            let refused = delivery.run(&mut state.outlets[index]);
            for output in outputs.drain(..) {
                match &output {
                    Output::Derived(derived) => {
                        state.tally.derived += u64::from(derived.revision == Revision::New)
                    }
                    _ => state.tally.timed_out += 1,
                }
                state.outputs.push_back(output);
            }
            if refused > 0 {
                state.overflow(format!("the keys of rule {}", rule.name), refused);
            }
            if let Some(trail) = trail {
                trail.note(
                    state.outputs.len(),
                    state.now,
                    Step::Rule(index, trail.cause(number, &report.key)),
                );
            }
        }
        reports.clear();
    }

    fn change_contexts(&mut self) {
        let (program, state) = (&*self.program.0, &mut self.state);
        let (declared, Scratch { deeds, reports, stale, refusals, .. }) =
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
        let mut shift =
            Shift { world, options: &self.options, timers: &mut state.timers, reports, stale, refusals };
        for (context, key, change) in changed {
            let runs_in_it = |rules: &[usize]| {
                rules.iter().any(|&rule| program.plan.rules[rule].contexts.contains(&context))
            };
            for task in self.schedule.tasks.iter().filter(|task| !change.holds && runs_in_it(&task.rules)) {
                let (matcher, per) =
                    (&mut state.matchers[task.id], &program.plan.rules[task.rules[0]].pattern.per);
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
    /// Counts what a cap has refused, and tells of it unless it has lately.
    pub(super) fn overflow(&mut self, what: String, count: u64) {
        self.tally.refused += count;
        let last = self.overflows.insert(what.clone(), self.now);
        if last.is_none_or(|last| last + super::OVERFLOW_PAUSE < self.now) {
            self.outputs.push_back(Output::Overflow(Overflow { what, at: self.now }));
        }
    }
}
