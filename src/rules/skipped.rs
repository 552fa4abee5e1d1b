//! The account of lines that were no events, on stderr.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use roundtable_cep::IllTyped;

use crate::warn::warn;

/// So many lines are named. The rest are only counted.
const MAX_NAMED: u64 = 10;
/// Causes quote the input, so there is no end to how many there could be, or how long.
const MAX_CAUSES: usize = 20;
const MAX_CAUSE_CHARS: usize = 200;

#[derive(Default)]
pub(super) struct Skipped {
    count: u64,
    undeclared: u64,
    causes: BTreeMap<String, u64>,
}

impl Skipped {
    pub(super) fn note(&mut self, file: &str, line: u64, fault: &IllTyped) {
        self.count += 1;
        self.undeclared += u64::from(matches!(fault, IllTyped::Undeclared(_)));
        let mut cause: String = fault.to_string().chars().take(MAX_CAUSE_CHARS).collect();
        if self.count <= MAX_NAMED {
            warn(&format!("{file}:{line}: skipped: {cause}"));
        }
        if self.causes.len() >= MAX_CAUSES && !self.causes.contains_key(&cause) {
            cause = "other causes".to_owned();
        }
        *self.causes.entry(cause).or_default() += 1;
    }

    pub(super) fn sum_up(&self, file: &str) {
        if self.count > 0 {
            warn(&format!("{file}: lines skipped: {}", self.count));
        }
        if self.count > MAX_NAMED {
            let mut causes: Vec<_> = self.causes.iter().collect();
            causes.sort_by_key(|&(_, count)| Reverse(count));
            for (cause, count) in causes {
                warn(&format!("{count:>9} × {cause}"));
            }
        }
    }

    /// Whether the file is mostly something other than events for these rules. Rules may well heed only a few of
    /// a stream's types, so the other types count against it only if there is nothing else.
    pub(super) fn outweigh(&self, events: u64) -> bool {
        let unreadable = self.count - self.undeclared;
        unreadable > events + self.undeclared || (events == 0 && self.count > 0)
    }
}
