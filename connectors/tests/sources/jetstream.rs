//! The connector `jetstream`, in both protocols.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use roundtable_connectors::live::{Feed, FeedState};
use roundtable_connectors::read::Kind;
use roundtable_ontology::{Span, Timestamp};
use serde_json::{Value, json};

use crate::support::{Reply, Request, Rig, Server, Socket, feed, numbered, patient, posts};

const TIMED: &str = "/subscribe";
const NUMBERED: &str = "/xrpc/network.bsky.jetstream.subscribeEvents";
const POSTS: &str = "app.bsky.feed.post";

/// The events are a second apart.
fn time_us(number: u64) -> u64 {
    1_740_830_400_000_000 + number * 1_000_000
}

fn event(path: &str, number: u64, did: &str, kind: &str, mut body: Value) -> String {
    if path == TIMED {
        return json!({"did": did, "time_us": time_us(number), "kind": kind, kind: body}).to_string();
    } else if kind != "commit" {
        body = json!({kind: body});
    }
    body["$type"] = format!("network.bsky.jetstream.subscribeEvents#{kind}").into();
    body["time"] = Timestamp::from_millis((time_us(number) / 1000) as i64).to_string().into();
    (body["seq"], body["did"]) = (number.into(), did.into());
    json!({"$type": "message", "payload": body}).to_string()
}

fn written(path: &str, number: u64, did: &str, record: Value) -> String {
    let commit =
        json!({"operation": "create", "collection": POSTS, "rkey": number.to_string(), "record": record});
    event(path, number, did, "commit", commit)
}

fn events(path: &str, numbers: RangeInclusive<u64>) -> Vec<String> {
    numbers
        .map(|number| written(path, number, "did:plc:a", json!({"text": format!("post {number}")})))
        .collect()
}

fn cursor(request: &Request) -> Option<u64> {
    request.query("cursor").map(|cursor| cursor.parse().unwrap())
}

/// Replays from the cursor up to `newest`. Without one, it is as if the client had been there from the start.
fn archive(newest: &Arc<AtomicU64>) -> impl Fn(&Request) -> Reply + use<> {
    let newest = Arc::clone(newest);
    move |request| {
        let from = cursor(request).unwrap_or(1);
        let first =
            if from < time_us(0) / 2 { from } else { from.saturating_sub(time_us(0)).div_ceil(1_000_000) };
        Reply::socket(
            &Socket::default(),
            &events(request.path(), first.max(1)..=newest.load(Ordering::SeqCst)),
        )
    }
}

fn jetstream(server: &Server, path: &str, mut more: Value) -> Feed {
    more["url"] = server.url(path).replacen("http", "ws", 1).into();
    feed("jetstream", more)
}

fn survives_every_fault(path: &'static str) -> Vec<Request> {
    let (newest, socket) = (Arc::new(AtomicU64::new(30)), Socket::default());
    let server = Server::start(archive(&newest));
    let garbage = ["<html>", "{\"did\": 7", "[]", "{}"].map(str::to_owned).to_vec();
    let broken = written(path, 13, "did:plc:a", json!({"text": 13}));
    let mixed = [garbage, vec![broken; 9], events(path, 1..=13)].concat();
    server.queue([Reply::socket(&socket, &events(path, 1..=10)).then_drop()]);
    server.queue(Reply::faults());
    server.queue([Reply::socket(&socket, &mixed).then_stall()]);

    let mut rig = Rig::start(jetstream(&server, path, json!({})), posts());
    rig.until(|rig| rig.texts().len() == 30 && rig.health().state == FeedState::Healthy);
    assert!(rig.health().failures >= 7, "{:?}", rig.health());

    rig.stop();
    newest.store(40, Ordering::SeqCst);
    rig.restart();
    rig.until(|rig| rig.texts().len() == 40 && rig.health().repeats > 0);
    let mut texts = rig.texts();
    texts.sort_by_key(|text| (text.len(), text.clone()));
    assert_eq!(texts, numbered(1..=40));
    server.requests()
}

#[test]
fn the_older_protocol_loses_nothing_to_any_fault_and_resumes_a_little_early() {
    let requests = survives_every_fault(TIMED);
    assert_eq!(requests[0].query("wantedCollections").as_deref(), Some(POSTS));
    assert!(requests.iter().any(|request| cursor(request) == Some(time_us(25))));
}

#[test]
fn the_newer_protocol_loses_nothing_to_any_fault_and_resumes_by_number() {
    let requests = survives_every_fault(NUMBERED);
    assert_eq!((requests[0].query("collections").as_deref(), cursor(&requests[0])), (Some(POSTS), None));
    assert!(requests.iter().any(|request| cursor(request) == Some(30)));
}

#[test]
fn one_good_post_among_many_bad_messages_is_kept_and_they_are_counted() {
    let broken = written(TIMED, 1, "did:plc:a", json!({"text": 1}));
    let pretty = serde_json::from_str::<Value>(&events(TIMED, 2..=2)[0]).unwrap();
    let messages = [vec!["{\"cut".to_owned()], vec![broken; 4], vec![format!("{pretty:#}")]].concat();
    let server = Server::start(move |_| Reply::socket(&Socket::default(), &messages));
    let rig = Rig::start(patient(jetstream(&server, TIMED, json!({}))), posts());
    rig.until(|rig| !rig.texts().is_empty());
    assert_eq!((rig.texts(), rig.health().skipped, rig.health().failures), (numbered([2]), 5, 0));
}

