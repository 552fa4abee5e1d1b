//! An external merge sort: sorted runs on disk, merged as they are read back.

use std::mem;

use roundtable_ontology::Observation;

use super::merge::Merge;
use super::spill::Run;
use super::{Stream, sort_in_memory, weight};
use crate::read::ReadError;

/// Some 150,000 rows are sorted in memory at a time. Less than that never touches the disk.
const RUN_BYTES: usize = 16 << 20;
/// So many runs are merged into a longer one, so that open files grow with the logarithm of the input.
const FAN_IN: usize = 32;

#[derive(Default)]
pub(super) struct Sorter {
    unsorted: Vec<Observation>,
    unsorted_bytes: usize,
    /// The runs, by how many merges they have been through.
    tiers: Vec<Vec<Run>>,
}

impl Sorter {
    pub(super) fn push(&mut self, observation: Observation) -> Result<(), ReadError> {
        self.unsorted_bytes += weight(&observation);
        self.unsorted.push(observation);
        if self.unsorted_bytes < RUN_BYTES {
            return Ok(());
        }
        let mut run = Run::write(self.take_sorted())?;
        for tier in &mut self.tiers {
            tier.push(run);
            if tier.len() < FAN_IN {
                return Ok(());
            }
            run = Run::write(merge(tier.drain(..))?)?;
        }
        self.tiers.push(vec![run]);
        Ok(())
    }

    /// All that was pushed, in order.
    pub(super) fn finish(mut self) -> Result<Merge, ReadError> {
        let rest = self.take_sorted();
        let mut all = merge(self.tiers.into_iter().flatten())?;
        all.add(rest)?;
        Ok(all)
    }

    fn take_sorted(&mut self) -> std::vec::IntoIter<Observation> {
        self.unsorted_bytes = 0;
        sort_in_memory(&mut self.unsorted);
        mem::take(&mut self.unsorted).into_iter()
    }
}

fn merge(runs: impl Iterator<Item = impl Stream + 'static>) -> Result<Merge, ReadError> {
    let mut merge = Merge::default();
    for run in runs {
        merge.add(run)?;
    }
    Ok(merge)
}
