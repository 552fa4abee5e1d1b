//! Whether one report and one known incident are the same thing.
//!
//! The constants are the benchmark's definition: change one, and no earlier figure is comparable.

use roundtable_ontology::{Bounds, Interval, Span, Timestamp};

use super::{Claim, KnownIncident, ReportedIncident, Truth};

/// How far a report may lie beside an incident, in space and in time.
const MARGIN_KM: f64 = 0.3;
const GRACE: Span = Span::minutes(30);
/// How many times the surface of the incident, with its margin, a report may cover.
const LARGEST_SURFACE: f64 = 20.0;
/// How much longer than twice the incident a report may last.
const LONGEST_EXCESS: Span = Span::hours(3);
const DEGREE_KM: f64 = 111.2;

/// A report that found an incident.
pub(super) struct Match<'a> {
    pub(super) report: &'a ReportedIncident,
    /// The first of its announcements that came in time.
    pub(super) announced: Timestamp,
    /// The intersection of the two boxes over their union.
    pub(super) overlap: f64,
}

pub(super) struct Judge {
    /// The length of a degree of longitude. One scale serves a whole data set: that of its first incident.
    eastward_degree_km: f64,
    horizon: Timestamp,
}

impl Judge {
    pub(super) fn new(truth: &Truth) -> Self {
        let latitude = truth.incidents.first().map_or(0.0, |known| known.bounds.south());
        Self { eastward_degree_km: DEGREE_KM * latitude.to_radians().cos(), horizon: truth.scored_to }
    }

    pub(super) fn compare<'a>(&self, claim: &Claim<'a>, known: &KnownIncident) -> Option<Match<'a>> {
        let report = claim.report;
        if report.withdrawn || !self.is_near(report, known) {
            return None;
        }
        let length = self.length(known.interval);
        let grace = GRACE.max(Span::from_millis(length.millis() / 10));
        let in_time = known.interval.start() - grace..=self.end(known.interval) + grace;
        let announced = claim.announcements.iter().copied().filter(|time| in_time.contains(time)).min()?;
        let (said, real) = self.rectangles(report, known);
        let overlap = said.overlap(&real);
        let fits = overlap >= known.min_overlap
            && said.surface() <= LARGEST_SURFACE * real.with_margin().surface()
            && self.length(report.interval) <= length + length + LONGEST_EXCESS;
        fits.then_some(Match { report, announced, overlap })
    }

    /// Whether the two meet in space and time, margins included.
    pub(super) fn is_near(&self, report: &ReportedIncident, known: &KnownIncident) -> bool {
        let meet_in_space = || {
            let (said, real) = self.rectangles(report, known);
            said.shared_sides(&real.with_margin()).iter().all(|&side| side >= 0.0)
        };
        report.interval.start() <= self.end(known.interval) + GRACE
            && known.interval.start() - GRACE <= self.end(report.interval)
            && meet_in_space()
    }

    fn end(&self, interval: Interval) -> Timestamp {
        interval.end().unwrap_or(self.horizon)
    }

    fn length(&self, interval: Interval) -> Span {
        self.end(interval) - interval.start()
    }

    /// Both boxes on one flat map, on the same side of the antimeridian.
    fn rectangles(&self, report: &ReportedIncident, known: &KnownIncident) -> (Rectangle, Rectangle) {
        let flatten = |bounds: &Bounds| {
            let (west, east) = bounds.edges_near(known.bounds.centre().lon());
            Rectangle([
                (west * self.eastward_degree_km, east * self.eastward_degree_km),
                (bounds.south() * DEGREE_KM, bounds.north() * DEGREE_KM),
            ])
        };
        (flatten(&report.bounds), flatten(&known.bounds))
    }
}

/// From where to where a box reaches along each of two axes, in kilometres.
struct Rectangle([(f64, f64); 2]);

impl Rectangle {
    fn with_margin(&self) -> Self {
        Self(self.0.map(|(low, high)| (low - MARGIN_KM, high + MARGIN_KM)))
    }

    fn surface(&self) -> f64 {
        self.0.iter().map(|(low, high)| high - low).product()
    }

    /// The sides of the intersection; negative where there is a gap.
    fn shared_sides(&self, other: &Self) -> [f64; 2] {
        [0, 1].map(|axis| self.0[axis].1.min(other.0[axis].1) - self.0[axis].0.max(other.0[axis].0))
    }

    fn overlap(&self, other: &Self) -> f64 {
        let shared: f64 = self.shared_sides(other).iter().map(|side| side.max(0.0)).product();
        if shared > 0.0 { shared / (self.surface() + other.surface() - shared) } else { 0.0 }
    }
}
