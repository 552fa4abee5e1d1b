//! The rules' contexts as they were last published.

use std::collections::{BTreeMap, VecDeque};

use roundtable_cep::{ContextChange, Program, Value};
use roundtable_ontology::{ContextState, Name, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Contexts {
    /// Those that differ from how they began, so the engine's own cap bounds them.
    published: BTreeMap<Name, ContextState>,
    #[serde(skip)]
    news: VecDeque<ContextState>,
}

impl Contexts {
    pub(super) fn resume(&mut self, state: &ContextState) {
        self.published.insert(state.id.clone(), state.clone());
    }

    pub(super) fn publish(&mut self, change: ContextChange, program: &Program) {
        let state = state(change, program);
        self.news.push_back(state.clone());
        self.note(state, program);
    }

    /// Takes all that new rules have made of the past, and publishes only where that leaves things otherwise.
    pub(super) fn reconcile(&mut self, changes: Vec<ContextChange>, program: &Program, now: Timestamp) {
        let before = std::mem::take(&mut self.published);
        changes.into_iter().for_each(|change| self.note(state(change, program), program));
        let as_at_first = |last: &ContextState| {
            let holds = program.holds_at_first(&last.name);
            ContextState { holds, probability: f64::from(u8::from(holds)), ..last.clone() }
        };
        let unmentioned = before.values().filter(|last| !self.published.contains_key(&last.id));
        let states = self.published.values().cloned().chain(unmentioned.map(as_at_first));
        let news = states.filter(|state| before.get(&state.id).is_none_or(|last| last.holds != state.holds));
        self.news.extend(news.map(|state| ContextState { at: now, ..state }));
    }

    pub(super) fn poll(&mut self) -> Option<ContextState> {
        self.news.pop_front()
    }

    fn note(&mut self, state: ContextState, program: &Program) {
        if state.holds == program.holds_at_first(&state.name) {
            self.published.remove(&state.id);
        } else {
            self.published.insert(state.id.clone(), state);
        }
    }
}

fn state(change: ContextChange, program: &Program) -> ContextState {
    let ContextChange { context: name, key, holds, probability, at, .. } = change;
    let text = |value: Value| match value {
        Value::Int(number) => number.to_string().into(),
        Value::Text(text) => text,
        Value::Label(label) => program.labels().name(label).clone(),
        _ => Name::default(),
    };
    let key: Vec<(Name, Name)> = key.into_iter().map(|(attribute, value)| (attribute, text(value))).collect();
    // Escaped as in the ids of situations, so that no two keys give one id.
    let parts = key.iter().map(|(_, value)| value.replace('%', "%25").replace('/', "%2F"));
    let id = parts.fold(name.to_string(), |id, part| id + "/" + &part).into();
    ContextState { id, name, key, holds, probability, at }
}
