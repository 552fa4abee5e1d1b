//! One task over all keys: which partition an event goes to, and how much they hold.

use std::collections::BTreeSet;
use std::sync::Arc;

use roundtable_ontology::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::attempt::Spares;
use super::eval::World;
use super::fact::{Change, Fact, pairs};
use super::findings::{Findings, Standing};
use super::key::Key;
use super::partition::{Partition, Waking};
use super::planner::{Listeners, Task, TaskId};
use super::timers::Timers;
use super::work::{Fit, Sieve, Work};
use crate::Options;
use crate::plan::Selection;

/// Partial matches share their events, but complete ones do not, so they need a cap of their own: those of one
/// time stamp may have this many events for each partial match that is allowed.
const EVENTS_PER_MATCH: usize = 32;

/// Below one part in so many of its cap, a matcher has room for the keys that linger.
const SPARE: usize = 16;

/// What all matchers of a stage share during one time stamp.
pub(super) struct Shift<'a> {
    pub(super) world: World<'a>,
    pub(super) options: &'a Options,
    pub(super) timers: &'a mut Timers,
    pub(super) sieve: &'a mut Sieve,
    pub(super) findings: &'a mut Findings,
    /// Keys whose histories have changed, and must be run again.
    pub(super) stale: &'a mut BTreeSet<(TaskId, Key)>,
    /// Matchers that had to refuse something, and how often.
    pub(super) refusals: &'a mut Vec<(TaskId, u64)>,
}

