//! What people know of an alarm. Whatever goes beyond that is a worsening.

use std::collections::BTreeSet;

use roundtable_ontology::{Alarm, Area, Bounds, Name, Severity, Urgency};
use serde::{Deserialize, Serialize};

use super::rating::Rated;
use super::{TOUCH, Terms};

/// One cell of 500 m. Less growth than that is the grain of the sources, whatever its factor.
const LEAST_GROWTH_KM2: f64 = 0.25;

/// Nothing counts twice, so an alarm whose label or box goes to and fro pages once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Known {
    pub(super) severity: Severity,
    pub(super) urgency: Urgency,
    km2: f64,
    /// The box around all the places where it is known to have been.
    #[serde(default)]
    ground: Option<Bounds>,
    sites: BTreeSet<Name>,
    /// The most specific labels, and the rules, for which it has called for a person.
    calls: BTreeSet<Name>,
    /// Whether its gravest part was going on at the last rating.
    pub(super) acute: bool,
}

impl Known {
    pub(super) fn of(alarm: &Alarm) -> Self {
        let (severity, urgency, sites, calls) =
            (alarm.severity, alarm.urgency, BTreeSet::new(), BTreeSet::new());
        let mut known = Self { severity, urgency, km2: 0.0, ground: None, sites, calls, acute: false };
        known.note(alarm);
        known
    }

    /// From now on, a worsening is whatever goes beyond this alarm.
    pub(super) fn note(&mut self, alarm: &Alarm) {
        (self.severity, self.urgency) = (alarm.severity, alarm.urgency);
        self.sites.extend(alarm.sites.iter().cloned());
        self.note_area(alarm);
    }

    pub(super) fn note_area(&mut self, alarm: &Alarm) {
        self.km2 = km2(alarm);
        let here = alarm.area.as_ref().map(|area| *area.bounds());
        self.ground = self.ground.into_iter().chain(here).reduce(|a, b| a.union(&b));
    }

    /// A `disaster` that has turned out to be snow no longer covers an outage, so the vaguer name is dropped.
    pub(super) fn note_calls(&mut self, calls: BTreeSet<Name>, terms: Terms<'_>) {
        let all = &self.calls | &calls;
        let is_refined = |call: &Name| all.iter().any(|other| other != call && terms.is(other, call));
        self.calls = all.iter().filter(|call| !is_refined(call)).cloned().collect();
    }

    /// Whether it is graver, is going on again, reaches another site, or is another kind of event.
    pub(super) fn is_outdone(&self, Rated { alarm, calls, acute, .. }: &Rated, terms: Terms<'_>) -> bool {
        alarm.severity > self.severity
            || alarm.urgency > self.urgency
            || (*acute && !self.acute)
            || alarm.sites.iter().any(|site| !self.sites.contains(site))
            || calls.iter().any(|call| !self.calls.iter().any(|earlier| terms.akin(call, earlier)))
    }

    /// Whether it is much larger, or somewhere else. The jam that a flood leaves behind has not moved the flood.
    pub(super) fn is_outgrown(&self, Rated { alarm, acute, .. }: &Rated, terms: Terms<'_>) -> bool {
        let is_elsewhere = |(ground, area): (Bounds, &Area)| !ground.padded(TOUCH).intersects(area.bounds());
        km2(alarm) >= (self.km2 * terms.policy.growth).max(self.km2 + LEAST_GROWTH_KM2)
            || (*acute && self.ground.zip(alarm.area.as_ref()).is_some_and(is_elsewhere))
    }
}

fn km2(alarm: &Alarm) -> f64 {
    alarm.area.as_ref().map_or(0.0, Area::area_km2)
}
