//! The message that one record makes for one webhook.

use aws_lc_rs::digest::{SHA256, digest};
use roundtable_config::Webhook;
use roundtable_connectors::webhook::Payload;
use roundtable_connectors::write::cap::{self, Audience, Message, MessageType};
use roundtable_ontology::{AlarmChange, AlarmEvent, Record, RecordKind};
use serde_json::json;

use super::blocking;
use crate::{Service, ServiceError, Stored};

pub(super) struct Letter {
    pub(super) id: String,
    pub(super) body: String,
}

/// `None` if the webhook does not want the record. It `follows` the record's subject or does not.
pub(super) async fn compose(
    service: &Service,
    webhook: &Webhook,
    stored: &Stored,
    follows: bool,
) -> Result<Option<Letter>, ServiceError> {
    let deployment = service.deployment();
    let base_url = deployment.http().base_url();
    let payload = |record: &Record| {
        let is_wanted = webhook.selection.wants(record, follows);
        is_wanted.then(|| Payload::new(record, stored.at, &base_url, deployment.is_exercise()))
    };
    let payload = match &stored.record {
        Record::Alarm(event) if webhook.selection.only_approved => {
            public_message(service, event).await?.and_then(|message| {
                let mut payload = payload(&as_told(&message))?;
                (payload.link, payload.cap) = (None, Some(message.xml));
                Some(payload)
            })
        }
        record @ Record::Question(question) => payload(record).map(|mut payload| {
            payload.link = Some(format!("{base_url}/q/{}", service.link_for(question)));
            payload
        }),
        record => payload(record),
    };
    Ok(payload.map(|payload| Letter { id: id(webhook, stored), body: json!(payload).to_string() }))
}

/// The message that this revision of an alarm makes for the public, if it makes one.
async fn public_message(service: &Service, event: &AlarmEvent) -> Result<Option<Message>, ServiceError> {
    if !event.alarm.published {
        return Ok(None);
    }
    let (id, revision, deployment) = (event.alarm.id.clone(), event.alarm.revision, service.deployment());
    blocking(service.store(), move |store| {
        let events =
            store.revisions(RecordKind::Alarm, &id)?.into_iter().filter_map(|stored| match stored.record {
                Record::Alarm(event) if event.alarm.revision <= revision => Some(event),
                _ => None,
            });
        let latest = cap::latest(&events.collect::<Vec<_>>(), deployment.cap_sender(), Audience::Public);
        Ok(latest.filter(|message| message.alarm.revision == revision))
    })
    .await
}

/// For the public, an alarm is raised when it is approved.
fn as_told(message: &Message) -> Record {
    let change = match message.kind {
        MessageType::Alert => AlarmChange::Raised,
        _ if message.alarm.status.is_open() => AlarmChange::Updated,
        _ => AlarmChange::Ended,
    };
    Record::Alarm(AlarmEvent { change, page: false, alarm: message.alarm.clone() })
}

/// The same at every attempt. It is not the number alone, which a restored backup would use again.
fn id(webhook: &Webhook, stored: &Stored) -> String {
    let what = json!([webhook.name, stored.number, stored.at, stored.record.subject()]).to_string();
    let hash = digest(&SHA256, what.as_bytes());
    hash.as_ref().iter().take(16).fold("msg_".to_owned(), |id, byte| id + &format!("{byte:02x}"))
}
