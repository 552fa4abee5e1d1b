//! Server-sent events. A stream is only a position in the store's records, and reads the next few when its
//! client has taken the last. So a slow client costs no memory, and a restart loses nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use actix_web::http::Method;
use actix_web::{HttpResponse, web};
use futures_util::stream::{self, StreamExt};
use roundtable_connectors::write::record_json;
use roundtable_ontology::RecordKind;
use roundtable_runtime::{Role, Since, Store, Stored};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::selection::names;
use crate::guard::{Caller, Place, RECHECK, origin};
use crate::problem::Problem;
use crate::state::State;
use crate::table::{Call, Input, Operation, Output, Query};

const MEDIA_TYPE: &str = "text/event-stream";
/// Well within the half minute after which some proxies drop a silent connection.
const KEEP_ALIVE: Duration = Duration::from_secs(5);
/// How many records are read at a time.
const BATCH: usize = 64;
/// How soon a browser connects again.
const RETRY_MILLIS: u32 = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Subscription {
    /// Starts after the event of this number, such as a list's `stream`. If it is left out, it starts now.
    after: Option<u64>,
    /// Only these kinds of event, separated by commas.
    kind: Option<String>,
    /// Sends keep-alives as `heartbeat` events, which a browser's script can see, and not as comments.
    heartbeat: Option<bool>,
}

pub(crate) struct LastEventId(Option<u64>);

impl Input for LastEventId {
    fn describe(operation: &mut Operation<'_>) {
        operation.header("Last-Event-ID", "The id of the last event that was received. It outranks `after`.");
    }

    /// An id that is no number was never ours, and so leads to a `gap`.
    async fn read(call: &Call, _: &mut Option<web::Payload>) -> Result<Self, Problem> {
        let id = origin::header(&call.request, "last-event-id").filter(|id| !id.is_empty());
        Ok(Self(id.map(|id| id.parse().unwrap_or(u64::MAX))))
    }
}

pub(crate) async fn open(
    call: Call,
    (Query(subscription), LastEventId(last)): (Query<Subscription>, LastEventId),
) -> Result<Events, Problem> {
    let kind = |name: &str| RecordKind::deserialize(name.into_deserializer());
    let kinds = names(&subscription.kind).map(kind).collect::<Result<_, serde::de::value::Error>>();
    let kinds =
        kinds.map_err(|error| Problem::malformed(format!("the parameter `kind` cannot be used: {error}")))?;
    let (news, mut opening) = (call.state.service.news(), format!("retry: {RETRY_MILLIS}\n"));
    let position = match last.or(subscription.after) {
        Some(position) => position,
        None => {
            // So that a client which is cut off before its first event misses nothing either.
            let now = call.state.store(Store::newest).await?;
            opening += &format!("id: {now}\n");
            now
        }
    };
    let caller = call.caller()?.clone();
    let follower = Follower {
        wanted: Arc::new(Wanted { role: caller.identity.role, kinds }),
        heartbeat: subscription.heartbeat.unwrap_or(false),
        _place: call.state.streams.take()?,
        state: call.state,
        caller,
        news,
        position,
        is_behind: true,
    };
    Ok(Events {
        opening: opening + "\n",
        follower: (call.request.method() != Method::HEAD).then_some(follower),
    })
}

pub(crate) struct Events {
    opening: String,
    follower: Option<Follower>,
}

impl Output for Events {
    fn describe(operation: &mut Operation<'_>) {
        let meaning = "Events, each named after its kind of record, with the record as JSON. `gap` says that some \
                       are lost, and that lists must be read again.";
        operation.response::<String>(200, MEDIA_TYPE, meaning);
    }

    fn respond(self) -> HttpResponse {
        let events =
            stream::unfold(self.follower, |mut it| async move { Some((it.as_mut()?.next().await?, it)) });
        let body = stream::iter([self.opening])
            .chain(events)
            .map(|text| Ok::<_, Infallible>(web::Bytes::from(text)));
        // The header keeps nginx from holding events back.
        HttpResponse::Ok().content_type(MEDIA_TYPE).insert_header(("x-accel-buffering", "no")).streaming(body)
    }
}

struct Wanted {
    role: Role,
    /// Empty for all.
    kinds: Vec<RecordKind>,
}

impl Wanted {
    fn event(&self, Stored { number, record, .. }: &Stored, exercise: bool) -> Option<String> {
        let (kind, _) = record.subject();
        let least = match kind {
            RecordKind::Incident | RecordKind::Situation | RecordKind::Context => Role::Viewer,
            RecordKind::Alarm | RecordKind::Notice | RecordKind::Escalation => Role::Viewer,
            RecordKind::Question => Role::Expert,
            // Where citizens live, and any kind that nobody has thought about yet.
            _ => Role::Admin,
        };
        let is_wanted = self.role.includes(least) && (self.kinds.is_empty() || self.kinds.contains(&kind));
        let mut data = is_wanted.then(|| record_json(record))?;
        // An alarm bears the mark with which it was raised.
        if exercise && kind != RecordKind::Alarm {
            data["exercise"] = true.into();
        }
        Some(format!("id: {number}\nevent: {}\ndata: {data}\n\n", kind.name()))
    }
}

struct Follower {
    state: Arc<State>,
    caller: Caller,
    wanted: Arc<Wanted>,
    heartbeat: bool,
    news: watch::Receiver<u64>,
    position: u64,
    /// Whether the store may hold more after `position`.
    is_behind: bool,
    _place: Place,
}

impl Follower {
    /// The next text to send, or nothing if the stream is to end.
    async fn next(&mut self) -> Option<String> {
        let keep_alive_at = Instant::now() + KEEP_ALIVE;
        while !self.state.is_stopping() && self.caller.is_still_valid(&self.state).await {
            if self.is_behind {
                let events = self.read().await?;
                if !events.is_empty() {
                    return Some(events);
                }
            }
            if Instant::now() >= keep_alive_at {
                return Some(self.keep_alive());
            }
            if !self.is_behind {
                tokio::select! {
                    Ok(()) = self.news.changed() => self.is_behind = true,
                    () = self.state.stopped() => {}
                    () = sleep(RECHECK) => {}
                }
            }
        }
        None
    }

    async fn read(&mut self) -> Option<String> {
        let (position, wanted) = (self.position, self.wanted.clone());
        let exercise = self.state.service.deployment().is_exercise();
        let read = self.state.store(move |store| {
            Ok(match store.since(position, BATCH)? {
                Since::Records(records) => {
                    let events = records.iter().filter_map(|stored| wanted.event(stored, exercise)).collect();
                    (events, records.last().map_or(position, |last| last.number), records.len() == BATCH)
                }
                Since::Gap { resume_after } => {
                    let data = json!({"resume_after": resume_after});
                    (format!("id: {resume_after}\nevent: gap\ndata: {data}\n\n"), resume_after, true)
                }
            })
        });
        let events;
        (events, self.position, self.is_behind) = read.await.ok()?;
        Some(events)
    }

    fn keep_alive(&self) -> String {
        if !self.heartbeat {
            return ": keep-alive\n\n".to_owned();
        }
        let overview = self.state.service.overview();
        let data = json!({"time": overview.time, "ready": overview.ready});
        format!("id: {}\nevent: heartbeat\ndata: {data}\n\n", self.position)
    }
}
