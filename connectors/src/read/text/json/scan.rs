//! Cuts the records out of a JSON document of any size, holding one at a time.
//!
//! `serde_json` can only push a document's parts to a visitor, and gives up at the first fault. The scanner follows
//! brackets and quotation marks and no more, so it can be pulled from, and a record that does not parse costs
//! only itself.

use std::io::{BufRead, BufReader};

use super::route::{MAX_STEP_BYTES, leads};
use crate::read::error::{Cause, Fault, quote};
use crate::read::hints::remedy;
use crate::read::text::bytes::Bytes;
use crate::read::text::decode;

/// A station with a month of measurements by the minute takes about 3 MiB.
pub(in crate::read) const MAX_RECORD_BYTES: usize = 8 << 20;
/// As deep as `serde_json` goes.
const MAX_DEPTH: usize = 127;

/// A record's first line, and its text.
type Piece = (u64, Result<String, Fault>);

pub(in crate::read) struct Scanner {
    input: BufReader<Bytes>,
    steps: Vec<String>,
    max_bytes: usize,
    line: u64,
    /// The objects and lists around the place being read.
    open: Vec<Frame>,
    /// The last string outside records. Before a bracket in an object, that is the member's name.
    name: Vec<u8>,
    reached: bool,
}

#[derive(Clone, Copy)]
struct Frame {
    is_list: bool,
    /// How many steps lead to it; `None` if it lies off the route.
    level: Option<usize>,
}

impl Scanner {
    /// Finds the objects at the end of `steps`, in whatever lists they are. None may exceed `max_bytes`.
    pub(in crate::read) fn new(bytes: Bytes, steps: &[String], max_bytes: usize) -> Self {
        Self {
            input: BufReader::new(bytes),
            steps: steps.to_vec(),
            max_bytes,
            line: 1,
            open: Vec::new(),
            name: Vec::new(),
            reached: steps.is_empty(),
        }
    }

    pub(in crate::read) fn next(&mut self) -> Result<Option<Piece>, Cause> {
        while let Some(byte) = self.take()? {
            match byte {
                b'{' | b'[' => {
                    let frame = Frame { is_list: byte == b'[', level: self.level() };
                    let is_there = frame.level == Some(self.steps.len());
                    self.reached |= is_there;
                    if is_there && (!frame.is_list || self.starts_tuple()?) {
                        return Ok(Some((self.line, self.record(byte)?)));
                    } else if self.open.len() >= MAX_DEPTH {
                        return Err(self.refuse(too_deep()));
                    }
                    self.open.push(frame);
                }
                // Between documents there may be commas, byte order marks and the separators of RFC 7464.
                ..=b' ' | b',' | 0x80.. => {}
                _ if self.open.is_empty() => {
                    let line = self.line;
                    while self.take()?.is_some_and(|byte| !matches!(byte, b'\n' | b'\r')) {}
                    if !matches!(byte, b'/' | b'#') {
                        return Ok(Some((line, Err(Fault::Bad("the line is not JSON".to_owned())))));
                    }
                }
                b'}' | b']' => drop(self.open.pop()),
                b'"' => {
                    let mut name = std::mem::take(&mut self.name);
                    name.clear();
                    name.push(byte);
                    self.string(&mut name, MAX_STEP_BYTES * r"\u0000".len())?;
                    self.name = name;
                }
                _ => {}
            }
        }
        self.end()
    }

    fn end(&mut self) -> Result<Option<Piece>, Cause> {
        if !self.open.is_empty() {
            self.reached = true;
            Ok(Some((self.line, Err(self.cut_off()))))
        } else if self.reached {
            Ok(None)
        } else {
            Err(Cause::Malformed(format!(
                "no member {} holds records; say where they are with {}",
                quote(&self.steps.join(".")),
                remedy("--records PATH", "records = \"PATH\""),
            )))
        }
    }

    /// The level of the object or list that starts here.
    fn level(&self) -> Option<usize> {
        match self.open.last() {
            None => Some(0),
            Some(&Frame { is_list: true, level }) => level,
            Some(&Frame { level, .. }) => {
                let (level, step) = (level?, self.steps.get(level?)?);
                let name: String = serde_json::from_str(&decode(&self.name)).ok()?;
                leads(step, &name).then_some(level + 1)
            }
        }
    }

    /// Whether the list that was just opened is a row of plain values within another list.
    fn starts_tuple(&mut self) -> Result<bool, Cause> {
        while self.peek()?.is_some_and(|byte| byte.is_ascii_whitespace()) {
            self.take()?;
        }
        let is_plain = matches!(self.peek()?, Some(b'"' | b'-' | b'0'..=b'9'));
        Ok(is_plain && self.open.last().is_some_and(|frame| frame.is_list))
    }

    fn record(&mut self, bracket: u8) -> Result<Result<String, Fault>, Cause> {
        let (mut text, mut depth, line) = (vec![bracket], 1, self.line);
        while depth > 0 {
            let Some(byte) = self.take()? else { return Ok(Err(self.cut_off())) };
            text.push(byte);
            match byte {
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                b'"' => self.string(&mut text, self.max_bytes + 1)?,
                _ => {}
            }
            if depth > MAX_DEPTH {
                return Err(self.refuse(too_deep()));
            } else if text.len() > self.max_bytes {
                return Err(Cause::Line { line, reason: self.too_large() });
            }
        }
        Ok(Ok(decode(&text).into_owned()))
    }

    /// Reads to the end of a string, and fills `text` with it up to `kept` bytes.
    fn string(&mut self, text: &mut Vec<u8>, kept: usize) -> Result<(), Cause> {
        let (mut escaped, line) = (false, self.line);
        for _ in 0..=self.max_bytes {
            let Some(byte) = self.take()? else { return Ok(()) };
            if text.len() < kept {
                text.push(byte);
            }
            match byte {
                // From here on, nothing would tell text from structure. A file may be cut off and still end a line.
                b'\n' if self.peek()?.is_some() => {
                    let reason = "the JSON is damaged: a quotation mark is not closed".to_owned();
                    return Err(Cause::Line { line, reason });
                }
                b'"' if !escaped => return Ok(()),
                _ => escaped = !escaped && byte == b'\\',
            }
        }
        Err(self.refuse(self.too_large()))
    }

    fn peek(&mut self) -> Result<Option<u8>, Cause> {
        match self.input.fill_buf() {
            Ok(buffer) => Ok(buffer.first().copied()),
            Err(error) => Err(self.input.get_ref().blame(error, self.line - 1)),
        }
    }

    fn take(&mut self) -> Result<Option<u8>, Cause> {
        let byte = self.peek()?;
        self.input.consume(usize::from(byte.is_some()));
        self.line += u64::from(byte == Some(b'\n'));
        Ok(byte)
    }

    fn cut_off(&mut self) -> Fault {
        self.open.clear();
        Fault::Bad("the JSON is cut off".to_owned())
    }

    fn too_large(&self) -> String {
        format!("one record of the JSON is larger than {} MiB", self.max_bytes >> 20)
    }

    fn refuse(&self, reason: String) -> Cause {
        Cause::Line { line: self.line, reason }
    }
}

pub(super) fn too_deep() -> String {
    format!("the JSON is nested more than {MAX_DEPTH} deep")
}
