//! `poll`: an address that is fetched again and again, whatever format it answers in.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::StatusCode;
use reqwest::header::{self, HeaderMap, HeaderName};
use roundtable_ontology::{Observation, Span, Timestamp};
use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use super::http::{self, Answer, BAD_URL, Http};
use super::index::{Follower, Mark};
use super::{AnyConnector, Backoff, Connector, Failure, Outlet, Settings, Setup, Text};
use crate::clock::wall_clock;
use crate::read::Kind;
use crate::secret::{MISPLACED, SecretSource};

const ONLY_ALERTS: &str = "only a source of the kind `alerts` follows links; leave this out";
/// A header or a parameter with one of these in its name holds a secret.
const SECRET_NAMES: [&str; 6] = ["authorization", "key", "token", "secret", "password", "cookie"];

/// The settings of a feed of the type `poll`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PollSettings {
    url: Text,
    #[serde(default = "usual_every")]
    every: Span,
    #[serde(default)]
    headers: BTreeMap<String, Text>,
    #[serde(default)]
    query: BTreeMap<String, Text>,
    /// A bearer token.
    token: Option<SecretSource>,
    /// How far back `{since}` starts,
    #[serde(default = "usual_history")]
    history: Span,
    /// and how far it stays behind the newest record, for those that are published late.
    #[serde(default = "usual_overlap")]
    overlap: Span,
    /// Whether an index of alerts is followed to the whole messages, as it is unless this says otherwise,
    follow_links: Option<bool>,
    /// and to which origins beside its own.
    #[serde(default)]
    link_origins: Vec<String>,
}

/// GTFS-Realtime's best practices ask that a feed be renewed this often.
fn usual_every() -> Span {
    Span::seconds(30)
}

fn usual_history() -> Span {
    Span::hours(1)
}

fn usual_overlap() -> Span {
    Span::minutes(15)
}

impl Settings for PollSettings {
    fn faults(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let in_place = |values: &BTreeMap<String, Text>| {
            let is_secret = |name: &str| SECRET_NAMES.iter().any(|word| name.to_lowercase().ends_with(word));
            values.iter().any(|(name, value)| is_secret(name) && value.given().is_some())
        };
        let is_header = |(name, value): (&String, &Text)| {
            HeaderName::try_from(name).is_ok()
                && value.given().is_none_or(|text| http::sensitive(text).is_ok())
        };
        let checks = [
            ("url", self.url.given().is_none_or(|url| http::address(url).is_some()), BAD_URL),
            (
                "every",
                (Span::from_millis(1)..=Span::days(1)).contains(&self.every),
                "`every` must be from 1ms to 1d",
            ),
            (
                "headers",
                self.headers.iter().all(is_header),
                "a header's name or value has a character that HTTP forbids",
            ),
            ("headers", !in_place(&self.headers), MISPLACED),
            ("query", !in_place(&self.query), MISPLACED),
            ("history", self.history <= Span::days(366), "`history` must be at most 366d"),
            ("overlap", self.overlap <= Span::days(1), "`overlap` must be at most 1d"),
            ("follow_links", kind == Kind::Alerts || self.follow_links.is_none(), ONLY_ALERTS),
            ("link_origins", kind == Kind::Alerts || self.link_origins.is_empty(), ONLY_ALERTS),
            (
                "link_origins",
                self.link_origins.iter().all(|text| origin(text).is_some()),
                "`link_origins` must be addresses with no path, such as https://alerts.example",
            ),
        ];
        checks
            .into_iter()
            .filter(|&(_, sound, _)| !sound)
            .map(|(key, _, message)| (key, message.into()))
            .collect()
    }

    fn scope(&self) -> String {
        let query = self.query.iter().map(|(name, value)| format!("{name}={}", value.scope()));
        [self.url.scope()].into_iter().chain(query).collect::<Vec<_>>().join("\n")
    }

    fn usual_timeout(&self) -> Span {
        Span::seconds(15)
    }

    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let name = HeaderName::try_from(name).map_err(|error| Failure::Refused(error.to_string()))?;
            headers.insert(name, http::sensitive(&setup.text(value)?)?);
        }
        if let Some(token) = &self.token {
            let bearer = format!("Bearer {}", setup.secret(token)?.expose());
            headers.insert(header::AUTHORIZATION, http::sensitive(&bearer)?);
        }
        let query = self.query.iter().map(|(name, value)| Ok((name.clone(), setup.text(value)?)));
        let address = Template { url: setup.text(&self.url)?, query: query.collect::<Result<_, Failure>>()? };
        let home = address.since(wall_clock())?;
        let http = Http::new(&home, setup)?;
        let is_key =
            |(name, _): &&(String, String)| self.query.get(name).is_some_and(|it| it.given().is_none());
        let keys = address.query.iter().filter(is_key).cloned().collect();
        let others = self.link_origins.iter().filter_map(|text| origin(text)).collect();
        let follower =
            self.follow_links.unwrap_or(true).then(|| Follower::new(home, headers.clone(), keys, others));
        Ok(Box::new(Poll { http, address, headers, follower, settings: self.clone(), may_be_stuck: false }))
    }
}

