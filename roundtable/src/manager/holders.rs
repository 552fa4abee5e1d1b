//! Which tables hold some version of a report. A new version may lie anywhere, and to ask every table would make a
//! round's work grow with the square of their number.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use roundtable_ontology::{Received, TableId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::table::Table;

/// To ask so many tables about each anomaly costs less than to index each answer.
const FEW_TABLES: usize = 32;

type Tables = BTreeMap<TableId, Table>;

/// There is no index while the tables are few.
#[derive(Debug, Default)]
pub(super) struct Holders(Option<Index>);

/// Nothing is struck off one by one, so it may name too many.
#[derive(Debug, Default)]
struct Index {
    /// By the hash of a report's agent and id, the last note about it.
    last: FxHashMap<u64, u32>,
    /// Each with a table's number, and with the note before it about the same report, or else itself.
    notes: Vec<(u32, u32)>,
    tables: Vec<TableId>,
    numbers: FxHashMap<TableId, u32>,
}

impl Index {
    fn note(&mut self, report: &Received, holder: &TableId) {
        let table = self.numbers.get(holder).copied().unwrap_or_else(|| {
            self.tables.push(holder.clone());
            *self.numbers.entry(holder.clone()).or_insert(self.tables.len() as u32 - 1)
        });
        let own = self.notes.len() as u32;
        self.notes.push((table, self.last.insert(key(report), own).unwrap_or(own)));
    }

    fn candidates(&self, report: &Received) -> BTreeSet<&TableId> {
        let before = |&note: &u32| Some(self.notes[note as usize].1).filter(|&before| before != note);
        let notes = std::iter::successors(self.last.get(&key(report)).copied(), before);
        notes.map(|note| &self.tables[self.notes[note as usize].0 as usize]).collect()
    }
}

impl Holders {
    pub(super) fn note(&mut self, report: &Received, holder: &TableId) {
        if let Some(index) = &mut self.0 {
            index.note(report, holder);
        }
    }

    /// Notes that `holder` has the reports of `table`.
    pub(super) fn note_all(&mut self, table: &Table, holder: &TableId) {
        table.reports().iter().for_each(|report| self.note(report, holder));
    }

    /// The tables that hold some version of a report.
    pub(super) fn of(&mut self, report: &Received, tables: &Tables) -> Vec<TableId> {
        if self.0.is_none() && tables.len() > FEW_TABLES {
            self.0 = Some(Index::default());
            tables.iter().for_each(|(id, table)| self.note_all(table, id));
        }
        let holding = |table: &Table| table.holds(report).then(|| table.id.clone());
        match &self.0 {
            None => tables.values().filter_map(holding).collect(),
            Some(index) => {
                index.candidates(report).into_iter().filter_map(|id| holding(tables.get(id)?)).collect()
            }
        }
    }

    /// Drops the index once half of it is out of date. It is built anew when it is needed.
    pub(super) fn tidy(&mut self, tables: &Tables) {
        self.0.take_if(|index| index.notes.len() > 2 * tables.values().map(Table::load).sum::<usize>());
    }
}

fn key(report: &Received) -> u64 {
    FxBuildHasher.hash_one((&report.agent, &report.data.id))
}
