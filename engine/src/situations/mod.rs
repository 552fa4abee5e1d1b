//! The stage behind the tables: incidents go to the rules as events, and what these derive becomes situations.

mod contexts;
mod incidents;
mod naming;
mod reading;
mod register;
mod saving;
mod trial;

use roundtable::Expectation;
use roundtable_cep::{ContextChange, Derived, Engine, Options, Output, Program, Revision, Source};
use roundtable_ontology::{
    Change, IncidentEvent, Interval, Name, Record, Situation, Span, TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

use self::contexts::Contexts;
use self::incidents::Incidents;
use self::naming::Naming;
use self::register::Register;
pub(crate) use self::saving::Snapshot;
pub use self::trial::Trial;

// These three are as the prelude declares them.
const INCIDENT: &str = "Incident";
const SITUATION: &str = "Situation";
const REVISABLE: Span = Span::days(45);

/// The declarations of `Incident` and `Situation`, which the rules of a [`Core`](crate::Core) must begin with.
pub fn prelude() -> Source {
    Source::new("(default) prelude.rules", include_str!("prelude.rules"))
}

/// What the rules could not take into account. Unless all are zero, situations may be missing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RuleTally {
    /// How often a cap was reached.
    pub overflows: u64,
    /// Events that came after their time had been worked off.
    pub late: u64,
    /// Incidents that the rules could not read, and situations that came out with no title or area.
    pub skipped: u64,
}

impl RuleTally {
    /// Each count with its name.
    pub fn counts(&self) -> [(&'static str, u64); 3] {
        [("overflows", self.overflows), ("late", self.late), ("skipped", self.skipped)]
    }
}

#[derive(Debug)]
pub(crate) struct Situations {
    program: Program,
    engine: Engine,
    incidents: Incidents,
    register: Register,
    contexts: Contexts,
    naming: Naming,
    tally: RuleTally,
}

impl Situations {
    pub(crate) fn new(program: Program) -> Self {
        Self {
            engine: Engine::new(program.clone(), options()),
            program,
            incidents: Incidents::default(),
            register: Register::default(),
            contexts: Contexts::default(),
            naming: Naming::default(),
            tally: RuleTally::default(),
        }
    }

    /// Takes in a change that the tables made in the round that ends `now`.
    pub(crate) fn handle(
        &mut self,
        IncidentEvent { number, change, incident }: &IncidentEvent,
        now: Timestamp,
    ) {
        let taken = match change {
            Change::Opened | Change::Updated | Change::Ended => {
                self.incidents.revise(incident, (now, *number));
                self.incidents.event(&incident.id, &self.program).map(|event| self.engine.push(event))
            }
            Change::Merged | Change::Withdrawn => {
                self.incidents.remove(&incident.id);
                self.engine.retract(INCIDENT, incident.id.as_str(), now).ok()
            }
        };
        self.tally.skipped += u64::from(taken.is_none());
    }

    /// Runs the rules up to and including `now`, and publishes what has changed.
    pub(crate) fn conclude(&mut self, now: Timestamp) {
        self.engine.advance(now + Span::from_millis(1));
        let (words, contexts) = self.last_words();
        contexts.into_iter().for_each(|change| self.contexts.publish(change, &self.program));
        for (own, derived) in words {
            if derived.revision == Revision::Retracted {
                self.register.retract(&self.naming.public(&own, &derived.rule, &self.program), now);
            } else if let Some(stated) = self.read(&own, &derived, now) {
                self.register.revise(stated, &self.incidents, now);
            }
        }
        self.register.review(&self.incidents, now);
        self.incidents.forget_old(now);
    }

    /// When a round is next needed even if no incident changes.
    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        let ends = self.register.active().filter_map(|situation| situation.interval.end());
        ends.chain(self.engine.next_deadline()).min()
    }

    /// What the active situations lead the tables to expect.
    pub(crate) fn expectations(&self) -> Vec<Expectation> {
        let expectations = self.register.active().filter_map(|situation| {
            let label = situation.expects.clone()?;
            Some(Expectation { label, area: situation.area.clone(), grounds: situation.incidents.clone() })
        });
        expectations.collect()
    }

    pub(crate) fn poll(&mut self) -> Option<Record> {
        self.contexts.poll().map(Record::Context).or_else(|| self.register.poll().map(Record::Situation))
    }

    pub(crate) fn tally(&self) -> &RuleTally {
        &self.tally
    }

    /// The situation that the engine has derived under its `own` id, if it makes sense as one.
    fn read(&mut self, own: &Name, derived: &Derived, now: Timestamp) -> Option<Situation> {
        let members: Vec<_> = derived.support.iter().cloned().map(TableId::new).collect();
        let start = self.incidents.span(&members).map_or(derived.event.time(), Interval::start);
        let id = self.naming.public(own, &derived.rule, &self.program);
        let situation = reading::situation(id, derived, &self.program, start, now);
        self.tally.skipped += u64::from(situation.is_none());
        situation
    }

    /// Drains the engine, and keeps the changes of contexts and its last word on each situation: a round is one
    /// step to the outside.
    fn last_words(&mut self) -> (Vec<(Name, Derived)>, Vec<ContextChange>) {
        let (mut words, mut contexts) = (Vec::<(Name, Derived)>::new(), Vec::new());
        while let Some(output) = self.engine.poll() {
            match output {
                Output::Derived(derived) if self.program.type_name(&derived.event) == SITUATION => {
                    let id = self.naming.own(&derived);
                    words.retain(|(earlier, _)| *earlier != id);
                    words.push((id, derived));
                }
                Output::Context(change) => contexts.push(change),
                Output::Overflow(_) => self.tally.overflows += 1,
                Output::Late(_) => self.tally.late += 1,
                _ => {}
            }
        }
        (words, contexts)
    }
}

fn options() -> Options {
    let mut options = Options::default();
    options.report_timeouts = false;
    options
}
