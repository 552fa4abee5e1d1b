//! What a protocol must provide to be a feed.

use futures_util::future::LocalBoxFuture;
use roundtable_ontology::Span;

use super::{Backoff, Failure, Outlet, Setup};
use crate::read::Kind;

/// A connector's own part of a `[[source.feed]]` section.
pub(super) trait Settings {
    /// Each key that is unsound in a source of this kind, with a whole message. It reads no secret and no file.
    fn faults(&self, kind: Kind) -> Vec<(&'static str, String)>;

    /// All that a cursor depends on, such as the address. When it changes, the feed starts afresh.
    fn scope(&self) -> String;

    /// How long the other end may be silent, unless the deployment says. Streams send a sign of life every 20 s.
    fn usual_timeout(&self) -> Span {
        Span::seconds(30)
    }

    /// Reads the secrets, and touches no network. It is called again after a refusal, for a key may be new.
    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure>;
}

/// One protocol.
pub(super) trait Connector {
    /// Its pauses. The frame adds jitter, and honours `Retry-After`.
    fn backoff(&self) -> Backoff;

    /// One poll, or one connection for as long as it lasts. It may be dropped at any `await`.
    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure>;
}

/// A [`Connector`] that can be boxed, which one with an `async fn` cannot.
pub(super) trait AnyConnector {
    fn pauses(&self) -> Backoff;

    fn attempt<'a>(&'a mut self, outlet: &'a mut Outlet<'_>) -> LocalBoxFuture<'a, Result<(), Failure>>;
}

impl<C: Connector> AnyConnector for C {
    fn pauses(&self) -> Backoff {
        self.backoff()
    }

    fn attempt<'a>(&'a mut self, outlet: &'a mut Outlet<'_>) -> LocalBoxFuture<'a, Result<(), Failure>> {
        Box::pin(self.session(outlet))
    }
}
