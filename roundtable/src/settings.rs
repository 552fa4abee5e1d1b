//! What an operator can set about tables and their manager.

use roundtable_ontology::{Metres, Span};
use serde::Deserialize;

use crate::Reliability;

/// The `[tables]` section of a deployment. `docs/accuracy.md` says how the defaults were chosen.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// How many false alarms a day the operator will bear. The thresholds that meet it are learnt.
    pub false_alarms_per_day: f64,
    /// The least confidence with which anything is announced, whatever the budget allows.
    pub announce: f64,
    /// A table that closes unannounced with at least this confidence is undecided; below it, nothing. An
    /// incident that ends below it, or falls far below it, is withdrawn.
    pub doubt: f64,
    /// The score at which an incident is as likely as not, until the past says otherwise. It stands for the prior
    /// odds of any one box, and for the search having picked the best of many.
    pub even_odds: f64,
    /// The deepest label with at least this share of the probability is the one reported.
    pub label_share: f64,
    /// A box with fewer supporting sensor-intervals, or witnesses, is discarded as noise.
    pub min_support: u32,
    /// A source that answers no queries cannot be asked for more. With this much evidence from one, a table is
    /// undecided however low its confidence.
    pub lone_report: f64,
    /// The most that one report's log-likelihood ratio counts. Against a label, `veto_limit` applies too.
    pub report_limit: f64,
    /// The most that one sensor counts, however often it repeats itself.
    pub sensor_limit: f64,
    /// The most that one source counts for an incident.
    pub source_limit: f64,
    /// The most that one source counts against an incident, so that a faulty one has no veto.
    pub veto_limit: f64,
    /// How far a table looks beyond its box, at least.
    pub margin_m: Metres,
    /// How far a new table looks back before its anomaly, at least.
    pub look_back: Span,
    /// An incident ends when its sources have seen nothing of it for this long, at least.
    pub lull: Span,
    /// An incident ends when its sources have said nothing at all for this long, at least.
    pub silence: Span,
    /// An anomaly is near a table if it lies within this share of the box's size from the box.
    pub nearness: f64,
    /// Tables with boxes A and B merge when area(A ∪ B) < `alpha` · area(A ∩ B).
    pub alpha: f64,
    /// How many times as likely a label is where a situation expects it; 1 turns that off.
    pub expected_times: f64,
    /// How far beyond a situation's area that holds.
    pub expected_within_m: Metres,
    /// Whether every table asks every agent, whatever the manager has learnt about their use.
    pub invite_everyone: bool,
    /// The most tables that are open at once.
    pub max_tables: usize,
    /// The most reports that all tables together hold.
    pub max_reports: usize,
    /// What is left of a table's history when load forces it to be shortened, at least.
    pub short_history: Span,
    /// How far each source is believed. A deployment gives it in a section of its own.
    #[serde(skip)]
    pub reliability: Reliability,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            false_alarms_per_day: Self::USUAL_BUDGET,
            announce: 0.25,
            doubt: 0.15,
            even_odds: 8.0,
            label_share: 0.65,
            min_support: 2,
            // Odds of twenty to one after tempering, where "strong" begins on the usual scale of Bayes factors.
            lone_report: 2.9,
            report_limit: 12.0,
            sensor_limit: 14.0,
            source_limit: 24.0,
            veto_limit: 5.0,
            margin_m: Metres(1000.0),
            look_back: Span::minutes(30),
            lull: Span::minutes(45),
            silence: Span::hours(3),
            nearness: 0.25,
            alpha: 2.5,
            expected_times: 5.0,
            expected_within_m: Metres(1000.0),
            invite_everyone: false,
            max_tables: 1000,
            max_reports: 500_000,
            short_history: Span::minutes(15),
            reliability: Reliability::default(),
        }
    }
}

impl Settings {
    /// One in ten days.
    pub(crate) const USUAL_BUDGET: f64 = 0.1;

    /// Each setting that is out of range, with what it must be.
    pub fn faults(&self) -> Vec<(&'static str, &'static str)> {
        let positive = |value: f64| value > 0.0 && value.is_finite();
        let checks = [
            (
                "false_alarms_per_day",
                (0.001..=1000.0).contains(&self.false_alarms_per_day),
                "from 0.001 to 1000",
            ),
            ("announce", 0.0 < self.announce && self.announce < 1.0, "between 0 and 1"),
            ("doubt", (0.0..self.announce).contains(&self.doubt), "at least 0 and below `announce`"),
            ("even_odds", self.even_odds.is_finite(), "a finite number"),
            ("label_share", (0.5..=1.0).contains(&self.label_share), "from 0.5 to 1"),
            ("min_support", self.min_support > 0, "at least 1"),
            ("lone_report", positive(self.lone_report), "above 0"),
            ("report_limit", positive(self.report_limit), "above 0"),
            ("sensor_limit", positive(self.sensor_limit), "above 0"),
            ("source_limit", positive(self.source_limit), "above 0"),
            ("veto_limit", positive(self.veto_limit), "above 0"),
            ("margin_m", (1.0..=1e6).contains(&self.margin_m.0), "from 1 to 1000000"),
            ("look_back", self.look_back > Span::ZERO, "longer than 0s"),
            ("lull", self.lull > Span::ZERO, "longer than 0s"),
            ("silence", self.silence >= self.lull, "at least as long as `lull`"),
            ("nearness", (0.0..=10.0).contains(&self.nearness), "from 0 to 10"),
            ("alpha", self.alpha >= 1.0, "at least 1"),
            ("expected_times", (1.0..=1000.0).contains(&self.expected_times), "from 1 to 1000"),
            ("expected_within_m", (0.0..=1e6).contains(&self.expected_within_m.0), "from 0 to 1000000"),
            ("max_tables", self.max_tables > 0, "at least 1"),
            ("max_reports", self.max_reports > 0, "at least 1"),
        ];
        checks.into_iter().filter(|&(_, sound, _)| !sound).map(|(key, _, must_be)| (key, must_be)).collect()
    }
}
