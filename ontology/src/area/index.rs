//! An R-tree of boxes that knows about the antimeridian.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::Bounds;

type Entry<K> = GeomWithData<Rectangle<[f64; 2]>, K>;

/// Finds the keys whose boxes meet a given box.
#[derive(Clone, Debug)]
pub struct BoundsIndex<K>(RTree<Entry<K>>);

impl<K> Default for BoundsIndex<K> {
    fn default() -> Self {
        Self(RTree::new())
    }
}

impl<K: Clone + Ord> BoundsIndex<K> {
    /// Files `key` under `bounds`.
    pub fn insert(&mut self, bounds: &Bounds, key: K) {
        for part in bounds.parts() {
            self.0.insert(Entry::new(envelope(&part).into(), key.clone()));
        }
    }

    /// Undoes [`insert`](Self::insert) with the same arguments.
    pub fn remove(&mut self, bounds: &Bounds, key: K) {
        for part in bounds.parts() {
            self.0.remove(&Entry::new(envelope(&part).into(), key.clone()));
        }
    }

    /// The keys whose boxes meet `bounds`, sorted, so that the tree's inner order never shows.
    pub fn meeting(&self, bounds: &Bounds) -> Vec<K> {
        let mut keys = Vec::new();
        for part in bounds.parts() {
            keys.extend(
                self.0.locate_in_envelope_intersecting(envelope(&part)).map(|entry| entry.data.clone()),
            );
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

fn envelope(part: &Bounds) -> AABB<[f64; 2]> {
    AABB::from_corners([part.west(), part.south()], [part.east(), part.north()])
}
