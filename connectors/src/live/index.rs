//! Following an index of alerts to the whole messages, for [`poll`](super::poll).
//!
//! Each message is fetched once. Where that is not allowed or fails, what the index says of it stands in.

use std::collections::{BTreeMap, BTreeSet};

use aws_lc_rs::digest::{SHA256, digest};
use reqwest::RequestBuilder;
use reqwest::header::{self, HeaderMap, HeaderValue};
use roundtable_ontology::{Name, Observation};
use url::{Origin, Url};

use super::http::{self, Http};
use super::outlet::off_thread;
use super::{Failure, Outlet};
use crate::read::{self, Link};

/// The rest waits for the next poll, so that a first look at a long index floods nobody.
const MAX_PER_POLL: usize = 100;
const MAX_PER_TRIAL: usize = 3;
/// Each takes some twenty bytes of the cursor. A continent's index has a few thousand.
const MAX_LINKS: usize = 10_000;
/// An index may be published before its messages. After so many tries, one that is not there is given up, and one
/// whose server fails no longer holds back the polling.
const PATIENCE: u32 = 6;
const ACCEPT: &str = "application/cap+xml, application/xml;q=0.9, */*;q=0.1";

/// Stands for one version of one link.
pub(super) type Mark = u64;

/// Where links may lead, and what is shown there.
pub(super) struct Follower {
    /// The address that the operator gave. Only its origin gets the credentials: its user, `headers` and `keys`.
    home: Url,
    headers: HeaderMap,
    keys: Vec<(String, String)>,
    others: Vec<Origin>,
    failures: BTreeMap<Mark, u32>,
}

/// What came of following one index.
pub(super) struct Followed {
    /// Its links that need not be fetched again.
    pub(super) done: BTreeSet<Mark>,
    /// Whether that is all that may be fetched.
    pub(super) is_complete: bool,
    /// Why it stopped early, if the server should be left alone for that.
    pub(super) failure: Option<Failure>,
}

/// One message, and the summaries that it makes needless.
struct Target {
    mark: Mark,
    url: Url,
    summaries: Vec<Name>,
}

impl Follower {
    pub(super) fn new(
        home: Url,
        headers: HeaderMap,
        keys: Vec<(String, String)>,
        others: Vec<Origin>,
    ) -> Self {
        Self { home, headers, keys, others, failures: BTreeMap::new() }
    }

    /// Delivers the messages that `body`, which came from `base`, links to and that are not `done`. Takes out of its
    /// `records` the summaries that need not stand in.
    pub(super) async fn follow(
        &mut self,
        (base, body): (Url, Vec<u8>),
        records: &mut Vec<Observation>,
        done: &BTreeSet<Mark>,
        http: &Http,
        outlet: &mut Outlet<'_>,
    ) -> Result<Followed, Failure> {
        let links = off_thread(move || read::links(&body)).await?.unwrap_or_default();
        let (mut targets, foreign) = self.targets(links, &base);
        if foreign > 0 {
            let remark = format!("{foreign} links lead elsewhere; list their origins in `link_origins`");
            if records.is_empty() { outlet.skip(&remark) } else { outlet.remark(remark) }
        }
        let listed: BTreeSet<_> = targets.iter().map(|target| target.mark).collect();
        self.failures.retain(|mark, _| listed.contains(mark));
        let mut followed = Followed { done: done & &listed, is_complete: false, failure: None };

        // One that keeps failing must not stand in the way of the others.
        targets.sort_by_key(|target| self.failures.get(&target.mark).copied());
        let limit = if outlet.trial.is_some() { MAX_PER_TRIAL } else { MAX_PER_POLL };
        let (mut unavailable, mut is_down) = (BTreeSet::new(), false);
        for Target { mark, url, .. } in targets.iter().filter(|it| !done.contains(&it.mark)).take(limit) {
            let failure = match fetch(self.request(url, http), http, outlet).await {
                Ok(alerts) => {
                    outlet.deliver(alerts, None).await?;
                    followed.done.insert(*mark);
                    continue;
                }
                Err(failure) => failure,
            };
            let tries = self.failures.entry(*mark).or_default();
            *tries = tries.saturating_add(1);
            unavailable.insert(*mark);
            is_down = matches!(
                failure,
                Failure::Network(_) | Failure::Stalled | Failure::Status { status: 429 | 500.., .. }
            );
            if is_down && (*tries <= PATIENCE || matches!(failure, Failure::Status { status: 429, .. })) {
                followed.failure = Some(failure);
            } else {
                outlet.skip(&format!("an alert that the index links to: {failure}"));
                followed.done.extend(Some(*mark).filter(|_| !is_down && *tries >= PATIENCE));
            }
            if is_down {
                break;
            }
        }

        // What only waits for its turn comes whole in a moment.
        let is_spared =
            |it: &&Target| !unavailable.contains(&it.mark) && (!is_down || followed.done.contains(&it.mark));
        let spared: BTreeSet<_> = targets.iter().filter(is_spared).flat_map(|it| &it.summaries).collect();
        records.retain(
            |it| !matches!(it, Observation::Alert(it) if it.is_summary && spared.contains(&it.identifier)),
        );
        followed.is_complete = followed.done.len() == listed.len();
        Ok(followed)
    }

