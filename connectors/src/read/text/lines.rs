//! Numbered lines of bounded length, whatever ends them and however they are encoded.

use std::borrow::Cow;
use std::io::{BufRead, BufReader};

use encoding_rs::WINDOWS_1252;

use super::bytes::Bytes;
use crate::read::error::{Cause, Fault};

/// A post with all its metadata is about a hundredth of this.
pub(in crate::read) const MAX_LINE_BYTES: usize = 1 << 20;
/// A line that runs on for this long is no accident in an otherwise sound file.
const HOPELESS_LINE_BYTES: usize = 64 << 20;
/// Large enough for gzip to run at full speed, and small enough for many files to be open.
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(in crate::read) struct Line {
    pub(in crate::read) number: u64,
    /// Without the line end, and cut to [`MAX_LINE_BYTES`].
    pub(in crate::read) text: String,
    /// False if the file stops in the middle of it.
    pub(in crate::read) ended: bool,
    too_long: bool,
}

impl Line {
    fn set_text(&mut self, raw: &[u8]) {
        self.text.clear();
        // Files joined end to end have byte order marks in their middle.
        self.text.push_str(&decode(raw.strip_prefix("\u{feff}".as_bytes()).unwrap_or(raw)));
    }

    pub(in crate::read) fn check_length(&self) -> Result<(), Fault> {
        if self.too_long { Err(Fault::Bad(longer_than(MAX_LINE_BYTES))) } else { Ok(()) }
    }

    /// For a line that is too long and cannot be done without.
    pub(super) fn refusal(&self) -> Cause {
        Cause::Line { line: self.number, reason: longer_than(MAX_LINE_BYTES) }
    }

    /// DOS ends a file with the control character SUB.
    pub(in crate::read) fn is_blank(&self) -> bool {
        !self.too_long && self.text.chars().all(|char| char.is_whitespace() || char == '\x1a')
    }
}

pub(in crate::read) struct Lines {
    input: BufReader<Bytes>,
    count: u64,
    raw: Vec<u8>,
    after_carriage_return: bool,
    /// Lines that were handed back, the next one last.
    unread: Vec<Line>,
}

impl Lines {
    pub(in crate::read) fn new(bytes: Bytes) -> Self {
        let input = BufReader::with_capacity(BUFFER_BYTES, bytes);
        Self { input, count: 0, raw: Vec::new(), after_carriage_return: false, unread: Vec::new() }
    }

    /// Overwrites `line` with the next one, and says whether there was one.
    pub(in crate::read) fn read(&mut self, line: &mut Line) -> Result<bool, Cause> {
        if let Some(unread) = self.unread.pop() {
            *line = unread;
            return Ok(true);
        }
        // Nearly every line lies whole in the buffer.
        let buffer = self.input.buffer();
        let skipped = usize::from(self.after_carriage_return && buffer.starts_with(b"\n"));
        let (length, ended) = if let Some(length) = memchr::memchr2(b'\n', b'\r', &buffer[skipped..]) {
            line.set_text(&buffer[skipped..skipped + length]);
            self.after_carriage_return = buffer[skipped + length] == b'\r';
            self.input.consume(skipped + length + 1);
            (length, true)
        } else {
            let (length, ended) = self.read_raw()?;
            if length == 0 && !ended {
                return Ok(false);
            }
            line.set_text(&self.raw);
            (length, ended)
        };
        self.count += 1;
        (line.number, line.ended, line.too_long) = (self.count, ended, length > MAX_LINE_BYTES);
        Ok(true)
    }

    pub(in crate::read) fn next(&mut self) -> Result<Option<Line>, Cause> {
        let mut line = Line::default();
        Ok(self.read(&mut line)?.then_some(line))
    }

    /// The next line that is not blank.
    pub(in crate::read) fn next_filled(&mut self) -> Result<Option<Line>, Cause> {
        let mut line = Line::default();
        while self.read(&mut line)? {
            if !line.is_blank() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// Hands back the lines last read, to be read again.
    pub(in crate::read) fn unread(&mut self, lines: Vec<Line>) {
        self.unread.extend(lines.into_iter().rev());
    }

    /// Fills `raw`, and returns the line's full length and whether it had an end: LF, CRLF or CR.
    fn read_raw(&mut self) -> Result<(usize, bool), Cause> {
        self.raw.clear();
        let mut length = 0;
        while length <= HOPELESS_LINE_BYTES {
            let buffer = match self.input.fill_buf() {
                Ok([]) => return Ok((length, false)),
                Ok(buffer) => buffer,
                Err(error) => return Err(self.input.get_ref().blame(error, self.count)),
            };
            if std::mem::take(&mut self.after_carriage_return) && buffer.starts_with(b"\n") {
                self.input.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let taken = end.unwrap_or(buffer.len());
            self.raw.extend_from_slice(&buffer[..taken.min(MAX_LINE_BYTES - self.raw.len())]);
            length += taken;
            self.after_carriage_return = buffer.get(taken) == Some(&b'\r');
            self.input.consume(taken + usize::from(end.is_some()));
            if end.is_some() {
                return Ok((length, true));
            }
        }
        Err(Cause::Line { line: self.count + 1, reason: longer_than(HOPELESS_LINE_BYTES) })
    }
}

/// As UTF-8 if it is, else as Windows-1252, which real text in that encoding almost never passes for.
pub(in crate::read) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}

fn longer_than(bytes: usize) -> String {
    format!("the line is longer than {} MiB", bytes >> 20)
}
