//! One page with all that a duty officer must see and answer.

use std::cmp::Reverse;

use maud::{Markup, html};
use roundtable_config::Deployment;
use roundtable_ontology::{Alarm, AlarmEvent, Escalation, Fallback, Incident, IncidentEvent, LabelId, Name};
use roundtable_runtime::{Filter, Reach, Role, ServiceError, SourceHealth, Store};

use super::page::{self, Page};
use super::words::{capitalised, exercise_banner, percent, place, spelled, time};
use crate::api::subject::{OPEN_ALARMS, Subject};
use crate::problem::Problem;
use crate::table::Call;

/// Of each kind. The page says so if there are more.
const MAX_SHOWN: usize = 500;
const REFRESH_SECONDS: u32 = 30;

struct Open<S> {
    shown: Vec<S>,
    has_more: bool,
}

impl<S: Subject> Open<S> {
    fn read(store: &Store, statuses: &[Name]) -> Result<Self, ServiceError> {
        let mut filter = Filter::new(S::KIND);
        (filter.statuses, filter.limit) = (statuses.to_vec(), MAX_SHOWN);
        let page = store.list(&filter)?;
        let shown = page.items.into_iter().filter_map(|stored| S::of(stored.record)).collect();
        Ok(Self { shown, has_more: page.next.is_some() })
    }

    fn section(&self, title: &str, show: impl Fn(&S) -> Markup) -> Markup {
        html! {
            h2 { (title) " (" (self.shown.len()) ")" }
            @if self.has_more { p.alert { "There are more. Only the newest " (MAX_SHOWN) " are shown." } }
            @if self.shown.is_empty() { p.faint { "None." } }
            @for subject in &self.shown { (show(subject)) }
        }
    }
}

pub(crate) async fn show(call: Call, _: ()) -> Result<Page, Problem> {
    if !call.is(Role::Viewer) {
        return Ok(page::login(None));
    }
    let read = call.state.store(|store| {
        let alarms = Open::<AlarmEvent>::read(store, &OPEN_ALARMS)?;
        let escalations = Open::<Escalation>::read(store, &["open".into()])?;
        Ok((alarms, escalations, Open::<IncidentEvent>::read(store, &["active".into()])?))
    });
    let (mut alarms, mut escalations, incidents) = read.await?;
    alarms.shown.sort_by_key(|event| Reverse((calls(&event.alarm), event.alarm.severity)));
    escalations.shown.sort_by_key(|escalation| escalation.deadline);

    let (identity, overview) = (&call.caller()?.identity, call.state.service.overview());
    let view = View { deployment: &call.deployment, may_act: call.is(Role::Expert) };
    let body = html! {
        (exercise_banner(view.deployment))
        p.faint {
            @if let Some(now) = overview.time { "As of " (time(now, view.deployment)) ". " }
            "This page loads again every " (REFRESH_SECONDS) " seconds."
        }
        @if let Some(cause) = &overview.storage_fault { p.banner.alert { "Nothing can be stored: " (cause) } }
        @if overview.reload_fault.is_some() {
            p.banner.alert { "The last reload was refused. The old settings are running." }
        }
        (alarms.section("Open alarms", |event| view.alarm(&event.alarm)))
        (escalations.section("Escalations", |escalation| view.escalation(escalation)))
        (incidents.section("Active incidents", |event| html! { article { (view.incident(&event.incident)) } }))
        h2 { "Sources (" (overview.sources.len()) ")" }
        (view.sources(&overview.sources))
        h2 { "Logged in as " (identity.name) " (" (identity.role) ")" }
        form method="post" action="/plain/logout" { button { "Log out" } }
    };
    Ok(Page { refresh: Some(REFRESH_SECONDS), ..Page::new(view.deployment.name(), body) })
}

/// Whether it is still waiting for a person.
fn calls(alarm: &Alarm) -> bool {
    alarm.pages && alarm.acknowledged.is_none()
}

struct View<'a> {
    deployment: &'a Deployment,
    may_act: bool,
}