    /// The links that may be followed, each once and in the order of the index, and the number of the others.
    fn targets(&self, links: Vec<Link>, base: &Url) -> (Vec<Target>, usize) {
        let is_allowed = |url: &Url| {
            [self.home.origin(), base.origin()]
                .iter()
                .chain(&self.others)
                .any(|origin| *origin == url.origin())
                && http::check_way(&self.home, url).is_ok()
        };
        let (mut targets, mut positions, mut foreign) = (Vec::<Target>::new(), BTreeMap::new(), 0);
        for Link { href, version, identifier } in links {
            let Some(mut url) = base.join(&href).ok().filter(is_allowed) else {
                foreign += 1;
                continue;
            };
            url.set_fragment(None);
            let mark = mark(&url, &version);
            let position = *positions.entry(url.clone()).or_insert(targets.len());
            match targets.get_mut(position) {
                Some(target) => target.summaries.push(identifier),
                None if position < MAX_LINKS => {
                    targets.push(Target { mark, url, summaries: vec![identifier] })
                }
                None => {}
            }
        }
        (targets, foreign)
    }

    fn request(&self, url: &Url, http: &Http) -> RequestBuilder {
        let (mut url, mut headers) = (url.clone(), HeaderMap::new());
        let is_home = url.origin() == self.home.origin();
        let (user, password) =
            if is_home { (self.home.username(), self.home.password()) } else { ("", None) };
        // Only an address without a host refuses these.
        let _ = (url.set_username(user), url.set_password(password));
        if is_home {
            headers.clone_from(&self.headers);
            let missing = |(name, _): &&(String, String)| url.query_pairs().all(|(given, _)| given != *name);
            for (name, value) in self.keys.iter().filter(missing).collect::<Vec<_>>() {
                url.query_pairs_mut().append_pair(name, value);
            }
        } else {
            // An index may repeat the query with which it was asked.
            http::drop_keys(&mut url, &self.home);
        }
        headers.insert(header::ACCEPT, HeaderValue::from_static(ACCEPT));
        http.get(url).headers(headers)
    }
}

async fn fetch(
    request: RequestBuilder,
    http: &Http,
    outlet: &mut Outlet<'_>,
) -> Result<Vec<Observation>, Failure> {
    let alerts = outlet.read(&http.send(request).await?.body().await?).await?;
    if alerts.is_empty() { Err(Failure::Garbage("it holds no alert".to_owned())) } else { Ok(alerts) }
}

/// A digest, since the cursor is stored and an address may hold a key.
fn mark(url: &Url, version: &str) -> Mark {
    let digest = digest(&SHA256, format!("{url} {version}").as_bytes());
    digest.as_ref().first_chunk().map_or(0, |&bytes| Mark::from_be_bytes(bytes))
}
