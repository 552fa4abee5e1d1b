//! RTData to and from JSON.
#![cfg(test)]

use roundtable_connectors::rtdata::{from_json, to_json};
use roundtable_ontology::{LabelId, LabelTree, Metres, Point, RtData, Shape};
use serde_json::{Value, json};

fn labels() -> LabelTree {
    let mut labels = LabelTree::default();
    labels.add("flood", LabelId::INCIDENT).unwrap();
    labels
}

/// Reads a valid report, with these members put in place of its own.
fn read(changes: &Value) -> Result<RtData, String> {
    let mut report = json!({
        "id": "cell-1234/1200", "generated_at": "2025-03-01T12:15:00Z", "table": null,
        "interval": {"start": "2025-03-01T12:00:00Z", "end": "2025-03-01T12:15:00Z"},
        "area": {"type": "Point", "coordinates": [6.875, 50.933], "radius_m": 1500},
        "likelihoods": {"incident": 1.0, "not_incident": 0.2},
    });
    report.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    from_json(&report.to_string(), &labels()).map_err(|error| error.to_string())
}

#[test]
fn a_point_with_a_radius_is_a_circle_and_likelihoods_are_inherited() {
    let (report, labels) = (read(&json!({})).unwrap(), labels());
    assert_eq!(report.area.shape(), &Shape::Circle(Point::wrapping(50.933, 6.875), Metres(1500.0)));
    let ratio = report.likelihoods.log_ratio(labels.id("flood").unwrap(), &labels).exp();
    assert!((ratio - 5.0).abs() < 1e-9);
}

#[test]
fn every_form_survives_a_round_trip() {
    let ring = |lon: f64| [[lon, 50.0], [lon + 0.1, 50.0], [lon, 50.1], [lon, 50.0]];
    for changes in [
        json!({"table": "t-1", "interval": {"start": "2025-03-01T13:00:00.250+01:00", "end": null}}),
        json!({"likelihoods": {"flood": 0.0, "not_incident": 0.3}}),
        json!({"likelihoods": null, "log_likelihoods": {"flood": -1.0 / 3.0}}),
        json!({"sensor": "a", "observed": 7.5, "expected": 2, "unit": "cm", "witnesses": 3, "unknown": 1}),
        json!({"area": {"type": "Point", "coordinates": [7, 50]}}),
        json!({"area": {"type": "Polygon", "coordinates": [ring(7.0)]}}),
        json!({"area": {"type": "MultiPolygon", "coordinates": [[ring(7.0)], [ring(8.0)]]}}),
    ] {
        let report = read(&changes).unwrap();
        assert_ne!(report, read(&json!({})).unwrap());
        assert_eq!(from_json(&to_json(&report, &labels()), &labels()).unwrap(), report);
    }
}

#[test]
fn a_faulty_report_is_refused_with_its_cause() {
    let area = |area: Value| json!({"area": area});
    let point = |radius: Value| area(json!({"type": "Point", "coordinates": [7, 50], "radius_m": radius}));
    for (changes, cause) in [
        (json!({"likelihoods": {"flod": 1}}), "there is no label `flod`; did you mean `flood`?"),
        (json!({"likelihoods": {"flood": -2}}), "the likelihood of `flood` is -2"),
        (json!({"likelihoods": {}}), "at least one label"),
        (json!({"likelihoods": null}), "give either"),
        (json!({"log_likelihoods": {"flood": 0}}), "give either"),
        (json!({"id": ""}), "`id` is empty"),
        (json!({"generated_at": "noon"}), "`noon` is not an RFC 3339 time"),
        (
            json!({"interval": {"start": "2025-03-02T00:00:00Z", "end": "2025-03-01T00:00:00Z"}}),
            "before it starts",
        ),
        (point(json!(-1)), "a radius of -1 m"),
        (point(json!("far")), "`radius_m` that is no number"),
        (area(json!("here")), "not a GeoJSON geometry"),
        (area(json!({"type": "Point", "coordinates": [7, 95]})), "latitude 95"),
        (area(json!({"type": "LineString", "coordinates": [[7, 50], [8, 50]]})), "must be a Point, Polygon"),
        (area(json!({"type": "Polygon", "coordinates": [[[7, 50], [8, 50]]]})), "at least three corners"),
        (area(json!({"type": "Polygon", "coordinates": [], "radius_m": 5})), "only a Point may have"),
    ] {
        let error = read(&changes).unwrap_err();
        assert!(error.contains(cause), "{changes}: {error}");
    }
}
