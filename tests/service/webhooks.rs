//! Signed messages from the outbox, and the heartbeat.

use std::net::TcpListener;

use roundtable_ontology::Span;
use roundtable_runtime::wall_clock;
use serde_json::{Value, json};

use crate::client::Client;
use crate::harness::{Folder, Service, wait_for};
use crate::receiver::{PATH, Receiver, SECRET};
use crate::scene::{DATA_CLOCK, report};

/// Under the wall clock a round may close between any two calls. It puts an open investigation to the experts, and
/// lets a rule give an alarm a new headline. A test that counts messages must hear of neither.
const NO_RULES: &str = "default_rules = false\n";

fn alarms_to(receiver: &Receiver, folder: &Folder, name: &str) -> String {
    receiver.webhook(folder, name) + "kinds = ['alarm']\n"
}

/// Half a kilometre around a point on the 50th parallel.
fn around(lon: f64) -> Value {
    json!({"type": "Point", "coordinates": [lon, 50.0], "radius_m": 500})
}

/// Opens a table, and returns its id.
fn investigate(expert: &Client, lon: f64) -> String {
    expert.post("investigations", &json!({"area": around(lon)})).expect(201).json()["id"]
        .as_str()
        .unwrap()
        .into()
}

/// Raises an alarm by an expert's word, and returns its incident's id.
fn raise(expert: &Client, label: &str, lon: f64) -> String {
    let id = investigate(expert, lon);
    relabel(expert, &id, label, 0);
    id
}

fn relabel(expert: &Client, id: &str, label: &str, seen: u32) {
    let decision = json!({"decision": "relabel", "label": label, "seen": seen});
    expert.post(&format!("incidents/{id}/decisions"), &decision).expect(200);
}

fn handle(expert: &Client, id: &str, step: &str) {
    expert.post(&format!("alarms/alarm-{id}/{step}"), &json!({})).expect(200);
}

/// Each message as its type and its alarm's label.
fn told(receiver: &Receiver) -> Vec<String> {
    let tell = |it: &Value| {
        [&it["type"], &it["data"]["properties"]["label"]].map(|it| it.as_str().unwrap()).join(" ")
    };
    receiver.messages().iter().map(tell).collect()
}

/// Waits for the status of the first webhook to be as wanted.
#[track_caller]
fn status(service: &Service, wanted: impl Fn(&Value) -> bool) -> Value {
    let admin = service.admin();
    wait_for("a webhook's status", || Some(admin.list("webhooks").remove(0)).filter(&wanted))
}

fn reload(service: &Service, deployment: &str) {
    service.folder.write("deployment.toml", deployment);
    let answer = service.admin().post("reload", &json!({}));
    assert!(answer.status < 300, "{}", answer.text);
}

