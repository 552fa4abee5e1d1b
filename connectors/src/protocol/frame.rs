//! Text frames: each holds one message, or an array of them.

use std::fmt::Display;

use roundtable_ontology::LabelTree;
use serde_json::value::RawValue;

use super::{Decoder, Down, Up, wire};

/// A reason quotes what was sent, and is logged and sent back. Longer than this, it is cut.
const REASON_CHARS: usize = 300;

/// A message or a frame that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
#[non_exhaustive]
pub struct BadMessage {
    /// The `seq` of a bad report. Sending it again would not mend it, so it is acknowledged and dropped.
    pub seq: Option<u64>,
    /// What is wrong; short, and safe to print.
    pub reason: String,
}

impl BadMessage {
    pub(super) fn new(reason: impl Display) -> Self {
        let tame = |char: char| if char.is_control() { ' ' } else { char };
        Self { seq: None, reason: reason.to_string().chars().take(REASON_CHARS).map(tame).collect() }
    }
}

/// One frame for the service. Nothing is rounded: [`decode_up`] gives the same messages back.
pub fn encode_up(messages: &[Up], labels: &LabelTree) -> String {
    array(messages.iter().map(|message| encode_one(message, labels)))
}

/// One message for the service, as an object on one line.
pub fn encode_one(message: &Up, labels: &LabelTree) -> String {
    wire::write_up(message, labels)
}

/// One frame for an agent.
pub fn encode_down(messages: &[Down], _labels: &LabelTree) -> String {
    array(messages.iter().map(wire::write_down))
}

/// The messages in a frame that refers to no earlier one, as a [`Decoder`] gives them.
pub fn decode_up(frame: &str, labels: &LabelTree) -> Result<Vec<Result<Up, BadMessage>>, BadMessage> {
    Decoder::default().decode(frame, labels)
}

/// The messages in the service's frame. Unknown types are left out, so that an agent outlives an upgrade.
pub fn decode_down(frame: &str, _labels: &LabelTree) -> Result<Vec<Result<Down, BadMessage>>, BadMessage> {
    Ok(split(frame)?.into_iter().filter_map(|message| wire::read_down(message.get()).transpose()).collect())
}

fn array(messages: impl Iterator<Item = String>) -> String {
    format!("[{}]", messages.collect::<Vec<_>>().join(","))
}

pub(super) fn split(frame: &str) -> Result<Vec<&RawValue>, BadMessage> {
    let messages = if frame.trim_start().starts_with('[') {
        serde_json::from_str(frame)
    } else {
        serde_json::from_str(frame).map(|only| vec![only])
    };
    messages.map_err(|error| BadMessage::new(format!("the frame is not JSON: {error}")))
}
