//! Which revisions of an alarm make a message, and what an audience is told in each.

use roundtable_ontology::{Alarm, AlarmEvent, AlarmStatus, Interval, Signed, Span, Timestamp, Urgency};

use super::{Audience, MessageType};

/// A message before it is written out.
pub(super) struct Step {
    pub(super) identifier: String,
    pub(super) sent: Timestamp,
    pub(super) kind: MessageType,
    pub(super) alarm: Alarm,
}

pub(super) struct Chain(Vec<Step>);

impl Chain {
    pub(super) fn of(revisions: &[AlarmEvent], audience: Audience) -> Self {
        let mut steps: Vec<Step> = Vec::new();
        for AlarmEvent { alarm, .. } in revisions {
            let standing = steps.last().map(|step| &step.alarm).filter(|told| told.status.is_open());
            let shown = match audience {
                Audience::Restricted => Some(alarm.clone()),
                Audience::Public => for_the_public(alarm, standing),
            };
            let Some(alarm) = shown else { continue };
            let Some(kind) = kind(&alarm, standing) else { continue };
            let earliest = steps.last().map_or(Timestamp::MIN, |step| step.sent);
            let sent = alarm.updated_at.floor(Span::seconds(1)).max(earliest);
            steps.push(Step { identifier: identifier(&alarm, audience), sent, kind, alarm });
        }
        Self(steps)
    }

    /// Each step with its predecessors. An alarm that opens again after its end starts afresh.
    pub(super) fn steps(&self) -> impl Iterator<Item = (&[Step], &Step)> {
        let lives = self.0.chunk_by(|_, next| next.kind != MessageType::Alert);
        lives.flat_map(|life| life.iter().enumerate().map(move |(position, step)| (&life[..position], step)))
    }
}

/// The message that takes an audience from what it was `told` to `alarm`, if one is needed.
fn kind(alarm: &Alarm, told: Option<&Alarm>) -> Option<MessageType> {
    match (told, alarm.status) {
        (None, status) => status.is_open().then_some(MessageType::Alert),
        (Some(_), AlarmStatus::Closed | AlarmStatus::Withdrawn | AlarmStatus::Merged) => {
            Some(MessageType::Cancel)
        }
        (Some(told), _) => (substance(told) != substance(alarm)).then_some(MessageType::Update),
    }
}

/// What a reader would act on. Who has seen the alarm, and small moves of its confidence, are not that.
fn substance(alarm: &Alarm) -> impl PartialEq {
    let rating = (alarm.status, alarm.severity, alarm.urgency, alarm.certainty, alarm.approved.is_some());
    (rating, &alarm.label, &alarm.headline, &alarm.instruction, &alarm.area, &alarm.sites)
}

fn for_the_public(alarm: &Alarm, told: Option<&Alarm>) -> Option<Alarm> {
    if alarm.status.is_open() {
        let approved = alarm.approved.as_ref().filter(|_| alarm.faulty_source.is_none())?;
        return Some(Alarm {
            incidents: Vec::new(),
            situations: Vec::new(),
            sites: Vec::new(),
            pages: false,
            quiet: None,
            notice: None,
            repeats: 0,
            acknowledged: None,
            assigned_to: None,
            approved: Some(Signed { by: "".into(), at: approved.at }),
            raised_at: told.map_or(approved.at, |told| told.raised_at),
            ..alarm.clone()
        });
    }
    // The end needs no approval, and so must not carry news that has had none.
    let told = told?;
    let start = told.interval.start();
    Some(Alarm {
        revision: alarm.revision,
        status: alarm.status,
        urgency: Urgency::Past,
        interval: Interval::between(start, alarm.interval.end_or(alarm.updated_at).max(start)),
        merged_into: alarm.merged_into.clone(),
        updated_at: alarm.updated_at,
        ..told.clone()
    })
}

/// The two audiences get different documents for one revision, so these need different names.
fn identifier(alarm: &Alarm, audience: Audience) -> String {
    let suffix = if audience == Audience::Public { ".public" } else { "" };
    format!("{}.{:04}{suffix}", token(&alarm.id), alarm.revision)
}

/// An id with all but letters, digits and `-` spelled as `_` and two hexadecimal digits.
pub(super) fn token(id: &str) -> String {
    let spell = |byte: u8| match byte {
        b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'-' => char::from(byte).to_string(),
        _ => format!("_{byte:02x}"),
    };
    id.bytes().map(spell).collect()
}
