//! Running the service: how it is doing, who did what, and what only an administrator may do to it.

use std::sync::{Arc, LazyLock};

use roundtable_ontology::Name;
use roundtable_runtime::{AuditEntry, AuditFilter, Overview, WebhookStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::paging::{All, Items, Limit};
use crate::problem::Problem;
use crate::table::{Call, Done, Json, OpenMetrics, Query, openapi};

pub(crate) async fn description(_: Call, _: ()) -> Result<Json<&'static Value>, Problem> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(openapi);
    Ok(Json(&DOCUMENT))
}

/// All is well.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Health {
    /// `ok`.
    status: &'static str,
}

pub(crate) async fn health(_: Call, _: ()) -> Result<Json<Health>, Problem> {
    Ok(Json(Health { status: "ok" }))
}

/// Anyone may ask, so the cause is given only in outline.
pub(crate) async fn readiness(call: Call, _: ()) -> Result<Json<Health>, Problem> {
    let overview = call.state.service.overview();
    if call.state.is_stopping() {
        Err(Problem::unavailable("the service is stopping"))
    } else if overview.storage_fault.is_some() {
        Err(Problem::unavailable("nothing can be stored; the service's log says why"))
    } else if !overview.ready {
        Err(Problem::unavailable("the service is starting, or its core does not answer"))
    } else {
        health(call, ()).await
    }
}

pub(crate) async fn metrics(call: Call, _: ()) -> Result<OpenMetrics, Problem> {
    crate::metrics::encode(&call.state).map(OpenMetrics).map_err(Problem::internal)
}

pub(crate) async fn overview(call: Call, _: ()) -> Result<Json<Arc<Overview>>, Problem> {
    Ok(Json(call.state.service.overview()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Trail {
    /// Only what this user or token did.
    by: Option<Name>,
    /// Only what was done to the thing with this id or name.
    subject: Option<Name>,
    /// The most to list: 100 if it is left out, and never more than 5,000.
    limit: Option<Limit>,
    /// Where the page starts. Take it from the `next` link.
    after: Option<u64>,
}

pub(crate) async fn audit(
    call: Call,
    Query(trail): Query<Trail>,
) -> Result<Json<Items<AuditEntry>>, Problem> {
    let (mut filter, limit) = (AuditFilter::default(), Limit::or_default(trail.limit));
    (filter.by, filter.subject, filter.before, filter.limit) =
        (trail.by, trail.subject, trail.after, limit + 1);
    let (stream, mut entries) =
        call.state.store(move |store| Ok((store.newest()?, store.audit_trail(&filter)?))).await?;
    let next = (entries.len() > limit).then(|| entries[limit - 1].number);
    entries.truncate(limit);
    Ok(Json(Items::new(&call, entries, next, stream)))
}

pub(crate) async fn webhooks(call: Call, _: ()) -> Result<Json<All<WebhookStatus>>, Problem> {
    Ok(Json(All { items: call.state.service.webhooks() }))
}

pub(crate) async fn reload(call: Call, _: ()) -> Result<Done, Problem> {
    let (state, by) = (call.state.clone(), call.name()?);
    to_the_end(async move { Ok(state.reload(by).await?) }).await
}

pub(crate) async fn erase(call: Call, _: ()) -> Result<Done, Problem> {
    let (state, by, source) = (call.state.clone(), call.name()?, call.subject()?);
    to_the_end(async move { Ok(state.service.erase(by, &source).await?) }).await
}

pub(crate) async fn retire(call: Call, _: ()) -> Result<Done, Problem> {
    call.state.service.retire(call.name()?, &call.subject()?).await?;
    Ok(Done)
}

/// Work of several steps must not be left halfway because its caller has hung up.
pub(super) async fn to_the_end(
    work: impl Future<Output = Result<(), Problem>> + 'static,
) -> Result<Done, Problem> {
    actix_web::rt::spawn(work).await.map_err(Problem::internal)?.map(|()| Done)
}
