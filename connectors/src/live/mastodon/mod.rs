//! `mastodon`: public timelines of one instance. Its stream cannot resume, so after each connection the gap is
//! filled from the timelines' pages, while new posts wait in the socket.

mod instance;
mod position;
mod timeline;

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use url::Url;

use self::instance::Instance;
use self::position::Position;
use self::timeline::Timeline;
use super::batch::{Inlet, USUAL_BACKOFF};
use super::social::{self, Message, Stream};
use super::socket::{self, Dialler, Socket};
use super::{AnyConnector, Backoff, Connector, Failure, Outlet, Settings, Setup, http};
use crate::read::Kind;
use crate::secret::SecretSource;

const BAD_URL: &str = "`url` must be the instance's address, which starts with https:// or http://";
const BAD_STREAMING_URL: &str = "`streaming_url` must be an address that starts with wss:// or ws://";
/// Each costs a request at each connection, and an account may make 300 in five minutes.
const MAX_TIMELINES: usize = 50;
/// No more of one timeline's gap is filled, for the sake of the new posts that wait: 8,000 statuses.
const MAX_PAGES: usize = 200;
/// A gap that cannot be filled for so long is left open, for the same reason.
const GAP_PATIENCE: Duration = Duration::from_secs(10 * 60);

/// The settings of a feed of the type `mastodon`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MastodonSettings {
    url: String,
    /// Without it, the instance is asked.
    streaming_url: Option<String>,
    /// A user's access token.
    token: Option<SecretSource>,
    timelines: Vec<Timeline>,
}

impl Settings for MastodonSettings {
    fn faults(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let is_address = |url: &str| socket::address(url).is_some_and(|url| url.query().is_none());
        let count = format!("there must be from 1 to {MAX_TIMELINES} `timelines`");
        let checks = [
            ("url", http::address(&self.url).is_some(), BAD_URL),
            ("streaming_url", self.streaming_url.as_deref().is_none_or(is_address), BAD_STREAMING_URL),
            ("timelines", (1..=MAX_TIMELINES).contains(&self.timelines.len()), &count),
        ];
        social::faults(kind, &self.url, checks)
    }

    fn scope(&self) -> String {
        self.url.clone()
    }

    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure> {
        let refused = |message: &str| Failure::Refused(message.to_owned());
        let url = http::address(&self.url).ok_or_else(|| refused(BAD_URL))?;
        let streaming = |url| socket::address(url).ok_or_else(|| refused(BAD_STREAMING_URL));
        let streaming_url = self.streaming_url.as_deref().map(streaming).transpose()?;
        Ok(Box::new(Mastodon {
            dialler: Dialler::new(streaming_url.as_ref().unwrap_or(&url), setup)?,
            instance: Instance::new(url, self.token.as_ref(), setup)?,
            streaming_url,
            timelines: self.timelines.clone(),
            gap_since: None,
        }))
    }
}

struct Mastodon {
    instance: Instance,
    streaming_url: Option<Url>,
    dialler: Dialler,
    timelines: Vec<Timeline>,
    /// Since when filling the gap has failed.
    gap_since: Option<Instant>,
}

impl Connector for Mastodon {
    fn backoff(&self) -> Backoff {
        USUAL_BACKOFF
    }

    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
        let socket = self.subscribe().await?;
        let mut position = Position::resume(outlet.cursor(), &self.timelines);
        for timeline in &self.timelines {
            let Err(failure) = self.fill_gap(timeline, &mut position, outlet).await else { continue };
            // Some instances show their timelines only as streams.
            let is_closed = matches!(failure, Failure::Status { status: 401 | 403 | 404 | 410 | 422, .. });
            let is_hopeless = self.gap_since.get_or_insert_with(Instant::now).elapsed() >= GAP_PATIENCE;
            if !(is_closed || is_hopeless) {
                return Err(failure);
            }
            tracing::warn!(%timeline, cause = failure.cause(), "posts that were missed cannot be fetched");
            outlet.remark(format!("missed posts of {timeline} cannot be fetched: {failure}"));
        }
        self.gap_since = None;
        social::relay(&mut Events { socket, position }, outlet).await
    }
}

