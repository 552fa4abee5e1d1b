//! What people do through the API and the plain pages, and what the public sees of it.

use serde_json::json;

use crate::harness::{Folder, Service, wait_for};
use crate::receiver::Receiver;
use crate::scene::{DATA_CLOCK, assert_mentions, at, circle, id, mute};

const HOSTILE: &str = "<script>alert(1)</script>";

fn with_a_site(rest: &str) -> Service {
    let folder = Folder::new();
    let site = json!({"type": "Feature", "properties": {"name": HOSTILE}, "geometry": {"type": "Point", "coordinates": [7, 50]}});
    folder.write("sites.geojson", site.to_string());
    Service::start_in(folder, &format!("{DATA_CLOCK}[alarms]\nsites = [\"sites.geojson\"]\n{rest}"))
}

#[test]
fn the_public_sees_only_what_was_approved() {
    let service = with_a_site("[http]\npublic_alarms = true");
    let (public, officer) = (service.anonymous(), service.client("expert", "officer"));
    let (alarm, other) = (service.alarm("fire", 7.0, 5), service.alarm("flood", 8.0, 15));
    let path = format!("alarms/{}", id(&alarm));
    let step = |name: &str| {
        officer.send("POST", &format!("{path}/{name}"), "").expect(200).json()["properties"].take()
    };
    assert_eq!(alarm["sites"], json!([HOSTILE]));
    assert_eq!(officer.json("deployment")["sites"]["features"][0]["properties"]["name"], HOSTILE);
    assert!(public.list("alarms").is_empty());
    public.get(&path).problem(404);

    assert_eq!(step("acknowledge")["acknowledged_by"], "officer");
    assert_eq!(step("assign")["assigned_to"], "officer");
    assert_eq!(step("approve")["approved_by"], "officer");
    for route in ["alarms", "alarms.atom", &path, &format!("{path}.xml")] {
        let shown = public.get(route).expect(200).text;
        assert_mentions(&shown, &[id(&alarm)]);
        assert!(!["officer", "alert(1)", id(&other)].iter().any(|secret| shown.contains(secret)), "{shown}");
    }
    assert_eq!(
        ["alarms?label=accident", "alarms?label=flood", "alarms?bbox=0,0,1,1"]
            .map(|it| public.list(it).len()),
        [1, 0, 0]
    );
    assert_eq!(officer.list("alarms?status=open").len(), 2);
    public.get(&format!("alarms?as_of={}", at(10))).problem(401);
    // Each message of the chain stays at its identifier, for those who may read it.
    let first = format!("{path}.0001.xml");
    assert_mentions(&officer.get(&first).expect(200).text, &["<msgType>Alert<", "<scope>Restricted<"]);
    public.get(&first).problem(404);

    // News that nobody has approved does not show, not even through a filter.
    let decisions = format!("incidents/{}/decisions", alarm["incidents"][0].as_str().unwrap());
    officer.post(&decisions, &json!({"decision": "relabel", "label": "explosion"})).expect(200);
    assert_eq!(officer.json(&path)["properties"]["label"], "explosion");
    assert_eq!((public.list("alarms?label=fire").len(), public.list("alarms?label=explosion").len()), (1, 0));
    officer.post(&decisions, &json!({"decision": "reject", "seen": 0})).problem(409);
    officer.post(&format!("{path}/acknowledge"), &json!({"seen": 1})).problem(409);

    assert_eq!(step("all-clear")["status"], "cleared");
    assert_eq!(public.list("alarms")[0]["status"], "cleared");
    let feed = public.get("alarms.atom").text;
    let link = feed.rsplit("/api/v1/").next().unwrap().split('"').next().unwrap();
    assert_mentions(&public.get(link).expect(200).text, &["AllClear", "<scope>Public<"]);
}

#[test]
fn an_escalation_is_passed_on_and_answered_once() {
    let service = Service::start(DATA_CLOCK);
    let (first, second) = (service.client("expert", "first"), service.client("expert", "second"));
    service.tick(5);
    wait_for("time to begin", || first.json("overview")["tables_time"].as_str().map(drop));
    let table =
        first.post("investigations", &json!({"area": circle(7.0), "start": at(0)})).expect(201).json();
    service.tick(10);
    service.tick(20);
    let escalation = wait_for("the escalation", || first.list("escalations?status=open").pop());
    assert_eq!(escalation["incident"]["id"], table["id"]);

    let path = format!("escalations/{}/answer", id(&escalation));
    assert_mentions(&first.post(&path, &json!({"decision": "relabel"})).problem(422), &["`label`"]);
    assert_eq!(
        first.post(&path, &json!({"decision": "pass"})).expect(200).json()["passed_by"],
        json!(["first"])
    );
    let answer = json!({"decision": "relabel", "label": "fire", "note": "seen on camera"});
    assert_eq!(second.post(&path, &answer).expect(200).json()["status"], "answered");
    first.post(&path, &json!({"decision": "reject"})).problem(409);
    assert_eq!(first.json(&format!("incidents/{}", id(&table)))["properties"]["label"], "fire");
    assert_eq!(first.list("audit?by=second")[0]["detail"]["note"], "seen on camera");

    let mut misspelt = mute("works");
    misspelt["lable"] = json!("fire");
    assert_mentions(&first.post("notices", &misspelt).problem(422), &["`lable`"]);
    let notice = first.post("notices", &mute("works")).expect(201).json();
    first.send("DELETE", &format!("notices/{}", id(&notice)), "").expect(204);
    assert_eq!(first.list("notices?status=lifted")[0]["lifted"]["by"], "first");
}

