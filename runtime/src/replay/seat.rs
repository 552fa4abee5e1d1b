//! An agent with its records, on as many threads as it can use.
//!
//! Records are always read ahead. An agent whose findings do not depend on what it is asked also works ahead, and
//! only its clerk stays with the core, where it learns of each round's findings when that round has come.

use std::thread::Scope;

use roundtable_connectors::read::ReadError;
use roundtable_isa::{Agent, Clerk, Health, Notes};
use roundtable_ontology::{Downward, Observation, Span, Timestamp, Upward};

use super::ahead::{Ahead, Hatch, Stop};

/// Observations in time order.
pub(super) trait Records: Iterator<Item = Result<Observation, ReadError>> + Send {}

impl<R: Iterator<Item = Result<Observation, ReadError>> + Send> Records for R {}

/// What an agent has found in one round.
pub(super) struct Turn {
    end: Timestamp,
    first_record: Option<Timestamp>,
    notes: Notes,
}

pub(super) enum Seat<'scope, R> {
    Whole(Box<dyn Agent>, Ahead<'scope, Observation, R>),
    Split(Box<Clerk>, Ahead<'scope, Turn, (Box<dyn Agent>, R)>),
}

impl<'scope, R: Records + 'scope> Seat<'scope, R> {
    pub(super) fn start(
        scope: &'scope Scope<'scope, '_>,
        mut agent: Box<dyn Agent>,
        records: R,
        round: Span,
    ) -> Self {
        match agent.detach_clerk() {
            Some(clerk) => Self::Split(
                Box::new(clerk),
                Ahead::start(scope, (agent, records), move |(agent, records), hatch| {
                    work_ahead(&mut **agent, records, round, hatch)
                }),
            ),
            None => Self::Whole(
                agent,
                Ahead::start(scope, records, |records, hatch| {
                    records.try_for_each(|record| hatch.put(record?, 1))
                }),
            ),
        }
    }

    /// Before the first round: the time of its first record.
    pub(super) fn first_record(&mut self) -> Result<Option<Timestamp>, ReadError> {
        Ok(match self {
            Self::Whole(_, records) => records.peek()?.map(Observation::time),
            Self::Split(_, turns) => turns.peek()?.and_then(|turn| turn.first_record),
        })
    }

    /// The end of the next round in which it has something to do.
    pub(super) fn next_round(&mut self, round: Span) -> Result<Option<Timestamp>, ReadError> {
        Ok(match self {
            Self::Whole(agent, records) => next_round(&**agent, records.peek()?, round),
            Self::Split(_, turns) => turns.peek()?.map(|turn| turn.end),
        })
    }

    /// Brings it to the end of a round, which is no later than its [next](Self::next_round).
    pub(super) fn advance(&mut self, now: Timestamp) -> Result<(), ReadError> {
        match self {
            Self::Whole(agent, records) => {
                while let Some(record) = records.next_if(|record| record.time() < now)? {
                    agent.observe(record);
                }
                agent.advance(now);
            }
            Self::Split(clerk, turns) => {
                let turn = turns.next_if(|turn| turn.end <= now)?;
                clerk.advance(turn.map(|turn| turn.notes).unwrap_or_default(), now);
            }
        }
        Ok(())
    }

    pub(super) fn handle(&mut self, message: &Downward) {
        match self {
            Self::Whole(agent, _) => agent.handle(message),
            Self::Split(clerk, _) => clerk.handle(message),
        }
    }

    pub(super) fn poll_message(&mut self) -> Option<Upward> {
        match self {
            Self::Whole(agent, _) => agent.poll_message(),
            Self::Split(clerk, _) => clerk.poll_message(),
        }
    }

    /// The agent's health at the end of the last round, and what is left of its records.
    pub(super) fn finish(self, now: Timestamp) -> (Health, R) {
        match self {
            Self::Whole(agent, records) => (agent.health(), records.finish()),
            Self::Split(clerk, turns) => {
                let (mut agent, records) = turns.finish();
                agent.advance(now);
                (clerk.complete(agent.health()), records)
            }
        }
    }
}

fn next_round(agent: &dyn Agent, record: Option<&Observation>, round: Span) -> Option<Timestamp> {
    let deadline = agent.next_deadline().map(|deadline| deadline.ceil(round));
    deadline.into_iter().chain(record.map(|record| record.time().floor(round) + round)).min()
}

/// Takes an agent through every round in which it has something to do.
fn work_ahead(
    agent: &mut dyn Agent,
    records: &mut impl Records,
    round: Span,
    hatch: &mut Hatch<Turn>,
) -> Result<(), Stop> {
    let (mut next, mut now) = (records.next().transpose()?, Timestamp::MIN);
    while let Some(end) = next_round(agent, next.as_ref(), round).filter(|&end| end > now) {
        let first_record = next.as_ref().map(Observation::time);
        while let Some(record) = next.take_if(|record| record.time() < end) {
            agent.observe(record);
            next = records.next().transpose()?;
        }
        agent.advance(end);
        let notes = agent.take_notes();
        let weight = 1 + notes.len();
        hatch.put(Turn { end, first_record, notes }, weight)?;
        now = end;
    }
    Ok(())
}
