//! Hashtags and words that are new in an area: the name of a club, a street or a hazard that no list has.

use std::hash::BuildHasher;

use roundtable_ontology::{Span, Timestamp};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::fading::fade;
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

/// In place of a term's hash, this counts the posts.
const POSTS: u64 = 0;

/// Two counts that fade, one over [`RECENT`] and one over [`LONG`], as they stood at one time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Use(f64, f64, Timestamp);

impl Use {
    const NONE: Self = Self(0.0, 0.0, Timestamp::MIN);

    /// Counts one more, and returns how many are recent and how many earlier.
    fn add(&mut self, now: Timestamp) -> (f64, f64) {
        let Self(recent, long, at) = *self;
        let (recent, long) = (fade(recent, at, now, RECENT) + 1.0, fade(long, at, now, LONG) + 1.0);
        *self = Self(recent, long, now.max(at));
        (recent, long - recent)
    }

    fn long(&self, now: Timestamp) -> f64 {
        fade(self.1, self.2, now, LONG)
    }
}

/// By the hash of a term.
type Uses = FxHashMap<u64, Use>;

/// How often each term is used in each district and everywhere.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Terms {
    /// A table for each, so that the counters of one post lie close together in memory.
    districts: FxHashMap<Cell, Uses>,
    everywhere: Uses,
    counters: usize,
}

impl Terms {
    /// Counts a post's normalised text, and says whether any of its terms is bursting in the district.
    pub(super) fn count(&mut self, district: Cell, text: &str, now: Timestamp) -> bool {
        let words = text
            .split_ascii_whitespace()
            .filter(|word| word.len() >= MIN_LETTERS && word.chars().nth(MIN_LETTERS - 1).is_some());
        let mut terms: SmallVec<[u64; 32]> = words.map(|word| FxBuildHasher.hash_one(word)).collect();
        terms.sort_unstable();
        terms.dedup();
        if self.counters > MAX_COUNTERS {
            self.forget(now);
        }

        let mut places = [self.districts.entry(district).or_default(), &mut self.everywhere];
        let mut add = |term: u64| {
            let mut add_in = |uses: &mut Uses| {
                let count = uses.entry(term).or_insert_with(|| {
                    self.counters += 1;
                    Use::NONE
                });
                count.add(now)
            };
            [add_in(places[0]), add_in(places[1])]
        };
        let posts = add(POSTS);
        let mut bursting = false;
        for term in terms {
            let uses = add(term);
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
        let all = self.districts.values().chain([&self.everywhere]).flat_map(Uses::values);
        let mut counts: Vec<f64> = all.map(|count| count.long(now)).collect();
        let middle = counts.len() / 2;
        let median = *counts.select_nth_unstable_by(middle, f64::total_cmp).1;
        self.counters = 0;
        for uses in self.districts.values_mut().chain([&mut self.everywhere]) {
            uses.retain(|_, count| count.long(now) > median);
            // A district that was busy once must not keep its room for good.
            uses.shrink_to(3 * uses.len());
            self.counters += uses.len();
        }
        self.districts.retain(|_, uses| !uses.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::{Metres, Point};

    use super::*;
    use crate::grid::Grid;

    #[test]
    fn counters_stay_bounded_and_a_common_word_is_not_forgotten_for_the_rare_ones() {
        let (mut terms, grid) = (Terms::default(), Grid::new(Metres(2000.0)));
        let district = |number: i64| grid.cell(Point::wrapping(50.0, (number % 100) as f64));
        let time = |number: i64| Timestamp::from_millis(1000 * number);
        let posts = MAX_COUNTERS as i64 * 3 / 4;
        for number in 0..posts {
            terms.count(district(number), &format!("weather word{number}"), time(number));
        }
        let held = terms.districts.values().map(Uses::len).sum::<usize>() + terms.everywhere.len();
        assert!(held == terms.counters && held <= MAX_COUNTERS + 6, "{held}");

        let mut is_bursting = |text| [(); 4].map(|()| terms.count(district(0), text, time(posts)))[3];
        assert_eq!([is_bursting("weather"), is_bursting("sinkhole")], [false, true]);
    }
}
