//! Which tables hold some version of a report. A new version may lie anywhere, and to ask every table would make a
//! round's work grow with the square of their number.

use std::hash::BuildHasher;

use roundtable_ontology::{Received, TableId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::table::Table;

/// It is built anew when it lists twice as many reports as the tables hold, and at least this many.
const TIDY_FROM: usize = 4096;

/// By the hash of a report's agent and id. Nothing is struck off one by one, so it may name too many.
#[derive(Debug, Default)]
pub(super) struct Holders(FxHashMap<u64, SmallVec<[TableId; 1]>>);

impl Holders {
    pub(super) fn of_all<'a>(tables: impl Iterator<Item = &'a Table>) -> Self {
        let mut holders = Self::default();
        tables.for_each(|table| holders.note_all(table, &table.id));
        holders
    }

    pub(super) fn note(&mut self, report: &Received, holder: &TableId) {
        let holders = self.0.entry(key(report)).or_default();
        if !holders.contains(holder) {
            holders.push(holder.clone());
        }
    }

    /// Notes that `holder` has the reports of `table`.
    pub(super) fn note_all(&mut self, table: &Table, holder: &TableId) {
        table.reports().iter().for_each(|report| self.note(report, holder));
    }

    pub(super) fn candidates(&self, report: &Received) -> &[TableId] {
        self.0.get(&key(report)).map_or(&[], SmallVec::as_slice)
    }

    pub(super) fn tidy<'a>(&mut self, tables: impl Iterator<Item = &'a Table> + Clone) {
        if self.0.len() > TIDY_FROM.max(2 * tables.clone().map(Table::load).sum::<usize>()) {
            self.0.clear();
            tables.for_each(|table| self.note_all(table, &table.id));
        }
    }
}

fn key(report: &Received) -> u64 {
    FxBuildHasher.hash_one((&report.agent, &report.data.id))
}
