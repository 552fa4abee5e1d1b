//! The rules by which X picks posts. They belong to the app, which other programs may use too, so only those with
//! our tag are ever removed.

use std::collections::BTreeSet;
use std::fmt;

use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, Problem};
use crate::live::Failure;

const ROUTE: [&str; 4] = ["tweets", "search", "stream", "rules"];
const TAG: &str = "roundtable";
/// A page has a thousand rules, and the largest plan about 25,000.
const MAX_PAGES: usize = 100;

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    data: Vec<Rule>,
    meta: Option<Meta>,
}

#[derive(Deserialize)]
struct Meta {
    next_token: Option<String>,
}

#[derive(Deserialize)]
struct Rule {
    id: String,
    value: String,
    tag: Option<String>,
}

/// What it takes to bring the app's rules into line.
pub(super) struct Changes<'a> {
    held: usize,
    missing: BTreeSet<&'a str>,
    /// By their ids.
    outdated: Vec<String>,
}

pub(super) async fn compare<'a>(api: &Api, wanted: &'a [String]) -> Result<Changes<'a>, Failure> {
    let wanted: BTreeSet<&str> = wanted.iter().map(|rule| rule.trim()).collect();
    let mut changes = Changes { held: 0, missing: wanted.clone(), outdated: Vec::new() };
    let mut token: Option<String> = None;
    for _ in 0..MAX_PAGES {
        let query = token.as_deref().map(|token| ("pagination_token", token));
        let page: Page = api.get(&ROUTE, query.as_slice()).await?;
        for Rule { id, value, tag } in page.data {
            changes.held += 1;
            // X takes no rule twice, and another's brings the same posts.
            changes.missing.remove(value.as_str());
            if tag.as_deref() == Some(TAG) && !wanted.contains(value.as_str()) {
                changes.outdated.push(id);
            }
        }
        token = page.meta.and_then(|meta| meta.next_token);
        if token.is_none() {
            return Ok(changes);
        }
    }
    Err(Failure::Garbage("the list of rules has no end".to_owned()))
}

impl Changes<'_> {
    pub(super) fn starts_from_none(&self) -> bool {
        self.held == 0 && !self.missing.is_empty()
    }

    /// Removes before it adds, since a plan allows only so many rules.
    pub(super) async fn apply(&self, api: &Api) -> Result<(), Failure> {
        if !self.outdated.is_empty() {
            change(api, json!({"delete": {"ids": self.outdated}})).await?;
        }
        if !self.missing.is_empty() {
            let rules: Vec<_> = self.missing.iter().map(|rule| json!({"value": rule, "tag": TAG})).collect();
            change(api, json!({"add": rules})).await?;
        }
        Ok(())
    }
}

impl fmt::Display for Changes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (held, added, removed) = (self.held, self.missing.len(), self.outdated.len());
        write!(f, "rules at X: {held}; the running feed will add {added} and remove {removed}")
    }
}

/// X answers with success even if it has taken none of the rules.
async fn change(api: &Api, body: Value) -> Result<(), Failure> {
    let answer: Problem = api.post(&ROUTE, &body).await?;
    let mut errors = answer.errors.iter().filter(|error| error.title.as_deref() != Some("DuplicateRule"));
    match errors.find_map(Problem::words) {
        Some(said) => Err(Failure::Refused(format!("X refuses to change the `rules`: {said}"))),
        None => Ok(()),
    }
}
