//! The latest CAP message of each current alarm, for one audience.
//!
//! What the public may know of an alarm is not its last revision but its last public message: a worsening that
//! nobody has approved yet shows neither in the feed nor through a filter.

use std::collections::BTreeMap;
use std::sync::Arc;

use roundtable_config::Deployment;
use roundtable_connectors::write::cap::{self, Audience, Message};
use roundtable_ontology::{AlarmEvent, Name, RecordKind, Span};
use roundtable_runtime::{Filter, ServiceError, Store};
use tokio::sync::Mutex;

use super::subject::{OPEN_ALARMS, Subject};
use crate::problem::Problem;
use crate::table::Call;

/// An alarm that has ended stays this long, so that a reader who was away for a weekend learns of its end.
const AFTERMATH: Span = Span::days(3);
/// Of those that are open, and again of those that are not.
const MAX_ALARMS: usize = 2_000;

/// Each audience's feed is made once for each state of the store, however many ask for it.
#[derive(Default)]
pub(crate) struct Feeds {
    restricted: Mutex<Option<Made>>,
    public: Mutex<Option<Made>>,
}

struct Made {
    newest: u64,
    deployment: Arc<Deployment>,
    messages: Vec<Arc<Message>>,
}

/// Newest alarm first.
pub(crate) async fn current(call: &Call, audience: Audience) -> Result<Vec<Arc<Message>>, Problem> {
    let Feeds { restricted, public } = &call.state.feeds;
    let newest = call.state.store(Store::newest).await?;
    let mut kept = if audience == Audience::Public { public } else { restricted }.lock().await;
    let is_fresh = |made: &Made| made.newest >= newest && Arc::ptr_eq(&made.deployment, &call.deployment);
    let made = match kept.take().filter(is_fresh) {
        Some(made) => made,
        None => {
            let deployment = call.deployment.clone();
            call.state.store(move |store| make(store, deployment, audience)).await?
        }
    };
    let now = call.state.service.overview().time;
    let is_current =
        |it: &&Arc<Message>| it.alarm.status.is_open() || now.is_none_or(|now| now - it.sent < AFTERMATH);
    Ok(kept.insert(made).messages.iter().filter(is_current).cloned().collect())
}

fn make(store: &Store, deployment: Arc<Deployment>, audience: Audience) -> Result<Made, ServiceError> {
    let newest = store.newest()?;
    let ended = AlarmEvent::STATUSES.iter().copied().map(Name::from).filter(|it| !OPEN_ALARMS.contains(it));
    let mut by_alarm = BTreeMap::new();
    // In this order, an alarm that ends in between is found twice and not missed.
    for statuses in [OPEN_ALARMS.to_vec(), ended.collect()] {
        let mut filter = Filter::new(RecordKind::Alarm);
        (filter.statuses, filter.limit) = (statuses, MAX_ALARMS);
        let alarms: Vec<_> =
            store.list(&filter)?.items.into_iter().filter_map(|it| AlarmEvent::of(it.record)).collect();
        let latest = alarms.iter().map(|event| event.alarm.updated_at).max();
        for AlarmEvent { alarm, .. } in alarms {
            let is_old = !alarm.status.is_open() && Some(alarm.updated_at + AFTERMATH) < latest;
            if !is_old && (alarm.published || audience != Audience::Public) {
                let message = cap::latest(&revisions(store, &alarm.id)?, deployment.cap_sender(), audience);
                by_alarm.extend(message.map(|message| (alarm.id, Arc::new(message))));
            }
        }
    }
    let mut messages: Vec<_> = by_alarm.into_values().collect();
    messages.sort_by_key(|message| std::cmp::Reverse(message.alarm.raised_at));
    Ok(Made { newest, deployment, messages })
}

pub(super) fn revisions(store: &Store, alarm: &str) -> Result<Vec<AlarmEvent>, ServiceError> {
    Ok(store
        .revisions(RecordKind::Alarm, alarm)?
        .into_iter()
        .filter_map(|it| AlarmEvent::of(it.record))
        .collect())
}
