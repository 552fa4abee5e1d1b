//! What a record can be searched by.

use roundtable_ontology::{Bounds, EscalationStatus, Interval, Record, SituationStatus, Status, Timestamp};
use serde::Serialize;

#[derive(Default)]
pub(super) struct Facets<'a> {
    pub(super) status: String,
    pub(super) label: Option<&'a str>,
    pub(super) interval: Option<Interval>,
    pub(super) bounds: Option<Bounds>,
    /// Since when it is over. Retention counts from then.
    pub(super) over_at: Option<Timestamp>,
}

impl<'a> Facets<'a> {
    /// Those of a record that was announced `at` that time.
    pub(super) fn of(record: &'a Record, at: Timestamp) -> Self {
        let either = |test: bool, yes: &str, no: &str| if test { yes } else { no }.to_owned();
        match record {
            Record::Incident(event) => Self {
                status: event.incident.status.name().to_owned(),
                label: Some(&event.incident.label),
                interval: Some(event.incident.interval),
                bounds: Some(event.incident.bounds),
                over_at: (event.incident.status != Status::Active).then_some(at),
            },
            Record::Situation(event) => Self {
                status: event.situation.status.name().to_owned(),
                label: None,
                interval: Some(event.situation.interval),
                bounds: Some(*event.situation.area.bounds()),
                over_at: (event.situation.status != SituationStatus::Active).then_some(at),
            },
            Record::Alarm(event) => Self {
                status: spelling(event.alarm.status),
                label: Some(&event.alarm.label),
                interval: Some(event.alarm.interval),
                bounds: event.alarm.area.as_ref().map(|area| *area.bounds()),
                over_at: (!event.alarm.status.is_open()).then_some(at),
            },
            Record::Escalation(escalation) => Self {
                status: spelling(escalation.status),
                label: Some(&escalation.incident.label),
                interval: Some(Interval::between(escalation.opened_at, escalation.deadline)),
                bounds: Some(escalation.incident.bounds),
                over_at: (escalation.status != EscalationStatus::Open).then_some(at),
            },
            Record::Notice(notice) => Self {
                status: either(notice.lifted.is_some(), "lifted", "posted"),
                label: notice.terms.label.as_deref(),
                interval: Some(Interval::between(notice.terms.start, notice.terms.end)),
                bounds: notice.terms.area.as_ref().map(|area| *area.bounds()),
                over_at: Some(if notice.lifted.is_some() { at } else { notice.terms.end }),
            },
            Record::Question(question) => Self {
                status: either(question.reply.is_some(), "answered", "asked"),
                label: Some(&question.label),
                interval: Some(Interval::between(question.asked_at, question.expires_at)),
                bounds: Some(*question.area.bounds()),
                over_at: Some(question.expires_at),
            },
            Record::Context(context) => Self {
                status: either(context.holds, "active", "ended"),
                over_at: (!context.holds).then_some(at),
                ..Self::default()
            },
            Record::Citizen(citizen) => Self {
                status: either(citizen.active, "active", "dismissed"),
                over_at: (!citizen.active).then_some(at),
                ..Self::default()
            },
            _ => Self::default(),
        }
    }
}

/// A status as JSON spells it.
fn spelling(status: impl Serialize) -> String {
    serde_json::to_value(status).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}
