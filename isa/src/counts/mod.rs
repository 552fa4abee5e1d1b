//! The agent for cellular load and other counts.
//!
//! A reading is set against three things: the sensor's own rhythm ([`profile`]), the rest of the network at
//! that moment, and its neighbours. The network matters because a holiday or a shower moves every sensor;
//! the neighbours because a cell that jumps alone is more often a faulty counter than an incident.

mod level;
mod profile;
mod shift;
mod weeks;

use std::sync::Arc;

use roundtable_ontology::{Metres, Observation, Span, Timestamp};
use serde::{Deserialize, Serialize};

use self::level::{Share, network_level};
use self::profile::{Normal, Profile};
use self::shift::Shift;
use crate::Knowledge;
use crate::agent::Detector;
use crate::calendar::Local;
use crate::desk::{Desk, Finding, Packing, SiteId};
use crate::deviation::{Deviation, Noise, Spread};
use crate::network::{Level, Network};
use crate::placement;
use crate::saving::{Reader, RestoreError, Writer, saved_fields};
use crate::series::{Complete, Moved, Series};
use crate::signature::{Effects, discount};

/// The spread is learnt for this many parts of the day, since nights are less regular than afternoons.
const DAY_PARTS: usize = 6;
const SPREAD_LIMITS: (f64, f64) = (0.05, 2.0);
/// When the network is far from normal its sensors scatter too: by this share of the network's log factor.
const SCATTER: f64 = 0.35;
/// From this many standard deviations on, a neighbour moves along.
const MOVES_ALONG: f64 = 2.0;
/// Readings closer together than this repeat each other in part.
const INDEPENDENT_AFTER: Span = Span::minutes(15);

/// All that is known about one sensor.
#[derive(Debug, Serialize, Deserialize)]
struct Counter {
    profile: Profile,
    shift: Shift,
    spread: Spread,
    spread_by_part: [Spread; DAY_PARTS],
    /// The mean of its values, and whether all were whole numbers.
    typical: f64,
    whole: bool,
    neighbours: Vec<SiteId>,
    latest: Option<Sample>,
    /// The latest reading's distance from normal, given the network, in standard deviations.
    z: f64,
    /// For how many readings in a row it has been off while its neighbours were not.
    alone_for: f64,
}

/// A reading with what its own history expected of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sample {
    reading: Complete,
    local: Local,
    normal: Normal,
    noise: Noise,
}

#[derive(Debug)]
pub(crate) struct Counts {
    knowledge: Arc<Knowledge>,
    effects: Effects,
    reach: Metres,
    series: Series,
    counters: Vec<Counter>,
    /// How many of them have been given an area and neighbours.
    placed: usize,
    network: Network,
    network_shift: Shift,
}

impl Detector for Counts {
    fn packing(&self) -> Packing {
        self.effects.packing()
    }

