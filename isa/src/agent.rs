//! The one trait behind which every agent stands, and the shell that the built-in ones share.

use std::sync::Arc;

use roundtable_ontology::{Downward, LabelTree, Name, Observation, Sensor, Timestamp, Upward};

use crate::counts::Counts;
use crate::desk::{Desk, Ending, Finding, SiteId};
use crate::levels::Levels;
use crate::posts::Posts;
use crate::signature::Effects;
use crate::transit::Transit;
use crate::{Calendar, Health, Lexicon, Settings, Signature};

/// A sensor agent, as a state machine.
///
/// Its driver gives it observations in time order, tells it how far time has come, passes on the core's
/// messages, and after each of these drains [`poll_message`](Self::poll_message). What it reports does not
/// depend on how often time is advanced.
pub trait Agent: Send {
    /// Takes in one record. One that is too old, or of another kind, is counted and set aside.
    fn observe(&mut self, observation: Observation);

    /// Declares that every record from before `now` has been given.
    fn advance(&mut self, now: Timestamp);

    /// Takes in a query, or its cancellation.
    fn handle(&mut self, message: &Downward);

    /// The next message for the core.
    fn poll_message(&mut self) -> Option<Upward>;

    /// The time at which it will have something to work out even if no more records come.
    fn next_deadline(&self) -> Option<Timestamp>;

    /// How it and its feed are doing.
    fn health(&self) -> Health;
}

/// What all agents of a deployment know before their first record.
#[derive(Debug)]
pub struct Knowledge {
    /// The label tree.
    pub labels: LabelTree,
    /// One signature for each of its leaves, in their order.
    pub signatures: Vec<Signature>,
    /// The hazard words.
    pub lexicon: Lexicon,
    /// Local time, weekends and holidays.
    pub calendar: Calendar,
    /// Where the fixed sensors are.
    pub sensors: Vec<Sensor>,
    /// The agents' settings.
    pub settings: Settings,
}

/// An agent for the load of a cellular network.
pub fn cellular(knowledge: &Arc<Knowledge>) -> Box<dyn Agent> {
    let effects = Effects::new(&knowledge.signatures, |signature| &signature.cellular);
    shell(Counts::new(knowledge, effects, knowledge.settings.tower_reach_m), "load", knowledge)
}

/// An agent for any activity with a daily rhythm: taxis, bicycles, footfall.
pub fn counts(knowledge: &Arc<Knowledge>) -> Box<dyn Agent> {
    let effects = Effects::new(&knowledge.signatures, |signature| &signature.counts);
    shell(Counts::new(knowledge, effects, knowledge.settings.counter_reach_m), "count", knowledge)
}

/// An agent for water levels, in any unit.
pub fn levels(knowledge: &Arc<Knowledge>) -> Box<dyn Agent> {
    shell(Levels::new(knowledge), "level", knowledge)
}

/// An agent for the positions of transit vehicles.
pub fn transit(knowledge: &Arc<Knowledge>) -> Box<dyn Agent> {
    shell(Transit::new(knowledge), "km/h", knowledge)
}

/// An agent for social posts.
pub fn posts(knowledge: &Arc<Knowledge>) -> Box<dyn Agent> {
    shell(Posts::new(knowledge), "authors", knowledge)
}

/// What differs between agents: how records become findings. The [`Desk`] does the talking.
pub(crate) trait Detector: Send + 'static {
    /// Takes in a record, or says why it is set aside.
    fn observe(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str>;

    /// When [`work`](Self::work) is next due.
    fn next_deadline(&self) -> Option<Timestamp>;

    /// Works out what is due at `deadline`, and files the findings. The next deadline is a later one.
    fn work(&mut self, deadline: Timestamp, desk: &mut Desk);

    /// Findings that were not filed because nothing happened and nobody was asking.
    fn unfiled(&self, _site: SiteId, _ending: &Ending) -> Vec<Finding> {
        Vec::new()
    }
}

/// The reason for setting aside a record that belongs to another kind of agent.
pub(crate) const WRONG_KIND: &str = "of another kind of source";
/// The reason for setting aside a record whose interval has been reported on.
pub(crate) const LATE: &str = "late";

struct Shell<D> {
    detector: D,
    desk: Desk,
}

fn shell(detector: impl Detector, unit: &'static str, knowledge: &Knowledge) -> Box<dyn Agent> {
    Box::new(Shell { detector, desk: Desk::new(Name::new_static(unit), knowledge) })
}

impl<D: Detector> Shell<D> {
    fn work_until(&mut self, now: Timestamp) {
        while let Some(deadline) =
            self.detector.next_deadline().filter(|&due| due <= now && due < Timestamp::MAX)
        {
            self.desk.set_time(deadline);
            self.detector.work(deadline, &mut self.desk);
        }
    }
}

impl<D: Detector> Agent for Shell<D> {
    fn observe(&mut self, observation: Observation) {
        // Records come in time order, so this one says as much as `advance` would.
        self.work_until(observation.time());
        self.desk.vitals.beat(observation.time());
        if let Err(reason) = self.detector.observe(observation, &mut self.desk) {
            self.desk.vitals.set_aside(reason);
        }
    }

    fn advance(&mut self, now: Timestamp) {
        self.work_until(now);
        self.desk.set_time(now);
        self.desk.report_progress();
    }

    fn handle(&mut self, message: &Downward) {
        match message {
            Downward::Query(query) => {
                self.desk.answer(query, |site, ending| self.detector.unfiled(site, ending))
            }
            Downward::Cancel(table) => self.desk.cancel(table),
        }
    }

    fn poll_message(&mut self) -> Option<Upward> {
        self.desk.poll_message()
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.detector.next_deadline()
    }

    fn health(&self) -> Health {
        self.desk.health()
    }
}
