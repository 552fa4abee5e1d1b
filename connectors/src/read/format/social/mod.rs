//! Posts as the social networks send them: JSON messages, of which only some are posts.

mod bluesky;
mod mastodon;
mod messages;
mod object;
mod position;
mod twitter;
mod x;

use std::collections::{BTreeSet, VecDeque};
use std::io::BufReader;

use roundtable_ontology::{Deleted, Deletion, Name, Observation, Post, Timestamp};

use self::messages::{Message, Messages};
use self::object::Object;
use super::{Format, Found, Opening, Records};
use crate::read::error::{Cause, Fault, quote};
use crate::read::text::{self, Bytes, Head};
use crate::read::{Kind, Record};

pub(super) const BLUESKY: Format = format::<bluesky::Jetstream>();
pub(super) const MASTODON: Format = format::<mastodon::Mastodon>();
pub(super) const TWITTER: Format = format::<twitter::Twitter>();
pub(super) const X: Format = format::<x::X>();

/// Twenty times the largest page that any of the networks gives.
const MAX_PAGE_ENTRIES: usize = 10_000;
/// So many deletions at the start of a file wait for a post, by which they are dated.
const MAX_UNDATED: usize = 10_000;
/// Enough to see what the network complained of.
const MAX_NOTICES: usize = 5;
/// From 2000 to 2100, in milliseconds. No post is from before or after.
const PLAUSIBLE: std::ops::Range<i64> = 946_684_800_000..4_102_444_800_000;

trait Network {
    /// As in "this is …".
    const NAME: &str;

    /// Whether the message can only be one of this network's.
    fn claims(message: &Object) -> bool;

    /// The same for the start of a message that is too long to be seen whole.
    fn claims_start(_text: &str) -> bool {
        false
    }

    /// What the message says.
    fn read(message: &Object) -> Result<Vec<Item>, Fault>;
}

enum Item {
    Post(Post),
    /// Not every network says when.
    Deletion {
        of: Deleted,
        id: Name,
        time: Option<Timestamp>,
    },
    /// What the network says of the stream or the request.
    Notice(String),
    /// One bad post of a page.
    Bad(Fault),
}

impl From<Result<Post, Fault>> for Item {
    fn from(post: Result<Post, Fault>) -> Self {
        post.map_or_else(Self::Bad, Self::Post)
    }
}

const fn format<N: Network>() -> Format {
    Format { name: N::NAME, kinds: &[Kind::Posts], recognises: recognises::<N>, open: open::<N> }
}

/// A stream may begin with anything, so every message of the head gets its say.
fn recognises<N: Network>(head: &Head) -> bool {
    if !head.text.contains('{') {
        return false;
    }
    let mut messages = Messages::new(head.text.as_bytes());
    std::iter::from_fn(|| messages.next().ok().flatten()).any(|Message { bytes, .. }| {
        let text = text::decode(&bytes);
        text.starts_with('{')
            && Object::parse(&text).map_or_else(|_| N::claims_start(&text), |it| N::claims(&it))
    })
}

fn open<N: Network>(Opening { origin, reader, .. }: Opening) -> Result<Box<dyn Records>, Cause> {
    Ok(Box::new(Social {
        messages: Messages::new(BufReader::new(origin.open(reader.progress.clone())?)),
        read: N::read,
        ready: VecDeque::new(),
        undated: Vec::new(),
        latest: None,
        notices: BTreeSet::new(),
    }))
}

struct Social {
    messages: Messages<BufReader<Bytes>>,
    read: fn(&Object) -> Result<Vec<Item>, Fault>,
    ready: VecDeque<Found>,
    /// Deletions that came before any time was known, with their lines.
    undated: Vec<(u64, Deleted, Name)>,
    /// The time of the last record.
    latest: Option<Timestamp>,
    notices: BTreeSet<String>,
}

impl Records for Social {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        while self.ready.is_empty() {
            match self.messages.next() {
                Ok(Some(message)) => self.take(&message),
                Ok(None) => {
                    self.date_deletions();
                    break;
                }
                Err(error) => return Err(self.messages.blame(error)),
            }
        }
        Ok(self.ready.pop_front())
    }

    fn notes(&self) -> Vec<String> {
        self.notices.iter().map(|notice| format!("the network said {notice}")).collect()
    }
}

impl Social {
    fn take(&mut self, message: &Message) {
        let (line, text) = (message.line, text::decode(&message.bytes));
        let items =
            message.check_length().and_then(|()| Object::parse(&text)).and_then(|it| (self.read)(&it));
        let items = items.unwrap_or_else(|fault| vec![Item::Bad(fault)]);
        if items.iter().all(|item| matches!(item, Item::Notice(_))) {
            self.ready.push_back(Found { line, record: Err(Fault::Unrelated) });
        }
        for item in items {
            match item {
                Item::Post(post) => self.give(line, Observation::Post(post)),
                Item::Deletion { of, id, time } => match time.or(self.latest) {
                    Some(time) => self.give(line, Observation::Deletion(Deletion { time, id, of })),
                    None => self.undated.push((line, of, id)),
                },
                Item::Notice(text) if self.notices.len() < MAX_NOTICES => self.notices.extend([quote(&text)]),
                Item::Notice(_) => {}
                Item::Bad(fault) => self.ready.push_back(Found { line, record: Err(fault) }),
            }
        }
        if self.undated.len() >= MAX_UNDATED {
            self.date_deletions();
        }
    }

    fn give(&mut self, line: u64, observation: Observation) {
        self.latest = Some(observation.time());
        self.date_deletions();
        self.ready.push_back(Found { line, record: Ok(Record::Usable(observation)) });
    }

    /// Gives out the deletions that were waiting for a time. With none to go by, Mastodon's ids tell when the post
    /// was written, which is the earliest that it can have been deleted.
    fn date_deletions(&mut self) {
        for (line, of, id) in self.undated.drain(..) {
            let time = self.latest.or_else(|| mastodon::time_of(&id)).unwrap_or(Timestamp::from_millis(0));
            let record = Ok(Record::Usable(Observation::Deletion(Deletion { time, id, of })));
            self.ready.push_back(Found { line, record });
        }
    }
}

fn plausible(millis: i64) -> Option<Timestamp> {
    PLAUSIBLE.contains(&millis).then(|| Timestamp::from_millis(millis))
}

fn lacks(member: &str) -> Fault {
    Fault::Bad(format!("`{member}` is missing or cannot be read"))
}
