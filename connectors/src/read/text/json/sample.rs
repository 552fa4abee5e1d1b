//! Whether a file is JSON, and what its start holds.

use std::io::Read;

use serde_json::Value;

use super::syntax::{parse, unquoted};
use crate::read::Progress;
use crate::read::error::Cause;
use crate::read::text::{Origin, decode};

/// The records must start within this much of a document, unless a hint says where they are.
const SAMPLE_BYTES: u64 = 1 << 20;
/// A stream may open with a few lines that are no records.
const SAMPLE_LINES: usize = 16;

pub(super) struct Sample {
    pub(super) values: Vec<Value>,
    /// Whether each line is a value of its own.
    pub(super) in_lines: bool,
}

impl Sample {
    /// `None` if the file is not JSON.
    pub(super) fn of(origin: &Origin) -> Result<Option<Self>, Cause> {
        let head = origin.head()?;
        let lines = head.text.split(['\n', '\r']).map(str::trim);
        let lines: Vec<_> =
            lines.filter(|line| !line.is_empty() && !is_comment(line)).take(SAMPLE_LINES).collect();
        let whole = |line: &&str| parse(line).ok().filter(Value::is_object);
        let goes_on = |line: &str| starts_value(line) && line.ends_with(['[', '{', ',', ':']);
        let in_lines = match lines[..] {
            [first, ..] if goes_on(first) => false,
            // The first may be a title, or the rest of a record.
            [first, second, ..] => {
                whole(&first).is_some() || (whole(&second).is_some() && !first.starts_with('['))
            }
            [only] => whole(&only).is_some(),
            [] => false,
        };
        if in_lines {
            return Ok(Some(Self { values: lines.iter().filter_map(whole).collect(), in_lines }));
        } else if !starts_value(without_comments(&head.text)) {
            return Ok(None);
        }
        let mut start = Vec::new();
        // A fault is met again by the scanner, which can say where.
        let _ = origin.open(Progress::default())?.take(SAMPLE_BYTES).read_to_end(&mut start);
        // A letter that was cut in two would make all of it look like Windows-1252.
        let end = start.iter().rposition(u8::is_ascii).map_or(0, |last| last + 1);
        Ok(Some(Self { values: first_value(&decode(&start[..end])).into_iter().collect(), in_lines }))
    }
}

pub(super) fn is_comment(line: &str) -> bool {
    line.starts_with("//") || line.starts_with('#')
}

fn without_comments(mut text: &str) -> &str {
    text = text.trim_start();
    while is_comment(text) {
        text = text.split_once(['\n', '\r']).map_or("", |(_, rest)| rest.trim_start());
    }
    text
}

/// A table's title, such as `[Data]`, does not.
fn starts_value(text: &str) -> bool {
    let mut marks = text.chars().filter(|char| !char.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), None | Some('"' | '}')) | (Some('['), None | Some('{' | '[' | ']'))
    )
}

/// As much of the object or list that `text` starts with as is there and sound.
pub(in crate::read) fn first_value(text: &str) -> Option<Value> {
    let mut text = Some(without_comments(text)).filter(|text| starts_value(text))?;
    while !text.is_empty() {
        if let Ok(value) = parse(&closed(text)) {
            return Some(value);
        }
        text = &text[..text.floor_char_boundary(text.len() * 3 / 4)];
    }
    None
}

/// The first value in `text`. If it is cut off, it ends after its last whole part.
fn closed(text: &str) -> String {
    let (mut closers, mut end) = (Vec::new(), 0);
    for (index, byte) in unquoted(text) {
        match byte {
            b',' => end = index,
            b'{' | b'[' => {
                closers.push(if byte == b'{' { '}' } else { ']' });
                end = index + 1;
            }
            b'}' | b']' => {
                closers.pop();
                end = index + 1;
                if closers.is_empty() {
                    break;
                }
            }
            _ => {}
        }
    }
    text[..end].chars().chain(closers.into_iter().rev()).collect()
}
