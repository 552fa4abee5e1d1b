//! A river that winds across the city, known by its gauges.

use std::f64::consts::{FRAC_PI_2, TAU};

use roundtable_ontology::Name;

use crate::CitySettings;
use crate::dice::{Dice, Purpose};
use crate::plane::Spot;

/// Close enough that a large flood reaches more than one gauge.
const GAUGE_SPACING_M: f64 = 1500.0;

pub(crate) struct Gauge {
    pub(crate) name: Name,
    pub(crate) spot: Spot,
    /// Which way the river flows here.
    pub(crate) heading: f64,
    /// The usual level above the gauge's own, arbitrary zero.
    pub(crate) usual_cm: f64,
    /// How strongly the level answers to more water: more where the bed is narrow.
    pub(crate) response: f64,
}

pub(super) fn build(settings: &CitySettings) -> Vec<Gauge> {
    if !settings.river {
        return Vec::new();
    }
    let dice = &mut Dice::new(settings.seed, Purpose::River);
    let radius = settings.radius_m();
    let (heading, phase) = (dice.uniform([0.0, TAU]), dice.uniform([0.0, TAU]));
    let course = |along: f64| {
        let aside = 0.2 * radius * (phase + 3.0 * along / radius).sin();
        Spot::default().moved(heading, along).moved(heading + FRAC_PI_2, aside)
    };
    let count = (1.8 * radius / GAUGE_SPACING_M).max(2.0) as u32;
    let gauge = |number: u32| {
        let along = 1.8 * radius * ((f64::from(number) + 0.5) / f64::from(count) - 0.5);
        Gauge {
            name: format!("gauge-{}", number + 1).into(),
            spot: course(along),
            heading: course(along).heading_to(course(along + 1.0)),
            usual_cm: dice.uniform([120.0, 380.0]),
            response: dice.factor(0.2),
        }
    };
    (0..count).map(gauge).collect()
}
