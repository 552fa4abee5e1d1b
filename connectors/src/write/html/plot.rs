//! What one source saw against what it expected.

use maud::{Markup, html};
use roundtable_ontology::{EvidencePoint, Incident, SourceEvidence, Span};

use super::Page;
use super::axis::TimeAxis;
use super::text::{compact, length, round_step};

/// The least width at which the style sheet shows a plot.
const WIDTH_PX: f64 = 270.0;
/// Lines are drawn on a grid of this many whole units a side, which is finer than a plot's pixels.
const GRID: f64 = 1000.0;

/// The plot, unless the source has no figures.
pub(super) fn plot(
    page: &Page<'_>,
    incident: &Incident,
    source: &SourceEvidence,
    axis: TimeAxis,
) -> Option<Markup> {
    let is_finite = |point: &EvidencePoint| point.observed.is_finite() && point.expected.is_finite();
    let series: Vec<_> = source.series.iter().copied().filter(is_finite).collect();
    let scale = Scale::around(series.iter().flat_map(|point| [point.observed, point.expected]))?;
    let ticks = axis.ticks(page.clock, WIDTH_PX);
    let (start, end) = (axis.x(incident.interval.start()), axis.x(page.end_of(incident)));
    let announced = length(axis.x(incident.detection.at));
    Some(html! {
        figure.plot {
            figcaption { @if let Some(unit) = &source.unit { (unit) } }
            svg.chart role="img" aria-label={ "Observed against expected values of " (source.source) } {
                rect.during x=(length(start)) width=(length((end - start).max(0.004))) height="100%" {}
                @for value in scale.ticks() {
                    @let y = length(scale.y(value));
                    line.grid x2="100%" y1=(y) y2=(y) {}
                    text.value x="-6" y=(y) { (compact(value)) }
                }
                svg viewBox={ "0 0 " (GRID) " " (GRID) } preserveAspectRatio="none" {
                    path.expected d=(steps(&series, axis, |point| scale.y(point.expected))) {}
                    path.observed d=(steps(&series, axis, |point| scale.y(point.observed))) {}
                }
                line.announced x1=(announced) x2=(announced) y2="100%" {}
                svg x=(announced) { (announcement()) }
            }
            (ticks.labels())
        }
    })
}

pub(super) fn legend() -> Markup {
    html! {
        ul.legend {
            li { svg { path.observed d="M1 7h20" {} } "Observed" }
            li { svg { path.expected d="M1 7h20" {} } "Expected" }
            li { svg { rect.during width="22" height="14" {} } "The incident" }
            li { svg { svg x="11" y="11" { (announcement()) } } "Announced" }
        }
    }
}

/// A triangle that points down at the origin.
pub(super) fn announcement() -> Markup {
    html! { path.announcement d="M0 0l-4-7h8z" {} }
}

/// A line that holds each value over its stretch of time, and breaks where readings are missing.
fn steps(series: &[EvidencePoint], axis: TimeAxis, y: impl Fn(&EvidencePoint) -> f64) -> String {
    let mut spacings: Vec<Span> = series.array_windows().map(|[a, b]| b.start - a.start).collect();
    spacings.sort_unstable();
    let usual = spacings.get(spacings.len().saturating_sub(1) / 2).copied().unwrap_or_default();
    let runs = series.chunk_by(|a, b| b.start <= a.end || b.start - a.start <= usual * 1.5);
    let corners = |point: &EvidencePoint| {
        [point.start, point.end].map(|time| format!("{:.0} {:.0}", axis.x(time) * GRID, y(point) * GRID))
    };
    let line = |run: &[EvidencePoint]| {
        let mut corners: Vec<_> = run.iter().flat_map(corners).collect();
        corners.dedup();
        // The closing `h0` makes a lone instant show as a dot.
        format!("M{}h0", corners.join(" "))
    };
    runs.map(line).collect()
}

/// A value axis in round steps. It always holds zero, so that a small change does not look like a large one.
struct Scale {
    step: f64,
    lowest: i32,
    highest: i32,
}

impl Scale {
    fn around(values: impl Iterator<Item = f64>) -> Option<Self> {
        let ranges = values.map(|value| (value.min(0.0), value.max(0.0)));
        let (low, high) = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let least = high / 4.0 - low / 4.0;
        let step = if least.is_normal() { round_step(least) } else { 1.0 };
        let lowest = (low / step).floor() as i32;
        Some(Self { step, lowest, highest: ((high / step).ceil() as i32).max(lowest + 1) })
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (self.lowest..=self.highest).map(|tick| f64::from(tick) * self.step).filter(|value| value.is_finite())
    }

    /// Where a value lies, from 0 at the top to 1 at the bottom.
    fn y(&self, value: f64) -> f64 {
        (f64::from(self.highest) - value / self.step) / f64::from(self.highest - self.lowest)
    }
}
