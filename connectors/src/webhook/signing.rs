//! Signatures after the Standard Webhooks specification.

use std::fmt;
use std::str::FromStr;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// 128 bits cannot be guessed.
const LEAST_BYTES: usize = 16;

/// The secret that a service shares with one receiver. It is written as `whsec_` and base64.
#[derive(Clone)]
pub struct SigningKey(hmac::Key);

/// Text that is no [`SigningKey`]. It is not quoted, since it may be almost one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "its secret must be `whsec_` and at least {LEAST_BYTES} bytes in base64; make one with \
     `echo whsec_$(openssl rand -base64 32)`"
)]
pub struct BadKey;

impl FromStr for SigningKey {
    type Err = BadKey;

    fn from_str(text: &str) -> Result<Self, BadKey> {
        let bytes = STANDARD.decode(text.strip_prefix("whsec_").unwrap_or(text)).map_err(|_| BadKey)?;
        (bytes.len() >= LEAST_BYTES).then(|| Self(hmac::Key::new(hmac::HMAC_SHA256, &bytes))).ok_or(BadKey)
    }
}

impl SigningKey {
    /// The header `webhook-signature` for a message with this id, sent at these Unix seconds.
    pub fn sign(&self, id: &str, seconds: i64, body: &str) -> String {
        format!("v1,{}", STANDARD.encode(hmac::sign(&self.0, format!("{id}.{seconds}.{body}").as_bytes())))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_test_vector_of_standard_webhooks_is_met() {
        let key: SigningKey = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw".parse().unwrap();
        let signature = key.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }

    #[test]
    fn a_weak_or_garbled_secret_is_refused() {
        for text in ["whsec_", "whsec_c2hvcnQ=", "correct horse battery staple"] {
            assert!(text.parse::<SigningKey>().is_err(), "{text}");
        }
    }
}
