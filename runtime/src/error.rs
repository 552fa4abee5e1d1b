//! Why the service did not do something.

use roundtable_ontology::Refusal;
use serde::{Deserialize, Serialize};

/// Why the service did not do something. Nothing has changed then.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum ServiceError {
    /// The request is at fault.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Too much is waiting already. Try again shortly.
    #[error("{0}")]
    Busy(String),
    /// The disk is full or failing, or the service is stopping. Try again later.
    #[error("{0}")]
    Unavailable(String),
}

impl From<rusqlite::Error> for ServiceError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Unavailable(match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DiskFull) => "the disk is full, so nothing can be stored".to_owned(),
            // So fails a file that cannot even be opened for lack of room, or that is beyond a quota.
            Some(rusqlite::ErrorCode::SystemIoFailure) => format!("the disk is full or failing: {error}"),
            _ => format!("the database cannot be used: {error}"),
        })
    }
}

impl From<actix::MailboxError> for ServiceError {
    fn from(_: actix::MailboxError) -> Self {
        Self::Unavailable("the service is stopping or starting again".to_owned())
    }
}
