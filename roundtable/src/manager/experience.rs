//! How often each agent's answers have mattered to the tables that each kind of anomaly opens.

use std::collections::BTreeMap;

use roundtable_ontology::{Invitation, Name};
use serde::{Deserialize, Serialize};

/// What a table counts for when the next has closed. The last 200 then make up most of what is known.
const MEMORY: f64 = 0.995;
/// An agent is left out only after so many tables. If it mattered at none of them, the rule of three puts its true
/// share below one in ten.
const ENOUGH: f64 = 30.0;
/// An agent that matters at this share of the tables is worth inviting to all.
const WORTHWHILE: f64 = 0.05;
/// Ten agents that each raise ten kinds of anomaly. Beyond that the pair that was longest unused is forgotten, which
/// only has its agent invited again.
const MAX_PAIRS: usize = 1000;

/// The agent that raised an anomaly, and the label that it spoke for most.
pub(super) type Occasion = (Name, Name);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Experience {
    /// By occasion and invited agent.
    pairs: BTreeMap<(Occasion, Name), Attendance>,
    /// How often anything was noted.
    notes: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Attendance {
    tables: f64,
    mattered: f64,
    last_note: u64,
}

impl Attendance {
    fn is_dispensable(&self) -> bool {
        self.tables >= ENOUGH && self.mattered < WORTHWHILE * self.tables
    }
}

impl Experience {
    /// Notes that an agent has sat at one more table.
    pub(super) fn note(&mut self, occasion: &Occasion, agent: &Name, has_mattered: bool) {
        self.notes += 1;
        let known = self.pairs.entry((occasion.clone(), agent.clone())).or_default();
        *known = Attendance {
            tables: known.tables * MEMORY + 1.0,
            mattered: known.mattered * MEMORY + f64::from(has_mattered),
            last_note: self.notes,
        };
        if self.pairs.len() > MAX_PAIRS {
            let oldest = self.pairs.values().map(|it| it.last_note).min();
            self.pairs.retain(|_, it| Some(it.last_note) != oldest);
        }
    }

    /// The agents that are known to be of little use on this occasion.
    pub(super) fn dispensable<'a>(&'a self, occasion: &'a Occasion) -> impl Iterator<Item = &'a Name> {
        let pairs = self.pairs.range((occasion.clone(), Name::default())..);
        let own = pairs.take_while(move |((other, _), _)| other == occasion);
        own.filter(|(_, attendance)| attendance.is_dispensable()).map(|((_, agent), _)| agent)
    }

    /// All that is known, by source, label and agent.
    pub(super) fn lessons(&self) -> impl Iterator<Item = Invitation> {
        self.pairs.iter().map(|(((source, label), agent), attendance)| Invitation {
            source: source.clone(),
            label: label.clone(),
            agent: agent.clone(),
            tables: attendance.tables,
            mattered: attendance.mattered / attendance.tables,
            always: !attendance.is_dispensable(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn however_long_an_agent_was_of_no_use_a_dozen_tables_bring_it_back() {
        let (mut experience, occasion) = (Experience::default(), ("phone".into(), "fire".into()));
        let mut is_left_out_after = |tables: usize, has_mattered| {
            (0..tables).for_each(|_| experience.note(&occasion, &"buses".into(), has_mattered));
            experience.dispensable(&occasion).count() == 1
        };
        assert!(!is_left_out_after(30, false));
        assert!(is_left_out_after(10_000, false));
        assert!(!is_left_out_after(12, true));
    }

    #[test]
    fn the_pair_that_was_longest_unused_makes_room() {
        let (mut experience, occasion) = (Experience::default(), ("phone".into(), "fire".into()));
        for number in 0..2 * MAX_PAIRS {
            experience.note(&occasion, &"buses".into(), false);
            experience.note(&occasion, &Name::new(number.to_string()), false);
        }
        assert_eq!(experience.lessons().count(), MAX_PAIRS);
        assert_eq!(experience.dispensable(&occasion).collect::<Vec<_>>(), ["buses"]);
    }
}
