//! A stream's messages, gathered so that many share one commit and none waits long.

use std::time::Duration;

use roundtable_ontology::Span;
use tokio::time::{Instant, timeout_at};

use super::{Backoff, Failure, Ladder};

/// The longest that a message waits for others.
pub(super) const LINGER: Duration = Duration::from_millis(500);
/// A batch that has reached either size is stored at once, as happens while a stream catches up.
const MAX_MESSAGES: usize = 1000;
const MAX_BYTES: usize = 4 << 20;
/// The largest message of any stream. A post with all that X can add to it has some tens of kilobytes.
pub(super) const MAX_MESSAGE_BYTES: usize = 8 << 20;

/// For services that prescribe no pauses. The longest is short, since the outage may be the incident.
pub(super) const USUAL_BACKOFF: Backoff = Backoff {
    every: None,
    network: Ladder::doubling(Span::seconds(1), Span::minutes(1)),
    status: Ladder::doubling(Span::seconds(2), Span::minutes(1)),
    rate_limit: Ladder::doubling(Span::seconds(30), Span::minutes(10)),
};

/// An open connection.
pub(super) trait Inlet {
    type Message;

    /// The next message, or `None` for any other sign of life. Dropping the future loses nothing.
    async fn next(&mut self) -> Result<Option<Self::Message>, Failure>;

    fn bytes(message: &Self::Message) -> usize;

    /// How long to wait for one more message when so many have been gathered.
    fn patience(_gathered: usize) -> Duration {
        LINGER
    }
}

pub(super) struct Batch<M> {
    pub(super) messages: Vec<M>,
    /// How the connection ended after them, if it did. They are to be stored all the same.
    pub(super) end: Result<(), Failure>,
}

impl<M> Batch<M> {
    /// Waits for a sign of life, and takes all that follows it closely.
    pub(super) async fn gather<I: Inlet<Message = M>>(inlet: &mut I) -> Result<Self, Failure> {
        let mut messages = Vec::from_iter(inlet.next().await?);
        let (due, mut bytes) = (Instant::now() + LINGER, messages.iter().map(I::bytes).sum::<usize>());
        while messages.len() < MAX_MESSAGES && bytes < MAX_BYTES && Instant::now() < due {
            match timeout_at(due.min(Instant::now() + I::patience(messages.len())), inlet.next()).await {
                Ok(Ok(message)) => {
                    bytes += message.as_ref().map_or(0, I::bytes);
                    messages.extend(message);
                }
                Ok(Err(failure)) => return Ok(Self { messages, end: Err(failure) }),
                Err(_) => break,
            }
        }
        Ok(Self { messages, end: Ok(()) })
    }
}

pub(super) fn too_large() -> String {
    format!("a message is larger than {} MiB", MAX_MESSAGE_BYTES >> 20)
}
