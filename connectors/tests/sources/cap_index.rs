//! Polling an index of alerts, and following its links.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use roundtable_connectors::live::{Feed, FeedState};
use roundtable_connectors::read::{Kind, Reader};
use roundtable_ontology::Observation;
use serde_json::{Value, json};

use crate::cap::{index, message};
use crate::files::Folder;
use crate::support::{Reply, Request, Rig, Server, feed, patient};

fn polling(url: String, mut more: Value) -> Feed {
    (more["url"], more["every"]) = (url.into(), "10ms".into());
    feed("poll", more)
}

/// For tests that count requests, of which a busy machine would cause more if it were taken for a stall.
fn start(url: String, more: Value) -> Rig {
    Rig::start(patient(polling(url, more)), Reader::new(Kind::Alerts))
}

fn link(href: &str) -> String {
    format!("<link type='text/html' href='/page'/><link type='application/cap+xml' href='{href}'/>")
}

fn summary(identifier: &str, href: &str) -> String {
    let elements = "<cap:event>Wind</cap:event><cap:sent>2025-03-01T12:00:00Z</cap:sent>";
    format!("<cap:identifier>{identifier}</cap:identifier>{elements}{}", link(href))
}

/// The message that the last part of the path names.
fn document(request: &Request) -> Reply {
    Reply::ok(message(request.path().rsplit('/').next().unwrap(), ""))
}

/// Their identifiers in order, with a `?` after a summary's.
fn held(rig: &Rig) -> Vec<String> {
    let shown = |record| match record {
        Observation::Alert(it) => format!("{}{}", it.identifier, if it.is_summary { "?" } else { "" }),
        other => panic!("{other:?} is no alert"),
    };
    let mut held: Vec<_> = rig.records().into_iter().map(shown).collect();
    held.sort();
    held
}

fn asked(server: &Server, path: &str) -> usize {
    server.requests().iter().filter(|request| request.path() == path).count()
}

fn poll_on(rig: &Rig, server: &Server) {
    let before = asked(server, "/index");
    rig.until(|_| asked(server, "/index") >= before + 3);
}

#[test]
fn each_message_is_fetched_once_however_long_the_index_and_across_a_restart() {
    let listed = Arc::new(Mutex::new(0..110));
    let shown = Arc::clone(&listed);
    let server = Server::start(move |request| {
        let numbers: Range<u32> = shown.lock().unwrap().clone();
        let tag = format!("\"{}\"", numbers.end);
        let twice = numbers
            .flat_map(|number| [0, 1].map(|_| summary(&format!("m{number}"), &format!("cap/m{number}"))));
        match request.path() {
            "/index" if request.header("if-none-match") == Some(&tag) => Reply::status(304),
            "/index" => Reply::ok(index(twice)).header("etag", &tag),
            _ => document(request),
        }
    });
    let mut rig = start(server.url("/index"), json!({}));
    rig.until(|_| server.requests().iter().any(|request| request.header("if-none-match").is_some()));
    assert_eq!(rig.records().len(), 110);
    assert_eq!(server.requests()[101].path(), "/index");

    rig.stop();
    *listed.lock().unwrap() = 100..112;
    rig.restart();
    rig.until(|rig| rig.records().len() == 112);
    poll_on(&rig, &server);
    assert!((0..112).all(|number| asked(&server, &format!("/cap/m{number}")) == 1));
    assert!(held(&rig).iter().all(|identifier| !identifier.ends_with('?')));
}

#[test]
fn no_message_is_lost_to_a_fault_of_the_index_or_of_its_own() {
    let half = Reply::ok(&message("a", "").as_bytes()[..90]);
    let mut faults: Vec<_> = Reply::faults().into_iter().chain([half.then_drop()]).rev().collect();
    let server = Server::start(move |request| match request.path() {
        "/index" => Reply::ok(index([link("/a"), link("/b")])).header("etag", "\"1\""),
        "/a" => faults.pop().unwrap_or_else(|| document(request)),
        _ => document(request),
    });
    server.queue(Reply::faults());
    let rig = Rig::start(polling(server.url("/index"), json!({})), Reader::new(Kind::Alerts));
    rig.until(|rig| rig.records().len() == 2 && rig.health().state == FeedState::Healthy);
    assert_eq!(held(&rig), ["a", "b"]);
    assert!(asked(&server, "/a") >= 7 && rig.health().repeats == 0);
}

#[test]
fn a_summary_stands_in_for_a_message_that_is_not_there() {
    let server = Server::start(|request| match request.path() {
        "/index" => Reply::ok(index([summary("gone", "/gone"), summary("broken", "/broken")])),
        "/gone" => Reply::status(404),
        _ => Reply::status(500),
    });
    let rig = start(server.url("/index"), json!({}));
    rig.until(|rig| asked(&server, "/broken") > 10 && rig.health().state == FeedState::Healthy);
    let tries = asked(&server, "/gone");
    poll_on(&rig, &server);
    assert_eq!(asked(&server, "/gone"), tries);
    assert_eq!(held(&rig), ["broken?", "gone?"]);
}

#[test]
fn links_lead_only_where_the_operator_allows_and_keys_stay_at_home() {
    const KEY: &str = "k3y-0123456789-abcdef";
    let (listed, unlisted) = (Server::start(document), Server::start(document));
    let entries = [
        summary("a", "/a"),
        summary("b", &listed.url(&format!("/b?key={KEY}"))),
        summary("c", &unlisted.url("/c")),
    ];
    let home = Server::start(move |request| match request.path() {
        "/index" => Reply::ok(index(entries.clone())),
        _ => document(request),
    });
    let folder = Folder::new();
    let key = json!({"file": folder.file("key", KEY)});
    let rig = start(
        home.url("/index"),
        json!({"token": key, "query": {"key": key}, "link_origins": [listed.url("")]}),
    );
    rig.until(|rig| ["a", "b", "c?"].iter().all(|&wanted| held(rig).contains(&wanted.to_owned())));

    let has_key = |it: &Request| it.query("key").is_some() && it.header("authorization").is_some();
    assert!(home.requests().iter().all(has_key));
    assert!(!format!("{:?} {:?}", listed.requests(), rig.cursor()).contains(KEY));
    assert!(unlisted.requests().is_empty());
}

#[test]
fn following_can_be_turned_off() {
    let server = Server::start(|_| Reply::ok(index([summary("a", "/a")])));
    let rig = start(server.url("/index"), json!({"follow_links": false}));
    poll_on(&rig, &server);
    assert_eq!((held(&rig), asked(&server, "/a")), (vec!["a?".to_owned()], 0));
}
