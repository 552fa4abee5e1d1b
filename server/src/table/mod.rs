//! What the table of routes is made of.
//!
//! A handler is an `async fn(Call, I) -> Result<O, Problem>`. Its [`Input`] reads the request and its [`Output`]
//! writes the response, and both describe themselves. So routing, the check of roles and the OpenAPI document
//! all come from one [`Route`], and cannot disagree.

mod call;
mod dispatch;
mod input;
mod openapi;
mod output;

use actix_web::http::Method;
use actix_web::{HttpResponse, web};
use futures_util::future::LocalBoxFuture;

pub(crate) use call::Call;
pub(crate) use dispatch::mount;
pub(crate) use input::{Body, Form, Input, Query, Text, parse_json, read_bytes, read_json, read_payload};
pub(crate) use openapi::Operation;
pub use openapi::openapi;
pub(crate) use output::{
    Accepted, Atom, Cap, Created, Done, GEOJSON, GeoJson, JSON, Json, OpenMetrics, Output, WithCookie,
};

use crate::guard::Access;
use crate::problem::Problem;

type Handler =
    Box<dyn Fn(Call, web::Payload) -> LocalBoxFuture<'static, Result<HttpResponse, Problem>> + Send + Sync>;

pub(crate) struct Route {
    method: Method,
    path: &'static str,
    access: Access,
    /// Its id and summary in the OpenAPI document. A page for people has none, and is not listed.
    about: Option<(&'static str, &'static str)>,
    describe: fn(&mut Operation<'_>),
    handle: Handler,
    refuse: fn(&Problem) -> HttpResponse,
}

impl Route {
    pub(crate) fn new<I, O, F>(
        method: Method,
        path: &'static str,
        access: Access,
        handler: fn(Call, I) -> F,
    ) -> Self
    where
        I: Input,
        O: Output,
        F: Future<Output = Result<O, Problem>> + 'static,
    {
        let handle: Handler = Box::new(move |call, payload| {
            Box::pin(async move {
                let input = I::read(&call, &mut Some(payload)).await?;
                Ok(handler(call, input).await?.respond())
            })
        });
        let describe = |operation: &mut Operation<'_>| {
            I::describe(operation);
            O::describe(operation);
        };
        Self { method, path, access, about: None, describe, handle, refuse: O::refuse }
    }

    pub(crate) fn about(self, id: &'static str, summary: &'static str) -> Self {
        Self { about: Some((id, summary)), ..self }
    }
}
