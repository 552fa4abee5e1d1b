//! Opens a file, undoing gzip and UTF-16.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{UTF_16BE, UTF_16LE};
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

type Reader = Box<dyn Read + Send>;

/// Where text is, so that it can be read more than once.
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

    pub(super) fn open(&self, progress: Progress) -> Result<Bytes, Cause> {
        match self {
            Self::File(path) => open(path, progress),
            Self::Memory(bytes) => unpack(Cursor::new(Arc::clone(bytes))),
        }
    }
}

/// A file's content, in UTF-8 or a one-byte encoding.
pub(in crate::read) struct Bytes {
    reader: Reader,
    gzipped: bool,
}

impl Bytes {
    /// Explains a failure to read that came after so many lines.
    pub(in crate::read) fn blame(&self, error: io::Error, line: u64) -> Cause {
        blame(self.gzipped, error, line)
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

fn blame(gzipped: bool, error: io::Error, line: u64) -> Cause {
    if gzipped && error.raw_os_error().is_none() { Cause::Gzip { line, error } } else { Cause::Io(error) }
}

pub(in crate::read) fn open(path: &Path, progress: Progress) -> Result<Bytes, Cause> {
    unpack(Counted { file: File::open(path)?, progress })
}

fn unpack(raw: impl Read + Send + 'static) -> Result<Bytes, Cause> {
    let (mut start, mut reader) = peek(raw)?;
    let gzipped = start.starts_with(GZIP_MAGIC);
    if gzipped {
        (start, reader) = peek(MultiGzDecoder::new(reader)).map_err(|error| blame(true, error, 0))?;
    }
    if let Some((_, format)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(Cause::Format(format));
    }
    // Without a byte order mark, UTF-16 shows in the zero halves of the header's letters.
    let unmarked = match start[..] {
        [1..=255, 0, 1..=255, 0] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255] => Some(UTF_16BE),
        _ => None,
    };
    let mut decoding = DecodeReaderBytesBuilder::new();
    decoding.encoding(unmarked).utf8_passthru(true).strip_bom(true);
    Ok(Bytes { reader: Box::new(decoding.build(reader)), gzipped })
}

/// The first four bytes, and a reader that still starts with them.
fn peek(mut reader: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Reader)> {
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
