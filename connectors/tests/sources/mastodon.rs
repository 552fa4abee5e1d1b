//! The connector `mastodon`.

use std::io::Write;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use roundtable_connectors::clock::wall_clock;
use roundtable_connectors::live::{Feed, FeedState};
use roundtable_ontology::{Span, Timestamp};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::{Reply, Request, Rig, Server, Socket, feed, numbered, patient, posts};

const TOKEN: &str = "an-access-token-0123";

/// The statuses are ten seconds apart.
fn millis(number: u64) -> u64 {
    1_740_830_400_000 + number * 10_000
}

fn id(number: u64) -> u64 {
    millis(number) << 16 | 7
}

fn status(number: u64) -> Value {
    json!({
        "id": id(number).to_string(), "created_at": Timestamp::from_millis(millis(number) as i64),
        "content": format!("<p>post {number}</p>"), "visibility": "public", "account": {"id": "1", "acct": "a"},
    })
}

fn event(name: &str, payload: impl ToString) -> String {
    json!({"stream": ["public"], "event": name, "payload": payload.to_string()}).to_string()
}

fn updates(numbers: RangeInclusive<u64>) -> Vec<String> {
    numbers.map(|number| event("update", status(number))).collect()
}

/// The newest of a timeline, or those just after `min_id`. Either way the newest comes first.
fn page(request: &Request, newest: u64) -> Reply {
    let limit = request.query("limit").unwrap().parse().unwrap();
    let numbers: Vec<_> = match request.query("min_id").map(|id| id.parse().unwrap()) {
        Some(after) => (1..=newest).filter(|&number| id(number) > after).take(limit).collect(),
        None => (1..=newest).skip((newest as usize).saturating_sub(limit)).collect(),
    };
    Reply::ok(Value::from_iter(numbers.into_iter().rev().map(status)).to_string())
}

/// An instance with `newest` statuses, and its streaming host.
fn instance(newest: &Arc<AtomicU64>, socket: &Socket) -> (Server, Server) {
    let (newest, accept) = (Arc::clone(newest), Reply::socket(socket, &[]));
    let streaming = Server::start(move |_| accept.clone());
    let host = streaming.url("").replacen("http", "ws", 1);
    let rest = Server::start(move |request| match request.path() {
        "/api/v2/instance" => Reply::ok(json!({"configuration": {"urls": {"streaming": host}}}).to_string()),
        _ => page(request, newest.load(Ordering::SeqCst)),
    });
    (rest, streaming)
}

fn mastodon(server: &Server, timelines: &[&str]) -> Feed {
    feed("mastodon", json!({"url": server.url(""), "timelines": timelines}))
}

fn has_all(rig: &Rig, numbers: RangeInclusive<u64>) -> bool {
    let texts = rig.texts();
    texts.len() == numbers.clone().count() && numbered(numbers).iter().all(|text| texts.contains(text))
}

#[test]
fn the_gaps_that_any_fault_of_the_stream_or_a_restart_leaves_are_filled() {
    let (newest, socket) = (Arc::new(AtomicU64::new(3)), Socket::default());
    let (rest, streaming) = instance(&newest, &socket);
    let mut rig = Rig::start(mastodon(&rest, &["public"]), posts());
    rig.until(|rig| has_all(rig, 1..=3));

    rig.stop();
    newest.store(100, Ordering::SeqCst);
    let garbage = ["<html>".to_owned(), event("update", "{\"id\":"), "{}".to_owned()];
    streaming.queue([Reply::socket(&socket, &updates(99..=100)).then_drop()]);
    streaming.queue(Reply::faults());
    streaming.queue([Reply::socket(&socket, &[&garbage[..], &updates(100..=100)].concat()).then_stall()]);
    rig.restart();
    rig.until(|rig| has_all(rig, 1..=100) && streaming.queued() == 0 && rig.health().failures >= 7);
    rig.until(|rig| rig.health().state == FeedState::Healthy);

    let rewound = (millis(97) << 16).to_string();
    assert!(rest.requests().iter().any(|request| request.query("min_id") == Some(rewound.clone())));
}

