//! Trying rules on incidents that have already happened.

use roundtable_cep::Program;
use roundtable_ontology::{IncidentEvent, Record, Timestamp};

use super::{RuleTally, Situations};

/// The rules alone, fed with past incidents. What they find does not go back to any table.
#[derive(Debug)]
pub struct Trial {
    situations: Situations,
    /// The time of the changes that the rules have been given, but have not worked off yet.
    now: Timestamp,
}

impl Trial {
    /// `rules` must have been compiled with the [`prelude`](super::prelude).
    pub fn new(rules: Program) -> Self {
        Self { situations: Situations::new(rules), now: Timestamp::MIN }
    }

    /// Takes in the next change to an incident.
    pub fn handle(&mut self, event: &IncidentEvent) {
        self.advance(event.incident.updated_at);
        self.situations.handle(event, self.now);
    }

    /// Works off all that happened before `time`.
    pub fn advance(&mut self, time: Timestamp) {
        while self.now < time {
            self.situations.conclude(self.now);
            self.now = self
                .situations
                .next_deadline()
                .filter(|&due| due > self.now)
                .map_or(time, |due| due.min(time));
        }
    }

    /// The next change to a situation or a context.
    pub fn poll(&mut self) -> Option<Record> {
        self.situations.poll()
    }

    /// What the rules could not take into account.
    pub fn tally(&self) -> &RuleTally {
        self.situations.tally()
    }
}
