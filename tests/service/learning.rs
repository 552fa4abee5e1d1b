//! `roundtable learn` with experts' verdicts, beside a running service.

use std::fs;

use serde_json::{Value, json};

use crate::footfall::{COUNTERS, SOURCE, bursts, counts};
use crate::harness::{Folder, Service, wait_for};
use crate::scene::{DATA_CLOCK, assert_mentions, id, report};

const LEARN: &str = "learn deployment.toml --data data --out proposal";
const RULE: &str = "rule Blaze {\n  match Incident f\n  where f.label is fire\n  emit Situation(title: \"Blaze\", area: f.area) key f.id\n}";

fn decide(service: &Service, incident: &Value, decision: &Value) {
    service.expert().post(&format!("incidents/{}/decisions", id(incident)), decision).expect(200);
}

/// The situation that comes of some agents' seeing a fire, each twice.
fn blaze(service: &Service, agents: &[&str], number: u32) -> Value {
    let (lon, minute) = (f64::from(number), 5 + 20 * number);
    for (agent, minute) in agents.iter().flat_map(|agent| [(agent, minute), (agent, minute + 5)]) {
        service.agent(agent).post("reports", &report("fire", lon, minute)).expect(202);
    }
    service.tick(minute + 6);
    wait_for("the situation", || service.viewer().list(&format!("situations?bbox={lon},50,{lon},50")).pop())
}

fn manifest(service: &Service) -> Value {
    serde_json::from_slice(&fs::read(service.folder.path("proposal/proposal.json")).unwrap()).unwrap()
}

#[test]
fn verdicts_on_record_lower_a_posting_agent_and_a_rule_and_a_reload_takes_that_up() {
    let folder = Folder::new();
    folder.write("own.rules", RULE);
    let service = Service::start_in(folder, &format!("rules = ['own.rules']\n{DATA_CLOCK}"));
    assert_mentions(&service.folder.refuse(LEARN), &["no expert has"]);

    // What the brigade and the police see is real. What only the two tabloids see is not.
    for number in 0..24 {
        let (agents, decision) = match number % 4 {
            0 => (["brigade", "police"], json!({"decision": "confirm"})),
            2 => (["brigade", "police"], json!({"decision": "relabel", "label": "explosion"})),
            _ => (["tabloid", "other-tabloid"], json!({"decision": "reject"})),
        };
        let situation = blaze(&service, &agents, number);
        decide(&service, &json!({"id": situation["incidents"][0]}), &decision);
    }
    let printed = service.folder.run(LEARN);
    let expected = [
        "no recording of",
        "tabloid: 1 → 0.",
        "explosion.frequency: 0.3 → 0.",
        "Blaze: 1 → 0.",
        "does better",
    ];
    assert_mentions(&printed, &expected);
    assert!(!printed.contains("brigade: 1 →") && !printed.contains("police: 1 →"), "{printed}");
    let shown = manifest(&service);
    assert_eq!((&shown["after"]["other"], &shown["after"]["f1"]), (&json!(0), &json!(1.0)), "{printed}");

    service.folder.run("learn --accept proposal");
    service.admin().send("POST", "reload", "").expect(204);
    for agent in ["tabloid", "other-tabloid"] {
        for minute in [600, 605] {
            service.agent(agent).post("reports", &report("fire", 40.0, minute)).expect(202);
        }
    }
    let situation = blaze(&service, &["brigade", "police"], 31);
    assert!(situation["confidence"].as_f64() < Some(0.7), "{situation}");
    assert_eq!(service.viewer().list("incidents?bbox=40,50,40,50"), [] as [Value; 0]);

    // The old verdicts have been drawn on, and do not lower the same sources again.
    let again = service.folder.run("learn deployment.toml --data data --out again");
    assert!(!again.contains("tabloid: "), "{again}");
}

/// A service that has been sent the wild counts, and whose expert has made this decision about all its incidents but
/// the last but one.
fn after_the_bursts(decision: &Value) -> Service {
    let folder = Folder::new();
    folder.write("counters.csv", COUNTERS);
    let deployment = format!("timezone = 'UTC'\nsensors = ['counters.csv']\n{DATA_CLOCK}{SOURCE}");
    let service = Service::start_in(folder, &deployment);
    service.admin().send("POST", "sources/footfall/observations", counts(14, 20)).expect(202);
    let incidents = wait_for("every burst", || {
        Some(service.viewer().list("incidents?status=ended"))
            .filter(|all| all.len() == bursts(14, 20).count())
    });
    for (_, incident) in incidents.iter().enumerate().filter(|&(newest_first, _)| newest_first != 1) {
        decide(&service, incident, decision);
    }
    service
}

#[test]
fn with_recordings_of_their_time_verdicts_are_scored_by_replay() {
    let mut service = after_the_bursts(&json!({"decision": "reject"}));
    service.stop();
    service.folder.write("footfall.csv", counts(14, 20));
    let stored = fs::read(service.folder.path("data/roundtable.db")).unwrap();

    let printed = service.folder.run(&format!("{LEARN} --counts footfall=footfall.csv"));
    assert_mentions(&printed, &["by replaying", "footfall: 1 → 0.", "does better"]);
    let shown = manifest(&service);
    assert_eq!([&shown["before"]["unjudged"], &shown["after"]["other"]], [&json!(1), &json!(0)], "{printed}");
    assert!(fs::read(service.folder.path("data/roundtable.db")).unwrap() == stored);
}

#[test]
fn without_recordings_relabellings_teach_a_signature_from_the_plots_on_record() {
    let service = after_the_bursts(&json!({"decision": "relabel", "label": "road_closure"}));
    let printed = service.folder.run(LEARN);
    assert_mentions(&printed, &["no recording of `footfall`", "road_closure.counts", "does better"]);
    let proposed = fs::read_to_string(service.folder.path("proposal/proposed.toml")).unwrap();
    let effect = &proposed.parse::<toml::Table>().unwrap()["signatures"]["road_closure"]["counts"][0];
    let [low, high]: [f64; 2] = effect["times"].clone().try_into().unwrap();
    assert!(3.0 < low && low < 6.0 && 6.0 < high && high < 12.0, "{printed}");
}
