//! When things happened: a row for the situations, one for each label, and when each source was watching.

use std::collections::BTreeMap;

use maud::{Markup, html};
use roundtable_ontology::Timestamp;

use super::axis::{Ticks, TimeAxis};
use super::text::{length, title};
use super::{Entry, LAYOUTS, Page, plot};
use crate::write::SourceSummary;

const LANE_PX: usize = 24;
/// A row grows to so many lanes. Incidents that find no room then share one more, without their numbers.
const MAX_LANES: usize = 5;
const DIGIT_PX: f64 = 7.0;

pub(super) fn section(page: &Page<'_>) -> Markup {
    let period = page.summary.period;
    let times = page.entries.iter().flat_map(|&entry| <[_; 2]>::from(extent(page, entry)));
    let times = times.chain(page.standing_stories().flat_map(|story| <[_; 2]>::from(story.period(page))));
    let Some(axis) = TimeAxis::around(times.chain(period.into_iter().flat_map(<[_; 2]>::from))) else {
        return html! {};
    };
    let mut rows: BTreeMap<&str, Vec<Entry<'_>>> = BTreeMap::new();
    for &entry in &page.entries {
        rows.entry(&entry.incident.label).or_default().push(entry);
    }
    html! {
        section #timeline {
            h2 { "When" }
            @for (layout, width_px) in LAYOUTS {
                @let ticks = axis.ticks(page.clock, width_px);
                div class={ "timeline " (layout) } {
                    @if page.standing_stories().next().is_some() {
                        span { strong { "Situations" } }
                        (situation_row(page, axis, &ticks, width_px))
                    }
                    @for (label, entries) in &rows {
                        span { (title(label)) }
                        (incident_row(page, entries, axis, &ticks, width_px))
                    }
                    @if let Some(period) = period {
                        @for source in &page.summary.sources {
                            span.muted { "Source: " (source.name) }
                            (source_row(source, period, axis, &ticks))
                        }
                    }
                    (ticks.labels())
                }
            }
            (legend(page))
        }
    }
}

/// From the first to the last thing that is drawn for an incident.
fn extent(page: &Page<'_>, Entry { incident, .. }: Entry<'_>) -> (Timestamp, Timestamp) {
    let announced = incident.detection.at;
    (incident.interval.start().min(announced), page.end_of(incident).max(announced))
}

fn incident_row(
    page: &Page<'_>,
    entries: &[Entry<'_>],
    axis: TimeAxis,
    ticks: &Ticks,
    width_px: f64,
) -> Markup {
    let mut entries = entries.to_vec();
    entries.sort_by_key(|&entry| extent(page, entry));
    let lanes =
        lanes(entries.iter().map(|&entry| (extent(page, entry), entry.number.to_string())), axis, width_px);
    html! {
        svg.chart height=(height_px(&lanes)) {
            (ticks.grid())
            @for (&entry, lane) in entries.iter().zip(lanes) {
                @let incident = entry.incident;
                @let (start, end) = (incident.interval.start(), page.end_of(incident));
                @let y = lane.unwrap_or(MAX_LANES) * LANE_PX + 11;
                a.crowded[lane.is_none()] href=(entry.link()) tabindex="-1" {
                    title { (entry.name()) ", " (page.clock.period(start, end)) }
                    (bar(entry.class(), axis, (start, end), y))
                    svg x=(length(axis.x(incident.detection.at))) y=(y - 1) { (plot::announcement()) }
                    @if lane.is_some() {
                        text x=(length(axis.x(extent(page, entry).1))) dx="6" y=(y + 9) { (entry.number) }
                    }
                }
            }
        }
    }
}

fn situation_row(page: &Page<'_>, axis: TimeAxis, ticks: &Ticks, width_px: f64) -> Markup {
    let mut stories: Vec<_> = page.standing_stories().collect();
    stories.sort_by_key(|story| story.period(page));
    let lanes = lanes(stories.iter().map(|story| (story.period(page), story.tag())), axis, width_px);
    html! {
        svg.chart height=(height_px(&lanes)) {
            (ticks.grid())
            @for (story, lane) in stories.iter().zip(lanes) {
                @let (start, end) = story.period(page);
                @let y = lane.unwrap_or(MAX_LANES) * LANE_PX + 11;
                a.crowded[lane.is_none()] href=(story.link()) tabindex="-1" {
                    title { (story.name()) ", " (page.clock.period(start, end)) }
                    (bar("situation", axis, (start, end), y))
                    @if lane.is_some() { text x=(length(axis.x(end))) dx="6" y=(y + 9) { (story.tag()) } }
                }
            }
        }
    }
}

/// The first free lane for each period and the caption after it. The periods come in order of their starts.
fn lanes(
    bars: impl Iterator<Item = ((Timestamp, Timestamp), String)>,
    axis: TimeAxis,
    width_px: f64,
) -> Vec<Option<usize>> {
    // How far to the right each lane is taken.
    let mut taken = [f64::NEG_INFINITY; MAX_LANES];
    let place = |((from, to), caption): (_, String)| {
        let (lane, until) = taken.iter_mut().enumerate().find(|(_, until)| **until <= axis.x(from))?;
        *until = axis.x(to) + (12.0 + DIGIT_PX * caption.len() as f64) / width_px;
        Some(lane)
    };
    bars.map(place).collect()
}

fn height_px(lanes: &[Option<usize>]) -> usize {
    let last = lanes.iter().map(|lane| lane.unwrap_or(MAX_LANES)).max().unwrap_or(0);
    (last + 1) * LANE_PX + 4
}

fn source_row(
    source: &SourceSummary,
    (from, to): (Timestamp, Timestamp),
    axis: TimeAxis,
    ticks: &Ticks,
) -> Markup {
    let ready = source.ready_at.unwrap_or(to).max(from);
    let line = |class, from, to| {
        html! { line class=(class) x1=(length(axis.x(from))) x2=(length(axis.x(to))) y1="14" y2="14" {} }
    };
    html! {
        svg.chart height=(LANE_PX + 4) aria-hidden="true" {
            (ticks.grid())
            (line("learning", from, ready))
            (line("watching", ready, to))
            @for &gap in &source.gaps { (bar("gap", axis, gap, 9)) }
        }
    }
}

/// A bar over a period, wide enough to be seen however short that is.
fn bar(class: &str, axis: TimeAxis, (from, to): (Timestamp, Timestamp), y: usize) -> Markup {
    let width = (axis.x(to) - axis.x(from)).max(0.004);
    html! {
        rect class={ "bar " (class) } x=(length(axis.x(from))) y=(y) width=(length(width)) height="10" {}
    }
}

fn legend(page: &Page<'_>) -> Markup {
    let swatch =
        |class| html! { svg { rect class={ "bar " (class) } x="1" y="2" width="20" height="10" {} } };
    html! {
        ul.legend {
            @if page.standing_stories().next().is_some() { li { (swatch("situation")) "Situation" } }
            @if !page.entries.is_empty() {
                li { (swatch("stands")) "Incident" }
                li { (swatch("lapsed")) "Merged or withdrawn" }
                li { svg { svg x="11" y="11" { (plot::announcement()) } } "Announced" }
            }
            li { svg { path.learning d="M1 7h20" {} } "Source learning" }
            li { svg { path.watching d="M1 7h20" {} } "Watching" }
            li { (swatch("gap")) "Feed silent" }
        }
    }
}
