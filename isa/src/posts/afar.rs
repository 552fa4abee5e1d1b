//! The names of far places that are in the news, learnt from the posts themselves.
//!
//! "Earthquake in N" reads like a report. But news from afar comes with sympathy and appeals, and once those have
//! shown what N is, a bare headline that names it is known for one too. No list of places is needed.

use std::collections::BTreeMap;

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use super::counted::{Mark, mark};
use super::text::{Gist, Stance, Words};
use crate::fading::Fading;

/// A story is in the news for about this long.
const MEMORY: Span = Span::hours(12);
/// A name is far when two authors have lately spoken of it from afar, and they are this share of all who named
/// it. An incident here draws sympathy too, but only after many reports.
const MIN_ONLOOKERS: f64 = 1.5;
const MIN_SHARE: f64 = 1.0 / 3.0;
/// What has faded below this is forgotten.
const FADED: f64 = 0.2;
/// Beyond this, no new name is noted until some have faded.
const MAX_NAMES: usize = 50_000;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Naming {
    all: Fading,
    from_afar: Fading,
}

/// By the hash of a name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Afar(BTreeMap<Mark, Naming>);

impl Afar {
    /// Whether the text has a name that is known to be far.
    pub(super) fn is_named_in(&self, words: &Words, now: Timestamp) -> bool {
        words.names().filter_map(|name| self.0.get(&mark(name))).any(|naming| {
            let from_afar = naming.from_afar.get(now, MEMORY);
            from_afar >= MIN_ONLOOKERS && from_afar >= MIN_SHARE * naming.all.get(now, MEMORY)
        })
    }

    pub(super) fn learn(&mut self, gist: &Gist, now: Timestamp) {
        for name in gist.places.iter().map(|name| mark(name)) {
            if self.0.len() < MAX_NAMES || self.0.contains_key(&name) {
                let naming = self.0.entry(name).or_default();
                naming.all.add(1.0, now, MEMORY);
                naming.from_afar.add(f64::from(gist.stance == Some(Stance::Elsewhere)), now, MEMORY);
            }
        }
    }

    pub(super) fn forget(&mut self, now: Timestamp) {
        self.0.retain(|_, naming| naming.all.get(now, MEMORY) >= FADED);
    }
}
