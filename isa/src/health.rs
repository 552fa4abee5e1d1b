//! How an agent and its feed are doing.

use std::collections::BTreeMap;

use roundtable_ontology::{Area, Interval, Name, Span, Timestamp};
use serde::{Deserialize, Serialize};

const MAX_GAPS: usize = 100;
/// A pause is a gap if it is this long, and this many times the longest usual pause.
const MIN_GAP: Span = Span::minutes(20);
const GAP_FACTOR: f64 = 2.5;
/// Before any pause is known to be usual, only one longer than a month is a gap.
const MAX_FIRST_PAUSE: Span = Span::days(32);
/// Gaps that begin this near to one time of day are a daily rest. It allows for the change of clocks.
const SAME_TIME: Span = Span::minutes(90);

/// An agent's account of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Health {
    /// When it first knew what is normal anywhere. `None` while it is learning.
    pub ready_at: Option<Timestamp>,
    /// The reports that it would have sent by pushing every site's every interval, once it was ready.
    #[serde(default)]
    pub intervals: u64,
    /// Anomalies raised.
    pub anomalies: u64,
    /// Reports sent in answer to queries.
    pub answers: u64,
    /// Reports that the limits on [disclosure](crate::Disclosure) kept back.
    pub withheld: u64,
    /// Records that cleaning set aside, by reason.
    pub set_aside: BTreeMap<Name, u64>,
    /// The latest times at which the whole feed was silent for unusually long.
    pub gaps: Vec<Interval>,
    /// From which age of the newest record on the feed is unusually silent, once its pauses are known.
    pub stale_after: Option<Span>,
    /// The areas on which it reports.
    pub coverage: Vec<Area>,
}

/// Keeps [`Health`] up to date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Vitals {
    pub(crate) health: Health,
    pub(crate) last_record: Option<Timestamp>,
    usual_pause: Span,
}

impl Vitals {
    /// Notes a record's time.
    pub(crate) fn beat(&mut self, time: Timestamp) {
        let last = *self.last_record.get_or_insert(time);
        if time <= last {
            return;
        }
        let pause = time - last;
        if self.is_gap(pause) {
            let gaps = &mut self.health.gaps;
            gaps.drain(..gaps.len().saturating_sub(MAX_GAPS - 1));
            gaps.push(Interval::between(last, time));
            // Gap after gap means that the feed has slowed down.
            self.usual_pause = self.usual_pause * 1.5;
        } else {
            self.usual_pause = pause.max(self.usual_pause * 0.99);
        }
        self.last_record = Some(time);
    }

    /// The health so far. A gap that is still going on is among the gaps, as an open interval.
    pub(crate) fn health_at(&self, now: Timestamp) -> Health {
        let mut health = self.health.clone();
        health.gaps.extend(self.last_record.filter(|&last| self.is_gap(now - last)).map(Interval::since));
        // A reading is a whole pause old by the time it can be sent.
        health.stale_after = self.longest_pause().map(|longest| longest + self.usual_pause + self.rest());
        health
    }

    /// How long the feed rests from this time of day on, as buses do at night: as long as on two of the last seven days.
    fn rest(&self) -> Span {
        let Some(last) = self.last_record else { return Span::ZERO };
        let gap_before = |days| {
            let then = last - Span::days(days);
            let is_near = |gap: &&Interval| (then - SAME_TIME..=then + SAME_TIME).contains(&gap.start());
            self.health.gaps.iter().filter(is_near).map(|gap| gap.end_or(last) - gap.start()).max()
        };
        let mut lengths: Vec<Span> = (1..=7).filter_map(gap_before).collect();
        lengths.sort_unstable();
        lengths.into_iter().nth_back(1).unwrap_or(Span::ZERO)
    }

    fn is_gap(&self, pause: Span) -> bool {
        pause > self.longest_pause().unwrap_or(MAX_FIRST_PAUSE)
    }

    fn longest_pause(&self) -> Option<Span> {
        (self.usual_pause != Span::ZERO).then(|| MIN_GAP.max(self.usual_pause * GAP_FACTOR))
    }

    pub(crate) fn set_aside(&mut self, reason: &'static str) {
        *self.health.set_aside.entry(Name::new_static(reason)).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rest_that_comes_every_night_is_no_silence() {
        let (mut vitals, start) = (Vitals::default(), Timestamp::from_millis(0));
        let mut run = |day: i64, hours: std::ops::Range<i64>| {
            let time = |minute| start + Span::days(day) + Span::minutes(minute);
            (hours.start * 60..hours.end * 60).for_each(|minute| vitals.beat(time(minute)));
            vitals.health_at(time(hours.end * 60)).stale_after.unwrap().as_hours().floor()
        };
        assert_eq!([run(0, 5..24), run(1, 5..24), run(2, 5..24), run(3, 5..12)], [0.0, 0.0, 5.0, 0.0]);
    }
}
