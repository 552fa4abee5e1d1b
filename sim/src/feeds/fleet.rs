//! Bus positions: every bus is driven on, and then reports through an imperfect receiver.

use roundtable_ontology::{Name, Point, Position, Span, Timestamp};

use super::bus::{Bus, Traffic};
use super::{Feed, Model};
use crate::CitySettings;
use crate::city::Stage;
use crate::dice::{Dice, Drift, Purpose};
use crate::incidents::Happening;
use crate::plane::Spot;

/// The error of a receiver between houses, along each axis.
const GPS_SIGMA_M: f64 = 7.0;
/// Noise in speed that the whole city shares for some hours, and that of one hop.
const CITY_SIGMA: f64 = 0.035;
const HOP_SIGMA: f64 = 0.15;
/// How far beyond an incident traffic still queues.
const QUEUE_M: f64 = 100.0;

/// For each bus: about two a week in the default city.
const BREAKDOWNS_PER_DAY: f64 = 0.01;
/// The shares of positions that are lost, that are far off, and that lie at 0,0 for want of a fix.
const LOST: f64 = 0.01;
const JUMPS: f64 = 0.0008;
const NO_FIX: f64 = 0.0003;

pub(crate) struct Fleet {
    dice: Dice,
    streets: Drift,
    /// In the order in which they report within a step.
    vehicles: Vec<Vehicle>,
    running: bool,
}

struct Vehicle {
    name: Name,
    /// Its line's place in the layout.
    line: usize,
    /// The share of a round trip at which it begins the day, which keeps a line's buses evenly apart.
    slot: f64,
    /// When in each step it reports.
    phase: Span,
    bus: Bus,
}

impl Model for Fleet {
    type Record = Position;
    const FEED: Feed = Feed::Transit;

    fn step(settings: &CitySettings) -> Span {
        settings.position_step
    }

    fn new(Stage { settings, layout, prefix, .. }: &Stage) -> Self {
        let (mut dice, step) = (Dice::new(settings.seed, Purpose::Buses), settings.position_step);
        let mut vehicles = Vec::new();
        for (at, line) in layout.lines.iter().enumerate() {
            for number in 0..line.vehicles {
                let name = format!("{prefix}bus-{}", vehicles.len() + 1).into();
                let slot = f64::from(number) / f64::from(line.vehicles);
                let phase = Span::seconds(dice.below(step.as_seconds() as u64) as i64);
                vehicles.push(Vehicle { name, line: at, slot, phase, bus: Bus::new(line, slot) });
            }
        }
        vehicles.sort_by_key(|vehicle| vehicle.phase);
        Self { streets: Drift::new(Span::hours(6), step, &mut dice), vehicles, running: true, dice }
    }

    fn advance(&mut self, stage: &Stage, time: Timestamp, happenings: &[Happening]) -> Vec<Position> {
        let (Stage { settings, calendar, layout, .. }, dice) = (stage, &mut self.dice);
        let everywhere = (settings.noise * CITY_SIGMA * self.streets.advance(dice)).exp();
        let was_running = std::mem::replace(&mut self.running, stage.buses_run(time));
        if !self.running {
            return Vec::new();
        }
        let (rush, obstacles) = (calendar.local(time).rush(), obstacles_by_line(stage, happenings));
        let positions = self.vehicles.iter_mut().filter_map(|vehicle| {
            let (line, time) = (&layout.lines[vehicle.line], time + vehicle.phase);
            if !was_running {
                vehicle.bus = Bus::new(line, vehicle.slot);
            }
            if settings.nuisances && dice.happens(BREAKDOWNS_PER_DAY, settings.position_step) {
                vehicle.bus.break_down(dice.minutes([20.0, 80.0]).as_seconds());
            }
            let pace = |spot| {
                let factor = |it: &&Happening| 1.0 + (it.speed - 1.0) * it.impact(spot, QUEUE_M, time);
                everywhere * obstacles[vehicle.line].iter().map(factor).product::<f64>()
            };
            let traffic = Traffic { rush, pace, sigma: settings.noise * HOP_SIGMA };
            vehicle.bus.drive(line, settings.position_step.as_seconds(), &traffic, dice);
            Some(Position {
                time,
                vehicle: vehicle.name.clone(),
                line: Some(line.name.clone()),
                point: fix(vehicle.bus.spot(line), settings, dice)?,
                // Adding zero turns -0 into 0.
                delay_s: settings.bus_delays.then(|| vehicle.bus.delay_s.round() + 0.0),
                speed_mps: settings.bus_speeds.then(|| (vehicle.bus.speed_mps * 10.0).round() / 10.0),
                trip: None,
            })
        });
        positions.collect()
    }
}

fn obstacles_by_line<'a>(stage: &Stage, happenings: &'a [Happening]) -> Vec<Vec<&'a Happening>> {
    let mut obstacles = vec![Vec::new(); stage.layout.lines.len()];
    for happening in happenings.iter().filter(|happening| happening.speed < 1.0) {
        for (at, _) in stage.layout.lines_near(&happening.patch) {
            obstacles[at].push(happening);
        }
    }
    obstacles
}

/// Where a receiver at `spot` says that it is, if its message arrives.
fn fix(spot: Spot, settings: &CitySettings, dice: &mut Dice) -> Option<Point> {
    let mut error = || settings.noise * GPS_SIGMA_M * dice.normal();
    let mut measured = Spot { east: spot.east + error(), north: spot.north + error() };
    if settings.nuisances {
        if dice.chance(LOST) {
            return None;
        } else if dice.chance(NO_FIX) {
            return Some(Point::wrapping(0.0, 0.0));
        } else if dice.chance(JUMPS) {
            measured = measured.scattered(dice.scale([400.0, 6000.0]), dice);
        }
    }
    Some(measured.on_earth(settings.centre))
}
