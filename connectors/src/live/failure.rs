//! Why a session has failed, and what to do about it.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use roundtable_ontology::Span;

use super::http;
use crate::clock::wall_clock;

/// Why a poll or a connection has failed. It never holds an address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// There is no connection, or it broke.
    #[error("the connection failed: {0}")]
    Network(String),
    /// Nothing came for longer than the time-out.
    #[error("no answer came in time")]
    Stalled,
    /// The answer was an HTTP error.
    #[error("the server answered {}", status_line(*status))]
    Status {
        /// The HTTP status.
        status: u16,
        /// How long the server asks to be left alone.
        retry_after: Option<Span>,
    },
    /// What came is not what the protocol or the source's kind allows.
    #[error("what came cannot be read: {0}")]
    Garbage(String),
    /// It will not work until somebody changes a setting, a key or a permission.
    #[error("{0}")]
    Refused(String),
    /// The agent cannot take the records.
    #[error("the records cannot be stored: {0}")]
    Storage(String),
}

impl Failure {
    /// For an HTTP answer that is no success, be it to a request or to a WebSocket's handshake.
    pub(super) fn of_answer(status: StatusCode, headers: &HeaderMap) -> Self {
        Self::Status { status: status.as_u16(), retry_after: http::retry_after(headers, wall_clock()) }
    }

    /// The cause in a few words that quote nothing, so that they may leave the agent's site.
    pub(super) fn cause(&self) -> String {
        match self {
            Self::Network(_) => "the connection failed".to_owned(),
            Self::Garbage(_) => "what came cannot be read".to_owned(),
            Self::Refused(_) => "a setting, key or permission is wrong".to_owned(),
            Self::Storage(_) => "the records cannot be stored".to_owned(),
            Self::Stalled | Self::Status { .. } => self.to_string(),
        }
    }

    /// What an operator can do, unless the message says so itself.
    pub(super) fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Self::Network(cause) if cause.contains("certificate") => {
                "if the server has an authority of its own, name that in `ca`"
            }
            Self::Network(_) => "check the address, and any firewall or proxy on the way",
            Self::Stalled => "check the address and any firewall, or raise `timeout`",
            Self::Status { status: 401 | 403, .. } => "check the key, and what it is allowed to read",
            Self::Status { status: 420 | 429, .. } => "ask less often, and let nothing else use the same key",
            Self::Status { status: 408 | 500.., .. } => "the fault is the server's; try again later",
            Self::Status { .. } => "check the address and its parameters",
            Self::Garbage(_) => {
                "check the address and the source's `kind`; `inspect` shows how a saved copy is read"
            }
            Self::Refused(_) | Self::Storage(_) => return None,
        })
    }

    /// Whether a key or certificate that has been replaced since might help.
    pub(super) fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Status { status: 401 | 403, .. })
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() { Self::Stalled } else { Self::Network(http::causes(error)) }
    }
}

impl From<tokio::time::error::Elapsed> for Failure {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Self::Stalled
    }
}

fn status_line(status: u16) -> String {
    let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    reason.map_or_else(|| status.to_string(), |reason| format!("{status} {reason}"))
}
