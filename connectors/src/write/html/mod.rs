//! `report.html`: one page that needs no script, no server and no network.
//!
//! Charts are SVG without a `viewBox`: positions are percentages and type is sized in pixels, so a chart
//! stretches from a phone to a sheet of paper while its lettering stays legible. Only the lines and shapes
//! within it are scaled. All text passes through `maud`, which escapes it.

mod axis;
mod clock;
mod detail;
mod headline;
mod health;
mod map;
mod plot;
mod situations;
mod table;
mod text;
mod timeline;
mod view;

use std::io::{self, Write};

use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use roundtable_ontology::{Area, Incident, Sensor, Situation, SituationStatus, Status, TableId, Timestamp};

use super::Summary;
use clock::Clock;
use situations::Story;

/// The page may load nothing and run nothing, whatever gets into its text.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// All that the page shows.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    /// The account of the run.
    pub summary: &'a Summary,
    /// Every incident that was announced, in any order.
    pub incidents: &'a [Incident],
    /// Every situation that was opened, in that order.
    pub situations: &'a [Situation],
    /// The fixed sensors.
    pub sensors: &'a [Sensor],
    /// Other places that were watched, such as road cells. They stand in for a base map.
    pub cells: &'a [Area],
    /// The zone in which times are shown.
    pub zone: &'a TimeZone,
}

/// Writes the report as one self-contained page.
pub fn report_html(mut out: impl Write, report: &Report<'_>) -> io::Result<()> {
    out.write_all(Page::new(report).render().into_string().as_bytes())?;
    out.flush()
}

/// The report, with what its parts have to agree on.
struct Page<'a> {
    summary: &'a Summary,
    sensors: &'a [Sensor],
    cells: &'a [Area],
    /// In order of announcement.
    entries: Vec<Entry<'a>>,
    stories: Vec<Story<'a>>,
    clock: Clock<'a>,
}

impl<'a> Page<'a> {
    fn new(&Report { summary, incidents, situations, sensors, cells, zone }: &Report<'a>) -> Self {
        let mut incidents: Vec<_> = incidents.iter().collect();
        incidents.sort_by_key(|incident| (incident.detection.at, &incident.id));
        let entries = incidents.into_iter().zip(1..).map(|(incident, number)| Entry { number, incident });
        let (standing, retracted): (Vec<_>, Vec<_>) =
            situations.iter().partition(|situation| situation.status != SituationStatus::Retracted);
        let stories = standing
            .into_iter()
            .chain(retracted)
            .zip(1..)
            .map(|(situation, number)| Story { number, situation });
        Self {
            summary,
            sensors,
            cells,
            entries: entries.collect(),
            stories: stories.collect(),
            clock: Clock::new(zone),
        }
    }

    fn render(&self) -> Markup {
        let name = Some(self.summary.name.as_str()).filter(|name| !name.is_empty());
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title {
                        "Incident report"
                        @if let Some(name) = name { ": " (name) }
                        @if self.summary.simulated { " (simulated)" } @else if self.summary.exercise { " (exercise)" }
                    }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    (headline::header(self, name))
                    main {
                        (map::section(self))
                        (timeline::section(self))
                        @if !self.stories.is_empty() { (situations::section(self)) }
                        @if !self.entries.is_empty() {
                            (table::section(self))
                            (detail::section(self))
                        }
                        (health::section(self))
                    }
                    footer {
                        "Written by Roundtable. "
                        "Incidents are inferred from the sources, not confirmed on the ground."
                        @if self.summary.simulated { " The data is simulated." }
                    }
                }
            }
        }
    }

    /// Where the incident stands, with a link to its successor if it has one.
    fn status(&self, incident: &Incident) -> Markup {
        html! {
            span class={ "status " (incident.status.name()) } {
                (text::title(incident.status.name()))
                @if let Status::Merged(id) = &incident.status {
                    " into "
                    @if let Some(successor) = self.entry(id) {
                        a href=(successor.link()) { "no.\u{a0}" (successor.number) }
                    } @else { (id) }
                }
            }
        }
    }

    /// The situations that were not retracted.
    fn standing_stories(&self) -> impl Iterator<Item = Story<'a>> {
        self.stories.iter().copied().filter(|story| story.stands())
    }

    fn entry(&self, id: &TableId) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.incident.id == *id)
    }

    /// The incident's end, or how far it is known to have lasted.
    fn end_of(&self, incident: &Incident) -> Timestamp {
        let now = self.summary.period.filter(|_| incident.status == Status::Active);
        incident.interval.end_or(now.map_or(incident.updated_at, |(_, to)| to))
    }
}

/// An incident and the number by which the page refers to it.
#[derive(Clone, Copy)]
struct Entry<'a> {
    number: usize,
    incident: &'a Incident,
}

impl Entry<'_> {
    fn anchor(self) -> String {
        format!("incident-{}", self.number)
    }

    fn link(self) -> String {
        format!("#{}", self.anchor())
    }

    fn name(self) -> String {
        format!("No. {}: {}", self.number, text::title(&self.incident.label))
    }

    /// Whether it still counts as an incident of its own.
    fn stands(self) -> bool {
        matches!(self.incident.status, Status::Active | Status::Ended)
    }

    /// The class that draws its marks: solid if it stands, broken if not.
    fn class(self) -> &'static str {
        if self.stands() { "stands" } else { "lapsed" }
    }
}

/// The layouts of a chart whose labels must not collide, as a class and the least width in pixels at which
/// the style sheet shows it.
const LAYOUTS: [(&str, f64); 2] = [("wide", 560.0), ("narrow", 300.0)];
