//! `situations.geojson`: every situation that was opened, in its last state.

use std::io::{self, Write};
use std::slice;

use roundtable_ontology::{Area, Detail, Situation};
use serde_json::{Map, Value, json};

use super::geometry::Geometry;
use super::{PROBABILITY_DECIMALS, feature_collection, rounded};

/// Writes a FeatureCollection in the order given, one feature a line.
pub fn situations_geojson(out: impl Write, situations: &[Situation]) -> io::Result<()> {
    feature_collection(out, situations.iter().map(feature))
}

fn feature(situation: &Situation) -> Value {
    let details = situation.details.iter().map(|(name, value)| (name.to_string(), detail(value)));
    json!({
        "type": "Feature",
        "id": situation.id,
        "properties": {
            "id": situation.id,
            "rule": situation.rule,
            "title": situation.title,
            "confidence": rounded(situation.confidence, PROBABILITY_DECIMALS),
            "start": situation.interval.start(),
            "end": situation.interval.end(),
            "opened_at": situation.opened_at,
            "updated_at": situation.updated_at,
            "status": situation.status.name(),
            "incidents": situation.incidents.iter().map(|id| id.as_str()).collect::<Vec<_>>(),
            "expects": situation.expects,
            "details": details.collect::<Map<_, _>>(),
            "projected": situation.projected.as_ref().and_then(geometry),
        },
        "geometry": geometry(&situation.area),
    })
}

fn detail(detail: &Detail) -> Value {
    match detail {
        Detail::Flag(flag) => json!(flag),
        Detail::Integer(number) => json!(number),
        Detail::Number(number) => json!(number),
        Detail::Text(text) => json!(text),
        Detail::Time(time) => json!(time),
        Detail::Interval(interval) => json!({"start": interval.start(), "end": interval.end()}),
        Detail::Area(area) => json!(geometry(area)),
    }
}

fn geometry(area: &Area) -> Option<Geometry> {
    Geometry::of(slice::from_ref(area))
}
