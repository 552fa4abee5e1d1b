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

use crate::CitySettings;
use crate::city::{Stage, World};
use crate::incidents::{Agenda, Happening};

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

/// Runs a model from the first day to the last. Life goes on during an outage; only the records are lost.
pub(crate) fn records<M: Model>(world: Arc<World>) -> impl Iterator<Item = M::Record> {
    let step = M::step(&world.stage.settings);
    let (mut model, mut agenda) = (M::new(&world.stage), Agenda::default());
    world.stage.calendar.steps(step).flat_map(move |time| {
        let records = model.advance(&world.stage, time, agenda.during(&world.plan, time, step));
        if world.outages.silence(M::FEED, time) { Vec::new() } else { records }
    })
}
