//! Tables of separated values: finding the header, and reading the rows below it.

use std::mem;

use super::lines::{Line, Lines, MAX_LINE_BYTES};
use super::split::{Cells, Splitter};
use super::{Next, Row};
use crate::read::error::{Cause, Fault, quote};
use crate::read::field::{self, Columns, Field, Heading, Layout};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Agencies put a few dozen lines of notes above their tables, at most.
const MAX_TITLE_LINES: usize = 100;
/// A quoted cell may hold a post's line breaks. Beyond so many, its quotation mark is taken for a stray one.
const MAX_LINES_IN_A_ROW: usize = 100;

pub(super) struct Table {
    splitter: Splitter,
    header: String,
    width: usize,
    columns: Vec<(Field, usize)>,
    /// A row may leave out empty cells at its end, but none up to the last needed column.
    least_width: usize,
    line: Line,
    cells: Cells,
}

impl Table {
    /// Reads up to the first line that names all needed columns, with any separator.
    pub(super) fn find_header(lines: &mut Lines, layout: Layout) -> Result<Self, Cause> {
        let mut splitters = SEPARATORS.map(Splitter::new);
        let mut cells = Cells::default();
        let mut nearest: Option<(Vec<Field>, u64, String)> = None;
        for _ in 0..=MAX_TITLE_LINES {
            let Some(line) = lines.next_filled()? else { break };
            let mut complete = Vec::new();
            for splitter in &mut splitters {
                splitter.split(&line.text, &mut cells);
                let columns = layout.columns(&cells.iter().map(Heading::new).collect::<Vec<_>>());
                if columns.lacking.is_empty() {
                    complete.push((splitter.separator, cells.ranges.len(), columns));
                } else if nearest.as_ref().is_none_or(|(lacking, ..)| columns.lacking.len() < lacking.len()) {
                    nearest = Some((columns.lacking, line.number, quote(&line.text)));
                }
            }
            // Of separators that do equally well, the comma wins.
            if let Some((separator, width, columns)) = complete.into_iter().rev().max_by_key(|found| found.1)
            {
                return Self::new(line, separator, width, columns, layout);
            } else if line.check_length().is_err() {
                break;
            }
        }
        let (lacking, line, text) = nearest.ok_or(Cause::Empty)?;
        let (lacking, needed) = (field::list(&lacking), field::list(layout.needed));
        Err(Cause::Line {
            line,
            reason: format!("no column {lacking} in {text}; the header must name {needed}"),
        })
    }

    fn new(
        header: Line,
        separator: u8,
        width: usize,
        columns: Columns,
        layout: Layout,
    ) -> Result<Self, Cause> {
        if let Some(field) = columns.doubled {
            let reason = format!("two columns are named as `{}`; rename or remove one", field.name());
            return Err(Cause::Line { line: header.number, reason });
        }
        let needed = columns.found.iter().filter(|(field, _)| layout.needed.contains(field));
        Ok(Self {
            splitter: Splitter::new(separator),
            header: header.text,
            width,
            least_width: needed.map(|(_, position)| position + 1).max().unwrap_or(1),
            columns: columns.found,
            line: Line::default(),
            cells: Cells::default(),
        })
    }

    pub(super) fn separator(&self) -> u8 {
        self.splitter.separator
    }

    pub(super) fn next(&mut self, lines: &mut Lines, row: &mut Row) -> Next {
        while lines.read(&mut self.line)? {
            row.line = self.line.number;
            if let Err(fault) = self.line.check_length() {
                return Ok(Some(Err(fault)));
            }
            if !self.splitter.split(&self.line.text, &mut self.cells) && !self.split_across(lines)? {
                return Ok(Some(Err(self.bad("a quotation mark is not closed"))));
            }
            if !self.is_filler() {
                return Ok(Some(self.fill(row)));
            }
        }
        Ok(None)
    }

    /// Follows a quoted cell over the next lines. If they make no sound row, they stay rows of their own.
    fn split_across(&mut self, lines: &mut Lines) -> Result<bool, Cause> {
        let mut record = self.line.text.clone();
        let mut taken = Vec::new();
        while taken.len() < MAX_LINES_IN_A_ROW && record.len() < MAX_LINE_BYTES {
            let Some(line) = lines.next()? else { break };
            record.extend(["\n", &line.text]);
            let closed = line.text.contains('"') && self.splitter.split(&record, &mut self.cells);
            let sound = closed && self.cells.ranges.len() == self.width && self.ends_a_cell(&line.text);
            taken.push(line);
            if sound {
                return Ok(true);
            } else if closed {
                break;
            }
        }
        lines.unread(taken);
        Ok(false)
    }

    /// Whether a quotation mark in `text` stands at the end of a cell, as a second stray one would not.
    fn ends_a_cell(&self, text: &str) -> bool {
        let mut after_marks = text.split('"').skip(1).map(|after| after.trim_start_matches(' '));
        after_marks.any(|after| after.bytes().next().is_none_or(|byte| byte == self.separator()))
    }

    /// Blank rows, comments, and the header again where files were joined.
    fn is_filler(&self) -> bool {
        let comment = self.line.text.starts_with('#') && self.cells.ranges.len() != self.width;
        comment || self.cells.filled() == 0 || self.line.is_blank() || self.line.text == self.header
    }

    fn fill(&mut self, row: &mut Row) -> Result<(), Fault> {
        let (count, width) = (self.cells.ranges.len(), self.width);
        if count < width && !self.line.ended && self.least_width > 1 {
            return Err(self.bad("the last line is cut off"));
        } else if count < self.least_width || (count > width && self.cells.filled() > width) {
            return Err(self.bad(&format!("{count} cells where the header has {width}")));
        }
        for &(field, position) in &self.columns {
            row.cells[field as usize] = self.cells.ranges.get(position).cloned().unwrap_or_default();
        }
        mem::swap(&mut row.text, &mut self.cells.text);
        Ok(())
    }

    fn bad(&self, what: &str) -> Fault {
        Fault::Bad(format!("{what}: {}", quote(&self.line.text)))
    }
}
