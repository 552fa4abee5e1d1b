//! The connector `poll`, and with it the frame that all connectors share.

use std::io::Write;
use std::sync::{Arc, Mutex};

use flate2::write::GzEncoder;
use roundtable_connectors::clock::wall_clock;
use roundtable_connectors::live::{Feed, FeedState};
use roundtable_connectors::read::{Kind, Reader};
use roundtable_ontology::{Observation, Span, Timestamp};
use serde_json::{Value, json};

use crate::support::{Reply, Request, Rig, Server, feed};

const KEY: &str = "k3y-0123456789-abcdef";

fn polling(url: String, mut more: Value) -> Feed {
    (more["url"], more["every"]) = (url.into(), "10ms".into());
    feed("poll", more)
}

fn series() -> Reader {
    Reader::new(Kind::Series)
}

fn table(times: impl IntoIterator<Item = Timestamp>) -> String {
    times.into_iter().fold("time,sensor,value\n".to_owned(), |table, time| table + &format!("{time},a,1\n"))
}

fn minutes(range: std::ops::Range<i64>) -> Vec<Timestamp> {
    range.map(|minute| Timestamp::from_millis(1_740_830_400_000) + Span::minutes(minute)).collect()
}

fn times(rig: &Rig) -> Vec<Timestamp> {
    rig.records().iter().map(Observation::time).collect()
}

#[test]
fn an_address_that_resumes_loses_nothing_to_any_fault_or_a_restart() {
    let start = wall_clock().floor(Span::minutes(1)) - Span::minutes(50);
    let all: Vec<_> = (0..40).map(|minute| start + Span::minutes(minute)).collect();
    let published = Arc::new(Mutex::new(all[..10].to_vec()));
    let source = Arc::clone(&published);
    // Its pages are shorter than the overlap.
    let server = Server::start(move |request| {
        let since: Timestamp = request.query("from").and_then(|since| since.parse().ok()).expect("a time");
        let published = source.lock().expect("no panic");
        Reply::ok(table(published.iter().copied().filter(|&time| time >= since).take(6)))
    });
    let mut rig = Rig::start(polling(server.url("/?from={since}"), json!({})), series());
    rig.until(|rig| rig.records().len() == 10);

    let half = Reply::ok(table(all[30..].to_vec()));
    server.queue(Reply::faults().into_iter().chain([half.clone().then_drop(), half.then_stall()]));
    *published.lock().unwrap() = all[..25].to_vec();
    rig.until(|rig| rig.records().len() == 25 && server.queued() == 0 && rig.health().failures >= 7);
    rig.until(|rig| rig.health().state == FeedState::Healthy);

    rig.stop();
    *published.lock().unwrap() = all.clone();
    let asked = server.requests().len();
    rig.restart();
    rig.until(|rig| rig.records().len() == 40);
    assert_eq!(times(&rig), all);
    let from = |request: &Request| request.query("from").unwrap().parse::<Timestamp>().unwrap();
    assert!(server.requests()[asked..].iter().all(|request| from(request) >= all[24] - Span::minutes(15)));
}

#[test]
fn what_has_not_changed_is_not_fetched_again_even_after_a_restart() {
    const DATE: &str = "Sat, 01 Mar 2025 12:00:00 GMT";
    for (given, value, asked) in
        [("etag", "W/\"1\"", "if-none-match"), ("last-modified", DATE, "if-modified-since")]
    {
        let server = Server::start(move |request| match request.header(asked) == Some(value) {
            true => Reply::status(304),
            false => Reply::ok(table(minutes(0..3))).header(given, value),
        });
        // The mark of an answer that could not be read must not be kept.
        server.queue([Reply::garbage().header(given, value)]);
        let mut rig = Rig::start(polling(server.url("/"), json!({})), series());
        rig.until(|rig| rig.health().records == 3);
        rig.restart();
        rig.until(|rig| rig.health().state == FeedState::Healthy);
        assert_eq!((rig.health().records, rig.health().repeats), (0, 0));
    }
}

