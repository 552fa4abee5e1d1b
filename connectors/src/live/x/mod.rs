//! `x`: the filtered stream of X's API v2, and the compliance streams that tell of deletions.

mod api;
mod lines;
mod rules;
mod streams;
mod taken;

use roundtable_ontology::{Span, Timestamp};
use serde::Deserialize;

use self::api::Api;
use self::streams::Streams;
pub(super) use self::streams::probe;
use self::taken::Taken;
use super::http::{self, Answer, BAD_URL};
use super::{AnyConnector, Backoff, Connector, Failure, Ladder, Outlet, Settings, Setup, social};
use crate::clock::wall_clock;
use crate::read::Kind;
use crate::secret::SecretSource;

/// All that the reader uses, and no more: the less is asked for, the less is held.
const FIELDS: [(&str, &str); 3] = [
    ("tweet.fields", "author_id,created_at,geo,note_tweet,referenced_tweets"),
    ("expansions", "geo.place_id"),
    ("place.fields", "geo"),
];
/// X sends again at most so many minutes.
const MAX_BACKFILL_MINUTES: i64 = 5;
/// Posts take some seconds to reach the stream, and not in order.
const BACKFILL_MARGIN: Span = Span::seconds(30);
/// Each compliance stream comes in so many parts, and all are needed.
const PARTITIONS: u8 = 4;

/// The settings of a feed of the type `x`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct XSettings {
    url: String,
    /// The app's bearer token.
    token: SecretSource,
    /// Without the key, the app's rules are left as they are.
    rules: Option<Vec<String>>,
    #[serde(default)]
    backfill: bool,
    #[serde(default)]
    compliance: bool,
}

impl Settings for XSettings {
    fn faults(&self, kind: Kind) -> Vec<(&'static str, String)> {
        let mut rules = self.rules.iter().flatten();
        let checks = [
            ("url", http::address(&self.url).is_some(), BAD_URL),
            ("rules", rules.all(|rule| !rule.trim().is_empty()), "a rule cannot be empty"),
        ];
        social::faults(kind, &self.url, checks)
    }

    fn scope(&self) -> String {
        self.url.clone()
    }

    fn connector(&self, setup: &Setup<'_>) -> Result<Box<dyn AnyConnector>, Failure> {
        let url = http::address(&self.url).ok_or_else(|| Failure::Refused(BAD_URL.to_owned()))?;
        Ok(Box::new(X {
            api: Api::new(&url, &self.token, setup)?,
            rules: self.rules.clone(),
            backfills: self.backfill,
            taken: self.compliance.then(Taken::default),
            is_trial: setup.is_trial,
        }))
    }
}

struct X {
    api: Api,
    rules: Option<Vec<String>>,
    backfills: bool,
    /// Only if the compliance streams are followed.
    taken: Option<Taken>,
    is_trial: bool,
}

impl Connector for X {
    /// As X prescribes. It gives no end to the last ladder, but its limits are for a quarter of an hour.
    fn backoff(&self) -> Backoff {
        Backoff {
            every: None,
            network: Ladder::linear(Span::from_millis(250), Span::seconds(16)),
            status: Ladder::doubling(Span::seconds(5), Span::seconds(320)),
            rate_limit: Ladder::doubling(Span::minutes(1), Span::minutes(16)),
        }
    }

    async fn session(&mut self, outlet: &mut Outlet<'_>) -> Result<(), Failure> {
        if let Some(wanted) = &self.rules {
            let changes = rules::compare(&self.api, wanted).await?;
            if !self.is_trial {
                changes.apply(&self.api).await?;
            } else {
                outlet.remark(changes.to_string());
                // X opens no stream for an app without rules.
                if changes.starts_from_none() {
                    return Ok(());
                }
            }
        }
        let heard = outlet.cursor().and_then(|cursor| cursor.parse().ok());
        // First these, so that no post is taken whose deletion would be missed.
        let compliance = self.open_compliance(heard).await?;
        let posts = self.open_posts(heard).await.inspect_err(|failure| {
            if matches!(failure, Failure::Status { status: 429, .. }) {
                outlet.remark("X allows an app one connection, which a running service may be holding");
            }
        })?;
        social::relay(&mut Streams::new(posts, compliance, self.taken.as_mut(), heard), outlet).await
    }
}

impl X {
    async fn open_posts(&mut self, heard: Option<Timestamp>) -> Result<Answer, Failure> {
        let (route, minutes) = (["tweets", "search", "stream"], self.backfill_minutes(heard));
        match self.api.open(&route, &FIELDS, minutes).await {
            Err(Failure::Refused(_)) if minutes.is_some() => {
                let answer = self.api.open(&route, &FIELDS, None).await?;
                tracing::warn!("X allows this app no backfill; posts are missed while it is not connected");
                self.backfills = false;
                Ok(answer)
            }
            outcome => outcome,
        }
    }

    async fn open_compliance(&self, heard: Option<Timestamp>) -> Result<Vec<Answer>, Failure> {
        let explained = |failure| match failure {
            Failure::Refused(said) => {
                Failure::Refused(format!("`compliance` needs Enterprise access: {said}"))
            }
            failure => failure,
        };
        let mut answers = Vec::new();
        for subject in ["tweets", "users"].into_iter().filter(|_| self.taken.is_some()) {
            for partition in (1..=PARTITIONS).map(|partition| partition.to_string()) {
                let (route, query) = ([subject, "compliance", "stream"], [("partition", partition.as_str())]);
                let answer = self.api.open(&route, &query, self.backfill_minutes(heard)).await;
                answers.push(answer.map_err(explained)?);
            }
        }
        Ok(answers)
    }

    fn backfill_minutes(&self, heard: Option<Timestamp>) -> Option<i64> {
        let missed = wall_clock() - heard.filter(|_| self.backfills)? + BACKFILL_MARGIN;
        Some((missed.ratio(Span::minutes(1)).ceil() as i64).clamp(1, MAX_BACKFILL_MINUTES))
    }
}
