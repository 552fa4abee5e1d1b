//! Measures one scheme on several threads beside a single engine, and prints one line of JSON.
//!
//! ```sh
//! cargo bench -p roundtable-cep --bench parallel -- rule|key|batch THREADS
//! ```

use std::error::Error;
use std::iter::from_fn;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use roundtable_cep::{Engine, Event, Options, Output, ParallelEngine, Program, Source, Threads};
use roundtable_ontology::{LabelTree, Timestamp};
use serde_json::json;

/// As in the product's binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// One a millisecond.
const EVENTS: i64 = 200_000;
const SENSORS: i64 = 20;
/// Other processes only ever add time, so the shortest of several runs is the truest.
const REPEATS: usize = 5;

/// The rules for a scheme, and how the plan names it. In each, a reading is held against some tens of earlier ones:
/// where matching costs less than handing an event over, threads gain nothing.
fn rules(scheme: &str) -> Option<(String, &'static str)> {
    let rule = |name: &str, clauses: &str, rise: i32| {
        format!(
            "rule {name} {{
              match seq(Reading a, Reading b) {clauses} select any
              where b.level - a.level > {rise}
              emit Jump(by: b.level - a.level)
            }}\n"
        )
    };
    Some(match scheme {
        "rule" => {
            let own = |number: i32| {
                rule(&format!("Jump{number}"), &format!("within {}ms consume", 20 + number), 97)
            };
            ((0..4).map(own).collect(), "by rule")
        }
        "key" => (rule("Jump", "per sensor within 2s consume", 97), "by key"),
        "batch" => (rule("Jump", "within 100ms", 97), "by batches"),
        _ => return None,
    })
}

/// Pushes and polls, and returns the outputs with the seconds that this took.
macro_rules! timed {
    ($engine:expr, $events:expr) => {{
        let (mut engine, events, mut outputs) = ($engine, $events.to_vec(), Vec::<Output>::new());
        let started = Instant::now();
        for event in events {
            engine.push(event);
            outputs.extend(from_fn(|| engine.poll()));
        }
        engine.finish();
        outputs.extend(from_fn(|| engine.poll()));
        (outputs, started.elapsed().as_secs_f64())
    }};
}

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`. A bare `cargo bench` or `cargo test --all-targets` names no scheme, and is no mistake.
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [scheme, threads] = arguments.as_slice() else {
        eprintln!("give `rule`, `key` or `batch`, and a number of threads");
        return Ok(());
    };
    let (rules, planned) = rules(scheme).ok_or("the scheme is `rule`, `key` or `batch`")?;
    let source =
        Source::new("parallel.rules", format!("event Reading {{ sensor: int, level: real }}\n{rules}"));
    let program = Program::compile(&[source], &LabelTree::default(), Vec::new())?;
    if !program.explain().contains(&format!(": {planned}")) {
        return Err(format!("the rules do not run {planned}").into());
    }

    let mut dice = ChaCha8Rng::seed_from_u64(1);
    let reading = |millis| {
        let reading = program.event("Reading", Timestamp::from_millis(millis));
        reading
            .with("sensor", dice.random_range(0..SENSORS))
            .with("level", dice.random_range(0.0..100.0))
            .build()
    };
    let events: Vec<Event> = (0..EVENTS).map(reading).collect::<Result<_, _>>()?;
    let (mut options, threads) = (Options::default(), Threads::new(threads.parse()?));
    // As in `rules run`.
    options.report_timeouts = false;

    let (mut seconds, mut baseline_seconds, mut derived, mut same) = (f64::INFINITY, f64::INFINITY, 0, true);
    for _ in 0..REPEATS {
        let (expected, alone) = timed!(Engine::new(program.clone(), options.clone()), events);
        let (outputs, together) =
            timed!(ParallelEngine::new(program.clone(), options.clone(), threads)?, events);
        (seconds, baseline_seconds) = (seconds.min(together), baseline_seconds.min(alone));
        (derived, same) = (outputs.len(), same && outputs == expected);
    }
    let figures = json!({
        "events": EVENTS,
        "derived": derived,
        "same": same,
        "seconds": seconds,
        "baseline_seconds": baseline_seconds,
    });
    println!("{figures}");
    Ok(())
}
