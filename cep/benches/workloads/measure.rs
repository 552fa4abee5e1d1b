//! Timing a run, and comparing two.

use std::hint::black_box;
use std::time::{Duration, Instant};

use roundtable_cep::{Engine, Event, IllTyped, Options, Output, Program, Source};
use roundtable_ontology::LabelTree;
use serde_json::{Value as Json, json};

use crate::Outcome;

/// Other processes only ever add time, so the shortest of several runs is the truest.
const REPEATS: usize = 7;
/// Short runs are repeated for this long, to give them a fair chance of a quiet spell.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) fn compile(rules: &str) -> Outcome<Program> {
    Ok(Program::compile(&[Source::new("workload.rules", rules)], &LabelTree::default(), Vec::new())?)
}

#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) events: u64,
    pub(crate) derived: u64,
    pub(crate) seconds: f64,
}

impl Run {
    /// Times all that a user of the crate would do: building each event, pushing it, and polling the outputs.
    pub(crate) fn of(
        program: &Program,
        optimise: bool,
        events: impl Iterator<Item = Result<Event, IllTyped>>,
    ) -> Outcome<Self> {
        let mut options = Options::default();
        // As in the service and in `rules run`.
        options.report_timeouts = false;
        options.optimise = optimise;
        let (mut engine, mut derived) = (Engine::new(program.clone(), options), 0);
        let mut drain = |engine: &mut Engine| {
            while let Some(output) = engine.poll() {
                derived += u64::from(matches!(black_box(&output), Output::Derived(_)));
            }
        };

        let start = Instant::now();
        for event in events {
            engine.push(event?);
            drain(&mut engine);
        }
        engine.finish();
        drain(&mut engine);
        let seconds = start.elapsed().as_secs_f64();

        match engine.tally() {
            tally if tally.late + tally.refused > 0 => Err(format!("events were lost: {tally:?}").into()),
            tally => Ok(Self { events: tally.events, derived, seconds }),
        }
    }

    fn or_faster(self, other: Self) -> Self {
        if other.seconds < self.seconds { other } else { self }
    }
}

/// One item for each run after the first.
fn repeats() -> impl Iterator<Item = usize> {
    let start = Instant::now();
    (1..).take_while(move |&done| done < REPEATS || start.elapsed() < PATIENCE)
}

pub(crate) fn best(run: impl Fn() -> Outcome<Run>) -> Outcome<Run> {
    repeats().try_fold(run()?, |best, _| Ok(best.or_faster(run()?)))
}

/// The two take turns, so that a busy spell of the machine falls on both.
pub(crate) fn compare(run: impl Fn() -> Outcome<Run>, baseline: impl Fn() -> Outcome<Run>) -> Outcome<Json> {
    let (mut own, mut other) = (run()?, baseline()?);
    for _ in repeats() {
        (own, other) = (own.or_faster(run()?), other.or_faster(baseline()?));
    }
    Ok(json!({
        "seconds": own.seconds,
        "baseline_seconds": other.seconds,
        "events": own.events,
        "derived": own.derived,
        "baseline_derived": other.derived,
    }))
}
