//! How the sources fared, so that a quiet map is not mistaken for a quiet city.

use maud::{Markup, html};
use roundtable_ontology::Span;

use super::Page;
use super::text::{count, counted, duration, title};
use crate::write::SourceSummary;

/// Longer lists are cut short here; `summary.json` has them whole.
const MAX_LISTED: usize = 10;

pub(super) fn section(page: &Page<'_>) -> Markup {
    html! {
        @if !page.summary.sources.is_empty() {
            section #sources {
                h2 { "Sources" }
                @for source in &page.summary.sources { (card(page, source)) }
            }
        }
        @if !page.summary.tables.is_empty() {
            section #tables {
                h2 { "Round tables" }
                p.muted { "A table weighs the evidence of all sources on one suspicion." }
                ul.counts {
                    @for (outcome, &tables) in &page.summary.tables { (figure(tables, &title(outcome))) }
                }
            }
        }
    }
}

fn card(page: &Page<'_>, source: &SourceSummary) -> Markup {
    html! {
        article.card.source {
            .heading {
                h3 { (source.name) }
                @if source.kind != source.name { span.muted { (source.kind) } }
                @if let Some(ready) = source.ready_at {
                    span.status { "Ready from " (page.clock.brief(ready)) }
                } @else {
                    span.status.active { "Still learning" }
                }
            }
            ul.counts {
                (figure(source.records, "Records"))
                (figure(source.skipped, "Rows skipped"))
                (figure(source.missing, "Values missing"))
                (figure(source.anomalies, "Anomalies"))
                (figure(source.answers, "Answers"))
            }
            dl {
                @if !source.cleaned.is_empty() {
                    dt { "Set aside" }
                    dd { ul { @for (reason, &records) in &source.cleaned {
                        li { (title(reason)) ": " (counted(records, "record")) }
                    } } }
                }
                @if !source.gaps.is_empty() { dt { "Feed silent" } dd { (gaps(page, source)) } }
                @if !source.notes.is_empty() { dt { "Notes" } dd { ul { @for note in source.notes.iter().take(MAX_LISTED) { li { (note) } } } } }
                @if !source.problems.is_empty() { dt { "Skipped" } dd { (problems(source)) } }
            }
        }
    }
}

fn figure(figure: u64, caption: &str) -> Markup {
    html! { li { strong { (count(figure)) } " " (caption) } }
}

fn gaps(page: &Page<'_>, source: &SourceSummary) -> Markup {
    let total = source.gaps.iter().fold(Span::ZERO, |total, &(from, to)| total + (to - from));
    html! {
        ul {
            @for &(from, to) in source.gaps.iter().take(MAX_LISTED) {
                li { (page.clock.period(from, to)) span.muted { " (" (duration(to - from)) ")" } }
            }
            @if source.gaps.len() > MAX_LISTED {
                li.muted { "and " (source.gaps.len() - MAX_LISTED) " more; " (duration(total)) " in all" }
            }
        }
    }
}

fn problems(source: &SourceSummary) -> Markup {
    let known = source.problems.len() as u64;
    let unlisted = source.skipped.max(known) - known.min(MAX_LISTED as u64);
    html! {
        ul {
            @for problem in source.problems.iter().take(MAX_LISTED) {
                li { code { (problem.file) } ", line " (problem.line) ": " (problem.reason) }
            }
            @if unlisted > 0 { li.muted { "and " (count(unlisted)) " more" } }
        }
    }
}