#[test]
fn each_receiver_gets_what_it_selects_and_then_its_end_while_another_is_down() {
    let folder = Folder::new();
    let [all, pager, grave, east, public, down] = [(); 6].map(|()| Receiver::start());
    down.answer(&["503 Service Unavailable"]);
    let deployment = [
        format!("{NO_RULES}[http]\npublic_url = 'https://town.example'"),
        alarms_to(&down, &folder, "down"),
        alarms_to(&all, &folder, "all"),
        alarms_to(&pager, &folder, "pager") + "only_paging = true",
        alarms_to(&grave, &folder, "grave") + "min_severity = 'severe'\nlabels = ['accident']",
        alarms_to(&east, &folder, "east")
            + "area = { type = 'Point', coordinates = [8, 50], radius_m = 2000 }",
        alarms_to(&public, &folder, "public") + "only_approved = true",
    ];
    let service = Service::start_in(folder, &deployment.concat());
    let expert = service.client("expert", "night-shift");
    let (crowd, fire) = (raise(&expert, "football", 8.0), raise(&expert, "fire", 7.0));
    handle(&expert, &fire, "approve");
    relabel(&expert, &fire, "congestion", 1);
    handle(&expert, &fire, "all-clear");
    handle(&expert, &crowd, "close");

    all.until_called(6);
    let of_fire =
        ["alarm.raised fire", "alarm.handled fire", "alarm.updated congestion", "alarm.ended congestion"];
    let of_crowd = ["alarm.raised football", "alarm.ended football"];
    assert_eq!(told(&all), [&of_crowd[..1], &of_fire, &of_crowd[1..]].concat());
    [&pager, &grave, &east, &public].iter().for_each(|receiver| drop(receiver.until("alarm.ended")));
    assert_eq!(told(&pager), ["alarm.raised fire", "alarm.ended congestion"]);
    assert_eq!(
        (told(&grave), told(&east)),
        (of_fire.map(String::from).into(), of_crowd.map(String::from).into())
    );
    assert_eq!(told(&public), ["alarm.raised fire", "alarm.ended fire"]);
    assert!(public.calls().iter().all(|call| !call.body.contains("night-shift")));
    assert!(public.until("alarm.ended")["cap"].as_str().unwrap().contains("<responseType>AllClear<"));

    let page = pager.until("alarm.raised");
    assert_eq!(page["link"], format!("https://town.example/#/alarms/alarm-{fire}"));
    assert_eq!([&page["exercise"], &page["data"]["page"]], [false, true]);
    assert!(!down.until_called(1).iter().any(|call| call.accepted));
}

#[test]
fn a_message_keeps_its_id_and_its_turn_through_refusals_and_a_crash() {
    let (folder, receiver, elsewhere) = (Folder::new(), Receiver::start(), Receiver::start());
    let redirect = format!("307 Temporary Redirect\r\nLocation: {}", elsewhere.url());
    receiver.answer(&["200 OK", &redirect, "429 Too Many Requests\r\nRetry-After: 3000"]);
    let deployment = alarms_to(&receiver, &folder, "pager");
    let mut service = Service::start_in(folder, &deployment);
    let expert = service.expert();
    let fire = raise(&expert, "fire", 7.0);
    handle(&expert, &fire, "acknowledge");
    handle(&expert, &fire, "all-clear");
    let stuck = status(&service, |it| it["failed_attempts"] == 2);
    assert_eq!(stuck["last_error"], "it answered with status 429");
    assert!(stuck["backlog"].as_u64().unwrap() >= 2 && !stuck.to_string().contains(PATH));

    service.kill();
    receiver.answer(&["204 No Content"]);
    service.restart();
    receiver.until("alarm.ended");
    let calls = receiver.calls();
    assert_eq!(calls.iter().map(|call| call.accepted).collect::<Vec<_>>(), [true, false, false, true, true]);
    assert!(calls[1..4].iter().all(|call| call.id() == calls[1].id() && call.json() == calls[1].json()));
    assert_eq!(receiver.types(), ["alarm.raised", "alarm.handled", "alarm.ended"]);
    assert!(elsewhere.calls().is_empty());
    let log = service.log();
    assert!(log.contains("tried again") && !log.contains(PATH) && !log.contains(&SECRET[6..]), "{log}");
}

#[test]
fn a_webhook_that_is_gone_gets_nothing_more_and_a_new_one_starts_at_the_present() {
    let (folder, [gone, moved, added]) = (Folder::new(), [(); 3].map(|()| Receiver::start()));
    gone.answer(&["410 Gone"]);
    let deployment = alarms_to(&gone, &folder, "pager");
    let mut service = Service::start_in(folder, &deployment);
    raise(&service.expert(), "fire", 7.0);
    status(&service, |it| it["disabled"] == true && it["given_up"] == 1);
    service.stop();
    service.restart();
    raise(&service.expert(), "flood", 8.0);

    reload(
        &service,
        &(alarms_to(&moved, &service.folder, "pager") + &alarms_to(&added, &service.folder, "second")),
    );
    status(&service, |it| it["disabled"] == false);
    raise(&service.expert(), "storm", 9.0);
    for receiver in [&moved, &added] {
        assert_eq!(receiver.until("alarm.raised")["data"]["properties"]["label"], "storm");
    }
    assert_eq!(gone.calls().len(), 1);
}

