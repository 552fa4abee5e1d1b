//! The agents that the core waits for: how far each has come, and why it has nothing to say.

use std::collections::{BTreeMap, BTreeSet};

use roundtable_ontology::{Name, NoData, Progress, TableId, Timestamp};
use serde::{Deserialize, Serialize};

const NOT_BEGUN: Progress = Progress { watermark: Timestamp::MIN, answered: 0 };

/// An agent's reason for not answering a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Excuse {
    pub(crate) agent: Name,
    pub(crate) table: TableId,
    pub(crate) reason: NoData,
    /// From when it holds. The message bears no time, so the agent's next progress dates it. Otherwise an
    /// agent that runs ahead would be heard sooner or later as its messages happened to arrive.
    from: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Agents {
    progress: BTreeMap<Name, Progress>,
    /// How far time-outs have moved time on.
    assumed: Timestamp,
    excuses: Vec<Excuse>,
    /// For each agent that the latest query was not put to, the queries that have passed it by.
    #[serde(default)]
    uninvited: BTreeMap<Name, Passed>,
}

/// A run of queries that were not put to an agent. It has answered them once it has answered the one before.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Passed {
    after: u64,
    last: u64,
}

impl Agents {
    pub(crate) fn new(names: impl IntoIterator<Item = Name>) -> Self {
        let progress = names.into_iter().map(|name| (name, NOT_BEGUN)).collect();
        Self { progress, assumed: Timestamp::MIN, excuses: Vec::new(), uninvited: BTreeMap::new() }
    }

    pub(crate) fn join(&mut self, agent: &Name, progress: Progress) {
        self.progress.entry(agent.clone()).or_insert(progress);
    }

    pub(crate) fn leave(&mut self, agent: &Name) {
        self.progress.remove(agent);
        for excuse in self.excuses.iter_mut().filter(|excuse| excuse.agent == *agent) {
            excuse.from.get_or_insert(Timestamp::MIN);
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&Name, Progress)> {
        self.progress.iter().map(|(name, &progress)| (name, progress))
    }

    pub(crate) fn is_awaited(&self, agent: &Name) -> bool {
        self.progress.contains_key(agent)
    }

    /// The time that every agent has passed.
    pub(crate) fn watermark(&self) -> Timestamp {
        self.progress.values().map(|progress| progress.watermark).min().unwrap_or(self.assumed)
    }

    pub(crate) fn have_answered(&self, serial: u64) -> bool {
        self.progress.values().all(|progress| progress.answered >= serial)
    }

    /// Notes that the query after `previous` has been put to all but the `uninvited`.
    pub(crate) fn note_query(&mut self, previous: u64, serial: u64, uninvited: &BTreeSet<Name>) {
        self.uninvited.retain(|agent, _| uninvited.contains(agent));
        for agent in uninvited {
            self.uninvited.entry(agent.clone()).or_insert(Passed { after: previous, last: serial }).last =
                serial;
            self.release(agent);
        }
    }

    /// Takes the queries that have passed an agent by to be answered, if it owes nothing from before.
    fn release(&mut self, agent: &Name) {
        if let (Some(passed), Some(known)) = (self.uninvited.get(agent), self.progress.get_mut(agent))
            && known.answered >= passed.after
        {
            known.answered = known.answered.max(passed.last);
        }
    }

    pub(crate) fn handle_no_data(&mut self, agent: &Name, table: TableId, reason: NoData) {
        // No progress will come from an agent that is not waited for.
        let from = (!self.is_awaited(agent)).then_some(Timestamp::MIN);
        self.excuses.push(Excuse { agent: agent.clone(), table, reason, from });
    }

    pub(crate) fn handle_progress(&mut self, agent: &Name, news: Progress) {
        let Some(known) = self.progress.get_mut(agent) else { return };
        // What comes with an answer holds at once: the round is waiting for it.
        let from = if news.answered > known.answered { Timestamp::MIN } else { news.watermark };
        for excuse in self.excuses.iter_mut().filter(|excuse| excuse.agent == *agent) {
            excuse.from.get_or_insert(from);
        }
        catch_up(known, news);
        self.release(agent);
    }

    /// Takes every agent to have come this far.
    pub(crate) fn assume(&mut self, progress: Progress) {
        self.assumed = self.assumed.max(progress.watermark);
        self.progress.values_mut().for_each(|known| catch_up(known, progress));
        for excuse in &mut self.excuses {
            excuse.from.get_or_insert(progress.watermark);
        }
    }

    /// The excuses that hold by `now`, each agent's in the order in which it gave them.
    pub(crate) fn take_excuses(&mut self, now: Timestamp) -> impl Iterator<Item = Excuse> {
        self.excuses.extract_if(.., move |excuse| excuse.from.is_some_and(|from| from <= now))
    }
}

/// Progress never goes back, whatever an agent says.
fn catch_up(known: &mut Progress, news: Progress) {
    known.watermark = known.watermark.max(news.watermark);
    known.answered = known.answered.max(news.answered);
}
