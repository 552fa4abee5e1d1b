//! How far each source is to be believed.
//!
//! An incident's log odds are the sum of its sources' evidence, each times its reliability, less a bar. That is a
//! logistic regression, and the reliabilities are its coefficients: they are those under which the judged incidents
//! come out most as they were judged. A source that cries wolf alone falls until it needs a second to bear it out.

use std::collections::BTreeMap;

use roundtable::Reliability;
use roundtable_ontology::{CITIZENS, Name};

use crate::estimate::{Estimate, MIN_EXAMPLES, Topic};
use crate::history::{Case, Weights};

/// Reliability is tried in twentieths, from a tenth up.
const STEPS: std::ops::RangeInclusive<u32> = 2..=20;
/// The standard deviation of the prior on the logarithm of its change: halving it costs about two.
const SPREAD: f64 = 0.35;
/// The least gain in log-likelihood, beyond that cost, that is worth a change.
const MIN_GAIN: f64 = 2.0;
/// The share of judgements that are taken to be mistaken, so that no single one weighs much.
const MISTAKEN: f64 = 0.05;
/// How much it counts that a real incident is announced as early as it was, beside its being announced at all.
const EARLINESS: f64 = 0.25;
/// A source supports an incident from this evidence on, as at a table.
const SUPPORT: f64 = 0.7;
/// Sources are fitted in turn, so many times over.
const SWEEPS: usize = 3;

/// New reliabilities for some of the sources.
type Factors<'a> = BTreeMap<&'a Name, f64>;

/// An estimate for each source that has supported a case. Citizens have a reliability of their own.
pub(crate) fn fit<'a>(current: &Reliability, cases: &'a [Case]) -> Vec<Estimate> {
    let mut records: BTreeMap<&Name, (usize, usize)> = BTreeMap::new();
    for case in cases {
        for (source, _) in
            case.peak.iter().filter(|&(source, &weight)| weight >= SUPPORT && source != CITIZENS)
        {
            let (all, wrong) = records.entry(source).or_default();
            (*all, *wrong) = (*all + 1, *wrong + usize::from(!case.real));
        }
    }
    let merit = |factors: &Factors| {
        let reliability = |source: &Name| factors.get(source).copied().unwrap_or_else(|| current.of(source));
        let cost =
            |(source, factor): (&&Name, &f64)| 0.5 * ((factor / current.of(source)).ln() / SPREAD).powi(2);
        cases.iter().map(|case| log_likelihood(case, reliability)).sum::<f64>()
            - factors.iter().map(cost).sum::<f64>()
    };
    let best = |trials: Vec<Factors<'a>>| {
        trials.into_iter().map(|trial| (merit(&trial), trial)).max_by(|a, b| a.0.total_cmp(&b.0))
    };
    // Sources that err together cover for each other, so those that are mostly wrong are first lowered as one.
    let suspects = records.iter().filter(|&(_, &(all, wrong))| wrong >= MIN_EXAMPLES && 2 * wrong > all);
    let together =
        |step: f64| suspects.clone().map(|(&source, _)| (source, step.min(current.of(source)))).collect();
    let mut fitted = best(steps().map(together).collect()).map(|(_, factors)| factors).unwrap_or_default();
    for (&source, &(all, wrong)) in std::iter::repeat_n(&records, SWEEPS).flatten() {
        fitted.remove(source);
        let has_grounds = |&step: &f64| (if step < current.of(source) { wrong } else { all }) >= MIN_EXAMPLES;
        let with = |step| fitted.clone().into_iter().chain([(source, step)]).collect();
        let found = best(steps().filter(has_grounds).map(with).collect());
        if let Some((_, clear)) = found.filter(|&(found, _)| found >= merit(&fitted) + MIN_GAIN) {
            fitted = clear;
        }
    }
    let estimate = |(&source, &(all, wrong)): (&&Name, &(usize, usize))| {
        let grounds = format!("incidents that it supported, {wrong} of them false");
        Estimate::of(Topic::Reliability, source, None, current.of(source).to_string()).fit(
            all,
            grounds,
            || fitted.get(source).map(f64::to_string),
        )
    };
    records.iter().map(estimate).collect()
}

/// The probability that goes with these log odds.
pub(crate) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn steps() -> impl Iterator<Item = f64> {
    STEPS.map(|step| f64::from(step) / f64::from(*STEPS.end()))
}

fn log_likelihood(case: &Case, reliability: impl Fn(&Name) -> f64) -> f64 {
    let real = |weights: &Weights| {
        MISTAKEN + (1.0 - 2.0 * MISTAKEN) * probability(case.log_odds(weights, &reliability))
    };
    match case.real {
        true => real(&case.peak).ln() + EARLINESS * real(&case.first).ln(),
        false => (1.0 - real(&case.peak)).ln(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(count: usize, real: bool, weights: &[(&str, f64)]) -> Vec<Case> {
        let peak: Weights = weights.iter().map(|&(source, weight)| (source.into(), weight)).collect();
        vec![Case { real, first: peak.clone(), peak, bar: 10.0 }; count]
    }

    fn changes(current: &Reliability, cases: &[Case]) -> Vec<(String, f64)> {
        let change = |it: &Estimate| Some((it.subject.to_string(), it.change()?.parse().unwrap()));
        fit(current, cases).iter().filter_map(change).collect()
    }

    #[test]
    fn a_source_that_cries_wolf_falls_until_it_cannot_announce_alone_and_no_further() {
        let cases =
            [cases(20, true, &[("phone", 14.0), ("posts", 8.0)]), cases(10, false, &[("posts", 18.0)])]
                .concat();
        let found = changes(&Reliability::default(), &cases);
        let [(source, reliability)] = &found[..] else { panic!("{found:?}") };
        assert!(source == "posts" && (0.3..10.0 / 18.0).contains(reliability), "{found:?}");
        assert_eq!(changes(&Reliability::new([("posts".into(), *reliability)]), &cases), []);
    }

    #[test]
    fn two_sources_that_err_together_both_fall() {
        let found = changes(&Reliability::default(), &cases(8, false, &[("a", 12.0), ("b", 12.0)]));
        assert!(found.len() == 2 && found[0].1 + found[1].1 < 10.0 / 12.0, "{found:?}");
    }

    #[test]
    fn three_false_alarms_change_nothing() {
        let cases = [cases(9, true, &[("phone", 20.0), ("posts", 1.0)]), cases(3, false, &[("posts", 14.0)])]
            .concat();
        assert_eq!(changes(&Reliability::default(), &cases), []);
    }

    #[test]
    fn a_source_that_has_been_mended_rises_again() {
        let found = changes(&Reliability::new([("posts".into(), 0.4)]), &cases(12, true, &[("posts", 20.0)]));
        assert!(found[0].1 > 0.55, "{found:?}");
    }
}
