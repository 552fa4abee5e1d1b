//! Which tables hold some version of a report. A new version may lie anywhere, and to ask every table would make a
//! round's work grow with the square of their number.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use roundtable_ontology::{Received, TableId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::table::Table;

/// To ask so many tables about each anomaly costs less than to index each answer.
const FEW_TABLES: usize = 32;

type Tables = BTreeMap<TableId, Table>;

/// There is no index while the tables are few.
#[derive(Debug, Default)]
pub(super) struct Holders(Option<Index>);

/// Tables by the [families](family) of their reports. Nothing is struck off one by one, so it may name too many.
#[derive(Debug, Default)]
struct Index {
    /// The tables' numbers, in order.
    families: FxHashMap<u64, SmallVec<[u32; 4]>>,
    tables: Vec<TableId>,
    numbers: FxHashMap<TableId, u32>,
}

impl Index {
    fn number(&mut self, table: &TableId) -> u32 {
        *self.numbers.entry(table.clone()).or_insert_with(|| {
            self.tables.push(table.clone());
            self.tables.len() as u32 - 1
        })
    }

    fn candidates(&self, report: &Received) -> BTreeSet<&TableId> {
        let numbers = self.families.get(&family(report)).into_iter().flatten();
        numbers.map(|&number| &self.tables[number as usize]).collect()
    }
}

impl Holders {
    pub(super) fn note(&mut self, report: &Received, holder: &TableId) {
        self.noting(holder)(report);
    }

    /// The same for one report after another.
    pub(super) fn noting(&mut self, holder: &TableId) -> impl FnMut(&Received) + use<'_> {
        let mut index = self.0.as_mut().map(|index| (index.number(holder), index));
        move |report| {
            let Some((table, index)) = &mut index else { return };
            let holders = index.families.entry(family(report)).or_default();
            if let Err(at) = holders.binary_search(table) {
                holders.insert(at, *table);
            }
        }
    }

    /// Notes that `holder` has the reports of `table`.
    pub(super) fn note_all(&mut self, table: &Table, holder: &TableId) {
        table.reports().iter().for_each(self.noting(holder));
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
        let load = || tables.values().map(Table::load).sum::<usize>();
        self.0.take_if(|index| index.tables.len() > 2 * tables.len() || index.families.len() > 2 * load());
    }
}

/// Ids that are alike up to their last slash, as those of one sensor's reports do, share an entry.
fn family(report: &Received) -> u64 {
    let id = report.data.id.as_bytes();
    let stem = id.iter().rposition(|&byte| byte == b'/').map_or(id, |slash| &id[..slash]);
    FxBuildHasher.hash_one((report.agent.as_bytes(), stem))
}
