//! The ids of situations. One whose rule has a `key` is called the same by every engine. Without a key, an engine
//! numbers its matches, and the next one would give the same numbers to other matches.

use std::collections::BTreeMap;

use roundtable_cep::{Derived, Program};
use roundtable_ontology::Name;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Naming {
    /// How many situation events had been published when the engine began, which sets its ids apart.
    era: u64,
    /// The engine's ids for situations that an earlier engine has named.
    inherited: BTreeMap<Name, Name>,
    /// How many situations have come with no id, being final.
    unnamed: u64,
}

impl Naming {
    pub(super) fn after(events: u64) -> Self {
        Self { era: events, ..Self::default() }
    }

    /// What the engine calls it.
    pub(super) fn own(&mut self, derived: &Derived) -> Name {
        derived.id.clone().unwrap_or_else(|| {
            self.unnamed += 1;
            format!("{}/{}", derived.rule, self.unnamed).into()
        })
    }

    pub(super) fn inherit(&mut self, own: Name, public: Name) {
        self.inherited.insert(own, public);
    }

    /// What everybody else calls it.
    pub(super) fn public(&self, own: &Name, rule: &str, program: &Program) -> Name {
        match self.inherited.get(own) {
            Some(public) => public.clone(),
            None if self.era == 0 || program.is_keyed(rule) == Some(true) => own.clone(),
            None => format!("{own}/{}", self.era).into(),
        }
    }
}
