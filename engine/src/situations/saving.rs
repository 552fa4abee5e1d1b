//! Saving the rules' state, and bringing a new engine up to date where that cannot be used.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use roundtable_cep::{Derived, Engine, Program, Revision};
use roundtable_ontology::{Name, Record, Situation, Span, Status, TableId, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Contexts, Incidents, Naming, Register, RuleTally, Situations, options};

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot<'a> {
    engine: roundtable_cep::Snapshot,
    incidents: Cow<'a, Incidents>,
    register: Cow<'a, Register>,
    contexts: Cow<'a, Contexts>,
    naming: Cow<'a, Naming>,
    tally: Cow<'a, RuleTally>,
}

impl Situations {
    pub(crate) fn snapshot(&self) -> Snapshot<'_> {
        Snapshot {
            engine: self.engine.snapshot(),
            incidents: Cow::Borrowed(&self.incidents),
            register: Cow::Borrowed(&self.register),
            contexts: Cow::Borrowed(&self.contexts),
            naming: Cow::Borrowed(&self.naming),
            tally: Cow::Borrowed(&self.tally),
        }
    }

    /// Here and below, `now` is the end of the last round.
    pub(crate) fn restore(program: Program, snapshot: Snapshot<'_>, now: Timestamp) -> Self {
        let mut situations = Self {
            incidents: snapshot.incidents.into_owned(),
            register: snapshot.register.into_owned(),
            contexts: snapshot.contexts.into_owned(),
            naming: snapshot.naming.into_owned(),
            tally: snapshot.tally.into_owned(),
            ..Self::new(program)
        };
        situations.go_on_from(snapshot.engine, now);
        situations
    }

    pub(crate) fn reconfigure(&mut self, program: Program, now: Timestamp) {
        self.program = program;
        self.go_on_from(self.engine.snapshot(), now);
    }

    /// The state that the latest record of each subject describes.
    pub(crate) fn resume(program: Program, latest: &[Record], now: Timestamp) -> Self {
        let mut situations = Self::new(program);
        let ranks = ranks(latest);
        for record in latest {
            match record {
                Record::Incident(event)
                    if matches!(event.incident.status, Status::Active | Status::Ended) =>
                {
                    let rank = ranks.get(&event.incident.id).copied().unwrap_or_default();
                    situations.incidents.revise(&event.incident, (event.incident.detection.at, rank));
                    situations.incidents.revise(&event.incident, (event.incident.updated_at, u64::MAX));
                }
                Record::Situation(event) => situations.register.resume(event),
                Record::Context(state) => situations.contexts.resume(state),
                _ => {}
            }
        }
        situations.incidents.forget_old(now);
        // The records do not tell how a box has grown, so a rule may have been right about what it cannot see now.
        for unstated in situations.catch_up(now) {
            if situations.program.is_keyed(&unstated.rule).is_none() {
                situations.register.give_up(unstated, &situations.incidents, now);
            }
        }
        situations
    }

    fn go_on_from(&mut self, engine: roundtable_cep::Snapshot, now: Timestamp) {
        match Engine::restore(self.program.clone(), options(), engine) {
            Ok(engine) => self.engine = engine,
            Err(_other_rules) => {
                for unstated in self.catch_up(now) {
                    self.register.give_up(unstated, &self.incidents, now);
                }
            }
        }
    }

    /// Shows a new engine the past, and publishes what that changes about the present. Returns the active
    /// situations that it has not stated again.
    fn catch_up(&mut self, now: Timestamp) -> Vec<Situation> {
        self.engine = Engine::new(self.program.clone(), options());
        self.naming = Naming::after(self.register.events_sent());
        self.incidents.history(&self.program).into_iter().for_each(|event| self.engine.push(event));
        self.engine.advance(now + Span::from_millis(1));
        let (words, contexts) = self.last_words();
        self.contexts.reconcile(contexts, &self.program, now);

        let mut stated = BTreeSet::new();
        for (own, derived) in words.into_iter().filter(|(_, it)| it.revision != Revision::Retracted) {
            if let Some(known) = self.known_as(&derived, &stated) {
                self.naming.inherit(own.clone(), known);
            }
            if let Some(situation) = self.read(&own, &derived, now) {
                stated.insert(situation.id.clone());
                self.register.restate(situation, &self.incidents, now);
            }
        }
        self.register.active().filter(|situation| !stated.contains(&situation.id)).cloned().collect()
    }

    /// The id of the situation that a rule with no key has stated before on the same incidents.
    fn known_as(&self, derived: &Derived, taken: &BTreeSet<Name>) -> Option<Name> {
        if self.program.is_keyed(&derived.rule) == Some(true) {
            return None;
        }
        let is_same = |known: &&Situation| {
            known.rule == derived.rule && known.incidents.iter().map(|id| id.as_str()).eq(&derived.support)
        };
        self.register.all().filter(is_same).map(|known| known.id.clone()).find(|id| !taken.contains(id))
    }
}

/// Of incidents that were announced in one round, only their situations still tell which came first.
fn ranks(latest: &[Record]) -> BTreeMap<&TableId, u64> {
    let mut ranks = BTreeMap::new();
    for record in latest {
        let Record::Situation(event) = record else { continue };
        for (id, place) in event.situation.incidents.iter().zip(0..) {
            ranks.entry(id).and_modify(|rank: &mut u64| *rank = place.max(*rank)).or_insert(place);
        }
    }
    ranks
}
