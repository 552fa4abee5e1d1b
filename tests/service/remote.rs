//! Remote agents against the real service.

use std::collections::BTreeSet;
use std::process::Command;

use roundtable_ontology::{Area, Span, Timestamp};
use serde_json::{Value, json};

use crate::harness::{Folder, Service, wait_for};
use crate::provider::{Network, Provider, Proxy};

/// No deadline expires, so that nothing depends on how quick the machine is.
const DRILL: &str = "[service]\nclock = 'data'\ndeadline = '1h'\nabsence = '1h'\n";
const TALK: &str = "[[source]]\nname = 'talk'\nkind = 'posts'\n";
const BUSES: &str = "[[source]]\nname = 'buses'\nkind = 'transit'\nfiles = ['buses.csv']\n";

fn at(minute: i64) -> String {
    ("2025-03-07T10:00:00Z".parse::<Timestamp>().unwrap() + Span::minutes(minute)).to_string()
}

/// Posts about a fire in three cells from `west` on: so many authors in each cell and minute. All that must not
/// leave has `secret` in it.
fn fire(minutes: std::ops::Range<i64>, authors: usize, west: f64) -> String {
    let post = |minute, number: usize| {
        let (lon, text) = (west + (number % 3) as f64 * 0.0072, "fire! #secretterm");
        let [id, author] = ["id", "author"].map(|what| format!("secret-{what}-{minute}-{number}-{west}"));
        let post =
            json!({"time": at(minute), "id": id, "author": author, "text": text, "lat": 50.94, "lon": lon});
        format!("{post}\n")
    };
    minutes.flat_map(|minute| (0..3 * authors).map(move |number| post(minute, number))).collect()
}

/// Eight buses that go to and fro past the fire for two hours of each of these days, and crawl from minute 0 on.
fn buses(days: std::ops::Range<i64>) -> String {
    let (mut csv, mut done) =
        ("time,vehicle,line,lat,lon\n".to_owned(), [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5]);
    for minute in days.flat_map(|day| day * 1440 - 90..day * 1440 + 30) {
        for (bus, km) in done.iter_mut().enumerate() {
            *km +=
                if minute < 0 { 0.25 } else { 0.05 } * (1.0 + 0.3 * (minute as f64 * 1.7 + bus as f64).sin());
            let lon = 6.946 + (*km % 4.0 - 2.0_f64).abs() / 70.0;
            csv += &format!("{},secret-bus-{bus},secret-line,50.94,{lon:.6}\n", at(minute));
        }
    }
    csv
}

fn reports(messages: &[Value]) -> impl Iterator<Item = &Value> {
    messages.iter().filter(|message| message["type"] == "report").map(|message| &message["report"])
}

fn has_come_to(messages: &[Value], minute: i64) -> bool {
    messages.iter().any(|message| message["watermark"] == at(minute))
}

#[track_caller]
fn incident(service: &Service, is_there: impl Fn(&Value) -> bool) -> Value {
    wait_for("the incident", || service.viewer().list("incidents").into_iter().find(&is_there))
}

#[test]
fn the_python_agent_raises_an_incident_and_answers_its_table() {
    let service = Service::start("round = '1s'");
    let proxy = Proxy::to(&service);
    let mut python = Command::new("python3");
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/agent.py")).arg(format!("ws://{}", proxy.address));
    python.env("ROUNDTABLE_TOKEN", service.token("agent", "smoke"));
    let agent = service.folder.spawn("python", python);

    let fire = incident(&service, |_| true);
    assert_eq!((&fire["label"], &fire["sources"]), (&json!("fire"), &json!(["smoke"])));
    let frames = proxy.overheard().into_iter().filter_map(|frame| serde_json::from_str(&frame).ok());
    let frames: Vec<Value> = frames.collect();
    let answers = reports(&frames).filter(|report| report["table"] == fire["id"]);
    let asked: BTreeSet<_> = answers.map(|report| report["sensor"].as_str().unwrap()).collect();
    assert_eq!((asked, agent.log().as_str()), (["depot", "school", "store"].into(), ""));
}

