//! Times at which a whole feed delivers nothing.

use roundtable_ontology::{Interval, Span, Timestamp};

use super::Feed;
use crate::city::Stage;
use crate::dice::{Between, Dice, Purpose};
use crate::incidents::Happening;

/// The chance that some feed fails on a given day: each about once in two weeks.
const DAILY_CHANCE: f64 = 0.3;
const MINUTES: Between = [30.0, 300.0];

/// In order, and never two at once.
pub(crate) struct Outages(Vec<(Feed, Interval)>);

impl Outages {
    pub(crate) fn new(stage: &Stage, plan: &[Happening]) -> Self {
        let mut dice = Dice::new(stage.settings.seed, Purpose::Outages);
        let days = stage.calendar.days.iter().filter(|_| stage.settings.nuisances);
        let outages = days.filter_map(|day| {
            let feed = *dice.pick(&Feed::ALL)?;
            // Early enough to be over before the next day's.
            let start = day.start + Span::minutes(dice.below(18 * 60) as i64);
            let outage = Interval::between(start, start + dice.minutes(MINUTES));
            let hides = |happening: &Happening| {
                happening.visible_to == [feed]
                    && outage.overlaps(Interval::between(happening.start, happening.end))
            };
            (dice.chance(DAILY_CHANCE) && !plan.iter().any(hides)).then_some((feed, outage))
        });
        Self(outages.collect())
    }

    pub(super) fn silence(&self, feed: Feed, time: Timestamp) -> bool {
        let begun = self.0.partition_point(|(_, outage)| outage.start() <= time);
        self.0[..begun].last().is_some_and(|&(failed, outage)| failed == feed && outage.contains(time))
    }
}