#[test]
fn a_gap_is_not_passed_over_while_its_pages_fail() {
    let newest = Arc::new(AtomicU64::new(0));
    let (rest, streaming) = instance(&newest, &Socket::default());
    let settings = json!({"url": rest.url(""), "streaming_url": streaming.url(""), "timelines": ["local"]});
    let mut rig = Rig::start(feed("mastodon", settings), posts());
    rig.until(|rig| rig.cursor().is_some());

    rig.stop();
    newest.store(90, Ordering::SeqCst);
    rest.queue(Reply::faults());
    streaming.queue(vec![Reply::socket(&Socket::default(), &updates(90..=90)); 6]);
    rig.restart();
    rig.until(|rig| has_all(rig, 1..=90) && rest.queued() == 0);
    assert!(rest.requests().iter().all(|request| request.query("local").as_deref() == Some("true")));
    assert_eq!(streaming.requests()[0].query("stream").as_deref(), Some("public:local"));
}

#[test]
fn timelines_share_one_socket_whose_address_holds_no_token() {
    let (socket, mut token) = (Socket::default(), NamedTempFile::new().unwrap());
    token.write_all(TOKEN.as_bytes()).unwrap();
    let (rest, streaming) = instance(&Arc::default(), &socket);
    let settings =
        json!({"url": rest.url(""), "token": {"file": token.path()}, "timelines": ["#köln", "#flood"]});
    let rig = Rig::start(patient(feed("mastodon", settings)), posts());

    let mut edited = status(1);
    edited["content"] = "<p>edited</p>".into();
    let others = [event("status.update", edited), event("announcement", "{}"), event("delete", id(2))];
    socket.send([updates(1..=2), updates(2..=2), others.to_vec()].concat());
    rig.until(|rig| !rig.deleted().is_empty() && !socket.heard().is_empty());
    assert_eq!((rig.texts(), rig.deleted()), (numbered(1..=2), vec![id(2).to_string()]));
    assert_eq!(rig.health().skipped, 0);

    let subscription: Value = serde_json::from_str(socket.heard()[0].to_text().unwrap()).unwrap();
    assert_eq!(subscription, json!({"type": "subscribe", "stream": "hashtag", "tag": "flood"}));
    let requests = [streaming.requests(), rest.requests()].concat();
    let targets = [
        "/api/v1/streaming?stream=hashtag&tag=k%C3%B6ln",
        "/api/v2/instance",
        "/api/v1/timelines/tag/k%C3%B6ln?limit=40",
        "/api/v1/timelines/tag/flood?limit=40",
    ];
    assert_eq!(requests.iter().map(|request| &request.target).collect::<Vec<_>>(), targets);
    assert!(
        requests.iter().all(|request| request.header("authorization") == Some(&format!("Bearer {TOKEN}")))
    );
}

#[test]
fn an_instance_with_nothing_but_a_stream_is_followed_until_it_refuses() {
    let refusal =
        json!({"error": "Access token does not have the required scopes", "status": 401}).to_string();
    let accept = Reply::socket(&Socket::default(), &[updates(1..=2), vec![refusal]].concat());
    let server = Server::start(move |request| match request.path() {
        "/api/v1/streaming" => accept.clone(),
        _ => Reply::status(404),
    });
    let mut feed = patient(mastodon(&server, &["public"]));
    feed.min_pause = Some(Span::hours(1));
    let rig = Rig::start(feed, posts());
    rig.until(|rig| rig.health().failures > 0);
    assert_eq!(rig.texts(), numbered(1..=2));
    assert!(rig.health().detail.unwrap().contains("required scopes"));
}

#[test]
fn it_waits_until_a_spent_limit_is_reset() {
    let reset = wall_clock() + Span::minutes(30);
    let server = Server::start(move |_| Reply::status(429).header("x-ratelimit-reset", &reset.to_string()));
    let rig = Rig::start(patient(mastodon(&server, &["public"])), posts());
    rig.until(|rig| rig.health().failures > 0);
    assert!(rig.health().next_try >= Some(reset));
}
