//! How each label shows in each kind of source.

use roundtable_config::SourceKind;
use roundtable_isa::{Effect, Knowledge, Signature, Talk};
use roundtable_ontology::LabelTree;

use super::scatter::Scatter;
use super::{effects, ranges};
use crate::estimate::{Estimate, Topic};
use crate::examples::{Example, Examples};

type EffectsOf = fn(&Signature) -> &Vec<Effect>;

/// The kinds whose readings are a multiple of the normal value, each with a guess at its relative error.
const MULTIPLES: [(SourceKind, EffectsOf, f64); 3] = [
    (SourceKind::Cellular, |signature| &signature.cellular, 0.15),
    (SourceKind::Counts, |signature| &signature.counts, 0.25),
    (SourceKind::Transit, |signature| &signature.transit, 0.35),
];
/// Fewer extra posts than this, an hour and square kilometre, cannot be told from none.
const FEWEST_POSTS: f64 = 0.2;

/// An estimate for each leaf and kind of source of which there is any example.
pub(crate) fn fit(knowledge: &Knowledge, examples: &Examples) -> Vec<Estimate> {
    let mut estimates = Vec::new();
    for leaf in 0..knowledge.signatures.len() {
        estimates.extend(MULTIPLES.map(|kind| multiples(knowledge, leaf, kind, examples)));
        estimates.push(levels(knowledge, leaf, examples));
        estimates.extend(posts(knowledge, leaf, examples));
    }
    estimates.retain(|estimate| estimate.examples > 0);
    estimates
}

/// How much better than `not_incident` the signatures explain the examples' readings: the mean log-likelihood ratio.
pub(crate) fn aptness(knowledge: &Knowledge, examples: &Examples) -> Option<f64> {
    let mut gains = Vec::new();
    for (kind, of, spread) in MULTIPLES {
        let ordinary = ordinary(examples, kind, spread);
        for example in &examples.incidents {
            let Some(readings) = Scatter::of(example.of_kind(kind)) else { continue };
            let leaves = knowledge.labels.leaves().iter().zip(&knowledge.signatures);
            let leaves = leaves.filter(|&(&leaf, _)| knowledge.labels.is(leaf, example.label));
            let models: Vec<_> = leaves.map(|(_, signature)| ordinary.under(of(signature))).collect();
            gains.push(readings.gain(&Scatter::mean(&models), &ordinary));
        }
    }
    (!gains.is_empty()).then(|| gains.iter().sum::<f64>() / gains.len() as f64)
}

fn ordinary(examples: &Examples, kind: SourceKind, spread: f64) -> Scatter {
    Scatter::ordinary(examples.calm.iter().filter(|reading| reading.kind == kind), spread)
}

fn estimate(labels: &LabelTree, leaf: usize, kind: SourceKind, before: String) -> Estimate {
    Estimate::of(Topic::Signatures, labels.name(labels.leaves()[leaf]), Some(kind.name()), before)
}

fn multiples(
    Knowledge { labels, signatures, .. }: &Knowledge,
    leaf: usize,
    (kind, of, spread): (SourceKind, EffectsOf, f64),
    examples: &Examples,
) -> Estimate {
    let current = of(&signatures[leaf]);
    let alike = |other: usize| of(&signatures[other]) == current;
    let (found, grounds) =
        examples.of_leaf((leaf, labels), alike, |example| Scatter::of(example.of_kind(kind)));
    estimate(labels, leaf, kind, effects_text(current)).fit(found.len(), grounds, || {
        effects::fit(current, &found, &ordinary(examples, kind, spread)).as_deref().map(effects_text)
    })
}

/// A gauge keeps the unit of its heights to itself, so only the shares can be fitted.
fn levels(Knowledge { labels, signatures, .. }: &Knowledge, leaf: usize, examples: &Examples) -> Estimate {
    let current = &signatures[leaf].levels;
    let ratios = |example: &Example| {
        let ratios = example.of_kind(SourceKind::Levels).filter_map(|reading| Some(reading.log_ratio?.exp()));
        Some(ratios.collect::<Vec<_>>()).filter(|ratios| !ratios.is_empty() && !current.is_empty())
    };
    let (found, grounds) = examples.of_leaf((leaf, labels), |other| other == leaf, ratios);
    estimate(labels, leaf, SourceKind::Levels, effects_text(current))
        .fit(found.len(), grounds, || effects::fit_shares(current, &found).as_deref().map(effects_text))
}

/// Texts stay with their agent, so only the rate can be fitted.
fn posts(knowledge: &Knowledge, leaf: usize, examples: &Examples) -> Option<Estimate> {
    let Knowledge { labels, signatures, settings, .. } = knowledge;
    let current = signatures[leaf].posts.as_ref()?;
    let per_hour = |example: &Example| {
        let readings = || example.of_kind(SourceKind::Posts);
        let exposure = (settings.cell_m.0 / 1e3).powi(2) * readings().map(|it| it.hours).sum::<f64>();
        let extra: f64 = readings().map(|reading| reading.observed - reading.expected).sum();
        (exposure > 0.0).then(|| (extra / exposure).max(FEWEST_POSTS))
    };
    let alike =
        |other: usize| signatures[other].posts.as_ref().is_some_and(|it| it.per_hour == current.per_hour);
    let (found, grounds) = examples.of_leaf((leaf, labels), alike, per_hour);
    Some(estimate(labels, leaf, SourceKind::Posts, talk_text(current, labels)).fit(
        found.len(),
        grounds,
        || {
            let per_hour = ranges::fit(current.per_hour, &found)?;
            Some(talk_text(&Talk { per_hour, ..current.clone() }, labels))
        },
    ))
}

fn effects_text(effects: &[Effect]) -> String {
    let text = |it: &Effect| {
        format!("{{ times = {}, share = {}{} }}", ranges::text(it.times), it.share, wide(it.wide))
    };
    format!("[{}]", effects.iter().map(text).collect::<Vec<_>>().join(", "))
}

fn talk_text(talk: &Talk, labels: &LabelTree) -> String {
    let words: Vec<_> =
        talk.words.iter().map(|&(list, share)| format!("{} = {share}", labels.name(list))).collect();
    format!(
        "{{ per_hour = {}, words = {{ {} }}{} }}",
        ranges::text(talk.per_hour),
        words.join(", "),
        wide(talk.wide)
    )
}

fn wide(is_wide: bool) -> &'static str {
    if is_wide { ", wide = true" } else { "" }
}
