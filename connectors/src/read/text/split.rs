//! Splits text into the cells of one CSV record.
//!
//! `csv_core` is given one record at a time and not the whole file, so that a stray quotation mark costs one
//! row, and not all that follow it.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

pub(in crate::read) struct Splitter {
    pub(in crate::read) separator: u8,
    /// Built at the first quotation mark, since that takes longer than reading a small delivery.
    reader: Option<Box<Reader>>,
    unquoted: Vec<u8>,
}

/// A record's cells, as ranges of one text.
#[derive(Default)]
pub(in crate::read) struct Cells {
    pub(in crate::read) text: String,
    pub(in crate::read) ranges: Vec<Range<usize>>,
}

impl Cells {
    pub(in crate::read) fn iter(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        self.ranges.iter().map(|range| super::cell(&self.text, range))
    }

    /// Empty if there is no such cell.
    pub(in crate::read) fn get(&self, position: usize) -> &str {
        self.ranges.get(position).map_or("", |range| super::cell(&self.text, range))
    }

    /// The number of cells, not counting empty ones at the end.
    pub(in crate::read) fn filled(&self) -> usize {
        self.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

impl Splitter {
    pub(in crate::read) fn new(separator: u8) -> Self {
        Self { separator, reader: None, unquoted: Vec::new() }
    }

    pub(in crate::read) fn cells(&mut self, record: &str) -> Cells {
        let mut cells = Cells::default();
        self.split(record, &mut cells);
        cells
    }

    /// Overwrites `cells`. Returns false if the record ends inside quotation marks.
    pub(in crate::read) fn split(&mut self, record: &str, cells: &mut Cells) -> bool {
        cells.text.clear();
        cells.ranges.clear();
        let (words, rest) = record.as_bytes().as_chunks::<8>();
        let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let mut start = 0;
        for (index, word) in words.iter().map(|&word| u64::from_le_bytes(word)).chain([last]).enumerate() {
            if bytes_equal(word, b'"') != 0 {
                cells.ranges.clear();
                return self.split_quoted(record.as_bytes(), cells);
            }
            let mut separators = bytes_equal(word, self.separator);
            while separators != 0 {
                let end = 8 * index + separators.trailing_zeros() as usize / 8;
                cells.ranges.push(start..end);
                (start, separators) = (end + 1, separators & (separators - 1));
            }
        }
        cells.ranges.push(start..record.len());
        cells.text.push_str(record);
        true
    }

    fn split_quoted(&mut self, mut rest: &[u8], cells: &mut Cells) -> bool {
        let reader =
            self.reader.get_or_insert_with(|| ReaderBuilder::new().delimiter(self.separator).build().into());
        reader.reset();
        self.unquoted.resize(rest.len() + 1, 0);
        loop {
            // A quotation mark counts only at the very start of a cell, so padding has to go first.
            while let [b' ', after @ ..] = rest {
                rest = after;
            }
            let (result, read, written) = match rest {
                [] => (ReadFieldResult::InputEmpty, 0, 0),
                _ => reader.read_field(rest, &mut self.unquoted),
            };
            rest = &rest[read..];
            let start = cells.text.len();
            cells.text.push_str(&String::from_utf8_lossy(&self.unquoted[..written]));
            cells.ranges.push(start..cells.text.len());
            if !matches!(result, ReadFieldResult::Field { .. }) {
                let (result, ..) = reader.read_field(b"\n", &mut self.unquoted);
                return matches!(result, ReadFieldResult::Field { .. });
            }
        }
    }
}

/// The highest bit of each of a word's bytes that is `byte`. Cells are too short for `memchr` to pay.
fn bytes_equal(word: u64, byte: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    let differences = word ^ u64::from_ne_bytes([byte; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}
