//! Requests to X, and what its refusals mean.

use reqwest::header::{self, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder};
use roundtable_ontology::{Span, Timestamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::clock::wall_clock;
use crate::live::http::{self, Answer, Http};
use crate::live::{Failure, Setup, social};
use crate::secret::SecretSource;

const REMAINING: HeaderName = HeaderName::from_static("x-rate-limit-remaining");
/// In seconds since 1970.
const RESET: HeaderName = HeaderName::from_static("x-rate-limit-reset");

pub(super) struct Api {
    http: Http,
    root: Url,
    bearer: HeaderValue,
}

impl Api {
    pub(super) fn new(url: &Url, token: &SecretSource, setup: &Setup<'_>) -> Result<Self, Failure> {
        let bearer = http::sensitive(&format!("Bearer {}", setup.secret(token)?.expose()))?;
        Ok(Self { http: Http::new(url, setup)?, root: social::route(url, &["2"]), bearer })
    }

    /// Opens a stream, which starts so many minutes in the past.
    pub(super) async fn open(
        &self,
        route: &[&str],
        query: &[(&str, &str)],
        backfill_minutes: Option<i64>,
    ) -> Result<Answer, Failure> {
        let backfill = backfill_minutes.map(|minutes| minutes.to_string());
        let backfill = backfill.as_deref().map(|minutes| ("backfill_minutes", minutes));
        let query: Vec<_> = query.iter().copied().chain(backfill).collect();
        self.send(self.request(Method::GET, route, &query)).await
    }

    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        route: &[&str],
        query: &[(&str, &str)],
    ) -> Result<T, Failure> {
        self.json(self.request(Method::GET, route, query)).await
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, route: &[&str], body: &Value) -> Result<T, Failure> {
        let request = self.request(Method::POST, route, &[]).header(header::CONTENT_TYPE, "application/json");
        self.json(request.body(body.to_string())).await
    }

    fn request(&self, method: Method, route: &[&str], query: &[(&str, &str)]) -> RequestBuilder {
        let mut url = social::route(&self.root, route);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.http.request(method, url).header(header::AUTHORIZATION, self.bearer.clone())
    }

    async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let body = self.send(request).await?.body().await?;
        serde_json::from_slice(&body).map_err(|_| Failure::Garbage("it is no answer of X's API".to_owned()))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        let answer = self.http.exchange(request).await?;
        match answer.status().as_u16() {
            200..300 => Ok(answer),
            400..=404 | 409 => {
                let status = answer.status();
                let problem = answer.body().await.ok().and_then(|body| serde_json::from_slice(&body).ok());
                let said = problem.as_ref().and_then(Problem::words);
                let said = said.unwrap_or_else(|| "check `url` and the token".to_owned());
                Err(Failure::Refused(format!("X answered {status}: {said}")))
            }
            _ => Err(answer.failure(until_reset(&answer))),
        }
    }
}

/// Every answer says when its limit starts afresh, also the 429 for a second connection, which may pass much sooner.
fn until_reset(answer: &Answer) -> Option<Span> {
    let is_spent = answer.header(REMAINING).map_or(answer.status() == 429, |remaining| remaining == "0");
    let reset: i64 = answer.header(RESET).filter(|_| is_spent)?.parse().ok()?;
    Some(Timestamp::from_millis(reset.saturating_mul(1000)) - wall_clock())
}

/// What X says has gone wrong: as a whole answer, as a line of a stream, or beside what went well.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Problem {
    pub(super) title: Option<String>,
    detail: Option<String>,
    message: Option<String>,
    details: Vec<String>,
    /// The rule that it is about.
    value: Option<Value>,
    #[serde(rename = "type")]
    kind: Option<String>,
    disconnect_type: Option<String>,
    connection_issue: Option<String>,
    pub(super) errors: Vec<Problem>,
}

impl Problem {
    /// The most exact that it has.
    pub(super) fn words(&self) -> Option<String> {
        let own = [self.details.first(), self.detail.as_ref(), self.message.as_ref(), self.title.as_ref()];
        let own = own.into_iter().flatten().next().map(|words| match &self.value {
            Some(value) => format!("{value}: {words}"),
            None => words.clone(),
        });
        self.errors.iter().find_map(Self::words).or(own)
    }

    /// What it means for the stream in which it stands. Most problems concern only one post.
    pub(super) fn ending(&self) -> Option<Failure> {
        let is = |kind| self.kind.as_ref().is_some_and(|it| it.ends_with(kind));
        let words = || self.words().unwrap_or_default();
        if self.connection_issue.as_deref() == Some("TooManyConnections") {
            Some(Failure::Status { status: 429, retry_after: None })
        } else if self.connection_issue.is_some() || is("/usage-capped") {
            Some(Failure::Refused(format!("X has ended the stream: {}", words())))
        } else if self.disconnect_type.is_some() || is("disconnect") || is("/client-disconnected") {
            Some(Failure::Network(format!("X has closed it: {}", words())))
        } else {
            self.errors.iter().find_map(Self::ending)
        }
    }
}
