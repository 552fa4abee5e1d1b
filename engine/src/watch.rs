//! The core's side of [watching a sum](roundtable_ontology::Brief): evidence that is too faint at every agent to be
//! raised, and strong when it is added up.

use std::collections::{BTreeMap, BTreeSet};

use roundtable::digest;
use roundtable_ontology::{
    Addressed, Brief, Downward, Interval, LabelId, Level, Likelihoods, Measurement, Name, Patch, Received,
    RtData, Span, Timestamp, Zone,
};
use serde::{Deserialize, Serialize};

use crate::Core;

/// After a crossing, its table has the matter in hand for this long.
const REST: Span = Span::hours(1);
/// The most patches that may wait to be summed: the area of a large country.
const MAX_POLLS: usize = 100_000;
/// No level is believed beyond this.
const MAX_RATIO: f64 = 1000.0;
/// The anomaly of a crossing only shows the search where to begin. The evidence comes with the answers, and must not
/// count twice.
const HINT: f64 = 0.01;

/// The `[watch]` section of a deployment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WatchSettings {
    /// The agents whose evidence is added up. With none, nothing is watched.
    pub sources: BTreeSet<Name>,
    /// The sum of log-likelihood ratios that opens a table.
    pub threshold: f64,
    /// Whether agents keep silent inside safe zones. Otherwise they tell of every change, to the same effect.
    pub safe_zones: bool,
}

impl Default for WatchSettings {
    fn default() -> Self {
        Self { sources: BTreeSet::new(), threshold: 6.0, safe_zones: true }
    }
}

impl WatchSettings {
    /// Each setting that is out of range, with what it must be.
    pub fn faults(&self) -> Vec<(&'static str, &'static str)> {
        Vec::from_iter(
            (!(0.1..=MAX_RATIO).contains(&self.threshold)).then_some(("threshold", "from 0.1 to 1000")),
        )
    }
}

/// What watching the sum has found and cost. A message is counted for each patch that it is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WatchTally {
    /// How often a sum has reached the threshold.
    pub crossings: u64,
    /// Two runs have the same if all their crossings were at the same times and places.
    pub fingerprint: u32,
    /// Levels that agents have told.
    pub messages_up: u64,
    /// Questions and zones that they were sent.
    pub messages_down: u64,
}

impl WatchTally {
    /// Its counts, by name.
    pub fn counts(&self) -> [(&'static str, u64); 3] {
        [
            ("crossings", self.crossings),
            ("messages_up", self.messages_up),
            ("messages_down", self.messages_down),
        ]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watch {
    /// What the zones were worked out for.
    settings: WatchSettings,
    polls: BTreeMap<Patch, Poll>,
    /// For each patch, every agent's.
    zones: BTreeMap<Patch, BTreeMap<Name, Zone>>,
    /// The round in which it has last asked, and the serial number of that.
    asked: Option<(Timestamp, u64)>,
    pub(crate) tally: WatchTally,
}

/// The levels that are known of one patch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Poll {
    levels: BTreeMap<Name, Level>,
    /// Since when there is news in them.
    due: Option<Timestamp>,
    is_asked: bool,
}

impl Watch {
    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.polls.values().filter_map(|poll| poll.due).min()
    }

    pub(crate) fn hear(&mut self, agent: &Name, patch: Patch, mut level: Level) {
        let zone = self.zones.get(&patch).and_then(|zones| zones.get(agent));
        let rests = matches!(zone, Some(&Zone::RestUntil(until)) if level.at <= until);
        let has_room = self.polls.len() < MAX_POLLS || self.polls.contains_key(&patch);
        if self.settings.sources.contains(agent) && !rests && has_room {
            self.tally.messages_up += 1;
            level.labels.values_mut().for_each(|ratio| *ratio = ratio.clamp(0.0, MAX_RATIO));
            let poll = self.polls.entry(patch).or_default();
            poll.due.get_or_insert(level.at);
            poll.levels.insert(agent.clone(), level);
        }
    }

    fn brief(&self, agent: &Name) -> Brief {
        let WatchSettings { sources, threshold, safe_zones } = &self.settings;
        let limit = safe_zones.then(|| threshold / sources.len() as f64);
        Brief { agent: agent.clone(), limit, afresh: false, zones: Vec::new(), ask: Vec::new(), serial: 0 }
    }

    /// With the question that this agent has yet to answer, if there is one.
    fn asking(&self, mut brief: Brief) -> Brief {
        let open =
            self.polls.iter().filter(|(_, poll)| poll.is_asked && !poll.levels.contains_key(&brief.agent));
        brief.ask = open.map(|(&patch, _)| patch).collect();
        brief.serial = self.asked.filter(|_| !brief.ask.is_empty()).map_or(0, |(_, serial)| serial);
        brief
    }
}

impl Core {
    /// All that an agent must be told of the watch when it connects, if it has a part in that.
    pub fn brief(&self, agent: &Name) -> Option<Brief> {
        self.watch.settings.sources.get(agent)?;
        let zones =
            self.watch.zones.iter().filter_map(|(&patch, zones)| Some((patch, zones.get(agent)?.clone())));
        Some(self.watch.asking(Brief { afresh: true, zones: zones.collect(), ..self.watch.brief(agent) }))
    }

