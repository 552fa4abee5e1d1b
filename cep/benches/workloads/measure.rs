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

/// So few events take well under the time that a scheduler leaves a process alone for.
const LAP: usize = 64;

pub(crate) fn compile(rules: &str) -> Outcome<Program> {
    Ok(Program::compile(&[Source::new("workload.rules", rules)], &LabelTree::default(), Vec::new())?)
}

pub(crate) struct Run {
    pub(crate) events: u64,
    pub(crate) derived: u64,
    pub(crate) seconds: f64,
    /// The same, for each stretch of [`LAP`] events.
    laps: Vec<Duration>,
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

        let mut marks = vec![Instant::now()];
        for (number, event) in (1..).zip(events) {
            engine.push(event?);
            drain(&mut engine);
            if number % LAP == 0 {
                marks.push(Instant::now());
            }
        }
        engine.finish();
        drain(&mut engine);
        marks.push(Instant::now());
        let laps: Vec<Duration> = marks.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let seconds = laps.iter().sum::<Duration>().as_secs_f64();

        match engine.tally() {
            tally if tally.late + tally.refused > 0 => Err(format!("events were lost: {tally:?}").into()),
            tally => Ok(Self { events: tally.events, derived, seconds, laps }),
        }
    }

    fn or_faster(self, other: Self) -> Self {
        if other.seconds < self.seconds { other } else { self }
    }

    /// The run that is made of the faster of each lap. The engine is deterministic, so a lap is always the same work.
    fn spliced(self, other: Self) -> Self {
        let laps: Vec<Duration> = self.laps.into_iter().zip(other.laps).map(|(a, b)| a.min(b)).collect();
        Self { seconds: laps.iter().sum::<Duration>().as_secs_f64(), laps, ..self }
    }
}

/// One item for each run after the first.
fn repeats() -> impl Iterator<Item = usize> {
    let start = Instant::now();
    (1..).take_while(move |&done| done < REPEATS || start.elapsed() < PATIENCE)
}

/// The fastest whole run, which can be held against that of another engine.
pub(crate) fn best(run: impl Fn() -> Outcome<Run>) -> Outcome<Run> {
    repeats().try_fold(run()?, |best, _| Ok(best.or_faster(run()?)))
}

/// The two take turns, so that a busy spell of the machine falls on both. On a shared machine whole runs differ by
/// more than the tenth that is to be told, so each is timed by the best of its laps.
pub(crate) fn compare(run: impl Fn() -> Outcome<Run>, baseline: impl Fn() -> Outcome<Run>) -> Outcome<Json> {
    let (mut own, mut other) = (run()?, baseline()?);
    for _ in repeats() {
        (own, other) = (own.spliced(run()?), other.spliced(baseline()?));
    }
    Ok(json!({
        "seconds": own.seconds,
        "baseline_seconds": other.seconds,
        "events": own.events,
        "derived": own.derived,
        "baseline_derived": other.derived,
    }))
}
