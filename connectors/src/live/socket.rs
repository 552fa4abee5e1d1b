//! A WebSocket as streams need it: with time-outs, pings and bounded messages.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::{HeaderValue, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream};
use url::Url;

use super::batch::{self, MAX_MESSAGE_BYTES};
use super::pulse::Pulse;
use super::{Failure, Setup, http};

/// An address that starts with `wss://` or `ws://`, or with their counterparts in HTTP.
pub(super) fn address(text: &str) -> Option<Url> {
    let mut url = Url::parse(text).ok()?;
    let scheme = match url.scheme() {
        "wss" | "https" => "wss",
        "ws" | "http" => "ws",
        _ => return None,
    };
    url.set_scheme(scheme).ok().map(|()| url)
}

/// Opens WebSockets. It follows no redirect, which would pass a token on.
pub(super) struct Dialler {
    /// A machine without root certificates can still do without TLS.
    tls: Option<Connector>,
    timeout: Duration,
}

/// Why a WebSocket was not opened, and the body of any answer that said so.
pub(super) struct Rejection {
    pub(super) failure: Failure,
    pub(super) body: Vec<u8>,
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        let body = if let Error::Http(answer) = &error { answer.body().clone() } else { None };
        Self { failure: failure(error), body: body.unwrap_or_default() }
    }
}

impl Dialler {
    /// For `url`, and any other address that it points to.
    pub(super) fn new(url: &Url, setup: &Setup<'_>) -> Result<Self, Failure> {
        let tls = match setup.tls() {
            Err(_) if matches!(url.scheme(), "ws" | "http") => None,
            tls => Some(Connector::Rustls(Arc::new(tls?))),
        };
        Ok(Self { tls, timeout: setup.timeout })
    }

    pub(super) async fn open(&self, url: &Url, bearer: Option<&HeaderValue>) -> Result<Socket, Rejection> {
        let mut request = url.as_str().into_client_request()?;
        request.headers_mut().insert(header::USER_AGENT, HeaderValue::from_static(http::USER_AGENT));
        request.headers_mut().extend(bearer.map(|bearer| (header::AUTHORIZATION, bearer.clone())));
        let limit = Some(MAX_MESSAGE_BYTES);
        let limits = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let tls = self.tls.clone().unwrap_or(Connector::Plain);
        let opening =
            tokio_tungstenite::connect_async_tls_with_config(request, Some(limits), true, Some(tls));
        let stalled = |_| Rejection { failure: Failure::Stalled, body: Vec::new() };
        let (stream, _) = timeout(self.timeout, opening).await.map_err(stalled)??;
        Ok(Socket { stream, pulse: Pulse::new(self.timeout), timeout: self.timeout })
    }
}

pub(super) struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    pulse: Pulse,
    timeout: Duration,
}

impl Socket {
    pub(super) async fn send(&mut self, message: Message) -> Result<(), Failure> {
        timeout(self.timeout, self.stream.send(message)).await?.map_err(failure)
    }

    /// The next message, or `None` for the answer to a ping. Dropping the future loses no message.
    pub(super) async fn next(&mut self) -> Result<Option<String>, Failure> {
        loop {
            if self.pulse.take_ping() {
                self.send(Message::Ping(Default::default())).await?;
            }
            let Some(heard) = self.pulse.listen(self.stream.next()).await? else { continue };
            let reason = match heard.transpose().map_err(failure)? {
                Some(Message::Text(text)) => return Ok(Some(text.as_str().to_owned())),
                Some(Message::Binary(bytes)) => {
                    return Ok(Some(String::from_utf8_lossy(&bytes).into_owned()));
                }
                Some(Message::Pong(_)) => return Ok(None),
                Some(Message::Ping(_) | Message::Frame(_)) => continue,
                Some(Message::Close(Some(close))) if !close.reason.is_empty() => {
                    format!(": {}", close.reason)
                }
                Some(Message::Close(_)) | None => String::new(),
            };
            return Err(Failure::Network(format!("the server has closed it{reason}")));
        }
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Http(answer) if answer.status().is_success() => {
            Failure::Garbage("the answer is a page, not a WebSocket".to_owned())
        }
        Error::Http(answer) => Failure::of_answer(answer.status(), answer.headers()),
        Error::Capacity(_) => Failure::Garbage(batch::too_large()),
        Error::Utf8(_) => Failure::Garbage("a message is not UTF-8".to_owned()),
        // Its own message would give the address away.
        Error::Url(_) => Failure::Network("the address cannot be reached".to_owned()),
        error => Failure::Network(error.to_string()),
    }
}
