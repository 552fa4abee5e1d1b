//! A core with fake agents and people around it, and all that it has put on record.

use std::collections::VecDeque;

use roundtable_cep::{Program, Source};
use roundtable_engine::{Core, Setup, prelude};
use roundtable_ontology::{
    Action, Addressed, Change, Decision, Downward, Escalation, IncidentEvent, Name, Record, Refusal, RtData,
    Signed, SituationEvent, TableId, Upward,
};

use crate::world::{Agent, LABELS, STEP, at};

pub(crate) const DEFAULT_RULES: &str = include_str!("../../../config/defaults/situations.rules");

pub(crate) fn setup(rules: &str) -> Setup {
    let rules = Program::compile(&[prelude(), Source::new("test.rules", rules)], &LABELS, Vec::new());
    Setup::new(LABELS.clone(), rules.unwrap())
}

pub(crate) struct Shift {
    pub(crate) core: Core,
    pub(crate) setup: Setup,
    pub(crate) agents: Vec<Agent>,
    pub(crate) records: Vec<Record>,
    pub(crate) messages: Vec<Addressed>,
    /// How many inputs the core has had, and after which of them it is saved and restored.
    pub(crate) inputs: usize,
    pub(crate) interruptions: Vec<usize>,
    minute: i64,
    under_way: VecDeque<(Name, Upward)>,
}

impl Shift {
    pub(crate) fn new(setup: Setup, agents: impl IntoIterator<Item = Agent>) -> Self {
        let agents: Vec<_> = agents.into_iter().collect();
        let mut core = Core::new(setup.clone(), agents.iter().map(|agent| agent.name.clone()));
        core.handle_timeout(at(0));
        let (records, messages, interruptions, under_way) = Default::default();
        Self { core, setup, agents, records, messages, inputs: 0, interruptions, minute: 0, under_way }
    }

    /// Agents read once in a step, and are otherwise taken to have nothing to say.
    pub(crate) fn run_until(&mut self, minute: i64) -> &mut Self {
        while self.minute < minute {
            self.minute += 1;
            if self.minute % STEP == 0 && !self.agents.is_empty() {
                self.let_agents(Agent::advance);
                self.exchange();
            } else {
                let now = at(self.minute);
                self.input(|core| core.handle_timeout(now));
                self.exchange();
            }
        }
        self
    }

    /// A report from an agent that only posts.
    pub(crate) fn post(&mut self, agent: &str, data: RtData) -> &mut Self {
        let now = at(self.minute);
        self.input(|core| core.handle_posted(&agent.into(), data, now));
        self
    }

    pub(crate) fn act(&mut self, by: &str, action: Action) -> Result<Name, Refusal> {
        let signed = Signed { by: by.into(), at: at(self.minute) };
        let outcome = self.input(|core| core.act(signed, action));
        self.exchange();
        outcome
    }

    pub(crate) fn decide(
        &mut self,
        incident: &TableId,
        seen: u32,
        decision: Decision,
    ) -> Result<Name, Refusal> {
        self.act("anna", Action::Decide { incident: incident.clone(), seen, decision })
    }

    pub(crate) fn reconfigure(&mut self, setup: Setup) {
        self.setup = setup.clone();
        self.input(|core| core.reconfigure(setup).unwrap());
    }

    /// Goes on from the last record of each subject. The agents forget what they have answered.
    pub(crate) fn resume(&mut self) -> &mut Self {
        let is_last = |&(place, record): &(usize, &Record)| {
            self.records[place + 1..].iter().all(|later| later.subject() != record.subject())
        };
        let latest: Vec<_> = self.records.iter().enumerate().filter(is_last).map(|it| it.1.clone()).collect();
        for table in self.core.manager().open_tables() {
            self.let_agents(|agent| agent.handle(&Downward::Cancel(table.id.clone())));
        }
        let now = at(self.minute);
        self.core = Core::resume(self.setup.clone(), &latest, now);
        self.agents.iter().for_each(|agent| self.core.join(&agent.name, now));
        self.input(|_| {});
        self.exchange();
        self
    }

    /// Every agent answers every standing query from the start, as after a reconnect.
    pub(crate) fn reconnect(&mut self) {
        for agent in &mut self.agents {
            for query in self.core.manager().standing_queries(&agent.name) {
                agent.handle(&Downward::Cancel(query.table.clone()));
                let answers = agent.handle(&Downward::Query(query));
                self.under_way.extend(answers.into_iter().map(|message| (agent.name.clone(), message)));
            }
        }
        self.exchange();
    }

    pub(crate) fn incidents(&self) -> Vec<&IncidentEvent> {
        self.pick(|record| if let Record::Incident(it) = record { Some(it) } else { None })
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        self.incidents().iter().map(|event| event.change).collect()
    }

    pub(crate) fn situations(&self) -> Vec<&SituationEvent> {
        self.pick(|record| if let Record::Situation(it) = record { Some(it) } else { None })
    }

    /// The last revision of each escalation, in the order of their opening.
    pub(crate) fn escalations(&self) -> Vec<Escalation> {
        let mut last: Vec<Escalation> = Vec::new();
        for revision in self.pick(|record| if let Record::Escalation(it) = record { Some(it) } else { None })
        {
            match last.iter_mut().find(|known| known.id == revision.id) {
                Some(known) => *known = revision.clone(),
                None => last.push(revision.clone()),
            }
        }
        last
    }

    /// The one escalation that there must be.
    #[track_caller]
    pub(crate) fn escalation(&self) -> Escalation {
        let mut all = self.escalations();
        assert_eq!(all.len(), 1, "{all:#?}");
        all.remove(0)
    }

    pub(crate) fn pick<T>(&self, part: impl Fn(&Record) -> Option<&T>) -> Vec<&T> {
        self.records.iter().filter_map(part).collect()
    }

    fn input<T>(&mut self, give: impl FnOnce(&mut Core) -> T) -> T {
        let outcome = give(&mut self.core);
        self.records.extend(std::iter::from_fn(|| self.core.poll_record()));
        while let Some(message) = self.core.poll_message() {
            self.let_agents(|agent| agent.receive(&message));
            self.messages.push(message);
        }
        self.inputs += 1;
        if self.interruptions.contains(&self.inputs) {
            self.core = Core::restore(self.setup.clone(), &self.core.snapshot()).unwrap();
        }
        outcome
    }

    fn let_agents(&mut self, speak: impl Fn(&mut Agent) -> Vec<Upward>) {
        for agent in &mut self.agents {
            self.under_way.extend(speak(agent).into_iter().map(|message| (agent.name.clone(), message)));
        }
    }

    fn exchange(&mut self) {
        let now = at(self.minute);
        while let Some((agent, message)) = self.under_way.pop_front() {
            self.input(|core| core.handle(&agent, message, now));
        }
    }
}
