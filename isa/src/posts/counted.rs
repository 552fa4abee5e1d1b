//! What each recent post added, so that it can be taken back when the post is deleted. No text or name is kept.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use roundtable_ontology::{Deleted, Deletion, Post, Timestamp};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::burst::Topic;
use crate::desk::SiteId;

/// Three hours of fifty placed posts a second. Any more are counted, but cannot be taken back.
const MAX_POSTS: usize = 500_000;

/// The hash of a post's id, or of an author's.
pub(super) type Mark = u64;

pub(super) fn mark(id: &str) -> Mark {
    FxBuildHasher.hash_one(id)
}

/// What one post added.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Share {
    pub(super) site: SiteId,
    pub(super) slot_end: Timestamp,
    pub(super) topics: Vec<Topic>,
    /// What it used up of its author's [voice](super::voices).
    pub(super) claims: Vec<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Counted {
    /// By author, and then by post.
    shares: BTreeMap<(Mark, Mark), Share>,
    authors: FxHashMap<Mark, Mark>,
}

impl Counted {
    /// Notes a post's share, and says whether there was room for it.
    pub(super) fn add(&mut self, post: &Post, share: impl FnOnce() -> Share) -> bool {
        let has_room = self.shares.len() < MAX_POSTS;
        if has_room {
            let (author, id) = (mark(&post.author), mark(&post.id));
            self.authors.insert(id, author);
            self.shares.insert((author, id), share());
        }
        has_room
    }

    /// Takes out what the deletion is about, which nearly always is nothing.
    pub(super) fn take(&mut self, deletion: &Deletion) -> Vec<(Mark, Share)> {
        let id = mark(&deletion.id);
        let keys = match (deletion.of, self.authors.get(&id)) {
            (Deleted::Author, _) => (id, Mark::MIN)..=(id, Mark::MAX),
            (_, Some(&author)) => (author, id)..=(author, id),
            (_, None) => return Vec::new(),
        };
        let taken: Vec<_> =
            self.shares.extract_if(keys, |_, _| true).map(|((_, id), share)| (id, share)).collect();
        for (id, _) in &taken {
            self.authors.remove(id);
        }
        taken
    }

    /// Frees the posts of the slots that ended before `limit`.
    pub(super) fn forget(&mut self, limit: Timestamp) {
        for ((_, id), _) in self.shares.extract_if(.., |_, share| share.slot_end < limit) {
            self.authors.remove(&id);
        }
    }

    pub(super) fn shares_mut(&mut self) -> impl Iterator<Item = &mut Share> {
        self.shares.values_mut()
    }
}
