//! Why nothing was learnt or accepted.

use std::io;
use std::path::{Path, PathBuf};

use roundtable_config::Faults;
use roundtable_connectors::read::ReadError;
use roundtable_runtime::ServiceError;

/// Why nothing was learnt or accepted. The deployment is then as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LearnError {
    /// The deployment is faulty.
    #[error(transparent)]
    Deployment(#[from] Faults),
    /// A recording cannot be read.
    #[error(transparent)]
    Recording(#[from] ReadError),
    /// The service's data folder cannot be read.
    #[error(transparent)]
    Data(#[from] ServiceError),
    /// Another file cannot be read or written.
    #[error("cannot {verb} {}: {cause}", path.display())]
    File {
        /// What was tried.
        verb: &'static str,
        /// With which file.
        path: PathBuf,
        /// What came of it.
        cause: io::Error,
    },
    /// What was asked makes no sense, or is not safe.
    #[error("{0}")]
    Refused(String),
}

impl LearnError {
    pub(crate) fn file(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { verb, path: path.to_owned(), cause }
    }
}

pub(crate) fn refuse<T>(cause: impl Into<String>) -> Result<T, LearnError> {
    Err(LearnError::Refused(cause.into()))
}
