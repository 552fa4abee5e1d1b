//! How well a deployment does over one stretch of time, and whether another does better.

use roundtable::Reliability;
use roundtable_ontology::{Incident, LabelTree};
use roundtable_sim::score::score;
use serde::{Deserialize, Serialize};

use crate::fit::reliability::probability;
use crate::history::Case;
use crate::known::{Known, reported};

/// Smaller differences than these, in a Brier score, a mean log-likelihood and minutes of delay, decide nothing.
const ERROR_STEP: f64 = 0.01;
const FIT_STEP: f64 = 0.02;
const DELAY_STEP: f64 = 2.0;
/// Reports of which nothing is known may grow by this share, and this number, before that counts against a change.
const UNJUDGED_GROWTH: (f64, f64) = (0.25, 2.0);

/// What was not or could not be measured is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Score {
    pub(crate) known: usize,
    pub(crate) found: usize,
    /// False and duplicate reports.
    pub(crate) other: usize,
    /// Reports of which an incomplete truth says nothing. They are in no other figure.
    pub(crate) unjudged: Option<usize>,
    pub(crate) f1: Option<f64>,
    pub(crate) label_exact: Option<f64>,
    pub(crate) median_delay_min: Option<f64>,
    /// The Brier scores of incidents' and situations' confidence.
    pub(crate) incident_error: Option<f64>,
    pub(crate) situation_error: Option<f64>,
    /// Mean log-likelihoods: of real incidents' readings under the signatures, and of their labels under the priors.
    pub(crate) signature_fit: Option<f64>,
    pub(crate) prior_fit: Option<f64>,
}

/// How one score stands to an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trend {
    Better,
    Same,
    Worse,
    /// There was nothing to find, and nothing false to avoid.
    Untested,
}

impl Score {
    /// Of a replay's incidents, as by `roundtable score`.
    pub(crate) fn of_replay<'a>(
        incidents: impl Iterator<Item = &'a Incident>,
        known: &Known,
        labels: &LabelTree,
    ) -> Self {
        let (judged, unjudged): (Vec<_>, Vec<_>) =
            incidents.map(reported).partition(|it| known.speaks_of(it));
        let unjudged = unjudged.iter().filter(|it| it.merged_into.is_none() && known.covers(it.detected_at));
        let figures = score(&known.truth, &judged, labels);
        Self {
            known: figures.known,
            found: figures.found,
            other: figures.other,
            unjudged: (!known.is_complete()).then(|| unjudged.count()),
            f1: figures.f1,
            label_exact: figures.label_exact,
            median_delay_min: figures.median_delay_min,
            ..Self::default()
        }
    }

    /// Of incidents on record, weighed again. One counts as announced if it comes out more likely than not.
    pub(crate) fn of_cases(cases: &[Case], reliability: &Reliability) -> Self {
        let confidence =
            |case: &Case| probability(case.log_odds(&case.peak, |source| reliability.of(source)));
        let announced =
            |real| cases.iter().filter(|&case| case.real == real && confidence(case) >= 0.5).count();
        let (known, found, other) =
            (cases.iter().filter(|case| case.real).count(), announced(true), announced(false));
        let errors = cases.iter().map(|case| (confidence(case) - f64::from(case.real)).powi(2));
        Self {
            known,
            found,
            other,
            f1: (known + other > 0).then(|| 2.0 * found as f64 / (known + found + other) as f64),
            incident_error: (!cases.is_empty()).then(|| errors.sum::<f64>() / cases.len() as f64),
            ..Self::default()
        }
    }

    /// The first figure that differs decides, in the order of what matters most to a control room.
    pub(crate) fn against(&self, before: &Self) -> Trend {
        let (share, number) = UNJUDGED_GROWTH;
        if self
            .unjudged
            .zip(before.unjudged)
            .is_some_and(|(now, then)| now as f64 > then as f64 * (1.0 + share) + number)
        {
            return Trend::Worse;
        } else if self.known + self.other + before.other == 0 {
            return Trend::Untested;
        }
        let gains = self.merits().into_iter().zip(before.merits());
        let mut gains =
            gains.filter_map(|((now, step), (then, _))| Some(now? - then?).filter(|gain| gain.abs() > step));
        gains.next().map_or(Trend::Same, |gain| if gain > 0.0 { Trend::Better } else { Trend::Worse })
    }

    /// Each figure such that more is better, with the difference that it must exceed to count.
    fn merits(&self) -> [(Option<f64>, f64); 8] {
        let less = |figure: Option<f64>| figure.map(|figure| -figure);
        [
            (self.f1, 0.0),
            (Some(-(self.other as f64)), 0.0),
            (self.label_exact, 0.0),
            (less(self.median_delay_min), DELAY_STEP),
            (less(self.incident_error), ERROR_STEP),
            (less(self.situation_error), ERROR_STEP),
            (self.signature_fit, FIT_STEP),
            (self.prior_fit, FIT_STEP),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finding_more_by_announcing_everything_is_worse_where_the_truth_is_incomplete() {
        let before = Score { known: 10, found: 5, unjudged: Some(8), f1: Some(0.67), ..Score::default() };
        let after = |unjudged| Score { found: 10, unjudged: Some(unjudged), f1: Some(1.0), ..before.clone() };
        assert_eq!([12, 13].map(|unjudged| after(unjudged).against(&before)), [Trend::Better, Trend::Worse]);
    }
}
