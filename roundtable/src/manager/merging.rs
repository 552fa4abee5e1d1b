//! One event, one table: merging tables that have found the same thing.

use roundtable_ontology::{Bounds, Interval, TableId, Timestamp};

use super::tally::Outcome;
use super::{Manager, seniority};
use crate::Priors;
use crate::search::best;
use crate::table::Table;
use crate::verdict::Verdict;

/// A large incident has swallowed a small table if it covers this share of its box,
const COVERED: f64 = 0.6;
/// and its label accounts for this share of the small one's evidence.
const EXPLAINED: f64 = 0.5;
/// Two tables have found the same kind of thing if each gives it this share.
const SAME_KIND: f64 = 0.3;

impl Manager {
    /// Merges until no table that has moved has a partner.
    pub(super) fn merge(&mut self, now: Timestamp) {
        while let Some(id) = self.moved.pop_first() {
            let Some(table) = self.tables.get(&id) else { continue };
            let Some((heir, merged)) = self.neighbours(table).find_map(|other| self.merger(table, other))
            else {
                continue;
            };
            self.hand_over(&merged, heir, now, |_, _| {});
        }
    }

    /// If what a table is about to announce is a further part of an incident that is going on, gives it to that, and
    /// says so. Snow shows first here and then there, and a flood at one gauge after another.
    pub(super) fn join_kin(&mut self, id: &TableId, now: Timestamp) -> bool {
        let Some(table) = self.tables.get(id).filter(|table| !table.requested) else { return false };
        let kin = self.tables.values().filter(|other| is_part_of(table, other, &self.rules.priors));
        let Some(whole) = kin.min_by_key(|other| seniority(other)) else { return false };
        self.hand_over(id, whole.id.clone(), now, Table::add_piece);
        true
    }

    fn hand_over(&mut self, id: &TableId, heir: TableId, now: Timestamp, before: fn(&mut Table, &Table)) {
        let Some(merged) = self.close(id, Outcome::Merged(heir.clone()), now) else { return };
        self.holders.note_all(&merged, &heir);
        self.adjust(&heir, now, |table, rules| {
            before(table, &merged);
            table.absorb(merged, rules);
        });
        self.infer_on(&heir, now);
        self.moved.insert(heir);
    }

    /// If the two are to merge: the one that goes on, and the one that closes.
    fn merger(&self, a: &Table, b: &Table) -> Option<(TableId, TableId)> {
        let (of_a, of_b) = (a.finding()?, b.finding()?);
        let lasts =
            |verdict: &Verdict| Interval::between(verdict.start, verdict.end + self.rules.settings.lull);
        if !lasts(of_a).overlaps(lasts(of_b)) {
            return None;
        }
        let (heir, merged) = if alike(&of_a.bounds, &of_b.bounds, self.rules.settings.alpha) {
            // An id that people know goes on: one that an expert has decided about, the first to be announced, or
            // else one that was asked for.
            let rank =
                |table: &Table| (!table.is_ruled(), seniority(table).0, !table.worth().0, -table.worth().1);
            if rank(a) <= rank(b) { (a, b) } else { (b, a) }
        } else {
            [(a, b), (b, a)].into_iter().find(|(large, small)| has_swallowed(large, small))?
        };
        (!merged.is_ruled()).then(|| (heir.id.clone(), merged.id.clone()))
    }
}

/// Whether a table has found the same kind of thing as an incident, too near for there to be two. Where an expert has
/// drawn the incident's area, that is where it ends.
fn is_part_of(part: &Table, whole: &Table, priors: &Priors) -> bool {
    let (Some(new), Some(known), Some(incident)) = (part.finding(), whole.finding(), &whole.published) else {
        return false;
    };
    let leaf = best(new.shares.iter().zip(&known.shares).map(|(a, b)| a.min(*b)));
    incident.drawn_area.is_none()
        && leaf.1 >= SAME_KIND
        && priors.spans(leaf.0, &whole.extent(known), &new.bounds)
}

/// The paper's test: area(A ∪ B) < α · area(A ∩ B).
fn alike(a: &Bounds, b: &Bounds, alpha: f64) -> bool {
    let both = a.intersection(b).map_or(0.0, |both| both.area_km2());
    a.area_km2() + b.area_km2() - both < alpha * both
}

/// The paper's test never merges boxes of very different size, however plainly one is a part of the other.
fn has_swallowed(large: &Table, small: &Table) -> bool {
    let (Some(outer), Some(inner)) = (&large.verdict, &small.verdict) else { return false };
    let covered = outer
        .bounds
        .padded(outer.grain * 0.5)
        .intersection(&inner.bounds)
        .map_or(0.0, |both| both.area_km2());
    large.published.is_some()
        && outer.bounds.area_km2() > inner.bounds.area_km2()
        && covered >= COVERED * inner.bounds.area_km2()
        && small.explained_by(outer.leaf) >= EXPLAINED
}
