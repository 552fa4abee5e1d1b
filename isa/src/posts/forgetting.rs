//! Deleted posts stop counting.
//!
//! A slot that is still open is simply reported again. A closed one is judged anew against what was usual then,
//! and the tables that are asking get a report that replaces the old.

use std::collections::{BTreeMap, BTreeSet};

use roundtable_ontology::{Deleted, Deletion, Timestamp};
use serde::{Deserialize, Serialize};

use super::counted::Share;
use super::tally::{Tally, Usual, relabel};
use super::{Posts, TICK};
use crate::desk::{Desk, OLD_NEWS, SiteId};
use crate::saving::Reader;

/// The tallies of the slots that have closed lately.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Closed {
    /// By the slot's end and the place, each with the slot's start.
    tallies: BTreeMap<(Timestamp, SiteId), (Timestamp, Tally, Usual)>,
    /// Those that have lost a post, and when they are reported again.
    changed: BTreeSet<(Timestamp, SiteId)>,
    pub(super) due: Option<Timestamp>,
    /// When any last was. A report replaces only an earlier one.
    revised: Option<Timestamp>,
}

impl Closed {
    pub(super) fn keep(
        &mut self,
        site: SiteId,
        (start, end): (Timestamp, Timestamp),
        tally: Tally,
        usual: Usual,
    ) {
        self.tallies.insert((end, site), (start, tally, usual));
    }
}

impl Posts {
    pub(super) fn delete(&mut self, deletion: &Deletion) {
        if deletion.of == Deleted::Post {
            self.voices.bar(&deletion.id, deletion.time);
        }
        let soon = deletion.time.max(self.slots.worked).max(self.closed.revised.unwrap_or(Timestamp::MIN));
        let soon = soon.floor(TICK) + TICK;
        for (post, Share { site, slot_end, topics, claims }) in self.counted.take(deletion) {
            // Whoever deletes a post to mend a word is still a witness.
            self.voices.release(&claims);
            if !topics.is_empty() {
                self.remarks.take_back(post);
            }
            if let Some((_, tally, _)) = self.closed.tallies.get_mut(&(slot_end, site)) {
                tally.take_back(&topics);
                self.closed.changed.insert((slot_end, site));
                self.closed.due.get_or_insert(soon);
            } else if let Some(tally) =
                self.tallies.get_mut(&site).filter(|_| self.slots.end == Some(slot_end))
            {
                tally.take_back(&topics);
                if !topics.is_empty() {
                    self.urgent.insert(site);
                    self.tick.get_or_insert(soon);
                }
            }
        }
    }

    /// Reports again on the closed slots that have lost a post.
    pub(super) fn revise(&mut self, now: Timestamp, desk: &mut Desk) {
        (self.closed.due, self.closed.revised) = (None, Some(now));
        for (end, site) in std::mem::take(&mut self.closed.changed) {
            if let Some((start, tally, usual)) = self.closed.tallies.get(&(end, site)) {
                let tally = tally.without_fewer_than(desk.min_count());
                desk.revise(site, self.judge(site, Some(&tally), (*start, end), usual), now);
            }
        }
    }

    /// Frees what is too old to matter to any table.
    pub(super) fn forget_old(&mut self, now: Timestamp) {
        self.closed.tallies = self.closed.tallies.split_off(&(now - OLD_NEWS, 0));
        self.counted.forget(now - OLD_NEWS);
    }

    /// Brings what was restored into today's label tree, and into the open slot, which used to end at `open_end`.
    pub(super) fn resume_counted(&mut self, open_end: Option<Timestamp>, reader: &Reader<'_>) {
        for share in self.counted.shares_mut() {
            share.topics.retain_mut(|topic| relabel(topic, reader));
            share.slot_end =
                self.slots.end.filter(|_| open_end == Some(share.slot_end)).unwrap_or(share.slot_end);
        }
        for (_, tally, usual) in self.closed.tallies.values_mut() {
            tally.relabel(reader);
            usual.topics.retain_mut(|background| relabel(&mut background.topic, reader));
        }
    }
}
