//! One pattern over all keys: which stream an event goes to, when each needs waking, and how much they hold.

use std::collections::BTreeSet;

use roundtable_ontology::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::eval::World;
use super::fact::{Change, Key, Lapse, Match, pairs};
use super::history::History;
use super::schedule::{Task, TaskId};
use super::stream::{Stream, Work};
use crate::Options;
use crate::plan::{Selection, Window};

/// Partial matches share their events, but complete ones do not, so they need a cap of their own: those of one
/// time stamp may have this many events for each partial match that is allowed.
const EVENTS_PER_MATCH: usize = 32;

/// When which matcher's key next has something to do.
pub(super) type Timers = BTreeSet<(Timestamp, TaskId, Key)>;

/// What a batch of matches says about the ones before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Standing {
    /// They are new.
    New,
    /// They were reported before, and are final now.
    Final,
    /// They are all the matches that are not final. Any other such match is gone.
    All,
}

/// What happened on one key.
#[derive(Debug)]
pub(super) struct Report {
    pub(super) task: TaskId,
    pub(super) key: Key,
    pub(super) standing: Standing,
    pub(super) matches: Vec<Match>,
    pub(super) timed_out: Vec<Lapse>,
}

/// What all matchers of a stage share during one time stamp.
pub(super) struct Shift<'a> {
    pub(super) world: World<'a>,
    pub(super) options: &'a Options,
    pub(super) timers: &'a mut Timers,
    pub(super) reports: &'a mut Vec<Report>,
    /// Keys whose histories have changed, and must be run again.
    pub(super) stale: &'a mut BTreeSet<(TaskId, Key)>,
    /// Matchers that had to refuse something, and how often.
    pub(super) refusals: &'a mut Vec<(TaskId, u64)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Partition {
    stream: Stream,
    /// Only where events may be revised.
    history: Option<Box<History>>,
    /// The matcher's count of all events when this key last had one.
    last_event: u64,
    timer: Option<Timestamp>,
}

impl Partition {
    fn size(&self) -> usize {
        1 + self.stream.size() + self.history.as_ref().map_or(0, |history| history.size())
    }

    fn is_idle(&self, window: Window) -> bool {
        self.stream.is_idle(window) && self.history.as_ref().is_none_or(|history| history.is_idle(window))
    }

