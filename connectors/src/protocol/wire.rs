//! The messages as JSON objects, tagged by `type`. Lengths of time are seconds, which any language can read.

use roundtable_ontology::{
    Area, Brief, LabelTree, Level, Name, NoData, Patch, Progress, Query, Span, TableId, Timestamp,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{BadMessage, Down, Up, VERSION, Vitals};
use crate::live::FeedHealth;
use crate::rtdata;

/// How many reports the service keeps for a connection, and how long each may be as JSON.
pub(super) const SLOTS: usize = 8192;
pub(super) const MAX_KEPT_BYTES: usize = 4096;
/// For an id that is made from a reference. All of a frame's then take no more than the frame might.
pub(super) const MAX_SIBLING_ID_BYTES: usize = 1024;

pub(super) type Slot = usize;

/// The members with which a report spares others from being spelt out.
#[derive(Default)]
pub(super) struct Shorthand {
    pub(super) keep: Option<Slot>,
    pub(super) also: Vec<Sibling>,
}

/// A report that is like another, but has the sensor and area of the one in a slot, and its own expected value.
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a slot and an expected value, as an array")]
pub(super) struct Sibling(pub(super) Slot, pub(super) Option<f64>);

/// An upward message, as far as it can be read without those before it.
pub(super) enum Read<'a> {
    Report {
        seq: Option<u64>,
        shorthand: Shorthand,
        json: Result<&'a str, String>,
    },
    Recall(TableId, Vec<Slot>),
    Plain(Up),
    /// Not even its type is known.
    Garbled(BadMessage),
}

