//! How the core turns agents' messages into rounds.
#![allow(clippy::unwrap_used)]

mod order;
mod waiting;
#[path = "../../../roundtable/tests/tables/world.rs"]
mod world;

use roundtable::{Manager, Priors, Settings};
use roundtable_engine::Core;
use roundtable_ontology::{IncidentEvent, Name, Span};

use crate::world::LABELS;

/// A core with rounds of one minute that waits for these agents.
fn core(agents: &[&str]) -> Core {
    let manager = Manager::new(LABELS.clone(), Priors::flat(&LABELS), Settings::default());
    Core::new(manager, Span::minutes(1), agents.iter().map(Name::new))
}

fn events(core: &mut Core) -> Vec<IncidentEvent> {
    std::iter::from_fn(|| core.poll_event()).collect()
}
