//! Reading what was announced: lists, single things, and their revisions.

use std::convert::identity;

use roundtable_ontology::{Incident, IncidentEvent, Name, Record, RecordKind, TableId, Timestamp};
use roundtable_runtime::{Filter, Page, ServiceError, Store, Stored};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::{Features, Items, Limit};
use super::selection::{Selection, Time};
use super::subject::{Mapped, Subject};
use crate::problem::Problem;
use crate::table::{Call, GeoJson, Json, Query};

/// So many situations are searched for a label in one request. The `next` link goes on from there.
const MAX_SEARCHED: usize = 5_000;

pub(crate) async fn features<S: Mapped>(
    call: Call,
    Query(selection): Query<Selection>,
) -> Result<GeoJson<Features<S::Feature>>, Problem> {
    let (features, next, stream) = list(&call, &selection, |subject: S| subject.feature()).await?;
    Ok(GeoJson(Features::new(&call, features, next, stream)))
}

pub(crate) async fn items<S: Subject>(
    call: Call,
    Query(selection): Query<Selection>,
) -> Result<Json<Items<S>>, Problem> {
    let (items, next, stream) = list(&call, &selection, identity).await?;
    Ok(Json(Items::new(&call, items, next, stream)))
}

pub(crate) async fn feature<S: Mapped>(call: Call, _: ()) -> Result<GeoJson<S::Feature>, Problem> {
    Ok(GeoJson(find::<S>(&call, call.subject()?).await?.feature()))
}

pub(crate) async fn item<S: Subject>(call: Call, _: ()) -> Result<Json<S>, Problem> {
    find(&call, call.subject()?).await.map(Json)
}

pub(crate) async fn find<S: Subject>(call: &Call, id: Name) -> Result<S, Problem> {
    call.state.store(move |store| S::find(store, &id)).await
}

/// One page, where the next starts, and the number of the newest record.
async fn list<S: Subject, T: Send + 'static>(
    call: &Call,
    selection: &Selection,
    show: fn(S) -> T,
) -> Result<(Vec<T>, Option<u64>, u64), Problem> {
    let filter = selection.filter::<S>(&call.deployment.setup().labels)?;
    let listed = call.state.store(move |store| {
        let by_incidents = filter.kind == RecordKind::Situation && !filter.labels.is_empty();
        let page = if by_incidents { situations_by_label(store, filter) } else { store.list(&filter) }?;
        let shown = page.items.into_iter().filter_map(|stored| S::of(stored.record)).map(show);
        Ok((shown.collect(), page.next, page.newest))
    });
    listed.await
}

/// A situation has no label of its own, and goes by those that its incidents bear now.
fn situations_by_label(store: &Store, mut filter: Filter) -> Result<Page, ServiceError> {
    let (labels, wanted) = (std::mem::take(&mut filter.labels), filter.limit);
    let bears_one = |stored: &Stored| -> Result<bool, ServiceError> {
        let Record::Situation(event) = &stored.record else { return Ok(false) };
        for id in &event.situation.incidents {
            let incident =
                store.latest(RecordKind::Incident, id.as_str())?.and_then(|it| IncidentEvent::of(it.record));
            if incident.is_some_and(|event| labels.contains(&event.incident.label)) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let (mut page, mut found, mut searched) = (store.list(&filter)?, Vec::new(), 0);
    let newest = page.newest;
    loop {
        searched += page.items.len();
        for stored in page.items.drain(..) {
            found.extend(bears_one(&stored)?.then_some(stored));
        }
        if page.next.is_none() || found.len() == wanted || searched >= MAX_SEARCHED {
            (page.items, page.newest) = (found, newest);
            return Ok(page);
        }
        (filter.after, filter.limit) = (page.next, wanted - found.len());
        page = store.list(&filter)?;
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct History {
    /// Leaves out the revisions that came after this time.
    as_of: Option<Time>,
    /// The most to list: 100 if it is left out, and never more than 5,000.
    limit: Option<Limit>,
    /// Where the page starts. Take it from the `next` link.
    after: Option<u64>,
}

/// One revision, with all that was stored of it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{S}Revision")]
pub(crate) struct Revision<S> {
    /// Its id in the event stream.
    number: u64,
    /// When it was announced.
    at: Timestamp,
    record: S,
}

pub(crate) async fn revisions<S: Subject>(
    call: Call,
    Query(history): Query<History>,
) -> Result<Json<Items<Revision<S>>>, Problem> {
    let id = call.subject()?;
    let read = call.state.store(move |store| {
        let (stream, all) = (store.newest()?, store.revisions(S::KIND, &id)?);
        if all.is_empty() { Err(S::unknown(&id)) } else { Ok((stream, all)) }
    });
    let (stream, all) = read.await?;
    let mut wanted = all.into_iter().rev().filter(|stored| {
        history.as_of.is_none_or(|Time(time)| stored.at <= time)
            && history.after.is_none_or(|it| stored.number < it)
    });
    let revision = |Stored { number, at, record, .. }| Some(Revision { number, at, record: S::of(record)? });
    let page: Vec<_> = wanted.by_ref().take(Limit::or_default(history.limit)).filter_map(revision).collect();
    let next = wanted.next().and(page.last()).map(|last| last.number);
    Ok(Json(Items::new(&call, page, next, stream)))
}

/// Steady evidence makes no revision, so that of an active incident is asked of its table.
pub(crate) async fn evidence(call: Call, _: ()) -> Result<Json<Incident>, Problem> {
    let id = call.subject()?;
    if let Some(incident) = call.state.service.evidence(TableId::new(id.clone())).await {
        return Ok(Json(incident));
    }
    let last = call.state.store(move |store| {
        let event =
            store.latest(IncidentEvent::KIND, &id)?.and_then(|stored| IncidentEvent::of(stored.record));
        event.ok_or_else(|| IncidentEvent::unknown(&id))
    });
    Ok(Json(last.await?.incident))
}
