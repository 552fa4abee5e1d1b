//! From the best box to what a table may claim: how sure it is, which label, and where exactly.
//!
//! The search treats reports as independent, which finds a good box but overstates the evidence: a sensor
//! repeats itself, and the sensors of one source err together. So each sensor's sum saturates, then each
//! source's, and only sums from different sources add up in full. What that score is worth, the
//! [budget](crate::budget) knows from the past.

use roundtable_ontology::{Bounds, Interval, LabelId, LabelTree, Metres, Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::budget::{Class, probability};
use crate::evidence::{Evidence, end_of};
use crate::footprint::{self, Footprint};
use crate::search::{Field, Fit, TIME, best};
use crate::table::Rules;
use crate::{Priors, Settings};

/// A report or a site supports a label from this log-likelihood ratio on: about two to one.
pub(crate) const SUPPORT: f64 = 0.7;
/// A likelihood ratio of sixteen is worth a look at the neighbours, and a score of five a wider one.
const PROMISING: f64 = 2.8;
pub(crate) const SERIOUS: f64 = 5.0;
/// A second source has a part in the evidence, or disputes it, from a likelihood ratio of about seven.
const AGREES: f64 = 2.0;
/// A box is large if more sites carry it than a sensor of a grid has neighbours.
const SMALL_BOX: usize = 8;

/// What the evidence in one box comes to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub(crate) fit: Fit,
    /// The tempered evidence of all sources, with the priors.
    #[serde(default)]
    pub(crate) score: f64,
    /// The tables among whose scores that counts.
    #[serde(default)]
    pub(crate) class: Class,
    /// The log odds that the incident is real, and those from which it is announced.
    pub(crate) log_odds: f64,
    #[serde(default)]
    pub(crate) bar: f64,
    /// Each leaf's probability, given that it is real.
    pub(crate) shares: Vec<f64>,
    /// The likeliest leaf after tempering, which need not be the search's.
    pub(crate) leaf: usize,
    /// Each source's tempered evidence for that leaf.
    pub(crate) weights: Vec<f64>,
    /// Whether the box has enough sensor-intervals behind it not to be discarded.
    pub(crate) substantial: bool,
    /// The affected sites that are fine enough to shape the box.
    pub(crate) footprint: Vec<usize>,
    /// The box around the footprint.
    pub(crate) bounds: Bounds,
    /// The part of that which the incident is thought to fill, and which is published.
    #[serde(default)]
    pub(crate) outline: Option<Bounds>,
    /// The width of the footprint's widest site: the scale on which to look for neighbours.
    pub(crate) grain: Metres,
    pub(crate) start: Timestamp,
    pub(crate) end: Timestamp,
    /// The longest interval of a supporting report: how long it takes to hear from everyone again.
    pub(crate) step: Span,
    /// How long a short incident of its kind lasts.
    #[serde(default)]
    pub(crate) shortest: Span,
}