impl Shift<'_> {
    /// Tells some tasks of a change to an event.
    #[inline]
    pub(super) fn tell(
        &mut self,
        listeners: &Listeners,
        change: &Change,
        tasks: &[Task],
        matchers: &mut [Matcher],
    ) {
        let Some(fact) = change.fact() else { return };
        if change.old.is_none() && !self.world.may_admit(&listeners.gate) {
            return;
        }
        let key = listeners.key_slots.as_ref().and_then(|slots| Key::of(&fact.event, slots));
        let key = key.as_ref().filter(|key| self.world.admits(&listeners.gate, key, &listeners.per));
        if key.is_none() && !listeners.overhears {
            return;
        }
        for task in listeners.tasks.iter().map(|&task| &tasks[task]) {
            if task.steps_of_type[fact.event.kind] == 0 && !change.is_input {
                continue;
            } else if task.horizon.is_some() {
                matchers[task.id].revise(change, task, self);
            } else if change.old.is_none() {
                matchers[task.id].take(fact, key, task, self);
            }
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
    load: usize,
    /// The time stamp of its last match, and how many events the matches of that time stamp have in all.
    reported: Option<(Timestamp, usize)>,
    /// How many events they have set aside. That has a cap of its own, beyond which they are matched at once.
    #[serde(default)]
    set_aside: usize,
    #[serde(skip)]
    spares: Spares,
}

impl Matcher {
    /// Takes in an event that is final. It comes with its key if it has one, and a rule is running for that.
    fn take(&mut self, fact: &Arc<Fact>, key: Option<&Key>, task: &Task, shift: &mut Shift<'_>) {
        match key {
            Some(key) if task.steps_of_type[fact.event.kind] != 0 => {
                let fit = shift.sieve.fit(fact, task, &shift.world);
                if fit.steps != 0 || !task.skips {
                    self.take_named(fact, &fit, key, task, shift);
                }
            }
            Some(key) if task.selection == Selection::Contiguous && self.has(key) => {
                self.visit(key, task, Standing::New, shift, |partition, work| {
                    partition.stream.show(fact, 0, work)
                });
            }
            _ => {}
        }
        self.events += 1;
    }

    #[inline]
    fn take_named(&mut self, fact: &Arc<Fact>, fit: &Fit, key: &Key, task: &Task, shift: &mut Shift<'_>) {
        let (audience, events) = (task.admitted(key, &shift.world), self.events + 1);
        // A time-out is a partial match, so none can be spared while those are reported.
        let Some(window) = task.patience().filter(|_| !shift.options.report_timeouts) else {
            return self.visit(key, task, Standing::New, shift, |partition, work| {
                partition.backlog.lose_track();
                partition.feed(fact, fit, audience, work);
                partition.last_event = events;
            });
        };
        let has_room = self.set_aside < shift.options.max_partial;
        let defers =
            |partition: &mut Partition| partition.defers(fact, fit.steps, audience, window, task, has_room);
        // A key that is known has its timer, so setting an event aside needs no visit.
        let is_new = match self.partitions.get_mut(key) {
            Some(partition) => {
                let (before, is_deferred) = (partition.backlog.len(), defers(partition));
                self.set_aside = self.set_aside + partition.backlog.len() - before;
                if is_deferred {
                    return;
                }
                false
            }
            None if fit.steps & (task.initial | task.negated) == 0 => return,
            None => true,
        };
        self.visit(key, task, Standing::New, shift, |partition, work| {
            if !(is_new && defers(partition)) {
                partition.feed(fact, fit, audience, work);
            }
        });
    }

    #[inline(never)]
    fn revise(&mut self, change: &Change, task: &Task, shift: &mut Shift<'_>) {
        let mut known_under = None;
        if let Some(old) = &change.old
            && let Some(key) = task.key_of(&old.event).filter(|key| self.has(key))
        {
            let mut is_stale = false;
            self.visit(&key, task, Standing::New, shift, |partition, work| {
                let was_there = partition.history.get_or_insert_default().remove(old);
                known_under = was_there.then(|| key.clone());
                is_stale = was_there && matters(old, work);
            });
            shift.stale.extend(is_stale.then_some((task.id, key)));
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
                partition.stream.show(new, 1, work);
            } else {
                is_stale |= matters(new, work);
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
        self.visit(key, task, Standing::New, shift, |partition, work| partition.tick(work));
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
            let (audience, now) = (task.audience(&key, &shift.world), shift.world.now + task.lag);
            self.visit(&key, task, Standing::New, shift, |partition, _| partition.narrow(audience, now));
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
    #[inline(never)]
    fn visit(
        &mut self,
        key: &Key,
        task: &Task,
        standing: Standing,
        shift: &mut Shift<'_>,
        act: impl FnOnce(&mut Partition, &mut Work<'_>),
    ) {
        let Shift { world, options, timers, sieve, findings, refusals, .. } = shift;
        // Patterns that share a matcher pool their caps.
        let (cap, now) = (options.max_partial.saturating_mul(task.branches.len()), world.now);
        let reported = self.reported.filter(|&(at, _)| at == now).map_or(0, |(_, events)| events);
        let (room, match_room) =
            (cap.saturating_sub(self.load), cap.saturating_mul(EVENTS_PER_MATCH).saturating_sub(reported));
        let spares = &mut self.spares;
        let wants_timeouts = options.report_timeouts && standing == Standing::New;
        let mut work =
            Work { world, task, key, sieve, findings, spares, room, refused: 0, match_room, wants_timeouts };

        let mut fresh = None;
        let (is_known, partition) = match self.partitions.get_mut(key) {
            Some(partition) => (true, partition),
            None => (false, fresh.insert(Partition::default())),
        };
        self.load -= if is_known { partition.size() } else { 0 };
        self.set_aside -= partition.backlog.len();
        if task.selection == Selection::Strict && partition.last_event != self.events {
            partition.stream.interrupt();
        }
        act(partition, &mut work);

        // A key with a timer stays until that fires, since it is likely to be needed again.
        let stays = match is_known {
            true => partition.has_timer_after(now) || !partition.is_idle(task.window),
            false => !partition.is_idle(task.window) && work.take_room(),
        };
        if stays {
            self.load += partition.size();
            self.set_aside += partition.backlog.len();
            let waking = match options.report_timeouts || task.may_wait || !task.skips {
                true => Waking::Punctual,
                false if self.load < cap / SPARE => Waking::Lax,
                false => Waking::WhenEmpty,
            };
            partition.set_timer(key, task, waking, now, timers);
            if let Some(fresh) = fresh {
                self.partitions.insert(key.clone(), fresh);
            }
        } else if is_known {
            self.partitions.remove(key);
        }

        if work.match_room < match_room {
            self.reported = Some((now, reported + (match_room - work.match_room)));
        }
        if work.refused > 0 {
            refusals.push((task.id, work.refused));
        }
        findings.report(task.id, key, standing);
    }
}

/// Whether the matches can depend on this event.
fn matters(fact: &Fact, work: &mut Work<'_>) -> bool {
    let only_if_suited = work.task.selection != Selection::Contiguous && work.task.window.count.is_none();
    !(work.task.optimised && only_if_suited) || work.fit(fact).steps != 0
}
