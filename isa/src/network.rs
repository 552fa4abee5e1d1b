//! The whole network as one sensor: is everything up or down at once, by more than on an ordinary bad day?
//!
//! Rain moves all of a network's sensors together. Their agreement is one piece of evidence, not hundreds,
//! so a wide effect counts at each sensor only as far as the network as a whole bears it out.

use roundtable_ontology::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Effect;
use crate::deviation::{Deviation, Noise, Spread};

/// The evidence at which the network is as likely affected as not, and the most that is kept.
const EVEN_ODDS: f64 = 9.0;
const MAX_EVIDENCE: f64 = 16.0;
/// Readings closer together than this repeat each other, and evidence fades over four times this.
const INDEPENDENT_AFTER: Span = Span::minutes(30);
/// Even a steady network is allowed this much relative error.
const SPREAD_LIMITS: (f64, f64) = (0.04, 1.0);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Network {
    spread: Spread,
    /// For each distinct effect, the recent evidence that it has struck the whole network.
    evidence: Vec<f64>,
    /// The ranges of those effects, by which they are known again when the signatures have changed.
    ranges: Vec<(f64, f64)>,
    pub(crate) updated: Timestamp,
}

impl Network {
    pub(crate) fn new(effects: &[Effect]) -> Self {
        let ranges = effects.iter().map(range).collect();
        Self {
            spread: Spread::new(0.15),
            evidence: vec![0.0; effects.len()],
            ranges,
            updated: Timestamp::MIN,
        }
    }

    /// Goes on with these effects, and keeps the evidence for those that it knew.
    pub(crate) fn resume(&mut self, effects: &[Effect]) {
        let known = |effect: &Effect| {
            let same = self.ranges.iter().zip(&self.evidence).filter(|(known, _)| **known == range(effect));
            if effect.wide { same.map(|(_, &evidence)| evidence).fold(0.0, f64::max) } else { 0.0 }
        };
        self.evidence = effects.iter().map(known).collect();
        self.ranges = effects.iter().map(range).collect();
    }

    /// How much the network's level varies from day to day, as a relative error.
    pub(crate) fn spread(&self) -> f64 {
        self.spread.get()
    }

    /// Takes in the network's level, measured over `step`, and returns how much of that is new since the last.
    pub(crate) fn update(&mut self, now: Timestamp, step: Span, level: Level, effects: &[Effect]) -> Span {
        let noise = Noise { quantum: 1.0 / level.counts.max(1.0), spread: self.spread() };
        let deviation =
            Deviation::new(level.times, 1.0, noise).or_between(level.also_normal.0, level.also_normal.1);
        let (elapsed, new) = (now - self.updated, step.min(now - self.updated));
        let fading = (-elapsed.ratio(INDEPENDENT_AFTER.max(step) * 4.0)).exp();
        let weight = step.ratio(INDEPENDENT_AFTER).sqrt().min(2.0) * new.ratio(step);
        for (evidence, effect) in self.evidence.iter_mut().zip(effects).filter(|(_, effect)| effect.wide) {
            let news = deviation.ratio_between(effect.times.low(), effect.times.high()).ln();
            *evidence = (*evidence * fading + weight * news).clamp(0.0, MAX_EVIDENCE);
        }
        self.spread.learn(deviation.z, 0.02 * new.as_hours().min(2.0), SPREAD_LIMITS);
        self.updated = now;
        new
    }

    /// The likelihood ratio of a wide effect at one sensor: `local` against the rest of the network, or
    /// `overall` against the sensor's own history if the network is affected.
    pub(crate) fn blend(&self, effect: usize, local: f64, overall: impl FnOnce() -> f64) -> f64 {
        if self.evidence[effect] < EVEN_ODDS / 2.0 {
            return local;
        }
        let affected = 1.0 / (1.0 + (EVEN_ODDS - self.evidence[effect]).exp());
        let overall = overall();
        local.powf(1.0 - affected) * overall.min(overall.sqrt()).powf(affected)
    }
}

fn range(effect: &Effect) -> (f64, f64) {
    (effect.times.low(), effect.times.high())
}

/// The state of a whole network at one time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level {
    /// As a multiple of normal.
    pub(crate) times: f64,
    /// Other multiples that may be normal.
    pub(crate) also_normal: (f64, f64),
    /// How many counted things it rests on when all is normal.
    pub(crate) counts: f64,
}