impl Verdict {
    /// Weighs `fit`, a result of searching `field`, which holds the ratios of `evidence`.
    pub(crate) fn weigh(
        evidence: &Evidence,
        field: &Field,
        (anchor, fit): (usize, Fit),
        priors: &Priors,
        Rules { settings, budget, .. }: &Rules,
    ) -> Self {
        let within = field.within(&fit.cuboid);
        let site_sums: Vec<Vec<f64>> =
            (0..field.leaves()).map(|leaf| sum_by_site(evidence, field, &within, leaf)).collect();
        let tempered: Vec<Vec<f64>> = (0..evidence.sources.len())
            .map(|source| temper(evidence, source, &site_sums, settings))
            .collect();

        // The search may have stretched the box over ground without sensors, so sizes are those of footprints.
        let drawn = |sums: &[f64]| Footprint::new(&evidence.sites, sums, evidence.site_of[anchor]);
        let bounds = drawn(&site_sums[fit.leaf]).bounds;
        let (extent_km, hours) =
            (bounds.width().max(bounds.height()).0 / 1e3, fit.cuboid.high[TIME] - fit.cuboid.low[TIME]);
        let posteriors: Vec<f64> = (0..field.leaves())
            .map(|leaf| {
                tempered.iter().map(|source| source[leaf]).sum::<f64>() + priors.log(leaf, extent_km, hours)
            })
            .collect();
        let score = log_sum(&posteriors);
        // Calm ground around the box takes nothing from what is seen in it, but says what that is not.
        let around = field.totals(&surroundings(field, &fit, &within));
        let objection = |leaf: usize| {
            priors.unseen_share(leaf, extent_km) * saturate(around[leaf].min(0.0), settings.veto_limit)
        };
        let named: Vec<f64> = (0..field.leaves()).map(|leaf| posteriors[leaf] + objection(leaf)).collect();
        let (leaf, total) = (best(named.iter().copied()).0, log_sum(&named));

        let Footprint { sites: footprint, bounds, outline } =
            drawn(&footprint::worst_spells(evidence, field, &within, leaf));
        let sites = || footprint.iter().map(|&site| &evidence.sites[site]);

        let supports = |&&report: &&usize| {
            f64::from(field.layer(leaf)[report]) >= SUPPORT && site_sums[leaf][evidence.site_of[report]] > 0.0
        };
        let mut supporting: Vec<_> =
            within.iter().filter(supports).map(|&report| &evidence.reports[report].data).collect();
        let support: u64 =
            supporting.iter().map(|data| u64::from(data.measurement.witnesses.unwrap_or(1).max(1))).sum();
        let anomaly = &evidence.reports[anchor].data;
        if supporting.is_empty() {
            supporting.push(anomaly);
        }
        let closed_length = |interval: Interval| interval.end().map(|end| end - interval.start());

        let weights: Vec<f64> = tempered.iter().map(|source| source[leaf]).collect();
        let agreeing = weights.iter().filter(|&&weight| weight >= AGREES).count();
        let class = Class {
            source: (agreeing < 2).then(|| evidence.sources[best(weights.iter().copied()).0].clone()),
            is_large: footprint.len() > SMALL_BOX,
        };
        let is_disputed = weights.iter().any(|&weight| weight <= -AGREES);
        let threshold = budget.threshold(&class, is_disputed, settings);
        let least = (settings.announce / (1.0 - settings.announce)).ln();

        Self {
            fit,
            score,
            log_odds: budget.log_odds(&class, score, settings),
            bar: budget.log_odds(&class, threshold, settings).max(least),
            class,
            shares: named.iter().map(|posterior| (posterior - total).exp()).collect(),
            leaf,
            weights,
            substantial: support >= u64::from(settings.min_support),
            bounds,
            outline: Some(outline),
            grain: Metres(1e3 * sites().map(|site| site.width_km).fold(0.0, f64::max)),
            start: supporting.iter().map(|data| data.interval.start()).fold(Timestamp::MAX, Ord::min),
            end: supporting.iter().map(|data| end_of(data)).fold(Timestamp::MIN, Ord::max),
            step: supporting.iter().filter_map(|data| closed_length(data.interval)).max().unwrap_or_default(),
            shortest: priors.shortest(leaf),
            footprint,
        }
    }

    /// How far beyond the box it is worth asking: the stronger the evidence, the further.
    pub(crate) fn margin(&self, least: Metres) -> Option<Metres> {
        let size = self.bounds.width().max(self.bounds.height());
        if self.substantial && (self.score >= SERIOUS || self.is_enough()) {
            Some((least * 1.5).max(self.grain * 2.0).max(size * 0.3))
        } else {
            self.is_promising().then(|| least.max(self.grain * 0.6))
        }
    }

    /// Whether its evidence is worth a second look.
    pub(crate) fn is_promising(&self) -> bool {
        self.weights.iter().sum::<f64>() >= PROMISING
    }

    /// Whether any source speaks for it.
    pub(crate) fn is_supported(&self) -> bool {
        self.weights.iter().any(|&weight| weight >= SUPPORT)
    }

