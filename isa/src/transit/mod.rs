//! The agent for transit vehicles.
//!
//! Positions become legs ([`track`]), and one vehicle's legs in one cell and slot are a *visit*. A visit has
//! two rates: its speed, and its pace against the timetable, which falls as its delay grows. Each is set
//! against what is usual there at that hour ([`usual`]), so a terminus is slow without being an incident.
//! One vehicle is one witness: its evidence runs out, and it raises nothing unless another agrees.

mod track;
mod usual;

use std::collections::BTreeMap;
use std::sync::Arc;

use roundtable_ontology::{Metres, Name, Observation, Span, Timestamp};
use rustc_hash::FxHashMap;

use self::track::{Progress, Track};
use self::usual::Usual;
use crate::Knowledge;
use crate::agent::{Detector, LATE, WRONG_KIND};
use crate::calendar::Local;
use crate::desk::{Desk, Finding, SiteId};
use crate::grid::{Cell, Grid};
use crate::network::{Level, Network};
use crate::signature::{Effects, discount, strongest};

/// A cell is judged once it has seen this many visits, the first of them this long ago.
const MIN_VISITS: f32 = 20.0;
const MIN_HISTORY: Span = Span::days(2);
/// A visit with this much evidence for some label is a slow one.
const SLOW: f32 = 1.0;
/// Slow visits of different vehicles confirm each other within this distance and time.
const NEARBY: Metres = Metres(400.0);
const RECENTLY: Span = Span::minutes(20);
/// The most that one vehicle counts during one hold-up, alone and when confirmed.
const ALONE_WORTH: f32 = 1.5;
const CONFIRMED_WORTH: f32 = 4.0;
/// The network's level is taken from at least this many visits.
const MIN_NETWORK: usize = 15;
/// A vehicle that has been silent for this long is forgotten.
const FORGET_AFTER: Span = Span::hours(1);

#[derive(Debug)]
struct Vehicle {
    track: Track,
    /// Stands for its id, in an order that is the same in every run.
    number: u64,
}

#[derive(Debug)]
struct Place {
    first_seen: Timestamp,
    /// For speed, and for pace.
    usual: [Usual; 2],
    /// The latest vehicles that were slow here, and when.
    slow: Vec<(u64, Timestamp)>,
}

/// One vehicle in one cell during one slot.
#[derive(Debug)]
struct Visit {
    site: SiteId,
    vehicle: u64,
    ground: Progress,
    usual_speed: f64,
    residuals: [Option<f64>; 2],
    ratios: Option<Vec<f32>>,
}

#[derive(Debug)]
pub(crate) struct Transit {
    knowledge: Arc<Knowledge>,
    effects: Effects,
    grid: Grid,
    vehicles: FxHashMap<Name, Vehicle>,
    vehicles_seen: u64,
    sites: FxHashMap<Cell, SiteId>,
    places: Vec<Place>,
    shared: [Usual; 2],
    network: Network,
    /// The end of the slot being filled, and each site's and vehicle's progress in it.
    slot_end: Option<Timestamp>,
    filling: BTreeMap<(SiteId, u64), [Progress; 2]>,
    /// For each vehicle that is held up, the evidence that it has given and when it last did.
    spent: FxHashMap<u64, (f32, Timestamp)>,
}