#[test]
fn a_message_that_is_given_up_is_counted_and_the_next_has_its_turn() {
    let (folder, receiver) = (Folder::new(), Receiver::start());
    receiver.answer(&["500 Internal Server Error", "200 OK"]);
    let deployment = alarms_to(&receiver, &folder, "pager") + "give_up_after = '0s'";
    let service = Service::start_in(folder, &deployment);
    handle(&service.expert(), &raise(&service.expert(), "fire", 7.0), "close");
    let status = status(&service, |it| it["delivered"] == 1);
    assert_eq!((&status["given_up"], &status["last_error"]), (&json!(1), &Value::Null));
    assert_eq!(receiver.types(), ["alarm.ended"]);
    assert!(service.log().contains("gave up"));
}

#[test]
fn a_receiver_that_never_answers_is_timed_out_and_its_successor_gets_the_message() {
    let (folder, receiver) = (Folder::new(), Receiver::start());
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let deployment = alarms_to(&receiver, &folder, "pager");
    let silent = deployment.replace(&receiver.url(), &format!("http://{}", mute.local_addr().unwrap()));
    let service = Service::start_in(folder, &(silent + "timeout = '1s'"));
    raise(&service.expert(), "fire", 7.0);
    let stuck = status(&service, |it| it["failed_attempts"] != 0);
    assert!(stuck["last_error"].as_str().unwrap().contains("timed out"), "{stuck}");
    reload(&service, &deployment);
    receiver.until("alarm.raised");
}

#[test]
fn a_webhook_that_a_reload_makes_public_gets_nothing_restricted_that_was_under_way() {
    let (folder, [staff, public]) = (Folder::new(), [(); 2].map(|()| Receiver::start()));
    let brisk = "round = '1s'\n[service]\nlateness = '0s'\n";
    let deployment = brisk.to_owned() + &staff.webhook(&folder, "hook");
    let service = Service::start_in(folder, &deployment);
    let expert = service.expert();
    let table = investigate(&expert, 9.0);
    staff.until("escalation.opened");
    staff.answer(&["503 Service Unavailable"]);
    let fire = raise(&expert, "fire", 7.0);
    status(&service, |it| it["failed_attempts"] != 0);

    reload(&service, &format!("{brisk}{}only_approved = true", public.webhook(&service.folder, "hook")));
    expert.post(&format!("incidents/{table}/decisions"), &json!({"decision": "reject"})).expect(200);
    handle(&expert, &fire, "approve");
    handle(&expert, &fire, "all-clear");
    public.until("alarm.ended");
    assert_eq!(public.types(), ["alarm.raised", "alarm.ended"]);
    assert!(public.messages().iter().all(|message| message["cap"].is_string()));
}

#[test]
fn a_citizen_gets_a_link_that_works_and_an_expert_is_called_once() {
    let (folder, [experts, citizens]) = (Folder::new(), [(); 2].map(|()| Receiver::start()));
    let deployment = [
        "round = '1s'\n[service]\nlateness = '0s'\n[alarms]\nexercise = true\n".to_owned(),
        "[[undecided]]\nexit = 'citizens'\notherwise = 'expert'\nafter = '0s'".to_owned(),
        experts.webhook(&folder, "experts") + "kinds = ['escalation']",
        citizens.webhook(&folder, "citizens") + "kinds = ['question']",
    ];
    let service = Service::start_in(folder, &deployment.concat());
    service.admin().post("citizens", &json!({"pseudonym": "c-17", "home": around(7.0)})).expect(201);
    let expert = service.expert();
    let table = investigate(&expert, 9.0);
    let escalation = experts.until("escalation.opened");
    let id = escalation["data"]["id"].as_str().unwrap();
    assert_eq!(
        (&escalation["data"]["incident"]["id"], &escalation["exercise"]),
        (&json!(table), &json!(true))
    );
    assert!(escalation["link"].as_str().unwrap().ends_with(&format!("/#/escalations/{id}")));
    expert.post(&format!("escalations/{id}/answer"), &json!({"decision": "pass"})).expect(200);
    expert.post(&format!("escalations/{id}/answer"), &json!({"decision": "reject"})).expect(200);
    experts.until("escalation.answered");
    assert_eq!(experts.types(), ["escalation.opened", "escalation.answered"]);
    assert_eq!(expert.stream("stream?after=0&kind=escalation").next().unwrap().data["exercise"], true);

    let now = wall_clock();
    let report = json!({
        "id": "smoke", "generated_at": now, "interval": {"start": now - Span::minutes(5), "end": now},
        "area": around(7.0), "log_likelihoods": {"fire": 5.0},
    });
    service.agent("lookout").post("reports", &report).expect(202);
    let question = citizens.until("question.asked");
    assert_eq!(question["data"]["citizen"], "c-17");
    let link = question["link"].as_str().unwrap().strip_prefix(&format!("http://{}", service.address));
    service.anonymous().get(link.unwrap()).expect(200);
}

