//! The one trait behind which every agent stands, and the shell that the built-in ones share.

use std::sync::Arc;

use roundtable_ontology::{Downward, LabelTree, Name, Observation, Sensor, Span, Timestamp, Upward};

use crate::counts::Counts;
use crate::desk::{Clerk, Desk, Notes, Packing};
use crate::levels::Levels;
use crate::posts::Posts;
use crate::saving::{Reader, RestoreError, Writer};
use crate::signature::Effects;
use crate::transit::Transit;
use crate::{Calendar, Disclosure, Health, Lexicon, Settings, Signature, Territory};

/// A sensor agent, as a state machine.
///
/// Its driver gives it observations in time order, tells it how far time has come, passes on the core's
/// messages, and after each of these drains [`poll_message`](Self::poll_message). What it reports does not
/// depend on how often time is advanced.
///
/// Live records come after their time, and it takes them as well as it can. It learns from those that are hours
/// old, but raises nothing about them. A record from the future moves its time, so the driver holds that back.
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

    /// Forgets every standing query and which it has answered, as when the core starts asking afresh.
    fn drop_queries(&mut self);

    /// From now on reveals no more than this. It drops its queries.
    fn limit(&mut self, disclosure: Disclosure);

    /// Makes it one of several for its source. That must come before its first record, and before a restore.
    fn confine(&mut self, _territory: Box<dyn Territory>) {}

    /// All that it has learnt and found, but not its queries, its limits or messages that were not polled.
    fn snapshot(&self) -> Vec<u8>;

    /// Makes a new agent go on exactly as the one that took the snapshot would have. Its [`Knowledge`] may
    /// differ: baselines are kept, and only a tree with other leaves costs it the recent findings.
    fn restore(&mut self, snapshot: &[u8]) -> Result<(), RestoreError>;

    /// Gives up its talking part, if what it finds never depends on what it is asked. It can then run ahead of the
    /// core on another thread. It keeps no findings from then on, and so has no answers and no use for a snapshot.
    fn detach_clerk(&mut self) -> Option<Clerk> {
        None
    }

    /// What it has found since the last call, for its detached clerk.
    fn take_notes(&mut self) -> Notes {
        Notes::default()
    }
}

/// What all agents of a deployment know before their first record.
#[derive(Clone, Debug)]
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

/// What differs between agents: how records become findings. The [`Clerk`] does the talking.
pub(crate) trait Detector: Send + 'static {
    /// Whether its deadlines wait for a feed that lags, since they close a slot to which more may come.
    const FOLLOWS_FEED: bool = false;

    /// How its findings are best kept.
    fn packing(&self) -> Packing;

    /// Takes in a record, or says why it is set aside.
    fn observe(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str>;

    /// When [`work`](Self::work) is next due.
    fn next_deadline(&self) -> Option<Timestamp>;

    /// Works out what is due at `deadline`, and files the findings, so that it is due no longer.
    fn work(&mut self, deadline: Timestamp, desk: &mut Desk);

    /// Writes all that it has learnt.
    fn save(&self, writer: &mut Writer);

    /// Reads that back, and brings it into line with what is `known` now.
    fn restore(
        &mut self,
        reader: &mut Reader<'_>,
        known: &Knowledge,
        desk: &mut Desk,
    ) -> Result<(), RestoreError>;
}

/// The reason for setting aside a record that belongs to another kind of agent.
pub(crate) const WRONG_KIND: &str = "of another kind of source";
/// The reason for setting aside a record whose interval has been reported on.
pub(crate) const LATE: &str = "late";

struct Shell<D> {
    detector: D,
    desk: Desk,
    knowledge: Arc<Knowledge>,
    /// How old the newest record was when it came.
    lag: Span,
}

fn shell(detector: impl Detector, unit: &'static str, knowledge: &Arc<Knowledge>) -> Box<dyn Agent> {
    let (labels, history) = (&knowledge.labels, knowledge.settings.history);
    let desk = Desk::new(Clerk::new(Name::new_static(unit), labels, history, detector.packing()), knowledge);
    Box::new(Shell { detector, desk, knowledge: Arc::clone(knowledge), lag: Span::ZERO })
}

impl<D: Detector> Shell<D> {
    fn take(&mut self, observation: Observation) {
        if let Err(reason) = self.detector.observe(observation, &mut self.desk) {
            self.desk.vitals.set_aside(reason);
        }
    }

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
    fn observe(&mut self, mut observation: Observation) {
        // A deletion says nothing of whether posts are coming, or of how late they are.
        if let Observation::Deletion(deletion) = &mut observation {
            deletion.time = deletion.time - self.lag;
            self.work_until(deletion.time);
            return self.take(observation);
        }
        // Records come in time order, so this one says as much as `advance` would.
        self.work_until(observation.time());
        // Delays have a feed of their own, which must not hide that the positions lag or have stopped.
        if !matches!(observation, Observation::Delay(_)) {
            if D::FOLLOWS_FEED && self.desk.vitals.last_record < Some(observation.time()) {
                self.lag = Span::ZERO.max(self.desk.now() - observation.time());
            }
            self.desk.vitals.beat(observation.time());
        }
        self.take(observation);
    }

    fn advance(&mut self, now: Timestamp) {
        self.work_until(now - self.lag);
        // Others do not wait for a region whose feed lags, since the core waits for them.
        self.desk.pass(now);
        self.desk.set_time(now);
        self.desk.clerk.report_progress();
    }

    fn handle(&mut self, message: &Downward) {
        self.desk.clerk.handle(message);
    }

    fn poll_message(&mut self) -> Option<Upward> {
        self.desk.clerk.poll_message()
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.detector.next_deadline().map(|deadline| deadline + self.lag)
    }

    fn health(&self) -> Health {
        self.desk.health()
    }

    fn drop_queries(&mut self) {
        self.desk.clerk.drop_queries();
    }

    fn limit(&mut self, disclosure: Disclosure) {
        self.desk.limit(disclosure);
    }

    fn confine(&mut self, territory: Box<dyn Territory>) {
        self.desk.confine(territory);
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut writer = Writer::new(&self.knowledge.labels);
        self.desk.save(&mut writer);
        self.detector.save(&mut writer);
        writer.put("lag", &self.lag);
        writer.finish()
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<(), RestoreError> {
        let mut reader = Reader::new(snapshot, &self.knowledge.labels)?;
        self.desk.restore(&mut reader)?;
        self.detector.restore(&mut reader, &self.knowledge, &mut self.desk)?;
        self.lag = reader.take("lag")?;
        Ok(())
    }

    fn detach_clerk(&mut self) -> Option<Clerk> {
        self.desk.send_clerk_away()
    }

    fn take_notes(&mut self) -> Notes {
        self.desk.take_notes()
    }
}
