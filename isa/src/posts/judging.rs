//! From one place's posts in one slot to a finding.

use std::collections::BTreeSet;

use roundtable_ontology::Timestamp;

use super::burst::{Background, Burst, Topic};
use super::tally::{Tally, Usual};
use super::{LONG, Posts};
use crate::desk::{Desk, Finding, SiteId, quiet};

/// Before anything is known, a topic has this share of all posts, as if seen in this many.
const PRIOR_SHARE: f64 = 0.003;
const PRIOR_POSTS: f64 = 300.0;

impl Posts {
    /// What would be usual for a place's tally, if the whole feed brings `volume` posts in a slot.
    pub(super) fn usual(
        &self,
        site: SiteId,
        tally: Option<&Tally>,
        (start, end): (Timestamp, Timestamp),
        volume: f64,
        desk: &Desk,
    ) -> Usual {
        let (settings, place) = (&self.knowledge.settings, &self.places[site]);
        let (abroad, here) = (&self.abroad, place.habit.posts.get(end, LONG));
        let all = self.habit.posts.get(end, LONG) + abroad.habit.posts.get(end, LONG);
        let passed = (end - start).ratio(settings.posts_slot);
        let expected = quiet::expected(passed * volume.max(1.0), (here, all), desk.owned() + abroad.places);
        let (authors, remarks) = tally.map_or((0, &[][..]), |tally| (tally.authors, &tally.remarks));
        // In a crowd more is said about everything, so topics are measured against the posts that are there.
        let talk = expected.max(f64::from(authors) - remarks.len() as f64 - 1.0);

        let background = |topic: Topic| {
            let count = self.habit.count(topic, end) + abroad.habit.count(topic, end);
            let everywhere = (count + PRIOR_SHARE * PRIOR_POSTS) / (all + PRIOR_POSTS);
            let usual = everywhere.max((place.habit.count(topic, end) - 1.0) / (here + PRIOR_POSTS / 10.0));
            let far = self.remarks.elsewhere(topic, place.centre, abroad.remarks(topic));
            let elsewhere = (far as f64 - 1.0) / (self.all_chatter(end) + 1.0);
            Background { topic, usual: talk * usual, elsewhere: talk * elsewhere }
        };
        let topics: BTreeSet<Topic> = remarks.iter().flatten().copied().collect();
        Usual {
            expected,
            knows_volume: self.has_history(end),
            topics: topics.into_iter().map(background).collect(),
        }
    }

    pub(super) fn judge(
        &self,
        site: SiteId,
        tally: Option<&Tally>,
        (start, end): (Timestamp, Timestamp),
        usual: &Usual,
    ) -> Finding {
        let (authors, remarks) = tally.map_or((0, &[][..]), |tally| (tally.authors, &tally.remarks));
        let look_up = |topic: &Topic| usual.topics.iter().find(|it| it.topic == *topic).copied();
        let burst = Burst {
            length: end - start,
            authors,
            expected: usual.expected,
            knows_volume: usual.knows_volume,
            remarks: remarks.iter().map(|topics| topics.iter().filter_map(look_up).collect()).collect(),
        };
        let witnesses = Some(if remarks.is_empty() { authors } else { remarks.len() as u32 });
        Finding {
            start,
            end,
            ratios: self.talks.ratios(&burst),
            observed: f64::from(authors),
            expected: usual.expected,
            witnesses,
            count: witnesses.map(f64::from),
            // One author is one witness, and opens no table.
            may_raise: witnesses > Some(1)
                || remarks
                    .iter()
                    .flatten()
                    .any(|&topic| self.remarks.is_echoed(topic, self.places[site].centre)),
            is_plain: remarks.is_empty() && usual.knows_volume,
        }
    }
}
