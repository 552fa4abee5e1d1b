//! The connector `x`.

use std::io::Write;
use std::sync::{Arc, Mutex};

use roundtable_connectors::clock::wall_clock;
use roundtable_connectors::live::{Feed, FeedState};
use roundtable_ontology::{Span, Timestamp};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::{Reply, Request, Rig, Server, feed, numbered, patient, posts};

const TOKEN: &str = "AAAA-a-bearer-token";
const STREAM: &str = "/2/tweets/search/stream";

/// The file holds its token.
fn x(server: &Server, mut more: Value) -> (Feed, NamedTempFile) {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(TOKEN.as_bytes()).unwrap();
    (more["url"], more["token"]) = (server.url("").into(), json!({"file": file.path()}));
    (feed("x", more), file)
}

/// Each has an author of its own.
fn lines(numbers: impl IntoIterator<Item = u64>) -> String {
    let line = |number: u64| {
        let (id, author, text) = (number.to_string(), (1000 + number).to_string(), format!("post {number}"));
        let post =
            json!({"id": id, "author_id": author, "text": text, "created_at": "2025-03-01T12:00:00.000Z"});
        format!("{}\r\n", json!({"data": post, "matching_rules": [{"id": "1", "tag": "roundtable"}]}))
    };
    numbers.into_iter().map(line).collect()
}

fn open(body: impl Into<Vec<u8>>) -> Reply {
    Reply::ok(body).then_stall()
}

fn problem(status: u16, detail: &str) -> Reply {
    Reply::status(status)
        .body(json!({"title": "Problem", "detail": detail, "type": "about:blank"}).to_string())
}

fn backfill(request: &Request) -> Option<u32> {
    request.query("backfill_minutes").map(|minutes| minutes.parse().unwrap())
}

#[test]
fn with_backfill_nothing_is_lost_to_any_fault_or_a_restart() {
    let newest = Arc::new(Mutex::new(20));
    let published = Arc::clone(&newest);
    let server = Server::start(move |request| {
        open(backfill(request).map_or_else(String::new, |_| lines(1..=*published.lock().unwrap())))
    });
    let goodbye =
        json!({"errors": [{"title": "operational-disconnect", "disconnect_type": "OperationalDisconnect"}]});
    server.queue([Reply::ok(lines(1..=5) + &lines([6])[..40]).then_drop()]);
    server.queue(Reply::faults());
    server.queue([
        open(format!("\r\n{}{goodbye}\r\n", lines(4..=8))),
        open(format!("{{\"data\n{}", lines(7..=9))),
    ]);

    let (feed, _token) = x(&server, json!({"backfill": true}));
    let mut rig = Rig::start(feed, posts());
    rig.until(|rig| rig.texts().len() == 20 && rig.health().state == FeedState::Healthy);
    assert!(rig.health().failures >= 8 && rig.health().repeats > 0, "{:?}", rig.health());

    rig.stop();
    *newest.lock().unwrap() = 25;
    rig.restart();
    rig.until(|rig| rig.texts().len() == 25);
    assert!(numbered(1..=25).iter().all(|text| rig.texts().contains(text)));

    let first = &server.requests()[0];
    assert_eq!((first.path(), backfill(first)), (STREAM, None));
    assert_eq!(first.header("authorization"), Some(&*format!("Bearer {TOKEN}")));
    assert_eq!(first.query("expansions").as_deref(), Some("geo.place_id"));
}

#[test]
fn backfill_covers_the_absence_as_far_as_x_allows_and_is_dropped_if_it_is_refused() {
    let server = Server::start(|request| match backfill(request) {
        Some(_) => problem(400, "backfill_minutes is not allowed for this project"),
        None => open(lines([1])),
    });
    let (feed, _token) = x(&server, json!({"backfill": true}));
    let mut rig = Rig::start(patient(feed), posts());
    rig.until(|rig| rig.health().records == 1);
    for absence in [Span::seconds(91), Span::days(1)] {
        rig.stop();
        rig.set_cursor((wall_clock() - absence).to_string());
        rig.restart();
        rig.until(|rig| rig.health().repeats == 1);
        assert_eq!(rig.health().failures, 0);
    }
    assert_eq!(
        server.requests().iter().map(backfill).collect::<Vec<_>>(),
        [None, Some(3), None, Some(5), None]
    );
}

