//! The probabilities of the six smart-house rules, against values that are worked out here independently.

// A helper that fails should fail its test, just as the test itself would.
#![allow(clippy::unwrap_used)]

use std::f64::consts::TAU;

use roundtable_cep::{Engine, Event, EventBuilder, Options, Output, Program, Source, Uncertain, Value};
use roundtable_ontology::{LabelTree, Timestamp};

const RULES: &str = include_str!("../../config/examples/smart-house.rules");

/// P(X > 0) for a Gaussian, by Simpson's rule, so that nothing is shared with the engine.
fn positive(mean: f64, sd: f64) -> f64 {
    const STEPS: u32 = 2000;
    let step = mean / sd / f64::from(STEPS);
    let density = |i: u32| (-(f64::from(i) * step).powi(2) / 2.0).exp() / TAU.sqrt();
    let panels = (0..STEPS).step_by(2).map(|i| density(i) + 4.0 * density(i + 1) + density(i + 2));
    0.5 + panels.sum::<f64>() * step / 3.0
}

struct House(Program);

impl House {
    fn new() -> Self {
        Self(
            Program::compile(&[Source::new("smart-house.rules", RULES)], &LabelTree::default(), Vec::new())
                .unwrap(),
        )
    }

    fn event(&self, kind: &str, second: i64) -> EventBuilder<'_> {
        self.0.event(kind, Timestamp::from_millis(second * 1000)).with("house", "a").with("x", 0).with("y", 0)
    }

    fn home(&self, second: i64, temperature: f64, co: f64) -> EventBuilder<'_> {
        self.event("Home", second)
            .with("temperature", Uncertain { value: temperature, sd: 0.5 })
            .with("co", Uncertain { value: co, sd: 100.0 })
            .with("door_open", Value::Bool(0.05))
            .with("size", 100)
    }

    #[track_caller]
    fn assert_derives(&self, events: &[Event], kind: &str, expected: &[f64]) {
        let mut engine = Engine::new(self.0.clone(), Options::default());
        events.iter().for_each(|event| engine.push(event.clone()));
        engine.finish();
        let got: Vec<f64> = std::iter::from_fn(|| engine.poll())
            .filter_map(|output| match output {
                Output::Derived(it) if self.0.type_name(&it.event) == kind => Some(it.event.probability()),
                _ => None,
            })
            .collect();
        let agree =
            got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(agree, "{kind}: expected {expected:?}, got {got:?}");
    }
}

#[test]
fn a_fire_in_an_empty_house_has_the_probabilities_of_the_formula() {
    let house = House::new();
    let seconds = [0, 40, 80, 120, 123];
    let temperature = [31.0, 33.8, 36.3, 39.5, 42.0];
    let co = [10.0, 900.0, 3000.0, 5100.0, 4000.0];
    let real = [0.99, 0.98, 0.97, 0.8, 0.96];
    let person = house.event("Person", -10).with("x", Uncertain { value: 5.5, sd: 1.0 }).probability(0.9);
    let homes = (0..5).map(|i| house.home(seconds[i], temperature[i], co[i]).probability(real[i]));
    let events: Vec<Event> = [person].into_iter().chain(homes).map(|event| event.build().unwrap()).collect();

    // What each rule adds to its antecedents: P(match) · P(rule).
    let rise =
        [0, 1, 2, 3].map(|i| positive(temperature[i + 1] - temperature[i] - 2.0, 0.5f64.hypot(0.5)) * 0.95);
    let warning = temperature[1..].iter().map(|hot| positive(hot - 33.0, 0.5)).product::<f64>() * 0.9;
    let gas = positive(co[3] - 5000.0, 100.0) * 0.98;
    let person_is_out = 1.0 - 0.9 * positive(5.0 - 5.5, 1.0);
    // The person was seen within a minute of the first two readings only.
    let empty = [person_is_out, person_is_out, 1.0, 1.0, 1.0].map(|out| 0.95 * out * 0.85);

    house.assert_derives(
        &events,
        "TemperatureIncrease",
        &[0, 1, 2, 3].map(|i| real[i] * real[i + 1] * rise[i]),
    );
    house.assert_derives(&events, "COHigh", &[real[3] * gas]);
    house.assert_derives(&events, "NobodyHome", &[0, 1, 2, 3, 4].map(|i| real[i] * empty[i]));

    // Neighbouring rises share a reading, which counts once.
    let heat = real.iter().product::<f64>() * rise.iter().product::<f64>() * warning;
    house.assert_derives(&events, "TemperatureWarning", &[heat]);
    // The gas rests on the fourth reading, and the empty house on the first. The heat has counted both.
    let fire = heat * gas * 0.92;
    house.assert_derives(&events, "FireWarning", &[fire]);
    house.assert_derives(&events, "CallFireDept", &[fire * empty[0] * 0.99]);
}

#[test]
fn uncertain_times_may_be_out_of_order_or_out_of_the_window() {
    let house = House::new();
    for apart in [4, 57] {
        let events = [house.home(0, 20.0, 10.0).time_sd(3.0), house.home(apart, 23.0, 10.0).time_sd(4.0)];
        let in_time = positive(apart as f64, 5.0) * positive(60.0 - apart as f64, 5.0);
        let expected = positive(1.0, 0.5f64.hypot(0.5)) * in_time * 0.95;
        house.assert_derives(&events.map(|event| event.build().unwrap()), "TemperatureIncrease", &[expected]);
    }
}
