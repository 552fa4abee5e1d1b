//! Runs the tests that are written beside the rules.

use std::fmt;

use roundtable_ontology::{AreaRelation, Span, Timestamp};

use crate::event::TypeId;
use crate::plan::{Case, Expectation, Step};
use crate::{Engine, Options, Output, Program, Revision, Uncertain, Value};

/// A failure lists at most so many outputs.
const MAX_SHOWN: usize = 20;

/// What came of one `test`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestResult {
    /// The test's name.
    pub name: String,
    /// The file that it is in.
    pub file: String,
    /// The line of its first step.
    pub line: usize,
    /// Where it first went wrong, if it did.
    pub failure: Option<Failure>,
}

/// Why a test failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The line of the step that failed.
    pub line: usize,
    /// What was expected and what came out, on one or more lines.
    pub message: String,
}

impl fmt::Display for TestResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, file, line, failure } = self;
        let Some(failure) = failure else { return write!(f, "ok      {file}:{line}: {name}") };
        write!(f, "FAILED  {file}:{}: {name}", failure.line)?;
        failure.message.lines().try_for_each(|line| write!(f, "\n        {line}"))
    }
}

impl Program {
    /// Runs each `test` in an engine of its own, in the order in which they are written.
    pub fn run_tests(&self) -> Vec<TestResult> {
        let result = |case: &Case| TestResult {
            name: case.name.clone(),
            file: case.file.clone(),
            line: case.steps.first().map_or(1, |&(line, _)| line),
            failure: Trial::new(self).run(case).err(),
        };
        self.0.plan.cases.iter().map(result).collect()
    }
}

/// One case on its way.
struct Trial<'a> {
    program: &'a Program,
    engine: Engine,
    latest: Timestamp,
}

impl<'a> Trial<'a> {
    fn new(program: &'a Program) -> Self {
        let options = Options { report_timeouts: false, ..Options::default() };
        Self { program, engine: Engine::new(program.clone(), options), latest: Timestamp::MIN }
    }

    fn run(mut self, case: &Case) -> Result<(), Failure> {
        let mut run = Vec::new();
        for (line, step) in &case.steps {
            if let Step::Expect(expectation) = step {
                run.push((*line, expectation));
            } else {
                self.check(&std::mem::take(&mut run))?;
                self.take(step).map_err(|message| Failure { line: *line, message })?;
            }
        }
        self.check(&run)
    }

    fn take(&mut self, step: &Step) -> Result<(), String> {
        let plan = &self.program.0.plan;
        let at = match step {
            Step::Push(event) => {
                self.engine.push(event.clone());
                event.time
            }
            Step::Retract { kind, id, at } => {
                self.engine.retract(&plan.types[*kind].name, id, *at).map_err(|error| error.to_string())?;
                *at
            }
            Step::Wait(until) => {
                self.engine.advance(*until - plan.lateness);
                *until
            }
            Step::Expect(_) => self.latest,
        };
        self.latest = self.latest.max(at);
        if self.engine.tally().late > 0 {
            return Err(
                "this comes too late to be matched: events may be out of order only within `lateness`,\n\
                        and after an `expect` they must be later than all before it"
                    .to_owned(),
            );
        }
        Ok(())
    }

    /// Holds a run of expectations against all that has come out since the run before.
    fn check(&mut self, run: &[(usize, &Expectation)]) -> Result<(), Failure> {
        let Some(&(last_line, _)) = run.last() else { return Ok(()) };
        self.engine.advance(self.latest + Span::from_millis(1));
        let mut got: Vec<Output> = std::iter::from_fn(|| self.engine.poll()).collect();
        // No expectation can be met by an overflow, which makes all results doubtful.
        got.retain(|output| {
            matches!(output, Output::Overflow(_)) || run.iter().any(|(_, it)| self.speaks_of(it, output))
        });

        let listed = run.iter().filter(|(_, it)| !matches!(it, Expectation::No(_) | Expectation::Nothing));
        let mut rest = got.iter();
        let unmet =
            listed.into_iter().find(|(_, it)| !rest.next().is_some_and(|output| self.is_met(it, output)));
        let blamed = match (unmet, rest.next()) {
            (None, None) => return Ok(()),
            (None, Some(extra)) => run.iter().rfind(|(_, it)| self.speaks_of(it, extra)),
            (unmet, _) => unmet,
        };
        Err(Failure { line: blamed.map_or(last_line, |&(line, _)| line), message: self.contrast(run, &got) })
    }

    fn speaks_of(&self, expectation: &Expectation, output: &Output) -> bool {
        match (expectation, output) {
            (Expectation::Derived { kind, .. } | Expectation::No(kind), Output::Derived(derived)) => {
                derived.event.kind == *kind
            }
            (Expectation::Context { context, .. }, Output::Context(change)) => {
                change.context == self.program.0.plan.contexts[*context].name
            }
            (Expectation::Nothing, Output::Derived(_) | Output::Context(_)) => true,
            _ => false,
        }
    }

