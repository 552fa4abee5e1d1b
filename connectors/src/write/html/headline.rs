//! The top of the page: what this is, the main figures, and what a reader must know before trusting them.

use maud::{Markup, html};
use roundtable_ontology::Status;

use super::Page;
use super::text::{count, counted, duration};

pub(super) fn header(page: &Page<'_>, name: Option<&str>) -> Markup {
    let summary = page.summary;
    let standing = page.entries.iter().filter(|entry| entry.stands()).count() as u64;
    let active = page.entries.iter().filter(|entry| entry.incident.status == Status::Active).count() as u64;
    let situations = page.standing_stories().count() as u64;
    let records = summary.sources.iter().map(|source| source.records).sum();
    let skipped = summary.sources.iter().map(|source| source.skipped).sum();
    let figures = [
        (standing, if standing == 1 { "incident" } else { "incidents" }.to_owned()),
        (active, "still active at the end".to_owned()),
        (page.entries.len() as u64 - standing, "more, merged or withdrawn".to_owned()),
        (records, format!("records from {}", counted(summary.sources.len() as u64, "source"))),
    ];
    let learning = summary.sources.iter().filter(|source| source.ready_at.is_none());
    let learning: Vec<_> = learning.map(|source| source.name.as_str()).collect();
    html! {
        header {
            p.eyebrow { "Roundtable" @if name.is_some() { " · Incident report" } }
            h1 { (name.unwrap_or("Incident report")) }
            p.muted {
                @if let Some((from, to)) = summary.period {
                    (page.clock.period(from, to)) " (" (duration(to - from)) "). "
                }
                "All times are " (page.clock.zone_name().unwrap_or(&summary.timezone)) " time."
            }
            @if summary.simulated {
                p.notice { strong { "Simulated." } " The data is made up: none of this happened." }
            } @else if summary.exercise {
                p.notice { strong { "Exercise." } " Take no real action on this report." }
            }
            ul.figures {
                @for (figure, caption) in figures { li { strong { (count(figure)) } " " (caption) } }
            }
            @if page.entries.is_empty() { p { "No incident was announced." } }
            @if situations > 0 { p { "The rules recognised " a href="#situations" { (counted(situations, "situation")) } "." } }
            @if summary.rules.values().any(|&count| count > 0) {
                p.notice { strong { "Situations may be missing." } " The rules could not take in everything." }
            }
            @if !learning.is_empty() {
                p.notice {
                    strong { "Still learning: " (learning.join(", ")) "." }
                    " With too little history to know what is normal, incidents may have been missed."
                }
            }
            @if skipped > 0 {
                p.muted { a href="#sources" { (counted(skipped, "row")) " could not be read" } "." }
            }
        }
    }
}