impl Detector for Transit {
    fn observe(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str> {
        let Observation::Position(position) = observation else { return Err(WRONG_KIND) };
        let settings = &self.knowledge.settings;
        if position.point.lat().abs() < 0.01 && position.point.lon().abs() < 0.01 {
            return Err("at 0,0");
        } else if position.time < desk.now().floor(settings.slot) {
            return Err(LATE);
        }
        self.slot_end.get_or_insert(position.time.floor(settings.slot) + settings.slot);
        let Some(vehicle) = self.vehicles.get_mut(&position.vehicle) else {
            self.vehicles_seen += 1;
            self.vehicles.insert(
                position.vehicle.clone(),
                Vehicle { track: Track::new(&position), number: self.vehicles_seen },
            );
            return Ok(());
        };
        let Some(leg) = vehicle.track.follow(&position, settings.max_speed_kmh / 3.6)? else { return Ok(()) };

        let cell = self.grid.cell(leg.middle);
        if self.places.len() >= settings.max_cells && !self.sites.contains_key(&cell) {
            return Err("beyond `max_cells`");
        }
        let site = *self.sites.entry(cell).or_insert_with(|| {
            self.places.push(Place {
                first_seen: position.time,
                usual: Default::default(),
                slow: Vec::new(),
            });
            desk.open_site(cell.name(), self.grid.area(cell))
        });
        let sums = self.filling.entry((site, vehicle.number)).or_default();
        sums.iter_mut().zip(leg.progress).for_each(|(sum, progress)| *sum += progress);
        Ok(())
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.slot_end
    }

    fn work(&mut self, end: Timestamp, desk: &mut Desk) {
        self.slot_end = None;
        let start = end - self.knowledge.settings.slot;
        let local = self.knowledge.calendar.local(start);
        let filled = std::mem::take(&mut self.filling).into_iter();
        let mut visits: Vec<Visit> =
            filled.map(|(key, progress)| self.visit(key, progress, &local)).collect();

        let level = self.network_level(&visits, end);
        for visit in &mut visits {
            visit.ratios = self.judge(visit, level, end);
            if visit.ratios.as_deref().is_some_and(|ratios| strongest(ratios) >= SLOW) {
                let slow = &mut self.places[visit.site].slow;
                slow.retain(|&(vehicle, at)| vehicle != visit.vehicle && end - at <= RECENTLY);
                slow.push((visit.vehicle, end));
            }
        }
        for together in visits.chunk_by_mut(|a, b| a.site == b.site) {
            let finding = self.testify(together, (start, end), desk);
            // A jam must not become what is usual, but a lasting change must, in the end.
            let weight = if finding.as_ref().is_some_and(|finding| finding.may_raise) { 0.2 } else { 1.0 };
            for visit in &*together {
                let usuals =
                    self.places[visit.site].usual.iter_mut().zip(&mut self.shared).zip(visit.residuals);
                for ((usual, shared), residual) in usuals {
                    residual
                        .into_iter()
                        .for_each(|residual| usual.learn(shared, &local, residual - level, weight));
                }
            }
            if let Some(finding) = finding {
                desk.set_ready();
                desk.file(together[0].site, finding);
            }
        }
        self.vehicles.retain(|_, vehicle| end - vehicle.track.time < FORGET_AFTER);
        self.spent.retain(|_, &mut (_, at)| end - at < RECENTLY);
    }
}

impl Transit {
    pub(crate) fn new(knowledge: &Arc<Knowledge>) -> Self {
        let effects = Effects::new(&knowledge.signatures, |signature| &signature.transit);
        Self {
            knowledge: Arc::clone(knowledge),
            network: Network::new(&effects.distinct),
            effects,
            grid: Grid::new(knowledge.settings.cell_m),
            vehicles: FxHashMap::default(),
            vehicles_seen: 0,
            sites: FxHashMap::default(),
            places: Vec::new(),
            shared: Default::default(),
            slot_end: None,
            filling: BTreeMap::new(),
            spent: FxHashMap::default(),
        }
    }

    fn visit(&self, (site, vehicle): (SiteId, u64), progress: [Progress; 2], local: &Local) -> Visit {
        let usual = [0, 1].map(|rate| self.places[site].usual[rate].rate(&self.shared[rate], local));
        let residuals = [0, 1]
            .map(|rate| (progress[rate].seconds > 0.0).then(|| Usual::residual(progress[rate], usual[rate])));
        Visit { site, vehicle, ground: progress[0], usual_speed: usual[0], residuals, ratios: None }
    }