/// What is read of any upward message first. A report goes no further, since its own reader words its faults.
#[derive(Deserialize)]
#[serde(expecting = "a message, as an object with a `type`")]
struct Envelope<'a> {
    #[serde(rename = "type")]
    kind: Name,
    seq: Option<u64>,
    #[serde(borrow)]
    report: Option<&'a RawValue>,
    #[serde(borrow)]
    keep: Option<&'a RawValue>,
    #[serde(borrow)]
    also: Option<&'a RawValue>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum WireUp {
    Hello {
        version: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        stream: Option<Name>,
        #[serde(skip_serializing_if = "Option::is_none")]
        kind: Option<Name>,
    },
    Recall {
        table: TableId,
        slots: Vec<Slot>,
    },
    NoData {
        table: TableId,
        reason: Option<NoData>,
    },
    Progress {
        watermark: Timestamp,
        answered: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        idle_until: Option<Timestamp>,
    },
    Level {
        patch: Patch,
        level: Level,
    },
    Vitals(WireVitals),
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct WireVitals {
    newest_record: Option<Timestamp>,
    last_delivery: Option<Timestamp>,
    stale_after_s: Option<f64>,
    records: u64,
    repeats: u64,
    set_aside: u64,
    backlog: u64,
    learning: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    feeds: Vec<FeedHealth>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Vec<Area>>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", expecting = "a message, as an object with a `type`")]
enum WireDown {
    Welcome {
        version: Option<u32>,
        agent: Name,
        #[serde(default)]
        acked: u64,
        round_s: f64,
        #[serde(default)]
        labels: Vec<Name>,
    },
    Query {
        serial: u64,
        table: TableId,
        area: Area,
        /// The box around `area`, so that a simple agent needs no geometry.
        #[serde(skip_deserializing)]
        bbox: [f64; 4],
        start: Timestamp,
    },
    Cancel {
        table: TableId,
    },
    Watch(Brief),
    Pace {
        until: Timestamp,
    },
    Ack {
        seq: u64,
    },
    Fault {
        reason: String,
    },
    #[serde(other)]
    Unknown,
}

pub(super) fn write_up(message: &Up, labels: &LabelTree) -> String {
    to_json(&match message {
        Up::Report { seq, report } => {
            return write_report(*seq, &Shorthand::default(), &rtdata::to_json(report, labels));
        }
        Up::Hello { stream, kind } => {
            WireUp::Hello { version: Some(VERSION), stream: stream.clone(), kind: kind.clone() }
        }
        Up::NoData(table, reason) => WireUp::NoData { table: table.clone(), reason: Some(*reason) },
        Up::Level(patch, level) => WireUp::Level { patch: *patch, level: level.clone() },
        &Up::Progress { progress: Progress { watermark, answered }, idle_until } => {
            WireUp::Progress { watermark, answered: Some(answered), idle_until }
        }
        Up::Vitals(vitals) => WireUp::Vitals(WireVitals {
            newest_record: vitals.newest_record,
            last_delivery: vitals.last_delivery,
            stale_after_s: vitals.stale_after.map(Span::as_seconds),
            records: vitals.records,
            repeats: vitals.repeats,
            set_aside: vitals.set_aside,
            backlog: vitals.backlog,
            learning: vitals.learning,
            feeds: vitals.feeds.clone(),
            coverage: vitals.coverage.clone(),
        }),
    })
}

pub(super) fn write_report(seq: Option<u64>, Shorthand { keep, also }: &Shorthand, json: &str) -> String {
    let seq = seq.map(|seq| format!(r#""seq":{seq},"#)).unwrap_or_default();
    let keep = keep.map(|slot| format!(r#""keep":{slot},"#)).unwrap_or_default();
    let also = if also.is_empty() { String::new() } else { format!(r#","also":{}"#, to_json(also)) };
    format!(r#"{{"type":"report",{seq}{keep}"report":{json}{also}}}"#)
}

pub(super) fn write_recall(table: TableId, slots: Vec<Slot>) -> String {
    to_json(&WireUp::Recall { table, slots })
}

pub(super) fn read_up(json: &str) -> Result<Read<'_>, BadMessage> {
    let Envelope { kind, seq, report, keep, also } = match serde_json::from_str(json) {
        Ok(envelope) => envelope,
        Err(error) => return Ok(Read::Garbled(BadMessage::new(error))),
    };
    if kind == "report" {
        let (keep, also) = (member("keep", keep), member("also", also));
        let missing = || "the RTData is missing: put it in the member `report`".to_owned();
        let fault = keep.as_ref().err().or(also.as_ref().err()).cloned();
        let json = fault.map_or_else(|| report.map(RawValue::get).ok_or_else(missing), Err);
        let shorthand = Shorthand { keep: keep.unwrap_or_default(), also: also.unwrap_or_default() };
        return Ok(Read::Report { seq, shorthand, json });
    } else if !["hello", "recall", "no_data", "level", "progress", "vitals"].contains(&kind.as_str()) {
        return Err(BadMessage::new(format!(
            "`type` must be hello, report, recall, no_data, level, progress or vitals, not `{kind}`"
        )));
    }
    let wire =
        serde_json::from_str(json).map_err(|error| BadMessage::new(format!("in `{kind}`: {error}")))?;
    Ok(Read::Plain(match wire {
        WireUp::Recall { table, slots } => return Ok(Read::Recall(table, slots)),
        WireUp::Hello { version: Some(version), .. } if version != VERSION => {
            return Err(BadMessage::new(format!(
                "version {version} of the protocol is not known here; speak version {VERSION}"
            )));
        }
        WireUp::Hello { stream, kind, .. } => Up::Hello { stream, kind },
        WireUp::NoData { table, reason } => Up::NoData(table, reason.unwrap_or(NoData::Silent)),
        WireUp::Level { patch, level } => Up::Level(patch, level),
        WireUp::Progress { watermark, answered, idle_until } => {
            Up::Progress { progress: Progress { watermark, answered: answered.unwrap_or(0) }, idle_until }
        }
        WireUp::Vitals(vitals) => Up::Vitals(Vitals {
            newest_record: vitals.newest_record,
            last_delivery: vitals.last_delivery,
            stale_after: vitals.stale_after_s.map(|seconds| span("stale_after_s", seconds)).transpose()?,
            records: vitals.records,
            repeats: vitals.repeats,
            set_aside: vitals.set_aside,
            backlog: vitals.backlog,
            learning: vitals.learning,
            feeds: vitals.feeds,
            coverage: vitals.coverage,
        }),
    }))
}

pub(super) fn write_down(message: &Down) -> String {
    to_json(&match message.clone() {
        Down::Welcome { agent, acked, round, labels } => {
            WireDown::Welcome { version: Some(VERSION), agent, acked, round_s: round.as_seconds(), labels }
        }
        Down::Query(Query { serial, table, area, start }) => {
            let bounds = *area.bounds();
            // RFC 7946 marks a box across the antimeridian by an eastern edge that is less than the western.
            let east = if bounds.east() > 180.0 { bounds.east() - 360.0 } else { bounds.east() };
            let bbox = [bounds.west(), bounds.south(), east, bounds.north()];
            WireDown::Query { serial, table, area, bbox, start }
        }
        Down::Cancel(table) => WireDown::Cancel { table },
        Down::Watch(brief) => WireDown::Watch(brief),
        Down::Pace(until) => WireDown::Pace { until },
        Down::Ack(seq) => WireDown::Ack { seq },
        Down::Fault(reason) => WireDown::Fault { reason },
    })
}

/// `None` for a type that only a later version knows.
pub(super) fn read_down(json: &str) -> Result<Option<Down>, BadMessage> {
    Ok(Some(match serde_json::from_str(json).map_err(BadMessage::new)? {
        WireDown::Welcome { agent, acked, round_s, labels, .. } => {
            Down::Welcome { agent, acked, round: span("round_s", round_s)?, labels }
        }
        WireDown::Query { serial, table, area, start, .. } => {
            Down::Query(Query { serial, table, area, start })
        }
        WireDown::Cancel { table } => Down::Cancel(table),
        WireDown::Watch(brief) => Down::Watch(brief),
        WireDown::Pace { until } => Down::Pace(until),
        WireDown::Ack { seq } => Down::Ack(seq),
        WireDown::Fault { reason } => Down::Fault(reason),
        WireDown::Unknown => return Ok(None),
    }))
}

fn member<T: DeserializeOwned + Default>(name: &str, raw: Option<&RawValue>) -> Result<T, String> {
    let read = raw.map(|raw| serde_json::from_str(raw.get())).transpose();
    read.map(Option::unwrap_or_default).map_err(|error| format!("in `{name}`: {error}"))
}

fn span(member: &str, seconds: f64) -> Result<Span, BadMessage> {
    let span = Span::from_millis((seconds * 1e3).round() as i64);
    if span > Span::ZERO { Ok(span) } else { Err(BadMessage::new(format!("`{member}` must be above 0"))) }
}

/// These types have only strings for keys, so writing them cannot fail.
fn to_json(wire: &impl Serialize) -> String {
    serde_json::to_string(wire).unwrap_or_default()
}
