//! One label's effects on one kind of source.
//!
//! The likeliest rise and the likeliest fall are found by trying every range. They do not replace the effects
//! that the label had, but are mixed with them, which bounds the harm: if the old ones keep half their shares, no
//! reading that they explained loses more than half its likelihood ratio.

use roundtable_isa::Effect;
use roundtable_ontology::Range;

use super::scatter::{BIN, REACH, Scatter};
use crate::estimate::{pull, rounded};

/// The effects that a label has are worth so many examples.
const WORTH: f64 = 6.0;
/// In bins: an effect is at least 20% off normal, since less is what a wet day does, and its range spans a factor
/// of 1.6, since the next incident will not be just like the last.
const NEAREST: i32 = 2;
const NARROWEST: i32 = 5;
/// Shares are tried in these steps, up to this. With more, one sensor that is spared would veto an incident.
const SHARE_STEP: f64 = 0.05;
const MAX_SHARE: f64 = 0.85;
/// A smaller share is not worth its place in the list.
const MIN_SHARE: f64 = 0.04;
/// The least gain in log-likelihood for each reading that is worth a change: an eighth more likely.
const MIN_GAIN: f64 = 0.12;
/// Two effects are one if their ranges have this share of the wider in common, on the log scale.
const SAME: f64 = 0.5;

/// Better effects than `current` for incidents whose readings scatter like `examples`, if there clearly are any.
pub(super) fn fit(current: &[Effect], examples: &[Scatter], ordinary: &Scatter) -> Option<Vec<Effect>> {
    let (pooled, pull) = (Scatter::mean(examples), pull(examples.len(), WORTH));
    let found = [-1, 1].into_iter().filter_map(|direction| likeliest(direction, &pooled, ordinary, current));
    let mut effects: Vec<Effect> =
        current.iter().map(|it| Effect { share: it.share * (1.0 - pull), ..*it }).collect();
    for new in found.map(|it| Effect { share: it.share * pull, ..it }) {
        match effects.iter_mut().find(|old| is_same(old, &new)) {
            Some(old) => *old = joined(old, &new),
            None => effects.push(new),
        }
    }
    let effects = tidied(effects);
    let (before, after) = (ordinary.under(current), ordinary.under(&effects));
    is_clear(examples.iter().map(|example| example.gain(&after, &before)).collect()).then_some(effects)
}

/// The same effects with other shares. `examples` has each incident's likelihood ratios under the `current` ones.
pub(super) fn fit_shares(current: &[Effect], examples: &[Vec<f64>]) -> Option<Vec<Effect>> {
    let total = Some(current.iter().map(|effect| effect.share).sum::<f64>()).filter(|&total| total > 0.0)?;
    let gains = |share: f64| {
        let gain = move |ratio: &f64| ((1.0 + share / total * (ratio - 1.0)).max(1e-3) / ratio).ln();
        examples.iter().map(move |ratios| ratios.iter().map(gain).sum::<f64>() / ratios.len() as f64)
    };
    let (best, _) =
        shares().map(|share| (share, gains(share).sum::<f64>())).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let share = total + pull(examples.len(), WORTH) * (best - total);
    let scaled = current.iter().map(|effect| Effect { share: effect.share * share / total, ..*effect });
    is_clear(gains(share).collect()).then(|| tidied(scaled.collect()))
}

fn shares() -> impl Iterator<Item = f64> {
    (1..=(MAX_SHARE / SHARE_STEP).round() as u32).map(|step| f64::from(step) * SHARE_STEP)
}

/// The rise, or with a `direction` of -1 the fall, that explains the readings best, if it explains much.
fn likeliest(direction: i32, readings: &Scatter, ordinary: &Scatter, current: &[Effect]) -> Option<Effect> {
    let ranges = (NEAREST..=REACH).flat_map(|near| (near + NARROWEST..=REACH).map(move |far| [near, far]));
    let trials = ranges.map(|ends| ends.map(|end| end * direction)).flat_map(|[near, far]| {
        let (low, high) = (near.min(far), near.max(far));
        let slid = ordinary.slid(low..=high);
        shares()
            .map(move |share| (readings.gain(&ordinary.mixed(&[(share, &slid)]), ordinary), low, high, share))
    });
    let (_, low, high, share) =
        trials.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 >= MIN_GAIN / 2.0)?;
    let times = |bin: i32| if bin == -REACH { 0.0 } else { (f64::from(bin) * BIN).exp() };
    // Whether all of a network may be struck at once is a matter of what the label is, and one box cannot tell.
    let wide = current.iter().any(|effect| effect.wide);
    Some(Effect { times: Range::new(times(low), times(high))?, share, wide })
}

