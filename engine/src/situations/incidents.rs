//! Incidents as the rules see them, with the little history that a single revision does not tell.

use std::collections::BTreeMap;

use roundtable_cep::{Event, Program};
use roundtable_ontology::{Area, Bounds, Incident, Interval, LabelId, Span, TableId, Timestamp};

use super::{INCIDENT, REVISABLE};

/// A new incident's box grows as its slower sources report. Only growth after this long is the incident's own.
const SETTLING: Span = Span::hours(1);

#[derive(Debug)]
struct Trail {
    interval: Interval,
    bounds: Bounds,
    moved_at: Timestamp,
    settled: Option<(Bounds, Timestamp)>,
}

/// The incidents that a situation may still rest on.
#[derive(Debug, Default)]
pub(super) struct Incidents(BTreeMap<TableId, Trail>);

impl Incidents {
    /// Notes a revision, and returns it as an event of `program`, unless that lacks the prelude.
    pub(super) fn revise(&mut self, incident: &Incident, program: &Program, now: Timestamp) -> Option<Event> {
        let &Incident { interval, bounds, .. } = incident;
        let first = Trail { interval, bounds, moved_at: now, settled: None };
        let trail = self.0.entry(incident.id.clone()).or_insert(first);
        let settles_at = incident.detection.at + SETTLING;
        if now > settles_at {
            trail.settled.get_or_insert((trail.bounds, settles_at));
        }
        if bounds != trail.bounds {
            (trail.bounds, trail.moved_at) = (bounds, now);
        }
        trail.interval = interval;

        let event = program
            .event(INCIDENT, now)
            .probability(incident.confidence)
            .with("id", incident.id.as_str())
            .with("label", program.labels().id(&incident.label).unwrap_or(LabelId::INCIDENT))
            .with("area", Area::from(bounds))
            .with("interval", interval)
            .with("status", incident.status.name())
            .with("sources", incident.sources().count() as i64)
            .with("detected_at", incident.detection.at)
            .with("updated_at", incident.updated_at)
            .with("moved_at", trail.moved_at)
            .with("settled_area", trail.settled.map(|(bounds, _)| Area::from(bounds)))
            .with("settled_at", trail.settled.map(|(_, at)| at));
        event.build().ok()
    }

    pub(super) fn remove(&mut self, id: &TableId) {
        self.0.remove(id);
    }

    /// From the first start to the last end of those of `ids` that are known; open while any of them is.
    pub(super) fn span(&self, ids: &[TableId]) -> Option<Interval> {
        ids.iter().filter_map(|id| Some(self.0.get(id)?.interval)).reduce(|a, b| {
            let start = a.start().min(b.start());
            a.end().zip(b.end()).map_or(Interval::since(start), |(a, b)| Interval::between(start, a.max(b)))
        })
    }

    pub(super) fn forget_old(&mut self, now: Timestamp) {
        self.0.retain(|_, trail| trail.interval.end_or(now) + REVISABLE > now);
    }
}
