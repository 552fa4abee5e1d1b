//! 100 rules, ten for each of ten contexts of which one holds at a time, beside the same rules with a predicate.
//!
//! The readings pause for one window when the context changes. No match can then begin in one context and end in
//! the next, so all forms of the rules derive the same events.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roundtable_cep::Program;
use roundtable_ontology::Timestamp;
use serde_json::Value as Json;

use crate::Outcome;
use crate::measure::{Run, compare, compile};

const CONTEXTS: i64 = 10;
const RULES: i64 = 100;
const SENSORS: i64 = 50;
const WINDOW_MS: i64 = 200;
/// One a millisecond, in each context in turn.
const READINGS_PER_CONTEXT: i64 = 2000;

/// How a rule that is in no context says when it applies.
#[derive(Clone, Copy)]
pub(crate) enum Predicate {
    /// It asks for the context.
    Holds,
    /// The source has written the context into every reading, and the rule filters by that.
    Attribute,
}

enum Row {
    Mode(i64),
    Reading { mode: i64, sensor: i64, level: f64 },
}

pub(crate) fn run(predicate: Predicate) -> Outcome<Json> {
    let (inside, outside, rows) = (compile(&rules(None))?, compile(&rules(Some(predicate)))?, rows());
    let run = |program: &Program| {
        let events = rows.iter().map(|(time, row)| match *row {
            Row::Mode(mode) => program.event("Mode", *time).with("mode", mode).build(),
            Row::Reading { mode, sensor, level } => {
                let reading = program.event("Reading", *time);
                reading.with("mode", mode).with("sensor", sensor).with("level", level).build()
            }
        });
        Run::of(program, true, events)
    };
    compare(|| run(&inside), || run(&outside))
}

/// No two rules begin alike, so that sharing favours neither form.
fn rules(predicate: Option<Predicate>) -> String {
    let mut text =
        "event Mode { mode: int } event Reading { mode: int, sensor: int, level: real }".to_owned();
    for mode in 0..CONTEXTS {
        text += &format!(
            "\ncontext C{mode}
            rule Start{mode} {{ match Mode m where m.mode == {mode} start C{mode} }}
            rule End{mode} {{ match Mode m where m.mode != {mode} end C{mode} }}"
        );
    }
    for rule in 0..RULES {
        let (mode, low) = (rule % CONTEXTS, 50.0 + rule as f64 / 10.0);
        let (header, condition) = match predicate {
            None => (format!("in context C{mode}"), String::new()),
            Some(Predicate::Holds) => (String::new(), format!("holds(C{mode}) and")),
            Some(Predicate::Attribute) => {
                (String::new(), format!("a.mode == {mode} and b.mode == {mode} and"))
            }
        };
        text += &format!(
            "\nrule Jump{rule} {header} {{
              match seq(Reading a, Reading b) per sensor within {WINDOW_MS}ms
              where {condition} a.level < {low} and b.level - a.level > 90
              emit Jump(sensor: a.sensor, by: b.level - a.level)
            }}"
        );
    }
    text
}

fn rows() -> Vec<(Timestamp, Row)> {
    let (mut dice, mut rows) = (ChaCha8Rng::seed_from_u64(1), Vec::new());
    for mode in 0..CONTEXTS {
        let start = mode * (READINGS_PER_CONTEXT + WINDOW_MS);
        rows.push((Timestamp::from_millis(start), Row::Mode(mode)));
        rows.extend((start..start + READINGS_PER_CONTEXT).map(|millis| {
            let (sensor, level) = (dice.random_range(0..SENSORS), dice.random_range(0.0..100.0));
            (Timestamp::from_millis(millis), Row::Reading { mode, sensor, level })
        }));
    }
    rows
}
