//! One pattern over the events of one key: windows, `longest` and consumption.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::attempt::{Attempt, NodeId, Offer, Seen};
use super::automaton::{Automaton, Check, Moment, bit, each};
use super::eval::{Scope, World};
use super::fact::{Audience, Fact, Key, Lapse, Match};
use super::judge::Claim;
use super::schedule::Task;
use crate::Event;
use crate::plan::{Expr, Pattern, Rule, Selection, Var, Vars, Window};

/// What a stream needs from outside, and what it hands back.
pub(super) struct Work<'a> {
    pub(super) world: World<'a>,
    pub(super) task: &'a Task,
    pub(super) key: &'a Key,
    /// How many more things may be stored, and how many were refused for want of room.
    pub(super) room: usize,
    pub(super) refused: u64,
    pub(super) matches: Vec<Match>,
    /// How many more events the matches of this time stamp may have in all.
    pub(super) match_room: usize,
    /// `None` if nobody wants them.
    pub(super) timed_out: Option<Vec<Lapse>>,
}

impl<'a> Work<'a> {
    pub(super) fn rule(&self) -> &'a Rule {
        &self.world.program.plan.rules[self.task.rules[0]]
    }

    pub(super) fn pattern(&self) -> &'a Pattern {
        &self.rule().pattern
    }

    pub(super) fn automaton(&self) -> &'a Automaton {
        &self.task.automaton
    }

    pub(super) fn all_conditions(&self) -> impl Iterator<Item = (&'a Expr, &'a Check)> + use<'a> {
        self.pattern().conditions.iter().map(|condition| &condition.expr).zip(&self.automaton().checks)
    }

    pub(super) fn conditions(&self, moment: Moment) -> impl Iterator<Item = (&'a Expr, &'a Check)> + use<'a> {
        self.all_conditions().filter(move |(_, check)| check.moment == moment)
    }

    pub(super) fn scope<'b>(&'b self, matched: &'b [(Var, &'b Event)]) -> Scope<'b> {
        Scope::new(self.world, self.pattern(), self.key, matched)
    }

    pub(super) fn reaches_floor(&self, probability: f64) -> bool {
        // Products taken in another order differ in their last bits, and must not fall on different sides.
        probability > 0.0 && probability >= self.rule().floor * (1.0 - 1e-9)
    }

    /// Whether a partial match that is at most this likely is worth keeping.
    pub(super) fn may_reach_floor(&self, bound: f64) -> bool {
        if self.task.optimised { self.reaches_floor(bound * self.rule().confidence) } else { bound > 0.0 }
    }

    pub(super) fn take_room(&mut self) -> bool {
        self.refused += u64::from(self.room == 0);
        let had_room = self.room > 0;
        self.room = self.room.saturating_sub(1);
        had_room
    }

    /// The variables that an event suits, by its type and the conditions on it alone.
    pub(super) fn suits(&self, event: &Event) -> (Vars, SmallVec<[f64; 8]>) {
        let variables = &self.pattern().variables;
        let (mut suits, mut chances) = (0, smallvec![0.0; variables.len()]);
        for var in each(self.task.vars_of_type[event.kind]) {
            let due = self.conditions(Moment::OnArrival).filter(|(_, check)| check.vars == bit(var));
            let chance: f64 =
                due.map(|(expr, check)| self.scope(&[]).holds_with(expr, check, var, event)).product();
            chances[usize::from(var)] = chance;
            suits |= if chance > 0.0 { bit(var) } else { 0 };
        }
        (suits, chances)
    }
}

