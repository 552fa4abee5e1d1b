//! Which exit an undecided table takes, by its label.

use roundtable_ontology::{Fallback, LabelId, LabelTree, Metres, Name, Span};
use serde::Deserialize;

/// Labels that anybody can tell from a window, and that are not worth an expert's time.
const EVERYDAY: [&str; 3] = ["not_disaster", "gathering", "traffic_disruption"];
/// Long enough for a duty officer who is busy with something else.
const EXPERTS_DEADLINE: Span = Span::minutes(30);
/// Whoever has not looked out of the window by then will not.
const CITIZENS_DEADLINE: Span = Span::minutes(15);

/// The three ways out of the paper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// It is put to an expert.
    Expert,
    /// Citizens nearby are asked.
    Citizens,
    /// Nobody is asked. It closes when its evidence stops.
    Close,
}

/// One `[[undecided]]` entry of a deployment.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ExitRule {
    /// It applies to this label and its kinds.
    pub label: Name,
    /// Who is asked.
    pub exit: Exit,
    /// How long a table is left to decide by itself.
    pub after: Span,
    /// How long people have to answer; unless given, 30 minutes for an expert and 15 for citizens.
    pub deadline: Option<Span>,
    /// What happens if no expert answers.
    pub fallback: Fallback,
    /// The exit if no citizen can be asked, or they do not settle it.
    pub otherwise: Exit,
    /// How many citizens are asked.
    pub citizens: usize,
    /// How far from the box their home may be.
    pub within_m: Metres,
    /// How long a citizen is left in peace after a question.
    pub rest: Span,
}

impl Default for ExitRule {
    fn default() -> Self {
        Self {
            label: Name::new_static("incident"),
            exit: Exit::Expert,
            // One slot of the fastest counting agent, so that a passing doubt bothers nobody.
            after: Span::minutes(5),
            deadline: None,
            fallback: Fallback::Close,
            otherwise: Exit::Close,
            // Three new members who agree can settle a table either way, and not all will answer.
            citizens: 5,
            within_m: Metres(1000.0),
            rest: Span::hours(6),
        }
    }
}

impl ExitRule {
    /// Each setting that is out of range, with what it must be.
    pub fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let is_timely = |deadline: Span| (Span::seconds(1)..=Span::days(7)).contains(&deadline);
        let checks = [
            ("after", self.after <= Span::days(1), "at most 1d"),
            ("deadline", self.deadline.is_none_or(is_timely), "from 1s to 7d"),
            ("otherwise", self.otherwise != Exit::Citizens, r#""expert" or "close""#),
            ("citizens", (1..=100).contains(&self.citizens), "from 1 to 100"),
            ("within_m", (0.0..=1e5).contains(&self.within_m.0), "from 0 to 100000"),
            ("rest", self.rest <= Span::days(365), "at most 365d"),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }

    /// Whether a table that citizens have not settled goes no further.
    pub(super) fn closes_after_citizens(&self) -> bool {
        self.exit != Exit::Expert && self.otherwise != Exit::Expert
    }

    pub(super) fn experts_deadline(&self) -> Span {
        self.deadline.unwrap_or(EXPERTS_DEADLINE)
    }

    pub(super) fn citizens_deadline(&self) -> Span {
        self.deadline.unwrap_or(CITIZENS_DEADLINE)
    }
}

/// What becomes of undecided tables. Where no rule applies, traffic and gatherings are put to citizens and all else
/// to an expert.
#[derive(Clone, Debug, Default)]
pub struct ExitPolicy(Vec<ExitRule>);

impl ExitPolicy {
    /// Of these rules, the one with the most specific label applies.
    pub fn new(rules: Vec<ExitRule>) -> Self {
        Self(rules)
    }

    /// The rule for a table with this label.
    pub fn rule(&self, label: LabelId, labels: &LabelTree) -> ExitRule {
        let lineage = || labels.lineage(label).map(|label| labels.name(label));
        let given = lineage().find_map(|name| self.0.iter().find(|rule| rule.label == *name));
        given.cloned().unwrap_or_else(|| match lineage().find(|name| EVERYDAY.contains(&name.as_str())) {
            Some(label) => ExitRule { label: label.clone(), exit: Exit::Citizens, ..ExitRule::default() },
            None => ExitRule::default(),
        })
    }
}
