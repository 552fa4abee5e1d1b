//! An agent's side of [watching a sum](roundtable_ontology::Brief): its levels, and whether they are in their zones.
//!
//! A level is a fading cumulative sum of the findings in its patch, which never falls below zero. So calm before an
//! incident does not hide it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use roundtable_ontology::{Brief, Level, Name, Patch, Span, Timestamp, Upward, Zone};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Lookout {
    /// Set once it has been briefed. Until then it costs nothing.
    pub(super) is_on: bool,
    /// Whether the core that briefed it is still the one that listens.
    pub(super) is_heard: bool,
    limit: Option<f64>,
    levels: BTreeMap<Patch, Level>,
    zones: BTreeMap<Patch, Zone>,
    /// The patches of which it has told, and has no new zone for yet.
    told: BTreeSet<Patch>,
    /// The findings of one time, summed for each leaf. They count together, or their order would matter.
    fresh: Option<(Timestamp, BTreeMap<Patch, Vec<f64>>)>,
    tidied: Option<Timestamp>,
}

impl Lookout {
    /// Whether findings of another time than this must be [settled](Self::settle) first.
    pub(super) fn holds_other_than(&self, time: Timestamp) -> bool {
        self.fresh.as_ref().is_some_and(|(at, _)| *at != time)
    }

    pub(super) fn add(&mut self, patch: Patch, at: Timestamp, ratios: impl ExactSizeIterator<Item = f64>) {
        if !matches!(self.zones.get(&patch), Some(&Zone::RestUntil(until)) if at <= until) {
            let (_, fresh) = self.fresh.get_or_insert_with(|| (at, BTreeMap::new()));
            let sums = fresh.entry(patch).or_insert_with(|| vec![0.0; ratios.len()]);
            sums.iter_mut().zip(ratios).for_each(|(sum, ratio)| *sum += ratio);
        }
    }

    /// Brings the fresh findings into the levels, and tells of those that leave their zones.
    pub(super) fn settle(&mut self, leaves: &[Name], outbox: &mut VecDeque<Upward>) {
        let Some((at, fresh)) = self.fresh.take() else { return };
        for (patch, sums) in fresh {
            let before = self.levels.remove(&patch);
            if before.is_none() && sums.iter().all(|&sum| sum <= 0.0) {
                continue;
            }
            let news = Level { at, labels: leaves.iter().cloned().zip(sums).collect() };
            let mut level = before.unwrap_or_else(|| Level::new(at)).plus(1.0, &news);
            level.labels.retain(|_, ratio| *ratio > 0.0);
            if self.told.contains(&patch) || !self.is_safe(patch, &level) {
                self.tell(patch, level.clone(), outbox);
            }
            self.levels.extend((!level.labels.is_empty()).then_some((patch, level)));
        }
        if self.tidied.is_none_or(|tidied| at - tidied > Span::hours(1)) {
            self.levels.retain(|_, level| !level.has_faded(at));
            self.zones.retain(|_, zone| !zone.has_lapsed(at));
            self.tidied = Some(at);
        }
    }

    pub(super) fn take_brief(&mut self, brief: &Brief, now: Timestamp, outbox: &mut VecDeque<Upward>) {
        (self.is_on, self.is_heard, self.limit) = (true, true, brief.limit);
        if brief.afresh {
            self.zones.clear();
            self.told.clear();
        }
        for (patch, zone) in &brief.zones {
            if matches!(zone, &Zone::RestUntil(until) if self.levels.get(patch).is_some_and(|it| it.at <= until))
            {
                self.levels.remove(patch);
            }
            self.zones.insert(*patch, zone.clone());
            self.told.remove(patch);
        }
        // It may have been away, or have gone on, while the zones were worked out.
        let changed: Vec<Patch> = match brief.afresh {
            true => self.levels.keys().copied().collect(),
            false => brief.zones.iter().map(|&(patch, _)| patch).collect(),
        };
        let is_outside = |patch: &Patch| {
            self.levels
                .get(patch)
                .is_some_and(|level| !self.is_safe(*patch, &Level::new(now).plus(1.0, level)))
        };
        for patch in
            changed.into_iter().filter(is_outside).chain(brief.ask.iter().copied()).collect::<BTreeSet<_>>()
        {
            if let Some(level) = self.levels.get(&patch) {
                self.tell(patch, level.clone(), outbox);
            }
        }
    }

    fn is_safe(&self, patch: Patch, level: &Level) -> bool {
        let is_below = |level: &Level, limit| level.highest().is_none_or(|(_, ratio)| ratio < limit);
        self.limit.is_some_and(|limit| match self.zones.get(&patch) {
            Some(Zone::Slack(slack)) => is_below(&level.clone().plus(1.0, slack), limit),
            _ => is_below(level, limit),
        })
    }

    fn tell(&mut self, patch: Patch, level: Level, outbox: &mut VecDeque<Upward>) {
        if self.is_heard {
            self.told.extend(self.limit.map(|_| patch));
            outbox.push_back(Upward::Level(patch, level));
        }
    }
}
