//! How often each rule is right.
//!
//! A situation's confidence is its incidents' times its rule's. So the rule's is the number of its situations that
//! held, over the number that would have if the rule were always right: the sum of their incidents' confidences.

use std::collections::BTreeMap;

use roundtable_ontology::Name;

use crate::estimate::{Estimate, Topic, rounded};
use crate::history::Inference;

/// The confidence that a rule has is worth so many situations.
const WORTH: f64 = 10.0;
/// A smaller change would not show in an alarm.
const MIN_CHANGE: f64 = 0.05;
/// With less, a rule's situations would drop below its floor, and it could never clear its name.
const LEAST: f64 = 0.1;

/// An estimate for each of the `current` rules that has made an inference.
pub(crate) fn fit(current: &BTreeMap<Name, f64>, inferences: &[Inference]) -> Vec<Estimate> {
    let estimate = |(rule, &before): (&Name, &f64)| {
        let own = || inferences.iter().filter(|inference| inference.rule == *rule);
        let (held, premises) = (own().filter(|it| it.held).count(), own().map(|it| it.premises).sum::<f64>());
        let fitted = ((held as f64 + WORTH * before) / (premises + WORTH)).clamp(LEAST, 1.0);
        Estimate::of(Topic::RuleConfidence, rule, None, before.to_string()).fit(
            own().count(),
            format!("situations, of which {held} held"),
            || ((fitted - before).abs() >= MIN_CHANGE).then(|| rounded(fitted).to_string()),
        )
    };
    current.iter().map(estimate).filter(|estimate| estimate.examples > 0).collect()
}

/// The Brier score of the situations' confidence under these rules.
pub(crate) fn error(rules: &BTreeMap<Name, f64>, inferences: &[Inference]) -> Option<f64> {
    let error = |it: &Inference| Some((rules.get(&it.rule)? * it.premises - f64::from(it.held)).powi(2));
    let errors: Vec<f64> = inferences.iter().filter_map(error).collect();
    (!errors.is_empty()).then(|| errors.iter().sum::<f64>() / errors.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_not_blamed_for_incidents_that_were_doubtful_anyway() {
        let fitted = |premises| {
            let half =
                (0..30).map(|number| Inference { rule: "Rule".into(), premises, held: number % 2 == 0 });
            fit(&[("Rule".into(), 1.0)].into(), &half.collect::<Vec<_>>()).remove(0).fitted
        };
        assert_eq!((fitted(0.5), fitted(1.0).as_deref()), (None, Some("0.62")));
    }
}
