//! What has just been said of each topic, and where.

use std::collections::{BTreeMap, VecDeque};

use roundtable_ontology::{Metres, Point, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::burst::Topic;
use super::circles::{Circle, Circles};
use super::counted::Mark;

/// Three quarters of an hour of a nation's posts, if one in twenty has a topic.
const MAX_REMARKS: usize = 300_000;
/// What is said further away than this is said elsewhere.
const ELSEWHERE: Metres = Metres(2500.0);
/// Posts this near speak of the same thing.
const ECHO: Metres = Metres(1200.0);

/// One topic of a recent post.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Remark {
    pub(super) time: Timestamp,
    pub(super) point: Point,
    pub(super) radius: Metres,
    pub(super) topic: Topic,
    pub(super) post: Mark,
    /// Whether the agent of another region counts it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_foreign: bool,
}

impl Remark {
    /// "Flood in Cologne" may well be of the same flood as "Flood in Deutz", and must not make that seem idle talk.
    fn circle(&self) -> Circle {
        Circle::new(self.point, ELSEWHERE.max(self.radius))
    }
}

#[derive(Debug, Default)]
pub(super) struct Remarks {
    /// In the order of their coming.
    all: VecDeque<Remark>,
    /// How many each topic has in the agent's own region, and how far each remark on it reaches.
    topics: BTreeMap<Topic, (usize, Circles)>,
}

impl Remarks {
    pub(super) fn add(&mut self, remark: Remark) {
        if self.all.len() >= MAX_REMARKS {
            self.strike(0);
        }
        let (count, circles) = self.topics.entry(remark.topic).or_default();
        *count += usize::from(!remark.is_foreign);
        circles.insert(remark.circle());
        self.all.push_back(remark);
    }

    pub(super) fn forget_before(&mut self, limit: Timestamp) {
        while self.all.front().is_some_and(|first| first.time < limit) {
            self.strike(0);
        }
    }

    pub(super) fn take_back(&mut self, post: Mark) {
        while let Some(at) = self.all.iter().rposition(|remark| remark.post == post) {
            self.strike(at);
        }
    }

    /// How often each topic has come up in the agent's own region.
    pub(super) fn counts(&self) -> impl Iterator<Item = (Topic, usize)> {
        self.topics.iter().map(|(&topic, &(count, _))| (topic, count))
    }

    /// How often the topic has come up far from `point`, if it has so often in the other regions.
    pub(super) fn elsewhere(&self, topic: Topic, point: Point, abroad: usize) -> usize {
        let Some((count, circles)) = self.topics.get(&topic) else { return abroad };
        (count + abroad).saturating_sub(circles.holding(point))
    }

    /// Whether the topic has come up more than once near `point`.
    pub(super) fn is_echoed(&self, topic: Topic, point: Point) -> bool {
        self.topics.get(&topic).is_some_and(|(_, circles)| circles.centred_within(ECHO, point) > 1)
    }

    /// Keeps those for which `keep` says so, with the topics that it gives them.
    pub(super) fn retain_topics(&mut self, keep: impl Fn(&mut Topic) -> bool) {
        let all = std::mem::take(self).all.into_iter();
        *self = all.filter_map(|mut remark| keep(&mut remark.topic).then_some(remark)).collect();
    }

    fn strike(&mut self, at: usize) {
        if let Some(remark) = self.all.remove(at)
            && let Some((count, circles)) = self.topics.get_mut(&remark.topic)
        {
            *count -= usize::from(!remark.is_foreign);
            circles.remove(remark.circle());
        }
    }
}

impl FromIterator<Remark> for Remarks {
    fn from_iter<I: IntoIterator<Item = Remark>>(remarks: I) -> Self {
        let mut all = Self::default();
        remarks.into_iter().for_each(|remark| all.add(remark));
        all
    }
}

impl Serialize for Remarks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.all.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Remarks {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Vec::<Remark>::deserialize(from)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_of_remarks_are_told_apart_by_place_until_they_are_old_or_taken_back() {
        let (here, mut remarks) = (Point::wrapping(-17.0, 179.999), Remarks::default());
        for post in 0..5000 {
            let (time, point) =
                (Timestamp::from_millis(post), here.offset(Metres(post as f64 + 0.5), Metres(0.0)));
            remarks.add(Remark {
                time,
                point,
                radius: Metres(0.0),
                topic: None,
                post: post as u64,
                is_foreign: false,
            });
        }
        assert_eq!((remarks.elsewhere(None, here, 0), remarks.is_echoed(None, here)), (2500, true));

        remarks.forget_before(Timestamp::from_millis(1198));
        assert!(remarks.is_echoed(None, here));
        [1199, 4000].into_iter().for_each(|post| remarks.take_back(post));
        assert_eq!((remarks.elsewhere(None, here, 0), remarks.is_echoed(None, here)), (2499, false));
    }
}
