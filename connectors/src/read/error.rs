//! What can go wrong with a row, a file or a recording, in words that say what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use roundtable_ontology::Name;

use super::Skipped;

/// Input that cannot be used. The message names the file, the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}{cause}", path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default())]
pub struct ReadError {
    path: Option<PathBuf>,
    cause: Cause,
}

impl ReadError {
    /// Whether the input is sound but too far out of order to stream. Opening it again with
    /// [`Order::Unknown`](super::Order::Unknown) reads all of it.
    pub fn needs_sorting(&self) -> bool {
        matches!(self.cause, Cause::OutOfOrder)
    }

    /// Whether the file's format is known, and holds another kind of record than was asked for.
    pub fn is_other_kind(&self) -> bool {
        matches!(self.cause, Cause::OtherKind { .. })
    }

    /// Whether the file is sound, and only has nothing in it to read.
    pub(super) fn is_blank(&self) -> bool {
        matches!(self.cause, Cause::Empty | Cause::ServiceAlerts)
    }

    /// Whether a [body](super::Reader::body) was refused for its size alone.
    pub fn is_too_large(&self) -> bool {
        matches!(self.cause, Cause::TooLarge(_))
    }
}

/// Why a file or a whole recording is refused.
#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("cannot be read: {}", with_remedy(.0))]
    Io(#[from] io::Error),
    #[error("is neither a file nor a folder; save it as a file first, since it is read more than once")]
    NotAFile,
    #[error("the folder holds no files")]
    EmptyFolder,
    #[error("the file is empty: it holds no records")]
    Empty,
    #[error("the gzip stream is damaged or cut off after line {line} ({error}); copy or pack the file again")]
    Gzip { line: u64, error: io::Error },
    #[error("this is {0}; give CSV or JSON, plain or gzipped")]
    Format(&'static str),
    #[error("this is {format}, from which {wanted} cannot be read")]
    OtherKind { format: &'static str, wanted: &'static str },
    #[error(
        "this GTFS-Realtime feed holds only service alerts, which are not read; give its vehicle positions or \
         trip updates"
    )]
    ServiceAlerts,
    #[error("it unpacks to more than {0} MiB; send it in parts")]
    TooLarge(usize),
    #[error("{0}")]
    Malformed(String),
    #[error("line {line}: {reason}")]
    Line { line: u64, reason: String },
    #[error("mostly unreadable: {skipped} of the {rows} rows read are bad, such as {example}")]
    Unreadable { skipped: u64, rows: u64, example: Skipped },
    #[error(
        "{unplaced} of {readings} readings are of sensors with no position, such as {names}; \
         list them, spelled the same way, in the file given with --sensors"
    )]
    Unplaced { unplaced: u64, readings: u64, names: String },
    #[error("the rows are too far out of time order to be streamed, and must be sorted first")]
    OutOfOrder,
    #[error("sorting on disk failed: {0}; set TMPDIR to a folder with enough room")]
    Sorting(io::Error),
}

impl Cause {
    pub(super) fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: Some(path.to_owned()), cause: self }
    }

    /// For a cause that no single file is to blame for.
    pub(super) fn in_recording(self) -> ReadError {
        ReadError { path: None, cause: self }
    }
}

fn with_remedy(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder; correct the path".to_owned(),
        _ => error.to_string(),
    }
}

/// Why a row gives no record.
#[derive(Debug)]
pub(super) enum Fault {
    /// It says that nothing was measured.
    Missing,
    /// It is sound, but about something else, as a like is among posts.
    Unrelated,
    /// It cannot be understood, and is skipped.
    Bad(String),
    /// It shows that the file cannot be read without guessing.
    Fatal(String),
}

/// A value as a message shows it: short, and with nothing in it that a terminal would act on.
pub(super) fn quote(value: &str) -> String {
    /// Enough for a time with its offset, or a header of a few columns.
    const SHOWN_CHARS: usize = 48;

    let mut shown = String::new();
    for (index, char) in value.chars().enumerate() {
        match char {
            _ if index == SHOWN_CHARS => return format!("`{shown}…`"),
            '"' | '\'' | '\\' => shown.push(char),
            _ => shown.extend(char.escape_debug()),
        }
    }
    format!("`{shown}`")
}

/// The first few of some names, for a message.
pub(super) fn some_of(names: &[Name]) -> String {
    /// Enough to see what they have in common.
    const SHOWN: usize = 5;

    let shown = names.iter().take(SHOWN).map(|name| quote(name)).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
