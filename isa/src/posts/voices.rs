//! Who has been heard already. Distinct authors count; repeats, reposts and copies do not.

use std::hash::{BuildHasher, Hash};

use roundtable_ontology::{Hearsay, LabelId, Post, Span, Timestamp};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

/// An author counts again after this long without a post, and for a topic after this long without it.
const AUTHOR_PAUSE: Span = Span::minutes(30);
const TOPIC_PAUSE: Span = Span::hours(6);
/// Two people may both write "earthquake!". The same text of this length is a copy.
const COPY_BYTES: usize = 90;
/// Beyond this, the oldest half of what was heard is forgotten early.
const MAX_ENTRIES: usize = 2_000_000;

/// Hashes of what was heard, each with the time until which it is remembered. No text or name is kept.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Voices(FxHashMap<u64, Timestamp>);

impl Voices {
    /// Those of the post's topics on which its author is a new voice; or why the post does not count at all.
    pub(super) fn hear(
        &mut self,
        post: &Post,
        text: &str,
        mut topics: Vec<LabelId>,
    ) -> Result<Vec<LabelId>, &'static str> {
        let now = post.time;
        if !self.is_new(("id", &post.id, &post.author), now, AUTHOR_PAUSE) {
            return Err("repeated");
        } else if post.hearsay == Some(Hearsay::Repost)
            || post.text.starts_with("RT @")
            || (text.len() >= COPY_BYTES && !self.is_new(("text", text), now, TOPIC_PAUSE))
        {
            return Err("repost or copy");
        }
        topics.retain(|topic| self.is_new(("topic", &post.author, topic), now, TOPIC_PAUSE));
        let new_author = self.is_new(("author", &post.author), now, AUTHOR_PAUSE);
        if new_author || !topics.is_empty() { Ok(topics) } else { Err("same author again") }
    }

    /// Frees what need no longer be remembered.
    pub(super) fn forget(&mut self, now: Timestamp) {
        self.0.retain(|_, until| *until > now);
    }

    fn is_new(&mut self, what: impl Hash, now: Timestamp, pause: Span) -> bool {
        if self.0.len() >= MAX_ENTRIES {
            let mut times: Vec<Timestamp> = self.0.values().copied().collect();
            self.forget(*times.select_nth_unstable(MAX_ENTRIES / 2).1);
        }
        self.0.insert(FxBuildHasher.hash_one(what), now + pause).is_none_or(|until| until <= now)
    }
}
