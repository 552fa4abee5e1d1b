//! One card for each incident: what was concluded, and on whose word.

use maud::{Markup, html};
use roundtable_ontology::{Bounds, Incident, SourceEvidence, Stance};

use super::axis::TimeAxis;
use super::text::{counted, distance, duration, length, percent, title};
use super::{Entry, Page, map, plot};
use crate::write::rounded;

/// A tree may have hundreds of leaves; beyond these, a share is too small to act on.
const MAX_SHARES: usize = 5;

pub(super) fn section(page: &Page<'_>) -> Markup {
    html! {
        section #evidence {
            h2 { "Each incident and its evidence" }
            p.muted {
                "A source's weight is what it adds to the log odds that the incident is real: +2.3 makes the \
                 odds ten times higher. A silent source counts neither way."
            }
            @for &entry in &page.entries { (card(page, entry)) }
        }
    }
}

fn card(page: &Page<'_>, entry: Entry<'_>) -> Markup {
    let incident = entry.incident;
    html! {
        article.card #(entry.anchor()) {
            .heading {
                h3 { span class={ "badge " (entry.class()) } { (entry.number) } " " (title(&incident.label)) }
                (page.status(incident))
                @if page.summary.simulated { span.status { "Simulated" } }
                a.back href="#incidents" { "All incidents" }
            }
            .columns {
                dl { (facts(page, incident)) }
                (map::close_up(page, entry))
            }
            (evidence(page, incident))
        }
    }
}

fn facts(page: &Page<'_>, incident: &Incident) -> Markup {
    let (start, end, first) = (incident.interval.start(), page.end_of(incident), &incident.detection);
    html! {
        dt { "Confidence" }
        dd { strong { (percent(incident.confidence)) } }
        dt { "Began" }
        dd { (page.clock.full(start)) }
        dt { @if incident.interval.end().is_some() { "Ended" } @else { "Not over by" } }
        dd { (page.clock.full(end)) small { "after " (duration(end - start)) } }
        dt { "Announced" }
        dd {
            (page.clock.full(first.at))
            small {
                @if first.at >= start { (duration(first.at - start)) " after it began, " }
                "as “" (title(&first.label)) "” at " (percent(first.confidence))
            }
        }
        dt { "Where" }
        dd { (place(&incident.bounds)) }
        @if !incident.label_shares.is_empty() {
            dt { "If real, it is" }
            dd { (shares(incident)) }
        }
        dt { "Id" }
        dd { code { (incident.id) } }
    }
}

fn place(bounds: &Bounds) -> Markup {
    let degrees = |value: f64, positive, negative| {
        format!("{:.4}°\u{a0}{}", value.abs(), if value < 0.0 { negative } else { positive })
    };
    html! {
        (degrees(bounds.centre().lat(), 'N', 'S')) ", " (degrees(bounds.centre().lon(), 'E', 'W'))
        small { "in a box of " (distance(bounds.width())) " by " (distance(bounds.height())) }
    }
}

fn shares(incident: &Incident) -> Markup {
    let rest = incident.label_shares.iter().skip(MAX_SHARES).map(|(_, share)| *share).reduce(|a, b| a + b);
    let first = incident.label_shares.iter().take(MAX_SHARES).map(|(label, share)| (title(label), *share));
    html! {
        .shares { @for (label, share) in first.chain(rest.map(|share| ("Other kinds".to_owned(), share))) {
            span { (label) }
            svg aria-hidden="true" { rect width=(length(share.clamp(0.0, 1.0))) height="100%" {} }
            span.number { (percent(share)) }
        } }
    }
}

fn evidence(page: &Page<'_>, incident: &Incident) -> Markup {
    // All plots of an incident share one axis, so that they can be read against each other.
    let points = incident.evidence.iter().flat_map(|source| &source.series);
    let marks = [incident.interval.start(), page.end_of(incident), incident.detection.at];
    let axis = TimeAxis::around(points.flat_map(|point| [point.start, point.end]).chain(marks));
    let with_plot = |source| (source, axis.and_then(|axis| plot::plot(page, incident, source, axis)));
    let (plotted, plain): (Vec<_>, Vec<_>) =
        incident.evidence.iter().map(with_plot).partition(|(_, plot)| plot.is_some());
    html! {
        @if !plotted.is_empty() {
            .witnesses {
                @for (source, plot) in plotted { div { (stance(source)) (plot.unwrap_or_default()) } }
            }
            (plot::legend())
        }
        @if !plain.is_empty() {
            .witnesses { @for (source, _) in plain { div { (stance(source)) } } }
        }
    }
}

fn stance(source: &SourceEvidence) -> Markup {
    let (sign, verdict) = match source.stance {
        Stance::Supports => ("+", "supports it"),
        Stance::Contradicts => ("−", "contradicts it"),
        Stance::Neutral => ("=", "says little either way"),
        Stance::Silent(_) => ("?", "was silent"),
    };
    html! {
        h4 {
            span class={ "sign " (source.stance.name()) } aria-hidden="true" { (sign) }
            strong { (source.source) } " " (verdict)
        }
        small {
            @if let Stance::Silent(reason) = source.stance { (title(&reason.to_string())) } @else {
                "Weight " (format!("{:+.1}", rounded(source.weight, 1)).replace('-', "−"))
                " · " (counted(source.reports_for.into(), "report")) " for, "
                (source.reports_against) " against"
            }
        }
    }
}
