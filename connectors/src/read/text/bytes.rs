//! Opens a file, undoing gzip and UTF-16.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::read::Progress;
use crate::read::error::Cause;

pub(in crate::read) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// What people give by mistake, known by its first bytes, so that it can be refused by name.
const FOREIGN: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet"),
    (b"\xd0\xcf\x11\xe0", "an Excel file"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd"),
    (b"\xfd7zX", "packed with xz"),
    (b"BZh9", "packed with bzip2"),
    (b"PAR1", "a Parquet file"),
    (b"%PDF", "a PDF file"),
    (GZIP_MAGIC, "gzipped twice"),
];

/// Enough for the first few records of any format.
const HEAD_BYTES: u64 = 64 << 10;
/// Eight times all the empty rows of a spreadsheet. No other limit counts them, and two megabytes of gzip hold billions.
const MAX_BLANK_BYTES: usize = 16 << 20;

pub(in crate::read) type Stream = Box<dyn Read + Send>;

/// Where text is, so that it can be read more than once.
#[derive(Clone)]
pub(in crate::read) enum Origin {
    File(PathBuf),
    Memory(Arc<[u8]>),
}

impl Origin {
    /// The file's path; empty if there is none.
    pub(in crate::read) fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Memory(_) => Path::new(""),
        }
    }

    /// Its bytes as they are, but for gzip.
    pub(in crate::read) fn open_raw(&self, progress: Progress) -> Result<Stream, Cause> {
        Ok(self.gunzip(progress)?.1.reader)
    }

    /// Its start, by which its format is recognised.
    pub(in crate::read) fn head(&self) -> Result<Head, Cause> {
        let (_, content) = self.gunzip(Progress::default())?;
        let mut bytes = Vec::new();
        // A fault further on is met again by the format's reader, which can say where.
        let _ = content.take(HEAD_BYTES).read_to_end(&mut bytes);
        let is_utf_8 = str::from_utf8(&bytes).err().is_none_or(|error| error.error_len().is_none());
        let unmarked = utf_16(&bytes).unwrap_or(if is_utf_8 { UTF_8 } else { WINDOWS_1252 });
        let (text, encoding, _) = unmarked.decode(&bytes);
        Ok(Head { text: text.into_owned(), encoding, bytes })
    }

    pub(in crate::read) fn open(&self, progress: Progress) -> Result<Bytes, Cause> {
        let (start, Bytes { reader, gzipped, .. }) = self.gunzip(progress)?;
        if let Some((_, format)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(Cause::Format(format));
        }
        let mut decoding = DecodeReaderBytesBuilder::new();
        decoding.encoding(utf_16(&start)).utf8_passthru(true).strip_bom(true);
        Ok(Bytes { reader: Box::new(decoding.build(reader)), gzipped, blank: 0 })
    }

    /// The first four bytes of the content, and all of it.
    fn gunzip(&self, progress: Progress) -> Result<(Vec<u8>, Bytes), Cause> {
        let (mut start, mut reader) = match self {
            Self::File(path) => peek(Counted { file: File::open(path)?, progress })?,
            Self::Memory(bytes) => peek(Cursor::new(Arc::clone(bytes)))?,
        };
        let gzipped = start.starts_with(GZIP_MAGIC);
        if gzipped {
            (start, reader) = peek(MultiGzDecoder::new(reader)).map_err(|error| blame(true, error, 0))?;
        }
        Ok((start, Bytes { reader, gzipped, blank: 0 }))
    }
}

/// The start of a file, unpacked. It may stop in the middle of anything.
pub(in crate::read) struct Head {
    pub(in crate::read) bytes: Vec<u8>,
    /// The same as text, without a byte order mark.
    pub(in crate::read) text: String,
    pub(in crate::read) encoding: &'static Encoding,
}

/// A file's content, in UTF-8 or a one-byte encoding.
pub(in crate::read) struct Bytes {
    reader: Stream,
    gzipped: bool,
    /// How much white space it has given since anything else.
    blank: usize,
}

impl Bytes {
    /// Explains a failure to read that came after so many lines.
    pub(in crate::read) fn blame(&self, error: io::Error, line: u64) -> Cause {
        if self.blank > MAX_BLANK_BYTES {
            let reason = format!("more than {} MiB in a row are blank", MAX_BLANK_BYTES >> 20);
            return Cause::Line { line, reason };
        }
        blame(self.gzipped, error, line)
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.blank = if buffer[..length].trim_ascii_start().is_empty() { self.blank + length } else { 0 };
        if self.blank > MAX_BLANK_BYTES { Err(io::ErrorKind::InvalidData.into()) } else { Ok(length) }
    }
}

fn blame(gzipped: bool, error: io::Error, line: u64) -> Cause {
    if gzipped && error.raw_os_error().is_none() { Cause::Gzip { line, error } } else { Cause::Io(error) }
}

/// The text of a file that a person edits, in whatever encoding it was saved, with LF for every line end.
pub fn settings_text(bytes: &[u8]) -> String {
    let text = match Encoding::for_bom(bytes).map(|(marked, _)| marked).or_else(|| utf_16(bytes)) {
        Some(encoding) => encoding.decode(bytes).0,
        None => super::decode(bytes),
    };
    // Files joined end to end have byte order marks in their middle.
    text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n")
}

/// Without a byte order mark, UTF-16 shows in the zero halves of the header's letters.
fn utf_16(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// The first four bytes, and a reader that still starts with them.
fn peek(mut reader: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

struct Counted {
    file: File,
    progress: Progress,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.progress.add_read(count as u64);
        Ok(count)
    }
}
