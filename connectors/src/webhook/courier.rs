//! One attempt at one call.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, RequestBuilder, redirect};
use roundtable_ontology::{Span, Timestamp};
use url::Url;

use super::SigningKey;
use crate::live::http;

/// An HTTP or HTTPS address. It prints only its scheme, host and port, since the rest may hold a token.
#[derive(Clone, PartialEq, Eq)]
pub struct Address(Url);

/// Text that is no [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`url` must be an address that starts with https:// or http://")]
pub struct BadAddress;

impl FromStr for Address {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .map(Self)
            .ok_or(BadAddress)
    }
}

impl Address {
    /// Tells it from any other, and can be stored without giving it away.
    pub fn fingerprint(&self) -> Vec<u8> {
        aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, self.0.as_str().as_bytes()).as_ref().to_vec()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.origin().ascii_serialization())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a call did not succeed. It never shows the address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The answer was not 2xx.
    #[error("it answered with status {status}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// How long the receiver asks to be left alone.
        retry_after: Option<Span>,
    },
    /// There was no answer.
    #[error("{0}")]
    Unreached(String),
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreached(http::causes(error))
    }
}

/// Calls one address.
#[derive(Clone, Debug)]
pub struct Courier {
    client: Client,
    address: Address,
}

impl Courier {
    /// A courier that waits at most `timeout` for each answer.
    pub fn new(address: Address, timeout: Span) -> Result<Self, Failure> {
        let mut client = Client::builder()
            .user_agent(http::USER_AGENT)
            .timeout(Duration::from_millis(timeout.millis().unsigned_abs()))
            // A redirect would take the message to somebody whom the operator has not named.
            .redirect(redirect::Policy::none());
        if address.0.scheme() == "http" {
            // Otherwise a machine without root certificates could not even do that.
            client = client.tls_certs_only([]);
        }
        if http::is_loopback(&address.0) {
            client = client.no_proxy();
        }
        Ok(Self { client: client.build()?, address })
    }

    /// Whom it calls.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Posts a signed message. `now` is the machine's time, by which the receiver tells a replayed one.
    pub async fn post(&self, key: &SigningKey, id: &str, body: &str, now: Timestamp) -> Result<(), Failure> {
        let seconds = now.millis().div_euclid(1000);
        let request = self
            .client
            .post(self.address.0.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", key.sign(id, seconds, body));
        send(request.body(body.to_owned()), now).await
    }

    /// Gets the address, and nothing more.
    pub async fn ping(&self, now: Timestamp) -> Result<(), Failure> {
        send(self.client.get(self.address.0.clone()), now).await
    }
}

/// The answer's body is never read, so it can be of any size.
async fn send(request: RequestBuilder, now: Timestamp) -> Result<(), Failure> {
    let answer = request.send().await?;
    if answer.status().is_success() {
        return Ok(());
    }
    let retry_after = http::retry_after(answer.headers(), now);
    Err(Failure::Refused { status: answer.status().as_u16(), retry_after })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_shows_no_token() {
        let address: Address = "https://user:one@hooks.example:8443/two?key=three".parse().unwrap();
        assert_eq!(format!("{address} {address:?}"), "https://hooks.example:8443 https://hooks.example:8443");
        assert_eq!("ftp://hooks.example".parse::<Address>(), Err(BadAddress));
    }
}
