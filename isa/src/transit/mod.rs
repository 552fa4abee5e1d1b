//! The agent for transit vehicles.
//!
//! Positions become legs ([`track`]), and one vehicle's legs in one cell and slot are a *visit*. A visit has
//! two rates: its speed, and its pace against the timetable, which falls as its delay grows. Each is set
//! against what is usual there at that hour ([`usual`]), so a terminus is slow without being an incident.
//! Delays that come apart from positions are joined to them first ([`delays`]).
//! One vehicle is one witness: its evidence runs out, and it raises nothing unless another agrees.

mod delays;
mod recurrence;
mod track;
mod usual;

use std::sync::Arc;

use roundtable_ontology::{Metres, Name, Observation, Span, Timestamp};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::delays::Delays;
use self::recurrence::Recurrence;
use self::track::{Progress, Track};
use self::usual::{Scatter, Scope, Slide, Usual};
use crate::Knowledge;
use crate::agent::{Detector, WRONG_KIND};
use crate::calendar::Local;
use crate::desk::{Desk, Finding, Packing, Ratios, SiteId};
use crate::grid::{Cell, Grid};
use crate::network::{Level, Network};
use crate::saving::{Reader, RestoreError, Writer, saved_fields};
use crate::signature::{Effects, discount, strongest, weigh};
use crate::slots::Slots;

/// A cell is judged once it has seen this many visits, the first of them this long ago.
const MIN_VISITS: f32 = 20.0;
const MIN_HISTORY: Span = Span::days(2);
/// A visit with this much evidence for some label is a slow one.
const SLOW: f32 = 1.0;
/// Slow visits of different vehicles confirm each other within this distance and time.
const NEARBY: Metres = Metres(400.0);
const RECENTLY: Span = Span::minutes(20);
/// The most that one vehicle counts during a hold-up that no other confirms.
const ALONE_WORTH: f32 = 2.0;
/// In a confirmed one, its word counts half once it has given this much evidence, a third at twice that.
const HALF_AFTER: f32 = 4.0;
/// A vehicle in a jam stays in its cell. A shorter visit than this is mostly one stop or one red light.
const TELLING_SECONDS: f64 = 150.0;
/// A vehicle that gets through may be going the other way, or along another street.
const CONTRARY_WEIGHT: f32 = 0.6;
/// The network's level is taken from at least this many visits.
const MIN_NETWORK: usize = 15;
/// A vehicle that has been silent for this long is forgotten.
const FORGET_AFTER: Span = Span::hours(1);

#[derive(Debug, Serialize, Deserialize)]
struct Vehicle {
    track: Track,
    /// Stands for its id, in an order that is the same in every run.
    number: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Place {
    first_seen: Timestamp,
    /// For speed, and for pace.
    usual: [Usual; 2],
    /// The latest vehicles that were slow here, and when.
    slow: Vec<(u64, Timestamp)>,
    recurrence: Recurrence,
}

/// One vehicle in one cell during one slot.
#[derive(Debug)]
struct Visit {
    site: SiteId,
    vehicle: u64,
    seconds: f64,
    ground: Progress,
    usual_speed: f64,
    residuals: [Option<f64>; 2],
    ratios: Option<Ratios>,
}

/// What a visit teaches: when its place was first seen, its residuals, and its weight.
#[derive(Debug, Serialize, Deserialize)]
struct Lesson(Timestamp, [Option<f64>; 2], f32);

fn teach(usual: &mut [Usual; 2], lessons: &[Lesson], local: &Local, scope: &Scope) {
    for (rate, usual) in usual.iter_mut().enumerate() {
        let visits =
            lessons.iter().filter_map(|Lesson(_, residuals, weight)| Some((residuals[rate]?, *weight)));
        usual.learn(local, visits, scope);
    }
}

#[derive(Debug)]
pub(crate) struct Transit {
    knowledge: Arc<Knowledge>,
    effects: Effects,
    /// For each distinct effect, how far it slides a log rate.
    slides: Vec<Slide>,
    grid: Grid,
    vehicles: FxHashMap<Name, Vehicle>,
    vehicles_seen: u64,
    delays: Delays,
    sites: FxHashMap<Cell, SiteId>,
    places: Vec<Place>,
    shared: [Usual; 2],
    network: Network,
    slots: Slots,
    /// Each site's and vehicle's progress in the slot being filled.
    filling: FxHashMap<(SiteId, u64), [Progress; 2]>,
    /// For each vehicle that is held up, the evidence that it has given and when it last did.
    spent: FxHashMap<u64, (f32, Timestamp)>,
}

impl Detector for Transit {
    const FOLLOWS_FEED: bool = true;

