//! Numbered lines of bounded length, from a file or standard input, gzipped or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

/// Room for a polygon with some 40,000 corners.
const MAX_LINE_BYTES: usize = 1 << 20;
/// A line that runs on for so many times the limit is no accident in an otherwise sound file.
const HOPELESS_LINE: usize = 64;
/// Large enough for gzip to run at full speed.
const BUFFER_BYTES: usize = 64 << 10;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

pub(crate) struct Lines {
    input: BufReader<Box<dyn Read>>,
    bytes: Vec<u8>,
    count: u64,
}

pub(crate) struct Line<'a> {
    pub(crate) number: u64,
    /// Trimmed, or else why it cannot be read.
    pub(crate) text: Result<&'a str, &'static str>,
}

impl Lines {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let mut source: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) };
        let mut start = Vec::new();
        source.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start)?;
        let is_gzipped = start == GZIP_MAGIC;
        let whole = Cursor::new(start).chain(source);
        let plain: Box<dyn Read> =
            if is_gzipped { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
        Ok(Self { input: BufReader::with_capacity(BUFFER_BYTES, plain), bytes: Vec::new(), count: 0 })
    }

    /// Whether the next line may have to be waited for.
    pub(crate) fn may_block(&self) -> bool {
        !self.input.buffer().contains(&b'\n')
    }

    pub(crate) fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        self.count += 1;
        for parts in 1..=HOPELESS_LINE {
            self.bytes.clear();
            let length =
                self.input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut self.bytes)?;
            if length == MAX_LINE_BYTES && !self.bytes.ends_with(b"\n") {
                continue;
            }
            let text = match (parts, length) {
                (1, 0) => return Ok(None),
                (1, _) => str::from_utf8(self.bytes.trim_ascii()).map_err(|_| "the line is not UTF-8"),
                _ => Err("the line is longer than 1 MiB"),
            };
            // Files that were joined have a byte order mark on later lines too.
            return Ok(Some(Line {
                number: self.count,
                text: text.map(|text| text.trim_start_matches('\u{feff}')),
            }));
        }
        Err(io::Error::other(format!("line {} has no end; give one JSON object a line", self.count)))
    }
}
