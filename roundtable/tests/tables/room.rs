//! Drives a manager and fake agents round by round, and keeps all that comes out.

use roundtable::{Manager, Priors, Settings};
use roundtable_ontology::{
    Bounds, Change, Decision, Downward, Incident, IncidentEvent, Name, Query, Received, Refusal, RtData,
    Ruling, TableId, Upward,
};

use crate::world::{Agent, LABELS, STEP, at};

pub(crate) struct Room {
    pub(crate) manager: Manager,
    pub(crate) events: Vec<IncidentEvent>,
    pub(crate) queries: Vec<Query>,
    pub(crate) cancelled: Vec<TableId>,
    agents: Vec<Agent>,
    now: i64,
}

impl Room {
    pub(crate) fn new(agents: impl IntoIterator<Item = Agent>) -> Self {
        Self::with_settings(agents, |_| {})
    }

    pub(crate) fn with_settings(
        agents: impl IntoIterator<Item = Agent>,
        adjust: impl Fn(&mut Settings),
    ) -> Self {
        let mut settings = Settings::default();
        adjust(&mut settings);
        Self::with_manager(agents, Manager::new(LABELS.clone(), Priors::flat(&LABELS), settings))
    }

    pub(crate) fn with_manager(agents: impl IntoIterator<Item = Agent>, manager: Manager) -> Self {
        let agents = agents.into_iter().collect();
        Self { manager, events: Vec::new(), queries: Vec::new(), cancelled: Vec::new(), agents, now: 0 }
    }

    /// Hands in a report from an agent that answers no queries. It counts in the next round.
    pub(crate) fn post(&mut self, agent: &str, data: RtData) {
        self.manager.handle_report(Received { agent: agent.into(), received_at: data.generated_at, data });
    }

    /// Hands in the same report from two such agents, which is enough to be believed.
    pub(crate) fn post_twice(&mut self, data: RtData) {
        self.post("police", data.clone());
        self.post("press", data);
    }

    pub(crate) fn run_until(&mut self, minute: i64) -> &mut Self {
        while self.now < minute {
            self.now += STEP;
            self.let_agents(Agent::advance);
            self.exchange();
            let now = at(self.now);
            while self.manager.deliberate(now) {
                self.exchange();
            }
            self.manager.conclude(now);
            self.exchange();
            self.events.extend(std::iter::from_fn(|| self.manager.poll_event()));
        }
        self
    }

    /// An expert, who has `seen` so many decisions, makes one more.
    pub(crate) fn decide(&mut self, id: &TableId, seen: u32, decision: Decision) -> Result<(), Refusal> {
        let ruling = Ruling { decision, by: "anna".into(), at: at(self.now) };
        let outcome = self.manager.decide(id, seen, ruling, None, at(self.now));
        self.events.extend(std::iter::from_fn(|| self.manager.poll_event()));
        outcome
    }

    /// The last revision of every incident, in the order of their announcement.
    pub(crate) fn incidents(&self) -> Vec<&Incident> {
        let opened = self.events.iter().filter(|event| event.change == Change::Opened);
        let last = |id| self.events.iter().map(|event| &event.incident).rfind(|incident| incident.id == id);
        opened.filter_map(|event| last(event.incident.id.clone())).collect()
    }

    /// The last revision of the one incident that there must be.
    pub(crate) fn incident(&self) -> &Incident {
        let incidents = self.incidents();
        assert_eq!(incidents.len(), 1, "{:?}", self.manager.tally());
        incidents[0]
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        self.events.iter().map(|event| event.change).collect()
    }

    fn exchange(&mut self) {
        while let Some(message) = self.manager.poll_message() {
            self.let_agents(|agent| agent.receive(&message));
            match message.message {
                Downward::Query(query) => self.queries.push(query),
                Downward::Cancel(table) => self.cancelled.push(table),
                Downward::Watch(_) => {}
            }
        }
    }

    fn let_agents(&mut self, speak: impl Fn(&mut Agent) -> Vec<Upward>) {
        let said: Vec<(Name, _)> = self.agents.iter_mut().map(|it| (it.name.clone(), speak(it))).collect();
        for (agent, messages) in said {
            for message in messages {
                match message {
                    Upward::Report(data) => self.post(&agent, data),
                    Upward::NoData(table, reason) => {
                        self.manager.handle_no_data(agent.clone(), &table, reason)
                    }
                    Upward::Progress(_) | Upward::Level(..) => {}
                }
            }
        }
    }
}

/// Width and height in whole kilometres.
pub(crate) fn size_km(bounds: &Bounds) -> [i32; 2] {
    [bounds.width(), bounds.height()].map(|side| (side.0 / 1e3).round() as i32)
}
