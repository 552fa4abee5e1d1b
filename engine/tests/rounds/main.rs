//! How the core turns agents' messages into rounds.
#![allow(clippy::unwrap_used)]

mod order;
mod situations;
mod waiting;
#[path = "../../../roundtable/tests/tables/world.rs"]
mod world;

use roundtable::{Manager, Priors, Settings};
use roundtable_cep::{Program, Source};
use roundtable_engine::{Core, prelude};
use roundtable_ontology::{IncidentEvent, Name, Span};

use crate::world::LABELS;

/// A core with rounds of one minute and no rules that waits for these agents.
fn core(agents: &[&str]) -> Core {
    core_with("", agents)
}

fn core_with(rules: &str, agents: &[&str]) -> Core {
    let rules = Program::compile(&[prelude(), Source::new("test.rules", rules)], &LABELS, Vec::new());
    let manager = Manager::new(LABELS.clone(), Priors::flat(&LABELS), Settings::default());
    Core::new(manager, rules.unwrap(), Span::minutes(1), agents.iter().map(Name::new))
}

fn events(core: &mut Core) -> Vec<IncidentEvent> {
    std::iter::from_fn(|| core.poll_event()).collect()
}
