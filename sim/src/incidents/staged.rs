//! Incidents that the caller chooses, where the others are drawn.

use roundtable_ontology::{Name, Point, Span, Timestamp};

use super::Happening;
use super::kinds::{Course, FLOOD, KINDS, Kind, Site};
use super::plan::RIVER_RISE_CM;
use crate::city::Stage;
use crate::dice::Between;
use crate::plane::{Patch, Spot};
use crate::settings::outside;

/// An incident that is to happen. It shows in the feeds just as a random one of its kind does.
#[derive(Clone, Debug, PartialEq)]
pub struct Staged {
    /// Its kind, such as `fire`.
    pub label: Name,
    /// Where. A flood moves to the nearest gauge, and what happens in a street to the nearest bus route.
    pub place: Point,
    /// When it begins.
    pub start: Timestamp,
    /// How long it lasts. A flood spreads for most of that time.
    pub length: Span,
    /// From 0, the smallest of its kind, to 1, the largest.
    pub size: f64,
    /// From 0, which no feed shows, to 1, the strongest of its kind.
    pub strength: f64,
}

impl Staged {
    /// The incident in this city, or why it cannot happen there.
    pub(crate) fn on(&self, stage: &Stage) -> Result<Happening, String> {
        let Self { ref label, start, length, size, strength, .. } = *self;
        let kind = KINDS.iter().find(|kind| kind.label == label);
        let kind = kind.ok_or_else(|| format!("`{label}` is no kind of incident that can be staged"))?;
        let (first, last) = (stage.calendar.scored_from, stage.calendar.end);
        let (middle, heading) = self.site(kind, stage);
        let of = |what| format!("the {what} of the staged {label}");
        let fault = outside(&of("start"), start, first..=last)
            .or_else(|| outside(&of("length"), length, Span::minutes(1)..=last - start))
            .or_else(|| outside(&of("size"), size, 0.0..=1.0))
            .or_else(|| outside(&of("strength"), strength, 0.0..=1.0))
            .or_else(|| {
                let km = self.place.distance(stage.settings.centre).0.round() / 1000.0;
                outside(&of("distance in km from the centre"), km, 0.0..=stage.settings.size_km)
            });
        if let Some(fault) = fault {
            return Err(fault);
        }

        let sized = |[low, high]: Between| low + (high - low) * size;
        let half = sized(kind.length_m) / 2.0;
        let radius = sized(kind.radius_m).min(stage.settings.radius_m());
        // The middles of the ranges from which the planner draws.
        let (build_up, ebb) = match kind.course {
            Course::Sudden => (Span::minutes(3), length * 0.4),
            Course::Gradual => (length * 0.2, length * 0.175),
            Course::Switched => (Span::minutes(1), Span::minutes(3)),
        };
        let mut happening = Happening {
            label: kind.label,
            start,
            end: start + length,
            patch: Patch { from: middle.moved(heading, -half), to: middle.moved(heading, half), radius },
            load: strongest(kind.load).powf(strength),
            speed: strongest(kind.speed).powf(strength),
            posts_per_hour: kind.posts_per_hour[1] * strength,
            rise_cm: if kind.site == Site::River { RIVER_RISE_CM[1] * strength } else { 0.0 },
            visible_to: Vec::new(),
            build_up,
            ebb,
            spreads: kind.label == FLOOD.label,
        };
        happening.posts_per_hour *= super::plan::audience(stage, kind, &happening.patch, start);
        happening.visible_to = happening.visibility(stage);
        Ok(happening)
    }

    /// Its middle, and the heading along which it stretches.
    fn site(&self, kind: &Kind, Stage { settings, layout, .. }: &Stage) -> (Spot, f64) {
        let (east, north) = settings.centre.offset_to(self.place);
        let wanted = Spot { east: east.0, north: north.0 };
        let sites: Vec<_> = match kind.site {
            Site::River => layout.gauges.iter().map(|gauge| (gauge.spot, gauge.heading)).collect(),
            Site::Route => (layout.lines.iter().flat_map(|line| line.waypoints.array_windows()))
                .map(|[from, to]| (from.spot, from.spot.heading_to(to.spot)))
                .collect(),
            Site::Neighbourhood | Site::Region => Vec::new(),
        };
        let nearest = sites.into_iter().min_by(|a, b| a.0.distance(wanted).total_cmp(&b.0.distance(wanted)));
        nearest.unwrap_or((wanted, 0.0))
    }
}

/// The end of a range of factors that lies furthest from no change.
fn strongest([low, high]: Between) -> f64 {
    if low.ln().abs() > high.ln().abs() { low } else { high }
}
