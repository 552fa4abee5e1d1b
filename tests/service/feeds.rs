//! Feeds in the running service, at a provider's site, and under `check --connect`.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use roundtable_ontology::{Span, Timestamp};
use roundtable_runtime::wall_clock;
use serde_json::{Value, json};

use self::server::{Reply, Server, Socket};
use crate::harness::{Folder, Service, wait_for};
use crate::provider::Provider;

#[expect(dead_code, reason = "the connectors' own tests use the rest")]
#[path = "../../connectors/tests/sources/support/server.rs"]
mod server;

const KEY: &str = "k3y-0123456789-abcdef";

/// The source's health, once it is as wanted.
#[track_caller]
fn source(service: &Service, wanted: impl Fn(&Value) -> bool) -> Value {
    let viewer = service.viewer();
    wait_for("the source's health", || Some(viewer.json("overview")["sources"][0].take()).filter(&wanted))
}

fn polling(kind: &str, url: &str) -> String {
    format!(
        "[[source]]\nname = 'city'\nkind = '{kind}'\n[[source.feed]]\ntype = 'poll'\nurl = '{url}'\n\
         every = '50ms'\nmin_pause = '5ms'\ntimeout = '1s'\n"
    )
}

/// A SIRI-VM delivery in which each of two buses has this time.
fn buses(time: Timestamp) -> Reply {
    let bus = |name| {
        format!(
            "<VehicleActivity><RecordedAtTime>{time}</RecordedAtTime><MonitoredVehicleJourney><VehicleLocation>\
             <Longitude>6.96</Longitude><Latitude>50.94</Latitude></VehicleLocation><VehicleRef>{name}</VehicleRef>\
             </MonitoredVehicleJourney></VehicleActivity>"
        )
    };
    Reply::ok(format!(
        "<Siri xmlns='http://www.siri.org.uk/siri'><ServiceDelivery><ResponseTimestamp>{}</ResponseTimestamp>\
         <VehicleMonitoringDelivery>{}{}</VehicleMonitoringDelivery></ServiceDelivery></Siri>",
        wall_clock(),
        bus("a"),
        bus("b")
    ))
}