    /// A timer that is too early only wakes the key for nothing, so it is never moved later.
    fn set_timer(&mut self, key: &Key, task: &Task, window: Window, shift: &mut Shift<'_>) {
        let to_come = |time: &Timestamp| *time > shift.world.now;
        let settles = self
            .history
            .as_ref()
            .zip(task.horizon)
            .and_then(|(history, horizon)| history.due(window, horizon));
        let running = self.timer.filter(to_come);
        self.timer = [running, self.stream.due(window), settles].into_iter().flatten().filter(to_come).min();
        if self.timer != running {
            if let Some(running) = running {
                shift.timers.remove(&(running, task.id, key.clone()));
            }
            shift.timers.extend(self.timer.map(|timer| (timer, task.id, key.clone())));
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Matcher {
    #[serde(with = "pairs")]
    partitions: FxHashMap<Key, Partition>,
    /// How many events it has been shown, which tells `strict` whether one came between.
    events: u64,
    /// How many things its partitions store.
    pub(super) load: usize,
    /// The time stamp of its last visit, and how many events the matches of that time stamp have in all.
    reported: Option<(Timestamp, usize)>,
}

impl Matcher {
    /// Takes in a change to an event of a type that it listens to.
    pub(super) fn take(&mut self, change: &Change, task: &Task, shift: &mut Shift<'_>) {
        let Some(fact) = change.new.as_ref().or(change.old.as_ref()) else { return };
        let is_named = task.vars_of_type[fact.event.kind] != 0;
        if !is_named && !change.is_input {
            return;
        }
        if task.horizon.is_some() {
            return self.revise(change, task, shift);
        } else if change.old.is_some() {
            return;
        }
        let key = task.key_of(&fact.event).filter(|key| {
            is_named || (task.selection == Selection::Contiguous && self.partitions.contains_key(key))
        });
        let audience = key.as_ref().map_or(0, |key| task.audience(key, &shift.world));
        let events = self.events + 1;
        if let Some(key) = key.filter(|_| audience != 0) {
            self.visit(&key, task, Standing::New, shift, |partition, work| {
                task.show(&mut partition.stream, fact, audience, work);
                partition.last_event = events;
            });
        }
        self.events = events;
    }

    fn revise(&mut self, change: &Change, task: &Task, shift: &mut Shift<'_>) {
        let mut known_under = None;
        if let Some(old) = &change.old
            && let Some(key) = task.key_of(&old.event).filter(|key| self.partitions.contains_key(key))
        {
            let mut matters = false;
            self.visit(&key, task, Standing::New, shift, |partition, work| {
                let was_there = partition.history.get_or_insert_default().remove(old);
                known_under = was_there.then(|| key.clone());
                matters = was_there && task.matters(old, work);
            });
            shift.stale.extend(matters.then_some((task.id, key)));
        }
        let Some((new, key)) = change.new.as_ref().and_then(|new| Some((new, task.key_of(&new.event)?)))
        else {
            return;
        };
        // What was seen inside a context is kept up to date after it has ended.
        if known_under.as_ref() != Some(&key) && task.audience(&key, &shift.world) == 0 {
            return;
        }
        let mut is_stale = shift.stale.contains(&(task.id, key.clone()));
        self.visit(&key, task, Standing::New, shift, |partition, work| {
            if known_under.is_none() && !work.take_room() {
                return;
            }
            let is_last = partition.history.get_or_insert_default().insert(new);
            if is_last && !is_stale && change.old.is_none() && new.event.time == work.world.now {
                task.show(&mut partition.stream, new, 1, work);
            } else {
                is_stale |= task.matters(new, work);
            }
        });
        shift.stale.extend(is_stale.then_some((task.id, key)));
    }

    /// Runs a key's history again.
    pub(super) fn replay(&mut self, key: &Key, task: &Task, shift: &mut Shift<'_>) {
        self.visit(key, task, Standing::All, shift, |partition, work| {
            work.room += partition.stream.size();
            partition.stream = partition.history.get_or_insert_default().replay(work.world.now, work);
        });
    }

    /// Does what a key's timer was set for.
    pub(super) fn wake(&mut self, key: &Key, task: &Task, shift: &mut Shift<'_>) {
        if let Some(horizon) = task.horizon {
            self.visit(key, task, Standing::Final, shift, |partition, work| {
                partition.history.get_or_insert_default().settle(work.world.now - horizon, work);
            });
        }
        self.visit(key, task, Standing::New, shift, |partition, work| {
            partition.stream.tick(work.world.now, work)
        });
    }

    /// Lets all windows run out, those that count events too.
    pub(super) fn flush(&mut self, task: &Task, shift: &mut Shift<'_>) {
        for key in self.keys(|_| true) {
            self.visit(&key, task, Standing::New, shift, |partition, work| {
                partition.stream.flush(work.world.now, work)
            });
        }
    }

    /// Drops the partial matches of rules whose contexts no longer hold on these keys.
    pub(super) fn review(&mut self, keys: Vec<Key>, task: &Task, shift: &mut Shift<'_>) {
        for key in keys {
            let audience = task.audience(&key, &shift.world);
            self.visit(&key, task, Standing::New, shift, |partition, work| {
                partition.stream.dismiss(!audience);
                if audience == 0 {
                    partition.stream = Stream::default();
                    partition
                        .history
                        .iter_mut()
                        .for_each(|history| history.interrupt(work.world.now + task.lag));
                }
            });
        }
    }

    /// The keys that it holds something for and that `picks`, in order.
    pub(super) fn keys(&self, picks: impl Fn(&Key) -> bool) -> Vec<Key> {
        let mut keys: Vec<Key> = self.partitions.keys().filter(|key| picks(key)).cloned().collect();
        keys.sort_unstable();
        keys
    }

    pub(super) fn has(&self, key: &Key) -> bool {
        self.partitions.contains_key(key)
    }

    /// Works on one key, and then sets its timer, counts its load and hands on its results.
    fn visit(
        &mut self,
        key: &Key,
        task: &Task,
        standing: Standing,
        shift: &mut Shift<'_>,
        act: impl FnOnce(&mut Partition, &mut Work<'_>),
    ) {
        let room = shift.options.max_partial.saturating_sub(self.load);
        let timed_out = (shift.options.report_timeouts && standing == Standing::New).then(Vec::new);
        let world = shift.world;
        let reported = self.reported.filter(|&(at, _)| at == world.now).map_or(0, |(_, events)| events);
        let match_room = shift.options.max_partial.saturating_mul(EVENTS_PER_MATCH).saturating_sub(reported);
        let mut work =
            Work { world, task, key, room, refused: 0, matches: Vec::new(), match_room, timed_out };

        let mut fresh = Partition::default();
        let (known, partition) =
            self.partitions.get_mut(key).map_or((false, &mut fresh), |partition| (true, partition));
        self.load -= if known { partition.size() } else { 0 };
        if task.selection == Selection::Strict && partition.last_event != self.events {
            partition.stream.interrupt();
        }
        act(partition, &mut work);
        self.reported = Some((world.now, reported + (match_room - work.match_room)));

        let window = work.pattern().window;
        // A key with a timer stays until that fires, since it is likely to be needed again.
        let stays = match known {
            true => {
                !partition.is_idle(window) || partition.timer.is_some_and(|timer| timer > shift.world.now)
            }
            false => !partition.is_idle(window) && work.take_room(),
        };
        if stays {
            self.load += partition.size();
            partition.set_timer(key, task, window, shift);
        }
        match (known, stays) {
            (true, false) => drop(self.partitions.remove(key)),
            (false, true) => drop(self.partitions.insert(key.clone(), fresh)),
            _ => {}
        }

        shift.refusals.extend((work.refused > 0).then_some((task.id, work.refused)));
        let (matches, timed_out) = (work.matches, work.timed_out.unwrap_or_default());
        if standing == Standing::All || !matches.is_empty() || !timed_out.is_empty() {
            shift.reports.push(Report { task: task.id, key: key.clone(), standing, matches, timed_out });
        }
    }
}
