//! What a rule does with its matches: it emits events, and acts on contexts.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;
use std::sync::Arc;

use roundtable_ontology::{Name, Timestamp};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::contexts::Deed;
use super::eval::{Scope, World};
use super::fact::{Audience, Change, Fact};
use super::findings::{Findings, Match, Report, Standing};
use super::key::Key;
use super::ledger::{Amendment, Books, Draft, Ledger};
use super::planner::Task;
use super::{LIKELY, Tally, next};
use crate::plan::{Action, Emit, Expr, KEY_MEMORY, Rule, Var};
use crate::program::Compiled;
use crate::{Derived, Event, Output, Revision, TimedOut, Value};

/// What one rule remembers of its matches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outlet {
    pub(super) ledger: Ledger,
    acted: Acted,
}

/// A match's key and identity.
type Actor = (Key, Vec<(Var, u64)>);

/// The matches that have acted on contexts and may yet be reported again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Acted {
    all: BTreeSet<Actor>,
    /// When each acted, oldest first.
    ages: VecDeque<(Timestamp, Actor)>,
}

impl Acted {
    fn note(&mut self, actor: Actor, now: Timestamp) {
        self.all.insert(actor.clone());
        self.ages.push_back((now, actor));
    }

    /// Forgets a key's matches that are not among those `left`, so that they act again if they come back.
    fn release(&mut self, key: &Key, left: &BTreeSet<Vec<(Var, u64)>>) {
        let own = self.all.range((key.clone(), Vec::new())..).take_while(|(of, _)| of == key);
        let gone: Vec<_> = own.filter(|(_, identity)| !left.contains(identity)).cloned().collect();
        for actor in gone {
            self.all.remove(&actor);
        }
    }

    /// Forgets those that acted before `time`.
    fn forget(&mut self, time: Timestamp) {
        while let Some((_, actor)) = self.ages.pop_front_if(|(acted, _)| *acted < time) {
            self.all.remove(&actor);
        }
    }
}

/// One rule's share in a report, and where its results go.
pub(super) struct Delivery<'a> {
    pub(super) world: &'a World<'a>,
    pub(super) task: &'a Task,
    pub(super) rule: &'a Rule,
    pub(super) audience: Audience,
    pub(super) report: &'a Report,
    pub(super) findings: &'a Findings,
    /// For each type, whether any rule hears of it.
    pub(super) heard: &'a [bool],
    pub(super) serial: &'a mut u64,
    pub(super) max_entries: usize,
    pub(super) changes: &'a mut Vec<Change>,
    pub(super) deeds: &'a mut Vec<Deed>,
    pub(super) outputs: &'a mut VecDeque<Output>,
    pub(super) tally: &'a mut Tally,
}

impl<'a> Delivery<'a> {
    /// Carries the delivery out, and returns how many events and actions it had to refuse.
    pub(super) fn run(mut self, outlet: &mut Outlet) -> u64 {
        for events in self.findings.lapses(self.report, self.audience) {
            let named = |(var, fact): &(Var, Arc<Fact>)| {
                (self.rule.pattern.variables[usize::from(*var)].name.clone(), fact.event.clone())
            };
            let (rule, at) = (self.rule.name.clone(), self.world.now);
            self.tally.timed_out += 1;
            self.outputs.push_back(Output::TimedOut(TimedOut {
                rule,
                at,
                events: events.iter().map(named).collect(),
            }));
        }
        let refused = if self.rule.actions.is_empty() { 0 } else { self.act(&mut outlet.acted) };
        refused + self.rule.emit.as_ref().map_or(0, |emit| self.emit(emit, &mut outlet.ledger))
    }

    fn matches(&self) -> impl Iterator<Item = Match<'a>> + use<'a> {
        self.findings.matches(self.report, self.audience)
    }

    fn act(&mut self, acted: &mut Acted) -> u64 {
        let (Report { key, standing, .. }, now) = (self.report, self.world.now);
        if *standing == Standing::Final {
            return 0;
        }
        acted.forget(now - self.task.horizon.unwrap_or_default());
        // A doubtful match cannot start or end a context, and so keeps its turn in case a revision firms it up.
        let is_gradual =
            self.rule.actions.iter().any(|(action, _)| matches!(action, Action::Raise | Action::Lower));
        // An incident that opens again must start its context again, but it is no further evidence for a state.
        if *standing == Standing::All && !is_gradual {
            acted.release(key, &self.matches().map(Match::identity).collect());
        }
        let mut refused = 0;
        for found in self.matches() {
            let probability = found.probability();
            if self.task.horizon.is_some() {
                let actor = (key.clone(), found.identity());
                if acted.all.contains(&actor) || (!is_gradual && probability < LIKELY) {
                    continue;
                }
                if acted.ages.len() >= self.max_entries {
                    refused += 1;
                    continue;
                }
                acted.note(actor, now);
            }
            self.deeds.extend(self.rule.actions.iter().map(|&(action, context)| {
                let key =
                    key.narrowed(&self.rule.pattern.per, &self.world.program.plan.contexts[context].per);
                Deed { action, context, key, probability }
            }));
        }
        refused
    }

