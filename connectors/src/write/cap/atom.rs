//! An Atom feed (RFC 4287) that links to CAP messages.

use roundtable_ontology::{Span, Timestamp};

use super::chain::token;
use super::{Message, Sender, xml};

const NAMESPACE: &str = "http://www.w3.org/2005/Atom";

/// What a feed says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Feed<'a> {
    /// Its own address.
    pub url: &'a str,
    /// Who issues it.
    pub sender: &'a Sender,
    /// Whether the deployment is in an exercise.
    pub exercise: bool,
    /// The time that it bears if it has no entry.
    pub now: Timestamp,
}

/// The feed with one entry for each message, newest first. `link` gives a message's address.
pub fn atom(feed: Feed<'_>, messages: &[Message], link: impl Fn(&Message) -> String) -> String {
    let mut messages: Vec<_> = messages.iter().collect();
    messages.sort_by(|a, b| (b.sent, &b.identifier).cmp(&(a.sent, &a.identifier)));
    let updated = messages.first().map_or(feed.now.floor(Span::seconds(1)), |newest| newest.sent);
    // Ids must outlast a change of address, so they are made from the sender.
    let id = format!("urn:roundtable:{}", token(&feed.sender.id));
    let mark = if feed.exercise { "EXERCISE: " } else { "" };
    xml::document("feed", NAMESPACE, |xml| {
        xml.text("id", &id)?;
        xml.text("title", &format!("{mark}Alarms from {}", feed.sender.name))?;
        xml.text("updated", &updated.to_string())?;
        xml.element("author", |xml| xml.text("name", &feed.sender.name))?;
        xml.empty("link", &[("rel", "self"), ("type", "application/atom+xml"), ("href", feed.url)])?;
        messages.iter().try_for_each(|message| {
            let Message { identifier, sent, kind, headline, alarm, .. } = message;
            xml.element("entry", |xml| {
                xml.text("id", &format!("{id}:{identifier}"))?;
                xml.text("title", headline)?;
                xml.text("updated", &sent.to_string())?;
                let rating = format!("{:?}, {:?}, {:?}", alarm.severity, alarm.urgency, alarm.certainty);
                xml.text("summary", &format!("{kind:?}: {rating}"))?;
                xml.empty("category", &[("term", &alarm.label)])?;
                let href = link(message);
                xml.empty("link", &[("rel", "alternate"), ("type", "application/cap+xml"), ("href", &href)])
            })
        })
    })
}
