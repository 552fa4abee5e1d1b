//! X's API v2: pages of a search, the filtered stream, and the compliance streams.

use std::collections::BTreeMap;

use roundtable_ontology::{Deleted, Hearsay, Metres, Name, Post, Timestamp};

use super::position::{self, Position};
use super::twitter::unescape;
use super::{Item, Network, Object, lacks, plausible};
use crate::read::error::Fault;

/// An id holds the milliseconds since this time, above 22 bits of other things.
const ID_EPOCH_MS: i64 = 1_288_834_974_657;

/// The compliance events that take something back. Scrubbing asks only for an author's positions, without which
/// their posts are of no use.
const TAKING_BACK: [(&str, Deleted); 8] = [
    ("delete", Deleted::Post),
    ("withheld", Deleted::Post),
    ("drop", Deleted::Post),
    ("user_delete", Deleted::Author),
    ("user_protect", Deleted::Author),
    ("user_suspend", Deleted::Author),
    ("user_withheld", Deleted::Author),
    ("scrub_geo", Deleted::Author),
];
const OTHER_EVENTS: [&str; 6] = [
    "undrop",
    "tweet_edit",
    "user_undelete",
    "user_unprotect",
    "user_unsuspend",
    "user_profile_modification",
];

pub(super) struct X;

impl Network for X {
    const NAME: &str = "posts of X's API v2";

    fn claims(message: &Object) -> bool {
        let first = |key| message.list(key).ok().and_then(|mut entries| entries.next()).unwrap_or_default();
        let data = first("data");
        let mut events = TAKING_BACK.iter().map(|&(name, _)| name).chain(OTHER_EVENTS);
        (data.has("text") && (data.has("author_id") || data.has("edit_history_tweet_ids")))
            || (message.has("data") && message.has("matching_rules"))
            || events.any(|name| data.object(name).is_some())
            || (message.at("meta", &[]).has("result_count") && !message.has("data"))
            || is_problem(message)
            || is_problem(&first("errors"))
            || is_flattened(message)
    }

    fn claims_start(text: &str) -> bool {
        let has = |member: &str| text.contains(member);
        (has("\"data\"") && has("\"text\"") && (has("\"author_id\"") || has("\"edit_history_tweet_ids\"")))
            || (has("\"includes\"") && has("\"username\""))
    }

    fn read(message: &Object) -> Result<Vec<Item>, Fault> {
        let places = message.at("includes", &[]).list("places")?;
        let places = places.filter_map(|place| Some((place.id(&["id"]).ok()?, place_of(&place)?))).collect();
        // Errors beside the data only say that something which it refers to is gone.
        if message.has("data") {
            return Ok(message.list("data")?.filter_map(|data| item(&data, &places)).collect());
        }
        let said = |problem: &Object| ["title", "detail", "message"].iter().find_map(|key| problem.text(key));
        let problems = message.list("errors")?.filter_map(|error| said(&error)).chain(said(message));
        let notices: Vec<_> = problems.map(Item::Notice).collect();
        if notices.is_empty() && !message.has("meta") {
            return Ok(vec![Item::Post(post(message, &places)?)]);
        }
        Ok(notices)
    }
}

fn is_problem(object: &Object) -> bool {
    object.text("type").is_some_and(|kind| kind.contains("/2/problems/"))
        || object.has("disconnect_type")
        || object.has("connection_issue")
        || object.is("title", "operational-disconnect")
}

/// Archiving tools write each post alone, with its author and place inside it.
fn is_flattened(post: &Object) -> bool {
    post.has("author_id")
        && post.has("text")
        && ["author", "geo"].iter().any(|key| post.object(key).is_some())
}

fn item(data: &Object, places: &BTreeMap<Name, Position>) -> Option<Item> {
    for (name, of) in TAKING_BACK {
        if let Some(event) = data.object(name) {
            let id = event.at(if of == Deleted::Post { "tweet" } else { "user" }, &[]).id(&["id"]);
            return Some(id.map_or_else(Item::Bad, |id| Item::Deletion {
                of,
                id,
                time: event.time("event_at"),
            }));
        }
    }
    (!OTHER_EVENTS.iter().any(|name| data.has(name))).then(|| post(data, places).into())
}

fn post(data: &Object, places: &BTreeMap<Name, Position>) -> Result<Post, Fault> {
    let id = data.id(&["id"])?;
    let unasked = |_| Fault::Bad("the post has no `author_id`; ask X for it with `tweet.fields`".to_owned());
    let text = data.at("note_tweet", &[]).text("text").or_else(|| data.text("text"));
    let geo = data.at("geo", &[]);
    let exact = geo
        .at("coordinates", &[])
        .get("coordinates")
        .and_then(|[lon, lat]: [f64; 2]| position::exact(lat, lon));
    let place = || places.get(&geo.id(&["place_id"]).ok()?).copied();
    let (point, radius) = exact.or_else(place).or_else(|| place_of(&geo)).unzip();
    Ok(Post {
        time: data.time("created_at").or_else(|| time_of(&id)).ok_or_else(|| lacks("created_at"))?,
        id,
        author: data.id(&["author_id"]).map_err(unasked)?,
        text: unescape(&text.ok_or_else(|| lacks("text"))?),
        point,
        radius: radius.unwrap_or(Metres(0.0)),
        hearsay: data
            .list("referenced_tweets")?
            .any(|it| it.is("type", "retweeted"))
            .then_some(Hearsay::Repost),
    })
}

fn place_of(place: &Object) -> Option<Position> {
    position::around(place.object("geo")?.get("bbox")?)
}

/// `created_at` comes only if it was asked for. Ids from before the epoch simply count, and stayed below 2^35.
fn time_of(id: &str) -> Option<Timestamp> {
    plausible((id.parse::<i64>().ok().filter(|&id| id >= 1 << 35)? >> 22) + ID_EPOCH_MS)
}
