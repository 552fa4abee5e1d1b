//! An instance's REST API.

use reqwest::header::{self, HeaderName, HeaderValue};
use roundtable_ontology::Timestamp;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use super::{Timeline, position};
use crate::clock::wall_clock;
use crate::live::http::{self, Http};
use crate::live::social::{self, Message};
use crate::live::{Failure, Setup, socket};
use crate::secret::SecretSource;

/// The most that a page may have.
const PAGE_SIZE: &str = "40";
/// A time in RFC 3339.
const RESET: HeaderName = HeaderName::from_static("x-ratelimit-reset");
/// The versions of the instance's description, and where each names the streaming host.
const DESCRIPTIONS: [(&str, &str); 2] =
    [("v2", "/configuration/urls/streaming"), ("v1", "/urls/streaming_api")];

pub(super) struct Instance {
    http: Http,
    url: Url,
    bearer: Option<HeaderValue>,
}

pub(super) struct Page {
    /// As the stream would have sent them, the oldest first.
    pub(super) statuses: Vec<Message>,
    pub(super) newest: Option<String>,
}

impl Instance {
    pub(super) fn new(url: Url, token: Option<&SecretSource>, setup: &Setup<'_>) -> Result<Self, Failure> {
        let bearer = |token| http::sensitive(&format!("Bearer {}", setup.secret(token)?.expose()));
        Ok(Self { http: Http::new(&url, setup)?, url, bearer: token.map(bearer).transpose()? })
    }

    pub(super) fn bearer(&self) -> Option<&HeaderValue> {
        self.bearer.as_ref()
    }

    /// Where it streams. Large instances have another host for that.
    pub(super) async fn streaming_url(&self) -> Result<Url, Failure> {
        for (version, pointer) in DESCRIPTIONS {
            let body = match self.get(social::route(&self.url, &["api", version, "instance"])).await {
                Err(Failure::Status { status: 400..=405 | 410 | 422, .. }) => continue,
                body => body?,
            };
            let description: Value = serde_json::from_slice(&body).map_err(|_| not_mastodon())?;
            if let Some(url) = description.pointer(pointer).and_then(Value::as_str).and_then(socket::address)
            {
                // The token will go there.
                let as_http = url.as_str().replacen("ws", "http", 1);
                http::check_way(&self.url, &http::address(&as_http).ok_or_else(not_mastodon)?)?;
                return Ok(url);
            }
        }
        socket::address(self.url.as_str()).ok_or_else(not_mastodon)
    }

    /// The statuses that follow the id `after`, or else the newest.
    pub(super) async fn page(&self, timeline: &Timeline, after: Option<&str>) -> Result<Page, Failure> {
        let (route, parameter) = timeline.pages();
        let mut url = social::route(&self.url, &route);
        url.query_pairs_mut()
            .extend_pairs(parameter)
            .append_pair("limit", PAGE_SIZE)
            .extend_pairs(after.map(|id| ("min_id", id)));
        let body = self.get(url).await?;
        let statuses: Vec<&RawValue> = serde_json::from_slice(&body).map_err(|_| not_mastodon())?;
        let ids = statuses.iter().filter_map(|status| position::id_of(status.get()));
        let newest = ids.reduce(|newest, id| if position::is_later(&id, &newest) { id } else { newest });
        let event = |status: &&RawValue| json!({"event": "update", "payload": status.get()}).to_string();
        Ok(Page { statuses: statuses.iter().rev().map(event).map(Message::Wanted).collect(), newest })
    }

    async fn get(&self, url: Url) -> Result<Vec<u8>, Failure> {
        let headers = self.bearer.iter().map(|bearer| (header::AUTHORIZATION, bearer.clone()));
        let answer = self.http.exchange(self.http.get(url).headers(headers.collect())).await?;
        if answer.status().is_success() {
            return answer.body().await;
        }
        let reset = answer.header(RESET).filter(|_| answer.status() == 429);
        let reset = reset.and_then(|reset| reset.parse::<Timestamp>().ok());
        Err(answer.failure(reset.map(|reset| reset - wall_clock())))
    }
}

fn not_mastodon() -> Failure {
    Failure::Garbage("it is no answer of Mastodon's API".to_owned())
}
