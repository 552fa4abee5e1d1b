//! HTTP as every connector needs it: with time-outs, bounded bodies, and credentials that stay with their origin.

use std::error::Error;
use std::io::Read;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Request, RequestBuilder, Response, StatusCode, redirect};
use roundtable_ontology::{Span, Timestamp};
use tokio::time::timeout;
use url::{Host, Url};

use super::outlet::off_thread;
use super::{Failure, Setup};
use crate::clock::wall_clock;
use crate::read::MAX_UNPACKED_BYTES;

pub(crate) const USER_AGENT: &str = concat!("Roundtable/", env!("CARGO_PKG_VERSION"));
pub(super) const BAD_URL: &str = "`url` must be an address that starts with https:// or http://";
const MAX_REDIRECTS: usize = 5;
/// A body that is never silent for a whole time-out may still take no more than so many.
const TIMEOUTS_FOR_BODY: u32 = 4;
/// All that a request keeps when it is redirected to another origin.
const HARMLESS: [HeaderName; 5] = [
    header::ACCEPT,
    header::ACCEPT_ENCODING,
    header::USER_AGENT,
    header::IF_NONE_MATCH,
    header::IF_MODIFIED_SINCE,
];

/// A client for one feed. Cloning it is cheap.
#[derive(Clone)]
pub(super) struct Http {
    client: Client,
    timeout: Duration,
}

impl Http {
    /// For requests to the origin of `url`, and wherever that sends them.
    pub(super) fn new(url: &Url, setup: &Setup<'_>) -> Result<Self, Failure> {
        setup.hide_keys_of(url);
        let client = Client::builder().user_agent(USER_AGENT).redirect(redirect::Policy::none());
        let client = match setup.tls() {
            Ok(tls) => client.tls_backend_preconfigured(tls),
            // Otherwise a machine without root certificates could not even do that.
            Err(_) if url.scheme() == "http" => client.tls_certs_only([]),
            Err(failure) => return Err(failure),
        };
        let client = if is_loopback(url) { client.no_proxy() } else { client };
        Ok(Self { client: client.build()?, timeout: setup.timeout })
    }

    /// The start of any request, for [`send`](Self::send).
    pub(super) fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.client.request(method, url)
    }

    /// The start of a request for a whole [`body`](Answer::body), which may come packed.
    pub(super) fn get(&self, url: Url) -> RequestBuilder {
        self.request(Method::GET, url).header(header::ACCEPT_ENCODING, "gzip")
    }

    /// The head of the answer, if its status is 2xx or 304. Only a GET follows redirects.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        let answer = self.exchange(request).await?;
        let is_sound = answer.status().is_success() || answer.status() == StatusCode::NOT_MODIFIED;
        if is_sound { Ok(answer) } else { Err(answer.failure(None)) }
    }

    /// The same whatever the status, for services that explain a refusal in ways of their own.
    pub(super) async fn exchange(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        let mut request = request.build()?;
        for _ in 0..=MAX_REDIRECTS {
            let again = request.try_clone().filter(|request| request.method() == Method::GET);
            let response = timeout(self.timeout, self.client.execute(request)).await??;
            let status = response.status();
            let location = text(response.headers(), header::LOCATION).filter(|_| status.is_redirection());
            match again.zip(location) {
                Some((again, location)) => request = redirected(again, location)?,
                None => return Ok(Answer { response, timeout: self.timeout }),
            }
        }
        Err(Failure::Refused(format!(
            "the server redirects more than {MAX_REDIRECTS} times; check the address"
        )))
    }
}

/// An answer whose body is still to come.
pub(super) struct Answer {
    response: Response,
    timeout: Duration,
}

impl Answer {
    pub(super) fn status(&self) -> StatusCode {
        self.response.status()
    }

    /// Where it came from, after any redirects.
    pub(super) fn url(&self) -> &Url {
        self.response.url()
    }

    pub(super) fn header(&self, name: HeaderName) -> Option<&str> {
        text(self.response.headers(), name)
    }

    /// For one that is no success. The service may have `asked` for a pause by other means than `Retry-After`.
    pub(super) fn failure(&self, asked: Option<Span>) -> Failure {
        let retry_after = retry_after(self.response.headers(), wall_clock()).max(asked);
        Failure::Status { status: self.status().as_u16(), retry_after }
    }

    /// The next part of the body as it was sent, unless it has ended.
    pub(super) async fn chunk(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        Ok(timeout(self.timeout, self.response.chunk()).await??.map(Vec::from))
    }

    /// The whole body, unpacked.
    pub(super) async fn body(mut self) -> Result<Vec<u8>, Failure> {
        let (mut body, patience) = (Vec::new(), self.timeout * TIMEOUTS_FOR_BODY);
        let gathering = async {
            check_size(self.response.content_length().unwrap_or(0))?;
            while let Some(chunk) = self.chunk().await? {
                check_size((body.len() + chunk.len()) as u64)?;
                body.extend(chunk);
            }
            Ok::<_, Failure>(())
        };
        timeout(patience, gathering).await??;
        match self.header(header::CONTENT_ENCODING).map(str::to_ascii_lowercase).as_deref() {
            Some("gzip" | "x-gzip") if !body.is_empty() => off_thread(move || gunzip(&body)).await?,
            _ => Ok(body),
        }
    }
}