#[test]
fn records_that_could_not_be_stored_are_fetched_again() {
    let published = Arc::new(Mutex::new(0));
    let source = Arc::clone(&published);
    let server = Server::start(move |request| {
        let count = *source.lock().expect("no panic");
        match request.header("if-none-match") == Some(&count.to_string()) {
            true => Reply::status(304),
            false => Reply::ok(table(minutes(0..count))).header("etag", &count.to_string()),
        }
    });
    let rig = Rig::start(polling(server.url("/"), json!({})), series());
    rig.set_full(true);
    *published.lock().unwrap() = 3;
    rig.until(|rig| rig.health().detail.is_some_and(|detail| detail.contains("the disk is full")));
    rig.set_full(false);
    rig.until(|rig| times(rig) == minutes(0..3));
}

#[test]
fn a_feed_that_keeps_failing_says_why_since_when_and_until_when() {
    let server = Server::start(|_| Reply::status(429).header("retry-after", "600"));
    let mut feed = polling(server.url("/"), json!({}));
    feed.fault_after = Span::from_millis(20);
    let rig = Rig::start(feed, series());
    rig.until(|rig| rig.health().faulty && rig.health().cause.is_some_and(|cause| cause.contains("429")));
    let health = rig.health();
    assert_eq!(health.state, FeedState::Failing);
    assert_eq!(health.cause.unwrap(), "the server answered 429 Too Many Requests");
    assert!(health.next_try.unwrap() - health.since.unwrap() >= Span::minutes(10));
}

#[test]
fn a_packed_answer_is_read_and_an_endless_one_refused() {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all((table(minutes(0..3)) + "soon,a,1\n2025-03-01T12:00:00Z,b,1\n").as_bytes()).unwrap();
    let packed = Reply::ok(packed.finish().unwrap()).header("content-encoding", "gzip");
    let server = Server::start(move |_| packed.clone());
    let mut feed = polling(server.url("/"), json!({}));
    feed.timeout = Span::minutes(1);

    let trial = Rig::trial(&feed, series().known_sensors(["a".into()]));
    assert_eq!((trial.failure, trial.records, trial.newest), (None, 3, minutes(2..3).pop()));
    assert_eq!((trial.skipped, trial.unplaced.len(), &trial.remarks[0][..]), (1, 1, "status 200 OK"));
    assert_eq!(server.requests()[0].header("accept-encoding"), Some("gzip"));

    server.queue([Reply::ok(vec![b'\n'; 65 << 20]).then_stall()]);
    assert!(Rig::trial(&feed, series()).failure.unwrap().contains("larger than 64 MiB"));
}

#[test]
fn keys_reach_only_their_own_origin_and_are_never_shown() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("key"), KEY).unwrap();
    let other = Server::start(|_| Reply::ok(format!("time,sensor,value\n{KEY},a,1\n")));
    let elsewhere = other.url("");
    let server = Server::start(move |request| match request.target.strip_prefix("/old") {
        Some(query) => Reply::status(301).header("location", &format!("/new{query}")),
        None => Reply::status(302).header("location", &format!("{elsewhere}{}&signed=1", request.target)),
    });
    let key = json!({"file": "key"});
    let more = json!({"headers": {"x-api-key": key}, "query": {"api_key": key}, "token": key});
    let mut feed = polling(server.url("/old"), more);
    (feed.folder, feed.timeout) = (folder.path().into(), Span::minutes(1));

    let trial = Rig::trial(&feed, series());
    assert!(trial.failure.as_ref().unwrap().contains("(secret)"), "{trial:?}");
    let moved = &server.requests()[1];
    assert_eq!((moved.header("x-api-key"), moved.query("api_key").as_deref()), (Some(KEY), Some(KEY)));
    assert_eq!(moved.header("authorization").unwrap(), format!("Bearer {KEY}"));
    assert_eq!(other.requests()[0].target, "/new?signed=1");

    let rig = Rig::start(feed.clone(), series());
    rig.until(|rig| rig.health().failures > 0);
    assert!(!format!("{:?} {trial:?} {feed:?} {:?}", other.requests(), rig.health()).contains(&KEY[..8]));
}