#[test]
fn an_agent_that_is_cut_off_and_killed_mid_incident_catches_up_and_repeats_nothing() {
    let service = Service::start(&format!("{DRILL}expect = ['talk']"));
    let proxy = Proxy::to(&service);
    let remote = format!("url = 'ws://{}'", proxy.address);
    let mut provider = Provider::dial(Folder::new(), &service, &remote, &format!("{DRILL}{TALK}"));
    provider.push("talk", &fire(0..3, 4, 6.96), Some(&at(3)));
    let before = incident(&service, |_| true);
    wait_for("the agent to have told all", || has_come_to(&proxy.messages(), 3).then_some(()));

    // One minute's anomalies are sent and lost; the next are raised with no connection, before and after a crash.
    proxy.set(Network::Lossy);
    provider.push("talk", &fire(3..4, 4, 6.96), Some(&at(4)));
    wait_for("the anomalies that are lost", || has_come_to(&provider.sent("talk"), 4).then_some(()));
    proxy.set(Network::Down);
    wait_for("the agent to notice", || provider.process.log().contains("not connected").then_some(()));
    provider.push("talk", &fire(4..7, 4, 6.96), Some(&at(7)));
    provider.process.kill();
    provider.restart();
    provider.push("talk", &fire(7..10, 4, 6.96), Some(&at(11)));
    proxy.set(Network::Up);

    wait_for("the agent to catch up", || has_come_to(&proxy.messages(), 11).then_some(()));
    let messages = proxy.messages();
    let numbered = messages.iter().filter(|message| message["seq"].is_u64());
    let anomalies: Vec<_> =
        numbered.map(|it| (it["seq"].clone(), it["report"]["generated_at"].clone())).collect();
    assert_eq!(anomalies, (0..30).map(|n| (json!(n + 1), json!(at(n / 3 + 1)))).collect::<Vec<_>>());
    provider.push("talk", "", Some(&at(600)));
    let after = incident(&service, |incident| incident["status"] == "ended");
    assert_eq!(after["id"], before["id"]);
    let path = format!("incidents/{}/revisions?limit=1", before["id"].as_str().unwrap());
    let whole = service.viewer().get(&path).expect(200).text;
    assert!(whole.contains("\"observed\":40"), "all of a cell's authors are in the evidence: {whole}");
    assert_eq!(service.viewer().list("incidents").len(), 1);
    provider.process.stop();
}

/// Runs a fire, a jam and a few posts elsewhere through two agents, and returns them with what they sent.
fn overhear(limits: &str) -> (Provider, Proxy) {
    let service = Service::start(&format!("{DRILL}expect = ['talk', 'buses']"));
    let (proxy, folder) = (Proxy::to(&service), Folder::new());
    folder.write("buses.csv", buses(-4..0));
    let remote = format!("url = 'ws://{}'\n{limits}", proxy.address);
    let mut provider = Provider::dial(folder, &service, &remote, &format!("{DRILL}{TALK}{BUSES}"));
    provider.push("talk", &(fire(5..8, 3, 6.96) + &fire(17..18, 3, 7.2)), Some(&at(20)));
    provider.push("buses", &buses(0..1), None);
    wait_for("the last round", || {
        ["talk", "buses"].iter().all(|it| has_come_to(&provider.sent(it), 20)).then_some(())
    });
    incident(&service, |incident| incident["sources"].as_array().unwrap().contains(&json!("talk")));
    provider.process.stop();
    (provider, proxy)
}

#[test]
fn an_agent_that_is_stopped_hangs_up_in_good_order() {
    let service = Service::start("");
    let mut provider = Provider::start(Folder::new(), &service, TALK);
    wait_for("the agent", || service.log().contains("agent connected").then_some(()));
    provider.process.stop();
    wait_for("its leaving", || service.log().contains("agent disconnected").then_some(()));
    assert!(!service.log().contains("cut off"), "{}", service.log());
}

#[test]
fn its_traffic_holds_no_raw_record_and_all_of_it_is_in_the_providers_log() {
    let (provider, proxy) = overhear("");
    let messages = proxy.messages();
    for unit in ["authors", "km/h"] {
        let is_answer = reports(&messages)
            .filter(|report| report["unit"] == unit)
            .map(|report| report["table"].is_string());
        assert_eq!(is_answer.collect::<BTreeSet<_>>(), [false, true].into(), "{unit}");
    }
    assert!(reports(&messages).any(|report| report["witnesses"] == 3));
    assert_eq!(proxy.overheard().into_iter().find(|text| text.to_lowercase().contains("secret")), None);

    let logged = [provider.sent("talk"), provider.sent("buses")].concat();
    assert_eq!(messages.iter().find(|message| !logged.contains(message)), None);
    let token = std::fs::read_to_string(provider.folder.path("talk.token")).unwrap();
    assert!(!provider.process.log().contains(&token) && !provider.process.log().contains("secret"));
}

