//! Incidents as the rules see them, with the little history that a single revision does not tell.

use std::collections::BTreeMap;

use roundtable_cep::{Event, Program};
use roundtable_ontology::{
    Area, Bounds, Incident, Interval, LabelId, Name, Span, Status, TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::{INCIDENT, REVISABLE};

/// A new incident's box grows as its slower sources report. Only growth after this long is the incident's own.
const SETTLING: Span = Span::hours(1);
/// A box that shrinks to this share of its area was drawn from coarse sources, and settles anew.
const SHARPENED: f64 = 2.0 / 3.0;

/// All that the rules are told of an incident.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Trail {
    label: Name,
    confidence: f64,
    interval: Interval,
    bounds: Bounds,
    drawn_area: Option<Area>,
    status: Status,
    sources: usize,
    detected_at: Timestamp,
    updated_at: Timestamp,
    moved_at: Timestamp,
    settled: Option<(Bounds, Timestamp)>,
    /// When the rules first and last heard of it, each with the number of that event.
    first_told: (Timestamp, u64),
    last_told: (Timestamp, u64),
}

impl Trail {
    fn event(&self, id: &TableId, program: &Program, time: Timestamp) -> Option<Event> {
        let event = program
            .event(INCIDENT, time)
            .probability(self.confidence)
            .with("id", id.as_str())
            .with("label", program.labels().id(&self.label).unwrap_or(LabelId::INCIDENT))
            .with("area", self.drawn_area.clone().unwrap_or_else(|| self.bounds.into()))
            .with("interval", self.interval)
            .with("status", self.status.name())
            .with("sources", self.sources as i64)
            .with("detected_at", self.detected_at)
            .with("updated_at", self.updated_at)
            .with("moved_at", self.moved_at)
            .with("settled_area", self.settled.map(|(bounds, _)| Area::from(bounds)))
            .with("settled_at", self.settled.map(|(_, at)| at));
        event.build().ok()
    }
}

/// The incidents that a situation may still rest on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Incidents(BTreeMap<TableId, Trail>);

impl Incidents {
    /// Notes a revision, which is `told` at some time as the event with some number.
    pub(super) fn revise(&mut self, incident: &Incident, told: (Timestamp, u64)) {
        let (now, before) = (told.0, self.0.get(&incident.id));
        let settles_at = incident.detection.at + SETTLING;
        let settling =
            (now > settles_at).then(|| (before.map_or(incident.bounds, |it| it.bounds), settles_at));
        let settled = before.and_then(|it| it.settled).or(settling).map(|(bounds, at)| {
            let is_sharper = incident.bounds.area_km2() < SHARPENED * bounds.area_km2();
            if is_sharper { (incident.bounds, now) } else { (bounds, at) }
        });
        let trail = Trail {
            label: incident.label.clone(),
            confidence: incident.confidence,
            interval: incident.interval,
            bounds: incident.bounds,
            drawn_area: incident.drawn_area.clone(),
            status: incident.status.clone(),
            sources: incident.sources().count(),
            detected_at: incident.detection.at,
            updated_at: incident.updated_at,
            moved_at: before.filter(|it| it.bounds == incident.bounds).map_or(now, |it| it.moved_at),
            settled,
            first_told: before.map_or(told, |it| it.first_told),
            last_told: told,
        };
        self.0.insert(incident.id.clone(), trail);
    }

    /// The last revision as an event of `program`, unless that lacks the prelude.
    pub(super) fn event(&self, id: &TableId, program: &Program) -> Option<Event> {
        self.0.get(id).and_then(|trail| trail.event(id, program, trail.last_told.0))
    }

    /// What new rules must hear to catch up, in order. Each incident comes when it was announced, as going on, and
    /// again when it was last revised: contexts and sequences depend on what was going on at the time.
    pub(super) fn history(&self, program: &Program) -> Vec<Event> {
        let mut events = Vec::new();
        for (id, trail) in &self.0 {
            if trail.first_told != trail.last_told {
                let interval = Interval::since(trail.interval.start());
                let begun = Trail { interval, status: Status::Active, ..trail.clone() };
                events.extend(begun.event(id, program, trail.first_told.0).map(|it| (trail.first_told, it)));
            }
            events.extend(self.event(id, program).map(|event| (trail.last_told, event)));
        }
        events.sort_by_key(|&(told, _)| told);
        events.into_iter().map(|(_, event)| event).collect()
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
