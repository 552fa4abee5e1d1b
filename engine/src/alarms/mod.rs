//! Alarms: one for each event, from incidents, situations and the faults of sources.
//!
//! A [`Case`] holds an alarm as it was last published, and all that it rests on. News only marks cases as stale.
//! Once a round's news is in, each stale case is rated afresh and gets at most one revision. So a flood and its
//! jams that are announced together are one alarm from the start.

mod case;
mod faults;
mod grouping;
mod handling;
mod known;
mod notices;
mod policy;
mod rating;
mod resuming;
mod revising;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{LabelTree, Metres, Name, Record, Span, TableId, Timestamp};
use serde::{Deserialize, Serialize};

use self::case::Case;
use self::notices::Board;
pub use self::policy::{AlarmPolicy, LabelPolicy, Sites, SituationPolicy};

/// How long an alarm that is over is remembered: longer than a dashboard is likely to show it as open.
const REMEMBERED: Span = Span::days(1);
/// Boxes that are this close touch: less than one cell of any source lies between them.
const TOUCH: Metres = Metres(100.0);

/// What the operator has laid down. It is not part of the state, so it may change between any two calls.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) policy: &'a AlarmPolicy,
    pub(crate) labels: &'a LabelTree,
}

impl Terms<'_> {
    /// Whether `label` is `general` or a kind of it. A name that is not in the tree is only itself.
    fn is(self, label: &str, general: &str) -> bool {
        self.lineage(label).any(|ancestor| ancestor == general)
    }

    /// Whether one label is the other or a kind of it.
    fn akin(self, a: &str, b: &str) -> bool {
        self.is(a, b) || self.is(b, a)
    }

    /// The name itself, then its ancestors.
    fn lineage<'n>(self, label: &'n str) -> impl Iterator<Item = &'n str>
    where
        Self: 'n,
    {
        let labels: &'n LabelTree = self.labels;
        let known = labels.ids().find(|&id| labels.name(id) == label);
        let ancestors = known.into_iter().flat_map(|id| labels.lineage(id).skip(1));
        std::iter::once(label).chain(ancestors.map(|id| labels.name(id).as_str()))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Alarms {
    cases: BTreeMap<Name, Case>,
    /// The case of each incident.
    owners: BTreeMap<TableId, Name>,
    /// The cases that are to be rated again.
    stale: BTreeSet<Name>,
    board: Board,
    #[serde(skip)]
    records: VecDeque<Record>,
}

impl Alarms {
    /// Takes in the changes to incidents and situations of one round or action, and does what is due by `now`.
    pub(crate) fn conclude(&mut self, changes: &[Record], now: Timestamp, terms: Terms<'_>) {
        if self.board.advance(now) {
            self.mark_all_stale();
        }
        self.group(changes, now, terms);
        self.revise_stale(now, terms);
        let due = self.cases.values_mut().filter_map(|case| case.do_what_is_due(now, terms.policy));
        self.records.extend(due.map(Record::Alarm));
        self.forget(now);
    }

    /// Rates every alarm again. Under the same policy, nothing comes of it.
    pub(crate) fn review(&mut self, now: Timestamp, terms: Terms<'_>) {
        self.mark_all_stale();
        self.revise_stale(now, terms);
    }

    pub(crate) fn next_deadline(&self, terms: Terms<'_>) -> Option<Timestamp> {
        let cases = self.cases.values().filter_map(|case| case.next_deadline(terms.policy));
        cases.chain(self.board.next_deadline()).min()
    }

    pub(crate) fn poll(&mut self) -> Option<Record> {
        self.records.pop_front()
    }

    fn mark_all_stale(&mut self) {
        self.stale.extend(self.cases.keys().cloned());
    }

    fn revise_stale(&mut self, now: Timestamp, terms: Terms<'_>) {
        for id in std::mem::take(&mut self.stale) {
            let event = self.cases.get_mut(&id).and_then(|case| case.revise(&self.board, now, terms));
            self.records.extend(event.map(Record::Alarm));
        }
    }

    fn forget(&mut self, now: Timestamp) {
        let before = self.cases.len();
        self.cases.retain(|_, case| {
            let alarm = &case.alarm;
            case.is_raised()
                && (alarm.status.is_open() || case.goes_on() || now < alarm.updated_at + REMEMBERED)
        });
        if self.cases.len() < before {
            self.owners.retain(|_, id| self.cases.contains_key(id));
        }
    }
}

/// An id that tells the day, and is the same for the same time and `what`.
fn dated_id(prefix: &str, time: Timestamp, what: &str) -> Name {
    // FNV-1a, since the standard library's hash may change between releases.
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3);
    let hash = what.bytes().chain(time.millis().to_le_bytes()).fold(0xcbf2_9ce4_8422_2325, step);
    let day: String = time.to_string().chars().filter(char::is_ascii_digit).take(8).collect();
    format!("{prefix}-{day}-{:010x}", hash >> 24).into()
}
