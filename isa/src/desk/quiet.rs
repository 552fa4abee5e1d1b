//! For a source in which it says something that nothing came from a place: what was to be expected there.
//!
//! Most places are quiet most of the time. Their findings are worked out only when a table asks, and so by the clerk.

use std::collections::VecDeque;

use roundtable_ontology::{Span, Timestamp};

use super::{Ending, Finding, Ratios, SiteId};
use crate::fading::Fading;

/// How long the places' shares are remembered.
pub(crate) const LONG: Span = Span::days(14);

/// How many records are expected in one of so many `places`, if all together bring `volume`.
pub(crate) fn expected(volume: f64, (here, all): (f64, f64), places: usize) -> f64 {
    volume * (here + 1.0) / (all + places as f64)
}

/// What the detector has learnt from a slot.
#[derive(Debug)]
pub(crate) struct Lesson {
    /// The long-run counts of the whole feed, and of the places that have changed.
    pub(crate) all: Fading,
    pub(crate) places: Vec<(SiteId, Fading)>,
    /// How many more places there are in all regions together than the agent knows.
    pub(crate) unseen: isize,
    /// The ends of the latest slots in which the feed was up, with what it was bringing in a slot.
    pub(crate) live_slots: VecDeque<(Timestamp, f64)>,
    pub(crate) slot: Span,
}

/// All lessons so far.
#[derive(Debug, Default)]
pub(super) struct Quiet {
    all: Fading,
    places: Vec<Fading>,
    unseen: isize,
    live_slots: VecDeque<(Timestamp, f64)>,
    slot: Span,
}

impl Quiet {
    pub(super) fn learn(&mut self, lesson: Lesson, places: usize) {
        (self.all, self.live_slots, self.slot) = (lesson.all, lesson.live_slots, lesson.slot);
        self.unseen = lesson.unseen;
        self.places.resize(places, Fading::default());
        lesson.places.into_iter().for_each(|(site, count)| self.places[site] = count);
    }

    /// The slots that end in this time, as their start, their end and their volume.
    pub(super) fn slots(&self, ending: &Ending) -> impl Iterator<Item = (Timestamp, Timestamp, f64)> {
        let slots = self.live_slots.iter().filter(|(end, _)| ending.contains(end));
        slots.map(|&(end, volume)| (end - self.slot, end, volume))
    }

    /// The plain finding that nothing came from one of so many places.
    pub(super) fn finding(
        &self,
        site: SiteId,
        places: usize,
        (start, end, volume): (Timestamp, Timestamp, f64),
    ) -> Finding {
        let here = self.places.get(site).map_or(0.0, |count| count.get(end, LONG));
        let places = places.saturating_add_signed(self.unseen);
        Finding {
            start,
            end,
            ratios: Ratios::new(),
            observed: 0.0,
            expected: expected(volume.max(1.0), (here, self.all.get(end, LONG)), places),
            witnesses: Some(0),
            count: Some(0.0),
            may_raise: false,
            is_plain: true,
        }
    }
}
