//! Hashtags and words that are new in an area: the name of a club, a street or a hazard that no list has.

use std::hash::BuildHasher;

use roundtable_ontology::{Span, Timestamp};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::fading::Fading;
use crate::grid::Cell;

const RECENT: Span = Span::minutes(30);
const LONG: Span = Span::days(14);
/// Shorter words are mostly grammar.
const MIN_LETTERS: usize = 4;
/// A term bursts when about three authors have used it recently, at odds of e^9 against chance.
const MIN_AUTHORS: f64 = 2.5;
const SURPRISE: f64 = 9.0;
/// When there are this many counters, the less used half is forgotten.
const MAX_COUNTERS: usize = 500_000;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Use {
    recent: Fading,
    long: Fading,
}

/// How often each term is used in each district and everywhere. The term `None` counts the posts.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Terms(FxHashMap<(Option<Cell>, Option<u64>), Use>);

impl Terms {
    /// Counts a post's normalised text, and says whether any of its terms is bursting in the district.
    pub(super) fn count(&mut self, district: Cell, text: &str, now: Timestamp) -> bool {
        let words = text
            .split_ascii_whitespace()
            .filter(|word| word.len() >= MIN_LETTERS && word.chars().nth(MIN_LETTERS - 1).is_some());
        let mut terms: SmallVec<[u64; 32]> = words.map(|word| FxBuildHasher.hash_one(word)).collect();
        terms.sort_unstable();
        terms.dedup();
        if self.0.len() > MAX_COUNTERS {
            self.forget(now);
        }

        // A large feed's counters are seldom in the cache. Looked up in a row, they are all fetched at once.
        std::hint::black_box(
            terms.iter().filter(|&&it| self.0.contains_key(&(Some(district), Some(it)))).count(),
        );

        let mut add = |term: Option<u64>| {
            [Some(district), None].map(|place| {
                let count = self.0.entry((place, term)).or_default();
                let (recent, long) = (count.recent.add(1.0, now, RECENT), count.long.add(1.0, now, LONG));
                (recent, long - recent)
            })
        };
        let posts = add(None);
        let mut bursting = false;
        for term in terms {
            let uses = add(Some(term));
            let share = |place: usize| (uses[place].1 + 1.0) / (posts[place].1 + 1.0);
            // One use is granted so that no share is zero; a quiet district needs the network's share instead.
            let local = (uses[0].1 / (posts[0].1 + 1.0)).max(share(1));
            let (seen, expected) = (uses[0].0, posts[0].0 * local);
            bursting |= seen >= MIN_AUTHORS
                && seen > expected
                && seen * (seen / expected).ln() - seen + expected >= SURPRISE;
        }
        bursting
    }

    fn forget(&mut self, now: Timestamp) {
        let mut counts: Vec<f64> = self.0.values().map(|count| count.long.get(now, LONG)).collect();
        let median = *counts.select_nth_unstable_by(self.0.len() / 2, f64::total_cmp).1;
        self.0.retain(|_, count| count.long.get(now, LONG) > median);
    }
}
