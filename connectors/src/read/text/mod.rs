//! From a file's bytes to rows of named cells. The format is recognised from the content, never the name.

mod bytes;
mod grid;
mod json;
pub(super) mod lines;
mod split;
mod table;

use std::ops::Range;
use std::sync::Arc;

pub use bytes::settings_text;
pub(super) use bytes::{Bytes, GZIP_MAGIC, Head, Origin, Stream};
pub(super) use grid::{Grid, Headless, has_digits};
pub(super) use json::{MAX_RECORD_BYTES, Scanner, first_value, scalar};
pub(super) use lines::decode;
pub(super) use split::{Cells, Splitter};
pub(super) use table::{MAX_TITLE_BYTES, MAX_TITLE_LINES, SEPARATORS};

use super::error::{Cause, Fault};
use super::field::{Field, Layout};
use super::{Hints, Progress};
use json::Json;
use lines::Lines;
use table::Table;

/// One row of any format, as text by field. Its storage is used again for the next.
#[derive(Default)]
pub(super) struct Row {
    /// The line on which it starts.
    pub(super) line: u64,
    text: String,
    cells: [Range<usize>; Field::COUNT],
    /// All cells, if the file is a table.
    columns: Vec<Range<usize>>,
}

impl Row {
    /// The cell without its padding; empty if the file has no such column.
    pub(super) fn get(&self, field: Field) -> &str {
        cell(&self.text, &self.cells[field as usize])
    }

    /// A table's cell by its place; empty if the row is shorter.
    pub(super) fn column(&self, position: usize) -> &str {
        self.columns.get(position).map_or("", |range| cell(&self.text, range))
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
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

/// A file and the way to its cells, so that its rows can be read more than once.
pub(super) struct Sheet {
    pub(super) origin: Origin,
    pub(super) shape: Shape,
    pub(super) hints: Arc<Hints>,
}

pub(super) enum Shape {
    /// A table with a header, or JSON.
    Named(Layout),
    Fixed(Grid),
}

/// The rows of one file.
pub(super) struct Rows(Format);

enum Format {
    Table(Lines, Box<Table>),
    Json(Box<Json>),
}

impl Rows {
    pub(super) fn open(Sheet { origin, shape, hints }: &Sheet, progress: Progress) -> Result<Self, Cause> {
        if let Shape::Named(layout) = shape
            && let Some(json) = Json::open(origin, *layout, hints, progress.clone())?
        {
            return Ok(Self(Format::Json(Box::new(json))));
        }
        let mut lines = Lines::new(origin.open(progress)?);
        let table = match shape {
            Shape::Named(layout) => Table::find_header(&mut lines, *layout, hints)?,
            Shape::Fixed(grid) => Table::on_grid(&mut lines, grid)?,
        };
        Ok(Self(Format::Table(lines, Box::new(table))))
    }

    /// For a table in which short rows are usual, so that a short last one is no sign of a cut.
    pub(super) fn with_ragged_end(mut self) -> Self {
        if let Format::Table(_, table) = &mut self.0 {
            table.ragged = true;
        }
        self
    }

    pub(super) fn next(&mut self, row: &mut Row) -> Next {
        match &mut self.0 {
            Format::Table(lines, table) => table.next(lines, row),
            Format::Json(json) => json.next(row),
        }
    }

    /// Where each field was found, as in ``time: `Zeit` ``. Each is safe to print.
    pub(super) fn columns(&self) -> Vec<String> {
        let columns = match &self.0 {
            Format::Table(_, table) => table.columns(),
            Format::Json(json) => json.columns(),
        };
        columns.iter().map(|(field, column)| format!("{}: {column}", field.name())).collect()
    }

    /// What parts the cells, if the file is a table.
    pub(super) fn separator(&self) -> Option<u8> {
        match &self.0 {
            Format::Table(_, table) => Some(table.separator()),
            Format::Json(_) => None,
        }
    }
}
