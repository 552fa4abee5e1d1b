//! `incidents.geojson`: every incident that was announced, in its last state.

use std::io::{self, Write};

use roundtable_ontology::{Incident, NoData, SourceEvidence, Stance, Status};
use serde_json::{Map, Value, json};

use super::geometry::Geometry;
use super::{PROBABILITY_DECIMALS, feature_collection, rounded};

const WEIGHT_DECIMALS: i32 = 2;

/// Writes a FeatureCollection in the order given, one feature a line.
pub fn incidents_geojson(out: impl Write, incidents: &[Incident]) -> io::Result<()> {
    feature_collection(out, incidents.iter().map(feature))
}

fn feature(incident: &Incident) -> Value {
    let probability = |value| rounded(value, PROBABILITY_DECIMALS);
    let successor = match &incident.status {
        Status::Merged(successor) => Some(successor.as_str()),
        _ => None,
    };
    let shares =
        incident.label_shares.iter().map(|(label, share)| (label.to_string(), json!(probability(*share))));
    let evidence = incident.evidence.iter().map(|source| (source.source.to_string(), evidence(source)));
    json!({
        "type": "Feature",
        "id": incident.id.as_str(),
        "properties": {
            "id": incident.id.as_str(),
            "label": incident.label,
            "confidence": probability(incident.confidence),
            "start": incident.interval.start(),
            "end": incident.interval.end(),
            "detected_at": incident.detection.at,
            "label_at_detection": incident.detection.label,
            "confidence_at_detection": probability(incident.detection.confidence),
            "updated_at": incident.updated_at,
            "status": incident.status.name(),
            "merged_into": successor,
            "sources": incident.sources().collect::<Vec<_>>(),
            "label_shares": shares.collect::<Map<_, _>>(),
            "evidence": evidence.collect::<Map<_, _>>(),
            "footprint": Geometry::of(&incident.footprint),
        },
        "geometry": Geometry::of(&[incident.bounds.into()]),
    })
}

fn evidence(source: &SourceEvidence) -> Value {
    let why_silent = match source.stance {
        Stance::Silent(NoData::Learning) => Some("learning"),
        Stance::Silent(NoData::NotCovered) => Some("not_covered"),
        Stance::Silent(_) => Some("no_readings"),
        _ => None,
    };
    json!({
        "stance": source.stance.name(),
        "why_silent": why_silent,
        "weight": rounded(source.weight, WEIGHT_DECIMALS),
        "reports_for": source.reports_for,
        "reports_against": source.reports_against,
    })
}
