//! The outermost message, one field at a time, so that a country's feed needs no more memory than a town's.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

/// A trip with a hundred stops takes about 5 KiB.
pub(super) const MAX_ENTITY_BYTES: u64 = 1 << 20;

const HEADER: u64 = 1;
const ENTITY: u64 = 2;

/// Protocol Buffers' wire types. The two for groups are older than GTFS-Realtime.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

pub(super) enum Frame<'a> {
    Header(&'a [u8]),
    Entity(&'a [u8]),
    TooLarge,
}

pub(super) struct Frames<R> {
    input: BufReader<R>,
    content: Vec<u8>,
}

impl<R: Read> Frames<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input: BufReader::new(input), content: Vec::new() }
    }

    /// The next header or entity. Input that is cut off gives [`ErrorKind::UnexpectedEof`].
    pub(super) fn next(&mut self) -> io::Result<Option<Frame<'_>>> {
        while !self.input.fill_buf()?.is_empty() {
            let key = self.varint()?;
            let (field, wire_type) = (key >> 3, key & 7);
            let length = match (field, wire_type) {
                (1.., DELIMITED) => self.varint()?,
                (3.., VARINT) => self.varint().map(|_| 0)?,
                (3.., FIXED_64) => 8,
                (3.., FIXED_32) => 4,
                _ => return Err(damaged()),
            };
            let is_known = matches!(field, HEADER | ENTITY);
            let mut body = self.input.by_ref().take(length);
            self.content.clear();
            if is_known && length <= MAX_ENTITY_BYTES {
                body.read_to_end(&mut self.content)?;
            } else {
                io::copy(&mut body, &mut io::sink())?;
            }
            match field {
                _ if body.limit() > 0 => return Err(ErrorKind::UnexpectedEof.into()),
                _ if !is_known => {}
                _ if length > MAX_ENTITY_BYTES => return Ok(Some(Frame::TooLarge)),
                HEADER => return Ok(Some(Frame::Header(&self.content))),
                _ => return Ok(Some(Frame::Entity(&self.content))),
            }
        }
        Ok(None)
    }

    fn varint(&mut self) -> io::Result<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let mut byte = [0];
            self.input.read_exact(&mut byte)?;
            value |= u64::from(byte[0] & 0x7f) << shift;
            if byte[0] < 0x80 {
                return Ok(value);
            }
        }
        Err(damaged())
    }
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "what follows is no GTFS-Realtime")
}