#[test]
fn a_shift_can_be_worked_on_the_plain_pages() {
    let service = with_a_site("");
    service.add_user("officer", "expert");
    service.alarm("fire", 7.0, 5);
    service.doubt("flood", 8.0, 20);
    wait_for("the escalation", || service.viewer().list("escalations?status=open").pop());
    assert!(!service.anonymous().get("/").expect(200).text.contains("Fire"));
    assert!(!service.viewer().get("/plain").text.contains("Acknowledge"));

    let refused = service.anonymous().send("POST", "/plain/login", "name=officer&password=wrong").expect(401);
    assert_mentions(&refused.text, &["password is wrong", "<form"]);
    let login = service
        .anonymous()
        .send("POST", "/plain/login", "name=officer&password=correct+horse+battery")
        .expect(303);
    let cookie = crate::scene::cookie(login.header("set-cookie").unwrap());
    let browser = service.anonymous().with("Cookie", cookie).with("Sec-Fetch-Site", "same-origin");
    let page = browser.get("/plain").expect(200).text;
    assert_mentions(&page, &["Fire", "Not acknowledged", "&lt;script&gt;", "north: supports"]);
    assert!(!page.contains("<script"));

    let after = |start: &str| page.split_once(start).unwrap().1.split('"').next().unwrap();
    let acknowledge = format!("step=acknowledge&seen={}", after(r#"name="seen" value=""#));
    browser.send("POST", &format!("/plain/alarms/{}", after("/plain/alarms/")), acknowledge).expect(303);
    let escalation = format!("/plain/escalations/{}", after("/plain/escalations/"));
    browser.send("POST", &escalation, "decision=confirm").expect(303);
    assert_mentions(
        &browser.send("POST", &escalation, "decision=reject").expect(409).text,
        &["Back to the report"],
    );
    assert_mentions(&browser.get("/plain").text, &["Acknowledged by officer", "officer decided: confirm"]);
    browser.send("POST", "/plain/logout", "").expect(303);
    browser.get("session").problem(401);
}

#[test]
fn a_citizen_answers_once_by_a_link_that_expires() {
    let (folder, gateway) = (Folder::new(), Receiver::start());
    let webhook = gateway.webhook(&folder, "sms") + "\nkinds = [\"question\"]";
    let service = Service::start_in(folder, &format!("{DATA_CLOCK}{webhook}"));
    for pseudonym in ["heron", "otter"] {
        service.admin().post("citizens", &json!({"pseudonym": pseudonym, "home": circle(7.0)})).expect(201);
    }
    service.doubt("congestion", 7.0, 5);
    let [link, late] = [0, 1].map(|number| {
        let link = gateway.until_called(2)[number].json()["link"].as_str().unwrap().to_owned();
        link.strip_prefix(&format!("http://{}", service.address)).unwrap().to_owned()
    });

    let phone = service.anonymous();
    let page = phone.get(&link).expect(200);
    assert_eq!(page.header("referrer-policy"), Some("no-referrer"));
    assert_mentions(&page.text, &["congestion", "50.0000°", "Yes, I see it"]);
    phone.send("POST", &link, "reply=perhaps").expect(422);
    for _ in 0..2 {
        assert_mentions(&phone.send("POST", &link, "reply=yes").expect(200).text, &["Thank you"]);
    }
    assert_mentions(&phone.send("POST", &link, "reply=no").expect(409).text, &["already answered"]);
    assert_eq!(
        service.admin().list("citizens").iter().map(|it| it["answers"].as_u64().unwrap()).sum::<u64>(),
        1
    );

    let forged = format!("{}{}", &link[..24], &late[24..]);
    assert_mentions(&phone.get(&forged).expect(404).text, &["not valid"]);
    service.tick(60);
    assert_mentions(&phone.send("POST", &late, "reply=yes").expect(410).text, &["closed"]);
    let mut statuses = std::iter::repeat_with(|| phone.get(&link).status).take(500);
    assert!(statuses.any(|status| status == 429));
    wait_for("the page to close", || (phone.get(&late).status == 410).then_some(()));
    assert!(!service.log().contains(&link[3..]));
}
