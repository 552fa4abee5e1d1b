//! One card for each situation: what it is, and its incidents in order.

use maud::{Markup, html};
use roundtable_ontology::{Area, Detail, Interval, Situation, SituationStatus, Timestamp};

use super::text::{distance, percent, title};
use super::{Page, map};
use crate::write::rounded;

/// A situation and the number by which the page refers to it.
#[derive(Clone, Copy)]
pub(super) struct Story<'a> {
    pub(super) number: usize,
    pub(super) situation: &'a Situation,
}

impl Story<'_> {
    /// `S1`, which cannot be taken for an incident's number.
    pub(super) fn tag(self) -> String {
        format!("S{}", self.number)
    }

    fn anchor(self) -> String {
        format!("situation-{}", self.number)
    }

    pub(super) fn link(self) -> String {
        format!("#{}", self.anchor())
    }

    pub(super) fn name(self) -> String {
        format!("{}: {}", self.tag(), title(&self.situation.title))
    }

    pub(super) fn stands(self) -> bool {
        self.situation.status != SituationStatus::Retracted
    }

    /// Its start, and its end or how far it is known to have lasted.
    pub(super) fn period(self, page: &Page<'_>) -> (Timestamp, Timestamp) {
        let Situation { interval, updated_at, .. } = *self.situation;
        (interval.start(), interval.end_or(page.summary.period.map_or(updated_at, |(_, to)| to)))
    }
}

pub(super) fn section(page: &Page<'_>) -> Markup {
    let retracted: Vec<_> = page.stories.iter().filter(|story| !story.stands()).collect();
    html! {
        section #situations {
            h2 { "Situations" }
            p.muted {
                "What the rules make of the incidents. Confidence is the probability that all of a situation's \
                 incidents are real and that its rule is right about them."
            }
            @for story in page.standing_stories() { (card(page, story)) }
            @if !retracted.is_empty() {
                details {
                    summary { (retracted.len()) " retracted, when their incidents were merged, withdrawn or revised" }
                    @for &story in retracted { (card(page, story)) }
                }
            }
        }
    }
}

fn card(page: &Page<'_>, story: Story<'_>) -> Markup {
    let situation = story.situation;
    let status = situation.status.name();
    html! {
        article.card #(story.anchor()) {
            .heading {
                h3 { span.badge.situation { (story.tag()) } " " (title(&situation.title)) }
                span class={ "status " (status) } { (title(status)) }
                @if page.summary.simulated { span.status { "Simulated" } }
            }
            .columns {
                dl {
                    dt { "When" } dd { (period(page, situation.interval)) }
                    dt { "Recognised" } dd { (page.clock.brief(situation.opened_at)) ", by " code { (situation.rule) } }
                    dt { "Confidence" } dd { (percent(situation.confidence)) }
                    dt { "Extent" } dd { (extent(&situation.area)) }
                    @if let Some(projected) = &situation.projected { dt { "Projected" } dd { (extent(projected)) } }
                    @if let Some(label) = &situation.expects { dt { "Expects" } dd { (title(label)) } }
                    @for (name, value) in &situation.details { dt { (title(name)) } dd { (detail(page, value)) } }
                    dt { "Incidents" } dd { (members(page, situation)) }
                }
                (map::situation_close_up(page, situation))
            }
        }
    }
}

fn members(page: &Page<'_>, situation: &Situation) -> Markup {
    html! {
        ul { @for id in &situation.incidents {
            li { @if let Some(entry) = page.entry(id) {
                a href=(entry.link()) { (entry.name()) }
                small { "Announced " (page.clock.brief(entry.incident.detection.at)) }
            } @else { (id) } }
        } }
    }
}

fn detail(page: &Page<'_>, detail: &Detail) -> String {
    match detail {
        Detail::Flag(flag) => if *flag { "Yes" } else { "No" }.to_owned(),
        Detail::Integer(number) => number.to_string(),
        Detail::Number(number) => rounded(*number, 2).to_string(),
        Detail::Text(text) => text.to_string(),
        Detail::Time(time) => page.clock.brief(*time),
        Detail::Interval(interval) => period(page, *interval),
        Detail::Area(area) => extent(area),
    }
}

fn period(page: &Page<'_>, interval: Interval) -> String {
    match interval.end() {
        Some(end) => page.clock.period(interval.start(), end),
        None => format!("Since {}", page.clock.brief(interval.start())),
    }
}

fn extent(area: &Area) -> String {
    format!("{} by {}", distance(area.bounds().width()), distance(area.bounds().height()))
}
