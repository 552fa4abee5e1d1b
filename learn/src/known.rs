//! What is known to have happened, and what not, in whole or in part.

use roundtable_ontology::{Incident, Interval, Status, Timestamp};
use roundtable_sim::score::{KnownIncident, ReportedIncident, Standing, Truth, standing};

use crate::history::{History, Judgement, Track};

#[derive(Clone, Debug)]
pub(crate) struct Known {
    pub(crate) truth: Truth,
    /// If the truth is incomplete: what is known not to have happened. Nothing is known of the rest.
    rejected: Option<Truth>,
}

impl Known {
    pub(crate) fn new(truth: Truth, is_complete: bool) -> Self {
        let rejected = (!is_complete).then(|| Truth { incidents: Vec::new(), ..truth.clone() });
        Self { truth, rejected }
    }

    /// What experts have said, over the time from their first verdict's incident to their last's.
    pub(crate) fn of_verdicts(history: &History) -> Option<Self> {
        let judged = || history.tracks().filter_map(|track| Some((track, track.verdict()?)));
        let scored_from = judged().map(|(track, _)| track.last.interval.start().min(track.since)).min()?;
        let scored_to = judged().map(|(track, _)| track.until()).max()?;
        let [truth, rejected] = [true, false].map(|real| {
            let tracks = judged().filter(|(_, verdict)| (*verdict != Judgement::False) == real);
            Truth { scored_from, scored_to, incidents: tracks.map(|(track, _)| known(track)).collect() }
        });
        Some(Self { truth, rejected: Some(rejected) })
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.rejected.is_none()
    }

    /// The time before `cut`, and the time from then on. What goes on across it counts in neither.
    pub(crate) fn split(&self, cut: Timestamp) -> [Self; 2] {
        let earlier = |truth: &Truth| {
            let begun = truth.incidents.iter().filter(|known| known.interval.start() < cut);
            let incidents = begun.map(|known| match known.interval.end().is_some_and(|end| end <= cut) {
                true => known.clone(),
                false => {
                    let interval = Interval::between(known.interval.start(), cut);
                    KnownIncident { optional: true, interval, ..known.clone() }
                }
            });
            Truth { scored_to: cut, incidents: incidents.collect(), ..*truth }
        };
        let later = |truth: &Truth| {
            let incidents = truth.incidents.iter().map(|known| KnownIncident {
                optional: known.optional || known.interval.start() < cut,
                ..known.clone()
            });
            Truth { scored_from: cut, incidents: incidents.collect(), ..*truth }
        };
        [
            Self { truth: earlier(&self.truth), rejected: self.rejected.as_ref().map(earlier) },
            Self { truth: later(&self.truth), rejected: self.rejected.as_ref().map(later) },
        ]
    }

    /// Whether a time is among those that are known about.
    pub(crate) fn covers(&self, time: Timestamp) -> bool {
        (self.truth.scored_from..=self.truth.scored_to).contains(&time)
    }

    /// What is known of a replay's incident. One that only grazes a real one is neither real nor false.
    pub(crate) fn judge(&self, track: &Track) -> Option<Judgement> {
        let report = reported(&track.last);
        match standing(&self.truth, &report) {
            _ if !track.announced || !self.covers(report.detected_at) => None,
            Standing::Matches(known) => Some(Judgement::Real(self.truth.incidents[known].label.clone())),
            Standing::Near => None,
            Standing::Apart => self.is_ruled_out(&report).then_some(Judgement::False),
        }
    }

    /// Whether anything is known of the place and time of a report.
    pub(crate) fn speaks_of(&self, report: &ReportedIncident) -> bool {
        self.is_ruled_out(report) || standing(&self.truth, report) != Standing::Apart
    }

    fn is_ruled_out(&self, report: &ReportedIncident) -> bool {
        self.rejected.as_ref().is_none_or(|rejected| standing(rejected, report) != Standing::Apart)
    }
}

fn known(track: &Track) -> KnownIncident {
    KnownIncident {
        name: None,
        label: track.last.label.clone(),
        bounds: track.last.bounds,
        interval: Interval::between(track.last.interval.start(), track.until()),
        optional: false,
        min_overlap: 0.0,
        visible_to: Vec::new(),
    }
}

/// The incident as `roundtable score` would read it from a replay's output.
pub(crate) fn reported(incident: &Incident) -> ReportedIncident {
    ReportedIncident {
        id: Some(incident.id.as_str().into()),
        label: incident.label.clone(),
        bounds: incident.bounds,
        interval: incident.interval,
        detected_at: incident.detection.at,
        confidence: Some(incident.detection.confidence),
        withdrawn: incident.status == Status::Withdrawn,
        merged_into: match &incident.status {
            Status::Merged(heir) => Some(heir.as_str().into()),
            _ => None,
        },
        sources: incident.sources().cloned().collect(),
    }
}
