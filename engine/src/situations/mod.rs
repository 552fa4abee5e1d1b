//! The stage behind the tables: incidents go to the rules as events, and what these derive becomes situations.

mod incidents;
mod reading;
mod register;

use roundtable::Expectation;
use roundtable_cep::{Derived, Engine, Options, Output, Program, Revision, Source};
use roundtable_ontology::{Change, IncidentEvent, Interval, Name, Record, Span, TableId, Timestamp};

use self::incidents::Incidents;
use self::register::Register;

// These three are as the prelude declares them.
const INCIDENT: &str = "Incident";
const SITUATION: &str = "Situation";
const REVISABLE: Span = Span::days(45);

/// The declarations of `Incident` and `Situation`, which the rules of a [`Core`](crate::Core) must begin with.
pub fn prelude() -> Source {
    Source::new("(default) prelude.rules", include_str!("prelude.rules"))
}

/// What the rules could not take into account. Unless all are zero, situations may be missing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// How many situations have come with no id, being final.
    unnamed: u64,
    tally: RuleTally,
}

impl Situations {
    pub(crate) fn new(program: Program) -> Self {
        let mut options = Options::default();
        options.report_timeouts = false;
        Self {
            engine: Engine::new(program.clone(), options),
            program,
            incidents: Incidents::default(),
            register: Register::default(),
            unnamed: 0,
            tally: RuleTally::default(),
        }
    }

    /// Takes in a change that the tables made in the round that ends `now`.
    pub(crate) fn handle(&mut self, IncidentEvent { change, incident, .. }: &IncidentEvent, now: Timestamp) {
        let taken = match change {
            Change::Opened | Change::Updated | Change::Ended => {
                self.incidents.revise(incident, &self.program, now).map(|event| self.engine.push(event))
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
        for (id, derived) in self.last_words() {
            if derived.revision == Revision::Retracted {
                self.register.retract(&id, now);
                continue;
            }
            let members: Vec<_> = derived.support.iter().cloned().map(TableId::new).collect();
            let start = self.incidents.span(&members).map_or(derived.event.time(), Interval::start);
            match reading::situation(id, &derived, &self.program, start, now) {
                Some(stated) => self.register.revise(stated, &self.incidents, now),
                None => self.tally.skipped += 1,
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
        self.register.poll().map(Record::Situation)
    }

    pub(crate) fn tally(&self) -> &RuleTally {
        &self.tally
    }

    /// Drains the engine, and keeps its last word on each situation: a round is one step to the outside.
    fn last_words(&mut self) -> Vec<(Name, Derived)> {
        let mut words: Vec<(Name, Derived)> = Vec::new();
        while let Some(output) = self.engine.poll() {
            match output {
                Output::Derived(derived) if self.program.type_name(&derived.event) == SITUATION => {
                    let id = derived.id.clone().unwrap_or_else(|| {
                        self.unnamed += 1;
                        format!("{}/{}", derived.rule, self.unnamed).into()
                    });
                    words.retain(|(earlier, _)| *earlier != id);
                    words.push((id, derived));
                }
                Output::Overflow(_) => self.tally.overflows += 1,
                Output::Late(_) => self.tally.late += 1,
                _ => {}
            }
        }
        words
    }
}
