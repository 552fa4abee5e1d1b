//! The fusion core as one deterministic machine: agents' messages go in; queries, incidents and
//! situations come out.
//!
//! The core advances in rounds of event time. A round opens when every agent's watermark has passed its end.
//! Its reports are applied in the order (time, agent, id), so the order of their arrival never shows. The
//! tables may then ask, and ask again; the round closes when they have their answers. The rules then
//! see what changed, and the situations that they find are the tables' context in the next round. Rounds in
//! which nothing is due are skipped.
//!
//! The core has no clock. Whoever drives it feeds [`Core::handle`], drains [`Core::poll_message`],
//! [`Core::poll_event`] and [`Core::poll_situation`], and, in place of waiting for an agent that is late, calls
//! [`Core::handle_timeout`].

mod agents;
mod situations;

use std::collections::{BTreeMap, VecDeque};

use roundtable::Manager;
use roundtable_cep::Program;
use roundtable_ontology::{
    Area, Downward, IncidentEvent, Name, Progress, Received, SituationEvent, Span, TableId, Timestamp, Upward,
};

use crate::agents::Agents;
use crate::situations::Situations;
pub use crate::situations::{RuleTally, prelude};

/// How often in one round the tables may widen their questions. A region grows by half or more each time, so
/// this takes it from a street to a city; the rest waits for the next round.
const MAX_PASSES: u32 = 12;

/// A round that is waiting for answers.
#[derive(Clone, Copy, Debug)]
struct Round {
    end: Timestamp,
    passes: u32,
}

/// The tables and the rules behind them, driven in rounds.
#[derive(Debug)]
pub struct Core {
    manager: Manager,
    situations: Situations,
    round_length: Span,
    agents: Agents,
    /// Reports that are not applied yet, by the end of their round.
    inbox: BTreeMap<Timestamp, Vec<Received>>,
    outbox: VecDeque<Downward>,
    events: VecDeque<IncidentEvent>,
    last_query: u64,
    round: Option<Round>,
    /// The end of the last round that was run or skipped.
    closed: Timestamp,
}

impl Core {
    /// A core whose rounds are `round_length` long, and wait for `agents`. Others may still send reports.
    /// With no agent to wait for, only [`handle_timeout`](Self::handle_timeout) moves time on.
    /// `rules` must have been compiled with the [`prelude`].
    pub fn new(
        manager: Manager,
        rules: Program,
        round_length: Span,
        agents: impl IntoIterator<Item = Name>,
    ) -> Self {
        Self {
            manager,
            situations: Situations::new(rules),
            round_length: round_length.max(Span::from_millis(1)),
            agents: Agents::new(agents),
            inbox: BTreeMap::new(),
            outbox: VecDeque::new(),
            events: VecDeque::new(),
            last_query: 0,
            round: None,
            closed: Timestamp::MIN,
        }
    }

    /// Takes in one message from an agent, and runs every round that it makes possible.
    pub fn handle(&mut self, agent: &Name, message: Upward, received_at: Timestamp) {
        match message {
            Upward::Report(data) => {
                let due = self.inbox.entry(data.generated_at.ceil(self.round_length)).or_default();
                due.push(Received { agent: agent.clone(), received_at, data });
            }
            Upward::NoData(table, reason) => self.agents.handle_no_data(agent, table, reason),
            Upward::Progress(progress) => {
                self.agents.handle_progress(agent, progress);
                self.run();
            }
        }
    }

    /// Stops waiting: takes every agent to have come as far as `until`, and to have answered all that was
    /// asked. What a late agent sends afterwards counts in a later round.
    pub fn handle_timeout(&mut self, until: Timestamp) {
        self.agents.assume(Progress { watermark: until, answered: self.last_query });
        self.run();
    }

    /// Opens a table on an area and start time because a person asks. Before time has begun to move, or
    /// with a start still to come, the request counts as made at `start`.
    pub fn investigate(&mut self, area: &Area, start: Timestamp) -> TableId {
        let now = self.round.map_or(self.closed, |round| round.end);
        let table = self.manager.investigate(area, start, now.max(start));
        self.collect_messages();
        table
    }

    /// The next message, which goes to every agent.
    pub fn poll_message(&mut self) -> Option<Downward> {
        self.outbox.pop_front()
    }

    /// The next change to an incident.
    pub fn poll_event(&mut self) -> Option<IncidentEvent> {
        self.events.pop_front()
    }

    /// The next change to a situation.
    pub fn poll_situation(&mut self) -> Option<SituationEvent> {
        self.situations.poll()
    }

    /// The end of the next round in which something is due, even if no more reports come.
    pub fn next_round(&self) -> Option<Timestamp> {
        let first_report = self.inbox.keys().next().copied();
        let deadlines = [first_report, self.manager.next_deadline(), self.situations.next_deadline()];
        let due = deadlines.into_iter().flatten().min()?;
        Some(due.ceil(self.round_length).max(self.closed + self.round_length))
    }

    /// The manager, for its tally and its open incidents.
    pub fn manager(&self) -> &Manager {
        &self.manager
    }

    /// What the rules could not take into account.
    pub fn rule_tally(&self) -> &RuleTally {
        self.situations.tally()
    }

    fn run(&mut self) {
        while self.agents.have_answered(self.last_query) {
            let Some(round) = self.round.or_else(|| self.open_round()) else {
                // The empty rounds are over too: nothing that comes later may be dated back into them.
                self.closed = self.closed.max(self.agents.watermark().floor(self.round_length));
                return;
            };
            self.deliver(round.end);
            if round.passes < MAX_PASSES && self.manager.deliberate(round.end) {
                self.round = Some(Round { passes: round.passes + 1, ..round });
            } else {
                self.close_round(round.end);
            }
            self.collect_messages();
        }
    }

    fn open_round(&self) -> Option<Round> {
        let end = self.next_round().filter(|&end| self.closed < end && end <= self.agents.watermark())?;
        Some(Round { end, passes: 0 })
    }

    fn close_round(&mut self, end: Timestamp) {
        self.manager.conclude(end);
        while let Some(event) = self.manager.poll_event() {
            self.situations.handle(&event, end);
            self.events.push_back(event);
        }
        self.situations.conclude(end);
        self.manager.expect(self.situations.expectations());
        (self.round, self.closed) = (None, end);
    }

    /// Gives the manager all that was known by `now`.
    fn deliver(&mut self, now: Timestamp) {
        while let Some(due) = self.inbox.first_entry().filter(|due| *due.key() <= now) {
            let mut reports = due.remove();
            reports.sort_by_cached_key(|Received { agent, data, .. }| {
                (data.generated_at, agent.clone(), data.id.clone())
            });
            reports.into_iter().for_each(|report| self.manager.handle_report(report));
        }
        for excuse in self.agents.take_excuses(now) {
            self.manager.handle_no_data(excuse.agent, &excuse.table, excuse.reason);
        }
    }

    fn collect_messages(&mut self) {
        while let Some(message) = self.manager.poll_message() {
            if let Downward::Query(query) = &message {
                self.last_query = query.serial;
            }
            self.outbox.push_back(message);
        }
    }
}
