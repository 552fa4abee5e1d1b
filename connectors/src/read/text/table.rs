//! Tables of separated values: finding the header, and reading the rows below it.

use std::mem;

use super::lines::{Line, Lines, MAX_LINE_BYTES};
use super::split::{Cells, Splitter};
use super::{Grid, Next, Row};
use crate::read::Hints;
use crate::read::error::{Cause, Fault, quote};
use crate::read::field::{self, Columns, Field, Fields, Heading, Layout};

pub(in crate::read) const SEPARATORS: [u8; 4] = *b",;\t|";
/// Agencies put a few dozen lines of notes above their tables, at most.
pub(in crate::read) const MAX_TITLE_LINES: usize = 100;
/// The search for a header gives up after this much text, so that a file of long lines is refused quickly.
pub(in crate::read) const MAX_TITLE_BYTES: usize = 256 << 10;
/// A quoted cell may hold a post's line breaks. Beyond so many, its quotation mark is taken for a stray one.
const MAX_LINES_IN_A_ROW: usize = 100;

pub(super) struct Table {
    splitter: Splitter,
    header: String,
    width: usize,
    columns: Vec<(Field, usize)>,
    /// A row may leave out empty cells at its end, but none up to the last needed column.
    least_width: usize,
    pub(super) ragged: bool,
    line: Line,
    cells: Cells,
}

impl Table {
    /// Reads up to the first line that names all needed columns, with any separator.
    pub(super) fn find_header(lines: &mut Lines, layout: Layout, hints: &Hints) -> Result<Self, Cause> {
        let mut splitters = SEPARATORS.map(Splitter::new);
        let mut nearest: Option<(Vec<Field>, u64, String)> = None;
        let mut bytes_above = 0;
        for above in 0..=MAX_TITLE_LINES {
            let Some(line) = lines.next_filled()?.filter(|_| bytes_above <= MAX_TITLE_BYTES) else { break };
            bytes_above += line.text.len();
            if above == 0 && line.text.trim_start().starts_with('<') {
                return Err(Cause::Format("XML or HTML"));
            }
            line.check_length().map_err(|_| line.refusal())?;
            let mut complete = Vec::new();
            for splitter in &mut splitters {
                let cells = splitter.cells(&line.text);
                let mut columns = layout.columns(&cells.iter().map(Heading::new).collect::<Vec<_>>(), hints);
                let found = Fields::of(&columns.found);
                let placed =
                    layout.optional.iter().filter(|&&it| hints.column(it).is_some() && !found.has(it));
                columns.lacking.extend(placed);
                if columns.lacking.is_empty() {
                    complete.push((splitter.separator, cells, columns));
                } else if nearest.as_ref().is_none_or(|(lacking, ..)| columns.lacking.len() < lacking.len()) {
                    nearest = Some((columns.lacking, line.number, quote(&line.text)));
                }
            }
            // Of separators that do equally well, the comma wins.
            if let Some((separator, cells, columns)) =
                complete.into_iter().rev().max_by_key(|it| it.1.ranges.len())
            {
                return Self::below(line, lines, separator, &cells, columns, layout);
            }
        }
        let (lacking, line, text) = nearest.ok_or(Cause::Empty)?;
        let (lacking, remedy) = layout.complaint(&lacking, hints).unwrap_or_default();
        let needed = field::list(layout.needed);
        let reason = format!("no column {lacking} in {text}; the header must name {needed}, or {remedy}");
        Err(Cause::Line { line, reason })
    }

    fn below(
        header: Line,
        lines: &mut Lines,
        separator: u8,
        cells: &Cells,
        columns: Columns,
        layout: Layout,
    ) -> Result<Self, Cause> {
        if let Some(field) = columns.doubled {
            let reason = format!("two columns are named as `{}`; rename or remove one", field.name());
            return Err(Cause::Line { line: header.number, reason });
        }
        let needed = columns.found.iter().filter(|(field, _)| layout.needed.contains(field));
        let least = needed.map(|(_, position)| position + 1).max().unwrap_or(1);
        // Where columns are given by their numbers, the line that has them all may be the first row.
        let is_number = |&(_, position): &(Field, usize)| {
            cells.get(position).trim_start_matches('-').starts_with(char::is_numeric)
        };
        let is_row = columns.by_number && columns.found.iter().any(is_number);
        let grid = Grid { separator, above: 0, width: least..=cells.ranges.len(), columns: columns.found };
        if is_row {
            lines.unread(vec![header]);
            return Ok(Self::new(&grid, String::new()));
        }
        Ok(Self::new(&grid, header.text))
    }

    pub(super) fn on_grid(lines: &mut Lines, grid: &Grid) -> Result<Self, Cause> {
        let mut header = String::new();
        for _ in 0..grid.above {
            header = lines.next_filled()?.unwrap_or_default().text;
        }
        Ok(Self::new(grid, header))
    }

    fn new(grid: &Grid, header: String) -> Self {
        Self {
            splitter: Splitter::new(grid.separator),
            header,
            width: *grid.width.end(),
            least_width: *grid.width.start(),
            columns: grid.columns.clone(),
            ragged: false,
            line: Line::default(),
            cells: Cells::default(),
        }
    }

    pub(super) fn separator(&self) -> u8 {
        self.splitter.separator
    }

    /// Each field with its column's name, or else its number.
    pub(super) fn columns(&self) -> Vec<(Field, String)> {
        let header = Splitter::new(self.separator()).cells(&self.header);
        let column = |position: usize| match header.get(position) {
            "" => format!("column {}", position + 1),
            name => quote(name),
        };
        self.columns.iter().map(|&(field, position)| (field, column(position))).collect()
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
        let is_short = count < width && self.least_width > 1 && !self.ragged;
        if !self.line.ended && (is_short || self.ends_within_a_time(row)) {
            return Err(self.bad("the last line is cut off"));
        } else if count < self.least_width || (count > width && self.cells.filled() > width) {
            let model = if self.header.is_empty() { "a row" } else { "the header" };
            return Err(self.bad(&format!("{count} cells where {model} has {width}")));
        }
        for &(field, position) in &self.columns {
            row.cells[field as usize] = self.cells.ranges.get(position).cloned().unwrap_or_default();
        }
        mem::swap(&mut row.text, &mut self.cells.text);
        mem::swap(&mut row.columns, &mut self.cells.ranges);
        Ok(())
    }

    /// Half a time often passes for a whole one, with no offset or from another year. The row `before` shows how
    /// long a whole one is.
    fn ends_within_a_time(&self, before: &Row) -> bool {
        self.columns.iter().any(|&(field, position)| {
            matches!(field, Field::Time | Field::Date | Field::Utc)
                && position + 1 == self.cells.ranges.len()
                && {
                    let (last, whole) = (shape(self.cells.get(position)), shape(before.get(field)));
                    last.len() < whole.len() && whole.starts_with(&last)
                }
        })
    }

    fn bad(&self, what: &str) -> Fault {
        Fault::Bad(format!("{what}: {}", quote(&self.line.text)))
    }
}

/// A time with 0 for each digit, and without decimals at its end, of which each row may have another number.
fn shape(time: &str) -> String {
    let whole = time.trim_end_matches(|char: char| char.is_ascii_digit()).strip_suffix(['.', ',']);
    whole.unwrap_or(time).replace(|char: char| char.is_ascii_digit(), "0")
}
