//! `incidents.geojson` and `summary.json`, as a script would read them.
#![cfg(test)]

mod write_support;

use roundtable_connectors::write::{SourceSummary, Summary, incidents_geojson, summary_json};
use roundtable_ontology::{Area, Incident, Interval, Metres, Point, Status, TableId};
use serde_json::{Value, from_value, json};
use write_support::{at, bounds, incident};

fn text(incidents: &[Incident]) -> String {
    let mut out = Vec::new();
    incidents_geojson(&mut out, incidents, false).unwrap();
    String::from_utf8(out).unwrap()
}

fn feature(incident: Incident) -> Value {
    let text = text(&[incident]);
    text.parse::<geojson::GeoJson>().unwrap();
    serde_json::from_str::<Value>(&text).unwrap()["features"][0].take()
}

fn footprint(footprint: Vec<Area>) -> Value {
    feature(Incident { footprint, ..incident("a") })["properties"]["footprint"].take()
}

fn circle(lat: f64, lon: f64) -> Area {
    Area::circle(Point::wrapping(lat, lon), Metres(1000.0)).unwrap()
}

#[test]
fn a_feature_holds_the_incident_and_its_evidence() {
    let evidence = |stance, why_silent: Option<&str>, weight| {
        json!({"stance": stance, "why_silent": why_silent, "weight": weight,
               "reports_for": 4, "reports_against": 1})
    };
    let expected = json!({
        "type": "Feature",
        "id": "a",
        "properties": {
            "id": "a", "label": "traffic_accident", "confidence": 0.9123,
            "start": "2025-03-01T12:00:00Z", "end": "2025-03-01T13:00:00Z",
            "detected_at": "2025-03-01T12:20:00Z",
            "label_at_detection": "accident", "confidence_at_detection": 0.6,
            "updated_at": "2025-03-01T13:15:00Z", "status": "ended", "merged_into": null,
            "sources": ["buses"],
            "label_shares": {"traffic_accident": 0.8, "congestion": 0.2},
            "evidence": {
                "buses": evidence("supports", None, 4.26),
                "cells": evidence("silent", Some("learning"), 0.0),
                "posts": evidence("contradicts", None, -0.5),
            },
            "footprint": null,
            "drawn_area": null,
            "decisions": [],
        },
        "geometry": {
            "type": "Polygon",
            "coordinates": [[[7.0, 50.0], [7.02, 50.0], [7.02, 50.01], [7.0, 50.01], [7.0, 50.0]]],
        },
    });
    assert_eq!(feature(incident("a")), expected);
}

#[test]
fn a_merged_incident_names_its_successor_and_an_open_one_has_no_end() {
    let status = Status::Merged(TableId::new("b"));
    let written = feature(Incident { status, interval: Interval::since(at(0)), ..incident("a") });
    assert_eq!(written["properties"]["status"], "merged");
    assert_eq!(written["properties"]["merged_into"], "b");
    assert_eq!(written["properties"].get("end"), Some(&Value::Null));
}

#[test]
fn any_number_of_features_is_written_one_a_line() {
    for count in 0..3 {
        let text = text(&vec![incident("a"); count]);
        assert_eq!(text.lines().count(), count + 2);
        assert_eq!(text.parse::<geojson::FeatureCollection>().unwrap().features.len(), count);
    }
}

#[test]
fn a_box_is_cut_at_the_antimeridian() {
    let written = feature(Incident { bounds: bounds(-17.0, 179.0, -16.0, -179.5), ..incident("a") });
    let part =
        |west: f64, east: f64| [[[west, -17.0], [east, -17.0], [east, -16.0], [west, -16.0], [west, -17.0]]];
    assert_eq!(
        written["geometry"],
        json!({"type": "MultiPolygon", "coordinates": [part(179.0, 180.0), part(-180.0, -179.5)]})
    );
}

#[test]
fn a_circle_becomes_a_ring_at_its_radius() {
    let [ring]: [Vec<[f64; 2]>; 1] =
        from_value(footprint(vec![circle(70.0, 20.0)])["coordinates"].take()).unwrap();
    assert_eq!(ring.first(), ring.last());
    for [lon, lat] in ring {
        assert!((Point::wrapping(lat, lon).distance(Point::wrapping(70.0, 20.0)).0 - 1000.0).abs() < 1.0);
    }
}

#[test]
fn a_circle_on_the_antimeridian_or_a_pole_keeps_its_surface() {
    for area in [circle(-16.0, 179.999), circle(-16.0, -179.999), circle(89.999, 10.0)] {
        let mut written = footprint(vec![area.clone()]);
        let parts: Vec<Vec<Vec<[f64; 2]>>> = from_value(written["coordinates"].take()).unwrap();
        assert!(parts.iter().flatten().flatten().all(|[lon, _]| lon.abs() <= 180.0));
        let band = |&[[lon0, lat0], [lon1, lat1]]: &[[f64; 2]; 2]| {
            (lon0 - lon1).to_radians() * lat0.to_radians().sin().midpoint(lat1.to_radians().sin())
        };
        let steradians: f64 = parts.iter().flatten().flat_map(|ring| ring.array_windows().map(band)).sum();
        assert!((steradians * 6371f64.powi(2) / area.area_km2() - 1.0).abs() < 0.02, "{area:?}");
    }
}

#[test]
fn rings_are_closed_and_wound_anticlockwise() {
    let clockwise = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)].map(|(lat, lon)| Point::wrapping(lat, lon));
    let written = footprint(vec![Area::polygon(clockwise.into()).unwrap()]);
    assert_eq!(written["coordinates"], json!([[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]]));
}

#[test]
fn a_footprint_takes_the_simplest_type_that_holds_it() {
    let point = || Area::point(Point::wrapping(50.0, 7.0));
    assert_eq!(footprint(vec![point(), point()])["type"], "MultiPoint");
    assert_eq!(footprint(vec![circle(50.0, 7.0), circle(51.0, 7.0)])["type"], "MultiPolygon");
    assert_eq!(footprint(vec![point(), circle(51.0, 7.0)])["type"], "GeometryCollection");
}

#[test]
fn the_summary_counts_incidents_and_names_the_ends_of_periods() {
    let source = SourceSummary { name: "buses".into(), gaps: vec![(at(5), at(10))], ..Default::default() };
    let summary = Summary { period: Some((at(0), at(60))), sources: vec![source], ..Default::default() };
    let withdrawn = Incident { status: Status::Withdrawn, label: "fire".into(), ..incident("c") };
    let mut out = Vec::new();
    summary_json(&mut out, &summary, &[incident("a"), incident("b"), withdrawn], &[]).unwrap();

    let written: Value = serde_json::from_slice(&out).unwrap();
    assert_eq!(written["period"], json!({"from": at(0), "to": at(60)}));
    assert_eq!(written["sources"][0]["gaps"], json!([{"from": at(5), "to": at(10)}]));
    assert_eq!(
        written["incidents"],
        json!({
            "total": 3,
            "by_status": {"active": 0, "ended": 2, "merged": 0, "withdrawn": 1},
            "by_label": {"fire": 1, "traffic_accident": 2},
        })
    );
}

#[test]
fn a_full_disk_is_an_error() {
    assert!(incidents_geojson(&mut [0; 8][..], &[], false).is_err());
    assert!(summary_json(&mut [0; 8][..], &Summary::default(), &[], &[]).is_err());
}
