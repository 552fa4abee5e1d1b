//! The smart-house rules on noisy sensors, beside the same readings taken as certain.
//!
//! A house and its resident each report every ten seconds. The resident is indoors, in the garden or away, and now
//! and then a house burns. Doubtful readings derive events that certain ones do not, and that work is counted.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roundtable_cep::{Event, IllTyped, Program, Uncertain, Value};
use roundtable_ontology::{Name, Timestamp};
use serde_json::Value as Json;

use crate::Outcome;
use crate::measure::{Run, compare, compile};

const HOUSES: usize = 100;
const ROUNDS: i64 = 500;
const ROUND_MS: i64 = 10_000;
/// A fire lasts two minutes.
const FIRE_ROUNDS: u32 = 12;

/// The sensors' standard deviations, as in the rules' own tests, and the chance that a reading is real.
const TEMPERATURE_SD: f64 = 0.3;
const CO_SD: f64 = 5.0;
const POSITION_SD: f64 = 0.5;
const RELIABILITY: f64 = 0.99;

struct Reading {
    time: Timestamp,
    house: Name,
    what: What,
}

enum What {
    Home { temperature: f64, co: f64, door_open: bool },
    Person { x: f64, y: f64 },
}

#[derive(Clone, Copy, Default)]
struct House {
    /// How far north of the centre the resident is, unless away. The walls are at 5 metres.
    resident: Option<f64>,
    fire_rounds_left: u32,
}

pub(crate) fn run() -> Outcome<Json> {
    let program = compile(include_str!("../../../config/examples/smart-house.rules"))?;
    let readings = readings();
    let run = |doubt| Run::of(&program, true, readings.iter().map(|reading| reading.event(&program, doubt)));
    compare(|| run(true), || run(false))
}

fn readings() -> Vec<Reading> {
    let (mut dice, mut readings) = (ChaCha8Rng::seed_from_u64(1), Vec::new());
    let mut houses = [House::default(); HOUSES];
    for round in 0..ROUNDS {
        for (number, house) in (0..).zip(&mut houses) {
            if round == 0 || dice.random_bool(0.01) {
                let places = [Some(-2.0), Some(0.0), Some(2.0), Some(12.0), None];
                house.resident = places[dice.random_range(0..places.len())];
            }
            house.fire_rounds_left = match house.fire_rounds_left {
                0 if dice.random_bool(0.0002) => FIRE_ROUNDS,
                left => left.saturating_sub(1),
            };
            let blaze = f64::from((FIRE_ROUNDS - house.fire_rounds_left) % FIRE_ROUNDS);
            let door_open = dice.random_bool(0.05);

            // Three uniform draws add up to nearly a Gaussian with a standard deviation of 1.
            let mut noise = |sd: f64| sd * (0..3).map(|_| dice.random_range(-1.0..1.0)).sum::<f64>();
            let temperature = 20.0 + 3.0 * blaze + noise(TEMPERATURE_SD);
            let home = What::Home { temperature, co: 20.0 + 600.0 * blaze + noise(CO_SD), door_open };
            let person =
                house.resident.map(|y| What::Person { x: noise(POSITION_SD), y: y + noise(POSITION_SD) });

            let start = round * ROUND_MS + number * ROUND_MS / HOUSES as i64;
            readings.extend([Some(home), person].into_iter().flatten().zip(start..).map(|(what, millis)| {
                Reading {
                    time: Timestamp::from_millis(millis),
                    house: format!("house {number}").into(),
                    what,
                }
            }));
        }
    }
    readings
}

impl Reading {
    fn event(&self, program: &Program, doubt: bool) -> Result<Event, IllTyped> {
        let measured = |value, sd| Uncertain { value, sd: if doubt { sd } else { 0.0 } };
        let reliability = if doubt { RELIABILITY } else { 1.0 };
        let event = match self.what {
            What::Home { temperature, co, door_open } => program
                .event("Home", self.time)
                .with("temperature", measured(temperature, TEMPERATURE_SD))
                .with("co", measured(co, CO_SD))
                .with("door_open", Value::Bool(if door_open { reliability } else { 1.0 - reliability }))
                .with("x", 0.0)
                .with("y", 0.0)
                .with("size", 100.0),
            What::Person { x, y } => program
                .event("Person", self.time)
                .with("x", measured(x, POSITION_SD))
                .with("y", measured(y, POSITION_SD)),
        };
        event.with("house", self.house.clone()).probability(reliability).build()
    }
}
