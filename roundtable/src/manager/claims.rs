//! Evidence is spent once: what an announced incident accounts for is no use to the tables around it.

use roundtable_ontology::{Interval, Span, TableId, Timestamp};

use super::{Manager, seniority};
use crate::table::{Claim, Table};

/// An ended incident keeps its claim for its own length, within these limits, which outlasts the look-back of
/// tables that open after it.
pub(super) const MIN_CLAIM: Span = Span::days(1);
const MAX_CLAIM: Span = Span::days(100);

impl Manager {
    /// The claims in a table's region, of incidents that were announced before its own.
    pub(super) fn claims_on(&self, id: &TableId) -> Vec<Claim> {
        let Some(table) = self.tables.get(id).filter(|table| table.confines().is_none()) else {
            return Vec::new();
        };
        let senior = self.neighbours(table).filter(|other| seniority(other) < seniority(table));
        let hushed = self.hushes.iter().filter(|hush| hush.binds(table)).map(|hush| &hush.claim);
        let past = self.past_claims.iter().map(|(claim, _)| claim).chain(hushed);
        let is_near = |claim: &Claim| claim.bounds.intersects(&table.region);
        let past =
            past.filter(|claim| is_near(claim) && claim.interval.overlaps(Interval::since(table.since)));
        senior
            .flat_map(|other| other.claims_until(None, &self.rules))
            .filter(is_near)
            .chain(past.cloned())
            .collect()
    }

    /// The incident that has taken a table's evidence from it by growing over it.
    pub(super) fn heir(&self, table: &Table) -> Option<TableId> {
        let bounds = table.published.as_ref()?.bounds;
        let over_it = |claim: &&Claim| claim.interval.end().is_none() && claim.bounds.intersects(&bounds);
        table
            .claims
            .iter()
            .filter(over_it)
            .map(|claim| claim.by.clone())
            .find(|id| self.tables.contains_key(id))
    }

    /// Keeps the claim of an incident that has ended, so that no later table announces it again.
    pub(super) fn keep_claim(&mut self, claim: Claim, lasted: Interval, now: Timestamp) {
        let lapses = now + (lasted.end_or(now) - lasted.start()).clamp(MIN_CLAIM, MAX_CLAIM);
        self.past_claims.push((claim, lapses));
    }
}
