//! Finding a report in a table's list by its agent and id.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use roundtable_ontology::Received;
use rustc_hash::FxBuildHasher;

/// Each report's hash and number. With no copy of the id in it, that of a large table still fits the processor's cache.
#[derive(Clone, Debug, Default)]
pub(crate) struct Register(HashTable<(u32, u32)>);

impl Register {
    pub(crate) fn of(reports: &[Received]) -> Self {
        let mut register = Self(HashTable::with_capacity(reports.len()));
        for (number, report) in reports.iter().enumerate() {
            register.enter(report, &reports[..number]);
        }
        register
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.0.reserve(more, |&(hash, _)| widen(hash));
    }

    /// The number of the version of this report among those that were entered.
    pub(crate) fn find(&self, report: &Received, entered: &[Received]) -> Option<usize> {
        let hash = hash(report);
        self.0.find(widen(hash), is_of(hash, report, entered)).map(|&(_, number)| number as usize)
    }

    /// The same. If there is none, the report gets the next number.
    pub(crate) fn enter(&mut self, report: &Received, entered: &[Received]) -> usize {
        let hash = hash(report);
        let entry = self.0.entry(widen(hash), is_of(hash, report, entered), |&(hash, _)| widen(hash));
        entry.or_insert((hash, entered.len() as u32)).get().1 as usize
    }
}

fn is_of(hash: u32, report: &Received, entered: &[Received]) -> impl Fn(&(u32, u32)) -> bool {
    let is_version = |held: &Received| held.data.id == report.data.id && held.agent == report.agent;
    move |&(other, number)| other == hash && entered.get(number as usize).is_some_and(is_version)
}

/// Agents seldom share an id, so theirs is left out.
fn hash(report: &Received) -> u32 {
    FxBuildHasher.hash_one(report.data.id.as_bytes()) as u32
}

/// The table goes by both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