    fn is_met(&self, expectation: &Expectation, output: &Output) -> bool {
        self.speaks_of(expectation, output)
            && match (expectation, output) {
                (Expectation::Derived { revision, values, probability, .. }, Output::Derived(derived)) => {
                    derived.revision == *revision
                        && values.iter().all(|(slot, value)| agrees(value, &derived.event.values[*slot]))
                        && probability.is_none_or(|expected| is_close(expected, derived.event.probability))
                }
                (Expectation::Context { holds, .. }, Output::Context(change)) => change.holds == *holds,
                _ => false,
            }
    }

    /// Both sides, each as the `expect` lines that would describe it.
    fn contrast(&self, run: &[(usize, &Expectation)], got: &[Output]) -> String {
        let expected: Vec<String> = run.iter().map(|(_, it)| self.expectation_text(it)).collect();
        let mut lines: Vec<String> = got.iter().take(MAX_SHOWN).map(|it| self.output_text(it)).collect();
        match got.len() {
            0 => lines.push("nothing of the kind".to_owned()),
            1..=MAX_SHOWN => {}
            count => lines.push(format!("and {} more", count - MAX_SHOWN)),
        }
        format!("expected {}\n     got {}", expected.join("\n         "), lines.join("\n         "))
    }

    fn expectation_text(&self, expectation: &Expectation) -> String {
        let plan = &self.program.0.plan;
        match expectation {
            Expectation::Derived { kind, revision, values, probability } => self.event_text(
                *kind,
                *revision,
                values.iter().map(|(slot, value)| (*slot, value)),
                *probability,
            ),
            Expectation::Context { context, holds } => change_text(&plan.contexts[*context].name, *holds),
            Expectation::No(kind) => format!("no {}", plan.types[*kind].name),
            Expectation::Nothing => "nothing".to_owned(),
        }
    }

    fn output_text(&self, output: &Output) -> String {
        match output {
            Output::Derived(derived) => {
                let event = &derived.event;
                let known = event.values.iter().enumerate().filter(|(_, value)| **value != Value::Missing);
                self.event_text(event.kind, derived.revision, known, Some(event.probability))
            }
            Output::Context(change) => change_text(&change.context, change.holds),
            other => self.program.write_json(other),
        }
    }

    fn event_text<'v>(
        &self,
        kind: TypeId,
        revision: Revision,
        values: impl Iterator<Item = (usize, &'v Value)>,
        probability: Option<f64>,
    ) -> String {
        let kind = &self.program.0.plan.types[kind];
        let revision = match revision {
            Revision::New => "",
            Revision::Updated => "updated ",
            Revision::Retracted => "retracted ",
        };
        let values: Vec<String> = values
            .map(|(slot, value)| format!("{}: {}", kind.attributes[slot].name, self.value_text(value)))
            .collect();
        let probability = probability.map(|chance| format!(" probability {}", rounded(chance)));
        format!("{revision}{}({}){}", kind.name, values.join(", "), probability.unwrap_or_default())
    }

    fn value_text(&self, value: &Value) -> String {
        let quantity = |size: &Uncertain, unit: &str| match size.sd {
            0.0 => format!("{}{unit}", rounded(size.value)),
            sd => format!("{}{unit} +- {}{unit}", rounded(size.value), rounded(sd)),
        };
        match value {
            Value::Bool(chance) if chance.fract() != 0.0 => format!("maybe({})", rounded(*chance)),
            Value::Real(size) => quantity(size, ""),
            Value::Duration(size) => quantity(size, "s"),
            Value::Distance(size) => quantity(size, "m"),
            Value::Time(time, 0.0) => format!("epoch + {}s", Span::from_millis(time.millis()).as_seconds()),
            Value::Label(_) => self.program.value_json(value).to_string().replace('"', ""),
            _ => self.program.value_json(value).to_string(),
        }
    }
}

fn change_text(context: &str, holds: bool) -> String {
    format!("{} {context}", if holds { "started" } else { "ended" })
}

/// To five digits: enough to show why two numbers do not agree.
fn rounded(number: f64) -> f64 {
    format!("{number:.4e}").parse().unwrap_or(number)
}

/// A standard deviation is compared only if one is expected.
fn agrees(expected: &Value, got: &Value) -> bool {
    let sd_agrees = |expected: f64, got: f64| expected == 0.0 || is_close(expected, got);
    match (expected, got) {
        (Value::Bool(expected), Value::Bool(got)) => is_close(*expected, *got),
        (Value::Real(expected), Value::Real(got))
        | (Value::Duration(expected), Value::Duration(got))
        | (Value::Distance(expected), Value::Distance(got)) => {
            is_close(expected.value, got.value) && sd_agrees(expected.sd, got.sd)
        }
        (Value::Time(expected, expected_sd), Value::Time(got, sd)) => {
            expected == got && sd_agrees(*expected_sd, *sd)
        }
        (Value::Area(expected), Value::Area(got)) => expected.relation(got) == AreaRelation::Equals,
        _ => expected == got,
    }
}

/// Within half a unit of the third significant digit, which for zero is the third decimal.
fn is_close(expected: f64, got: f64) -> bool {
    let size = expected.abs().min(got.abs());
    let unit = if size == 0.0 { 1e-3 } else { 10f64.powf(size.log10().floor() - 2.0) };
    // The extra keeps 0.8555 from agreeing with neither 0.855 nor 0.856.
    (expected - got).abs() <= 0.500_001 * unit
}
