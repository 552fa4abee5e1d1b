//! The agent's end of the WebSocket. It dials out, so that a provider has no port to open.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::{HeaderValue, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream};
use url::Url;

const ROUTE: &str = "/api/v1/agents/ws";
/// How often to [`ping`](Sending::ping). Firewalls drop idle connections after a minute or more.
pub const PING_EVERY: Duration = Duration::from_secs(15);
/// A link is dead when three pings have gone unanswered.
const SILENCE: Duration = Duration::from_secs(45);
const HANDSHAKE: Duration = Duration::from_secs(15);
const GOODBYE: Duration = Duration::from_secs(1);
/// A welcome with the queries of a thousand tables is well below this.
const MAX_INCOMING_BYTES: usize = 16 << 20;
/// Enough of the service's own words to name the cause.
const DETAIL_CHARS: usize = 300;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Why there is no connection. The message says what to mend, and never holds the token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DialError {
    /// It will not work until somebody changes a setting, here or at the service.
    #[error("{0}")]
    Refused(String),
    /// The network or the service has failed, which may pass.
    #[error("{0}")]
    Lost(String),
}

/// Where to dial, and whom to trust there.
#[derive(Clone)]
pub struct Dialler {
    url: Url,
    connector: Connector,
}

impl Dialler {
    /// For the service at `url`, with or without the agents' route. With `ca`, only the certificates in that PEM
    /// file are trusted; otherwise the system's are.
    pub fn new(url: &Url, ca: Option<&Path>) -> Result<Self, DialError> {
        let (mut url, is_secure) = (url.clone(), matches!(url.scheme(), "wss" | "https"));
        url.set_scheme(if is_secure { "wss" } else { "ws" })
            .map_err(|()| DialError::Refused("the address must start with wss:// or ws://".to_owned()))?;
        let root = url.path().trim_end_matches('/');
        url.set_path(&format!("{}{ROUTE}", root.strip_suffix(ROUTE).unwrap_or(root)));
        let connector = match is_secure {
            true => Connector::Rustls(Arc::new(tls(ca).map_err(DialError::Refused)?)),
            false => Connector::Plain,
        };
        Ok(Self { url, connector })
    }

    /// The address that it dials.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Connects as the agent whose token this is. A redirect is not followed, since it would pass the token on.
    pub async fn connect(&self, token: &str) -> Result<(Sending, Receiving), DialError> {
        let mut bearer = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| DialError::Refused("the token has a line break or the like in it".to_owned()))?;
        bearer.set_sensitive(true);
        let mut request = self.url.as_str().into_client_request()?;
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
        let limits = WebSocketConfig::default().max_message_size(Some(MAX_INCOMING_BYTES));
        // Each round waits for a small message, so Nagle's algorithm is turned off.
        let connector = Some(self.connector.clone());
        let connecting =
            tokio_tungstenite::connect_async_tls_with_config(request, Some(limits), true, connector);
        let (socket, _) = timeout(HANDSHAKE, connecting).await.map_err(|_| silent_for(HANDSHAKE))??;
        let (sink, stream) = socket.split();
        Ok((Sending(sink), Receiving(stream)))
    }
}

/// The way to the service.
pub struct Sending(SplitSink<Socket, Message>);

impl Sending {
    /// Sends one text frame.
    pub async fn send(&mut self, frame: String) -> Result<(), DialError> {
        Ok(self.0.send(Message::text(frame)).await?)
    }

    /// Asks for a sign of life.
    pub async fn ping(&mut self) -> Result<(), DialError> {
        Ok(self.0.send(Message::Ping(Default::default())).await?)
    }

    /// Says goodbye and waits for the reply, if that takes no time. Without the wait, the service may find the
    /// connection cut before it has read the last frames.
    pub async fn close(mut self, mut replies: Receiving) {
        let goodbye = async {
            let _ = self.0.close().await;
            while replies.next().await.is_ok() {}
        };
        let _ = timeout(GOODBYE, goodbye).await;
    }
}

/// The way from the service.
pub struct Receiving(SplitStream<Socket>);

impl Receiving {
    /// The next text frame.
    pub async fn next(&mut self) -> Result<String, DialError> {
        loop {
            let reason =
                match timeout(SILENCE, self.0.next()).await.map_err(|_| silent_for(SILENCE))?.transpose()? {
                    Some(Message::Text(frame)) => return Ok(frame.as_str().to_owned()),
                    Some(Message::Close(Some(close))) if !close.reason.is_empty() => {
                        format!(": {}", tame(&close.reason))
                    }
                    Some(Message::Close(_)) | None => String::new(),
                    Some(_) => continue,
                };
            return Err(DialError::Lost(format!("the service has closed the connection{reason}")));
        }
    }
}

impl From<tungstenite::Error> for DialError {
    fn from(error: tungstenite::Error) -> Self {
        let tungstenite::Error::Http(response) = &error else {
            let cause = error.to_string();
            return match cause.contains("certificate") {
                true => Self::Refused(format!(
                    "{cause}; if the service has an authority of its own, name that in `ca`"
                )),
                false => Self::Lost(cause),
            };
        };
        let problem: serde_json::Value =
            serde_json::from_slice(response.body().as_deref().unwrap_or_default()).unwrap_or_default();
        let detail =
            problem["detail"].as_str().map(|detail| format!(" ({})", tame(detail))).unwrap_or_default();
        let answer = format!("the service answered {}{detail}", response.status());
        match response.status().as_u16() {
            401 => Self::Refused(format!(
                "{answer}; the token is unknown or revoked, so ask its operator for a new one"
            )),
            403 => Self::Refused(format!("{answer}; the token needs the role `agent`")),
            409 => Self::Refused(answer),
            408 | 429 | 500.. => Self::Lost(answer),
            _ => Self::Refused(format!("{answer}; check `url`, and that any proxy passes WebSockets on")),
        }
    }
}

fn silent_for(time: Duration) -> DialError {
    DialError::Lost(format!("the service has not answered for {} s", time.as_secs()))
}

/// Another's words, short and with nothing in them that a terminal would act on.
pub(crate) fn tame(text: &str) -> String {
    text.chars().filter(|char| !char.is_control()).take(DETAIL_CHARS).collect()
}

pub(crate) fn tls(ca: Option<&Path>) -> Result<ClientConfig, String> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| format!("TLS cannot be set up: {error}"))?;
    let trusting = match ca {
        Some(ca) => {
            builder.with_root_certificates(roots(ca).map_err(|error| format!("{}: {error}", ca.display()))?)
        }
        None => builder.with_platform_verifier().map_err(|error| {
            format!("the system's certificates cannot be read ({error}); name some in `ca`")
        })?,
    };
    Ok(trusting.with_no_client_auth())
}

fn roots(ca: &Path) -> Result<RootCertStore, Box<dyn std::error::Error>> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(ca)? {
        roots.add(certificate?)?;
    }
    if roots.is_empty() { Err("it holds no certificate in PEM form".into()) } else { Ok(roots) }
}
