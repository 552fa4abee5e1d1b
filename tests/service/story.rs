//! One event from its first sign to the all-clear, through a service, two remote agents, a webhook and the stream.

use serde_json::{Value, json};

use crate::harness::{Folder, Service, wait_for};
use crate::provider::Provider;
use crate::receiver::Receiver;

/// A control room that announces next to nothing without an expert.
const DEPLOYMENT: &str = r#"
    rules = ["own.rules"]
    tables = { announce = 0.99999999 }
    undecided = [{ label = "incident", after = "0s" }]
    alarms = { sites = ["sites.geojson"] }
    service = { clock = "data", deadline = "1h", absence = "1h", expect = ["talk", "calls"] }
"#;
const RULES: &str = r#"
    rule FloodInTown {
      match Incident f
      where f.label is flood
      emit Situation(title: "Water in the streets", area: f.area) key f.id
    }
"#;

/// Posts at one place, each by another author.
fn posts(minute: u32, texts: &[&str]) -> String {
    let post = |(author, text)| {
        let (id, time) = (format!("{minute}-{author}"), format!("2025-03-07T10:{minute:02}:00Z"));
        format!(
            "{}\n",
            json!({"id": id, "author": id, "time": time, "text": text, "lat": 50.94, "lon": 6.96})
        )
    };
    texts.iter().enumerate().map(post).collect()
}

#[test]
fn an_anomaly_becomes_a_query_an_escalation_an_incident_a_situation_an_alarm_and_an_all_clear() {
    let (folder, pager) = (Folder::new(), Receiver::start());
    let hospital = json!({"type": "Feature", "properties": {"name": "Hospital"}, "geometry": {"type": "Point", "coordinates": [6.96, 50.94]}});
    folder.write("sites.geojson", json!({"type": "FeatureCollection", "features": [hospital]}).to_string());
    folder.write("own.rules", RULES);
    let webhook = pager.webhook(&folder, "pager");
    let service = Service::start_in(folder, &format!("{DEPLOYMENT}{webhook}"));
    let (expert, mut stream) = (service.expert(), service.viewer().stream("stream"));
    let [talk, calls] = ["talk", "calls"].map(|name| {
        let deployment = format!("[service]\nclock = 'data'\n[[source]]\nname = '{name}'\nkind = 'posts'");
        Provider::start(Folder::new(), &service, &deployment)
    });
    let both_until = |minute: u32, of_talk: &[&str], of_calls: &[&str]| {
        let until = format!("2025-03-07T10:{minute:02}:00Z");
        talk.push("talk", &posts(minute - 1, of_talk), Some(&until));
        calls.push("calls", &posts(minute - 1, of_calls), Some(&until));
    };
    wait_for("both agents", || {
        let sources = expert.json("overview")["sources"].take();
        sources.as_array().unwrap().iter().all(|source| source["connected"] == true).then_some(())
    });

    // One post is no anomaly, so it leaves its site only because a table asks.
    both_until(1, &["nice weather"], &["good morning"]);
    both_until(3, &["coffee"], &["the cellar is flooded"]);
    both_until(
        6,
        &["flooding in our street", "the road is flooded", "flooded here too", "what a flood", "flooding!"],
        &["lunch"],
    );
    let escalation = pager.until("escalation.opened")["data"].take();
    let table = &escalation["incident"]["id"];
    let tables_of = |provider: &Provider, name| -> Vec<Value> {
        let reports = provider.sent(name).into_iter().filter(|message| message["type"] == "report");
        reports.map(|mut message| message["report"]["table"].take()).collect()
    };
    assert!(tables_of(&talk, "talk").contains(&Value::Null));
    let answers = tables_of(&calls, "calls");
    assert!(!answers.is_empty() && answers.iter().all(|asked| asked == table), "{answers:?}");
    assert_eq!(stream.until("escalation", |_| true).data["id"], escalation["id"]);
    assert_eq!(expert.list("incidents"), [] as [Value; 0]);

    let answer = format!("escalations/{}/answer", escalation["id"].as_str().unwrap());
    expert.post(&answer, &json!({"decision": "relabel", "label": "flood"})).expect(200);
    assert!(service.admin().post(&answer, &json!({"decision": "reject"})).problem(409).contains("expert"));
    let incident = stream.until("incident", |_| true).data["properties"].take();
    assert_eq!((&incident["id"], &incident["label"]), (table, &json!("flood")));
    assert_eq!(incident["sources"], json!(["calls", "talk"]));
    let raised = pager.until("alarm.raised")["data"].take();
    assert_eq!((&raised["page"], &raised["properties"]["certainty"]), (&json!(true), &json!("observed")));
    assert_eq!(raised["properties"]["sites"], json!(["Hospital"]));

    both_until(8, &["still flooded"], &["dinner"]);
    let situation = stream.until("situation", |_| true).data["properties"].take();
    assert_eq!(situation["incidents"], json!([table]));
    let alarm =
        stream.until("alarm", |alarm| alarm["properties"]["situations"] == json!([situation["id"]])).data;
    assert_eq!(
        (&alarm["id"], &alarm["properties"]["headline"]),
        (&raised["id"], &json!("Water in the streets"))
    );

    let evidence = format!("incidents/{}/evidence", table.as_str().unwrap());
    wait_for("the latest readings", || {
        (expert.json(&evidence)["updated_at"] == "2025-03-07T10:08:00Z").then_some(())
    });

    let alarm = format!("alarms/{}", alarm["id"].as_str().unwrap());
    expert.send("POST", &format!("{alarm}/all-clear"), "").expect(200);
    assert_eq!(pager.until("alarm.ended")["data"]["properties"]["status"], "cleared");
    stream.until("alarm", |alarm| alarm["properties"]["status"] == "cleared");
    assert!(
        expert
            .get(&format!("{alarm}.xml"))
            .expect(200)
            .text
            .contains("<responseType>AllClear</responseType>")
    );
    assert_eq!(expert.list("alarms").len(), 1);
    let trail: Vec<_> =
        expert.list("audit?by=expert").into_iter().map(|mut entry| entry["what"].take()).collect();
    assert_eq!(trail, ["all_clear", "relabel"]);
}