/// The time and position before which the window of a match that begins with this event ends.
pub(super) fn window_from(first: &Seen, window: Window) -> (Timestamp, u64) {
    let (time, position) = (first.fact.event.time, first.position);
    match (window.time, window.count.map(u64::from)) {
        (None, None) => (Timestamp::MAX, position + 1),
        (Some(length), None) => (if window.tumbling { time.floor(length) } else { time } + length, u64::MAX),
        (length, Some(count)) => {
            let start = if window.tumbling { position - position % count } else { position };
            (length.map_or(Timestamp::MAX, |length| time + length), start + count)
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Stream {
    /// The number of events so far, and the time of the last.
    position: u64,
    last_seen: Option<Timestamp>,
    /// In the order of their first events, and so of their windows' ends.
    attempts: VecDeque<Attempt>,
    /// Recent events that a `not` may forbid.
    suspects: VecDeque<Seen>,
    /// In how many matches the event at each position is.
    uses: BTreeMap<u64, u32>,
    /// The positions of the recent matches that `longest` has kept.
    kept: VecDeque<Vec<u64>>,
    nodes: usize,
}

impl Stream {
    /// How many things it stores.
    pub(super) fn size(&self) -> usize {
        self.nodes + self.suspects.len()
    }

    /// Whether it is as good as new.
    pub(super) fn is_idle(&self, window: Window) -> bool {
        self.attempts.is_empty() && self.suspects.is_empty() && (self.position == 0 || window.count.is_none())
    }

    /// When [`tick`](Self::tick) next has something to do.
    pub(super) fn due(&self, window: Window) -> Option<Timestamp> {
        let forgotten = self.last_seen.zip(window.time).map(|(last, length)| last + length);
        self.attempts.front().map(|attempt| attempt.until).filter(|_| window.time.is_some()).or(forgotten)
    }

    /// Lets the windows run out that end by `now`.
    pub(super) fn tick(&mut self, now: Timestamp, work: &mut Work<'_>) {
        let Some(length) = work.pattern().window.time else { return };
        while let Some(attempt) = self.attempts.pop_front_if(|attempt| attempt.until <= now) {
            self.close(attempt.until, attempt, work);
        }
        if self.last_seen.is_some_and(|last| last + length <= now) {
            *self = Self::default();
        }
    }

    /// Lets all windows run out.
    pub(super) fn flush(&mut self, now: Timestamp, work: &mut Work<'_>) {
        while let Some(attempt) = self.attempts.pop_front() {
            self.close(now, attempt, work);
        }
    }

    /// An event has come between, which ends every contiguous run.
    pub(super) fn interrupt(&mut self) {
        self.attempts.iter_mut().for_each(Attempt::interrupt);
        self.sweep();
    }

    /// Takes rules out of the audience of all partial matches, because their contexts have ended.
    pub(super) fn dismiss(&mut self, audience: Audience) {
        self.attempts.iter_mut().for_each(|attempt| attempt.audience &= !audience);
        self.sweep();
    }

    /// Takes in an event of one of the pattern's types, for the rules in `audience`.
    pub(super) fn feed(&mut self, fact: &Arc<Fact>, audience: Audience, work: &mut Work<'_>) {
        let (now, window) = (fact.event.time, work.pattern().window);
        self.tick(now, work);
        let (suits, chances) = work.suits(&fact.event);
        let offer = Offer { seen: Seen { fact: Arc::clone(fact), position: self.position }, suits, chances };
        (self.position, self.last_seen) = (self.position + 1, Some(now));
        self.forget(now, window);
        if suits & work.automaton().negated != 0 && work.take_room() {
            self.suspects.push_back(offer.seen.clone());
        }

        let mut complete: SmallVec<[(usize, NodeId); 8]> = SmallVec::new();
        let mut offer_to = |index: usize, attempt: &mut Attempt, work: &mut Work<'_>| {
            let before = attempt.size();
            complete.extend(attempt.offer(&offer, work).into_iter().map(|node| (index, node)));
            attempt.size() - before
        };
        if suits != 0 || matches!(work.pattern().selection, Selection::Strict | Selection::Contiguous) {
            for (index, attempt) in self.attempts.iter_mut().enumerate() {
                self.nodes += offer_to(index, attempt, work);
            }
        }
        let limits = window_from(&offer.seen, window);
        if suits & work.automaton().initial != 0 && !self.is_covered(&offer.seen, limits, audience, work) {
            let mut attempt = Attempt::new(limits, audience, work);
            self.nodes += offer_to(self.attempts.len(), &mut attempt, work);
            self.attempts.push_back(attempt);
        }

        self.report(&complete, now, work);
        while let Some(attempt) =
            self.attempts.pop_front_if(|attempt| attempt.until_position <= self.position)
        {
            self.close(now, attempt, work);
        }
        self.sweep();
    }

    /// Whether all that could begin with this event would be dropped by `longest`, as part of a match that has
    /// begun in the same window. That keeps one aggregate a window linear in the number of events.
    fn is_covered(&self, seen: &Seen, limits: (Timestamp, u64), audience: Audience, work: &Work<'_>) -> bool {
        let covers = |attempt: &Attempt| {
            (attempt.until, attempt.until_position) == limits
                && attempt.audience == audience
                && attempt.is_sure_of(seen.position)
        };
        work.task.gathers && self.attempts.back().is_some_and(covers)
    }

    fn report(&mut self, complete: &[(usize, NodeId)], now: Timestamp, work: &mut Work<'_>) {
        let mut claims: SmallVec<[_; 2]> =
            complete.iter().map(|&(index, node)| (index, claim(&self.attempts[index], node))).collect();
        claims.sort_by(|a, b| a.1.order(&b.1));
        let mut matched: SmallVec<[usize; 8]> = SmallVec::new();
        for (index, claim) in claims {
            if let Some(found) = claim.judge(now, &self.suspects, work) {
                matched.push(index);
                consume(&mut self.uses, &claim, found, work);
            }
        }
        matched.into_iter().for_each(|index| self.attempts[index].matched = true);
    }

    /// Reports what waited for the end of an attempt's window.
    fn close(&mut self, now: Timestamp, mut attempt: Attempt, work: &mut Work<'_>) {
        self.nodes -= attempt.size();
        let (longest, mut waiting) = (work.pattern().longest, std::mem::take(&mut attempt.waiting));
        let mut matched = attempt.matched;
        // With `longest`, shorter matches are looked at only if all longer ones fail.
        let rank = |node: NodeId| {
            if longest { std::cmp::Reverse(attempt.length(node)) } else { std::cmp::Reverse(0) }
        };
        waiting.sort_by_key(|&node| rank(node));
        'ranks: for equals in waiting.chunk_by(|&a, &b| rank(a) == rank(b)) {
            let mut claims: Vec<Claim<'_>> = equals.iter().map(|&node| claim(&attempt, node)).collect();
            claims.sort_by(Claim::order);
            for claim in claims {
                let Some(found) = claim.judge(now, &self.suspects, work) else { continue };
                matched = true;
                if !longest || self.keeps(&claim) {
                    consume(&mut self.uses, &claim, found, work);
                }
                if longest {
                    break 'ranks;
                }
            }
        }
        if let Some(timed_out) = work.timed_out.as_mut().filter(|_| !matched) {
            let events = attempt
                .furthest()
                .map(|path| path.iter().map(|&(var, seen)| (var, Arc::clone(&seen.fact))).collect());
            timed_out.extend(events.map(|events| (attempt.audience, events)));
        }
    }

    /// Whether a longest match has an event that is in no earlier one with all its others.
    fn keeps(&mut self, claim: &Claim<'_>) -> bool {
        let is_new = !self
            .kept
            .iter()
            .any(|kept| claim.positions().all(|position| kept.binary_search(&position).is_ok()));
        self.kept.extend(is_new.then(|| claim.positions().collect()));
        is_new
    }

    /// Drops what no match that is yet to be reported can refer to.
    fn forget(&mut self, now: Timestamp, window: Window) {
        // A leading `not` reaches back one window from a match that may have begun one window ago.
        let too_old = |seen: &Seen| {
            window.time.is_some_and(|length: Span| seen.fact.event.time + length + length <= now)
                || window.count.is_some_and(|count| seen.position + 2 * u64::from(count) < self.position)
        };
        while self.suspects.pop_front_if(|seen| too_old(seen)).is_some() {}
        let oldest = self.attempts.front().map_or(self.position, Attempt::first_position);
        while self
            .uses
            .first_entry()
            .filter(|entry| *entry.key() < oldest)
            .map(|entry| entry.remove())
            .is_some()
        {}
        self.kept.retain(|kept| kept.last().is_some_and(|&last| last >= oldest));
    }

    fn sweep(&mut self) {
        self.attempts.retain(|attempt| {
            let is_spent = attempt.is_spent() || attempt.audience == 0;
            self.nodes -= if is_spent { attempt.size() } else { 0 };
            !is_spent
        });
    }
}

fn claim(attempt: &Attempt, node: NodeId) -> Claim<'_> {
    Claim { path: attempt.path(node), chance: attempt.chance(node), audience: attempt.audience }
}

/// Hands a match on, unless one of its events is used up or there is no room for it.
fn consume(uses: &mut BTreeMap<u64, u32>, claim: &Claim<'_>, found: Match, work: &mut Work<'_>) {
    if found.events.len() > work.match_room {
        work.refused += 1;
        return;
    }
    if let Some(limit) = work.pattern().uses {
        if claim.positions().any(|position| uses.get(&position).is_some_and(|&used| used >= limit)) {
            return;
        }
        claim.positions().for_each(|position| *uses.entry(position).or_default() += 1);
    }
    work.match_room -= found.events.len();
    work.matches.push(found);
}
