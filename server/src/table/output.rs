//! What a handler can answer.

use actix_web::HttpResponse;
use actix_web::cookie::Cookie;
use schemars::JsonSchema;
use serde::Serialize;

use super::Operation;
use crate::problem::Problem;

pub(crate) const JSON: &str = "application/json";
pub(crate) const GEOJSON: &str = "application/geo+json";

pub(crate) trait Output: 'static {
    fn describe(operation: &mut Operation<'_>);

    fn respond(self) -> HttpResponse;

    /// How a route that answers with this says that it cannot.
    fn refuse(problem: &Problem) -> HttpResponse {
        problem.document()
    }
}

macro_rules! json_output {
    ($name:ident, $status:ident, $media_type:ident, $meaning:literal) => {
        #[doc = $meaning]
        pub(crate) struct $name<T>(pub(crate) T);

        impl<T: Serialize + JsonSchema + 'static> Output for $name<T> {
            fn describe(operation: &mut Operation<'_>) {
                operation.response::<T>(actix_web::http::StatusCode::$status.as_u16(), $media_type, $meaning);
            }

            fn respond(self) -> HttpResponse {
                HttpResponse::build(actix_web::http::StatusCode::$status)
                    .content_type($media_type)
                    .json(self.0)
            }
        }
    };
}

json_output!(Json, OK, JSON, "The result.");
json_output!(GeoJson, OK, GEOJSON, "The result, as GeoJSON.");
json_output!(Created, CREATED, JSON, "It was created.");
json_output!(Accepted, ACCEPTED, JSON, "It is on disk.");

macro_rules! text_output {
    ($name:ident, $media_type:literal, $meaning:literal) => {
        #[doc = $meaning]
        pub(crate) struct $name(pub(crate) String);

        impl Output for $name {
            fn describe(operation: &mut Operation<'_>) {
                operation.response::<String>(200, $media_type, $meaning);
            }

            fn respond(self) -> HttpResponse {
                HttpResponse::Ok().content_type($media_type).body(self.0)
            }
        }
    };
}

text_output!(Atom, "application/atom+xml", "An Atom feed.");
text_output!(Cap, "application/cap+xml", "A CAP 1.2 message.");
text_output!(OpenMetrics, "application/openmetrics-text; version=1.0.0; charset=utf-8", "Metrics.");

/// There is nothing to say.
pub(crate) struct Done;

impl Output for Done {
    fn describe(operation: &mut Operation<'_>) {
        operation.empty_response(204, "It is done.");
    }

    fn respond(self) -> HttpResponse {
        HttpResponse::NoContent().finish()
    }
}

pub(crate) struct WithCookie<T>(pub(crate) T, pub(crate) Option<Cookie<'static>>);

impl<T: Output> Output for WithCookie<T> {
    fn describe(operation: &mut Operation<'_>) {
        T::describe(operation);
    }

    fn respond(self) -> HttpResponse {
        let mut response = self.0.respond();
        match self.1.map_or(Ok(()), |cookie| response.add_cookie(&cookie)) {
            Ok(()) => response,
            Err(error) => T::refuse(&Problem::internal(error)),
        }
    }

    fn refuse(problem: &Problem) -> HttpResponse {
        T::refuse(problem)
    }
}
