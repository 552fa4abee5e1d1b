//! Reports that come twice: an agent answers every standing query anew when it reconnects, and a client that has
//! missed an acknowledgement posts again.

use std::collections::VecDeque;

use roundtable_ontology::Received;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Manager;
use crate::digest;

/// Retries come within minutes. This many anomalies are some hours of a large city on a bad day, in a megabyte.
const MAX_SEEN: usize = 100_000;

/// The digests of the latest anomalies, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "VecDeque<u64>", into = "VecDeque<u64>")]
pub(super) struct Seen {
    order: VecDeque<u64>,
    all: FxHashSet<u64>,
}

impl Seen {
    pub(super) fn note(&mut self, anomaly: &Received) {
        let key = key(anomaly);
        self.order.push_back(key);
        self.all.insert(key);
        if self.order.len() > MAX_SEEN
            && let Some(oldest) = self.order.pop_front()
        {
            self.all.remove(&oldest);
        }
    }
}

impl From<VecDeque<u64>> for Seen {
    fn from(order: VecDeque<u64>) -> Self {
        Self { all: order.iter().copied().collect(), order }
    }
}

impl From<Seen> for VecDeque<u64> {
    fn from(seen: Seen) -> Self {
        seen.order
    }
}

impl Manager {
    /// Whether a report would change nothing: an anomaly that has come lately, even if its table has closed since,
    /// or an answer that its table has had.
    pub fn is_repeat(&self, report: &Received) -> bool {
        match &report.data.table {
            None => self.seen.all.contains(&key(report)),
            Some(id) => self.tables.get(id).is_some_and(|table| table.can_do_without(report)),
        }
    }
}

fn key(Received { agent, data, .. }: &Received) -> u64 {
    digest([agent.as_bytes(), data.id.as_bytes(), &data.generated_at.millis().to_le_bytes()])
}