#[test]
fn no_smaller_area_or_count_leaves_than_the_provider_allows() {
    let (provider, proxy) = overhear("min_area_m = 2000\nmin_count = 5");
    let messages = proxy.messages();
    let coverage = messages.iter().filter_map(|message| message["coverage"].as_array()).flatten();
    for area in reports(&messages).map(|report| &report["area"]).chain(coverage) {
        let area: Area = serde_json::from_value(area.clone()).unwrap();
        assert!(area.area_km2() >= 4.0 && area.centre().lon() < 7.1, "the few posts elsewhere are withheld");
    }
    for report in reports(&messages) {
        let witnesses = report["witnesses"].as_u64().unwrap();
        assert!(witnesses >= 5 || (witnesses == 0 && report["unit"] == "km/h"), "{report}");
        // A cell's own name is its row and column.
        assert!(
            !report["id"].as_str().unwrap().contains(':')
                && !report["sensor"].as_str().unwrap().contains(':')
        );
    }
    assert!(provider.process.log().contains("withheld"));
}

#[test]
fn it_dials_by_tls_and_says_what_is_wrong_with_a_certificate_or_a_token() {
    let [ours, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    let folder = Folder::new();
    folder.write("certificate.pem", ours.cert.pem());
    folder.write("key.pem", ours.signing_key.serialize_pem());
    let service =
        Service::start_in(folder, "[http]\ntls_certificate = 'certificate.pem'\ntls_key = 'key.pem'");
    let folder = Folder::new();
    folder.write("ca.pem", other.cert.pem());
    let mut provider =
        Provider::dial(folder, &service, &format!("url = 'wss://{}'\nca = 'ca.pem'", service.address), TALK);
    let logs =
        |provider: &Provider, text| wait_for(text, || provider.process.log().contains(text).then_some(()));
    logs(&provider, "name that in `ca`");

    provider.process.stop();
    provider.folder.write("ca.pem", ours.cert.pem());
    provider.folder.write("talk.token", "wrong");
    provider.restart();
    logs(&provider, "401 Unauthorized");
    provider.folder.write("talk.token", service.token("agent", "talk"));
    logs(&provider, "connected agent=\"talk\"");
}

#[test]
fn its_listener_takes_records_only_from_whom_it_should() {
    let service = Service::start("");
    let mut provider =
        Provider::start(Folder::new(), &service, &format!("[http]\nmax_upload_kilobytes = 1\n{TALK}"));
    let (route, post) = ("sources/talk/observations", fire(0..1, 1, 6.96));
    assert_eq!(provider.client().send("POST", route, &post).expect(202).json()["accepted"], 3);
    provider.client().with("Origin", "https://example.org").send("POST", route, &post).problem(403);
    provider.client().send("POST", route, post.repeat(10)).problem(413);
    provider.client().send("POST", route, "<html>").problem(422);
    provider.client().send("POST", "sources/other/observations", &post).problem(404);
    assert!(provider.folder.refuse("agent agent.toml --data data").contains("another agent is running"));

    provider.process.stop();
    let settings = std::fs::read_to_string(provider.folder.path("agent.toml")).unwrap();
    provider.folder.write("agent.toml", settings + "listen_token = { file = 'push.token' }");
    provider.folder.write("push.token", "let me in");
    provider.restart();
    provider.client().bearing("let me").send("POST", route, &post).problem(401);
    provider.client().bearing("let me in").send("POST", route, &post).expect(202);
}

#[test]
fn unsafe_or_incomplete_settings_are_refused_before_anything_starts() {
    let folder = Folder::new();
    folder.write("token", "a token");
    let (url, token) = ("[remote]\nurl = 'ws://127.0.0.1:1'\n", "token = { file = 'token' }\n");
    for (settings, cause) in [
        (TALK.to_owned(), "needs a [remote] section"),
        (url.to_owned(), "no [[source]]"),
        (format!("{url}{TALK}"), "`talk` has no token"),
        (format!("{url}{TALK}token = 'a token'"), "a secret does not belong in this file"),
        (format!("{url}{TALK}{token}{}{token}", TALK.replace("talk", "chat")), "the same token"),
        ("[remote]\nurl = 'ws://service.invalid'".to_owned(), "wss:// for another machine"),
        (format!("{url}listen = '0.0.0.0:0'"), "`listen_token`"),
    ] {
        folder.write("agent.toml", settings);
        let refusal = folder.refuse("agent agent.toml");
        assert!(refusal.contains(cause) && !refusal.contains("a token"), "{refusal}");
    }
    assert!(!folder.path("agent-data").exists());
}
