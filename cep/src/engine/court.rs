//! Which of an attempt's complete matches are reported: their order, `longest`, and consumption.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use roundtable_ontology::Timestamp;
use smallvec::SmallVec;

use super::attempt::{Attempt, Complete, NodeId, Paths, Seen};
use super::fact::Audience;
use super::judge::{Claim, Factors, order};
use super::work::Work;

/// In how many matches the event at each position is.
pub(super) type Uses = BTreeMap<u64, u32>;
/// The positions of the recent matches that `longest` has kept.
pub(super) type Kept = VecDeque<Vec<u64>>;

/// What one key's earlier events and matches have to say about new ones, which are reported at `now`.
pub(super) struct Court<'a> {
    pub(super) suspects: &'a VecDeque<Seen>,
    pub(super) uses: &'a mut Uses,
    pub(super) kept: &'a mut Kept,
    pub(super) now: Timestamp,
}

impl Court<'_> {
    /// Reports the matches that an event has completed, and empties the list.
    #[inline]
    pub(super) fn hear(&mut self, attempt: &mut Attempt, complete: &mut Complete, work: &mut Work<'_>) {
        if !complete.is_empty() {
            self.decide(attempt, complete, work);
            complete.clear();
        }
    }

    /// Reports what waited for the end of an attempt's window, or else that it has timed out.
    pub(super) fn close(&mut self, attempt: &mut Attempt, work: &mut Work<'_>) {
        let longest = work.task.longest;
        let waiting = std::mem::take(&mut attempt.waiting).into_iter();
        let mut ranked: Vec<_> =
            waiting.map(|node| (if longest { attempt.length(node) } else { 0 }, node)).collect();
        ranked.sort_by_key(|&(length, _)| Reverse(length));
        // With `longest`, shorter matches are looked at only if all longer ones fail.
        for equals in ranked.chunk_by(|a, b| a.0 == b.0) {
            let complete: Complete = equals.iter().map(|&(_, node)| (node, Audience::MAX)).collect();
            if self.decide(attempt, &complete, work) {
                break;
            }
        }

        for branch in work.task.branches.iter().filter(|_| work.wants_timeouts) {
            let audience = branch.audience & attempt.unmatched();
            if let Some(last) = attempt.furthest(branch.steps).filter(|_| audience != 0) {
                let mut path = Paths::new();
                attempt.trace(last, work.task, &mut path);
                work.findings.add_lapse(audience, &path);
            }
        }
    }

    /// Judges matches in their order, and says whether any stood.
    fn decide(
        &mut self,
        attempt: &mut Attempt,
        complete: &[(NodeId, Audience)],
        work: &mut Work<'_>,
    ) -> bool {
        let matched = self.judge_all(attempt, complete, work);
        if matched != 0 {
            attempt.note_matched(matched);
        }
        matched != 0
    }

    /// Returns the rules for which one stood, even if it was not reported.
    fn judge_all(
        &mut self,
        attempt: &Attempt,
        complete: &[(NodeId, Audience)],
        work: &mut Work<'_>,
    ) -> Audience {
        let (task, mut paths) = (work.task, Paths::new());
        let mut claims = SmallVec::<[(Range<usize>, f64, Audience); 4]>::new();
        for &(node, audience) in complete {
            let start = paths.len();
            attempt.trace(node, task, &mut paths);
            claims.push((start..paths.len(), attempt.chance(node), audience & attempt.audience));
        }
        let paths = paths.as_slice();
        claims.sort_unstable_by(|a, b| order(&paths[a.0.clone()], &paths[b.0.clone()]));

        let (mut matched, mut factors) = (0, Factors::new());
        for (path, chance, audience) in &claims {
            let claim = Claim { path: &paths[path.clone()], chance: *chance };
            for branch in task.branches.iter().filter(|branch| branch.audience & audience != 0) {
                let Some(chance) = claim.judge(&branch.automaton, self.suspects, &mut factors, work) else {
                    continue;
                };
                matched |= branch.audience;
                if (!task.longest || self.keeps(claim)) && self.consumes(claim, work) {
                    work.findings.add_match(
                        branch.audience & audience,
                        claim.path,
                        self.now,
                        chance,
                        &factors,
                    );
                }
                if task.longest {
                    return matched;
                }
            }
        }
        matched
    }

    /// Whether a longest match has an event that is in no earlier one with all its others.
    fn keeps(&mut self, claim: Claim<'_>) -> bool {
        let holds_it =
            |kept: &Vec<u64>| claim.positions().all(|position| kept.binary_search(&position).is_ok());
        let is_new = !self.kept.iter().any(holds_it);
        self.kept.extend(is_new.then(|| claim.positions().collect()));
        is_new
    }

    /// Books a match, unless one of its events is used up or there is no room for it.
    fn consumes(&mut self, claim: Claim<'_>, work: &mut Work<'_>) -> bool {
        if claim.path.len() > work.match_room {
            work.refused += 1;
            return false;
        }
        if let Some(limit) = work.task.uses {
            if claim.positions().any(|position| self.uses.get(&position).is_some_and(|&used| used >= limit)) {
                return false;
            }
            claim.positions().for_each(|position| *self.uses.entry(position).or_default() += 1);
        }
        work.match_room -= claim.path.len();
        true
    }
}
