//! The records that a city gives off. Each feed is a small machine that is advanced one step at a time.

mod bus;
pub(crate) mod cellular;
mod fleet;
mod outages;
mod posts;
mod river;

use std::sync::Arc;

pub(crate) use cellular::Cells;
pub(crate) use fleet::Fleet;
pub(crate) use outages::Outages;
pub(crate) use posts::Public;
pub(crate) use river::River;
use roundtable_ontology::{Span, Timestamp};

use crate::city::{Stage, World};
use crate::incidents::{Agenda, Happening};
use crate::{City, CitySettings};

/// One of a simulated city's sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// The load of its cell towers.
    Cellular,
    /// The positions of its buses.
    Transit,
    /// Its people's posts.
    Posts,
    /// The levels of its river.
    River,
}

impl Feed {
    pub(crate) const ALL: [Self; 4] = [Self::Cellular, Self::Transit, Self::Posts, Self::River];

    /// The name by which the truth refers to it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cellular => "cellular",
            Self::Transit => "transit",
            Self::Posts => "posts",
            Self::River => "river",
        }
    }
}

/// The model behind a feed.
pub(crate) trait Model {
    type Record;
    const FEED: Feed;

    fn step(settings: &CitySettings) -> Span;

    fn new(stage: &Stage) -> Self;

    /// The records of the step that starts at `time`, in time order.
    fn advance(&mut self, stage: &Stage, time: Timestamp, happenings: &[Happening]) -> Vec<Self::Record>;
}

/// A model at work in one city.
pub(crate) struct Run<M> {
    world: Arc<World>,
    model: M,
    agenda: Agenda,
}

impl<M: Model> Run<M> {
    pub(crate) fn new(City(world): &City) -> Self {
        Self { world: Arc::clone(world), model: M::new(&world.stage), agenda: Agenda::default() }
    }

    /// The start of every step from the first day to the last.
    pub(crate) fn steps(&self) -> impl Iterator<Item = Timestamp> + use<M> {
        self.world.stage.calendar.steps(M::step(&self.world.stage.settings))
    }

    /// The records of a step. Life goes on during an outage; only the records are lost.
    pub(crate) fn advance(&mut self, time: Timestamp) -> Vec<M::Record> {
        let World { stage, plan, outages } = &*self.world;
        let records =
            self.model.advance(stage, time, self.agenda.during(plan, time, M::step(&stage.settings)));
        if outages.silence(M::FEED, time) { Vec::new() } else { records }
    }
}

pub(crate) fn records<M: Model>(city: &City) -> impl Iterator<Item = M::Record> + use<M> {
    let mut run = Run::<M>::new(city);
    run.steps().flat_map(move |time| run.advance(time))
}
