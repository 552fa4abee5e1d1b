//! Who has been heard already. Distinct authors count; repeats, reposts and copies do not.

use std::hash::{BuildHasher, Hash};

use roundtable_ontology::{Hearsay, LabelId, Name, Post, Span, Timestamp};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

/// An author counts again after this long without a post, and for a topic after this long without it.
const AUTHOR_PAUSE: Span = Span::minutes(30);
const TOPIC_PAUSE: Span = Span::hours(6);
/// Two people may both write "earthquake!". The same text of this length is a copy.
const COPY_BYTES: usize = 90;
/// A post is dated at most this long after its deletion, by a clock that is wrong.
const OVERTAKING: Span = Span::hours(1);
/// Beyond this, the oldest half of what was heard is forgotten early. It is half an hour of 2,000 posts a second, and
/// just fits a hash table of 140 MB.
const MAX_ENTRIES: usize = 7_200_000;

/// Hashes of what was heard, each with the time until which it is remembered. No text or name is kept.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Voices(FxHashMap<u64, Timestamp>);

impl Voices {
    /// Those of the post's topics on which its author is a new voice, and the claims that this makes on the
    /// voice; or why the post does not count at all.
    pub(super) fn hear(
        &mut self,
        post: &Post,
        text: &str,
        mut topics: Vec<LabelId>,
    ) -> Result<(Vec<LabelId>, Vec<u64>), &'static str> {
        let now = post.time;
        if self.0.get(&hash(("deleted", &post.id))).is_some_and(|&until| until > now) {
            return Err("deleted");
        } else if !self.is_new(("id", &post.id, &post.author), now, AUTHOR_PAUSE) {
            return Err("repeated");
        } else if post.hearsay == Some(Hearsay::Repost)
            || post.text.starts_with("RT @")
            || (text.len() >= COPY_BYTES && !self.is_new(("text", text), now, TOPIC_PAUSE))
        {
            return Err("repost or copy");
        }
        topics.retain(|topic| self.is_new(("topic", &post.author, topic), now, TOPIC_PAUSE));
        let new_author = self.is_new(("author", &post.author), now, AUTHOR_PAUSE);
        if !new_author && topics.is_empty() {
            return Err("same author again");
        }
        let claims = topics.iter().map(|topic| hash(("topic", &post.author, topic)));
        let claims = claims.chain(new_author.then(|| hash(("author", &post.author))));
        let claims = claims.chain((text.len() >= COPY_BYTES).then(|| hash(("text", text)))).collect();
        Ok((topics, claims))
    }

    /// Lets the author of a deleted post be heard again.
    pub(super) fn release(&mut self, claims: &[u64]) {
        for claim in claims {
            self.0.remove(claim);
        }
    }

    /// Notes a deletion, whose post may be still to come.
    pub(super) fn bar(&mut self, id: &Name, now: Timestamp) {
        self.is_new(("deleted", id), now, OVERTAKING);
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
        self.0.insert(hash(what), now + pause).is_none_or(|until| until <= now)
    }
}

fn hash(what: impl Hash) -> u64 {
    FxBuildHasher.hash_one(what)
}
