//! Writing one line.

use roundtable_ontology::Name;
use serde_json::{Map, Value as Json, json};

use crate::{Derived, Event, Output, Program, Revision, Uncertain, Value};

impl Program {
    /// An output of this program as one line of JSON, without the line break.
    ///
    /// A derived event is flat, like an input event, and says where it comes from under `derived`. Every other
    /// output has one member, which names its kind: `context`, `late`, `timed_out` or `overflow`.
    pub fn write_json(&self, output: &Output) -> String {
        let json = match output {
            Output::Derived(derived) => {
                let mut event = self.event_json(&derived.event);
                event.insert("derived".to_owned(), origin(derived));
                event.into()
            }
            Output::Context(change) => json!({"context": {
                "name": change.context,
                "key": self.members(change.key.iter().map(|(name, value)| (name.as_str(), value))).collect::<Json>(),
                "holds": change.holds,
                "probability": change.probability,
                "at": change.at,
            }}),
            Output::Late(event) => json!({"late": self.event_json(event)}),
            Output::TimedOut(partial) => {
                let bound = |(variable, event): &(Name, Event)| json!({"variable": variable, "event": self.event_json(event)});
                let events: Json = partial.events.iter().map(bound).collect();
                json!({"timed_out": {"rule": partial.rule, "at": partial.at, "events": events}})
            }
            Output::Overflow(overflow) => json!({"overflow": {"what": overflow.what, "at": overflow.at}}),
        };
        json.to_string()
    }

    fn event_json(&self, event: &Event) -> Map<String, Json> {
        let common = [
            ("type".to_owned(), self.type_name(event).into()),
            ("time".to_owned(), with_sd(json!(event.time), event.time_sd)),
            ("probability".to_owned(), event.probability.into()),
        ];
        common.into_iter().chain(self.members(self.attributes(event))).collect()
    }

    fn members<'a>(
        &self,
        values: impl Iterator<Item = (&'a str, &'a Value)>,
    ) -> impl Iterator<Item = (String, Json)> {
        values.map(|(name, value)| (name.to_owned(), self.value_json(value)))
    }

    pub(crate) fn value_json(&self, value: &Value) -> Json {
        match value {
            Value::Missing => Json::Null,
            Value::Bool(0.0) => false.into(),
            Value::Bool(1.0) => true.into(),
            Value::Bool(chance) => json!({"probability": chance}),
            Value::Int(int) => json!(int),
            Value::Real(Uncertain { value, sd })
            | Value::Duration(Uncertain { value, sd })
            | Value::Distance(Uncertain { value, sd }) => with_sd(json!(value), *sd),
            Value::Text(text) => json!(text),
            Value::Label(label) => json!(self.0.atlas.label_name(*label)),
            Value::Time(time, sd) => with_sd(json!(time), *sd),
            Value::Area(area) => json!(area),
            Value::Interval(interval) => json!(interval),
        }
    }
}

fn with_sd(value: Json, sd: f64) -> Json {
    if sd == 0.0 { value } else { json!({"value": value, "sd": sd}) }
}

/// Only what applies: a final event has no id, and most are worked out at their own time.
fn origin(derived: &Derived) -> Json {
    let revision = match derived.revision {
        Revision::New => "new",
        Revision::Updated => "updated",
        Revision::Retracted => "retracted",
    };
    let members = [
        Some(("rule", json!(derived.rule))),
        derived.id.as_ref().map(|id| ("id", json!(id))),
        derived.id.is_some().then(|| ("revision", json!(revision))),
        (derived.at != derived.event.time).then(|| ("at", json!(derived.at))),
        (!derived.support.is_empty()).then(|| ("support", json!(derived.support))),
    ];
    members.into_iter().flatten().collect()
}
