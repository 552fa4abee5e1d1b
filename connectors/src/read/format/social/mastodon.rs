//! Mastodon: statuses, and the events of its streaming API.

use roundtable_ontology::{Deleted, Hearsay, Metres, Post, Timestamp};

use super::{Item, Network, Object, lacks, plausible};
use crate::read::error::Fault;

/// The tags after which a new line starts. The others may stand within a word, as in `#<span>flood</span>`.
const BREAKS: [&str; 6] = ["p", "br", "li", "blockquote", "pre", "div"];
/// What was written for followers or for one person is not for a control room.
const NOT_PUBLIC: [&str; 2] = ["private", "direct"];

pub(super) struct Mastodon;

impl Network for Mastodon {
    const NAME: &str = "statuses of Mastodon";

    fn claims(message: &Object) -> bool {
        let is_about_status =
            ["update", "delete", "status.update"].iter().any(|name| message.is("event", name));
        (message.has("content") && message.object("account").is_some())
            || (message.has("event") && message.list("stream").is_ok_and(|mut names| names.next().is_some()))
            || (is_about_status
                && message.id(&["payload"]).is_ok_and(|id| id.bytes().all(|it| it.is_ascii_alphanumeric())))
            || (is_about_status && payload(message, |status| Ok(status.has("account"))).unwrap_or(false))
    }

    fn read(message: &Object) -> Result<Vec<Item>, Fault> {
        match (message.text("event").as_deref(), message.text("error")) {
            (_, Some(error)) => Ok(vec![Item::Notice(error)]),
            (None, _) => status(message),
            (Some("update"), _) => payload(message, status),
            (Some("delete"), _) => {
                Ok(vec![Item::Deletion { of: Deleted::Post, id: message.id(&["payload"])?, time: None }])
            }
            (Some(_), _) => Ok(Vec::new()),
        }
    }
}

/// Reads an event's payload, which is JSON within a string unless whoever recorded it has unpacked that.
fn payload<T>(event: &Object, read: fn(&Object) -> Result<T, Fault>) -> Result<T, Fault> {
    match event.text("payload") {
        Some(text) => read(&Object::parse(&text)?),
        None => read(&event.object("payload").ok_or_else(|| lacks("payload"))?),
    }
}

fn status(status: &Object) -> Result<Vec<Item>, Fault> {
    if NOT_PUBLIC.iter().any(|visibility| status.is("visibility", visibility)) {
        return Ok(Vec::new());
    }
    let boosted = status.object("reblog");
    let written = boosted.as_ref().unwrap_or(status);
    let content = to_text(&written.text("content").ok_or_else(|| lacks("content"))?);
    // Bad news is often put behind a warning, which then holds the very word.
    let warning = written.text("spoiler_text").unwrap_or_default();
    Ok(vec![Item::Post(Post {
        time: status.time("created_at").ok_or_else(|| lacks("created_at"))?,
        id: status.id(&["id"])?,
        author: status.object("account").ok_or_else(|| lacks("account"))?.id(&["acct", "id"])?,
        text: format!("{warning}\n{content}").trim().to_owned(),
        point: None,
        radius: Metres(0.0),
        hearsay: boosted.is_some().then_some(Hearsay::Repost),
    })])
}

/// An id holds the milliseconds since 1970, above 16 bits of other things.
pub(super) fn time_of(id: &str) -> Option<Timestamp> {
    plausible(id.parse::<i64>().ok()? >> 16)
}

/// The server has cleaned the HTML, so every `<` starts a tag.
fn to_text(html: &str) -> String {
    let mut parts = html.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (tag, rest) = part.split_once('>').unwrap_or(("", part));
        let name = tag.trim_start_matches('/').split([' ', '/']).next().unwrap_or_default();
        if BREAKS.iter().any(|it| it.eq_ignore_ascii_case(name)) && !text.is_empty() && !text.ends_with('\n')
        {
            text.push('\n');
        }
        text.push_str(rest);
    }
    html_escape::decode_html_entities(&text).into_owned()
}
