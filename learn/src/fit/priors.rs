//! How common, large and long each kind of incident is.

use roundtable::{Prior, Priors};
use roundtable_ontology::{LabelId, LabelTree, Range};

use super::ranges;
use crate::estimate::{Estimate, Topic, rounded};
use crate::examples::{Example, Examples};

/// A leaf's frequency is worth so many incidents of its own: the shape of a Gamma prior on its rate.
const WORTH: f64 = 4.0;
/// It changes only if its count is so many standard deviations off.
const DEVIATIONS: f64 = 2.0;
/// A point or an instant still has this size and length, as it has at a table.
const LEAST_KM: f64 = 0.2;
const LEAST_HOURS: f64 = 0.1;

/// A range of a prior, with its key and how an example measures.
type Measure = (&'static str, fn(Prior) -> Option<Range>, fn(&Example) -> Option<f64>);

const MEASURES: [Measure; 2] = [
    (
        "extent_km",
        |it| it.extent_km,
        |it| Some((it.bounds.width().max(it.bounds.height()).0 / 1e3).max(LEAST_KM)),
    ),
    (
        "hours",
        |it| it.hours,
        |it| Some((it.interval.end()? - it.interval.start()).as_hours().max(LEAST_HOURS)),
    ),
];

pub(crate) fn fit(labels: &LabelTree, priors: &Priors, examples: &Examples) -> Vec<Estimate> {
    let mut estimates = Vec::new();
    for (leaf, &label) in labels.leaves().iter().enumerate() {
        estimates.push(frequency(labels, priors, leaf, examples));
        for (key, of, measure) in MEASURES {
            let Some(current) = of(priors.of(leaf)) else { continue };
            let alike = |other| of(priors.of(other)) == Some(current);
            let (values, grounds) = examples.of_leaf((leaf, labels), alike, measure);
            let estimate = Estimate::of(Topic::Priors, labels.name(label), Some(key), ranges::text(current));
            estimates.push(
                estimate.fit(values.len(), grounds, || ranges::fit(current, &values).map(ranges::text)),
            );
        }
    }
    estimates.retain(|estimate| estimate.examples > 0);
    estimates
}

/// How well the frequencies foresee the examples' labels: the mean logarithm of their shares.
pub(crate) fn aptness(labels: &LabelTree, priors: &Priors, examples: &Examples) -> Option<f64> {
    let logs = examples.incidents.iter().map(|example| share(labels, priors, example.label).ln());
    (!examples.incidents.is_empty()).then(|| logs.sum::<f64>() / examples.incidents.len() as f64)
}

/// The share of all incidents that have this label, or a kind of it.
fn share(labels: &LabelTree, priors: &Priors, label: LabelId) -> f64 {
    let total = |family| -> f64 {
        let leaves = labels.leaves().iter().enumerate().filter(|&(_, &leaf)| labels.is(leaf, family));
        leaves.map(|(leaf, _)| priors.of(leaf).frequency).sum()
    };
    total(label) / total(LabelId::INCIDENT)
}

fn frequency(labels: &LabelTree, priors: &Priors, leaf: usize, examples: &Examples) -> Estimate {
    let (label, current, all) = (labels.leaves()[leaf], priors.of(leaf).frequency, examples.incidents.len());
    let own = share(labels, priors, label);
    // An example with an inner label is shared out among its leaves.
    let possible = examples.incidents.iter().filter(|example| labels.is(label, example.label));
    let seen = possible.fold(0.0, |sum, example| sum + own / share(labels, priors, example.label));
    let expected = own * all as f64;
    let grounds = format!("incidents of all kinds, {seen:.0} of them this where {expected:.1} were expected");
    Estimate::of(Topic::Priors, labels.name(label), Some("frequency"), current.to_string()).fit(
        all,
        grounds,
        || {
            // On the scale of square roots a count has a standard deviation of a half, however small it is.
            let is_clear = 2.0 * ((seen + 0.375).sqrt() - (expected + 0.375).sqrt()).abs() >= DEVIATIONS;
            is_clear.then(|| rounded(current * (seen + WORTH) / (expected + WORTH)).to_string())
        },
    )
}
