//! What the streams of the social networks share. Each looks at a message only as far as its protocol needs, and
//! leaves the post in it to the source's reader.

use std::time::{Duration, Instant};

use roundtable_ontology::Observation;
use url::Url;

use super::batch::{Batch, Inlet};
use super::{Failure, Outlet};
use crate::read::Kind;
use crate::secret::MISPLACED;

/// How often a cursor is stored when no record is. After a crash, so much more is read again.
const IDLE_COMMIT: Duration = Duration::from_secs(10);
/// Enough of a message to see what it is.
const QUOTED_CHARS: usize = 60;

/// A message that has been looked at.
pub(super) enum Message {
    /// JSON for the reader.
    Wanted(String),
    /// Why it cannot be used.
    Bad(String),
}

impl Message {
    /// For a text that is none of the protocol's messages.
    pub(super) fn foreign(text: &str) -> Self {
        let start: String = text.chars().take(QUOTED_CHARS).collect();
        Self::Bad(format!("not a message of this stream: {start}"))
    }

    pub(super) fn bytes(&self) -> usize {
        let (Self::Wanted(text) | Self::Bad(text)) = self;
        text.len()
    }
}

/// A connection to a network.
pub(super) trait Stream: Inlet<Message = Message> {
    /// Where to go on after all that it has given.
    fn cursor(&self) -> Option<String>;
}

/// Stores what a stream brings, for as long as it lasts.
pub(super) async fn relay(stream: &mut impl Stream, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
    let (mut committed, mut garbage): (Option<Instant>, _) = (None, None);
    // Such as a proxy's page, which is no reason to come back as quickly as after a dropped connection.
    let blame = |failure, garbage: &Option<String>| match (failure, garbage) {
        (Failure::Network(_), Some(reason)) => Failure::Garbage(reason.clone()),
        (failure, _) => failure,
    };
    outlet.alive();
    loop {
        let Batch { messages, end } = Batch::gather(stream).await.map_err(|it| blame(it, &garbage))?;
        garbage = match messages.first() {
            Some(Message::Bad(reason)) if messages.iter().all(|it| matches!(it, Message::Bad(_))) => {
                Some(reason.clone())
            }
            _ => None,
        };
        let end = end.map_err(|it| blame(it, &garbage));
        let records = read(messages, outlet).await;
        if !records.is_empty() || end.is_err() || committed.is_none_or(|at| at.elapsed() >= IDLE_COMMIT) {
            outlet.deliver(records, stream.cursor()).await?;
            committed = Some(Instant::now());
        } else {
            outlet.alive();
        }
        end?;
    }
}

/// The records in the messages. Those that have none to give are counted, and spoil no other.
pub(super) async fn read(messages: Vec<Message>, outlet: &mut Outlet<'_>) -> Vec<Observation> {
    let mut lines = Vec::new();
    for message in messages {
        match message {
            // In JSON, a line break is only ever white space.
            Message::Wanted(json) => lines.push(json.replace(['\r', '\n'], " ")),
            Message::Bad(reason) => outlet.skip(&reason),
        }
    }
    if lines.len() > 1
        && let Ok(records) = outlet.read(lines.join("\n").as_bytes()).await
    {
        return records;
    }
    // The reader refuses a body that is mostly bad, with all that is good in it.
    let mut records = Vec::new();
    for line in lines {
        match outlet.read(line.as_bytes()).await {
            Ok(read) => records.extend(read),
            Err(failure) => outlet.skip(&failure.to_string()),
        }
    }
    records
}

/// The faults that the settings of any network may have, and those of `checks` that are not sound.
pub(super) fn faults<const N: usize>(
    kind: Kind,
    url: &str,
    checks: [(&'static str, bool, &str); N],
) -> Vec<(&'static str, String)> {
    let holds_secret =
        |url: Url| url.password().is_some() || url.query_pairs().any(|(name, _)| name.ends_with("token"));
    let common = [
        ("type", kind == Kind::Posts, "this feed brings posts, so its source needs `kind = \"posts\"`"),
        ("url", !Url::parse(url).is_ok_and(holds_secret), MISPLACED),
    ];
    let unsound = common.into_iter().chain(checks).filter(|&(_, sound, _)| !sound);
    unsound.map(|(key, _, message)| (key, message.to_owned())).collect()
}

/// The address of a route below `root`. Each segment is escaped.
pub(super) fn route(root: &Url, segments: &[&str]) -> Url {
    let mut url = root.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
