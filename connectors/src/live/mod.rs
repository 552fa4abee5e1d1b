//! Feeds: connectors that fetch a source's records while its agent runs.
//!
//! ```text
//! Feed ─ settings ─> Connector ─ session ─> Outlet ─ records and cursor ─> Sink
//!                        ^          │         └─ counts ─> Monitor
//!                        └─ Backoff ┘
//! ```
//!
//! A connector knows one protocol, and makes one poll or holds one connection. The frame around it does all that
//! they share: it calls it again, pauses after failures, keeps its cursor and tells of its health. A connector may
//! hand over a record twice, since the sink removes repeats; so it resumes a little early rather than late.

mod backoff;
mod batch;
mod connector;
mod failure;
mod feed;
mod folder;
mod health;
pub(crate) mod http;
mod index;
mod jetstream;
mod mastodon;
mod mqtt;
mod outlet;
mod pegelonline;
mod poll;
#[doc(hidden)]
pub mod probe;
mod pulse;
mod run;
mod setup;
mod social;
mod socket;
mod trial;
mod x;

use backoff::{Backoff, Ladder};
use connector::{AnyConnector, Connector, Settings};
pub use failure::Failure;
pub use feed::{Feed, MAX_FEEDS, Protocol};
pub use folder::FolderSettings;
pub use health::{FeedHealth, FeedState, Monitor};
pub use jetstream::JetstreamSettings;
pub use mastodon::MastodonSettings;
pub use mqtt::MqttSettings;
use outlet::Outlet;
pub use outlet::Sink;
pub use pegelonline::PegelonlineSettings;
pub use poll::PollSettings;
use setup::{Setup, Text};
pub use trial::Trial;
pub use x::XSettings;

/// A length of time for a timer. A negative one is none.
fn duration(span: roundtable_ontology::Span) -> std::time::Duration {
    std::time::Duration::from_millis(span.millis().try_into().unwrap_or(0))
}
