//! The fusion core as one deterministic machine: agents' messages and people's actions go in; queries, and
//! records of incidents, situations, alarms and escalations come out.
//!
//! The core advances in rounds of event time. A round opens when every agent's watermark has passed its end.
//! Its reports are applied in the order (time, agent, id), so the order of their arrival never shows. The
//! tables may then ask, and ask again; the round closes when they have their answers. The rules then
//! see what changed, and the situations that they find are the tables' context in the next round. Rounds in
//! which nothing is due are skipped.
//!
//! The core has no clock. Whoever drives it feeds [`Core::handle`] and [`Core::act`], drains
//! [`Core::poll_message`] and [`Core::poll_record`], and, in place of waiting for an agent that is late, calls
//! [`Core::leave`] or [`Core::handle_timeout`].

mod actions;
mod agents;
mod alarms;
mod delivery;
mod people;
mod rounds;
mod saving;
mod situations;
mod watch;

use std::collections::{BTreeMap, VecDeque};

use roundtable::{Manager, Priors};
use roundtable_cep::Program;
use roundtable_ontology::{
    Addressed, LabelTree, Name, Progress, Received, Record, RtData, SourceFault, Span, Timestamp, Upward,
};

use crate::agents::Agents;
pub use crate::alarms::{AlarmPolicy, LabelPolicy, Sites, SituationPolicy};
use crate::alarms::{Alarms, Terms};
use crate::people::People;
pub use crate::people::{Exit, ExitPolicy, ExitRule, PeopleTally};
use crate::rounds::Round;
pub use crate::saving::RestoreError;
use crate::situations::Situations;
pub use crate::situations::{RuleTally, Trial, prelude};
use crate::watch::Watch;
pub use crate::watch::{WatchSettings, WatchTally};

/// All that a deployment lays down for the core.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The label tree.
    pub labels: LabelTree,
    /// How common, large and long each kind of incident is.
    pub priors: Priors,
    /// The tables' settings.
    pub tables: roundtable::Settings,
    /// The rules, compiled with the [`prelude`].
    pub rules: Program,
    /// The length of a round.
    pub round: Span,
    /// How alarms are rated and repeated.
    pub alarms: AlarmPolicy,
    /// What becomes of undecided tables.
    pub exits: ExitPolicy,
    /// Whose faint evidence is added up.
    pub watch: WatchSettings,
}

impl Setup {
    /// Flat priors, rounds of a minute, and the defaults for all else.
    pub fn new(labels: LabelTree, rules: Program) -> Self {
        Self {
            priors: Priors::flat(&labels),
            labels,
            tables: roundtable::Settings::default(),
            rules,
            // Short, so that an earthquake need not wait for a slow counter. Empty rounds cost nothing.
            round: Span::minutes(1),
            alarms: AlarmPolicy::default(),
            exits: ExitPolicy::default(),
            watch: WatchSettings::default(),
        }
    }

    fn sound(self) -> Self {
        Self { round: self.round.max(Span::from_millis(1)), ..self }
    }

    fn terms(&self) -> Terms<'_> {
        Terms { policy: &self.alarms, labels: &self.labels }
    }
}

/// The tables, the rules and the alarms behind them, driven in rounds.
#[derive(Debug)]
pub struct Core {
    setup: Setup,
    manager: Manager,
    situations: Situations,
    alarms: Alarms,
    people: People,
    agents: Agents,
    watch: Watch,
    /// Reports that are not applied yet, by the end of their round.
    inbox: BTreeMap<Timestamp, Vec<Received>>,
    outbox: VecDeque<Addressed>,
    records: VecDeque<Record>,
    last_query: u64,
    round: Option<Round>,
    /// The end of the last round that was run or skipped.
    closed: Timestamp,
    /// The latest time at which anything came in. Alarms are dated by it, since rounds lag behind.
    clock: Timestamp,
}

impl Core {
    /// A core whose rounds wait for `agents`. Others may still send reports. With no agent to wait for, only
    /// [`handle_timeout`](Self::handle_timeout) moves time on.
    pub fn new(setup: Setup, agents: impl IntoIterator<Item = Name>) -> Self {
        let setup = setup.sound();
        let mut core = Self {
            watch: Watch::default(),
            manager: Manager::new(setup.labels.clone(), setup.priors.clone(), setup.tables.clone()),
            situations: Situations::new(setup.rules.clone()),
            setup,
            alarms: Alarms::default(),
            people: People::default(),
            agents: Agents::new(agents),
            inbox: BTreeMap::new(),
            outbox: VecDeque::new(),
            records: VecDeque::new(),
            last_query: 0,
            round: None,
            closed: Timestamp::MIN,
            clock: Timestamp::MIN,
        };
        core.set_up_watch();
        core
    }