    /// The log of the factor by which all vehicles are slower or faster than usual.
    fn network_level(&mut self, visits: &[Visit], now: Timestamp) -> f64 {
        let known = visits.iter().filter(|visit| self.knows(visit.site, 0, now));
        let mut residuals: Vec<f64> = known.filter_map(|visit| visit.residuals[0]).collect();
        if residuals.len() < MIN_NETWORK {
            return 0.0;
        }
        // The mean of the middle four fifths: local hold-ups fall outside.
        residuals.sort_by(f64::total_cmp);
        let middle = &residuals[residuals.len() / 10..residuals.len() - residuals.len() / 10];
        let log_level = middle.iter().sum::<f64>() / middle.len() as f64;
        // A visit's speed scatters by about half, as a count of four does.
        let level =
            Level { times: log_level.exp(), also_normal: (1.0, 1.0), counts: 4.0 * residuals.len() as f64 };
        self.network.update(now, self.knowledge.settings.slot, level, &self.effects.distinct);
        // What the network does on any day is part of each place's usual scatter, and must be learnt as such.
        (log_level + self.network.spread()).min(0.0)
    }

    fn knows(&self, site: SiteId, rate: usize, now: Timestamp) -> bool {
        let place = &self.places[site];
        place.usual[rate].visits() >= MIN_VISITS && now - place.first_seen >= MIN_HISTORY
    }

    /// One visit's log-likelihood ratio for each leaf, if its place is known well enough.
    fn judge(&self, visit: &Visit, level: f64, now: Timestamp) -> Option<Vec<f32>> {
        let known = |rate: usize| {
            let residual = visit.residuals[rate].filter(|_| self.knows(visit.site, rate, now))?;
            Some((residual, self.places[visit.site].usual[rate].scatter(&self.shared[rate])))
        };
        let rates: Vec<_> = (0..2).filter_map(known).collect();
        let ratios = self.effects.distinct.iter().enumerate().map(|(index, effect)| {
            // Speed and pace tell of the same thing, so they are averaged, not multiplied.
            let ratio = |level: f64| {
                rates
                    .iter()
                    .map(|(residual, scatter)| scatter.ratio(residual - level, effect.times))
                    .sum::<f64>()
                    / rates.len() as f64
            };
            if effect.wide { self.network.blend(index, ratio(level), || ratio(0.0)) } else { ratio(level) }
        });
        (!rates.is_empty()).then(|| self.effects.log_ratios(&ratios.collect::<Vec<_>>()))
    }

    /// The finding from all visits to one cell, in which each vehicle counts only as one witness.
    fn testify(
        &mut self,
        visits: &mut [Visit],
        (start, end): (Timestamp, Timestamp),
        desk: &Desk,
    ) -> Option<Finding> {
        let mut sum: Option<Vec<f32>> = None;
        let (mut may_raise, mut witnesses) = (false, 0);
        for visit in visits.iter_mut() {
            let Some(mut ratios) = visit.ratios.take() else { continue };
            let evidence = strongest(&ratios);
            if evidence >= SLOW {
                let confirmed = self.is_confirmed(visit, end, desk);
                let (spent, at) = self.spent.entry(visit.vehicle).or_insert((0.0, end));
                let left = if confirmed { CONFIRMED_WORTH } else { ALONE_WORTH } - *spent;
                let counted = evidence.min(left.max(0.0));
                discount(&mut ratios, f64::from(counted / evidence));
                (*spent, *at) = (*spent + counted, end);
                may_raise |= confirmed;
                witnesses += 1;
            }
            match &mut sum {
                Some(sum) => sum.iter_mut().zip(ratios).for_each(|(sum, ratio)| *sum += ratio),
                None => sum = Some(ratios),
            }
        }
        let mut ground = Progress::default();
        visits.iter().for_each(|visit| ground += visit.ground);
        let expected = 3.6 * visits.first()?.usual_speed;
        let by_pace = || expected * visits[0].residuals[1].unwrap_or(0.0).exp();
        let observed = if ground.seconds > 0.0 { 3.6 * ground.made / ground.seconds } else { by_pace() };
        Some(Finding { start, end, ratios: sum?, observed, expected, witnesses: Some(witnesses), may_raise })
    }

    fn is_confirmed(&self, visit: &Visit, now: Timestamp, desk: &Desk) -> bool {
        let around = desk.sites_in(&desk.area(visit.site).bounds().padded(NEARBY));
        let mut slow = around.into_iter().flat_map(|site| &self.places[site].slow);
        slow.any(|&(vehicle, at)| vehicle != visit.vehicle && now - at <= RECENTLY)
    }
}
