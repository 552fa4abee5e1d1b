//! Reads back from `incidents.geojson` as much as scoring needs, whichever detector wrote it.

use roundtable_ontology::{Bounds, Interval, Name, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::features::{DatasetError, read_features};

/// One announced incident, in its last state.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportedFeature {
    /// What `merged_into` refers to.
    pub id: Option<Name>,
    /// What it was said to be.
    pub label: Name,
    /// The box around its geometry.
    pub bounds: Bounds,
    /// When it was said to be.
    pub interval: Interval,
    /// When it was first announced; its start, if the file does not say.
    pub detected_at: Timestamp,
    /// The confidence with which it was first announced, if the file gives one from 0 to 1.
    pub confidence: Option<f64>,
    /// Whether its status is `withdrawn`.
    pub withdrawn: bool,
    /// The incident of which it became part.
    pub merged_into: Option<Name>,
    /// The sources that support it.
    pub sources: Vec<Name>,
}

#[derive(Deserialize)]
#[serde(expecting = "a GeoJSON FeatureCollection")]
struct Collection {
    features: Vec<Value>,
}

#[derive(Deserialize)]
struct Properties {
    id: Option<Value>,
    label: Name,
    start: Timestamp,
    end: Option<Timestamp>,
    detected_at: Option<Timestamp>,
    confidence_at_detection: Option<f64>,
    status: Option<Name>,
    merged_into: Option<Value>,
    sources: Option<Vec<Name>>,
}

/// Reads a file's content.
pub fn read_reported(json: &[u8]) -> Result<Vec<ReportedFeature>, DatasetError> {
    let Collection { features } = serde_json::from_slice(json)?;
    read_features(features, |bounds, properties: Properties| {
        Ok(ReportedFeature {
            id: properties.id.map(id),
            label: properties.label,
            bounds,
            interval: Interval::new(properties.start, properties.end)?,
            detected_at: properties.detected_at.unwrap_or(properties.start),
            confidence: properties.confidence_at_detection.filter(|it| (0.0..=1.0).contains(it)),
            withdrawn: properties.status.as_deref() == Some("withdrawn"),
            merged_into: properties.merged_into.map(id),
            sources: properties.sources.unwrap_or_default(),
        })
    })
}

/// GeoJSON lets an id be text or a number.
fn id(value: Value) -> Name {
    value.as_str().map_or_else(|| value.to_string().into(), Name::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(coordinates: Value, properties: Value) -> Result<Vec<ReportedFeature>, String> {
        let feature =
            json!({"geometry": {"type": "LineString", "coordinates": coordinates}, "properties": properties});
        read_reported(json!({"features": [feature]}).to_string().as_bytes())
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_label_and_a_start_are_enough() {
        let properties = json!({"id": 7, "label": "fire", "start": "2025-01-01T01:00:00+01:00"});
        let report = read(json!([[179.5, 1], [180.5, 2]]), properties).unwrap().remove(0);
        assert_eq!(report.id.as_deref(), Some("7"));
        assert_eq!(report.detected_at.to_string(), "2025-01-01T00:00:00Z");
        assert_eq!((report.bounds.west(), report.bounds.east()), (179.5, 180.5));
    }

    #[test]
    fn a_faulty_feature_is_named_with_its_fault() {
        let sound = json!({"label": "fire", "start": "2025-01-01T00:00:00Z"});
        let line = json!([[0, 0], [1, 1]]);
        assert_eq!(read(line, json!({"label": "fire"})).unwrap_err(), "feature 1: missing field `start`");
        assert_eq!(read(json!([]), sound.clone()).unwrap_err(), "feature 1: its geometry is empty");
        assert_eq!(
            read(json!([[0, 0], [45, 120]]), sound).unwrap_err(),
            "feature 1: [45.0, 120.0] is not a longitude and a latitude"
        );
    }
}