    fn observe(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str> {
        if matches!(&observation, Observation::Reading(reading) if reading.value < 0.0) {
            return Err("negative count");
        }
        self.series.push(observation, desk)?;
        self.counters.resize_with(self.series.len(), Counter::new);
        Ok(())
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.series.next_deadline()
    }

    fn work(&mut self, deadline: Timestamp, desk: &mut Desk) {
        let Some((now, readings)) = self.series.pop() else { return };
        let mut samples = Vec::with_capacity(readings.len());
        for together in readings.chunk_by(|a, b| (a.start, a.step) == (b.start, b.step)) {
            let local = self.knowledge.calendar.local(together[0].start + together[0].step * 0.5);
            samples.extend(together.iter().filter_map(|&reading| self.take(reading, local)));
        }
        let Some(step) = samples.iter().map(|sample| sample.reading.step).min() else { return };
        let own = self.current_readings(now, desk);
        let theirs = desk.pool(deadline, now.millis(), &own);
        let level = network_level([own].into_iter().chain(theirs).flatten());
        // A second delivery for the same time is no news about the network.
        if let Some(level) = level.filter(|_| now > self.network.updated) {
            self.follow_network(now, step, level);
        }
        let times = level.map(|level| level.times);
        let deviations: Vec<Deviation> = samples.iter().map(|sample| self.compare(sample, times)).collect();
        for (sample, deviation) in samples.iter().zip(deviations) {
            let site = sample.reading.site;
            if self.counters[site].profile.is_ready() {
                if site >= self.placed {
                    self.place(desk);
                }
                desk.set_ready();
                desk.file(site, self.judge(sample, &deviation, times.is_some(), now));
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
        self.network.resume(&self.effects.distinct);
        if self.series.resume(&known.sensors, desk) == Moved::Some {
            self.counters.iter_mut().for_each(|counter| counter.neighbours.clear());
            self.placed = 0;
        }
        Ok(())
    }
}

impl Counts {
    saved_fields!(series, counters, placed, network, network_shift);

    pub(crate) fn new(knowledge: &Arc<Knowledge>, effects: Effects, reach: Metres) -> Self {
        Self {
            knowledge: Arc::clone(knowledge),
            network: Network::new(&effects.distinct),
            effects,
            reach,
            series: Series::new(&knowledge.sensors),
            counters: Vec::new(),
            placed: 0,
            network_shift: Shift::default(),
        }
    }

    /// Looks up what was expected of a reading, and then adds it to the history.
    fn take(&mut self, reading: Complete, local: Local) -> Option<Sample> {
        let (calendar, counter) = (&self.knowledge.calendar, &mut self.counters[reading.site]);
        counter.profile.set_step(reading.step);
        counter.whole &= reading.value.fract() == 0.0;
        counter.typical += if counter.typical == 0.0 {
            reading.value
        } else {
            0.01 * (reading.value - counter.typical).min(counter.typical * 10.0)
        };
        let noise = counter.noise(&local);
        let normal = counter.profile.normal(&local, noise, calendar);
        counter.profile.record(&local, reading.value);
        counter.latest = normal.map(|normal| Sample { reading, local, normal, noise });
        counter.latest
    }

    /// What its own sensors say of the network's level.
    fn current_readings(&self, now: Timestamp, desk: &Desk) -> Vec<Share> {
        let own = self.counters.iter().enumerate().filter(|&(site, _)| desk.owns(site));
        own.filter_map(|(_, counter)| {
            let sample = counter.current(now).filter(|sample| sample.normal.mean > 0.0)?;
            Some(Share::new(sample.reading.value, sample.normal, counter.shift.factor(), sample.noise))
        })
        .collect()
    }

    fn follow_network(&mut self, now: Timestamp, step: Span, level: Level) {
        let step = self.network.update(now, step, level, &self.effects.distinct);
        let factor = level.times.max(1e-3);
        if let Some((since, factor)) =
            self.network_shift.update(now - step, step, factor, factor.ln() / self.network.spread())
        {
            for counter in &mut self.counters {
                counter.profile.rescale(since, factor, &self.knowledge.calendar);
            }
        }
    }

    /// Sets a reading against its history and the network's level, and learns from the difference.
    fn compare(&mut self, sample: &Sample, network: Option<f64>) -> Deviation {
        let Sample { reading, local, normal, noise } = *sample;
        let counter = &mut self.counters[reading.site];
        let times = network.unwrap_or(1.0);
        let scatter = SCATTER * times.max(0.02).ln();
        let noise = Noise { spread: noise.spread.hypot(scatter), ..noise };

        let given = normal.shifted(counter.shift.factor() * times);
        let deviation = Deviation::new(reading.value, given.mean, noise).or_between(given.low, given.high);
        counter.z = deviation.z;
        let rate = 0.03 * reading.step.as_hours().min(2.0);
        counter.spread.learn(deviation.z, rate, SPREAD_LIMITS);
        counter.spread_by_part[local.part(DAY_PARTS)].learn(deviation.z, rate, (0.6, 2.0));

        let unshifted = Deviation::new(reading.value, normal.mean * times, noise);
        let factor = (reading.value + noise.quantum / 2.0) / (unshifted.expected + noise.quantum / 2.0);
        if let Some((since, factor)) = counter.shift.update(reading.start, reading.step, factor, unshifted.z)
        {
            counter.profile.rescale(since, factor, &self.knowledge.calendar);
        }
        deviation
    }

    fn judge(&mut self, sample: &Sample, deviation: &Deviation, in_network: bool, now: Timestamp) -> Finding {
        let Sample { reading, normal, noise, .. } = *sample;
        let trust = self.trust(reading.site, now);
        let own = normal.shifted(self.counters[reading.site].shift.factor());
        let overall = || {
            let noise = Noise { spread: noise.spread.hypot(self.network.spread()), ..noise };
            Deviation::new(reading.value, own.mean, noise).or_between(own.low, own.high)
        };
        let mut ratios = self.effects.log_ratios(|index, effect| {
            let ratio = |given: &Deviation| {
                given.ratio_between(given.expected * effect.times.low(), given.expected * effect.times.high())
            };
            match effect.wide && in_network {
                true => self.network.blend(index, ratio(deviation), || ratio(&overall())),
                false => ratio(deviation),
            }
        });

        discount(&mut ratios, trust);
        let weight = reading.step.ratio(INDEPENDENT_AFTER).sqrt().min(1.0) as f32;
        ratios.iter_mut().for_each(|ratio| *ratio *= weight);
        let (start, end) = (reading.start, reading.end);
        Finding {
            start,
            end,
            ratios,
            observed: reading.value,
            expected: own.mean,
            witnesses: None,
            count: Some(reading.value),
            may_raise: true,
            is_plain: false,
        }
    }

    /// How far to believe a sensor: less and less while it is off and none of its neighbours is.
    fn trust(&mut self, site: SiteId, now: Timestamp) -> f64 {
        let counter = &self.counters[site];
        let live = counter
            .neighbours
            .iter()
            .map(|&other| &self.counters[other])
            .filter(|other| other.current(now).is_some());
        let along = |other: &Counter| other.z * counter.z.signum() >= MOVES_ALONG.max(counter.z.abs() / 4.0);
        let alone = counter.z.abs() >= MOVES_ALONG && live.clone().count() >= 2 && !live.clone().any(along);
        let alone_for = &mut self.counters[site].alone_for;
        if alone {
            *alone_for += 1.0;
            1.0 / (1.0 + *alone_for)
        } else {
            *alone_for *= 0.8;
            1.0 / (1.0 + (*alone_for - 2.0).max(0.0))
        }
    }

    /// Gives areas and neighbours to the sensors heard from so far. It waits for the first finding, by when
    /// it is known which of the deployment's sensors belong to this agent.
    fn place(&mut self, desk: &mut Desk) {
        let new = self.placed..self.counters.len();
        placement::place(desk, new.clone(), |tower, others| {
            placement::service_area(tower, others, self.reach)
        });
        for site in new {
            let bounds = desk.area(site).bounds();
            for other in
                desk.sites_in(&bounds.padded(bounds.height() * 0.1)).into_iter().filter(|&other| other < site)
            {
                self.counters[site].neighbours.push(other);
                self.counters[other].neighbours.push(site);
            }
        }
        self.placed = self.counters.len();
    }
}

impl Counter {
    fn new() -> Self {
        Self {
            profile: Profile::default(),
            shift: Shift::default(),
            spread: Spread::new(0.2),
            spread_by_part: [Spread::settled(1.0); DAY_PARTS],
            typical: 0.0,
            whole: true,
            neighbours: Vec::new(),
            latest: None,
            z: 0.0,
            alone_for: 0.0,
        }
    }

    fn noise(&self, local: &Local) -> Noise {
        // Values that are not whole are scaled counts. How many they stand for is unknown; a few hundred
        // leaves the spread to decide by day, and still forgives the near-zero values of the night.
        let quantum = if self.whole { 1.0 } else { (self.typical / 200.0).max(1e-12) };
        Noise { quantum, spread: self.spread.get() * self.spread_by_part[local.part(DAY_PARTS)].get() }
    }

    /// Its latest reading, unless the next is overdue.
    fn current(&self, now: Timestamp) -> Option<&Sample> {
        self.latest
            .as_ref()
            .filter(|sample| now < sample.reading.end + sample.reading.step.max(Span::minutes(1)))
    }
}