impl Mastodon {
    async fn subscribe(&self) -> Result<Socket, Failure> {
        let root = match &self.streaming_url {
            Some(url) => url.clone(),
            None => self.instance.streaming_url().await?,
        };
        let is_whole = root.path().trim_end_matches('/').ends_with("/api/v1/streaming");
        let mut url = if is_whole { root } else { social::route(&root, &["api", "v1", "streaming"]) };
        // The first stands in the address, where every server that speaks this API understands it.
        let mut timelines = self.timelines.iter();
        url.query_pairs_mut().extend_pairs(timelines.next().into_iter().flat_map(Timeline::stream));
        let opened = self.dialler.open(&url, self.instance.bearer()).await;
        let mut socket = opened.map_err(|rejection| rejection.failure)?;
        for timeline in timelines {
            let mut request = json!({"type": "subscribe"});
            timeline.stream().for_each(|(name, value)| request[name] = value.into());
            socket.send(request.to_string().into()).await?;
        }
        Ok(socket)
    }

    /// A timeline that has never been read gives its newest page, which marks where any later gap starts.
    async fn fill_gap(
        &self,
        timeline: &Timeline,
        position: &mut Position,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Failure> {
        let mut after = position.start(timeline);
        for _ in 0..MAX_PAGES {
            let page = self.instance.page(timeline, after.as_deref()).await?;
            position.reach(timeline, page.newest.as_deref());
            let records = social::read(page.statuses, outlet).await;
            outlet.deliver(records, position.cursor()).await?;
            match after.zip(page.newest) {
                Some((asked, newest)) if position::is_later(&newest, &asked) => after = Some(newest),
                _ => return Ok(()),
            }
        }
        tracing::warn!(%timeline, "too many posts were missed to fetch them all");
        Ok(())
    }
}

#[derive(Deserialize)]
struct Frame {
    event: Option<String>,
    payload: Option<serde_json::Value>,
    error: Option<String>,
    status: Option<u16>,
}

struct Events {
    socket: Socket,
    position: Position,
}

impl Inlet for Events {
    type Message = Message;

    async fn next(&mut self) -> Result<Option<Message>, Failure> {
        let Some(text) = self.socket.next().await? else { return Ok(None) };
        look_at(text, &mut self.position)
    }

    fn bytes(message: &Message) -> usize {
        message.bytes()
    }
}

impl Stream for Events {
    fn cursor(&self) -> Option<String> {
        self.position.cursor()
    }
}

/// What a frame means for the feed. A new status moves the position on.
fn look_at(text: String, position: &mut Position) -> Result<Option<Message>, Failure> {
    match serde_json::from_str(&text) {
        Ok(Frame { error: Some(_), status: Some(status @ (429 | 500..)), .. }) => {
            Err(Failure::Status { status, retry_after: None })
        }
        // It leaves the socket open, with nothing to come.
        Ok(Frame { error: Some(error), .. }) => {
            Err(Failure::Refused(format!("the instance refuses a timeline: {error}")))
        }
        Ok(Frame { event: Some(event), payload, .. }) => {
            let status = payload.as_ref().and_then(|payload| payload.as_str()).filter(|_| event == "update");
            if let Some(id) = status.and_then(position::id_of) {
                position.pass(&id);
            }
            let is_about_status = matches!(event.as_str(), "update" | "status.update" | "delete");
            Ok(is_about_status.then_some(Message::Wanted(text)))
        }
        _ => Ok(Some(Message::foreign(&text))),
    }
}

/// For [`probe`](super::probe).
pub(super) fn probe<'a>(messages: impl Iterator<Item = &'a str>) {
    let (timelines, timeline) = (&[Timeline::Public], &Timeline::Public);
    let mut position = Position::resume(None, timelines);
    messages.for_each(|text| drop(look_at(text.to_owned(), &mut position)));
    assert_eq!(
        Position::resume(position.cursor().as_deref(), timelines).start(timeline),
        position.start(timeline)
    );
}