#[test]
fn each_polled_position_counts_once_through_faults_a_crash_and_a_reload() {
    let (start, step) = (wall_clock() - Span::minutes(3), Arc::new(AtomicI64::new(0)));
    let published = Arc::clone(&step);
    let server = Server::start(move |_| buses(start + Span::seconds(30 * published.load(Ordering::SeqCst))));
    server.queue(Reply::faults());
    let mut service = Service::start(&polling("transit", &server.url("/vm")));
    let repeats = |source: &Value| source["feeds"][0]["repeats"].as_u64() >= Some(4);
    let first = source(&service, repeats);
    assert_eq!((&first["records"], &first["feeds"][0]["records"]), (&json!(2), &json!(2)));
    assert!(first["feeds"][0]["failures"].as_u64() >= Some(5));

    service.kill();
    service.restart();
    let second = source(&service, repeats);
    assert_eq!((&second["records"], &second["feeds"][0]["records"]), (&json!(2), &json!(0)));
    step.store(1, Ordering::SeqCst);
    assert_eq!(source(&service, |source| source["records"] == 4)["set_aside"], 0);
    let metrics = service.viewer().get("/metrics").expect(200).text;
    assert!(metrics.contains(r#"roundtable_feed_records_total{source="city",feed="poll"}"#), "{metrics}");

    let watching = "[[source]]\nname = 'city'\nkind = 'transit'\n[[source.feed]]\ntype = 'folder'\npath = 'in'\n\
                    every = '50ms'\nsettle = '50ms'";
    let rows = format!("time,vehicle,lat,lon\n{start},a,50.94,6.96\n{start},c,50.94,6.96\n");
    service.folder.write("in/buses.csv", &rows);
    service.folder.write("deployment.toml", watching);
    assert!(service.admin().post("reload", &json!({})).status < 300);
    let third = source(&service, |source| {
        source["feeds"][0]["type"] == "folder" && source["feeds"][0]["records"] == 1
    });
    assert_eq!((&third["records"], third["feeds"].as_array().unwrap().len()), (&json!(5), 1));

    let receipt = service.admin().send("POST", "sources/city/observations", &rows).expect(202).json();
    assert_eq!((&receipt["accepted"], &receipt["repeats"]), (&json!(2), &json!(2)));
    service.stop();
}

#[test]
fn a_remote_feed_that_keeps_failing_raises_an_alarm_with_its_cause_and_no_key() {
    let is_down = Arc::new(AtomicI64::new(1));
    let state = Arc::clone(&is_down);
    let server = Server::start(move |request| match state.load(Ordering::SeqCst) {
        1 => Reply::status(503),
        2 => Reply::ok(format!("id,time,author,text\n1,{},private,{}\n", "never", request.target)),
        _ => Reply::ok(""),
    });
    let (service, folder) = (Service::start(""), Folder::new());
    folder.write("key", KEY);
    let deployment =
        polling("posts", &server.url("/")) + "fault_after = '100ms'\nquery = { key = { file = 'key' } }";
    let provider = Provider::start(folder, &service, &deployment);

    let viewer = service.viewer();
    let alarm = |status: &str, words: &str| {
        let is_it = |alarm: &Value| alarm["status"] == status && alarm.to_string().contains(words);
        wait_for("the alarm", || viewer.list("alarms").into_iter().find(is_it))
    };
    alarm("active", "Source city is failing: the server answered 503 Service Unavailable (feed poll)");
    is_down.store(2, Ordering::SeqCst);
    alarm("active", "what came cannot be read");
    is_down.store(0, Ordering::SeqCst);
    source(&service, |source| source["fault"].is_null() && source["feeds"][0]["state"] == "healthy");

    assert_eq!(server.requests()[0].query("key").as_deref(), Some(KEY));
    let sent = Value::from(provider.sent("city")).to_string();
    assert!(!sent.contains("never") && !(sent + &provider.process.log() + &service.log()).contains(KEY));
}

#[test]
fn gauges_need_no_file_of_sensors_and_are_ready_at_once() {
    let last = wall_clock().floor(Span::hours(1));
    let level = move |hours: i64| json!({"timestamp": last - Span::hours(hours), "value": 200 + hours % 7});
    let server = Server::start(move |request| {
        let series = json!([{"shortname": "W", "equidistance": 60, "currentMeasurement": level(0)}]);
        let gauge =
            json!({"uuid": "u", "shortname": "AU", "latitude": 50.9, "longitude": 6.9, "timeseries": series});
        let body = if request.query("start").is_some() {
            (0..500).rev().map(level).collect()
        } else {
            json!([gauge])
        };
        Reply::ok(body.to_string())
    });
    let feed = format!("type = 'pegelonline'\nrivers = ['Rhein']\nurl = '{}'", server.url(""));
    let mut service =
        Service::start(&format!("[[source]]\nname = 'river'\nkind = 'levels'\n[[source.feed]]\n{feed}"));
    let is_ready =
        |source: &Value| source["learning"] == false && source["records"] == 500 && source["set_aside"] == 0;
    source(&service, is_ready);

    service.kill();
    service.restart();
    source(&service, |source| is_ready(source) && source["feeds"][0]["state"] == "healthy");
    assert_eq!(server.requests().iter().filter(|request| request.query("start").is_some()).count(), 1);
}

#[test]
fn check_tries_feeds_only_when_asked_and_says_what_came_back() {
    let time = wall_clock().floor(Span::seconds(1)) - Span::hours(5);
    let server = Server::start(move |request| match request.path() {
        "/counts" => Reply::ok(format!("time,sensor,value\n{time},a,1\n{time},b,1\nsoon,a,1\n")),
        _ => Reply::status(401),
    });
    let folder = Folder::new();
    folder.write("sensors.csv", "sensor,lat,lon\na,50.9,6.9\n");
    let feed = |path| format!("[[source.feed]]\ntype = 'poll'\nurl = '{}?key={KEY}'\n", server.url(path));
    let sound =
        format!("sensors = ['sensors.csv']\n[[source]]\nname = 'city'\nkind = 'counts'\n{}", feed("/counts"));
    folder.write("a.toml", &sound);
    folder.run("check a.toml");
    assert!(server.requests().is_empty());

    let printed = folder.run("check --connect a.toml");
    let newest = format!("newest: {time}, 5h old");
    for words in
        ["feed poll: works", "status 200 OK", "format: ", "records: 1", &newest, "such as `b`", "skipped: 1"]
    {
        assert!(printed.contains(words), "no {words} in {printed}");
    }

    folder.write("a.toml", sound + &feed("/locked") + &feed("/counts") + "token = { file = 'absent' }");
    let output = folder.command("check --connect a.toml").output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    for words in
        ["feed poll: works", "feed poll-2: FAILS", "401 Unauthorized", "check the key", "absent", "2 of 3"]
    {
        assert!(printed.contains(words), "no {words} in {printed}");
    }
    assert!(output.status.code() == Some(2) && !printed.contains(KEY));
    assert!(
        folder
            .refuse("serve a.toml --data data --listen 127.0.0.1:0")
            .contains("the feed `poll-3` of `city`")
    );
}

#[test]
fn a_stream_goes_on_from_its_cursor_after_a_crash_and_each_post_counts_once() {
    let (start, newest) = (wall_clock() - Span::minutes(1), Arc::new(AtomicI64::new(20)));
    let time_us = move |second: i64| (start + Span::seconds(second)).millis() * 1000;
    let event = move |second: i64| {
        let commit = json!({
            "operation": "create", "collection": "app.bsky.feed.post", "rkey": second.to_string(),
            "record": {"text": format!("Post number {second}")},
        });
        json!({"did": format!("did:plc:{second}"), "time_us": time_us(second), "commit": commit}).to_string()
    };
    let published = Arc::clone(&newest);
    let server = Server::start(move |request| {
        let cursor: i64 = request.query("cursor").map_or(0, |cursor| cursor.parse().unwrap());
        let seconds = (1..=published.load(Ordering::SeqCst)).filter(|&second| time_us(second) >= cursor);
        Reply::socket(&Socket::default(), &seconds.map(event).collect::<Vec<_>>())
    });
    server.queue([Reply::hang_up(), Reply::status(429), Reply::status(500), Reply::garbage()]);
    let mut service = Service::start(&format!(
        "[[source]]\nname = 'city'\nkind = 'posts'\n[[source.feed]]\ntype = 'jetstream'\nurl = '{}'\nmin_pause = '5ms'",
        server.url("/subscribe")
    ));
    source(&service, |source| source["feeds"][0]["records"] == 20);

    service.kill();
    newest.store(30, Ordering::SeqCst);
    service.restart();
    let after = source(&service, |source| source["records"] == 30 && source["feeds"][0]["records"] == 10);
    assert_eq!(after["feeds"][0]["repeats"], 6);
    assert_eq!(server.requests().pop().unwrap().query("cursor"), Some(time_us(15).to_string()));

    let printed = service.folder.run("check --connect deployment.toml");
    assert!(printed.contains("feed jetstream: works"), "{printed}");
}
