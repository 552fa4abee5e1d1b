//! The last state of each thing in a stream of revisions.

use std::collections::BTreeMap;

/// Keeps things in the order in which they first came.
pub(crate) struct Latest<Id, T> {
    positions: BTreeMap<Id, usize>,
    states: Vec<T>,
}

impl<Id, T> Default for Latest<Id, T> {
    fn default() -> Self {
        Self { positions: BTreeMap::new(), states: Vec::new() }
    }
}

impl<Id: Ord, T> Latest<Id, T> {
    pub(crate) fn set(&mut self, id: Id, state: T) {
        let position = *self.positions.entry(id).or_insert(self.states.len());
        match self.states.get_mut(position) {
            Some(earlier) => *earlier = state,
            None => self.states.push(state),
        }
    }

    /// The state of a thing, which starts as the default.
    pub(crate) fn state(&mut self, id: Id) -> &mut T
    where
        T: Default,
    {
        let position = *self.positions.entry(id).or_insert(self.states.len());
        if position == self.states.len() {
            self.states.push(T::default());
        }
        &mut self.states[position]
    }

    pub(crate) fn len(&self) -> usize {
        self.states.len()
    }

    pub(crate) fn into_vec(self) -> Vec<T> {
        self.states
    }
}