#[test]
fn a_missing_secret_stops_a_start_and_a_reload() {
    let (folder, receiver) = (Folder::new(), Receiver::start());
    let deployment = receiver.webhook(&folder, "pager");
    folder.write("faulty.toml", deployment.replace("webhook.secret", "absent.secret"));
    let refusal = folder.refuse("serve faulty.toml --data data --listen 127.0.0.1:0");
    assert!(refusal.contains("the webhook `pager`") && refusal.contains("absent.secret"), "{refusal}");

    let service = Service::start_in(folder, &deployment);
    service.folder.write("webhook.secret", "a weak word");
    let refusal = service.admin().post("reload", &json!({})).problem(422);
    assert!(refusal.contains("whsec_") && !refusal.contains("weak"), "{refusal}");
    raise(&service.expert(), "fire", 7.0);
    receiver.until("alarm.raised");
}

#[test]
fn the_heartbeat_goes_on_after_a_refusal() {
    let (folder, monitor) = (Folder::new(), Receiver::start());
    monitor.answer(&["500 Internal Server Error", "200 OK"]);
    folder.write("monitor", monitor.url());
    let service = Service::start_in(folder, "[heartbeat]\nurl = { file = 'monitor' }\nevery = '1s'");
    assert!(monitor.until_called(3).iter().all(|call| call.request == format!("GET {PATH}")));
    let log = service.log();
    assert!(log.contains("does not get through") && !log.contains(PATH), "{log}");
}

#[test]
fn the_heartbeat_is_silent_while_the_service_is_not_ready() {
    let (folder, [monitor, clock]) = (Folder::new(), [(); 2].map(|()| Receiver::start()));
    let deployment = |monitor: &Receiver, megabytes: u32| {
        format!(
            "[heartbeat]\nurl = '{}'\nevery = '1s'\n{DATA_CLOCK}max_megabytes = {megabytes}",
            monitor.url()
        )
    };
    let service = Service::start_in(folder, &deployment(&monitor, 2));
    let _sound = Service::start(&deployment(&clock, 100));
    monitor.until_called(1);
    let (agent, viewer) = (service.agent("north"), service.viewer());
    let aside = |number: u32| {
        let mut report = report("fire", f64::from(number).sin(), 5);
        report["table"] = json!("none");
        report
    };
    let batch = |batch: u32| (batch * 500..(batch + 1) * 500).map(aside).collect();
    (0..10_000).find(|&number| agent.post("reports", &batch(number)).status == 503).unwrap();
    wait_for("it to be unready", || (viewer.get("/readyz").status == 503).then_some(()));

    // A sound service's beats measure the time, and the first two leave room for a call that was under way.
    clock.until_called(clock.calls().len() + 2);
    let calls = monitor.calls().len();
    clock.until_called(clock.calls().len() + 3);
    assert_eq!(monitor.calls().len(), calls);
}