/// Whether the examples' gains are large on average, and not by the luck of one or two.
fn is_clear(gains: Vec<f64>) -> bool {
    let count = gains.len() as f64;
    let mean = gains.iter().sum::<f64>() / count;
    let variance = gains.iter().map(|gain| (gain - mean).powi(2)).sum::<f64>() / (count - 1.0);
    mean >= MIN_GAIN.max(2.0 * (variance / count).sqrt())
}

fn logs(effect: &Effect) -> [f64; 2] {
    [effect.times.low(), effect.times.high()].map(|times| times.ln().max(-f64::from(REACH) * BIN))
}

fn is_same(a: &Effect, b: &Effect) -> bool {
    let ([a_low, a_high], [b_low, b_high]) = (logs(a), logs(b));
    a_high.min(b_high) - a_low.max(b_low) >= SAME * (a_high - a_low).max(b_high - b_low)
}

/// One effect for two that are much the same. It keeps all of the old one's range.
fn joined(old: &Effect, new: &Effect) -> Effect {
    let (share, [old_low, old_high], [new_low, new_high]) = (old.share + new.share, logs(old), logs(new));
    let towards = |from: f64, to: f64| (from + (to - from) * new.share / share).exp();
    let (low, high) =
        (towards(old_low, new_low).min(old.times.low()), towards(old_high, new_high).max(old.times.high()));
    Effect { times: Range::new(low, high).unwrap_or(old.times), share, wide: old.wide }
}

/// Rounded, the largest share first, and together no more than the most that one may have.
fn tidied(mut effects: Vec<Effect>) -> Vec<Effect> {
    effects.retain(|effect| effect.share >= MIN_SHARE);
    effects.sort_by(|a, b| b.share.total_cmp(&a.share));
    let excess = (effects.iter().map(|effect| effect.share).sum::<f64>() / MAX_SHARE).max(1.0);
    for Effect { times, share, .. } in &mut effects {
        *times = Range::new(rounded(times.low()), rounded(times.high())).unwrap_or(*times);
        *share = (*share / excess * 100.0).round() / 100.0;
    }
    effects
}

#[cfg(test)]
mod tests {
    use roundtable_config::SourceKind;

    use super::*;
    use crate::examples::Reading;

    fn effect(low: f64, high: f64, share: f64) -> Effect {
        Effect { times: Range::new(low, high).unwrap(), share, wide: false }
    }

    /// Incidents in which three readings of four are from 2.2 to 4.4 times normal, give or take a tenth.
    fn surges(count: usize) -> Vec<Scatter> {
        let reading = |observed| Reading {
            kind: SourceKind::Cellular,
            observed,
            expected: 1.0,
            hours: 1.0,
            log_ratio: None,
        };
        let incident = |number| {
            let times = 2.2 * 2.0_f64.powf(number as f64 / count as f64);
            Scatter::of([0.9 * times, times, 1.1 * times, 1.0].map(reading).iter()).unwrap()
        };
        (0..count).map(incident).collect()
    }

    fn fitted(current: Effect, examples: usize) -> Option<Vec<Effect>> {
        fit(&[current], &surges(examples), &Scatter::ordinary([].iter(), 0.1))
    }

    #[test]
    fn many_examples_find_the_effect_and_a_few_leave_most_to_the_old_one() {
        let many = fitted(effect(0.0, 0.4, 0.8), 200).unwrap();
        let [Effect { times, share, .. }] = many[..] else { panic!("{many:?}") };
        let bins_off = [times.low() / 2.2, times.high() / 4.4].map(|ratio| ratio.ln().abs() / BIN);
        assert!(bins_off.iter().all(|&bins| bins < 1.5), "{times:?}");
        assert!((0.7..0.8).contains(&share), "{share}");

        let few = fitted(effect(0.0, 0.4, 0.8), 4).unwrap();
        assert_eq!((few[0], few.len()), (effect(0.0, 0.4, 0.48), 2));
    }

    #[test]
    fn an_effect_that_is_right_stays() {
        assert_eq!(fitted(effect(2.0, 5.0, 0.7), 30), None);
    }

    #[test]
    fn gauges_that_mostly_stay_low_lower_the_share() {
        let examples = vec![vec![40.0, 0.2, 0.2, 0.2, 0.2]; 30];
        let fitted = fit_shares(&[effect(2.0, 8.0, 0.8)], &examples).unwrap();
        assert_eq!(fitted, [effect(2.0, 8.0, 0.3)]);
    }
}
