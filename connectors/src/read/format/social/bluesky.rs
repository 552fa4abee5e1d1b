//! Bluesky's Jetstream, in both protocols. `/subscribe` nests a commit within its event; `subscribeEvents` lays it
//! flat, and wraps the event in a frame.

use roundtable_ontology::{Deleted, Metres, Post, Span, Timestamp};

use super::{Item, Network, Object, lacks, plausible};
use crate::read::error::Fault;

const POSTS: &str = "app.bsky.feed.post";
const EVENT_TYPES: &str = "network.bsky.jetstream.";
/// `createdAt` is whatever the author's program wrote. It is believed up to this long before the server saw the
/// post, which is as late as an agent still counts one.
const MAX_DELAY: Span = Span::minutes(5);
/// An account with one of these is inactive only because its server is behind.
const PASSING_STATES: [&str; 2] = ["desynchronized", "throttled"];

pub(super) struct Jetstream;

impl Network for Jetstream {
    const NAME: &str = "events of Bluesky's Jetstream";

    fn claims(message: &Object) -> bool {
        let is_event = |it: &Object| it.text("$type").is_some_and(|kind| kind.starts_with(EVENT_TYPES));
        (message.has("did") && message.has("time_us"))
            || is_event(message)
            || is_event(&message.at("payload", &[]))
            || message.is("$type", "error")
    }

    fn read(message: &Object) -> Result<Vec<Item>, Fault> {
        let payload = message.object("payload");
        let event = payload.as_ref().unwrap_or(message);
        if !event.has("did") {
            let notice = event.text("error").or_else(|| event.text("name"));
            return Ok(vec![Item::Notice(notice.ok_or_else(|| lacks("did"))?)]);
        }
        let did = event.id(&["did"])?;
        let seen =
            event.get::<i64>("time_us").and_then(|us| plausible(us / 1000)).or_else(|| event.time("time"));
        if let Some(account) = event.object("account") {
            let is_gone = account.get("active") == Some(false)
                && !PASSING_STATES.iter().any(|state| account.is("status", state));
            return Ok(Vec::from_iter(is_gone.then_some(Item::Deletion {
                of: Deleted::Author,
                id: did,
                time: seen,
            })));
        }

        let nested = event.object("commit");
        let commit = nested.as_ref().unwrap_or(event);
        if !commit.is("collection", POSTS) {
            return Ok(Vec::new());
        }
        let id = format!("at://{did}/{POSTS}/{}", commit.id(&["rkey"])?).into();
        match commit.text("operation").ok_or_else(|| lacks("operation"))?.as_str() {
            "delete" => Ok(vec![Item::Deletion { of: Deleted::Post, id, time: seen }]),
            "create" => {
                let record = commit.at("record", &[]);
                let time = believed(record.time("createdAt"), seen.ok_or_else(|| lacks("time_us"))?);
                let text = record.text("text").ok_or_else(|| lacks("record.text"))?;
                let post =
                    Post { time, id, author: did, text, point: None, radius: Metres(0.0), hearsay: None };
                Ok(vec![Item::Post(post)])
            }
            _ => Ok(Vec::new()),
        }
    }
}

fn believed(claimed: Option<Timestamp>, seen: Timestamp) -> Timestamp {
    claimed.filter(|claimed| (seen - MAX_DELAY..=seen).contains(claimed)).unwrap_or(seen)
}
