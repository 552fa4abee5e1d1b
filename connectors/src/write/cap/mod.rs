//! Alarms in the Common Alerting Protocol 1.2, and an Atom feed of them.
//!
//! No message is stored. An alarm's chain is a function of its revisions, in which each message depends only on
//! the revisions up to its own. So a message that was sent never changes, and replay and service agree.

mod alert;
mod atom;
mod chain;
mod xml;

use roundtable_ontology::{Alarm, AlarmEvent, Timestamp};

pub use self::atom::{Feed, atom};
use self::chain::{Chain, Step};

/// Who issues the messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sender {
    id: String,
    name: String,
    language: String,
}

/// What CAP does not allow in a [`Sender`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SenderError {
    /// The id could not stand in a list of references.
    #[error("`sender` must be an address such as alarms@city.example, with no space, comma, `<` or `&`")]
    Id,
    /// The language is no RFC 3066 code.
    #[error("`language` must be a code such as en or de-AT")]
    Language,
}

impl Sender {
    /// A sender with an `id` that is unique in the world, a `name` for people, and the `language` of its texts.
    pub fn new(id: &str, name: &str, language: &str) -> Result<Self, SenderError> {
        let fits = |c: char| c.is_ascii_graphic() && !",<&".contains(c);
        let is_subtag = |(position, tag): (usize, &str)| {
            let fits = |c: char| c.is_ascii_alphabetic() || (position > 0 && c.is_ascii_digit());
            (1..=8).contains(&tag.len()) && tag.chars().all(fits)
        };
        if id.is_empty() || !id.chars().all(fits) {
            Err(SenderError::Id)
        } else if !language.split('-').enumerate().all(is_subtag) {
            Err(SenderError::Language)
        } else {
            Ok(Self { id: id.to_owned(), name: name.to_owned(), language: language.to_owned() })
        }
    }

    /// What its messages give as their `sender`.
    pub fn id(&self) -> &str {
        &self.id
    }
}

/// Who reads a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The control room and its partners, who follow an alarm from its first revision.
    Restricted,
    /// Anybody. They see only what a person has approved, and how it ended.
    Public,
}

/// CAP's `msgType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageType {
    /// It starts a chain.
    Alert,
    /// It replaces its predecessors.
    Update,
    /// It calls them off.
    Cancel,
}

/// One CAP message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// Unique for its sender, and safe in a file's name and in an address.
    pub identifier: String,
    /// When it was issued: a whole second, and never before its predecessor.
    pub sent: Timestamp,
    /// What it does to its predecessors.
    pub kind: MessageType,
    /// Its headline, which says so if it is an exercise or an end.
    pub headline: String,
    /// The alarm as far as the audience may know it. For the public it names no person, site or incident.
    pub alarm: Alarm,
    /// The document.
    pub xml: String,
}

/// All messages about one alarm, from its revisions in their order.
pub fn messages(revisions: &[AlarmEvent], sender: &Sender, audience: Audience) -> Vec<Message> {
    let chain = Chain::of(revisions, audience);
    chain.steps().map(|(earlier, step)| message(earlier, step, sender)).collect()
}

/// The last of [`messages`], without the cost of the others.
pub fn latest(revisions: &[AlarmEvent], sender: &Sender, audience: Audience) -> Option<Message> {
    Chain::of(revisions, audience).steps().last().map(|(earlier, step)| message(earlier, step, sender))
}

/// The one of [`messages`] that has this identifier, without the cost of the others.
pub fn find(
    revisions: &[AlarmEvent],
    sender: &Sender,
    audience: Audience,
    identifier: &str,
) -> Option<Message> {
    let chain = Chain::of(revisions, audience);
    let found = chain.steps().find(|(_, step)| step.identifier == identifier);
    found.map(|(earlier, step)| message(earlier, step, sender))
}

fn message(earlier: &[Step], step: &Step, sender: &Sender) -> Message {
    Message {
        identifier: step.identifier.clone(),
        sent: step.sent,
        kind: step.kind,
        headline: alert::headline(&step.alarm),
        alarm: step.alarm.clone(),
        xml: alert::document(earlier, step, sender),
    }
}