#[test]
fn a_number_that_is_too_old_or_unknown_gives_way_to_the_time() {
    let socket = Socket::default();
    let info = json!({"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "FutureCursor"});
    let unknown = [vec![json!({"$type": "message", "payload": info}).to_string()], events(NUMBERED, 90..=90)];
    let too_slow = json!({"$type": "error", "error": "ConsumerTooSlow"}).to_string();
    let server = Server::start(archive(&Arc::new(AtomicU64::new(30))));
    server.queue([
        Reply::socket(&socket, &[events(NUMBERED, 1..=10), vec![too_slow]].concat()),
        Reply::status(400).body(r#"{"error": "CursorTooOld", "message": "the floor is 11"}"#),
        Reply::socket(&socket, &events(NUMBERED, 11..=20)).then_drop(),
        Reply::socket(&socket, &unknown.concat()),
    ]);
    let rig = Rig::start(patient(jetstream(&server, NUMBERED, json!({}))), posts());
    rig.until(|rig| rig.texts().len() == 30);
    assert_eq!(rig.texts(), numbered(1..=30));
    let cursors: Vec<_> = server.requests().iter().map(cursor).collect();
    assert_eq!(cursors, [None, Some(10), Some(time_us(5)), Some(20), Some(time_us(15))]);
}

#[test]
fn another_host_or_protocol_is_asked_by_time() {
    let newest = Arc::new(AtomicU64::new(10));
    let (first, second) = (Server::start(archive(&newest)), Server::start(archive(&newest)));
    let reach = |server, path| patient(jetstream(server, path, json!({})));
    let mut rig = Rig::start(reach(&first, NUMBERED), posts());
    for (count, path) in [(10, NUMBERED), (20, TIMED), (30, NUMBERED)] {
        rig.until(|rig| rig.texts().len() as u64 == count);
        newest.store(count + 10, Ordering::SeqCst);
        assert_eq!(reach(&second, path).cursor_key(), reach(&first, NUMBERED).cursor_key());
        rig.restart_as(reach(&second, path));
    }
    rig.until(|rig| rig.texts().len() == 40);
    assert_eq!(
        second.requests().iter().map(cursor).collect::<Vec<_>>(),
        [5, 15, 25].map(|it| Some(time_us(it)))
    );
}

#[test]
fn filters_keep_a_citys_posts_and_every_deletion() {
    for path in [TIMED, NUMBERED] {
        let post = |number, did, text, langs: &[&str]| {
            written(path, number, did, json!({"text": text, "langs": langs}))
        };
        let messages = [
            post(1, "did:plc:a", "#KO\u{308}LNhochwasser", &["en", "DE-de"]),
            post(2, "did:plc:a", "Köln in English", &["en"]),
            post(3, "did:plc:a", "Bonn", &["de"]),
            post(4, "did:plc:b", "Köln, by another", &["de"]),
            post(5, "did:plc:a", "Köln, in no language", &[]),
            event(
                path,
                6,
                "did:plc:a",
                "commit",
                json!({"operation": "delete", "collection": POSTS, "rkey": "3"}),
            ),
            event(path, 7, "did:plc:a", "account", json!({"active": false, "status": "deleted"})),
        ];
        let server = Server::start(move |_| Reply::socket(&Socket::default(), &messages));
        let filters = json!({"languages": ["de"], "words": ["köln"], "authors": ["did:plc:a"]});
        let rig = Rig::start(patient(jetstream(&server, path, filters)), posts());
        rig.until(|rig| rig.deleted().len() == 2);
        assert_eq!(rig.texts().len(), 2);
        assert!(rig.texts()[0].ends_with("hochwasser") && rig.texts()[1].ends_with("no language"));
        assert_eq!(rig.deleted(), ["at://did:plc:a/app.bsky.feed.post/3", "did:plc:a"]);
        let author = server.requests()[0].query(if path == TIMED { "wantedDids" } else { "dids" });
        assert_eq!(author.as_deref(), Some("did:plc:a"));
    }
}

#[test]
fn a_server_that_answers_pings_but_has_no_events_has_stalled() {
    let socket = Socket::default();
    let reply = Reply::socket(&socket, &[]);
    let server = Server::start(move |_| reply.clone());
    let mut feed = jetstream(&server, TIMED, json!({}));
    feed.timeout = Span::from_millis(400);
    let rig = Rig::start(feed, posts());
    rig.until(|rig| {
        rig.health().failures > 0 && socket.heard().iter().filter(|it| it.is_ping()).count() >= 4
    });
}

#[test]
fn unsound_settings_are_named() {
    let settings =
        json!({"url": "ftp://a.example", "languages": ["german"], "authors": ["a.example"], "words": [" "]});
    let keys: Vec<_> =
        feed("jetstream", settings).faults(Kind::Series).into_iter().map(|(key, _)| key).collect();
    assert_eq!(keys, ["type", "url", "languages", "authors", "words"]);
}