    /// Takes in one message from an agent, and runs every round that it makes possible.
    pub fn handle(&mut self, agent: &Name, message: Upward, received_at: Timestamp) {
        self.clock = self.clock.max(received_at);
        match message {
            Upward::Report(data) => {
                let report = Received { agent: agent.clone(), received_at, data };
                let due = report.data.generated_at.ceil(self.setup.round);
                // A repeat must not so much as call a round, which would change when the tables search.
                if let Some(others) = self.inbox.get_mut(&due) {
                    others.push(report);
                } else if !self.manager.is_repeat(&report) {
                    self.inbox.insert(due, vec![report]);
                }
            }
            Upward::NoData(table, reason) => self.agents.handle_no_data(agent, table, reason),
            Upward::Level(patch, level) => self.watch.hear(agent, patch, level),
            Upward::Progress(progress) => {
                self.agents.handle_progress(agent, progress);
                self.run();
            }
        }
    }

    /// Takes in a report from an agent that only posts. Such an agent keeps to no rounds, so its report gets one
    /// of its own at the next full second.
    pub fn handle_posted(&mut self, agent: &Name, data: RtData, received_at: Timestamp) {
        self.clock = self.clock.max(received_at);
        let report = Received { agent: agent.clone(), received_at, data };
        if !self.manager.is_repeat(&report) {
            self.call_round(report.data.generated_at.max(received_at)).push(report);
        }
    }

    /// Stops waiting: takes every agent to have come as far as `until`, and to have answered all that was
    /// asked. What a late agent sends afterwards counts in a later round.
    pub fn handle_timeout(&mut self, until: Timestamp) {
        self.clock = self.clock.max(until);
        self.agents.assume(Progress { watermark: until, answered: self.last_query });
        self.run();
    }

    /// From now on rounds wait for this agent, which has come as far as `watermark` and owes no answer.
    pub fn join(&mut self, agent: &Name, watermark: Timestamp) {
        self.agents.join(agent, Progress { watermark, answered: self.last_query });
        self.run();
    }

    /// Rounds no longer wait for this agent. Its reports still count when they come.
    pub fn leave(&mut self, agent: &Name) {
        self.agents.leave(agent);
        self.run();
    }

    /// Raises the alarm about a source, which names the `cause` if one is known, or with `None` ends it.
    pub fn set_fault(
        &mut self,
        source: &Name,
        fault: Option<SourceFault>,
        cause: Option<&str>,
        at: Timestamp,
    ) {
        self.clock = self.clock.max(at);
        self.alarms.set_fault(source, fault, cause, self.clock, self.setup.terms());
        self.records.extend(std::iter::from_fn(|| self.alarms.poll()));
    }

    /// The next message, for the agents that its table has invited. Only their answers are waited for.
    pub fn poll_message(&mut self) -> Option<Addressed> {
        self.outbox.pop_front()
    }

    /// The next thing that it announces.
    pub fn poll_record(&mut self) -> Option<Record> {
        self.records.pop_front()
    }

    /// The tables' time: the end of the round that is open, or else of the last.
    pub fn now(&self) -> Timestamp {
        self.round.map_or(self.closed, |round| round.end)
    }

    /// The latest time at which anything came in.
    pub fn clock(&self) -> Timestamp {
        self.clock
    }

    /// The serial number of the latest query.
    pub fn last_query(&self) -> u64 {
        self.last_query
    }

    /// The agents that rounds wait for, and how far each has come. A query that was not put to one counts as answered.
    pub fn awaited(&self) -> impl Iterator<Item = (&Name, Progress)> {
        self.agents.all()
    }

    /// How many reports are waiting for their round.
    pub fn backlog(&self) -> usize {
        self.inbox.values().map(Vec::len).sum()
    }

    /// The manager, for its tally and its open tables.
    pub fn manager(&self) -> &Manager {
        &self.manager
    }

    /// From now on the manager keeps an [audit](Manager::audit) of the tables' search.
    pub fn start_audit(&mut self) {
        self.manager.start_audit();
    }

    /// What has been put to people.
    pub fn people_tally(&self) -> &PeopleTally {
        self.people.tally()
    }

    /// What the rules could not take into account.
    pub fn rule_tally(&self) -> &RuleTally {
        self.situations.tally()
    }
}
