//! Citizens' links, which only the service can make.

use aws_lc_rs::hmac::{self, Key};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use roundtable_ontology::{Name, Question};

use super::Service;
use crate::ServiceError;
use crate::store::journal::Journal;

/// 128 bits cannot be guessed, and leave the link short enough for a text message.
const TAG_BYTES: usize = 16;

/// The data folder's key, which is made at its first start.
pub(super) fn key(journal: &Journal) -> Result<Key, ServiceError> {
    let mut fresh = [0; 32];
    aws_lc_rs::rand::fill(&mut fresh)
        .map_err(|_| ServiceError::Unavailable("the system gives no random numbers".to_owned()))?;
    Ok(Key::new(hmac::HMAC_SHA256, &journal.fact("link_key", &fresh)?))
}

impl Service {
    /// The last part of the link by which a citizen answers this question. It is of use until the question expires.
    pub fn link_for(&self, question: &Question) -> String {
        URL_SAFE_NO_PAD.encode([&self.tag(question.id.as_bytes()), question.id.as_bytes()].concat())
    }

    /// The id of the question that a link is for, if the service made it.
    pub fn check_link(&self, link: &str) -> Option<Name> {
        let bytes = URL_SAFE_NO_PAD.decode(link).ok()?;
        let (tag, id) = bytes.split_at_checked(TAG_BYTES)?;
        aws_lc_rs::constant_time::verify_slices_are_equal(tag, &self.tag(id)).ok()?;
        str::from_utf8(id).ok().map(Name::from)
    }

    fn tag(&self, id: &[u8]) -> Vec<u8> {
        hmac::sign(&self.0.link_key, id).as_ref()[..TAG_BYTES].to_vec()
    }
}
