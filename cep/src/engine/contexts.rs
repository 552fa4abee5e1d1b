//! Which contexts and states hold, for which keys.

use roundtable_ontology::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::LIKELY;
use super::fact::pairs;
use super::key::Key;
use crate::ContextChange;
use crate::plan::{Action, Context, ContextId};

/// A state whose probability has sunk below this is forgotten.
const NEGLIGIBLE: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Holding {
    pub(super) holds: bool,
    pub(super) probability: f64,
}

impl From<bool> for Holding {
    fn from(holds: bool) -> Self {
        Self { holds, probability: f64::from(u8::from(holds)) }
    }
}

/// What a match does to a context, with the match's probability.
#[derive(Debug)]
pub(super) struct Deed {
    pub(super) action: Action,
    pub(super) context: ContextId,
    pub(super) key: Key,
    pub(super) probability: f64,
}

/// The keys for which one context differs from how it began.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Exceptions {
    #[serde(with = "pairs")]
    keys: FxHashMap<Key, Holding>,
    /// For how many of them it holds.
    holding: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Contexts(Vec<Exceptions>);

impl Contexts {
    pub(super) fn new(declared: &[Context]) -> Self {
        Self(vec![Exceptions::default(); declared.len()])
    }

    pub(super) fn get(&self, declared: &[Context], context: ContextId, key: &Key) -> Holding {
        self.0[context].keys.get(key).copied().unwrap_or_else(|| at_first(declared, context).into())
    }

    /// Whether it may hold for any key.
    pub(super) fn holds_anywhere(&self, declared: &[Context], context: ContextId) -> bool {
        let (exceptions, is_global) = (&self.0[context], declared[context].per.is_empty());
        exceptions.holding > 0 || (at_first(declared, context) && (!is_global || exceptions.keys.is_empty()))
    }

    /// How many keys it keeps for a context.
    pub(super) fn load(&self, context: ContextId) -> usize {
        self.0[context].keys.len()
    }

    /// Whether the deed would have to remember one more key.
    pub(super) fn needs_room(&self, deed: &Deed) -> bool {
        !self.0[deed.context].keys.contains_key(&deed.key)
    }

    /// Carries out deeds in their order, and returns what has started or ended when all are done.
    pub(super) fn apply(
        &mut self,
        declared: &[Context],
        deeds: &[Deed],
        now: Timestamp,
    ) -> Vec<(ContextId, Key, ContextChange)> {
        let mut touched = Touched::default();
        for Deed { action, context, key, probability } in deeds {
            let Holding { holds, probability: before } = self.get(declared, *context, key);
            let after = match action {
                Action::Start | Action::End if *probability < LIKELY => continue,
                Action::Start | Action::End => {
                    self.switch(declared, *context, key, *action == Action::Start, &mut touched);
                    continue;
                }
                Action::Raise => before + (1.0 - before) * probability,
                Action::Lower => before * (1.0 - probability),
            };
            let (starts, ends) = declared[*context].thresholds.unwrap_or((LIKELY, LIKELY));
            let holds = if holds { after >= ends } else { after > starts };
            let probability = if after < NEGLIGIBLE && !holds { 0.0 } else { after };
            self.set(declared, *context, key, Holding { holds, probability }, &mut touched);
        }
        let change = |(context, key, held): (ContextId, Key, bool)| {
            let Holding { holds, probability } = self.get(declared, context, &key);
            let named = declared[context].per.iter().cloned().zip(key.values()).collect();
            let change = ContextChange {
                context: declared[context].name.clone(),
                key: named,
                holds,
                probability,
                at: now,
            };
            (holds != held).then_some((context, key, change))
        };
        touched.order.into_iter().filter_map(change).collect()
    }

    /// Starts a context with its ancestors and its initial children, or ends it with all its children.
    fn switch(
        &mut self,
        declared: &[Context],
        context: ContextId,
        key: &Key,
        holds: bool,
        touched: &mut Touched,
    ) {
        let mut changing = vec![context];
        if holds {
            changing
                .extend(std::iter::successors(declared[context].parent, |&parent| declared[parent].parent));
        }
        changing.retain(|&context| self.get(declared, context, key).holds != holds);
        changing.sort_unstable();
        // Parents come before their children, so one pass reaches all descendants.
        for (child, Context { parent, initially, .. }) in declared.iter().enumerate() {
            let follows = parent.is_some_and(|parent| changing.contains(&parent)) && (!holds || *initially);
            changing.extend((follows && !changing.contains(&child)).then_some(child));
        }
        if !holds {
            changing.reverse();
        }
        changing.into_iter().for_each(|context| self.set(declared, context, key, holds.into(), touched));
    }

    fn set(
        &mut self,
        declared: &[Context],
        context: ContextId,
        key: &Key,
        holding: Holding,
        touched: &mut Touched,
    ) {
        if touched.seen.insert((context, key.clone())) {
            touched.order.push((context, key.clone(), self.get(declared, context, key).holds));
        }
        let exceptions = &mut self.0[context];
        exceptions.holding -= usize::from(exceptions.keys.remove(key).is_some_and(|before| before.holds));
        if holding != at_first(declared, context).into() {
            exceptions.keys.insert(key.clone(), holding);
            exceptions.holding += usize::from(holding.holds);
        }
    }
}

/// The contexts and keys that some deeds have touched, in order, and whether each held before.
#[derive(Default)]
struct Touched {
    seen: rustc_hash::FxHashSet<(ContextId, Key)>,
    order: Vec<(ContextId, Key, bool)>,
}

/// Whether a context holds before anything has happened.
pub(crate) fn at_first(declared: &[Context], context: ContextId) -> bool {
    std::iter::successors(Some(context), |&context| declared[context].parent)
        .all(|context| declared[context].initially)
}
