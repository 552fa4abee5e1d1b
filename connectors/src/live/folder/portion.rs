//! What is new in one file.
//!
//! A file of lines is read on from where it was left. New lines mean nothing without their header, and their dates
//! and numbers may be settled only by earlier rows, so they are read behind some *context*: the file's first lines,
//! and those just before them. Any other file is read whole, each time that it has changed.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use roundtable_ontology::Observation;
use serde::de::IgnoredAny;

use super::Ripeness;
use super::ledger::{Mark, fingerprint};
use super::listing::{Listed, Stamp};
use crate::read::{FileSummary, MAX_UNPACKED_BYTES, Reader};

/// The context is so much from the start, and so much from before the new lines.
const CONTEXT_BYTES: u64 = 256 << 10;
/// A file of lines is read in portions of this size, so memory does not grow with it.
const PORTION_BYTES: u64 = 16 << 20;

pub(super) struct Portion {
    pub(super) records: Vec<Observation>,
    /// The account of its rows, or why it cannot be read.
    pub(super) outcome: Result<FileSummary, String>,
    pub(super) mark: Mark,
    /// Whether another portion follows at once.
    pub(super) has_more: bool,
}

impl Portion {
    fn new(read: Result<(Vec<Observation>, FileSummary), String>, mark: Mark, has_more: bool) -> Self {
        match read {
            Ok((records, summary)) => Self { records, outcome: Ok(summary), mark, has_more },
            Err(cause) => Self { records: Vec::new(), outcome: Err(cause), mark, has_more },
        }
    }
}

/// The portion after `mark`, unless it must wait.
pub(super) fn read(
    listed: &Listed,
    mark: Option<Mark>,
    ripeness: Ripeness,
    reader: &Reader,
) -> Option<Portion> {
    let mark = mark.unwrap_or_default();
    let given_up = Mark { stamp: listed.stamp, is_done: true, ..mark.clone() };
    let read = File::open(&listed.path).and_then(|mut file| {
        if is_lines(&bytes(&mut file, 0..CONTEXT_BYTES)?) {
            lines(&mut file, listed.stamp, mark, ripeness, reader).map(Some)
        } else if ripeness >= Ripeness::Settled {
            whole(&mut file, listed.stamp, reader)
        } else {
            Ok(None)
        }
    });
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => Some(Portion::new(Err(format!("cannot be read: {error}")), given_up, false)),
        Ok(portion) => portion,
    }
}

fn whole(file: &mut File, stamp: Stamp, reader: &Reader) -> io::Result<Option<Portion>> {
    let read = if stamp.bytes > MAX_UNPACKED_BYTES as u64 {
        Err(format!("it is larger than {} MiB; split it, or name it under `files`", MAX_UNPACKED_BYTES >> 20))
    } else {
        reader.body(&bytes(file, 0..stamp.bytes)?).map_err(|error| error.to_string())
    };
    let mark = Mark { stamp, is_done: true, ..Mark::default() };
    Ok((Stamp::of(&file.metadata()?) == stamp).then(|| Portion::new(read, mark, false)))
}

fn lines(
    file: &mut File,
    stamp: Stamp,
    mut mark: Mark,
    ripeness: Ripeness,
    reader: &Reader,
) -> io::Result<Portion> {
    let mut before = context(file, mark.offset)?;
    if mark.offset > stamp.bytes || fingerprint(&before) != mark.context {
        (mark, before) = (Mark::default(), Vec::new());
    }
    let end = stamp.bytes.min(mark.offset + PORTION_BYTES);
    let mut new = bytes(file, mark.offset..end)?;
    let (whole_lines, is_last) = (up_to_last_line_end(&new), end == stamp.bytes);
    let is_done = is_last && (ripeness == Ripeness::Final || whole_lines == new.len());
    if !is_done {
        new.truncate(whole_lines);
    }
    let read = match new.is_empty() {
        true if !is_last => Err(format!("it has a line of more than {} MiB", PORTION_BYTES >> 20)),
        true => Ok(Default::default()),
        false => behind(&before, &new, reader),
    };
    // What cannot be read is tried again with whatever is added, which may settle it. Only a whole portion in the
    // middle of a sound file is passed over.
    let moves_on = read.is_ok() || (!is_last && mark.offset > 0 && whole_lines > 0);
    let offset = mark.offset + if moves_on { whole_lines as u64 } else { 0 };
    let mark = Mark {
        stamp,
        is_done: is_done || (!moves_on && !is_last),
        lacks_only_last_line: is_last && !is_done,
        offset,
        context: fingerprint(&context(file, offset)?),
        has_grown: mark.has_grown || (mark.offset > 0 && stamp.bytes > mark.stamp.bytes),
    };
    Ok(Portion::new(read, mark, moves_on && !is_last))
}

/// The records and the account of `new` alone.
fn behind(context: &[u8], new: &[u8], reader: &Reader) -> Result<(Vec<Observation>, FileSummary), String> {
    let (mut records, mut summary) =
        reader.body(&[context, new].concat()).map_err(|error| error.to_string())?;
    if let Ok((known, old)) = reader.body(context) {
        records.drain(..known.iter().zip(&records).take_while(|(known, record)| known == record).count());
        summary.skipped = summary.skipped.saturating_sub(old.skipped);
        summary.unplaced_readings = summary.unplaced_readings.saturating_sub(old.unplaced_readings);
        if summary.skipped == 0 || summary.examples.len() > old.examples.len() {
            summary.examples.retain(|example| !old.examples.contains(example));
        }
    }
    Ok((records, summary))
}

/// Whole lines from before `offset`: all of them in a small file.
fn context(file: &mut File, offset: u64) -> io::Result<Vec<u8>> {
    if offset <= 2 * CONTEXT_BYTES {
        return bytes(file, 0..offset);
    }
    let (first, last) = (bytes(file, 0..CONTEXT_BYTES)?, bytes(file, offset - CONTEXT_BYTES..offset)?);
    let next_line = last.iter().position(is_line_end).map_or(last.len(), |end| end + 1);
    Ok([&first[..up_to_last_line_end(&first)], &last[next_line..]].concat())
}

/// Whether a file that starts like this is a table or JSON lines, as against a document, a message or an archive.
fn is_lines(start: &[u8]) -> bool {
    let text = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
    let is_text = text.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    let first_line = text.split(is_line_end).next().unwrap_or_default();
    match text.first() {
        Some(b'<' | b'[') => false,
        Some(b'{') => {
            is_text
                && first_line.len() < text.len()
                && serde_json::from_slice::<IgnoredAny>(first_line).is_ok()
        }
        _ => is_text,
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn up_to_last_line_end(bytes: &[u8]) -> usize {
    bytes.iter().rposition(is_line_end).map_or(0, |end| end + 1)
}

/// Those of the range that the file has.
fn bytes(file: &mut File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(range.start))?;
    file.take(range.end - range.start).read_to_end(&mut bytes)?;
    Ok(bytes)
}
