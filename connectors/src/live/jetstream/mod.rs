//! `jetstream`: Bluesky's posts, by either of Jetstream's two protocols. The address says which.

mod event;
mod filter;
mod position;

use serde::Deserialize;
use url::Url;

use self::event::Frame;
use self::filter::Filter;
use self::position::{Position, Start};
use super::batch::{Inlet, MAX_MESSAGE_BYTES, USUAL_BACKOFF};
use super::social::{self, Message, Stream};
use super::socket::{self, Dialler, Rejection, Socket};
use super::{AnyConnector, Backoff, Connector, Failure, Outlet, Settings, Setup};
use crate::clock::wall_clock;
use crate::read::Kind;

const BAD_URL: &str = "`url` must be an address that starts with wss:// or ws://";
const POSTS: &str = "app.bsky.feed.post";
/// The path of the newer protocol ends in this.
const NUMBERED: &str = "network.bsky.jetstream.subscribeEvents";
/// The authors are named in the address, and proxies refuse one of more than 8 KiB.
const MAX_AUTHORS: usize = 100;
/// Bluesky has dozens of posts a second. A server that answers so many pings without one has lost its own source.
const MAX_IDLE_PINGS: u32 = 4;

/// The settings of a feed of the type `jetstream`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JetstreamSettings {
    url: String,
    #[serde(default)]
    languages: Vec<String>,
    /// By their DIDs.
    #[serde(default)]
    authors: Vec<String>,
    #[serde(default)]
    words: Vec<String>,
}

impl Settings for JetstreamSettings {
    fn faults(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let is_tag =
            |tag: &String| (2..=3).contains(&tag.len()) && tag.bytes().all(|byte| byte.is_ascii_alphabetic());
        let are_dids = self.authors.iter().all(|author| author.starts_with("did:"));
        let too_many = format!("there may be at most {MAX_AUTHORS} `authors`; give the others a second feed");
        let checks = [
            ("url", socket::address(&self.url).is_some(), BAD_URL),
            ("languages", self.languages.iter().all(is_tag), "a language is a code such as \"de\""),
            ("authors", are_dids, "an author is a DID such as \"did:plc:…\", not a handle"),
            ("authors", self.authors.len() <= MAX_AUTHORS, &too_many),
            ("words", self.words.iter().all(|word| !word.trim().is_empty()), "a word cannot be empty"),
        ];
        social::faults(kind, &self.url, checks)
    }

    /// The time in its cursor holds on any host, and in both protocols.
    fn scope(&self) -> String {
        String::new()
    }

    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure> {
        let mut url = socket::address(&self.url).ok_or_else(|| Failure::Refused(BAD_URL.to_owned()))?;
        setup.hide_keys_of(&url);
        if url.path() == "/" {
            url.set_path("/subscribe");
        }
        let is_numbered = url.path().ends_with(NUMBERED);
        let numbering = is_numbered.then(|| url.origin().ascii_serialization());
        // An account's events say that all its posts are gone. The older protocol sends them unasked.
        let (wanted, author): (&[_], _) = match is_numbered {
            true => (&[("collections", POSTS), ("kinds", "commit"), ("kinds", "account")], "dids"),
            false => (&[("wantedCollections", POSTS)], "wantedDids"),
        };
        url.query_pairs_mut()
            .extend_pairs(wanted)
            .extend_pairs(self.authors.iter().map(|did| (author, did)))
            // A larger message would end the connection, and come again after each resume.
            .append_pair("maxMessageSizeBytes", &MAX_MESSAGE_BYTES.to_string());
        let (dialler, filter) = (Dialler::new(&url, setup)?, Filter::new(self)?);
        Ok(Box::new(Jetstream { url, numbering, dialler, filter }))
    }
}

struct Jetstream {
    url: Url,
    /// The host whose sequence numbers the events carry, if they carry any.
    numbering: Option<String>,
    dialler: Dialler,
    filter: Filter,
}

impl Connector for Jetstream {
    fn backoff(&self) -> Backoff {
        USUAL_BACKOFF
    }

    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
        let mut position = Position::resume(outlet.cursor(), self.numbering.as_deref());
        let socket = self.open(&mut position).await?;
        // A few authors may have nothing to say for days, and the connection may not last until they have.
        if self.filter.names_authors() {
            position.assume(wall_clock());
        }
        let mut events = Events { socket, position, filter: &self.filter, idle_pings: 0, is_misled: false };
        social::relay(&mut events, outlet).await
    }
}

impl Jetstream {
    /// Starts as near to the position as the server allows.
    async fn open(&self, position: &mut Position) -> Result<Socket, Failure> {
        loop {
            let (mut url, start) = (self.url.clone(), position.start());
            if let Start::Number(cursor) | Start::Time(cursor) = start {
                url.query_pairs_mut().append_pair("cursor", &cursor.to_string());
            }
            match self.dialler.open(&url, None).await {
                Ok(socket) => return Ok(socket),
                // The body need not have come with the head, so only one that blames something else rules this out.
                Err(Rejection { failure: Failure::Status { status: 400, .. }, body })
                    if start != Start::Live && event::may_blame_cursor(&body) =>
                {
                    tracing::warn!("Jetstream refuses the cursor; posts that it no longer holds are missed");
                    position.give_up(start);
                }
                Err(Rejection { failure, .. }) => return Err(failure),
            }
        }
    }
}

struct Events<'a> {
    socket: Socket,
    position: Position,
    filter: &'a Filter,
    idle_pings: u32,
    /// The server did not know our number, and goes on from the present. Our time will find the place.
    is_misled: bool,
}

impl Inlet for Events<'_> {
    type Message = Message;

    async fn next(&mut self) -> Result<Option<Message>, Failure> {
        if self.is_misled {
            return Err(Failure::Network("the server has numbered its events anew".to_owned()));
        }
        let Some(text) = self.socket.next().await? else {
            self.idle_pings += u32::from(!self.filter.names_authors());
            return if self.idle_pings < MAX_IDLE_PINGS { Ok(None) } else { Err(Failure::Stalled) };
        };
        match Frame::parse(&text) {
            None => Ok(Some(Message::foreign(&text))),
            Some(Frame::Event(event)) => {
                self.idle_pings = 0;
                self.position.pass(event.number, event.time_us, wall_clock());
                Ok(self.filter.passes(&event).then_some(Message::Wanted(text)))
            }
            Some(Frame::Info(name)) if name == "FutureCursor" => {
                self.is_misled = self.position.forget_number();
                Ok(None)
            }
            Some(Frame::Info(name)) => {
                if name == "OutdatedCursor" {
                    tracing::warn!(
                        "Jetstream no longer holds all that was missed; it goes on from its oldest"
                    );
                }
                Ok(None)
            }
            Some(Frame::Error(name)) => Err(Failure::Network(format!("the server has closed it: {name}"))),
        }
    }

    fn bytes(message: &Message) -> usize {
        message.bytes()
    }
}

impl Stream for Events<'_> {
    fn cursor(&self) -> Option<String> {
        self.position.cursor()
    }
}

/// For [`probe`](super::probe).
pub(super) fn probe<'a>(messages: impl Iterator<Item = &'a str>) {
    let mut position = Position::resume(None, Some(NUMBERED));
    for frame in messages.filter_map(Frame::parse) {
        if let Frame::Event(event) = frame {
            position.pass(event.number, event.time_us, wall_clock());
        }
    }
    assert_eq!(Position::resume(position.cursor().as_deref(), Some(NUMBERED)).start(), position.start());
}
