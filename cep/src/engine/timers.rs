//! When which matcher's key next has something to do.

use std::collections::BTreeSet;

use roundtable_ontology::Timestamp;
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::planner::TaskId;

type Timer = (Timestamp, TaskId, Key);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "BTreeSet<Timer>", into = "BTreeSet<Timer>")]
pub(super) struct Timers {
    all: BTreeSet<Timer>,
    /// Every time stamp asks for it, and few change it.
    first: Option<Timestamp>,
}

impl Timers {
    pub(super) fn first(&self) -> Option<Timestamp> {
        self.first
    }

    /// Sets a key's timer, in place of the one that is `running`, which must be later.
    pub(super) fn set(&mut self, time: Timestamp, task: TaskId, key: &Key, running: Option<Timestamp>) {
        if let Some(running) = running {
            self.all.remove(&(running, task, key.clone()));
        }
        self.all.insert((time, task, key.clone()));
        self.first = Some(self.first.map_or(time, |first| first.min(time)));
    }

    /// The next that is due by `now`. Those of one time come by task, and then by key.
    #[inline]
    pub(super) fn pop_due(&mut self, now: Timestamp) -> Option<(TaskId, Key)> {
        self.first.filter(|&first| first <= now)?;
        let (_, task, key) = self.all.pop_first()?;
        self.first = self.all.first().map(|timer| timer.0);
        Some((task, key))
    }
}

impl From<BTreeSet<Timer>> for Timers {
    fn from(all: BTreeSet<Timer>) -> Self {
        Self { first: all.first().map(|timer| timer.0), all }
    }
}

impl From<Timers> for BTreeSet<Timer> {
    fn from(timers: Timers) -> Self {
        timers.all
    }
}