fn origin(text: &str) -> Option<Origin> {
    http::address(text).filter(|url| url.path() == "/" && url.query().is_none()).map(|url| url.origin())
}

/// An address that may ask for what is new since some time.
struct Template {
    url: String,
    query: Vec<(String, String)>,
}

impl Template {
    fn resumes(&self) -> bool {
        let mut parts = self.query.iter().map(|(_, value)| value).chain([&self.url]);
        parts.any(|part| Self::fill(part, Timestamp::MIN) != *part)
    }

    fn since(&self, time: Timestamp) -> Result<Url, Failure> {
        let mut url =
            http::address(&Self::fill(&self.url, time)).ok_or(Failure::Refused(BAD_URL.to_owned()))?;
        for (name, value) in &self.query {
            url.query_pairs_mut().append_pair(name, &Self::fill(value, time));
        }
        Ok(url)
    }

    /// In whole seconds, which every API takes.
    fn fill(text: &str, time: Timestamp) -> String {
        let time = time.floor(Span::seconds(1));
        text.replace("{since}", &time.to_string())
            .replace("{since_s}", &(time.millis() / 1000).to_string())
            .replace("{since_ms}", &time.millis().to_string())
    }
}

/// What the last answer was, so that the next may be only what has changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    etag: Option<String>,
    modified: Option<String>,
    /// The newest record's time, where the address resumes.
    newest: Option<Timestamp>,
    /// The links of an index of alerts that have been followed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    followed: BTreeSet<Mark>,
}

impl Cursor {
    fn of(answer: &Answer) -> Self {
        // What has changed in this very second may change again in it, under the same date.
        let modified =
            answer.header(header::LAST_MODIFIED).filter(|&date| answer.header(header::DATE) != Some(date));
        Self {
            etag: answer.header(header::ETAG).map(Into::into),
            modified: modified.map(Into::into),
            ..Self::default()
        }
    }
}

struct Poll {
    http: Http,
    address: Template,
    headers: HeaderMap,
    follower: Option<Follower>,
    settings: PollSettings,
    /// Whether the last answer held only the overlap. An API that answers in pages would never get beyond that.
    may_be_stuck: bool,
}

impl Connector for Poll {
    fn backoff(&self) -> Backoff {
        Backoff::polling(self.settings.every)
    }

    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
        let known: Cursor =
            outlet.cursor().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let overlap = if self.may_be_stuck { Span::ZERO } else { self.settings.overlap };
        let since =
            known.newest.map_or_else(|| wall_clock() - self.settings.history, |newest| newest - overlap);

        let mut request = self.http.get(self.address.since(since)?).headers(self.headers.clone());
        for (name, value) in
            [(header::IF_NONE_MATCH, known.etag), (header::IF_MODIFIED_SINCE, known.modified)]
        {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        let answer = self.http.send(request).await?;
        outlet.remark(format!("status {}", answer.status()));
        if answer.status() == StatusCode::NOT_MODIFIED {
            outlet.alive();
            return Ok(());
        }
        let mut cursor = Cursor::of(&answer);
        let (base, body) = (answer.url().clone(), answer.body().await?);
        let mut records = outlet.read(&body).await?;
        if self.address.resumes() {
            // One record with a wrong date must not make it skip all until then.
            let now = wall_clock();
            let newest = records.iter().map(Observation::time).filter(|&time| time <= now).max();
            self.may_be_stuck = !self.may_be_stuck && newest.is_some() && newest <= known.newest;
            cursor = Cursor { newest: newest.max(known.newest).or(Some(since)), ..Cursor::default() };
        }
        let mut failure = None;
        if let Some(follower) = self.follower.as_mut().filter(|_| outlet.reader().kind() == Kind::Alerts) {
            let followed =
                follower.follow((base, body), &mut records, &known.followed, &self.http, outlet).await?;
            if !followed.is_complete {
                // The same index is needed again.
                cursor =
                    Cursor { newest: known.newest.or(cursor.newest.and(Some(since))), ..Cursor::default() };
            }
            (cursor.followed, failure) = (followed.done, followed.failure);
        }
        outlet.deliver(records, serde_json::to_string(&cursor).ok()).await?;
        failure.map_or(Ok(()), Err)
    }
}
