//! Twitter's API v1.1, in which archives of posts are kept: statuses, search results and the stream's notices.

use roundtable_ontology::{Deleted, Hearsay, Metres, Post, Timestamp};

use super::position::{self, Position};
use super::{Item, Network, Object, lacks, plausible};
use crate::read::error::Fault;

/// Each message that takes something back: its name, what it takes, and the members that may hold the id.
/// Scrubbing asks only for an author's positions, without which their posts are of no use.
const TAKING_BACK: [(&str, Deleted, &[&str]); 6] = [
    ("status_withheld", Deleted::Post, &["id_str", "id"]),
    ("user_withheld", Deleted::Author, &["id_str", "id"]),
    ("user_delete", Deleted::Author, &["id_str", "id"]),
    ("user_protect", Deleted::Author, &["id_str", "id"]),
    ("user_suspend", Deleted::Author, &["id_str", "id"]),
    ("scrub_geo", Deleted::Author, &["user_id_str", "user_id"]),
];

pub(super) struct Twitter;

impl Network for Twitter {
    const NAME: &str = "posts of Twitter's API v1.1";

    fn claims(message: &Object) -> bool {
        (message.object("user").is_some() && created_at(message).is_some())
            || message.has("search_metadata")
            || message.at("delete", &[]).has("status")
            || TAKING_BACK.iter().any(|(name, ..)| message.object(name).is_some())
            || notice(message).is_some()
    }

    fn claims_start(text: &str) -> bool {
        ["\"statuses\"", "\"id_str\""].iter().all(|member| text.contains(member))
    }

    fn read(message: &Object) -> Result<Vec<Item>, Fault> {
        if let Some(delete) = message.object("delete") {
            let id = delete.at("status", &[]).id(&["id_str", "id"])?;
            return Ok(vec![Item::Deletion { of: Deleted::Post, id, time: stamp(&delete) }]);
        }
        for (name, of, keys) in TAKING_BACK {
            if let Some(event) = message.object(name) {
                return Ok(vec![Item::Deletion { of, id: event.id(keys)?, time: stamp(&event) }]);
            }
        }
        if message.has("statuses") {
            return Ok(message.list("statuses")?.map(|status| post(&status).into()).collect());
        }
        Ok(vec![notice(message).map_or_else(|| post(message).into(), Item::Notice)])
    }
}

fn notice(message: &Object) -> Option<String> {
    let limit =
        || message.object("limit")?.get::<u64>("track").map(|_| "limit: posts were held back".to_owned());
    let said = |name, member| message.object(name).filter(|it| it.has("code"))?.text(member);
    limit().or_else(|| said("disconnect", "reason")).or_else(|| said("warning", "message"))
}

fn post(status: &Object) -> Result<Post, Fault> {
    let text = status.at("extended_tweet", &[]).text("full_text");
    let text = text.or_else(|| status.text("full_text")).or_else(|| status.text("text"));
    let (point, radius) = position(status).unzip();
    Ok(Post {
        id: status.id(&["id_str", "id"])?,
        time: created_at(status).or_else(|| stamp(status)).ok_or_else(|| lacks("created_at"))?,
        author: status.object("user").ok_or_else(|| lacks("user"))?.id(&["id_str", "id", "screen_name"])?,
        text: unescape(&text.ok_or_else(|| lacks("text"))?),
        point,
        radius: radius.unwrap_or(Metres(0.0)),
        hearsay: status.has("retweeted_status").then_some(Hearsay::Repost),
    })
}

/// `coordinates` has the longitude first, and the older `geo` the latitude.
fn position(status: &Object) -> Option<Position> {
    let pair = |member| status.object(member)?.get::<[f64; 2]>("coordinates");
    let place = || {
        let [ring]: [Vec<[f64; 2]>; 1] = status.at("place", &["bounding_box"]).get("coordinates")?;
        let edge = |axis: usize, outer: fn(f64, f64) -> f64| ring.iter().map(|it| it[axis]).reduce(outer);
        position::around([edge(0, f64::min)?, edge(1, f64::min)?, edge(0, f64::max)?, edge(1, f64::max)?])
    };
    let point = pair("coordinates").and_then(|[lon, lat]| position::exact(lat, lon));
    point.or_else(|| pair("geo").and_then(|[lat, lon]| position::exact(lat, lon))).or_else(place)
}

fn created_at(status: &Object) -> Option<Timestamp> {
    // The weekday says nothing more, and so need not be right.
    let text = status.text("created_at")?;
    plausible(
        jiff::Timestamp::strptime("%b %d %H:%M:%S %z %Y", text.split_once(' ')?.1).ok()?.as_millisecond(),
    )
}

fn stamp(event: &Object) -> Option<Timestamp> {
    event.time("timestamp_ms").or_else(|| plausible(event.id(&["timestamp_ms"]).ok()?.parse().ok()?))
}

/// Twitter and X escape these three, though the text is no HTML.
pub(super) fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
