//! What a handler can take from a request.

use std::time::Duration;

use actix_web::HttpRequest;
use actix_web::http::StatusCode;
use actix_web::web::{self, Bytes};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Call, JSON, Operation};
use crate::guard::{origin, shape};
use crate::problem::Problem;

/// The largest upload arrives in this time at 2.5 Mbit/s.
const BODY_PATIENCE: Duration = Duration::from_secs(120);
/// For forms, and for whatever a caller with no role sends.
const SMALL_KILOBYTES: u32 = 16;

pub(crate) trait Input: Sized + 'static {
    fn describe(operation: &mut Operation<'_>);

    /// Whatever needs the body takes it.
    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem>;
}

impl Input for () {
    fn describe(_: &mut Operation<'_>) {}

    async fn read(_: &Call, _: &mut Option<web::Payload>) -> Result<Self, Problem> {
        Ok(())
    }
}

impl<A: Input, B: Input> Input for (A, B) {
    fn describe(operation: &mut Operation<'_>) {
        A::describe(operation);
        B::describe(operation);
    }

    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem> {
        Ok((A::read(call, body).await?, B::read(call, body).await?))
    }
}

/// The query string. Each of `T`'s fields is optional.
pub(crate) struct Query<T>(pub(crate) T);

impl<T: DeserializeOwned + JsonSchema + 'static> Input for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }

    async fn read(call: &Call, _: &mut Option<web::Payload>) -> Result<Self, Problem> {
        let query = call.request.query_string();
        parse_pairs(query).map(Self).map_err(|cause| {
            // The parser does not say which one it is.
            let culprit = query.split('&').find(|pair| parse_pairs::<T>(pair).err().as_ref() == Some(&cause));
            match culprit.and_then(|pair| pair.split('=').next()) {
                Some(name) => Problem::malformed(format!("the parameter `{name}` cannot be used: {cause}")),
                None => Problem::malformed(format!("the parameters cannot be used: {cause}")),
            }
        })
    }
}

/// A JSON body. An empty one stands for `{}`.
pub(crate) struct Body<T>(pub(crate) T);

impl<T: DeserializeOwned + JsonSchema + 'static> Input for Body<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.body::<T>(&[JSON], serde_json::from_str::<T>("{}").is_err());
    }

    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem> {
        let json = read_json(call, body).await?;
        parse_json(if json.trim_ascii().is_empty() { b"{}" } else { &json }).map(Self)
    }
}

/// A body of plain text, which may be longer than a JSON string.
pub(crate) struct Text(pub(crate) String);

impl Input for Text {
    fn describe(operation: &mut Operation<'_>) {
        operation.body::<String>(&["text/plain"], true);
    }

    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem> {
        let bytes = read_bytes(call, body, call.deployment.http().max_body_kilobytes).await?;
        String::from_utf8(bytes.into()).map(Self).map_err(|_| Problem::malformed("the body is not UTF-8"))
    }
}

/// What an HTML form posts.
pub(crate) struct Form<T>(pub(crate) T);

impl<T: DeserializeOwned + JsonSchema + 'static> Input for Form<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.body::<T>(&["application/x-www-form-urlencoded"], true);
    }

    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem> {
        let bytes = read_bytes(call, body, SMALL_KILOBYTES).await?;
        let form = parse_pairs(&String::from_utf8_lossy(&bytes));
        form.map(Self).map_err(|cause| Problem::invalid(format!("the form cannot be used: {cause}")))
    }
}

fn parse_pairs<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    web::Query::from_query(text).map(web::Query::into_inner).map_err(|error| match error {
        actix_web::error::QueryPayloadError::Deserialize(cause) => cause.to_string(),
        other => other.to_string(),
    })
}

pub(crate) fn parse_json<'a, T: serde::Deserialize<'a>>(json: &'a [u8]) -> Result<T, Problem> {
    serde_json::from_slice(json).map_err(|error| match error.is_data() {
        true => Problem::invalid(format!("the body cannot be used: {error}")),
        false => Problem::malformed(format!("the body is not JSON: {error}")),
    })
}

/// A body that keeps within all limits on JSON.
pub(crate) async fn read_json(call: &Call, body: &mut Option<web::Payload>) -> Result<Bytes, Problem> {
    let limit =
        if call.caller.is_some() { call.deployment.http().max_body_kilobytes } else { SMALL_KILOBYTES };
    let json = read_bytes(call, body, limit).await?;
    shape::check(&json)?;
    Ok(json)
}

/// A body that says it is too large is refused before any of it is read.
pub(crate) async fn read_bytes(
    call: &Call,
    body: &mut Option<web::Payload>,
    max_kilobytes: u32,
) -> Result<Bytes, Problem> {
    read_payload(&call.request, body.take(), max_kilobytes).await
}

pub(crate) async fn read_payload(
    request: &HttpRequest,
    body: Option<web::Payload>,
    max_kilobytes: u32,
) -> Result<Bytes, Problem> {
    let limit = max_kilobytes as usize * 1024;
    let too_large =
        || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than {limit} bytes"));
    let announced = origin::header(request, "content-length").and_then(|length| length.parse::<u64>().ok());
    if announced.is_some_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    let Some(body) = body else { return Ok(Bytes::new()) };
    tokio::time::timeout(BODY_PATIENCE, body.to_bytes_limited(limit))
        .await
        .map_err(|_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive"))?
        .map_err(|_| too_large())?
        .map_err(|error| Problem::malformed(format!("the body cannot be read: {error}")))
}
