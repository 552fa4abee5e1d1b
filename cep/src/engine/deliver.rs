//! What a rule does with its matches: it emits events, and acts on contexts.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;
use std::sync::Arc;

use roundtable_ontology::{Name, Timestamp};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::contexts::Deed;
use super::eval::{Scope, World};
use super::fact::{Audience, Change, Fact, Key, Match};
use super::ledger::{Amendment, Books, Draft, Ledger};
use super::matcher::{Report, Standing};
use super::schedule::Task;
use super::{LIKELY, next};
use crate::plan::{Action, Emit, KEY_MEMORY, Rule, Var};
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
    pub(super) world: World<'a>,
    pub(super) task: &'a Task,
    pub(super) rule: &'a Rule,
    pub(super) audience: Audience,
    pub(super) report: &'a Report,
    pub(super) serial: &'a mut u64,
    pub(super) max_entries: usize,
    pub(super) changes: &'a mut Vec<Change>,
    pub(super) deeds: &'a mut Vec<Deed>,
    pub(super) outputs: &'a mut Vec<Output>,
}

impl<'a> Delivery<'a> {
    /// Carries the delivery out, and returns how many events and actions it had to refuse.
    pub(super) fn run(mut self, outlet: &mut Outlet) -> u64 {
        for (_, events) in self.report.timed_out.iter().filter(|(audience, _)| audience & self.audience != 0)
        {
            let named = |(var, fact): &(Var, Arc<Fact>)| {
                (self.rule.pattern.variables[usize::from(*var)].name.clone(), fact.event.clone())
            };
            let (rule, at) = (self.rule.name.clone(), self.world.now);
            self.outputs.push(Output::TimedOut(TimedOut {
                rule,
                at,
                events: events.iter().map(named).collect(),
            }));
        }
        let refused = if self.rule.actions.is_empty() { 0 } else { self.act(&mut outlet.acted) };
        refused + self.rule.emit.as_ref().map_or(0, |emit| self.emit(emit, &mut outlet.ledger))
    }

    fn matches(&self) -> impl Iterator<Item = &'a Match> + use<'a> {
        let audience = self.audience;
        self.report.matches.iter().filter(move |found| found.audience & audience != 0)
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
        let drafts = self.matches().map(|found| self.draft(emit, found));
        if emit.key.is_empty() && self.task.horizon.is_none() {
            for (_, draft) in drafts.collect::<SmallVec<[_; 1]>>() {
                let change =
                    Change { old: None, new: Some(draft.into_fact(next(self.serial))), is_input: false };
                self.publish(None, Revision::New, change);
            }
            return 0;
        }
        let drafts = drafts.collect();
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
            .for_each(|Amendment { id, revision, change }| self.publish(Some(id), revision, change));
        refused
    }

    /// The event that a match emits, with its id if it may be revised.
    fn draft(&self, emit: &Emit, found: &Match) -> (Name, Draft) {
        let program = self.world.program;
        let matched: SmallVec<[(Var, &Event); 8]> =
            found.events.iter().map(|(var, fact)| (*var, &fact.event)).collect();
        let mut scope = Scope::new(self.world, &self.rule.pattern, &self.report.key, &matched);
        let mut values: Vec<Value> = emit.values.iter().map(|expr| scope.value(expr)).collect();
        program.plan.types[emit.kind].locate(&mut values, &program.atlas);

        let id = match (emit.key.is_empty(), self.task.horizon) {
            (true, None) => Name::default(),
            (true, Some(_)) => self.id(found.identity().into_iter().map(|(var, serial)| {
                Value::Text(format!("{}{serial}", self.rule.pattern.variables[usize::from(var)].name).into())
            })),
            (false, _) => self.id(emit.key.iter().map(|expr| scope.value(expr))),
        };
        let mut support: Vec<_> = found.events.iter().flat_map(|(_, fact)| &fact.support).cloned().collect();
        support.sort_unstable();
        support.dedup();
        let last = found.events.last().map(|(_, fact)| fact);
        let (time, probability) = (found.time, found.probability());
        let time_sd = last.filter(|last| last.event.time == time).map_or(0.0, |last| last.event.time_sd);
        let event = Event { kind: emit.kind, time, time_sd, probability, values };
        let rank = (time, last.map_or(0, |last| last.serial), found.events.len(), probability);
        (id, Draft { event, chance: found.chance, factors: found.factors.clone(), support, rank })
    }

    /// The rule's name, its `per` values and `parts`, joined so that no two lists give the same id.
    fn id(&self, parts: impl Iterator<Item = Value>) -> Name {
        let mut id = self.rule.name.to_string();
        self.report.key.values().chain(parts).for_each(|part| write_part(&mut id, &part, self.world.program));
        id.into()
    }

    fn publish(&mut self, id: Option<Name>, revision: Revision, change: Change) {
        let Some(fact) = change.new.as_ref().or(change.old.as_ref()) else { return };
        let support = fact.support.iter().map(|(.., id)| id.clone()).collect();
        let (rule, at, event) = (self.rule.name.clone(), self.world.now, fact.event.clone());
        self.outputs.push(Output::Derived(Derived { rule, id, revision, at, event, support }));
        self.changes.push(change);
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