    fn packing(&self) -> Packing {
        self.effects.packing()
    }

    fn observe(&mut self, observation: Observation, desk: &mut Desk) -> Result<(), &'static str> {
        let position = match observation {
            Observation::Position(position) => position,
            Observation::Delay(delay) => return self.delays.note(delay),
            _ => return Err(WRONG_KIND),
        };
        let settings = &self.knowledge.settings;
        if position.point.is_null_island() {
            return Err("at 0,0");
        }
        self.slots.admit(position.time, settings.transit_slot)?;
        let lateness = self.delays.of(&position);
        let Some(vehicle) = self.vehicles.get_mut(&position.vehicle) else {
            self.vehicles_seen += 1;
            self.vehicles.insert(
                position.vehicle.clone(),
                Vehicle { track: Track::new(&position, lateness), number: self.vehicles_seen },
            );
            return Ok(());
        };
        let Some(leg) = vehicle.track.follow(&position, lateness, settings.max_speed_kmh / 3.6)? else {
            return Ok(());
        };

        let cell = self.grid.cell(leg.middle);
        if self.places.len() >= settings.max_cells && !self.sites.contains_key(&cell) {
            return Err("beyond `max_cells`");
        }
        let site = *self.sites.entry(cell).or_insert_with(|| {
            self.places.push(Place {
                first_seen: position.time,
                usual: Default::default(),
                slow: Vec::new(),
                recurrence: Recurrence::default(),
            });
            desk.open_site(cell.name(), self.grid.area(cell))
        });
        let sums = self.filling.entry((site, vehicle.number)).or_default();
        sums.iter_mut().zip(leg.progress).for_each(|(sum, progress)| *sum += progress);
        Ok(())
    }

    fn next_deadline(&self) -> Option<Timestamp> {
        self.slots.end
    }

    fn work(&mut self, end: Timestamp, desk: &mut Desk) {
        self.slots = Slots { end: None, worked: end };
        let start = end - self.knowledge.settings.transit_slot;
        let local = self.knowledge.calendar.local(start);
        let mut filled: Vec<_> = self.filling.drain().collect();
        filled.sort_unstable_by_key(|&(key, _)| key);
        let mut visits: Vec<Visit> =
            filled.into_iter().map(|(key, progress)| self.visit(key, progress, &local)).collect();

        let level = self.network_level(&visits, end, desk);
        for visit in &mut visits {
            visit.ratios = self.judge(visit, level, end);
            if visit.ratios.as_deref().is_some_and(|ratios| strongest(ratios) >= SLOW) {
                let slow = &mut self.places[visit.site].slow;
                slow.retain(|&(vehicle, at)| vehicle != visit.vehicle && end - at <= RECENTLY);
                slow.push((visit.vehicle, end));
            }
        }
        let mut lessons = Vec::new();
        for together in visits.chunk_by_mut(|a, b| a.site == b.site) {
            let mut finding = self.testify(together, (start, end), desk);
            if let Some(Finding { ratios, .. }) = &mut finding {
                let habitual =
                    self.places[together[0].site].recurrence.note(&local, strongest(ratios) >= SLOW);
                discount(ratios, (1.0 - habitual).powi(2));
            }
            // A jam must not become what is usual, but a lasting change must, in the end.
            let weight = if finding.as_ref().is_some_and(|finding| finding.may_raise) { 0.2 } else { 1.0 };
            let (Place { usual, first_seen, .. }, known) =
                (&mut self.places[together[0].site], lessons.len());
            let residuals = together.iter().map(|visit| visit.residuals.map(|it| it.map(|it| it - level)));
            lessons.extend(residuals.map(|residuals| Lesson(*first_seen, residuals, weight)));
            teach(usual, &lessons[known..], &local, &Scope::CELL);
            if !desk.owns(together[0].site) {
                lessons.truncate(known);
            }
            if let Some(finding) = finding {
                desk.set_ready();
                desk.file(together[0].site, finding);
            }
        }
        self.learn_for_all(lessons, &local, end, desk);
        self.vehicles.retain(|_, vehicle| end - vehicle.track.time < FORGET_AFTER);
        self.spent.retain(|_, &mut (_, at)| end - at < RECENTLY);
    }

