//! An expert has rejected an event, or called it over, while its evidence goes on. That evidence must not bring
//! it back; but another source, another kind of sign or another place must still be heard.

use roundtable_ontology::{Incident, Interval, Received, Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::claims::MIN_CLAIM;
use super::{Manager, seniority};
use crate::evidence::end_of;
use crate::table::{Claim, Table};

/// Evidence that an expert has set aside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hush {
    /// Its end moves on for as long as the same anomalies keep coming.
    pub(super) claim: Claim,
    decided_at: Timestamp,
}

impl Hush {
    /// It takes nothing from an incident that the expert left standing, nor from a person's investigation.
    pub(super) fn binds(&self, table: &Table) -> bool {
        match table.published {
            Some(_) => seniority(table).0 > self.decided_at && !table.is_ruled(),
            None => !table.requested,
        }
    }

    pub(super) fn has_lapsed(&self, now: Timestamp) -> bool {
        self.claim.interval.end_or(now) + MIN_CLAIM <= now
    }

    fn covers(&self, Received { agent, data, .. }: &Received) -> bool {
        let (claim, place) = (&self.claim, data.area.bounds());
        claim.covers_source(agent)
            && claim.interval.overlaps(data.interval)
            && (claim.bounds.contains(&place.centre().into())
                || place.contains(&claim.bounds.centre().into()))
    }

    fn prolong(&mut self, until: Timestamp) {
        let interval = self.claim.interval;
        self.claim.interval = Interval::between(interval.start(), interval.end_or(until).max(until));
    }
}

impl Manager {
    /// Sets aside what the supporting sources of `incident` go on saying. `grounds` is its table's evidence.
    pub(super) fn hush(&mut self, incident: &Incident, grounds: Option<Claim>, now: Timestamp) {
        let sources = Some(incident.sources().cloned().collect());
        let claim = Claim { sources, ..grounds.unwrap_or_else(|| Claim::of(incident, &self.rules.labels)) };
        let mut hush = Hush { claim, decided_at: now };
        hush.prolong(now + self.rules.settings.lull);
        self.hushes.push(hush);
    }

    /// Whether an anomaly is more of what an expert has set aside. If so, that has not stopped yet.
    pub(super) fn is_hushed(&mut self, anomaly: &Received, fits: impl Fn(usize) -> bool) -> bool {
        let interval = anomaly.data.interval;
        let step = interval.end().map_or(Span::ZERO, |end| end - interval.start());
        let until = end_of(&anomaly.data) + self.rules.settings.lull.max(step * 2.0);
        let mut is_hushed = false;
        for hush in &mut self.hushes {
            if hush.covers(anomaly) && hush.claim.leaves.iter().any(|&leaf| fits(leaf)) {
                hush.prolong(until);
                is_hushed = true;
            }
        }
        is_hushed
    }
}
