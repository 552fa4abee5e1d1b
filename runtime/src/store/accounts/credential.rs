//! Random secrets: tokens, sessions and login links.

use std::fmt;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::ServiceError;

const RANDOM_BYTES: usize = 32;

/// A token, a session's cookie or the code of a login link. No log can show it.
#[derive(Clone)]
pub struct Credential(String);

impl Credential {
    /// The prefix lets secret scanners find one that has leaked.
    pub(super) fn random(prefix: &str) -> Result<Self, ServiceError> {
        let mut bytes = [0; RANDOM_BYTES];
        aws_lc_rs::rand::fill(&mut bytes)
            .map_err(|_| ServiceError::Unavailable("the system gives no random numbers".to_owned()))?;
        Ok(Self(format!("{prefix}_{}", URL_SAFE_NO_PAD.encode(bytes))))
    }

    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// What is stored. So many random bits need no salt and no slow hash, and the time of a look-up by hash
    /// tells nothing of the secret.
    pub(super) fn hash(&self) -> Vec<u8> {
        digest(&SHA256, self.0.as_bytes()).as_ref().to_vec()
    }
}

/// What a caller shows, which is yet to be checked.
impl From<&str> for Credential {
    fn from(shown: &str) -> Self {
        Self(shown.to_owned())
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}
