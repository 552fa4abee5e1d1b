//! The kinds of thing that can be listed and looked up.

use roundtable_connectors::write::{self, AlarmFeature, IncidentFeature, SituationFeature};
use roundtable_ontology::{
    AlarmEvent, Citizen, ContextState, Escalation, IncidentEvent, Name, Notice, Question, Record, RecordKind,
    Refusal, SituationEvent,
};
use roundtable_runtime::{ServiceError, Store};
use schemars::JsonSchema;
use serde::Serialize;

/// What one kind of record holds.
pub(crate) trait Subject: Serialize + JsonSchema + Sized + Send + 'static {
    const KIND: RecordKind;
    /// What the store can select it by.
    const STATUSES: &[&str];

    fn of(record: Record) -> Option<Self>;

    /// Its last revision.
    fn find(store: &Store, id: &str) -> Result<Self, ServiceError> {
        store
            .latest(Self::KIND, id)?
            .and_then(|stored| Self::of(stored.record))
            .ok_or_else(|| Self::unknown(id))
    }

    fn unknown(id: &str) -> ServiceError {
        Refusal::Unknown(format!("there is no {} `{id}`", Self::KIND.name())).into()
    }
}

macro_rules! subject {
    ($type:ident, $kind:ident, $statuses:expr) => {
        impl Subject for $type {
            const KIND: RecordKind = RecordKind::$kind;
            const STATUSES: &[&str] = &$statuses;

            fn of(record: Record) -> Option<Self> {
                let Record::$kind(subject) = record else { return None };
                Some(subject)
            }
        }
    };
}

subject!(IncidentEvent, Incident, ["active", "ended", "merged", "withdrawn"]);
subject!(SituationEvent, Situation, ["active", "ended", "retracted"]);
subject!(AlarmEvent, Alarm, ["active", "subsided", "cleared", "closed", "withdrawn", "merged"]);
subject!(Escalation, Escalation, ["open", "answered", "expired", "overtaken", "shed"]);
subject!(ContextState, Context, ["active", "ended"]);
subject!(Notice, Notice, ["posted", "lifted"]);
subject!(Citizen, Citizen, ["active", "dismissed"]);
subject!(Question, Question, ["asked", "answered"]);

/// The statuses of an alarm that is still the control room's business.
pub(crate) const OPEN_ALARMS: [Name; 2] = [Name::new_static("active"), Name::new_static("subsided")];

/// A subject that is shown as a GeoJSON feature.
pub(crate) trait Mapped: Subject {
    type Feature: Serialize + JsonSchema + Send + 'static;

    fn feature(&self) -> Self::Feature;
}

impl Mapped for IncidentEvent {
    type Feature = IncidentFeature;

    fn feature(&self) -> IncidentFeature {
        write::incident_feature(&self.incident)
    }
}

impl Mapped for SituationEvent {
    type Feature = SituationFeature;

    fn feature(&self) -> SituationFeature {
        write::situation_feature(&self.situation)
    }
}

impl Mapped for AlarmEvent {
    type Feature = AlarmFeature;

    fn feature(&self) -> AlarmFeature {
        write::alarm_feature(&self.alarm)
    }
}
