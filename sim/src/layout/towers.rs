//! Cell towers. They follow the people, so they also stand in for where people are.

use std::f64::consts::{PI, TAU};

use roundtable_ontology::Name;

use crate::CitySettings;
use crate::dice::{Dice, Purpose};
use crate::plane::Spot;
use crate::rhythm::Uses;

/// Turning by this angle from one tower to the next fills a disc without gaps or clumps, as in a sunflower.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
/// The innermost share `s` of the towers lies within `s` to this power of the radius. One half would be even;
/// this puts a seventh of them within a quarter of the radius.
const CROWDING: f64 = 0.7;

pub(crate) struct Tower {
    pub(crate) name: Name,
    pub(crate) spot: Spot,
    /// How far it serves phones: most of the way to its neighbours.
    pub(crate) reach_m: f64,
    /// Its connections in a busy hour.
    pub(crate) busy_hour: f64,
    /// The shares of its neighbourhood, which add up to one.
    pub(crate) uses: Uses,
}

pub(super) fn build(settings: &CitySettings, prefix: &str) -> Vec<Tower> {
    let dice = &mut Dice::new(settings.seed, Purpose::Towers);
    let (count, radius) = (f64::from(settings.towers), settings.radius_m());
    let turn = dice.uniform([0.0, TAU]);
    // Networks count different things, from calls to data sessions.
    let usual_busy_hour = dice.scale([500.0, 5000.0]);
    let tower = |number: u32| {
        let inner_share = (f64::from(number) + 0.5) / count;
        let outwards = inner_share.powf(CROWDING);
        let spacing = radius * (2.0 * CROWDING * PI * outwards * outwards / inner_share / count).sqrt();
        let planned = Spot::default().moved(turn + GOLDEN_ANGLE * f64::from(number), radius * outwards);
        Tower {
            name: format!("{prefix}cell-{}", number + 1).into(),
            spot: planned.scattered(0.35 * spacing, dice),
            reach_m: 0.7 * spacing,
            busy_hour: usual_busy_hour * (1.4 - outwards) * dice.factor(0.5),
            uses: uses(outwards, dice),
        }
    };
    (0..settings.towers).map(tower).collect()
}

/// Offices and bars thin out from the centre (0) to the edge (1), with exceptions everywhere.
fn uses(outwards: f64, dice: &mut Dice) -> Uses {
    let homes = (0.25 + outwards) * dice.factor(0.5);
    let offices = (1.1 - outwards) * dice.factor(1.0);
    let nightlife = (0.6 - outwards / 2.0) * dice.factor(1.2);
    let all = homes + offices + nightlife;
    Uses { homes: homes / all, offices: offices / all, nightlife: nightlife / all }
}