#[test]
fn an_error_about_one_post_ends_nothing_but_a_disconnect_does() {
    let gone = json!({"errors": [{"title": "Not Found Error", "detail": "Could not find tweet"}]});
    let goodbye =
        json!({"errors": [{"title": "operational-disconnect", "disconnect_type": "OperationalDisconnect"}]});
    let server = Server::start(|_| open(lines([3])));
    server.queue([open(format!("{gone}\r\n{}{goodbye}\r\n", lines(1..=2)))]);
    let (feed, _token) = x(&server, json!({}));
    let rig = Rig::start(patient(feed), posts());
    rig.until(|rig| rig.texts().len() == 3);
    assert_eq!((rig.health().skipped, rig.health().failures), (1, 1));
    assert!(server.requests().iter().all(|request| backfill(request).is_none()));
}

/// The pause that follows this answer at the first connection, and what the operator is told.
fn pause_after(reply: Reply) -> (Span, String) {
    let server = Server::start(move |_| reply.clone());
    let (mut feed, _token) = x(&server, json!({}));
    feed.min_pause = None;
    let rig = Rig::start(patient(feed), posts());
    rig.until(|rig| rig.health().failures > 0);
    let health = rig.health();
    let pause = |(since, next): (Timestamp, Timestamp)| next - since;
    (health.since.zip(health.next_try).map(pause).unwrap(), health.detail.unwrap())
}

#[test]
fn it_pauses_as_x_prescribes_and_until_a_spent_limit_is_reset() {
    let reset = ((wall_clock() + Span::minutes(12)).millis() / 1000).to_string();
    let limited =
        |left| Reply::status(429).header("x-rate-limit-reset", &reset).header("x-rate-limit-remaining", left);
    let second = json!({"title": "ConnectionException", "connection_issue": "TooManyConnections"});
    let expected = [
        (Reply::status(500), 5..=i64::MAX),
        (Reply::garbage(), 5..=i64::MAX),
        (limited("49"), 60..=75),
        (Reply::ok(second.to_string()), 60..=75),
        (limited("0"), 600..=900),
    ];
    for (reply, seconds) in expected {
        let (pause, detail) = pause_after(reply);
        assert!(seconds.contains(&(pause.millis() / 1000)), "{pause:?} after {detail}");
    }
    let (_, detail) = pause_after(problem(401, &format!("{TOKEN} has expired")));
    assert_eq!(detail, "X answered 401 Unauthorized: (secret) has expired");
}

#[test]
fn the_first_429_after_an_outage_costs_only_the_first_pause() {
    let server = Server::start(|_| Reply::status(429));
    server.queue([Reply::hang_up(), Reply::hang_up()]);
    let (mut feed, _token) = x(&server, json!({}));
    feed.min_pause = None;
    let rig = Rig::start(patient(feed), posts());
    rig.until(|rig| rig.health().failures == 3);
    assert!(rig.health().next_try.unwrap() <= wall_clock() + Span::seconds(75));
}

