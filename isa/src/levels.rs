//! The agent for river gauges.
//!
//! Gauges differ in datum, unit and temper, so each is measured against its own history. A level's *height*
//! is its distance above the gauge's median, where 1 is ordinary high water: the level exceeded a tenth of
//! the time. Above that, the heights of ordinary years thin out about exponentially.

use std::collections::VecDeque;
use std::sync::Arc;

use roundtable_ontology::{Observation, Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agent::Detector;
use crate::desk::{Desk, Finding, Packing};
use crate::saving::{Reader, RestoreError, Writer, saved_fields};
use crate::series::{Complete, Moved, Series};
use crate::signature::Effects;
use crate::{Effect, Knowledge, placement};

/// The history holds this many samples. When it is full every other one goes, until they are this far apart;
/// from then on the oldest goes, which keeps about ten years.
const MAX_SAMPLES: usize = 1024;
const MAX_SPACING: Span = Span::days(4);
/// A gauge is judged once it has this many samples over this long.
const MIN_SAMPLES: usize = 20;
const MIN_HISTORY: Span = Span::days(3);
/// A level this high is not learnt from, unless it stays for so long that the datum must have changed.
const UNUSUAL: f64 = 3.0;
const NEW_DATUM_AFTER: Span = Span::days(45);
/// A jump by this height within one reading needs the next reading to confirm it.
const JUMP: f64 = 2.0;
/// Each unit of height above ordinary high water is this much rarer, on the log scale.
const THINNING: f64 = 2.3;
/// The scale leaves out the latest third of the history, up to this long, or it would rise with a slow flood.
const LAG: Span = Span::days(14);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Gauge {
    samples: VecDeque<(Timestamp, f64)>,
    spacing: Span,
    /// The smallest change ever seen, which stands in for the scale of a gauge that has hardly moved.
    resolution: Option<f64>,
    /// The median, and how far above it ordinary high water lies.
    scale: Option<(f64, f64)>,
    samples_since_scale: usize,
    /// The last value believed, and a later one that awaits confirmation.
    believed: Option<f64>,
    doubted: Option<f64>,
    unusual_since: Option<Timestamp>,
}

#[derive(Debug)]
pub(crate) struct Levels {
    effects: Effects,
    series: Series,
    gauges: Vec<Gauge>,
    placed: usize,
}

impl Levels {
    saved_fields!(series, gauges, placed);

    pub(crate) fn new(knowledge: &Arc<Knowledge>) -> Self {
        let effects = Effects::new(&knowledge.signatures, |signature| &signature.levels);
        Self { effects, series: Series::new(&knowledge.sensors), gauges: Vec::new(), placed: 0 }
    }

    fn judge(&self, reading: &Complete, height: f64, median: f64) -> Finding {
        let ratios = self.effects.log_ratios(|_, effect| likelihood_ratio(height, effect));
        let (start, end) = (reading.start, reading.end);
        Finding {
            start,
            end,
            ratios,
            observed: reading.value,
            expected: median,
            witnesses: None,
            count: None,
            may_raise: true,
            is_plain: false,
        }
    }
}

impl Detector for Levels {
    fn packing(&self) -> Packing {
        self.effects.packing()
    }

    fn observe(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str> {
        self.series.push(observation, desk)?;
        self.gauges.resize_with(self.series.len(), Gauge::default);
        Ok(())
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.series.next_deadline()
    }

    fn work(&mut self, _now: Timestamp, desk: &mut Desk) {
        for reading in self.series.pop().into_iter().flat_map(|(_, readings)| readings) {
            let gauge = &mut self.gauges[reading.site];
            if !gauge.believes(reading.value) {
                desk.vitals.set_aside("unconfirmed jump");
                continue;
            }
            let judged = gauge.scale.map(|(median, unit)| ((reading.value - median) / unit, median));
            gauge.learn(reading.start, reading.value, judged.map_or(0.0, |(height, _)| height));
            if let Some((height, median)) = judged {
                if reading.site >= self.placed {
                    placement::place(desk, self.placed..self.gauges.len(), placement::river_stretch);
                    self.placed = self.gauges.len();
                }
                desk.set_ready();
                desk.file(reading.site, self.judge(&reading, height, median));
            }
        }
    }

    fn save(&self, writer: &mut Writer) {
        self.put_fields(writer);
    }

    fn restore(
        &mut self,
        reader: &mut Reader<'_>,
        known: &Knowledge,
        desk: &mut Desk,
    ) -> Result<(), RestoreError> {
        self.take_fields(reader)?;
        if self.series.resume(&known.sensors, desk) == Moved::Some {
            self.placed = 0;
        }
        Ok(())
    }
}

impl Gauge {
    /// Whether to take a value as real. Water that has jumped goes on moving; a fault jumps back or sticks.
    fn believes(&mut self, value: f64) -> bool {
        let unit = self.scale.map_or(f64::INFINITY, |(_, unit)| unit);
        let jumped = self.believed.filter(|&last| (value - last).abs() > JUMP * unit);
        let confirms = |last: f64, doubted: f64| value != doubted && (value - last) / (doubted - last) > 0.6;
        if jumped.is_some_and(|last| !self.doubted.is_some_and(|doubted| confirms(last, doubted))) {
            self.doubted = Some(value);
            return false;
        }
        if let Some(change) = self.believed.map(|last| (value - last).abs()).filter(|&change| change > 0.0) {
            self.resolution = Some(self.resolution.map_or(change, |finest| finest.min(change)));
        }
        (self.believed, self.doubted) = (Some(value), None);
        true
    }

    fn learn(&mut self, time: Timestamp, value: f64, height: f64) {
        if height.abs() < UNUSUAL {
            self.unusual_since = None;
        } else if time - *self.unusual_since.get_or_insert(time) < NEW_DATUM_AFTER {
            return;
        } else {
            *self = Self::default();
        }
        if self.samples.back().is_some_and(|&(last, _)| time - last < self.spacing) {
            return;
        }
        if self.samples.len() == MAX_SAMPLES {
            self.make_room();
        }
        self.samples.push_back((time, value));
        self.samples_since_scale += 1;
        if self.samples_since_scale * 50 >= self.samples.len() {
            (self.scale, self.samples_since_scale) = (self.measure(), 0);
        }
    }

    fn make_room(&mut self) {
        let spacing = self.span() * (2.0 / MAX_SAMPLES as f64);
        if spacing > MAX_SPACING {
            self.samples.pop_front();
        } else {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            // A little less, so that a reading that comes exactly on time is not passed over.
            self.spacing = spacing * 0.95;
        }
    }

    fn span(&self) -> Span {
        self.samples.back().zip(self.samples.front()).map_or(Span::ZERO, |(last, first)| last.0 - first.0)
    }

    fn measure(&self) -> Option<(f64, f64)> {
        let span =
            Some(self.span()).filter(|&span| span >= MIN_HISTORY && self.samples.len() >= MIN_SAMPLES)?;
        let until = self.samples.back()?.0 - LAG.min(span * (1.0 / 3.0));
        let mut sorted: Vec<f64> =
            self.samples.iter().take_while(|&&(time, _)| time <= until).map(|&(_, value)| value).collect();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64).round() as usize];
        let median = quantile(0.5);
        // Behind a weir the level hardly moves until the river is high, so the 97th percentile has a say.
        let unit = (quantile(0.9) - median).max((quantile(0.97) - median) / 1.6).max(5.0 * self.resolution?);
        // A few weeks show only a part of what a river does in a year: its range grows almost as a random walk's.
        Some((median, unit * Span::days(365).ratio(span).max(1.0).powf(0.4)))
    }
}

/// How much likelier a height is under the effect, which spreads it over its range, than in ordinary times.
fn likelihood_ratio(height: f64, effect: &Effect) -> f64 {
    let (low, high) = (effect.times.low(), effect.times.high());
    let height = height.clamp(0.0, high);
    let ordinary = 0.1 * THINNING * (-THINNING * (height - 1.0).max(-0.5)).exp();
    let soft_edge = 1.0 / (1.0 + (5.0 * (low - height)).exp());
    soft_edge / (high - low) / ordinary
}
