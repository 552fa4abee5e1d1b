//! Cuts text into JSON objects, whether they come one a line, in arrays or spread over many lines.
//!
//! A recorded stream breaks off in the middle of a message wherever its connection did. So an object also ends at a
//! line break within a string, and before a line that starts another where none can be.

use std::io::{self, BufRead, BufReader};

use crate::read::error::{Cause, Fault};
use crate::read::text::Bytes;

/// A page of 500 posts from X, with all that can be asked for, is about a third of this.
const MAX_MESSAGE_BYTES: usize = 8 << 20;
/// A message that runs on for this long is no accident in an otherwise sound file.
const HOPELESS_BYTES: usize = 64 << 20;
/// What may stand between messages. Arrays are simply opened; joined files have byte order marks in their middle.
const BETWEEN: &[u8] = b" \t\r\n,[]\x1a\xef\xbb\xbf";

/// An object, what there is of one, or a line of something else.
pub(super) struct Message {
    pub(super) line: u64,
    /// Cut to [`MAX_MESSAGE_BYTES`].
    pub(super) bytes: Vec<u8>,
    length: usize,
}

impl Message {
    pub(super) fn check_length(&self) -> Result<(), Fault> {
        if self.length > MAX_MESSAGE_BYTES { Err(Fault::Bad(longer_than(MAX_MESSAGE_BYTES))) } else { Ok(()) }
    }
}

pub(super) struct Messages<R> {
    input: R,
    line: u64,
    previous: u8,
}

impl<R: BufRead> Messages<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, line: 1, previous: b'\n' }
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Message>> {
        let (mut message, mut scan) = (Message { line: 0, bytes: Vec::new(), length: 0 }, Scan::default());
        while !scan.has_ended {
            let buffer = self.input.fill_buf()?;
            let mut used = 0;
            scan.has_ended = buffer.is_empty();
            for &byte in buffer {
                if message.length > 0 || !BETWEEN.contains(&byte) {
                    if !scan.takes(byte, self.previous, message.length == 0) {
                        break;
                    } else if message.length == 0 {
                        message.line = self.line;
                    }
                    message.length += 1;
                    message.bytes.extend((message.length <= MAX_MESSAGE_BYTES).then_some(byte));
                }
                self.line += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
                (self.previous, used) = (byte, used + 1);
                if scan.has_ended {
                    break;
                }
            }
            self.input.consume(used);
            if message.length > HOPELESS_BYTES {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
        }
        Ok((message.length > 0).then_some(message))
    }
}

impl Messages<BufReader<Bytes>> {
    /// Explains a failure of [`next`](Self::next).
    pub(super) fn blame(&self, error: io::Error) -> Cause {
        match error.kind() {
            io::ErrorKind::FileTooLarge => {
                Cause::Line { line: self.line, reason: longer_than(HOPELESS_BYTES) }
            }
            _ => self.input.get_ref().blame(error, self.line - 1),
        }
    }
}

/// Where in one message the reading is.
#[derive(Default)]
struct Scan {
    depth: usize,
    /// A bit for each open bracket, the innermost lowest: whether it is an array's.
    arrays: u128,
    in_string: bool,
    is_escaped: bool,
    /// The last byte outside a string that was no white space.
    last_sign: u8,
    has_ended: bool,
}

impl Scan {
    /// Whether the byte belongs to the message.
    fn takes(&mut self, byte: u8, previous: u8, is_first: bool) -> bool {
        let is_break = |byte| matches!(byte, b'\n' | b'\r');
        let is_object = self.depth > 0 || (is_first && byte == b'{');
        let awaits_element = self.arrays & 1 == 1 && matches!(self.last_sign, b'[' | b',');
        let starts_another =
            !is_first && is_break(previous) && matches!(byte, b'{' | b'[') && !awaits_element;
        if starts_another || (is_break(byte) && (self.in_string || !is_object)) {
            self.has_ended = true;
            return false;
        }
        match byte {
            _ if !is_object => {}
            _ if self.in_string => {
                self.in_string = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
            }
            b'"' => self.in_string = true,
            b'{' | b'[' => {
                (self.depth, self.arrays) = (self.depth + 1, self.arrays << 1 | u128::from(byte == b'['))
            }
            b'}' | b']' => {
                (self.depth, self.arrays) = (self.depth - 1, self.arrays >> 1);
                self.has_ended = self.depth == 0;
            }
            _ => {}
        }
        if !self.in_string && !byte.is_ascii_whitespace() {
            self.last_sign = byte;
        }
        true
    }
}

fn longer_than(bytes: usize) -> String {
    format!("the message is longer than {} MiB", bytes >> 20)
}
