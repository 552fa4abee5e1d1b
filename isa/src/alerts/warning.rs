//! One hazard of one alert, as far as it is evidence.

use roundtable_ontology::{
    Alert, Area, Bounds, Certainty, Hazard, LabelId, Metres, Name, Severity, Shape, Span, Timestamp, Urgency,
};
use serde::{Deserialize, Serialize};

use super::Briefing;

/// Alerts that say "until further notice" with a date years ahead are forgotten by their issuers too.
const MAX_LIFE: Span = Span::days(31);
/// An onset further back than this, such as a drought's, is not when a table's incident began.
const MAX_BACKDATING: Span = Span::days(1);
/// An alert for a bare point is about its surroundings.
const POINT_REACH: Metres = Metres(500.0);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Warning {
    /// By name, so that they outlive a change of the tree.
    pub(super) labels: Vec<Name>,
    areas: Vec<Area>,
    pub(super) bounds: Bounds,
    pub(super) from: Timestamp,
    pub(super) until: Timestamp,
    /// Whether it was updated, cancelled or cleared before it expired.
    pub(super) is_called_off: bool,
    /// Its log-likelihood ratio as a forecast.
    pub(super) weight: f64,
    pub(super) sighting: Option<Sighting>,
}

/// A grave event that the authority has seen for itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sighting {
    /// The name of its reports, which its updates inherit.
    pub(super) name: Name,
    pub(super) weight: f64,
    /// When it was last raised or renewed.
    pub(super) raised_at: Option<Timestamp>,
}

impl Warning {
    /// The warning in the alert's hazard of this number, or the reason why there is none.
    pub(super) fn of(alert: &Alert, number: usize, briefing: &Briefing) -> Result<Self, &'static str> {
        let (hazard, tree) = (&alert.hazards[number], &briefing.knowledge.labels);
        let areas: Vec<_> = hazard.areas.iter().map(widened).collect();
        let bounds = areas.iter().map(|area| *area.bounds()).reduce(|a, b| a.union(&b)).ok_or("no place")?;
        let is_near = briefing.monitored.is_none_or(|monitored| meets(&areas, &monitored.into()));
        let sighting = sighted(hazard).filter(|_| is_near).map(|weight| Sighting {
            name: smol_str::format_smolstr!("{}/{}/{number}", alert.sender, alert.identifier),
            weight,
            raised_at: None,
        });

        let known = briefing.events.labels(hazard, tree);
        let labels = known.or_else(|| sighting.as_ref().map(|_| vec![briefing.events.otherwise()]));
        let labels = labels.ok_or("unknown event")?.into_iter().filter(|&it| it != LabelId::NOT_INCIDENT);
        let labels: Vec<_> = labels.map(|label| tree.name(label).clone()).collect();
        if labels.is_empty() {
            return Err("ignored event");
        }

        let from = hazard.onset.or(hazard.effective).unwrap_or(alert.sent).max(alert.sent - MAX_BACKDATING);
        let counted_from = from.max(alert.sent);
        let until = hazard.expires.unwrap_or(counted_from + briefing.knowledge.settings.alert_life);
        let until = until.min(alert.sent + MAX_LIFE);
        if until <= counted_from {
            return Err("never in force");
        }
        Ok(Self {
            labels,
            areas,
            bounds,
            from,
            until,
            is_called_off: false,
            weight: forecast(hazard),
            sighting,
        })
    }

    pub(super) fn meets(&self, area: &Area) -> bool {
        self.bounds.intersects(area.bounds()) && meets(&self.areas, area)
    }

    pub(super) fn is_in_force(&self, now: Timestamp) -> bool {
        self.from <= now && now < self.until
    }

    pub(super) fn call_off(&mut self, at: Timestamp) {
        if at < self.until {
            (self.until, self.is_called_off) = (at, true);
        }
    }

    /// Goes on as the same sighting as `earlier`, which it updates.
    pub(super) fn succeed(&mut self, earlier: Self) {
        if let (Some(own), Some(theirs)) = (&mut self.sighting, earlier.sighting) {
            (own.name, self.from) = (theirs.name, self.from.min(earlier.from));
        }
    }

    pub(super) fn corners(&self) -> usize {
        self.areas.iter().map(Area::vertices).sum()
    }
}

fn meets(areas: &[Area], other: &Area) -> bool {
    areas.iter().any(|area| area.intersects(other))
}

fn widened(area: &Area) -> Area {
    match area.shape() {
        Shape::Point(point) => Area::circle(*point, POINT_REACH).unwrap_or_else(|_| area.clone()),
        Shape::Circle(..) | Shape::Polygons(_) => area.clone(),
    }
}

/// Odds of about 3, 5, 8 and 13 to one for green, yellow, orange and red. These are estimates, and low ones: most
/// places under a warning come to no harm.
fn forecast(hazard: &Hazard) -> f64 {
    let weight = match hazard.severity {
        None | Some(Severity::Minor) => 1.1,
        Some(Severity::Moderate) => 1.6,
        Some(Severity::Severe) => 2.1,
        Some(Severity::Extreme) => 2.6,
    };
    weight
        * match hazard.certainty {
            Some(Certainty::Observed | Certainty::Likely) => 1.0,
            None | Some(Certainty::Possible) => 0.75,
            Some(Certainty::Unlikely) => 0.25,
        }
}

/// Enough, under the tables' defaults, for the rarest label at the least usual size.
fn sighted(hazard: &Hazard) -> Option<f64> {
    match (hazard.certainty?, hazard.urgency?, hazard.severity?) {
        (Certainty::Observed, Urgency::Immediate, Severity::Severe) => Some(36.0),
        (Certainty::Observed, Urgency::Immediate, Severity::Extreme) => Some(40.0),
        _ => None,
    }
}
