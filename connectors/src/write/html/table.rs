//! The list of incidents, one a row.

use maud::{Markup, html};

use super::Page;
use super::text::{duration, percent, title};

pub(super) fn section(page: &Page<'_>) -> Markup {
    html! {
        section #incidents {
            h2 { "Incidents" }
            p.muted { "In order of announcement. Confidence is the probability that the incident is real." }
            table.list {
                thead { tr {
                    th.number { "No." }
                    th { "What" }
                    th { "Began" }
                    th.wide { "Lasted" }
                    th.number { span.wide { "Confidence" } abbr.narrow title="Confidence" { "Conf." } }
                    th.wide { "Supported by" }
                    th { "Status" }
                } }
                tbody { @for entry in &page.entries {
                    @let incident = entry.incident;
                    @let start = incident.interval.start();
                    tr class=(entry.class()) {
                        td.number { (entry.number) }
                        td.name { a href=(entry.link()) { (title(&incident.label)) } }
                        td { (page.clock.brief(start)) }
                        td.wide {
                            (duration(page.end_of(incident) - start))
                            @if incident.interval.end().is_none() { " or more" }
                        }
                        td.number { (percent(incident.confidence)) }
                        td.wide.name { (incident.sources().cloned().collect::<Vec<_>>().join(", ")) }
                        td { (page.status(incident)) }
                    }
                } }
            }
        }
    }
}
