//! Errors as RFC 9457 problem documents.

use std::fmt::Display;
use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::error::BlockingError;
use actix_web::http::{StatusCode, header};
use roundtable_ontology::Refusal;
use roundtable_runtime::ServiceError;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";
/// A cause may quote what was sent. This is room enough for all faults of a deployment.
const DETAIL_CHARS: usize = 16_000;
/// A full mailbox is worked off well within this.
const WHEN_BUSY: Duration = Duration::from_secs(1);
/// A restart takes about this long.
const WHEN_UNAVAILABLE: Duration = Duration::from_secs(5);

/// Why a request was not carried out.
#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) status: StatusCode,
    pub(crate) detail: String,
    pub(crate) retry_after: Option<Duration>,
}

/// An RFC 9457 problem document.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub(crate) struct Document<'a> {
    /// Always `about:blank`: the status tells the kind of problem.
    r#type: &'static str,
    /// The name of the status.
    title: &'static str,
    /// The HTTP status.
    status: u16,
    /// The cause, for people to read.
    detail: &'a str,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Display) -> Self {
        Self { status, detail: detail.to_string().chars().take(DETAIL_CHARS).collect(), retry_after: None }
    }

    /// It cannot be parsed.
    pub(crate) fn malformed(detail: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    /// It can be parsed, but not used.
    pub(crate) fn invalid(detail: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub(crate) fn unauthenticated(detail: impl Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, detail)
    }

    pub(crate) fn forbidden(detail: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    pub(crate) fn not_found(detail: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub(crate) fn too_many(detail: impl Display, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..Self::new(StatusCode::TOO_MANY_REQUESTS, detail) }
    }

    pub(crate) fn busy(detail: impl Display) -> Self {
        Self::too_many(detail, WHEN_BUSY)
    }

    pub(crate) fn unavailable(detail: impl Display) -> Self {
        Self { retry_after: Some(WHEN_UNAVAILABLE), ..Self::new(StatusCode::SERVICE_UNAVAILABLE, detail) }
    }

    pub(crate) fn internal(detail: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail)
    }

    pub(crate) fn title(&self) -> &'static str {
        self.status.canonical_reason().unwrap_or_default()
    }

    pub(crate) fn document(&self) -> HttpResponse {
        let (title, status, detail) = (self.title(), self.status.as_u16(), &self.detail);
        let mut response = HttpResponse::build(self.status);
        if self.status == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type(MEDIA_TYPE).json(Document { r#type: "about:blank", title, status, detail })
    }
}

impl From<ServiceError> for Problem {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::Refused(Refusal::Unknown(cause)) => Self::not_found(cause),
            ServiceError::Refused(Refusal::Conflict(cause)) => Self::new(StatusCode::CONFLICT, cause),
            ServiceError::Refused(Refusal::Invalid(cause)) => Self::invalid(cause),
            ServiceError::Busy(cause) => Self::busy(cause),
            other => Self::unavailable(other),
        }
    }
}

impl From<BlockingError> for Problem {
    fn from(_: BlockingError) -> Self {
        Self::internal("the request was broken off; the service's log says why")
    }
}
