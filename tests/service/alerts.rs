//! Official alerts in the live service.

use std::time::{SystemTime, UNIX_EPOCH};

use roundtable_ontology::{Span, Timestamp};
use serde_json::Value;

use crate::harness::{Folder, Service, wait_for};

const DEPLOYMENT: &str = r#"
    round = "1s"
    service = { lateness = "0s" }
    source = [{ name = "official", kind = "alerts", files = ["history.xml"] }]
"#;

fn now() -> Timestamp {
    Timestamp::from_millis(SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64)
}

/// One that was sent two hours ago, and holds for as long again.
fn alert(event: &str, certainty: &str, lon: f64) -> String {
    let (sent, expires) = (now() - Span::hours(2), now() + Span::hours(2));
    format!(
        "<alert><identifier>{event}</identifier><sender>met@example.org</sender><sent>{sent}</sent>\
         <status>Actual</status><msgType>Alert</msgType><info><event>{event}</event><urgency>Immediate</urgency>\
         <severity>Severe</severity><certainty>{certainty}</certainty><expires>{expires}</expires>\
         <area><circle>50,{lon} 1</circle></area></info></alert>"
    )
}

fn incident(service: &Service, label: &str) -> Value {
    let is_it = |incident: &Value| incident["properties"]["label"] == label;
    wait_for(label, || {
        service.viewer().json("incidents")["features"].as_array()?.iter().find(|it| is_it(it)).cloned()
    })
}

#[test]
fn alerts_from_before_the_start_count_also_after_a_crash() {
    let folder = Folder::new();
    folder.write("history.xml", alert("Flood", "Observed", 7.0));
    let mut service = Service::start_in(folder, DEPLOYMENT);
    let push = |service: &Service, alert| {
        service.admin().send("POST", "sources/official/observations", alert).expect(202)
    };
    assert_eq!(incident(&service, "flood")["properties"]["sources"][0], "official");

    let fire = alert("Fire", "Observed", 8.0);
    push(&service, fire.clone());
    let id = incident(&service, "fire")["properties"]["id"].clone();
    service.kill();
    service.restart();
    push(&service, fire);
    push(&service, alert("Snow", "Likely", 10.0));
    push(&service, alert("Explosion", "Observed", 9.0));
    incident(&service, "explosion");
    assert_eq!(incident(&service, "fire")["properties"]["id"], id);
    assert_eq!(service.viewer().json("incidents")["features"].as_array().unwrap().len(), 3);
}
