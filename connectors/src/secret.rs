//! Secrets. A deployment file only says where one is, and no log can show one.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The fault of a secret that stands in the deployment file itself.
pub const MISPLACED: &str =
    r#"a secret does not belong in this file; say where it is, as { env = "NAME" } or { file = "PATH" }"#;

/// Where a secret is kept: `{ env = "NAME" }` or `{ file = "PATH" }`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value", rename_all = "lowercase")]
pub enum SecretSource {
    /// In this variable of the environment.
    Env(String),
    /// In this file.
    File(PathBuf),
}

impl TryFrom<serde_json::Value> for SecretSource {
    type Error = &'static str;

    /// By hand, because serde's own refusal would quote a secret that was written in place.
    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        let only = |key| value.as_object().filter(|table| table.len() == 1)?.get(key)?.as_str();
        let source =
            only("env").map(|name| Self::Env(name.into())).or_else(|| Some(Self::File(only("file")?.into())));
        source.ok_or(MISPLACED)
    }
}

impl SecretSource {
    /// Makes a file's path relative to `folder`.
    pub fn locate(&mut self, folder: &Path) {
        if let Self::File(path) = self {
            *path = folder.join(&path);
        }
    }

    /// Reads the secret, less any white space around it. The error says what to mend.
    pub fn read(&self) -> Result<Secret, String> {
        let (text, place) = match self {
            Self::Env(name) => (
                std::env::var(name).map_err(|_| "is not set".to_owned()),
                format!("the environment variable {name}"),
            ),
            Self::File(path) => (
                std::fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}")),
                format!("the secret's file {}", path.display()),
            ),
        };
        match text.as_deref().map(|text| text.trim_start_matches('\u{feff}').trim()) {
            Ok("") => Err(format!("{place} is empty")),
            Ok(secret) => Ok(Secret(secret.to_owned())),
            Err(cause) => Err(format!("{place} {cause}")),
        }
    }
}

/// A token, key or password.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}
