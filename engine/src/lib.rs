//! The fusion core as one deterministic machine: agents' messages go in; queries and incidents come out.
//!
//! The core advances in rounds of event time. A round opens when every agent's watermark has passed its end.
//! Its reports are applied in the order (time, agent, id), so the order of their arrival never shows. The
//! tables may then ask, and ask again; the round closes when they have their answers. Rounds in which
//! nothing is due are skipped.
//!
//! The core has no clock. Whoever drives it feeds [`Core::handle`], drains [`Core::poll_message`] and
//! [`Core::poll_event`], and, in place of waiting for an agent that is late, calls [`Core::handle_timeout`].

use std::collections::{BTreeMap, VecDeque};

use roundtable::Manager;
use roundtable_ontology::{
    Area, Downward, IncidentEvent, Name, Progress, Received, Span, TableId, Timestamp, Upward,
};

/// How often in one round the tables may widen their questions. A region grows by half or more each time, so
/// this takes it from a street to a city; the rest waits for the next round.
const MAX_PASSES: u32 = 12;

/// A round that is waiting for answers.
#[derive(Clone, Copy, Debug)]
struct Round {
    end: Timestamp,
    passes: u32,
}

/// The manager and its tables, driven in rounds.
#[derive(Debug)]
pub struct Core {
    manager: Manager,
    round_length: Span,
    /// The agents that the core waits for, and how far each has come.
    agents: BTreeMap<Name, Progress>,
    /// Reports that are not applied yet, by the end of their round.
    inbox: BTreeMap<Timestamp, Vec<Received>>,
    outbox: VecDeque<Downward>,
    last_query: u64,
    round: Option<Round>,
    closed: Timestamp,
}

impl Core {
    /// A core whose rounds are `round_length` long, and wait for `agents`. Others may still send reports.
    pub fn new(manager: Manager, round_length: Span, agents: impl IntoIterator<Item = Name>) -> Self {
        let not_begun = Progress { watermark: Timestamp::MIN, answered: 0 };
        Self {
            manager,
            round_length: round_length.max(Span::from_millis(1)),
            agents: agents.into_iter().map(|name| (name, not_begun)).collect(),
            inbox: BTreeMap::new(),
            outbox: VecDeque::new(),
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
            Upward::NoData(table, reason) => self.manager.handle_no_data(agent.clone(), &table, reason),
            Upward::Progress(progress) => {
                if let Some(known) = self.agents.get_mut(agent) {
                    catch_up(known, progress);
                }
                self.run();
            }
        }
    }

    /// Stops waiting: takes every agent to have come as far as `until`, and to have answered all that was
    /// asked. What a late agent sends afterwards counts in a later round.
    pub fn handle_timeout(&mut self, until: Timestamp) {
        let assumed = Progress { watermark: until, answered: self.last_query };
        self.agents.values_mut().for_each(|known| catch_up(known, assumed));
        self.run();
    }

    /// Opens a table on an area and start time because a person asks.
    pub fn investigate(&mut self, area: &Area, start: Timestamp) -> TableId {
        let table = self.manager.investigate(area, start, self.closed.max(start));
        self.collect_messages();
        table
    }

    /// The next message, which goes to every agent.
    pub fn poll_message(&mut self) -> Option<Downward> {
        self.outbox.pop_front()
    }

    /// The next change to an incident.
    pub fn poll_event(&mut self) -> Option<IncidentEvent> {
        self.manager.poll_event()
    }

    /// The end of the next round in which something is due, even if no more reports come.
    pub fn next_round(&self) -> Option<Timestamp> {
        let first_report = self.inbox.keys().next().copied();
        let due = first_report.into_iter().chain(self.manager.next_deadline()).min()?;
        Some(due.ceil(self.round_length).max(self.closed + self.round_length))
    }

    /// The manager, for its tally and its open incidents.
    pub fn manager(&self) -> &Manager {
        &self.manager
    }

    fn run(&mut self) {
        while self.agents.values().all(|agent| agent.answered >= self.last_query) {
            let Some(round) = self.round.or_else(|| self.open_round()) else { return };
            while let Some(due) = self.inbox.first_entry().filter(|due| *due.key() <= round.end) {
                let mut reports = due.remove();
                reports.sort_by_cached_key(|Received { agent, data, .. }| {
                    (data.generated_at, agent.clone(), data.id.clone())
                });
                reports.into_iter().for_each(|report| self.manager.handle_report(report));
            }
            if round.passes < MAX_PASSES && self.manager.deliberate(round.end) {
                self.round = Some(Round { passes: round.passes + 1, ..round });
            } else {
                self.manager.conclude(round.end);
                (self.round, self.closed) = (None, round.end);
            }
            self.collect_messages();
        }
    }

    fn open_round(&self) -> Option<Round> {
        let watermark = self.agents.values().map(|agent| agent.watermark).min()?;
        let end = self.next_round().filter(|&end| self.closed < end && end <= watermark)?;
        Some(Round { end, passes: 0 })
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

/// Progress never goes back, whatever an agent says.
fn catch_up(known: &mut Progress, news: Progress) {
    *known = Progress {
        watermark: known.watermark.max(news.watermark),
        answered: known.answered.max(news.answered),
    };
}
