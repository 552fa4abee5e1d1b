//! An alert as `inspect` shows it.

use std::fmt::Debug;

use roundtable_ontology::{Alert, AlertCode, Area, Hazard, Shape};
use serde_json::{Value, json};

/// The alert as one JSON object. Its gravest hazard speaks for it, and `geometry` and `geocodes` are those of all.
pub(super) fn alert_json(alert: &Alert) -> Value {
    let Alert { hazards, .. } = alert;
    let none = Hazard::default();
    let gravest = hazards.iter().rev().max_by_key(|it| (!it.is_all_clear, it.severity)).unwrap_or(&none);
    let mut object = json!({
        "identifier": alert.identifier,
        "sender": alert.sender,
        "sent": alert.sent,
        "status": word(alert.status),
        "type": word(alert.kind),
        "references": alert.references,
    });
    let rest = json!({
        "geometry": geometry(hazards.iter().flat_map(|hazard| &hazard.areas).collect()),
        "geocodes": codes(hazards.iter().flat_map(|hazard| &hazard.geocodes)),
        "infos": alert.infos,
        "areas": alert.areas,
        "summary": alert.is_summary,
    });
    let others =
        (hazards.len() > 1).then(|| json!({ "hazards": Value::from_iter(hazards.iter().map(terms)) }));
    for part in [terms(gravest), rest].into_iter().chain(others) {
        if let (Value::Object(all), Value::Object(members)) = (&mut object, part) {
            all.extend(members);
        }
    }
    object
}

fn terms(hazard: &Hazard) -> Value {
    json!({
        "event": hazard.events.first(),
        "event_codes": codes(&hazard.event_codes),
        "headline": hazard.headline,
        "severity": hazard.severity.map(word),
        "urgency": hazard.urgency.map(word),
        "certainty": hazard.certainty.map(word),
        "all_clear": hazard.is_all_clear,
        "effective": hazard.effective,
        "onset": hazard.onset,
        "expires": hazard.expires,
    })
}

/// As CAP spells it.
fn word(value: impl Debug) -> String {
    format!("{value:?}")
}

fn codes<'a>(codes: impl IntoIterator<Item = &'a AlertCode>) -> Vec<String> {
    codes.into_iter().map(AlertCode::to_string).collect()
}

fn geometry(areas: Vec<&Area>) -> Value {
    let polygons = |area: &&Area| match area.shape() {
        Shape::Polygons(parts) => Some(parts.clone()),
        Shape::Point(_) | Shape::Circle(..) => None,
    };
    match (&areas[..], areas.iter().map(polygons).collect::<Option<Vec<_>>>()) {
        ([], _) => Value::Null,
        ([area], _) => json!(area),
        (_, Some(parts)) => json!(Area::polygons(parts.concat()).ok()),
        (_, None) => json!({ "type": "GeometryCollection", "geometries": areas }),
    }
}
