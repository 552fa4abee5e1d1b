//! Situations in `situations.geojson`, the summary and the report.
#![cfg(test)]

mod write_support;

use jiff::tz::TimeZone;
use roundtable_connectors::write::{Report, Summary, report_html, situations_geojson, summary_json};
use roundtable_ontology::{Detail, Interval, Situation, SituationStatus, TableId};
use serde_json::{Value, json};
use write_support::{at, bounds, incident};

fn situation(status: SituationStatus) -> Situation {
    Situation {
        id: "Tailback/b".into(),
        rule: "Tailback".into(),
        title: "Accident <b>".into(),
        confidence: 0.812_345,
        area: bounds(50.0, 7.0, 50.02, 7.02).into(),
        projected: Some(bounds(50.0, 7.0, 50.03, 7.02).into()),
        interval: Interval::since(at(0)),
        status,
        incidents: vec![TableId::new("b"), TableId::new("a")],
        expects: Some("congestion".into()),
        details: vec![("jams".into(), Detail::Integer(1)), ("since".into(), Detail::Time(at(5)))],
        opened_at: at(20),
        updated_at: at(30),
    }
}

#[test]
fn a_feature_has_all_that_is_known() {
    let mut out = Vec::new();
    situations_geojson(&mut out, &[situation(SituationStatus::Active)], false).unwrap();
    let mut feature = serde_json::from_slice::<Value>(&out).unwrap()["features"][0].take();
    assert_eq!(feature["geometry"]["type"], "Polygon");
    assert_eq!(feature["properties"]["projected"].take()["type"], "Polygon");
    assert_eq!(
        feature["properties"],
        json!({
            "id": "Tailback/b", "rule": "Tailback", "title": "Accident <b>", "confidence": 0.8123,
            "start": at(0), "end": null, "opened_at": at(20), "updated_at": at(30), "status": "active",
            "incidents": ["b", "a"], "expects": "congestion", "details": {"jams": 1, "since": at(5)},
            "projected": null,
        })
    );
}

#[test]
fn the_summary_counts_them_by_status_and_rule() {
    let mut out = Vec::new();
    let situations = [SituationStatus::Active, SituationStatus::Retracted].map(situation);
    summary_json(&mut out, &Summary::default(), &[], &situations).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&out).unwrap()["situations"],
        json!({"total": 2, "by_status": {"active": 1, "ended": 0, "retracted": 1}, "by_rule": {"Tailback": 2}})
    );
}

#[test]
fn the_report_links_their_incidents_in_order_and_folds_retracted_ones_away() {
    let summary = &Summary { rules: [("overflows".to_owned(), 1)].into(), ..Default::default() };
    let incidents = &[incident("a"), incident("b")];
    let situations = &[SituationStatus::Retracted, SituationStatus::Active].map(situation);
    let mut out = Vec::new();
    let report = Report { summary, incidents, situations, sensors: &[], cells: &[], zone: &TimeZone::UTC };
    report_html(&mut out, &report).unwrap();
    let page = String::from_utf8(out).unwrap();

    let (above, section) = page.split_once(r#"id="situations""#).unwrap();
    assert!(above.contains("Situations may be missing.") && above.contains("Projected extent"));
    assert!(above.contains("#situation-1") && !above.contains("#situation-2"));
    let order = ["Accident &lt;b&gt;", "#incident-2", "#incident-1", "<details>", "Retracted"];
    assert!(order.map(|part| section.find(part).unwrap()).is_sorted());
}
