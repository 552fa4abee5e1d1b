//! The body of a webhook's message.

use roundtable_ontology::{EscalationStatus, Record, Timestamp};
use serde::Serialize;
use serde_json::Value;

use crate::write::record_json;

/// The body of a message, in the form that Standard Webhooks recommends.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Payload {
    /// The kind of record and what happened, such as `alarm.raised`.
    pub r#type: String,
    /// When it was announced.
    pub timestamp: Timestamp,
    /// Whether it is part of an exercise.
    pub exercise: bool,
    /// Where a person deals with it.
    pub link: Option<String>,
    /// The record.
    pub data: Value,
    /// The public CAP message, for a receiver of approved alarms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap: Option<String>,
}

impl Payload {
    /// A record with its link into the dashboard at `base_url`. An alarm knows itself whether it is an `exercise`.
    pub fn new(record: &Record, timestamp: Timestamp, base_url: &str, exercise: bool) -> Self {
        let ((kind, id), data) = (record.subject(), record_json(record));
        let change = match record {
            Record::Escalation(it) if it.status == EscalationStatus::Open => "opened",
            Record::Escalation(it) => it.status.name(),
            Record::Question(_) => "asked",
            _ => data["change"].as_str().unwrap_or("updated"),
        };
        let id: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
        Self {
            r#type: format!("{}.{change}", kind.name()),
            timestamp,
            exercise: if let Record::Alarm(event) = record { event.alarm.exercise } else { exercise },
            link: Some(format!("{base_url}/#/{}s/{}", kind.name(), id.replace('+', "%20"))),
            data,
            cap: None,
        }
    }
}
