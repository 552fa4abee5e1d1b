//! From a derived event to the situation that it describes.

use roundtable_cep::{Derived, Program, Value};
use roundtable_ontology::{
    Detail, Interval, LabelTree, Name, Situation, SituationStatus, TableId, Timestamp,
};

/// The situation as its rule states it, if `derived` is one. Its status is still to be judged, and its interval
/// starts at `start` and is open unless the rule gives one.
pub(super) fn situation(
    id: Name,
    derived: &Derived,
    program: &Program,
    start: Timestamp,
    now: Timestamp,
) -> Option<Situation> {
    let (mut title, mut area, mut projected, mut expects) = (None, None, None, None);
    let (mut interval, mut details) = (Interval::since(start), Vec::new());
    for (name, value) in program.attributes(&derived.event) {
        match (name, plain(value, program.labels())) {
            ("title", Some(Detail::Text(text))) => title = Some(text),
            ("area", Some(Detail::Area(place))) => area = Some(place),
            ("interval", Some(Detail::Interval(given))) => interval = given,
            ("projected", Some(Detail::Area(place))) => projected = Some(place),
            ("expects", Some(Detail::Text(label))) => expects = Some(label),
            ("zone", Some(Detail::Text(zone))) if zone.is_empty() => {}
            (_, detail) => details.extend(detail.map(|detail| (name.into(), detail))),
        }
    }
    Some(Situation {
        id,
        rule: derived.rule.clone(),
        title: title?,
        confidence: derived.event.probability(),
        area: area?,
        projected,
        interval,
        status: SituationStatus::Active,
        incidents: derived.support.iter().cloned().map(TableId::new).collect(),
        expects,
        details,
        opened_at: now,
        updated_at: now,
    })
}

/// The value without its uncertainty, unless it is missing.
fn plain(value: &Value, labels: &LabelTree) -> Option<Detail> {
    Some(match value {
        Value::Bool(chance) => Detail::Flag(*chance >= 0.5),
        Value::Int(number) => Detail::Integer(*number),
        Value::Real(number) | Value::Duration(number) | Value::Distance(number) => {
            Detail::Number(number.value)
        }
        Value::Text(text) => Detail::Text(text.clone()),
        Value::Label(label) => Detail::Text(labels.name(*label).clone()),
        Value::Time(time, _) => Detail::Time(*time),
        Value::Area(area) => Detail::Area(area.clone()),
        Value::Interval(interval) => Detail::Interval(*interval),
        _ => return None,
    })
}
