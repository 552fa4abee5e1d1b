//! What one rule has derived that may yet be updated or retracted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use roundtable_ontology::{Name, Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::fact::{Change, Fact, OwnFactors, pairs};
use super::findings::Standing;
use super::key::Key;
use crate::{Event, Revision};

/// The event that a match would emit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Draft {
    pub(super) event: Event,
    pub(super) chance: f64,
    pub(super) factors: OwnFactors,
    pub(super) support: Vec<(Timestamp, u64, Name)>,
    /// Of the matches with one key, the highest stands for all: by time, last event, length and probability.
    pub(super) rank: (Timestamp, u64, usize, f64),
}

impl Draft {
    fn into_fact(self, serial: u64) -> Arc<Fact> {
        Fact::derived(self.event, serial, &self.factors, self.chance, self.support)
    }

    fn outranks(&self, other: Option<&Self>) -> bool {
        other.is_none_or(|other| self.rank > other.rank)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    shown: Draft,
    /// As other rules know it, with the time and serial number of its first version.
    fact: Arc<Fact>,
    /// The best of its matches that are final, to fall back on.
    settled: Option<Draft>,
}

impl Entry {
    /// The best of its matches that are final. One that is shown stays as it was reported, though its contexts
    /// and surveys may have read otherwise by the time that it was settled.
    fn fallback(&self, books: &Books<'_>) -> Option<Draft> {
        if self.shown.rank.0 <= books.final_until { Some(self.shown.clone()) } else { self.settled.clone() }
    }
}

/// A change to what is shown.
pub(super) struct Amendment {
    pub(super) id: Name,
    pub(super) revision: Revision,
    pub(super) change: Change,
}

/// The time stamp, the next serial number, and how long a derived event stays open to revision.
pub(super) struct Books<'a> {
    pub(super) now: Timestamp,
    pub(super) serial: &'a mut u64,
    pub(super) horizon: Span,
    /// Matches up to this time are final.
    pub(super) final_until: Timestamp,
    pub(super) room: usize,
    pub(super) refused: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    #[serde(with = "pairs")]
    entries: BTreeMap<(Key, Name), Entry>,
    /// The entries by the time of the match that is shown.
    ages: BTreeSet<(Timestamp, Key, Name)>,
}

impl Ledger {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Forgets the entries whose matches are all from before `time`.
    pub(super) fn forget(&mut self, time: Timestamp) {
        while self.ages.first().is_some_and(|oldest| oldest.0 < time) {
            self.ages.pop_first().into_iter().for_each(|(_, key, id)| drop(self.entries.remove(&(key, id))));
        }
    }

    /// Takes in drafts from one key, each with its id, and returns how that changes what is shown.
    pub(super) fn amend(
        &mut self,
        key: &Key,
        drafts: Vec<(Name, Draft)>,
        standing: Standing,
        books: &mut Books<'_>,
    ) -> Vec<Amendment> {
        // The best draft for each id, in the order in which the ids first come.
        let (mut places, mut best) = (BTreeMap::new(), Vec::<(Name, Option<Draft>)>::new());
        if standing == Standing::All {
            let own =
                self.entries.range((key.clone(), Name::default())..).take_while(|((of, _), _)| of == key);
            for ((_, id), entry) in own {
                places.insert(id.clone(), best.len());
                best.push((id.clone(), entry.fallback(books)));
            }
        }
        for (id, draft) in drafts {
            let place = *places.entry(id.clone()).or_insert(best.len());
            best.extend((place == best.len()).then_some((id, None)));
            if draft.outranks(best[place].1.as_ref()) {
                best[place].1 = Some(draft);
            }
        }
        // What is gone is told first, since what is new may have taken its events.
        best.sort_by_key(|(_, draft)| draft.is_some());
        best.into_iter()
            .filter_map(|(id, draft)| self.show((key.clone(), id), draft, standing, books))
            .collect()
    }

    fn show(
        &mut self,
        place: (Key, Name),
        draft: Option<Draft>,
        standing: Standing,
        books: &mut Books<'_>,
    ) -> Option<Amendment> {
        let held = self.entries.get_mut(&place);
        match (standing, held, &draft) {
            (Standing::Final, entry, Some(draft)) => {
                let entry = entry.filter(|entry| draft.outranks(entry.settled.as_ref()))?;
                entry.settled = Some(draft.clone());
                return None;
            }
            (Standing::New, Some(entry), Some(draft)) if !draft.outranks(Some(&entry.shown)) => return None,
            (_, None, _) if books.room == 0 => {
                books.refused += 1;
                return None;
            }
            (_, None, _) => books.room -= 1,
            _ => {}
        }

        let before = self.entries.remove(&place);
        if let Some(before) = &before {
            self.ages.remove(&(before.shown.rank.0, place.0.clone(), place.1.clone()));
        }
        let revision = if before.is_some() { Revision::Updated } else { Revision::New };
        let Some(shown) = draft else {
            let change = Change { old: Some(before?.fact), new: None, is_input: false };
            return Some(Amendment { id: place.1, revision: Revision::Retracted, change });
        };
        // Other rules take an event as final once its horizon has passed, so an update after that is new to them.
        let old = before
            .as_ref()
            .map(|before| Arc::clone(&before.fact))
            .filter(|old| books.now < old.event.time + books.horizon);
        let mut version = shown.clone();
        let (time, serial) =
            old.as_ref().map_or_else(|| (version.event.time, super::next(books.serial)), |old| old.order());
        version.event.time = time;
        let fact = version.into_fact(serial);
        let is_same = before.as_ref().is_some_and(|before| {
            let (was, is) = (&before.fact, &fact);
            (&was.event.values, was.event.probability, &was.support)
                == (&is.event.values, is.event.probability, &is.support)
        });

        self.ages.insert((shown.rank.0, place.0.clone(), place.1.clone()));
        let (settled, known) =
            before.map_or((None, None), |before| (before.fallback(books), Some(before.fact)));
        let kept = known.filter(|_| is_same).unwrap_or_else(|| Arc::clone(&fact));
        self.entries.insert(place.clone(), Entry { shown, fact: kept, settled });
        (!is_same).then_some(Amendment {
            id: place.1,
            revision,
            change: Change { old, new: Some(fact), is_input: false },
        })
    }
}
