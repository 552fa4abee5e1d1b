//! Operators, relations, functions and aggregates, as rules see them.

// A helper that fails should fail its test, just as the test itself would.
#![allow(clippy::unwrap_used)]

mod areas;
mod arithmetic;
mod cases;
mod intervals;
mod json;

use proptest::test_runner::{Config, RngSeed};
use roundtable_cep::{Engine, Errors, Event, Options, Output, Program, Source, Value, Zone};
use roundtable_ontology::{Area, Bounds, LabelId, LabelTree, Point, Timestamp};

/// `PROPTEST_CASES` can ask for a longer search.
fn seeded() -> Config {
    let cases = Config::default().cases.max(1000);
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn epoch() -> Timestamp {
    Timestamp::from_millis(0)
}

fn at(lat: f64, lon: f64) -> Point {
    Point::wrapping(lat, lon)
}

fn boxed(south: f64, west: f64, north: f64, east: f64) -> Area {
    Bounds::new(at(south, west), at(north, east)).into()
}

fn compile(text: &str) -> Result<Program, Errors> {
    let mut labels = LabelTree::default();
    let disaster = labels.add("disaster", LabelId::INCIDENT).unwrap();
    labels.add("flood", disaster).unwrap();
    let zones = vec![Zone { name: "north".into(), area: boxed(50.0, 6.0, 51.0, 7.0) }];
    Program::compile(&[Source::new("test.rules", text)], &labels, zones)
}

fn outputs(program: &Program, events: impl IntoIterator<Item = Event>) -> Vec<Output> {
    let mut engine = Engine::new(program.clone(), Options::default());
    events.into_iter().for_each(|event| engine.push(event));
    engine.finish();
    std::iter::from_fn(|| engine.poll()).collect()
}

/// The attributes of the first event that is derived.
fn derived(program: &Program, events: impl IntoIterator<Item = Event>) -> Vec<(String, Value)> {
    let outputs = outputs(program, events);
    let Some(Output::Derived(first)) = outputs.first() else { panic!("nothing derived: {outputs:?}") };
    program.attributes(&first.event).map(|(name, value)| (name.to_owned(), value.clone())).collect()
}

fn computing(expression: &str) -> Result<Program, Errors> {
    compile(&format!("event E {{ gap: real? }} rule R {{ match E e emit Out(it: {expression}) }}"))
}

/// The value of an expression, in which `e.gap` is missing.
fn value_of(expression: &str) -> Value {
    let program = computing(expression).unwrap_or_else(|errors| panic!("{errors}"));
    derived(&program, [program.event("E", epoch()).build().unwrap()]).remove(0).1
}

#[track_caller]
fn assert_all_hold(conditions: &[&str]) {
    for condition in conditions {
        assert_eq!(value_of(condition), Value::Bool(1.0), "{condition}");
    }
}

#[track_caller]
fn assert_all_missing(expressions: &[&str]) {
    for expression in expressions {
        assert_eq!(value_of(expression), Value::Missing, "{expression}");
    }
}

/// Relations of which exactly one must hold for any two values of a type.
struct Calculus(Program);

impl Calculus {
    fn new(kind: &str, relations: &[&str]) -> Self {
        let each: String = relations.iter().map(|name| format!("{name}: p.a {name} p.b,")).collect();
        Self(
            compile(&format!(
                "event Pair {{ a: {kind}, b: {kind} }} rule R {{ match Pair p emit Out({each}) }}"
            ))
            .unwrap(),
        )
    }

    #[track_caller]
    fn between<T: Clone + Into<Value>>(&self, a: &T, b: &T) -> String {
        let pair = self.0.event("Pair", epoch()).with("a", a.clone()).with("b", b.clone()).build().unwrap();
        let mut holding = derived(&self.0, [pair]);
        holding.retain(|(_, value)| *value != Value::Bool(0.0));
        assert!(matches!(holding[..], [(_, Value::Bool(1.0))]), "{holding:?}");
        holding.remove(0).0
    }
}