    fn emit(&mut self, emit: &Emit, ledger: &mut Ledger) -> u64 {
        let (now, program) = (self.world.now, self.world.program);
        if emit.key.is_empty() && self.task.horizon.is_none() {
            self.matches().for_each(|found| self.emit_final(emit, found));
            return 0;
        }
        let drafts = self.matches().map(|found| (self.id_of(emit, found), self.draft(emit, found))).collect();
        let memory = KEY_MEMORY.max(self.rule.pattern.window.time.unwrap_or_default());
        let final_until = now - self.task.horizon.unwrap_or_default();
        ledger.forget(final_until - memory);
        let (horizon, room) = (
            program.plan.types[emit.kind].revisable.unwrap_or_default(),
            self.max_entries.saturating_sub(ledger.len()),
        );
        let mut books = Books { now, serial: self.serial, horizon, final_until, room, refused: 0 };
        let amendments = ledger.amend(&self.report.key, drafts, self.report.standing, &mut books);
        let refused = books.refused;
        amendments
            .into_iter()
            .for_each(|Amendment { id, revision, change }| self.publish(id, revision, change));
        refused
    }

    /// Emits an event that will never be revised, and so rests on none that can be.
    fn emit_final(&mut self, emit: &Emit, found: Match<'_>) {
        let (event, serial) = (self.event(emit, found), next(self.serial));
        if self.heard[emit.kind] {
            let fact = Fact::derived(event.clone(), serial, found.factors, found.chance, Vec::new());
            self.changes.push(Change { old: None, new: Some(fact), is_input: false });
        }
        self.output(None, Revision::New, event, Vec::new());
    }

    #[inline(always)]
    fn event(&self, emit: &Emit, found: Match<'_>) -> Event {
        let program = self.world.program;
        let mut values: Vec<Value> = self.evaluate(&emit.values, found);
        program.plan.types[emit.kind].locate(&mut values, &program.atlas);
        let last = found.events.last().map(|(_, fact)| &fact.event);
        let time_sd = last.filter(|last| last.time == found.time).map_or(0.0, |last| last.time_sd);
        Event { kind: emit.kind, time: found.time, time_sd, probability: found.probability(), values }
    }

    #[inline(always)]
    fn evaluate(&self, exprs: &[Expr], found: Match<'_>) -> Vec<Value> {
        let mut matched = SmallVec::<[(Var, &Event); 8]>::new();
        matched.extend(found.events.iter().map(|(var, fact)| (*var, &fact.event)));
        let mut scope = Scope::new(self.world, &self.task.per, &self.report.key, &matched);
        exprs.iter().map(|expr| scope.value(expr)).collect()
    }

    fn draft(&self, emit: &Emit, found: Match<'_>) -> Draft {
        let mut support: Vec<_> = found.events.iter().flat_map(|(_, fact)| &fact.support).cloned().collect();
        support.sort_unstable();
        support.dedup();
        let (event, last) = (self.event(emit, found), found.events.last().map_or(0, |(_, fact)| fact.serial));
        let rank = (event.time, last, found.events.len(), event.probability);
        Draft { event, chance: found.chance, factors: found.factors.into(), support, rank }
    }

    /// What revisions will call the event that a match emits.
    fn id_of(&self, emit: &Emit, found: Match<'_>) -> Name {
        if !emit.key.is_empty() {
            return self.id(self.evaluate(&emit.key, found).into_iter());
        }
        self.id(found.identity().into_iter().map(|(var, serial)| {
            Value::Text(format!("{}{serial}", self.rule.pattern.variables[usize::from(var)].name).into())
        }))
    }

    /// The rule's name, its `per` values and `parts`, joined so that no two lists give the same id.
    fn id(&self, parts: impl Iterator<Item = Value>) -> Name {
        let mut id = self.rule.name.to_string();
        self.report.key.values().chain(parts).for_each(|part| write_part(&mut id, &part, self.world.program));
        id.into()
    }

    fn publish(&mut self, id: Name, revision: Revision, change: Change) {
        let Some(fact) = change.fact() else { return };
        let support = fact.support.iter().map(|(.., id)| id.clone()).collect();
        self.output(Some(id), revision, fact.event.clone(), support);
        self.changes.push(change);
    }

    #[inline(always)]
    fn output(&mut self, id: Option<Name>, revision: Revision, event: Event, support: Vec<Name>) {
        let (rule, at) = (self.rule.name.clone(), self.world.now);
        self.tally.derived += u64::from(revision == Revision::New);
        self.outputs.push_back(Output::Derived(Derived { rule, id, revision, at, event, support }));
    }
}

fn write_part(id: &mut String, part: &Value, program: &Compiled) {
    // Writing to a string cannot fail.
    let _ = match part {
        Value::Int(int) => write!(id, "/{int}"),
        Value::Text(text) => write!(id, "/{}", text.replace('%', "%25").replace('/', "%2F")),
        Value::Label(label) => write!(id, "/{}", program.atlas.labels.name(*label)),
        _ => write!(id, "/%"),
    };
}
