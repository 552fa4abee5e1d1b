//! From a file's bytes to rows of named cells. The format is recognised from the content, never the name.

mod bytes;
mod json;
pub(super) mod lines;
mod split;
mod table;

use std::ops::Range;

pub(super) use bytes::{Bytes, GZIP_MAGIC, Head, Origin, Stream, open as open_bytes};
pub(super) use json::scalar;
pub(super) use lines::decode;

use super::Progress;
use super::error::{Cause, Fault};
use super::field::{Field, Layout};
use json::JsonLines;
use lines::Lines;
use table::Table;

/// One row of any format, as text by field. Its storage is used again for the next.
#[derive(Default)]
pub(super) struct Row {
    /// The line on which it starts.
    pub(super) line: u64,
    text: String,
    cells: [Range<usize>; Field::COUNT],
}

impl Row {
    /// The cell without its padding; empty if the file has no such column.
    pub(super) fn get(&self, field: Field) -> &str {
        cell(&self.text, &self.cells[field as usize])
    }
}

/// A range of `text` without its padding. Few cells have any, and two bytes show that faster than `trim`.
#[inline]
fn cell<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    let cell = text.get(range.clone()).unwrap_or_default();
    let bare = |end: Option<&u8>| end.is_none_or(u8::is_ascii_graphic);
    if bare(cell.as_bytes().first()) && bare(cell.as_bytes().last()) { cell } else { cell.trim() }
}

/// The outcome of reading one more row: `None` at the end, else whether the row can be used.
pub(super) type Next = Result<Option<Result<(), Fault>>, Cause>;

/// The rows of one file.
pub(super) struct Rows {
    lines: Lines,
    format: Format,
}

enum Format {
    Table(Box<Table>),
    JsonLines(JsonLines),
}

impl Rows {
    pub(super) fn open(origin: &Origin, layout: Layout, progress: Progress) -> Result<Self, Cause> {
        let mut lines = Lines::new(origin.open(progress)?);
        let format = if is_json_lines(&mut lines)? {
            Format::JsonLines(JsonLines::new(layout))
        } else {
            Format::Table(Box::new(Table::find_header(&mut lines, layout)?))
        };
        Ok(Self { lines, format })
    }

    pub(super) fn next(&mut self, row: &mut Row) -> Next {
        match &mut self.format {
            Format::Table(table) => table.next(&mut self.lines, row),
            Format::JsonLines(json) => json.next(&mut self.lines, row),
        }
    }

    /// What parts the cells, if the file is a table.
    pub(super) fn separator(&self) -> Option<u8> {
        match &self.format {
            Format::Table(table) => Some(table.separator()),
            Format::JsonLines(_) => None,
        }
    }
}

/// Looks at two lines and hands them back, since the first may be a comment or the rest of a record.
fn is_json_lines(lines: &mut Lines) -> Result<bool, Cause> {
    let first = lines.next_filled()?.ok_or(Cause::Empty)?;
    match first.text.trim().as_bytes() {
        [b'{'] => return Err(Cause::Format("JSON spread over several lines")),
        [b'['] | [b'[', b'{', ..] => return Err(Cause::Format("a JSON array")),
        [b'<', ..] => return Err(Cause::Format("XML or HTML")),
        _ => {}
    }
    let start: Vec<_> = [first].into_iter().chain(lines.next_filled()?).collect();
    let is_object =
        |text: &str| text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    let found = start.iter().any(|line| is_object(line.text.trim_start()));
    lines.unread(start);
    Ok(found)
}
