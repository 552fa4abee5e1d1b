//! What a map of the city names: its districts and its landmarks. No feed depends on them.
//!
//! The names come from Arthurian legend, so that nobody takes them for real places.

use std::f64::consts::TAU;

use roundtable_ontology::{Area, Name};

use crate::city::Stage;
use crate::dice::{Dice, Purpose};
use crate::layout::Tower;
use crate::plane::Spot;

/// The one in the middle, then those of the inner ring, then those of the outer.
const DISTRICTS: [&str; 12] = [
    "Old Camelot",
    "Avalon",
    "Astolat",
    "Corbenic",
    "Joyous Gard",
    "Lyonesse",
    "Broceliande",
    "Camlann",
    "Sarras",
    "Benwick",
    "Listenoise",
    "Cameliard",
];
/// How many districts each ring has, and how far out their middles lie, against the city's radius.
const RINGS: [(u32, f64); 3] = [(1, 0.0), (4, 0.42), (7, 0.82)];
/// The corners of the city's limits, which lie this far out so as to hold the outermost cells.
const CORNERS: u32 = 17;
const LIMITS: f64 = 1.15;
/// How far out a stadium lies, against the city's radius.
const STADIUM_RING: f64 = 0.55;

/// A named part of a simulated city.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// What it is called.
    pub name: Name,
    /// A polygon for a district, and a point for a landmark.
    pub area: Area,
}

/// Each district holds all that is nearer to its middle than to any other's.
pub(crate) fn districts(stage: &Stage) -> Vec<Place> {
    let (middles, radius) = (middles(stage), LIMITS * stage.settings.radius_m());
    let corner = |number| Spot::default().moved(TAU * f64::from(number) / f64::from(CORNERS), radius);
    let district = |(own, (name, middle)): (usize, (&'static str, &Spot))| {
        let others = middles.iter().enumerate().filter(|&(other, _)| other != own);
        let limits = (0..CORNERS).map(corner).collect();
        let ring = others.fold(limits, |ring: Vec<Spot>, (_, other)| nearer_part(&ring, *middle, *other));
        let area = Area::polygon(ring.iter().map(|spot| spot.on_earth(stage.settings.centre)).collect());
        Some(Place { name: Name::new_static(name), area: area.ok()? })
    };
    DISTRICTS.into_iter().zip(&middles).enumerate().filter_map(district).collect()
}

/// A hospital in every fourth district and a school in each of the others, where people live; then the stadium.
pub(crate) fn landmarks(stage: &Stage) -> Vec<Place> {
    let landmark = |(number, (district, middle)): (usize, (&str, Spot))| {
        let kind = if number % 4 == 0 { "Hospital" } else { "School" };
        let home = best_tower(stage, |tower| tower.spot.distance(middle));
        point(stage, format!("{district} {kind}").into(), middle.towards(home, 0.5))
    };
    DISTRICTS.into_iter().zip(middles(stage)).enumerate().map(landmark).chain([stadium(stage)]).collect()
}

/// At a tower, so that its crowds show; out of the centre, and away from the river.
pub(crate) fn stadium(stage: &Stage) -> Place {
    let ring = STADIUM_RING * stage.settings.radius_m();
    let spot = best_tower(stage, |tower| {
        let to_river = stage.layout.gauges.iter().map(|gauge| gauge.spot.distance(tower.spot));
        2.0 * (tower.spot.distance_from_centre() - ring).abs() - to_river.reduce(f64::min).unwrap_or(0.0)
    });
    point(stage, Name::new_static("Pendragon Stadium"), spot)
}

fn middles(Stage { settings, .. }: &Stage) -> Vec<Spot> {
    let (dice, radius) = (&mut Dice::new(settings.seed, Purpose::Districts), settings.radius_m());
    let mut middles = Vec::new();
    for (count, outwards) in RINGS {
        let turn = dice.uniform([0.0, TAU]);
        for number in 0..count {
            let heading = turn + TAU * f64::from(number) / f64::from(count);
            middles.push(Spot::default().moved(heading, outwards * radius).scattered(0.1 * radius, dice));
        }
    }
    middles
}

/// The part of a convex polygon that is nearer to `own` than to `other`.
fn nearer_part(ring: &[Spot], own: Spot, other: Spot) -> Vec<Spot> {
    // Linear in the spot, and zero on the border.
    let lead = |spot: Spot| spot.distance(other).powi(2) - spot.distance(own).powi(2);
    let edges = ring.iter().zip(ring.iter().cycle().skip(1));
    let kept = edges.flat_map(|(&from, &to)| {
        let (a, b) = (lead(from), lead(to));
        [(a >= 0.0).then_some(from), (a * b < 0.0).then(|| from.towards(to, a / (a - b)))]
    });
    kept.flatten().collect()
}

fn best_tower(stage: &Stage, cost: impl Fn(&Tower) -> f64) -> Spot {
    let costs = stage.layout.towers.iter().map(|tower| (cost(tower), tower.spot));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or_else(Spot::default, |(_, spot)| spot)
}

fn point(stage: &Stage, name: Name, spot: Spot) -> Place {
    Place { name, area: Area::point(spot.on_earth(stage.settings.centre)) }
}
