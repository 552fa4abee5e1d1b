//! The best stretch of time for any set of places, from running sums.
//!
//! A *profile* has one entry for each position of a box's late side, and then one for each of its early side. The
//! first is the sum of the reports that have begun by then, and the second takes away those that have ended before.
//! So the sum over an interval is that of two entries, and the profile of several places is the sum of theirs.

use super::{Cuboid, Field, TIME};

/// Where the late and the early side of a box can lie.
pub(super) struct Timeline {
    /// For each side, the positions at which it takes in another period, measured as by [`Cuboid::needs`].
    stops: [Vec<f64>; 2],
    /// For each period, the entries of a profile from which on it counts.
    entries: Vec<[usize; 2]>,
    /// For each late stop, the first early stop that does not put the box's start after its end.
    first_early: Vec<usize>,
}

/// A stop for the late side, and one for the early side.
pub(super) type Stretch = [usize; 2];

impl Timeline {
    /// The timeline of the boxes that meet `anchor`.
    pub(super) fn new(field: &Field, anchor: &Cuboid) -> Self {
        let needs = |period: &Cuboid, side: usize| period.needs(TIME)[side].max(anchor.needs(TIME)[side]);
        let periods = &field.periods.list;
        let stops = [0, 1].map(|side| {
            let mut stops: Vec<f64> = periods.iter().map(|period| needs(period, side)).collect();
            stops.sort_by(f64::total_cmp);
            stops.dedup();
            stops
        });
        let rank = |period, side: usize| stops[side].partition_point(|&stop| stop < needs(period, side));
        let entries = periods.iter().map(|it| [rank(it, 0), stops[0].len() + rank(it, 1)]).collect();
        let first_early = (0..stops[0].len())
            .map(|late| {
                stops[1][1..].partition_point(|next| furthest(&stops[0], late) + next.next_down() < 0.0)
            })
            .collect();
        Self { stops, entries, first_early }
    }

    /// The length of a profile.
    pub(super) fn width(&self) -> usize {
        self.stops[0].len() + self.stops[1].len()
    }

    /// The profiles of all places for one leaf, one after the other.
    pub(super) fn profiles(&self, field: &Field, leaf: usize) -> Vec<f64> {
        let width = self.width();
        let mut profiles = vec![0.0; field.places.list.len() * width];
        for (&[place, period], &ratio) in field.cells.iter().zip(field.layer(leaf)) {
            let [late, early] = self.entries[period as usize];
            profiles[place as usize * width + late] += f64::from(ratio);
            profiles[place as usize * width + early] += f64::from(ratio);
        }
        for profile in profiles.chunks_mut(width) {
            let (late, early) = profile.split_at_mut(self.stops[0].len());
            let total = accumulate(late, 0.0);
            accumulate(early, -total);
        }
        profiles
    }

    /// The highest sum of any stretch. That takes no branches on the sums, as finding the stretch would.
    pub(super) fn peak_sum(&self, profile: &[f64]) -> f64 {
        let higher = |a: f64, b: f64| if b > a { b } else { a };
        let (late, early) = profile.split_at(self.stops[0].len());
        let (mut peak, mut best_early, mut seen) = (f64::NEG_INFINITY, f64::NEG_INFINITY, early.len());
        for (late, &first) in late.iter().zip(&self.first_early) {
            while seen > first {
                seen -= 1;
                best_early = higher(best_early, early[seen]);
            }
            peak = higher(peak, late + best_early);
        }
        peak
    }

    /// The first stretch with that sum, and the sum.
    fn peak(&self, profile: &[f64]) -> (Stretch, f64) {
        let (late, early) = profile.split_at(self.stops[0].len());
        let (mut peak, mut start, mut seen) = (([0, 0], f64::NEG_INFINITY), early.len() - 1, early.len());
        for (end, &first) in self.first_early.iter().enumerate() {
            while seen > first {
                seen -= 1;
                if early[seen] >= early[start] {
                    start = seen;
                }
            }
            if late[end] + early[start] > peak.1 {
                peak = ([end, start], late[end] + early[start]);
            }
        }
        peak
    }

    /// The stretch with the highest sum plus `prior` of its hours, and that score, if it is above `floor`. The prior
    /// must not rise with the hours. What is done beyond one pass over the profile is added to `work`.
    pub(super) fn best_above(
        &self,
        profile: &[f64],
        mut floor: f64,
        prior: impl Fn(f64) -> f64,
        work: &mut usize,
    ) -> Option<(Stretch, f64)> {
        let at_most = prior(0.0);
        if self.peak_sum(profile) + at_most <= floor {
            return None;
        }
        let (peak, sum) = self.peak(profile);
        let at_peak = prior(self.hours(peak));
        let mut best = (sum + at_peak > floor).then_some((peak, sum + at_peak));
        if at_peak == at_most {
            return best;
        }
        floor = floor.max(sum + at_peak);
        let (late, early) = profile.split_at(self.stops[0].len());
        let most_early = early.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        for (end, &first) in self.first_early.iter().enumerate() {
            let mut at_most = at_most;
            for (start, early) in early.iter().enumerate().skip(first) {
                if late[end] + most_early + at_most <= floor {
                    break;
                }
                *work += 1;
                if late[end] + early + at_most > floor {
                    at_most = prior(self.hours([end, start]));
                    if late[end] + early + at_most > floor {
                        floor = late[end] + early + at_most;
                        best = Some(([end, start], floor));
                    }
                }
            }
        }
        best
    }

    /// How far out the two sides must lie for this stretch, and how far they may.
    pub(super) fn sides(&self, stretch: Stretch) -> [[f64; 2]; 2] {
        [
            [0, 1].map(|side| self.stops[side][stretch[side]]),
            [0, 1].map(|side| furthest(&self.stops[side], stretch[side])),
        ]
    }

    fn hours(&self, [end, start]: Stretch) -> f64 {
        (self.stops[0][end] + self.stops[1][start]).max(0.0)
    }
}

/// How far a side can go from this stop without coming to the next.
fn furthest(stops: &[f64], stop: usize) -> f64 {
    stops.get(stop + 1).map_or(f64::INFINITY, |next| next.next_down())
}

/// Turns values into running sums that begin at `sum`, and returns the last.
fn accumulate(values: &mut [f64], mut sum: f64) -> f64 {
    for value in values {
        sum += *value;
        *value = sum;
    }
    sum
}
