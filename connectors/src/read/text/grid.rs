//! Tables whose columns are known by their places, and not found by their names.

use std::ops::RangeInclusive;

use super::Head;
use super::split::{Cells, Splitter};
use super::table::{MAX_TITLE_LINES, SEPARATORS};
use crate::read::field::Field;

/// Enough rows that no other table looks the same by chance.
const SAMPLE_ROWS: usize = 8;

/// Where a table's cells are.
#[derive(Clone)]
pub(in crate::read) struct Grid {
    pub(in crate::read) separator: u8,
    /// How many lines above the first row are not blank.
    pub(in crate::read) above: usize,
    /// How many cells a row has.
    pub(in crate::read) width: RangeInclusive<usize>,
    pub(in crate::read) columns: Vec<(Field, usize)>,
}

/// The start of a table of numbers that has no header, though perhaps a title.
pub(in crate::read) struct Headless {
    separator: u8,
    above: usize,
    rows: Vec<Cells>,
}

impl Headless {
    pub(in crate::read) fn of(head: &Head) -> Option<Self> {
        let lines = head.text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let lines: Vec<_> = lines.take(MAX_TITLE_LINES + SAMPLE_ROWS).collect();
        let is_row =
            |line: &&str| line.trim_start_matches([' ', '"']).starts_with(|it: char| it.is_ascii_digit());
        let (titles, rows) = lines.split_at(lines.iter().position(is_row)?);
        let first = rows.first()?;
        let separator =
            SEPARATORS.into_iter().max_by_key(|&it| Splitter::new(it).cells(first).ranges.len())?;
        let mut splitter = Splitter::new(separator);
        let rows: Vec<_> = rows.iter().take(SAMPLE_ROWS).map(|row| splitter.cells(row)).collect();
        let is_header =
            |title: &&str| splitter.cells(title).filled() >= rows.first().map_or(0, Cells::filled);
        (!titles.iter().any(is_header)).then_some(Self { separator, above: titles.len(), rows })
    }

    /// Whether most rows are like this, not counting empty cells at their ends.
    pub(in crate::read) fn rows_are(&self, like: fn(&[&str]) -> bool) -> bool {
        let fits = |row: &&Cells| like(&row.iter().take(row.filled()).collect::<Vec<_>>());
        self.rows.iter().filter(fits).count() * 2 >= self.rows.len()
    }

    pub(in crate::read) fn grid(&self, width: RangeInclusive<usize>, columns: &[(Field, usize)]) -> Grid {
        Grid { separator: self.separator, above: self.above, width, columns: columns.to_vec() }
    }
}

/// Whether `cell` is a whole number with so many digits. It may have been saved as a float.
pub(in crate::read) fn has_digits(cell: &str, count: RangeInclusive<usize>) -> bool {
    let cell = cell.strip_suffix(".0").unwrap_or(cell);
    count.contains(&cell.len()) && cell.bytes().all(|byte| byte.is_ascii_digit())
}
