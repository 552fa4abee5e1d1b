//! Reading, checking, trying and editing rules through the API.

use serde_json::{Value, json};

use crate::harness::{Folder, Service, wait_for};

const OWN: &str = "context Calm initially\ncontext Burning\nrule Ignite in context Calm {\n  match Incident f\n  where f.label is fire\n  switch to Burning\n}\n";
const MORE: &str = "rule Blaze {\n  match Incident f\n  where f.label is fire\n  emit Situation(title: \"Blaze\", area: f.area) key f.id\n}\n";

fn after_a_fire() -> Service {
    let folder = Folder::new();
    folder.write("rules/own.rules", OWN);
    let service = Service::start_in(folder, "rules = ['rules/own.rules']\n[service]\nclock = 'data'");
    let report = json!({
        "id": "1", "generated_at": "2025-03-01T12:00:00Z", "interval": {"start": "2025-03-01T11:50:00Z"},
        "area": {"type": "Point", "coordinates": [7, 50], "radius_m": 400}, "log_likelihoods": {"fire": 11},
    });
    for agent in ["police", "press"] {
        service.agent(agent).post("reports", &report).expect(202);
    }
    wait_for("the fire", || service.viewer().list("incidents").pop());
    service
}

fn own_file(service: &Service) -> Value {
    service.viewer().json("rules")["files"][1].take()
}

#[test]
fn a_draft_is_outlined_checked_and_tried_without_any_effect() {
    let service = after_a_fire();
    let rules = service.viewer().json("rules");
    let ignite = rules["outline"]["rules"].as_array().unwrap().last().unwrap();
    assert_eq!(
        [&ignite["file"], &ignite["line"], &ignite["ends"], &ignite["starts"]],
        [&json!("own.rules"), &json!(3), &json!(["Calm"]), &json!(["Burning"])]
    );

    let ask =
        |route: &str, text: &str| service.expert().send("POST", &format!("rules/own.rules/{route}"), text);
    let misspelt = OWN.replace("is fire", "is fyre");
    let fault = ask("check", &misspelt).expect(200).json()["faults"][0].take();
    assert_eq!(
        (&fault["file"], &fault["line"], &fault["column"]),
        (&json!("own.rules"), &json!(5), &json!(20))
    );
    assert!(ask("trial", &misspelt).problem(422).contains("fyre"));

    let checked = service
        .expert()
        .send("POST", "rules/default.rules/check", rules["files"][0]["text"].as_str().unwrap())
        .json();
    assert!(checked["tests"].as_u64() > Some(5) && checked["failed_tests"] == json!([]), "{checked}");

    let trial = ask("trial", &format!("{OWN}{MORE}")).expect(200).json();
    assert_eq!((&trial["incidents"], &trial["running"]["situations"]), (&json!(1), &json!([])));
    assert_eq!(trial["draft"]["situations"][0]["properties"]["title"], "Blaze");
    assert!(
        trial["draft"]["contexts"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["name"] == "Burning" && it["holds"] == true)
    );
    assert_eq!(ask("trial?datetime=../2025-03-01T00:00:00Z", MORE).expect(200).json()["incidents"], 0);
    assert_eq!(service.viewer().list("situations").len(), 0);
}

#[test]
fn an_edit_runs_at_once_outlasts_a_crash_and_a_reload_and_can_be_reverted() {
    let mut service = after_a_fire();
    let (admin, edited) = (service.admin(), format!("{OWN}{MORE}"));
    let path = format!("rules/own.rules?version={}", own_file(&service)["version"].as_str().unwrap());
    admin.send("PUT", &path, "rule").problem(422);
    admin.send("PUT", &path, &edited).expect(204);
    assert!(admin.send("PUT", &path, MORE).problem(409).contains("by admin"));
    let statuses =
        || admin.list("situations").into_iter().map(|mut it| it["status"].take()).collect::<Vec<_>>();
    assert_eq!(statuses(), ["active"]);

    service.kill();
    service.folder.write("rules/own.rules", format!("# A comment\n{OWN}"));
    service.restart();
    admin.send("POST", "reload", "").expect(204);
    let file = own_file(&service);
    assert_eq!(
        (&file["text"], &file["edited"]["by"], &file["file_has_changed"]),
        (&json!(edited), &json!("admin"), &json!(true))
    );
    assert_eq!(statuses(), ["active"]);
    assert_eq!(admin.list("audit?subject=own.rules")[0]["detail"]["text"], edited);

    admin.send("DELETE", "rules/own.rules", "").expect(204);
    assert_eq!(own_file(&service)["edited"], Value::Null);
    assert_ne!(statuses(), ["active"]);
}
