//! How the core turns agents' messages into rounds.
#![allow(clippy::unwrap_used)]

mod alarms;
mod citizens;
mod escalations;
mod invitations;
mod order;
mod reconfiguring;
mod resuming;
mod saving;
mod shift;
mod situations;
mod waiting;
#[path = "../../../roundtable/tests/tables/world.rs"]
mod world;

use roundtable_cep::{Program, Source};
use roundtable_engine::{Core, Setup, prelude};
use roundtable_ontology::{IncidentEvent, Name, Record};

use crate::world::LABELS;

/// A core with rounds of one minute and no rules that waits for these agents.
fn core(agents: &[&str]) -> Core {
    core_with("", agents)
}

fn core_with(rules: &str, agents: &[&str]) -> Core {
    let rules = Program::compile(&[prelude(), Source::new("test.rules", rules)], &LABELS, Vec::new());
    Core::new(Setup::new(LABELS.clone(), rules.unwrap()), agents.iter().map(Name::new))
}

fn events(core: &mut Core) -> Vec<IncidentEvent> {
    let incident = |record| if let Record::Incident(event) = record { Some(event) } else { None };
    std::iter::from_fn(|| core.poll_record()).filter_map(incident).collect()
}
