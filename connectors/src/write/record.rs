//! Records as server-sent events and webhooks carry them.

use roundtable_ontology::Record;
use serde::Serialize;
use serde_json::{Value, json};

use super::{alarm_feature, incident_feature, situation_feature};

/// A feature with what has just happened to it, as foreign members.
#[derive(Serialize)]
struct Changed<Feature, Change> {
    #[serde(flatten)]
    feature: Feature,
    change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<bool>,
}

/// An incident, situation or alarm as its feature with `change`, and an alarm with `page` too. Any other
/// record as its plain object.
pub fn record_json(record: &Record) -> Value {
    match record {
        Record::Incident(it) => {
            json!(Changed { feature: incident_feature(&it.incident), change: it.change, page: None })
        }
        Record::Situation(it) => {
            json!(Changed { feature: situation_feature(&it.situation), change: it.change, page: None })
        }
        Record::Alarm(it) => {
            json!(Changed { feature: alarm_feature(&it.alarm), change: it.change, page: Some(it.page) })
        }
        // A record is serialised as an object with one member, which is named after its kind.
        other => json!(other).get_mut(other.subject().0.name()).map(Value::take).unwrap_or_default(),
    }
}