/// An app whose rules are listed one a page.
fn app(rules: &Arc<Mutex<Vec<Value>>>) -> Server {
    let rules = Arc::clone(rules);
    Server::start(move |request| {
        let mut rules = rules.lock().unwrap();
        if request.path() == STREAM {
            return if rules.is_empty() { problem(409, "You must define rules") } else { open(lines([1])) };
        } else if request.method == "GET" {
            let index: usize = request.query("pagination_token").map_or(0, |token| token.parse().unwrap());
            let next = (index + 1 < rules.len()).then(|| (index + 1).to_string());
            return Reply::ok(
                json!({"data": Vec::from_iter(rules.get(index)), "meta": {"next_token": next}}).to_string(),
            );
        }
        let change: Value = serde_json::from_slice(&request.body).unwrap();
        rules.retain(|rule| !change["delete"]["ids"].as_array().is_some_and(|ids| ids.contains(&rule["id"])));
        for rule in change["add"].as_array().into_iter().flatten() {
            if rule["value"] == "(" {
                let error = json!({"value": "(", "title": "UnprocessableEntity", "details": ["Unbalanced"]});
                return Reply::ok(json!({"errors": [error]}).to_string());
            }
            rules.push(json!({"id": "9", "value": rule["value"], "tag": rule["tag"]}));
        }
        Reply::status(201).body("{}")
    })
}

#[test]
fn only_its_own_rules_are_changed_and_not_by_a_trial() {
    let rule = |id: &str, value: &str, tag: Option<&str>| json!({"id": id, "value": value, "tag": tag});
    let ours = Some("roundtable");
    let kept = [rule("1", "fire", Some("press")), rule("2", "cats", None), rule("3", "storm", ours)];
    let rules = Arc::new(Mutex::new([&kept[..], &[rule("4", "snow", ours)]].concat()));
    let server = app(&rules);
    let changes = || server.requests().iter().filter(|request| request.method == "POST").count();
    let (feed, _token) = x(&server, json!({"rules": ["fire", "storm", "flood"]}));
    let feed = patient(feed);

    let trial = Rig::trial(&feed, posts());
    assert_eq!((trial.failure, trial.records, changes()), (None, 1, 0));
    assert_eq!(trial.remarks, ["rules at X: 4; the running feed will add 1 and remove 1"]);

    let mut rig = Rig::start(feed, posts());
    rig.until(|rig| rig.health().records == 1);
    rig.restart();
    rig.until(|rig| rig.health().repeats == 1);
    assert_eq!(*rules.lock().unwrap(), [&kept[..], &[rule("9", "flood", ours)]].concat());
    assert_eq!(changes(), 2);
}

#[test]
fn a_new_app_passes_a_trial_and_a_rule_that_x_refuses_is_named() {
    let server = app(&Arc::default());
    let (mut feed, _token) = x(&server, json!({"rules": ["("]}));
    feed.min_pause = Some(Span::hours(1));
    assert_eq!(Rig::trial(&patient(feed.clone()), posts()).failure, None);
    let rig = Rig::start(patient(feed), posts());
    rig.until(|rig| rig.health().failures > 0);
    assert_eq!(rig.health().detail.unwrap(), r#"X refuses to change the `rules`: "(": Unbalanced"#);
}

#[test]
fn of_all_deletions_on_x_those_of_our_posts_and_authors_are_kept() {
    let event = |name: &str, subject: &str, id: &str| {
        format!(
            "{}\r\n",
            json!({"data": {name: {subject: {"id": id}, "event_at": "2025-03-01T12:05:00.000Z"}}})
        )
    };
    let mut has_posted = false;
    let server =
        Server::start(move |request| match (request.path(), request.query("partition").as_deref()) {
            (STREAM, _) if !std::mem::replace(&mut has_posted, true) => Reply::ok(lines(1..=3)),
            ("/2/tweets/compliance/stream", Some("4")) if has_posted => {
                open(event("delete", "tweet", "77") + &event("delete", "tweet", "2"))
            }
            ("/2/users/compliance/stream", Some("1")) if has_posted => {
                open(event("user_delete", "user", "88") + &event("user_protect", "user", "1003"))
            }
            _ => open(""),
        });
    let (feed, _token) = x(&server, json!({"compliance": true}));
    let rig = Rig::start(patient(feed), posts());
    rig.until(|rig| ["2", "1003"].iter().all(|&id| rig.deleted().contains(&id.to_owned())));
    assert_eq!((rig.deleted().len(), server.requests().len()), (2, 18));
}
