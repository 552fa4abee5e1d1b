//! Bus routes: polylines of short hops, with stops and signals along them.

use std::f64::consts::{PI, TAU};

use roundtable_ontology::{Bounds, Name, Point};

use super::Tower;
use crate::CitySettings;
use crate::dice::{Between, Dice, Purpose};
use crate::plane::Spot;

/// The length of a hop: shorter than the smallest incident is wide, so that no bus can skip one.
pub(crate) const HOP_M: f64 = 100.0;
/// How many hops a route runs to each side of its middle, unless the city ends first: 7 to 13 km in all.
const ARM_HOPS: Between = [35.0, 65.0];
/// No route is shorter than this many hops to each side, even if it leaves a very small city.
const FEWEST_ARM_HOPS: usize = 5;
/// A stop every 400 m, as is usual in towns.
const HOPS_PER_STOP: usize = 4;

/// Why a bus may have to wait at a waypoint.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Halt {
    Stop,
    Signal,
}

#[derive(Clone, Copy)]
pub(crate) struct Waypoint {
    pub(crate) spot: Spot,
    pub(crate) halt: Option<Halt>,
    /// The speed towards it on an empty street.
    pub(crate) free_mps: f64,
    /// The share of that speed which is lost at the height of the rush hour.
    pub(crate) rush_loss: f64,
}

pub(crate) struct Line {
    pub(crate) name: Name,
    /// From one terminus to the other, [`HOP_M`] apart. There are always more than two.
    pub(crate) waypoints: Vec<Waypoint>,
    pub(crate) vehicles: u32,
}

impl Line {
    /// Roughly how many buses pass a point in an hour, in both directions together.
    pub(crate) fn buses_per_hour(&self) -> f64 {
        /// What the simulated buses average by day, halts and layovers included.
        const METRES_PER_HOUR: f64 = 16_000.0;
        f64::from(self.vehicles) * METRES_PER_HOUR / (self.waypoints.len() as f64 * HOP_M)
    }

    pub(super) fn bounds(&self, centre: Point) -> Bounds {
        let corners = self.waypoints.iter().map(|waypoint| Bounds::from(waypoint.spot.on_earth(centre)));
        corners.reduce(|a, b| a.union(&b)).unwrap_or(centre.into())
    }
}

pub(super) fn build(settings: &CitySettings, towers: &[Tower]) -> Vec<Line> {
    let dice = &mut Dice::new(settings.seed, Purpose::Routes);
    // Towers are in order from the centre. A town's lines all cross its middle; a region's are everywhere.
    let central_share = (settings.size_km / 50.0).min(1.0);
    let central = &towers[..(towers.len() as f64 * central_share).ceil() as usize];
    let line = |number: u32| {
        let middle = dice.pick(central).map_or_else(Spot::default, |tower| tower.spot);
        let heading = dice.uniform([0.0, TAU]);
        let mut spots = arm(middle, heading + PI, settings.radius_m(), dice);
        spots.reverse();
        spots.push(middle);
        spots.extend(arm(middle, heading, settings.radius_m(), dice));
        Line {
            name: (number + 1).to_string().into(),
            waypoints: furnish(&spots, settings.radius_m(), dice),
            vehicles: (settings.vehicles + number) / settings.bus_lines,
        }
    };
    (0..settings.bus_lines).map(line).collect()
}

/// Half a route: straight streets with a bend now and then, keeping to a general heading.
fn arm(mut spot: Spot, general_heading: f64, city_radius: f64, dice: &mut Dice) -> Vec<Spot> {
    let mut heading = general_heading;
    let mut spots = Vec::new();
    for _ in 0..dice.uniform(ARM_HOPS) as usize {
        if dice.chance(0.15) {
            heading = general_heading + dice.uniform([-0.9, 0.9]);
        }
        spot = spot.moved(heading, HOP_M);
        if spot.distance_from_centre() > city_radius && spots.len() >= FEWEST_ARM_HOPS {
            break;
        }
        spots.push(spot);
    }
    spots
}

/// The centre has more signals, slower streets and a worse rush hour. A few streets are always bad.
fn furnish(spots: &[Spot], city_radius: f64, dice: &mut Dice) -> Vec<Waypoint> {
    let (mut street, mut bottleneck) = (1.0, false);
    let waypoint = |(number, &spot): (usize, &Spot)| {
        let outwards = (spot.distance_from_centre() / city_radius).min(1.0);
        let halt = if number % HOPS_PER_STOP == 0 {
            (street, bottleneck) = (dice.factor(0.15), dice.chance(0.06));
            Some(Halt::Stop)
        } else {
            dice.chance(0.3 - 0.2 * outwards).then_some(Halt::Signal)
        };
        let rush_loss = if bottleneck { 0.65 } else { 0.4 - 0.25 * outwards };
        Waypoint { spot, halt, free_mps: (8.0 + 4.0 * outwards) * street, rush_loss }
    };
    spots.iter().enumerate().map(waypoint).collect()
}