    fn save(&self, writer: &mut Writer) {
        writer.put("cell_m", &self.knowledge.settings.cell_m);
        self.put_fields(writer);
    }

    fn restore(
        &mut self,
        reader: &mut Reader<'_>,
        known: &Knowledge,
        _: &mut Desk,
    ) -> Result<(), RestoreError> {
        reader.require("cell_m", &known.settings.cell_m, "`cell_m`")?;
        self.take_fields(reader)?;
        self.network.resume(&self.effects.distinct);
        self.slots.resume(known.settings.transit_slot);
        Ok(())
    }
}

impl Transit {
    saved_fields!(vehicles, vehicles_seen, delays, sites, places, shared, network, slots, filling, spent);

    pub(crate) fn new(knowledge: &Arc<Knowledge>) -> Self {
        let effects = Effects::new(&knowledge.signatures, |signature| &signature.transit);
        Self {
            knowledge: Arc::clone(knowledge),
            network: Network::new(&effects.distinct),
            slides: effects.distinct.iter().map(|effect| Slide::new(effect.times)).collect(),
            effects,
            grid: Grid::new(knowledge.settings.cell_m),
            vehicles: FxHashMap::default(),
            vehicles_seen: 0,
            delays: Delays::default(),
            sites: FxHashMap::default(),
            places: Vec::new(),
            shared: Default::default(),
            slots: Slots::default(),
            filling: FxHashMap::default(),
            spent: FxHashMap::default(),
        }
    }

    fn visit(&self, (site, vehicle): (SiteId, u64), progress: [Progress; 2], local: &Local) -> Visit {
        let usual = |rate: usize| self.places[site].usual[rate].rate(&self.shared[rate], local);
        let usual_speed = usual(0);
        let residual =
            |rate: usize| Usual::residual(progress[rate], if rate == 0 { usual_speed } else { usual(rate) });
        let residuals = [0, 1].map(|rate| (progress[rate].seconds > 0.0).then(|| residual(rate)));
        let seconds = progress[0].seconds.max(progress[1].seconds);
        Visit { site, vehicle, seconds, ground: progress[0], usual_speed, residuals, ratios: None }
    }

    /// The log of the factor by which all vehicles are slower or faster than usual.
    fn network_level(&mut self, visits: &[Visit], now: Timestamp, desk: &mut Desk) -> f64 {
        let known = visits.iter().filter(|visit| desk.owns(visit.site) && self.knows(visit.site, 0, now));
        let mut residuals: Vec<f64> = known.filter_map(|visit| visit.residuals[0]).collect();
        residuals.extend(desk.pool(now, 0, &residuals).into_iter().flatten());
        if residuals.len() < MIN_NETWORK {
            return 0.0;
        }
        // The mean of the middle four fifths: local hold-ups fall outside.
        residuals.sort_unstable_by(f64::total_cmp);
        let middle = &residuals[residuals.len() / 10..residuals.len() - residuals.len() / 10];
        let log_level = middle.iter().sum::<f64>() / middle.len() as f64;
        // A visit's speed scatters by about half, as a count of four does.
        let level =
            Level { times: log_level.exp(), also_normal: (1.0, 1.0), counts: 4.0 * residuals.len() as f64 };
        self.network.update(now, self.knowledge.settings.transit_slot, level, &self.effects.distinct);
        // What the network does on any day is part of each place's usual scatter, and must be learnt as such.
        (log_level + self.network.spread()).min(0.0)
    }