impl View<'_> {
    fn alarm(&self, alarm: &Alarm) -> Markup {
        let form = |buttons: Markup| {
            html! {
                form method="post" action=(action("alarms", &alarm.id)) {
                    input type="hidden" name="seen" value=(alarm.revision);
                    (buttons)
                }
            }
        };
        html! {
            article.calls[calls(alarm)] {
                h3 { (alarm.headline) }
                p {
                    strong { (capitalised(&spelled(alarm.severity))) } ", " (spelled(alarm.certainty)) ", "
                    (spelled(alarm.status)) ". Since " (time(alarm.interval.start(), self.deployment))
                    @if let Some(area) = &alarm.area { ", " (place(area, self.deployment)) } "."
                }
                @if !alarm.sites.is_empty() { p { "Critical sites: " (alarm.sites.join(", ")) } }
                @if let Some(instruction) = &alarm.instruction { p { (instruction) } }
                @if let Some(name) = &alarm.assigned_to { p { "Assigned to " (name) "." } }
                @if let Some(signed) = &alarm.acknowledged {
                    p.faint { "Acknowledged by " (signed.by) ", " (time(signed.at, self.deployment)) "." }
                } @else if alarm.pages {
                    p.alert { "Not acknowledged." }
                }
                @if self.may_act {
                    @if alarm.acknowledged.is_none() {
                        (form(html! { button name="step" value="acknowledge" { "Acknowledge" } }))
                    }
                    details {
                        summary { "End this alarm" }
                        (form(html! {
                            button name="step" value="all_clear" { "Give the all-clear" }
                            button name="step" value="close" { "Close" }
                        }))
                    }
                }
            }
        }
    }

    fn escalation(&self, escalation: &Escalation) -> Markup {
        let (labels, action) = (&self.deployment.setup().labels, action("escalations", &escalation.id));
        let kinds = labels.ids().filter(|&id| id != LabelId::NOT_INCIDENT).map(|id| labels.name(id));
        html! {
            article.calls {
                (self.incident(&escalation.incident))
                p {
                    "With no answer by " strong { (time(escalation.deadline, self.deployment)) } ", it is "
                    @if escalation.fallback == Fallback::Announce { "announced." } @else { "closed." }
                }
                @if !escalation.passed_by.is_empty() {
                    p.faint { "Passed on by " (escalation.passed_by.join(", ")) "." }
                }
                @if self.may_act {
                    form method="post" action=(action) {
                        button name="decision" value="confirm" { "Confirm" }
                        button name="decision" value="reject" { "Reject" }
                        button name="decision" value="pass" { "Pass" }
                    }
                    details {
                        summary { "It is something else" }
                        form method="post" action=(action) {
                            select name="label" aria-label="What it is" {
                                @for name in kinds {
                                    @let is_current = *name == escalation.incident.label;
                                    option value=(name) selected[is_current] { (spelled(name)) }
                                }
                            }
                            button name="decision" value="relabel" { "Relabel" }
                        }
                    }
                }
            }
        }
    }

    fn incident(&self, incident: &Incident) -> Markup {
        html! {
            h3 { (capitalised(&spelled(&incident.label))) ", " (percent(incident.confidence)) " sure" }
            p {
                "Since " (time(incident.interval.start(), self.deployment)) ", "
                (place(&incident.area(), self.deployment)) "."
            }
            ul {
                @for evidence in &incident.evidence {
                    li {
                        (evidence.source) ": " (evidence.stance.name())
                        @if let Some(last) = evidence.series.last() {
                            (format!("; saw {:.1}, expected {:.1}", last.observed, last.expected))
                            @if let Some(unit) = &evidence.unit { " (" (unit) ")" }
                        }
                    }
                }
                @for ruling in &incident.decisions { li { (ruling.by) " decided: " (ruling.decision.name()) } }
            }
        }
    }

    fn sources(&self, sources: &[SourceHealth]) -> Markup {
        let state = |source: &SourceHealth| match source.fault {
            Some(fault) => html! { span.alert { (spelled(fault)) } },
            None if source.reach == Reach::Posting => html! { "posts reports" },
            None if !source.connected => html! { "not connected" },
            None if source.learning => html! { "learning" },
            None => html! { "connected" },
        };
        html! {
            @if sources.is_empty() {
                p.faint { "None. The service is waiting for agents." }
            } @else {
                table {
                    tr { th { "Source" } th { "State" } th { "Newest record" } }
                    @for source in sources {
                        tr {
                            td { (source.name) }
                            td { (state(source)) }
                            td { @if let Some(newest) = source.newest_record { (time(newest, self.deployment)) } }
                        }
                    }
                }
            }
        }
    }
}

fn action(kind: &str, id: &str) -> String {
    let id: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
    format!("/plain/{kind}/{}", id.replace('+', "%20"))
}
