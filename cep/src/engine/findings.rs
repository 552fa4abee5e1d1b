//! What a stage has found during one time stamp, on its way from the matchers to the rules.
//!
//! The events and factors of all matches lie end to end in buffers that are used again, so a match allocates nothing.

use std::ops::Range;
use std::sync::Arc;

use roundtable_ontology::Timestamp;

use super::attempt::Path;
use super::fact::{Audience, Fact, Factor};
use super::key::Key;
use super::planner::TaskId;
use crate::plan::Var;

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
    /// The rules that it concerns.
    pub(super) audience: Audience,
    matches: Range<usize>,
    lapses: Range<usize>,
}

/// A complete match.
#[derive(Clone, Copy, Debug)]
pub(super) struct Match<'a> {
    pub(super) events: &'a [(Var, Arc<Fact>)],
    /// Its last event's time, or the end of its window if it had to wait for that.
    pub(super) time: Timestamp,
    /// P(match) · P(rule).
    pub(super) chance: f64,
    /// The factors of P(antecedents).
    pub(super) factors: &'a [Factor],
}

impl Match<'_> {
    pub(super) fn probability(&self) -> f64 {
        probability(self.factors, self.chance)
    }

    /// What stays the same when its events are revised.
    pub(super) fn identity(self) -> Vec<(Var, u64)> {
        self.events.iter().map(|(var, fact)| (*var, fact.serial)).collect()
    }
}

pub(super) fn probability(factors: &[Factor], chance: f64) -> f64 {
    factors.iter().map(|factor| factor.1).product::<f64>() * chance
}

#[derive(Debug)]
struct Entry {
    audience: Audience,
    events: Range<usize>,
    factors: Range<usize>,
    time: Timestamp,
    chance: f64,
}

#[derive(Debug, Default)]
pub(super) struct Findings {
    pub(super) reports: Vec<Report>,
    matches: Vec<Entry>,
    /// The partial matches that timed out.
    lapses: Vec<(Audience, Range<usize>)>,
    events: Vec<(Var, Arc<Fact>)>,
    factors: Vec<Factor>,
    /// How many matches and lapses are in a report, and the audience of those that are not.
    reported: (usize, usize),
    unreported: Audience,
}

impl Findings {
    pub(super) fn add_match(
        &mut self,
        audience: Audience,
        path: &Path<'_>,
        time: Timestamp,
        chance: f64,
        factors: &[Factor],
    ) {
        let (events, start) = (self.store(audience, path), self.factors.len());
        self.factors.extend(factors.iter().copied());
        self.matches.push(Entry { audience, events, factors: start..self.factors.len(), time, chance });
    }

    pub(super) fn add_lapse(&mut self, audience: Audience, path: &Path<'_>) {
        let events = self.store(audience, path);
        self.lapses.push((audience, events));
    }

    fn store(&mut self, audience: Audience, path: &Path<'_>) -> Range<usize> {
        self.unreported |= audience;
        self.events.extend(path.iter().map(|&(var, seen)| (var, Arc::clone(&seen.fact))));
        self.events.len() - path.len()..self.events.len()
    }

    /// Makes a report of all that was added since the last, unless that says nothing.
    #[inline]
    pub(super) fn report(&mut self, task: TaskId, key: &Key, standing: Standing) {
        let audience = if standing == Standing::All { Audience::MAX } else { self.unreported };
        if audience != 0 {
            let (matches, lapses) = (self.reported.0..self.matches.len(), self.reported.1..self.lapses.len());
            (self.reported, self.unreported) = ((matches.end, lapses.end), 0);
            self.reports.push(Report { task, key: key.clone(), standing, audience, matches, lapses });
        }
    }

    pub(super) fn matches<'a>(
        &'a self,
        report: &Report,
        audience: Audience,
    ) -> impl Iterator<Item = Match<'a>> + use<'a> {
        let entries = self.matches[report.matches.clone()].iter();
        entries.filter(move |entry| entry.audience & audience != 0).map(|entry| Match {
            events: &self.events[entry.events.clone()],
            time: entry.time,
            chance: entry.chance,
            factors: &self.factors[entry.factors.clone()],
        })
    }

    pub(super) fn lapses(
        &self,
        report: &Report,
        audience: Audience,
    ) -> impl Iterator<Item = &[(Var, Arc<Fact>)]> {
        let lapses = self.lapses[report.lapses.clone()].iter();
        lapses.filter(move |(own, _)| own & audience != 0).map(|(_, events)| &self.events[events.clone()])
    }

    pub(super) fn clear(&mut self) {
        self.reports.clear();
        self.matches.clear();
        self.lapses.clear();
        self.events.clear();
        self.factors.clear();
        self.reported = (0, 0);
    }
}
