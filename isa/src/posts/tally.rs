//! Posts counted by topic: in one slot, and in the long run.

use std::borrow::Cow;
use std::collections::BTreeMap;

use roundtable_ontology::Timestamp;
use serde::{Deserialize, Serialize};

use super::LONG;
use super::burst::{Background, Topic};
use crate::fading::Fading;
use crate::saving::Reader;

/// The posts in one place during the current slot.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub(super) authors: u32,
    pub(super) remarks: Vec<Vec<Topic>>,
    /// How many of the authors cannot be taken back, for lack of room to note their posts.
    #[serde(default)]
    pub(super) irrevocable: u32,
}

impl Tally {
    /// The tally with no group in it that is smaller than `min_count`. A rare topic counts as none, since the
    /// likelihoods would show it; a few posts with none are left out, since subtraction would.
    pub(super) fn without_fewer_than(&self, min_count: u32) -> Cow<'_, Self> {
        if min_count <= 1 {
            return Cow::Borrowed(self);
        }
        let mut counts: BTreeMap<Topic, u32> = BTreeMap::new();
        self.remarks.iter().flatten().for_each(|&topic| *counts.entry(topic).or_default() += 1);
        let mut shown = self.clone();
        shown.keep(|topic| counts[topic] >= min_count);
        let remarks = shown.remarks.len() as u32;
        if shown.authors - remarks < min_count {
            shown.authors = remarks;
        }
        Cow::Owned(shown)
    }

    /// Takes out one post with these topics.
    pub(super) fn take_back(&mut self, topics: &[Topic]) {
        self.authors = self.authors.saturating_sub(1);
        if let Some(remark) = self.remarks.iter().position(|remark| remark == topics) {
            self.remarks.remove(remark);
        }
    }

    pub(super) fn relabel(&mut self, reader: &Reader<'_>) {
        self.keep(|topic| relabel(topic, reader));
    }

    fn keep(&mut self, wanted: impl Fn(&mut Topic) -> bool) {
        self.remarks.iter_mut().for_each(|topics| topics.retain_mut(&wanted));
        self.remarks.retain(|topics| !topics.is_empty());
    }
}

/// What a [`Tally`] is measured against.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Usual {
    pub(super) expected: f64,
    /// Whether there is enough history to trust `expected`.
    pub(super) knows_volume: bool,
    pub(super) topics: Vec<Background>,
}

/// Long-run counts of posts, in all and by topic.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Habit {
    pub(super) posts: Fading,
    topics: BTreeMap<Topic, Fading>,
}

impl Habit {
    pub(super) fn count(&self, topic: Topic, now: Timestamp) -> f64 {
        self.topics.get(&topic).map_or(0.0, |count| count.get(now, LONG))
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.posts = self.posts.and(other.posts, LONG);
        for (&topic, &count) in &other.topics {
            let own = self.topics.entry(topic).or_default();
            *own = own.and(count, LONG);
        }
    }

    pub(super) fn learn(&mut self, tally: &Tally, weight: f64, now: Timestamp) {
        self.posts.add(weight * f64::from(tally.authors), now, LONG);
        for &topic in tally.remarks.iter().flatten() {
            self.topics.entry(topic).or_default().add(weight, now, LONG);
        }
    }

    pub(super) fn relabel(&mut self, reader: &Reader<'_>) {
        let topics = std::mem::take(&mut self.topics).into_iter();
        self.topics = topics
            .filter_map(|(mut topic, count)| relabel(&mut topic, reader).then_some((topic, count)))
            .collect();
    }
}

/// Brings a snapshot's topic into today's label tree, and says whether it is still there.
pub(super) fn relabel(topic: &mut Topic, reader: &Reader<'_>) -> bool {
    let Some(saved) = *topic else { return true };
    *topic = reader.label(saved);
    topic.is_some()
}