/// An address that starts with `https://` or `http://`.
pub(super) fn address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// A header's value that no log of the HTTP library will show.
pub(super) fn sensitive(value: &str) -> Result<HeaderValue, Failure> {
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| Failure::Refused("a key or a header has a line break or the like in it".to_owned()))?;
    value.set_sensitive(true);
    Ok(value)
}

/// Refuses to be led, by a redirect or a link, from TLS into the clear, or from outside to this machine.
pub(super) fn check_way(from: &Url, to: &Url) -> Result<(), Failure> {
    let is_local = |url: &Url| match url.host() {
        Some(Host::Ipv4(address)) if address.is_link_local() || address.is_unspecified() => true,
        Some(Host::Ipv6(address)) if address.is_unicast_link_local() || address.to_ipv4().is_some() => true,
        _ => is_loopback(url),
    };
    if to.scheme() != "https" && (to.scheme(), from.scheme()) != ("http", "http") {
        Err(Failure::Refused("the server points to an address without TLS, which is not followed".to_owned()))
    } else if is_local(to) && !is_local(from) {
        Err(Failure::Refused(
            "the server points to this machine or its link, which is not followed".to_owned(),
        ))
    } else {
        Ok(())
    }
}

fn redirected(mut request: Request, location: &str) -> Result<Request, Failure> {
    let from = request.url().clone();
    let mut to = from.join(location).map_err(|_| Failure::Garbage("a redirect to no address".to_owned()))?;
    check_way(&from, &to)?;
    if to.origin() != from.origin() {
        let kept = request.headers().iter().filter(|(name, _)| HARMLESS.contains(name));
        *request.headers_mut() = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
        // Servers hand the query on as it came, with any key in it. An upgrade to TLS stays with the same people.
        let is_upgrade = to.host() == from.host() && (from.port(), to.port()) == (None, None);
        if !is_upgrade {
            drop_keys(&mut to, &from);
        }
    }
    *request.url_mut() = to;
    Ok(request)
}

/// Takes out of the query of `to` all that `from` had in its own. The rest stays as written, since it may be signed.
pub(super) fn drop_keys(to: &mut Url, from: &Url) {
    let is_ours = |pair: &str| {
        url::form_urlencoded::parse(pair.as_bytes()).any(|pair| from.query_pairs().any(|ours| ours == pair))
    };
    let rest: Vec<_> = to.query().unwrap_or_default().split('&').filter(|pair| !is_ours(pair)).collect();
    let rest = rest.join("&");
    to.set_query(Some(rest.as_str()).filter(|rest| !rest.is_empty()));
}

fn gunzip(packed: &[u8]) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    let unpacked = MultiGzDecoder::new(packed).take(MAX_UNPACKED_BYTES as u64 + 1).read_to_end(&mut body);
    check_size(unpacked.map_err(|error| Failure::Garbage(format!("its gzip is damaged ({error})")))? as u64)?;
    Ok(body)
}

fn check_size(bytes: u64) -> Result<(), Failure> {
    match bytes > MAX_UNPACKED_BYTES as u64 {
        true => Err(Failure::Garbage(format!("it is larger than {} MiB", MAX_UNPACKED_BYTES >> 20))),
        false => Ok(()),
    }
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// An error and all that led to it, without the address.
pub(crate) fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// `Retry-After` holds seconds, or a date by the server's own clock.
pub(crate) fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Span> {
    let date = |name| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text(headers, name)?).ok()?;
        Some(Timestamp::from_millis(date.as_millisecond()))
    };
    let seconds = text(headers, header::RETRY_AFTER)?.trim().parse().map(Span::seconds).ok();
    seconds.or_else(|| Some(date(header::RETRY_AFTER)? - date(header::DATE).unwrap_or(now)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_is_seconds_or_a_date() {
        let delay = |asked, date: Option<&'static str>| {
            let headers =
                [(header::RETRY_AFTER, asked)].into_iter().chain(date.map(|date| (header::DATE, date)));
            let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value))).collect();
            retry_after(&headers, "2025-03-01T12:00:00Z".parse().unwrap())
        };
        let (at_four, at_five) = ("Sat, 01 Mar 2025 12:04:00 GMT", "Sat, 01 Mar 2025 12:05:00 GMT");
        assert_eq!(delay("120", None), Some(Span::minutes(2)));
        assert_eq!(delay(at_five, None), Some(Span::minutes(5)));
        assert_eq!(delay(at_five, Some(at_four)), Some(Span::minutes(1)));
        assert_eq!(delay("soon", None), None);
    }

    #[test]
    fn no_server_leads_into_the_clear_or_to_this_machine() {
        let may = |from: &str, to: &str| check_way(&from.parse().unwrap(), &to.parse().unwrap()).is_ok();
        assert!(
            may("http://a.example", "https://b.example") && may("http://127.0.0.1:1", "http://localhost:2")
        );
        assert!(!may("https://a.example", "http://a.example") && !may("http://a.example", "ftp://a.example"));
        assert!(!may("http://a.example", "http://localhost") && !may("https://a.example", "https://[::1]"));
    }
}
