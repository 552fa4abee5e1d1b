//! Giving a round's reports to the manager, in an order that does not depend on which agent was quicker.

use roundtable::Manager;
use roundtable_ontology::{Received, TableId, Timestamp};
use rustc_hash::FxHashMap;

/// Where a report goes in the order. Reports are large, so they are sorted by these and moved only once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    round: u32,
    generated_at: Timestamp,
    agent: u32,
    /// The id's first bytes, which are quicker to compare.
    id_start: u128,
    id: &'a str,
    position: u32,
}

/// Delivers the reports that are due in each of some rounds. No table's answers bear on another, so it goes table by
/// table.
pub(crate) fn deliver(rounds: Vec<Vec<Received>>, manager: &mut Manager) {
    let order = order(&rounds);
    let mut rounds: Vec<Vec<_>> = rounds.into_iter().map(|all| all.into_iter().map(Some).collect()).collect();
    for (table, places) in order {
        let reports = places.into_iter().filter_map(|[round, at]| rounds[round as usize][at as usize].take());
        match table {
            Some(table) => manager.handle_answers(&table, reports),
            None => reports.for_each(|anomaly| manager.handle_report(anomaly)),
        }
    }
}

/// For each table, and for the anomalies, where the reports lie: by round, time, agent and id, and else as they came.
fn order(rounds: &[Vec<Received>]) -> Vec<(Option<TableId>, Vec<[u32; 2]>)> {
    let runs = rounds.iter().flat_map(|reports| reports.chunk_by(|a, b| a.agent == b.agent));
    let mut agents: Vec<&str> = runs.map(|run| &*run[0].agent).collect();
    agents.sort_unstable();
    agents.dedup();

    let mut tables = FxHashMap::<&Option<TableId>, Vec<Key<'_>>>::default();
    for (reports, round) in rounds.iter().zip(0..) {
        let mut positions = 0..;
        for run in reports.chunk_by(|a, b| a.data.table == b.data.table && a.agent == b.agent) {
            let agent = agents.partition_point(|&other| other < &*run[0].agent) as u32;
            let keys = run.iter().zip(&mut positions).map(|(Received { data, .. }, position)| Key {
                round,
                generated_at: data.generated_at,
                agent,
                id_start: start(&data.id),
                id: &data.id,
                position,
            });
            tables.entry(&run[0].data.table).or_default().extend(keys);
        }
    }
    let sorted = |(table, mut keys): (&Option<TableId>, Vec<Key<'_>>)| {
        keys.sort_unstable();
        (table.clone(), keys.iter().map(|key| [key.round, key.position]).collect())
    };
    tables.into_iter().map(sorted).collect()
}

/// A text's first bytes as a number, which is in the texts' order.
fn start(text: &str) -> u128 {
    let (mut bytes, length) = ([0; 16], text.len().min(16));
    bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
    u128::from_be_bytes(bytes)
}
