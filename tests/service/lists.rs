//! Lists with their filters and pages, and the event stream that goes on from them.

use serde_json::{Value, json};

use crate::client::Client;
use crate::harness::{Service, wait_for};
use crate::scene::{DATA_CLOCK, assert_mentions, at, circle, id, mute};

fn labels(client: &Client, query: &str) -> Vec<String> {
    client
        .list(&format!("incidents?{query}"))
        .iter()
        .map(|it| it["label"].as_str().unwrap().to_owned())
        .collect()
}

/// Follows the `next` links.
fn pages(client: &Client, first: &str) -> Vec<Value> {
    let next = |page: &Value| {
        let link = page["links"].as_array().unwrap().iter().find(|link| link["rel"] == "next")?;
        Some(client.json(link["href"].as_str().unwrap().split_once("/api/v1/").unwrap().1))
    };
    std::iter::successors(Some(client.json(first)), next).collect()
}

#[test]
fn incidents_are_filtered_paged_and_looked_back_on() {
    let service = Service::start(DATA_CLOCK);
    let (viewer, flood) = (service.viewer(), service.incident("flood", 7.0, 5));
    let fire = service.incident("fire", 8.0, 20);
    service.incident("concert", 179.5, 35);
    let decisions = format!("incidents/{}/decisions", id(&fire));
    service.expert().post(&decisions, &json!({"decision": "reject"})).expect(200);

    for (query, expected) in [
        (String::new(), &["concert", "fire", "flood"][..]),
        ("label=disaster".into(), &["fire", "flood"]),
        ("label=natural,gathering".into(), &["concert", "flood"]),
        ("status=withdrawn".into(), &["fire"]),
        ("bbox=6.5,49,7.5,51".into(), &["flood"]),
        ("bbox=179,49,-179,51".into(), &["concert"]),
        (format!("datetime=../{}", at(10)), &["flood"]),
        ("datetime=2025-03-01T13:03:00+01:00".into(), &["flood"]),
        ("datetime=2024-01-01T00:00:00Z/2024-12-31T00:00:00Z".into(), &[]),
        (format!("as_of={}&status=active", at(28)), &["fire", "flood"]),
    ] {
        assert_eq!(labels(&viewer, &query), expected, "{query}");
    }
    let paged = pages(&viewer, "incidents?label=disaster&limit=1");
    assert_eq!(
        paged.iter().map(|page| id(&page["features"][0])).collect::<Vec<_>>(),
        [id(&fire), id(&flood)]
    );
    assert_eq!(viewer.get("incidents").header("content-type"), Some("application/geo+json"));

    let revisions = format!("incidents/{}/revisions", id(&fire));
    let all = viewer.list(&revisions);
    assert_eq!(
        [&all[0]["record"]["change"], &all[all.len() - 1]["record"]["change"]],
        ["withdrawn", "opened"]
    );
    assert_eq!(all[0]["record"]["incident"]["evidence"][0]["series"][0]["observed"], 90.0);
    let one_by_one = pages(&viewer, &format!("{revisions}?limit=1"));
    assert_eq!(one_by_one.iter().map(|page| page["items"][0].clone()).collect::<Vec<_>>(), all);

    for (query, cause) in [
        ("bbox=1,2,3", "`bbox`"),
        ("bbox=1,95,3,96", "latitude"),
        ("datetime=yesterday", "`datetime`"),
        ("label=flod", "did you mean `flood`"),
        ("status=over", "withdrawn"),
        ("limit=0", "`limit`"),
        ("lable=flood", "`lable`"),
    ] {
        assert_mentions(&viewer.get(&format!("incidents?{query}")).problem(400), &[cause]);
    }
}

#[test]
fn a_situation_is_found_by_its_incidents_labels_and_by_its_id() {
    let service = Service::start(DATA_CLOCK);
    let viewer = service.viewer();
    service.incident("flood", 7.0, 5);
    service.incident("congestion", 7.03, 15);
    let situation = wait_for("the situation", || viewer.list("situations?label=natural").pop());
    assert!(viewer.list("situations?label=fire&limit=1").is_empty());
    assert_eq!(
        viewer.json(&format!("situations/{}", id(&situation).replace('/', "%2F")))["id"],
        situation["id"]
    );
    assert!(viewer.list("contexts?status=active").iter().any(|context| context["name"] == "HighWater"));
}

#[test]
fn the_stream_goes_on_from_a_list_and_over_a_restart() {
    let mut service = Service::start(DATA_CLOCK);
    let (viewer, expert) = (service.viewer(), service.expert());
    expert.post("notices", &mute("listed")).expect(201);
    let listed = viewer.json("notices");
    expert.post("notices", &mute("in between")).expect(201);
    let path = format!("stream?after={}", listed["stream"]);
    let mut events = viewer.stream(&path);
    assert_eq!(events.next().unwrap().data["title"], "in between");
    expert.post("notices", &mute("live\n\nevent: forged")).expect(201);
    assert_eq!(events.next().unwrap().data["title"], "live\n\nevent: forged");

    // One that is cut off before its first event knows where it was too.
    let mut fresh = viewer.stream("stream");
    service.kill();
    assert_eq!((events.next(), fresh.next()), (None, None));
    assert_eq!(fresh.last_id, events.last_id);
    service.restart();
    expert.post("notices", &mute("missed")).expect(201);
    let last = events.last_id.unwrap();
    let event = viewer.with("Last-Event-ID", &last.to_string()).stream(&path).next().unwrap();
    assert_eq!((event.id, &*event.kind, &event.data["title"]), (last + 1, "notice", &json!("missed")));

    let mut foreign = viewer.with("Last-Event-ID", "4711").stream("stream");
    let gap = foreign.next().unwrap();
    assert_eq!((&*gap.kind, gap.id), ("gap", event.id));
    expert.post("notices", &mute("after the gap")).expect(201);
    assert_eq!(foreign.until("notice", |notice| notice["title"] == "after the gap").id, gap.id + 1);
}

#[test]
fn a_stream_catches_up_and_shows_each_role_its_own() {
    let service = Service::start(DATA_CLOCK);
    let admin = service.admin();
    // More than are read at a time.
    for number in 0..70 {
        admin.post("citizens", &json!({"pseudonym": format!("c{number}"), "home": circle(7.0)})).expect(201);
    }
    admin.post("notices", &mute("for all")).expect(201);
    let kinds = |client: Client, query: &str, count| {
        client
            .stream(&format!("stream?after=0{query}"))
            .take(count)
            .map(|event| event.kind)
            .collect::<Vec<_>>()
    };
    assert_eq!(kinds(service.admin(), "", 71), [&["citizen"; 70][..], &["notice"]].concat());
    assert_eq!(kinds(service.admin(), "&kind=alarm,notice", 1), ["notice"]);
    assert_eq!(kinds(service.expert(), "", 1), ["notice"]);
    assert_eq!(kinds(service.viewer(), "&heartbeat=true", 2), ["notice", "heartbeat"]);
    assert_mentions(&admin.get("stream?kind=alarms").problem(400), &["`alarms`"]);

    admin.send("DELETE", "citizens/c7", "").expect(204);
    assert_eq!(admin.list("citizens?status=dismissed")[0]["pseudonym"], "c7");
    let audited = pages(&admin, "audit?by=admin&limit=50");
    assert_eq!(
        audited.iter().map(|page| page["items"].as_array().unwrap().len()).collect::<Vec<_>>(),
        [50, 22]
    );
}
