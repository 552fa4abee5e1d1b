//! What a connector is built from, and the keeping of its secrets.

use std::cell::RefCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustls::ClientConfig;
use serde::Deserialize;
use url::Url;

use super::{Failure, Feed, duration};
use crate::dial;
use crate::secret::{Secret, SecretSource};

/// A text that starts with so many characters of a secret quotes it, even if it was cut short.
const TELLING_CHARS: usize = 6;
const HIDDEN: &str = "(secret)";

/// A setting that is written in place, or kept like a secret. Neither is ever printed.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub(super) enum Text {
    Given(String),
    Kept(SecretSource),
}

impl TryFrom<serde_json::Value> for Text {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        match value {
            serde_json::Value::String(text) => Ok(Self::Given(text)),
            serde_json::Value::Number(_) | serde_json::Value::Bool(_) => Ok(Self::Given(value.to_string())),
            kept => SecretSource::try_from(kept)
                .map(Self::Kept)
                .map_err(|_| r#"expected text in "quotes", { env = "NAME" } or { file = "PATH" }"#),
        }
    }
}

impl Text {
    /// The text, if it stands in the file.
    pub(super) fn given(&self) -> Option<&str> {
        match self {
            Self::Given(text) => Some(text),
            Self::Kept(_) => None,
        }
    }

    /// Tells it from any other, for [`Settings::scope`](super::Settings::scope).
    pub(super) fn scope(&self) -> String {
        match self {
            Self::Given(text) => text.clone(),
            Self::Kept(source) => format!("{source:?}"),
        }
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(not shown)")
    }
}

/// A feed's common settings, and its way to secrets and files. It remembers each secret that it has given out,
/// since servers quote a key that they refuse.
pub(super) struct Setup<'a> {
    feed: &'a Feed,
    /// How long the other end may be silent.
    pub(super) timeout: Duration,
    /// Whether this is only a try, which must take nothing away from a running feed, and should be quick.
    pub(super) is_trial: bool,
    secrets: RefCell<Vec<String>>,
}

impl<'a> Setup<'a> {
    pub(super) fn new(feed: &'a Feed, is_trial: bool) -> Self {
        Self { feed, timeout: duration(feed.timeout), is_trial, secrets: RefCell::default() }
    }

    /// Where a path of the settings leads.
    pub(super) fn path(&self, path: &Path) -> PathBuf {
        self.feed.folder.join(path)
    }

    pub(super) fn secret(&self, source: &SecretSource) -> Result<Secret, Failure> {
        let mut source = source.clone();
        source.locate(&self.feed.folder);
        let secret = source.read().map_err(Failure::Refused)?;
        // Of `Bearer …`, only the last word is quoted back.
        secret.expose().split_whitespace().next_back().into_iter().for_each(|key| self.hide(key));
        Ok(secret)
    }

    pub(super) fn text(&self, text: &Text) -> Result<String, Failure> {
        match text {
            Text::Given(text) => Ok(text.clone()),
            Text::Kept(source) => Ok(self.secret(source)?.expose().to_owned()),
        }
    }

    /// Hides the password of an address, and all in its query that is long enough to be a key.
    pub(super) fn hide_keys_of(&self, url: &Url) {
        url.password().into_iter().for_each(|password| self.hide(password));
        let may_be_key = |value: &str| value.len() >= 2 * TELLING_CHARS && !value.contains([',', ':', '{']);
        url.query_pairs().filter(|(_, value)| may_be_key(value)).for_each(|(_, value)| self.hide(&value));
    }

    /// Whom to trust.
    pub(super) fn tls(&self) -> Result<ClientConfig, Failure> {
        dial::tls(self.feed.ca.as_deref().map(|ca| self.path(ca)).as_deref()).map_err(Failure::Refused)
    }

    /// The text as it may be shown: short, and without any secret.
    pub(super) fn showable(&self, text: &str) -> String {
        dial::tame(&self.secrets.borrow().iter().fold(text.to_owned(), |text, secret| without(&text, secret)))
    }

    fn hide(&self, secret: &str) {
        let mut secrets = self.secrets.borrow_mut();
        if !secrets.iter().any(|known| known == secret) {
            secrets.push(secret.to_owned());
        }
    }
}

fn without(mut text: &str, secret: &str) -> String {
    let start: String = secret.chars().take(TELLING_CHARS).collect();
    let mut shown = String::new();
    while let Some(at) = text.find(&start).filter(|_| !start.is_empty()) {
        let same = text[at..].chars().zip(secret.chars()).take_while(|(found, kept)| found == kept);
        shown.extend([&text[..at], HIDDEN]);
        text = &text[at + same.map(|(char, _)| char.len_utf8()).sum::<usize>()..];
    }
    shown + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_even_where_it_is_cut_short() {
        let shown = without("no key `k3y-äbcdef`, nor `k3y-äbc…`, but k3y", "k3y-äbcdef");
        assert_eq!(shown, "no key `(secret)`, nor `(secret)…`, but k3y");
    }
}
