//! One connection to a broker, as packets.
//!
//! The packets are rumqttc's, but not the loop around them. Its own hangs up on a message that is too large, which
//! a kept session then sends again for ever; and it cannot be interrupted when a batch is due.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use rumqttc::tokio_rustls::TlsConnector;
use rumqttc::{Connect, ConnectReturnCode, Packet};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Url;

use super::decoder::{Decoder, Incoming, not_mqtt};
use crate::live::batch::MAX_MESSAGE_BYTES;
use crate::live::pulse::Pulse;
use crate::live::{Failure, Setup};

/// The registered ports.
const PLAIN_PORT: u16 = 1883;
const TLS_PORT: u16 = 8883;
/// The broker hangs up on a client that is silent for half as long again, as we are while a disk is slow.
const MIN_KEEP_ALIVE_S: u16 = 60;
const READ_BYTES: usize = 64 << 10;

trait Duplex: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Duplex for T {}

pub(super) fn address(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let has_more = !url.username().is_empty() || url.password().is_some() || url.query().is_some();
    let is_bare = !has_more && matches!(url.path(), "" | "/");
    (matches!(url.scheme(), "mqtt" | "mqtts") && url.has_host() && is_bare).then_some(url)
}

pub(super) struct Broker {
    host: String,
    port: u16,
    tls: Option<TlsConnector>,
    timeout: Duration,
}

impl Broker {
    pub(super) fn new(url: &Url, setup: &Setup<'_>) -> Result<Self, Failure> {
        let tls = (url.scheme() == "mqtts").then(|| setup.tls()).transpose()?;
        Ok(Self {
            host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: url.port().unwrap_or(if tls.is_some() { TLS_PORT } else { PLAIN_PORT }),
            tls: tls.map(|tls| Arc::new(tls).into()),
            timeout: setup.timeout,
        })
    }

    /// Also says whether the broker had kept our session.
    pub(super) async fn connect(&self, greeting: Connect) -> Result<(Link, bool), Failure> {
        let mut link = Link {
            stream: timeout(self.timeout, self.open()).await?.map_err(broken)?,
            decoder: Decoder::default(),
            outgoing: BytesMut::new(),
            pulse: Pulse::after_greeting(self.timeout),
            timeout: self.timeout,
        };
        let keep_alive = u16::try_from(self.timeout.as_secs()).unwrap_or(u16::MAX).max(MIN_KEEP_ALIVE_S);
        link.queue(Packet::Connect(Connect { keep_alive, ..greeting }))?;
        let Incoming::Packet(Packet::ConnAck(answer)) = link.next().await? else { return Err(not_mqtt()) };
        let refusal = match answer.code {
            ConnectReturnCode::Success => return Ok((link, answer.session_present)),
            ConnectReturnCode::ServiceUnavailable => {
                return Err(Failure::Network("the broker says that it is unavailable".to_owned()));
            }
            ConnectReturnCode::RefusedProtocolVersion => "the broker does not speak MQTT 3.1.1",
            ConnectReturnCode::BadClientId => "the broker refuses the `client_id`",
            ConnectReturnCode::BadUserNamePassword | ConnectReturnCode::NotAuthorized => {
                "the broker does not let us in; check `user` and `password`"
            }
        };
        Err(Failure::Refused(refusal.to_owned()))
    }

    async fn open(&self) -> io::Result<Box<dyn Duplex>> {
        let stream = TcpStream::connect((self.host.as_str(), self.port)).await?;
        // The broker waits for our small acknowledgements before it sends more.
        stream.set_nodelay(true)?;
        let Some(tls) = &self.tls else { return Ok(Box::new(stream)) };
        let name = ServerName::try_from(self.host.clone()).map_err(io::Error::other)?;
        Ok(Box::new(tls.connect(name, stream).await?))
    }
}

pub(super) struct Link {
    stream: Box<dyn Duplex>,
    decoder: Decoder,
    outgoing: BytesMut,
    pulse: Pulse,
    timeout: Duration,
}

impl Link {
    pub(super) fn queue(&mut self, packet: Packet) -> Result<(), Failure> {
        let written = packet.write(&mut self.outgoing, MAX_MESSAGE_BYTES);
        written.map(drop).map_err(|error| Failure::Refused(format!("MQTT cannot carry a setting: {error}")))
    }

    pub(super) async fn flush(&mut self) -> Result<(), Failure> {
        let writing = async {
            self.stream.write_all_buf(&mut self.outgoing).await?;
            self.stream.flush().await
        };
        timeout(self.timeout, writing).await?.map_err(broken)
    }

    /// Dropping the future loses nothing.
    pub(super) async fn next(&mut self) -> Result<Incoming, Failure> {
        loop {
            if let Some(incoming) = self.decoder.next()? {
                return Ok(incoming);
            }
            if self.pulse.take_ping() {
                if !self.decoder.is_greeted {
                    return Err(Failure::Stalled);
                }
                self.queue(Packet::PingReq)?;
            }
            self.flush().await?;
            self.decoder.incoming.reserve(READ_BYTES);
            let read = self.pulse.listen(self.stream.read_buf(&mut self.decoder.incoming)).await?;
            if read.transpose().map_err(broken)? == Some(0) {
                return Err(Failure::Network(
                    "the broker has closed it, as it also does when another client uses the `client_id`"
                        .into(),
                ));
            }
        }
    }
}

fn broken(error: io::Error) -> Failure {
    Failure::Network(error.to_string())
}
