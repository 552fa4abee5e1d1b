//! The formats in which records come. Each is recognised from its content, never from a name.

pub(super) mod cap;
mod dublin;
mod gtfs;
pub(super) mod pegelonline;
pub(super) mod rows;
mod siri;
mod snapshot;
mod social;
mod telecom_italia;
mod wide;
mod xml;

use super::error::{Cause, Fault};
use super::text::{Head, Origin};
use super::{FileSummary, Kind, Reader, Record};

/// The first that recognises a file reads it.
const FORMATS: &[Format] = &[
    gtfs::FORMAT,
    siri::FORMAT,
    social::BLUESKY,
    social::MASTODON,
    social::TWITTER,
    social::X,
    cap::INDEX,
    cap::FORMAT,
    cap::ZIPPED,
    cap::MOWAS,
    pegelonline::FORMAT,
    telecom_italia::FORMAT,
    dublin::FORMAT,
    // Anything else is tried as plain rows, whose errors say what was expected.
    rows::FORMAT,
];

struct Format {
    /// As in "this is …".
    name: &'static str,
    /// What it can hold. A format that holds nothing is only known so that it can be refused by name.
    kinds: &'static [Kind],
    recognises: fn(&Head) -> bool,
    open: fn(Opening) -> Result<Box<dyn Records>, Cause>,
}

/// What a format's reader starts from.
struct Opening<'a> {
    origin: Origin,
    head: Head,
    reader: &'a Reader,
    /// Whether its times run backwards, which decides the repeated hour of summer time.
    newest_first: bool,
}

/// The records of one file, in the order written.
pub(super) trait Records: Send {
    fn next(&mut self) -> Result<Option<Found>, Cause>;

    /// The format's name, if it took more than the file's start to tell.
    fn name(&self) -> Option<&'static str> {
        None
    }

    /// Where each field was found, if the format leaves that open.
    fn columns(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether it is sound with no record in it, as a feed is at night.
    fn may_be_empty(&self) -> bool {
        true
    }

    /// What else there is to say about the file, once it has been read. Each is safe to print.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A record, or why there is none.
pub(super) struct Found {
    /// Where it starts. A format without lines counts its entries.
    pub(super) line: u64,
    pub(super) record: Result<Record, Fault>,
}

/// The file's records. Its format and encoding go into `summary`.
pub(super) fn open(
    origin: Origin,
    reader: &Reader,
    newest_first: bool,
    summary: &mut FileSummary,
) -> Result<Box<dyn Records>, Cause> {
    let head = origin.head()?;
    let format = FORMATS.iter().find(|format| (format.recognises)(&head)).unwrap_or(&rows::FORMAT);
    if !format.kinds.contains(&reader.kind) {
        return Err(Cause::OtherKind { format: format.name, wanted: reader.kind.words() });
    }
    // Messages and archives have control characters among their first bytes, and no encoding to speak of.
    let is_text = head.text.chars().take(8).all(|char| char.is_whitespace() || !char.is_control());
    summary.encoding = is_text.then(|| head.encoding.name());
    let records = (format.open)(Opening { origin, head, reader, newest_first })?;
    summary.format = records.name().unwrap_or(format.name);
    Ok(records)
}
