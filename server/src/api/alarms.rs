//! Alarms as GeoJSON, Atom and CAP: all of them for a viewer, and for the public what has been approved.

use roundtable_connectors::write::cap::{self, Audience, Feed, Message};
use roundtable_connectors::write::{AlarmFeature, alarm_feature};
use roundtable_ontology::{Alarm, AlarmEvent, Interval, Timestamp};
use roundtable_runtime::{Filter, Role, wall_clock};
use serde_json::json;

use super::paging::Features;
use super::selection::Selection;
use super::subject::Subject;
use super::{feed, lists};
use crate::problem::Problem;
use crate::table::{Atom, Call, Cap, GeoJson, Query};

fn audience(call: &Call) -> Audience {
    if call.is(Role::Viewer) { Audience::Restricted } else { Audience::Public }
}

pub(crate) async fn list(
    call: Call,
    selection: Query<Selection>,
) -> Result<GeoJson<Features<AlarmFeature>>, Problem> {
    if audience(&call) == Audience::Restricted {
        return lists::features::<AlarmEvent>(call, selection).await;
    }
    let filter = selection.0.filter::<AlarmEvent>(&call.deployment.setup().labels)?;
    if filter.as_of.is_some() {
        return Err(Problem::unauthenticated("looking back with `as_of` needs a role"));
    }
    let (messages, skipped) = (feed::current(&call, Audience::Public).await?, filter.after.unwrap_or(0));
    let alarms = messages.iter().map(|message| &message.alarm).filter(|alarm| passes(alarm, &filter));
    let mut alarms = alarms.skip(usize::try_from(skipped).unwrap_or(usize::MAX));
    let features: Vec<_> = alarms.by_ref().take(filter.limit).map(alarm_feature).collect();
    let next = alarms.next().map(|_| skipped + features.len() as u64);
    // How much else has been announced is not the public's business.
    Ok(GeoJson(Features::new(&call, features, next, 0)))
}

fn passes(alarm: &Alarm, filter: &Filter) -> bool {
    let meets = |a: Interval, b: Interval| {
        a.start() <= b.end_or(Timestamp::MAX) && b.start() <= a.end_or(Timestamp::MAX)
    };
    filter.bbox.is_none_or(|bbox| alarm.area.as_ref().is_some_and(|area| area.bounds().intersects(&bbox)))
        && filter.interval.is_none_or(|interval| meets(interval, alarm.interval))
        && (filter.labels.is_empty() || filter.labels.contains(&alarm.label))
        && (filter.statuses.is_empty()
            || filter.statuses.iter().any(|status| json!(alarm.status) == status.as_str()))
}

pub(crate) async fn one(call: Call, _: ()) -> Result<GeoJson<AlarmFeature>, Problem> {
    match audience(&call) {
        Audience::Restricted => lists::feature::<AlarmEvent>(call, ()).await,
        Audience::Public => Ok(GeoJson(alarm_feature(&message(&call).await?.alarm))),
    }
}

pub(crate) async fn cap(call: Call, _: ()) -> Result<Cap, Problem> {
    Ok(Cap(message(&call).await?.xml))
}

/// The message that the path names: by its identifier, or as an alarm's latest. To the public, an alarm that is
/// restricted looks just like one that does not exist.
async fn message(call: &Call) -> Result<Message, Problem> {
    let (wanted, audience, deployment) = (call.subject()?, audience(call), call.deployment.clone());
    let found = call.state.store(move |store| {
        let sender = deployment.cap_sender();
        // An identifier is its alarm's id, a dot, and more.
        let found = match wanted.split_once('.') {
            None => cap::latest(&feed::revisions(store, &wanted)?, sender, audience),
            Some((alarm, _)) => {
                let revisions = feed::revisions(store, alarm)?;
                [audience, Audience::Public]
                    .into_iter()
                    .find_map(|it| cap::find(&revisions, sender, it, &wanted))
            }
        };
        found.ok_or_else(|| AlarmEvent::unknown(&wanted))
    });
    found.await
}

pub(crate) async fn atom(call: Call, _: ()) -> Result<Atom, Problem> {
    let messages: Vec<Message> =
        feed::current(&call, audience(&call)).await?.iter().map(|it| (**it).clone()).collect();
    let alarms = format!("{}/api/v1/alarms", call.base_url());
    let feed = Feed {
        url: &format!("{alarms}.atom"),
        sender: call.deployment.cap_sender(),
        exercise: call.deployment.is_exercise(),
        now: call.state.service.overview().time.unwrap_or_else(wall_clock),
    };
    Ok(Atom(cap::atom(feed, &messages, |message| format!("{alarms}/{}.xml", message.identifier))))
}
