//! What the planner gains: the same rules on the same events, optimised and not.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roundtable_ontology::Timestamp;
use serde_json::Value as Json;

use crate::Outcome;
use crate::measure::{Run, compare, compile};

const KEYS: i64 = 20;
const TYPES: &str = "event A { key: int, level: real }
    event B { key: int, level: real }
    event C { key: int, level: real }";

/// Twenty rules that begin alike and end differently. A third of the events are of each type.
pub(crate) fn sharing() -> Outcome<Json> {
    let rule = |number: i32| {
        let (low, high) = (number * 5, number * 5 + 5);
        format!(
            "rule Band{number} {{
              match seq(A a, B b, C c) per key within 500ms
              where a.level < 50 and b.level - a.level > 60 and c.level >= {low} and c.level < {high}
              emit Found(key: a.key, band: {number})
            }}\n"
        )
    };
    optimised_and_not(&(0..20).map(rule).collect::<String>(), 100_000, 1.0 / 3.0)
}

/// One rule whose last event is one in 5,000.
pub(crate) fn rarest() -> Outcome<Json> {
    let rule = "rule Rare {
          match seq(A a, B b, C c) per key within 500ms
          select any
          where b.level > a.level
          emit Found(key: a.key, by: b.level - a.level)
        }";
    optimised_and_not(rule, 300_000, 1.0 / 5000.0)
}

/// One event a millisecond. What is no C is as often an A as a B.
fn optimised_and_not(rules: &str, events: i64, share_of_c: f64) -> Outcome<Json> {
    let (program, mut dice) = (compile(&format!("{TYPES}\n{rules}"))?, ChaCha8Rng::seed_from_u64(1));
    let row = |millis| {
        let kind = if dice.random_bool(share_of_c) { "C" } else { ["A", "B"][dice.random_range(0..2)] };
        (kind, Timestamp::from_millis(millis), dice.random_range(0..KEYS), dice.random_range(0.0..100.0))
    };
    let rows: Vec<(&str, Timestamp, i64, f64)> = (0..events).map(row).collect();
    let event =
        |&(kind, time, key, level)| program.event(kind, time).with("key", key).with("level", level).build();
    let run = |optimise| Run::of(&program, optimise, rows.iter().map(event));
    compare(|| run(true), || run(false))
}
