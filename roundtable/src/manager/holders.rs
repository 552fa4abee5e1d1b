//! Which tables hold some version of a report. A new version may lie anywhere, and to ask every table would make a
//! round's work grow with the square of their number.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use roundtable_ontology::{Received, TableId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::table::Table;

/// To ask so many tables about each anomaly costs less than to index each answer.
const FEW_TABLES: usize = 32;

type Tables = BTreeMap<TableId, Table>;

/// An index by the hash of a report's agent and id, unless the tables are few. Nothing is struck off one by one, so
/// it may name too many.
#[derive(Debug, Default)]
pub(super) struct Holders(Option<FxHashMap<u64, SmallVec<[TableId; 1]>>>);

impl Holders {
    pub(super) fn note(&mut self, report: &Received, holder: &TableId) {
        if let Some(holders) = self.0.as_mut().map(|index| index.entry(key(report)).or_default())
            && !holders.contains(holder)
        {
            holders.push(holder.clone());
        }
    }

    /// Notes that `holder` has the reports of `table`.
    pub(super) fn note_all(&mut self, table: &Table, holder: &TableId) {
        table.reports().iter().for_each(|report| self.note(report, holder));
    }

    /// The tables that hold some version of a report.
    pub(super) fn of(&mut self, report: &Received, tables: &Tables) -> Vec<TableId> {
        if self.0.is_none() && tables.len() > FEW_TABLES {
            self.0 = Some(FxHashMap::default());
            tables.iter().for_each(|(id, table)| self.note_all(table, id));
        }
        let holding = |table: &Table| table.holds(report).then(|| table.id.clone());
        match &self.0 {
            None => tables.values().filter_map(holding).collect(),
            Some(index) => index
                .get(&key(report))
                .into_iter()
                .flatten()
                .filter_map(|id| holding(tables.get(id)?))
                .collect(),
        }
    }

    /// Drops the index once half of it is out of date. It is built anew when it is needed.
    pub(super) fn tidy(&mut self, tables: &Tables) {
        self.0.take_if(|index| index.len() > 2 * tables.values().map(Table::load).sum::<usize>());
    }
}

fn key(report: &Received) -> u64 {
    FxBuildHasher.hash_one((&report.agent, &report.data.id))
}