    /// The probability that the incident is real.
    pub(crate) fn confidence(&self) -> f64 {
        probability(self.log_odds)
    }

    /// Whether it is enough to announce an incident on.
    pub(crate) fn is_enough(&self) -> bool {
        self.substantial && self.log_odds >= self.bar
    }

    /// The deepest label whose leaves together have at least `min_share` of the probability.
    pub(crate) fn label(&self, labels: &LabelTree, min_share: f64) -> LabelId {
        let share = |label| {
            let leaves = labels.leaves().iter().zip(&self.shares);
            leaves.filter(|&(&leaf, _)| labels.is(leaf, label)).map(|(_, share)| share).sum::<f64>()
        };
        let deeper = |&label: &LabelId| {
            labels.children(label).iter().copied().find(|&child| share(child) >= min_share)
        };
        std::iter::successors(Some(LabelId::INCIDENT), deeper).last().unwrap_or(LabelId::INCIDENT)
    }
}

/// The logarithm of the sum of what these are the logarithms of.
fn log_sum(logs: &[f64]) -> f64 {
    let top = best(logs.iter().copied()).1;
    top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
}

/// The reports from the box's time that lie beside it, and not `within`.
fn surroundings(field: &Field, fit: &Fit, within: &[usize]) -> Vec<usize> {
    let mut meanwhile = fit.cuboid;
    meanwhile.low[..TIME].fill(f64::NEG_INFINITY);
    meanwhile.high[..TIME].fill(f64::INFINITY);
    let mut reports = field.within(&meanwhile);
    let mut within = within.iter().peekable();
    reports.retain(|report| within.next_if_eq(&report).is_none());
    reports
}

/// For each site, the sum of one leaf's ratios over those of `reports` that come from it.
pub(crate) fn sum_by_site(evidence: &Evidence, field: &Field, reports: &[usize], leaf: usize) -> Vec<f64> {
    let (mut sums, layer) = (vec![0.0; evidence.sites.len()], field.layer(leaf));
    for &report in reports {
        sums[evidence.site_of[report]] += f64::from(layer[report]);
    }
    sums
}

/// Counts a little evidence in full, and any amount as at most `limit`.
pub(crate) fn saturate(evidence: f64, limit: f64) -> f64 {
    limit * (evidence / limit).tanh()
}

/// One source's tempered evidence for each leaf.
///
/// The source's favourite leaf sets the scale. Signatures are rough, so a leaf with nearly as much evidence is
/// as good as the favourite, while one with half as much is clearly worse.
fn temper(evidence: &Evidence, source: usize, site_sums: &[Vec<f64>], settings: &Settings) -> Vec<f64> {
    // A source's limits shrink with its ratios, or it would make up for being unreliable by repeating itself.
    let reliability = settings.reliability.of(&evidence.sources[source]);
    let saturate = |sum: f64, limit: f64| saturate(sum, reliability * limit);
    let own = |leaf: usize| {
        let sums = site_sums[leaf].iter().zip(&evidence.sites);
        sums.filter(move |(_, site)| site.source == source).map(|(&sum, _)| sum)
    };
    let totals: Vec<f64> = (0..site_sums.len()).map(|leaf| own(leaf).sum()).collect();
    let (favourite, most) = best(totals.iter().copied());
    // Sites that repeat themselves shrink the whole sum, so that those against do not outweigh them by number.
    let affected = || own(favourite).filter(|&sum| sum > 0.0);
    let repetition =
        affected().map(|sum| saturate(sum, settings.sensor_limit)).sum::<f64>() / affected().sum::<f64>();
    let top = saturate(most * repetition, settings.source_limit);
    let weight = |&total: &f64| match total > 0.0 {
        true => total.min(top * (1.0 - (1.0 - total / most).powf(1.5))),
        false => saturate(total, settings.veto_limit),
    };
    totals.iter().map(weight).collect()
}
