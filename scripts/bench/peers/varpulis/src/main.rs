//! `varpulis-sase` on SEQ(A, B+, C) per key. Prints one line of JSON.
//!
//! usage: varpulis-sequence next|any FILE WINDOW_MS

use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use varpulis_core::Event;
use varpulis_sase::{EmissionMode, PatternBuilder, SaseEngine, SelectionStrategy};

/// The product's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [policy, file, window_ms] = arguments.as_slice() else {
        return Err("usage: varpulis-sequence next|any FILE WINDOW_MS".into());
    };
    let events = std::fs::read_to_string(file)?.lines().map(read).collect::<Result<Vec<_>, _>>()?;
    let mut engine = engine(policy, Duration::from_millis(window_ms.parse()?));

    let started = Instant::now();
    // `process` would copy each event.
    let matches: usize =
        events.iter().map(|event| black_box(engine.process_shared(Arc::clone(event))).len()).sum();
    let seconds = started.elapsed().as_secs_f64();
    println!("{}", json!({ "events": events.len(), "matches": matches, "seconds": seconds }));
    Ok(())
}

/// The settings that come nearest to the two policies. `EmissionMode::Each` would report runs that no C completes.
fn engine(policy: &str, window: Duration) -> SaseEngine {
    let (strategy, emission) = match policy {
        "any" => (SelectionStrategy::SkipTillAnyMatch, EmissionMode::Subsets),
        _ => (SelectionStrategy::SkipTillNextMatch, EmissionMode::Longest),
    };
    let [a, b, c] =
        [("A", "a"), ("B", "b"), ("C", "c")].map(|(kind, name)| PatternBuilder::event_as(kind, name));
    let sequence = PatternBuilder::seq(vec![a, PatternBuilder::one_or_more(b), c]);
    SaseEngine::new(PatternBuilder::within(sequence, window))
        .with_event_time()
        .with_partition_by("key".to_owned())
        .with_strategy(strategy)
        .with_emission_mode(emission)
}

fn read(line: &str) -> Result<Arc<Event>, Box<dyn Error>> {
    let members: Value = serde_json::from_str(line)?;
    match (members["type"].as_str(), members["time"].as_str(), members["key"].as_i64()) {
        (Some(kind), Some(time), Some(key)) => {
            Ok(Arc::new(Event::new_at(kind, time.parse()?).with_field("key", key)))
        }
        _ => Err(format!("no event: {line}").into()),
    }
}