    fn learn_for_all(&mut self, mut lessons: Vec<Lesson>, local: &Local, now: Timestamp, desk: &mut Desk) {
        for theirs in desk.pool(now, 1, &lessons) {
            lessons.extend(theirs);
            // The last bits of a sum depend on the order, and this is that of one agent for all.
            lessons.sort_by_key(|lesson| lesson.0);
        }
        teach(&mut self.shared, &lessons, local, &Scope::NETWORK);
    }

    fn knows(&self, site: SiteId, rate: usize, now: Timestamp) -> bool {
        let place = &self.places[site];
        place.usual[rate].visits() >= MIN_VISITS && now - place.first_seen >= MIN_HISTORY
    }

    /// One visit's log-likelihood ratio for each leaf, if its place is known well enough.
    fn judge(&self, visit: &Visit, level: f64, now: Timestamp) -> Option<Ratios> {
        let known = |rate: usize| {
            let residual = visit.residuals[rate].filter(|_| self.knows(visit.site, rate, now))?;
            Some((residual, self.places[visit.site].usual[rate].scatter(&self.shared[rate])))
        };
        let (speed, pace) = (known(0), known(1));
        let one = speed.as_ref().or(pace.as_ref())?;
        let other = speed.as_ref().and(pace.as_ref());
        let mut ratios = self.effects.log_ratios(|index, effect| {
            let ratio = |level: f64| {
                let of = |(residual, scatter): &(f64, Scatter)| {
                    scatter.ratio(residual - level, self.slides[index])
                };
                // Speed and pace tell of the same thing, so they are averaged, not multiplied.
                other.map_or_else(|| of(one), |other| (of(one) + of(other)) / 2.0)
            };
            if effect.wide { self.network.blend(index, ratio(level), || ratio(0.0)) } else { ratio(level) }
        });
        weigh(&mut ratios, (visit.seconds / TELLING_SECONDS).min(1.0) as f32, CONTRARY_WEIGHT);
        Some(ratios)
    }

    /// The finding from all visits to one cell, in which each vehicle counts only as one witness.
    fn testify(
        &mut self,
        visits: &mut [Visit],
        (start, end): (Timestamp, Timestamp),
        desk: &Desk,
    ) -> Option<Finding> {
        let mut sum: Option<Ratios> = None;
        let (mut may_raise, mut witnesses, mut judged) = (false, 0, 0);
        for visit in visits.iter_mut() {
            let Some(mut ratios) = visit.ratios.take() else { continue };
            judged += 1;
            let evidence = strongest(&ratios);
            if evidence >= SLOW {
                let confirmed = self.is_confirmed(visit, end, desk);
                let (spent, at) = self.spent.entry(visit.vehicle).or_insert((0.0, end));
                let counted = if confirmed {
                    evidence * HALF_AFTER / (HALF_AFTER + *spent)
                } else {
                    evidence.min((ALONE_WORTH - *spent).max(0.0))
                };
                discount(&mut ratios, f64::from(counted / evidence));
                (*spent, *at) = (*spent + counted, end);
                may_raise |= confirmed;
                witnesses += 1;
            }
            match &mut sum {
                Some(sum) => sum.iter_mut().zip(&ratios).for_each(|(sum, ratio)| *sum += ratio),
                None => sum = Some(ratios),
            }
        }
        let mut ground = Progress::default();
        visits.iter().for_each(|visit| ground += visit.ground);
        let expected = 3.6 * visits.first()?.usual_speed;
        let by_pace = || expected * visits[0].residuals[1].unwrap_or(0.0).exp();
        let observed = if ground.seconds > 0.0 { 3.6 * ground.made / ground.seconds } else { by_pace() };
        let count = Some(f64::from(if witnesses > 0 { witnesses } else { judged }));
        Some(Finding {
            start,
            end,
            ratios: sum?,
            observed,
            expected,
            witnesses: Some(witnesses),
            count,
            may_raise,
            is_plain: false,
        })
    }

    fn is_confirmed(&self, visit: &Visit, now: Timestamp, desk: &Desk) -> bool {
        let around = desk.sites_in(&desk.area(visit.site).bounds().padded(NEARBY));
        let mut slow = around.into_iter().flat_map(|site| &self.places[site].slow);
        slow.any(|&(vehicle, at)| vehicle != visit.vehicle && now - at <= RECENTLY)
    }
}