    /// What watching the sum has found and cost, if one is watched.
    pub fn watch_tally(&self) -> Option<&WatchTally> {
        (!self.watch.settings.sources.is_empty()).then_some(&self.watch.tally)
    }

    /// Starts afresh if the set-up has other settings for the watch.
    pub(crate) fn set_up_watch(&mut self) {
        if self.watch.settings != self.setup.watch {
            let (settings, tally) = (self.setup.watch.clone(), self.watch.tally.clone());
            self.watch = Watch { settings, tally, ..Watch::default() };
            let briefs: Vec<_> =
                self.setup.watch.sources.iter().filter_map(|agent| self.brief(agent)).collect();
            briefs.into_iter().for_each(|brief| self.send_brief(brief));
        }
    }

    /// Does the watch's work in a round, and says whether the round must wait for answers first.
    pub(crate) fn keep_watch(&mut self, now: Timestamp) -> bool {
        let is_due = |poll: &Poll| poll.due.is_some_and(|due| due <= now);
        if !self.watch.polls.values().any(is_due) {
            return false;
        }
        let WatchSettings { sources, safe_zones, .. } = self.watch.settings.clone();
        if safe_zones && self.watch.asked.is_none_or(|(round, _)| round < now) {
            self.watch.polls.values_mut().for_each(|poll| poll.is_asked = is_due(poll));
            self.collect_messages();
            let serial = self.manager.next_serial();
            self.watch.asked = Some((now, serial));
            let briefs = sources.iter().map(|agent| self.watch.asking(self.watch.brief(agent)));
            let briefs: Vec<_> = briefs.filter(|brief| !brief.ask.is_empty()).collect();
            let unasked = self.agents.all().map(|(agent, _)| agent.clone());
            let unasked = unasked.filter(|agent| briefs.iter().all(|brief| brief.agent != *agent)).collect();
            self.agents.note_query(std::mem::replace(&mut self.last_query, serial), serial, &unasked);
            briefs.into_iter().for_each(|brief| self.send_brief(brief));
            return true;
        }

        let mut briefs: Vec<_> = sources.iter().map(|agent| self.watch.brief(agent)).collect();
        let is_ripe = |_: &Patch, poll: &mut Poll| if safe_zones { poll.is_asked } else { is_due(poll) };
        for (patch, poll) in self.watch.polls.extract_if(.., is_ripe).collect::<Vec<_>>() {
            let sum = poll.levels.values().fold(Level::new(now), |sum, level| sum.plus(1.0, level));
            let crossed = sum.highest().filter(|&(_, ratio)| ratio >= self.watch.settings.threshold);
            if let Some((label, _)) = crossed {
                self.raise_crossing(patch, label, &poll, now);
            } else if !safe_zones {
                self.watch.polls.insert(patch, Poll { due: None, ..poll });
                continue;
            }
            // With its slack, each agent stands at the mean, which is as far inside as all can be.
            let mean = Level::new(sum.at).plus(1.0 / sources.len() as f64, &sum);
            for brief in &mut briefs {
                let slack = || {
                    poll.levels.get(&brief.agent).into_iter().fold(mean.clone(), |it, own| it.plus(-1.0, own))
                };
                let zone = if crossed.is_some() { Zone::RestUntil(now + REST) } else { Zone::Slack(slack()) };
                self.watch.zones.entry(patch).or_default().insert(brief.agent.clone(), zone.clone());
                brief.zones.push((patch, zone));
            }
        }
        briefs.into_iter().filter(|brief| !brief.zones.is_empty()).for_each(|brief| self.send_brief(brief));
        self.watch.zones.retain(|_, zones| !zones.values().all(|zone| zone.has_lapsed(now)));
        self.watch
            .polls
            .retain(|_, poll| poll.due.is_some() || !poll.levels.values().all(|it| it.has_faded(now)));
        false
    }

    /// It is raised in the name of the agent that has most to show.
    fn raise_crossing(&mut self, patch: Patch, label: &Name, poll: &Poll, now: Timestamp) {
        let (tally, id) = (&mut self.watch.tally, format!("sum/{patch}/{}", now.millis()));
        tally.crossings += 1;
        tally.fingerprint = tally.fingerprint.wrapping_add(digest([id.as_str()]) as u32);
        let part = |level: &Level| Level::new(now).plus(1.0, level).labels.get(label).copied().unwrap_or(0.0);
        let Some((agent, _)) = poll.levels.iter().max_by(|a, b| part(a.1).total_cmp(&part(b.1))) else {
            return;
        };
        let label = self.setup.labels.id(label).unwrap_or(LabelId::INCIDENT);
        let data = RtData {
            id: id.into(),
            generated_at: now,
            table: None,
            interval: Interval::between(now - Level::MEMORY * 0.5, now),
            area: patch.area(),
            likelihoods: Likelihoods::from_logs([(LabelId::NOT_INCIDENT, 0.0), (label, HINT)]),
            measurement: Measurement::default(),
        };
        self.inbox.entry(now).or_default().push(Received {
            agent: agent.clone(),
            received_at: self.clock,
            data,
        });
    }

    fn send_brief(&mut self, brief: Brief) {
        self.watch.tally.messages_down += (brief.ask.len() + brief.zones.len()) as u64;
        self.outbox.push_back(Addressed { message: Downward::Watch(brief), uninvited: BTreeSet::new() });
    }
}
