//! The rules: reading them, and checking, trying and applying a new text of one of their files.

use roundtable_cep::{Errors, Outline, Program, Source};
use roundtable_connectors::write::{SituationFeature, situation_feature};
use roundtable_engine::prelude;
use roundtable_ontology::{ContextState, Interval, Refusal, Timestamp};
use roundtable_runtime::{Findings, RuleFile, Service, ServiceError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use super::operation::to_the_end;
use super::selection::Period;
use crate::problem::Problem;
use crate::table::{Call, Done, Json, Query, Text};

/// A trial takes a core for seconds, and the alarms need the others.
static TRIALS: Semaphore = Semaphore::const_new(1);

/// The rules that are running.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Rules {
    /// The declarations of `Incident` and `Situation`, which come before all files.
    prelude: String,
    /// Their files.
    files: Vec<RuleFile>,
    /// Their contexts and rules.
    outline: Outline,
}

pub(crate) async fn list(call: Call, _: ()) -> Result<Json<Rules>, Problem> {
    let prelude = prelude().text().to_owned();
    let (outline, files) =
        (call.deployment.setup().rules.outline(), blocking(&call, Service::rule_files).await?);
    Ok(Json(Rules { prelude, files, outline }))
}

/// What would come of a new text.
#[derive(Serialize, JsonSchema)]
pub(crate) struct RuleCheck {
    /// What keeps it from running. If there is any, the rest is empty.
    faults: Vec<RuleFault>,
    /// How many tests the text has.
    tests: usize,
    /// Those that fail. They do not keep it from running.
    failed_tests: Vec<RuleFault>,
    /// The contexts and rules that there would be.
    outline: Option<Outline>,
}

/// Something that is wrong with rules.
#[derive(Serialize, JsonSchema)]
struct RuleFault {
    /// The file, which need not be the one that was changed.
    file: String,
    /// From 1.
    line: usize,
    /// In characters, from 1.
    column: usize,
    /// The cause and the remedy.
    message: String,
}

pub(crate) async fn check(call: Call, Text(text): Text) -> Result<Json<RuleCheck>, Problem> {
    let draft = Source::new(call.subject()?, text);
    blocking(&call, |service| {
        Ok(match service.draft_rules(draft.clone())? {
            Ok(deployment) => sound(&deployment.setup().rules, draft),
            Err(errors) => faulty(&errors),
        })
    })
    .await
    .map(Json)
}

fn faulty(errors: &Errors) -> RuleCheck {
    let faults = errors.iter().map(|it| RuleFault {
        file: it.file().to_owned(),
        line: it.line(),
        column: it.column(),
        message: it.message(),
    });
    RuleCheck { faults: faults.collect(), tests: 0, failed_tests: Vec::new(), outline: None }
}

fn sound(rules: &Program, draft: Source) -> RuleCheck {
    // A test that expects nothing would trip over other files' rules, so a file that can stand alone is tested alone.
    let alone = Program::compile(&[prelude(), draft.clone()], rules.labels(), rules.zones().to_vec());
    let mut results = alone.as_ref().unwrap_or(rules).run_tests();
    results.retain(|test| test.file == draft.name());
    let failed = results.iter().filter_map(|test| {
        let failure = test.failure.as_ref()?;
        let message = format!("the test \"{}\" fails: {}", test.name, failure.message);
        Some(RuleFault { file: test.file.clone(), line: failure.line, column: 1, message })
    });
    RuleCheck {
        faults: Vec::new(),
        tests: results.len(),
        failed_tests: failed.collect(),
        outline: Some(rules.outline()),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Past {
    /// The period, as `START/END`; all that is stored if it is left out.
    datetime: Option<Period>,
}

/// What the running rules and a new text make of the same past incidents.
#[derive(Serialize, JsonSchema)]
pub(crate) struct RuleTrial {
    /// How many incidents both were given.
    incidents: usize,
    /// What the running rules find.
    running: RuleFindings,
    /// What the new text finds.
    draft: RuleFindings,
}

/// What rules find.
#[derive(Serialize, JsonSchema)]
struct RuleFindings {
    /// Each in its last state, in the order of opening.
    situations: Vec<SituationFeature>,
    /// Each change of a context, in order.
    contexts: Vec<ContextState>,
    /// False if the period held too much to try, or a rule reached a cap.
    complete: bool,
}

impl From<Findings> for RuleFindings {
    fn from(Findings { situations, contexts, complete, .. }: Findings) -> Self {
        Self { situations: situations.iter().map(situation_feature).collect(), contexts, complete }
    }
}

pub(crate) async fn try_out(
    call: Call,
    (Query(past), Text(text)): (Query<Past>, Text),
) -> Result<Json<RuleTrial>, Problem> {
    let turn = TRIALS.try_acquire().map_err(|_| ServiceError::Busy("another trial is running".to_owned()))?;
    let period = past.datetime.map_or(Interval::since(Timestamp::MIN), |Period(period)| period);
    let draft = Source::new(call.subject()?, text);
    blocking(&call, move |service| {
        let _turn = turn;
        let draft = service.draft_rules(draft)?.map_err(|faults| Refusal::Invalid(faults.to_string()))?;
        let running = service.try_rules(&service.deployment().setup().rules, period)?;
        let draft = service.try_rules(&draft.setup().rules, period)?;
        Ok(RuleTrial { incidents: running.incidents, running: running.into(), draft: draft.into() })
    })
    .await
    .map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Seen {
    /// The file's `version` when it was read. If it has changed since, this is refused with 409.
    version: Option<String>,
}

pub(crate) async fn apply(
    call: Call,
    (Query(seen), Text(text)): (Query<Seen>, Text),
) -> Result<Done, Problem> {
    edit(call, seen, Some(text)).await
}

pub(crate) async fn revert(call: Call, Query(seen): Query<Seen>) -> Result<Done, Problem> {
    edit(call, seen, None).await
}

async fn edit(call: Call, seen: Seen, text: Option<String>) -> Result<Done, Problem> {
    let (service, by, file) = (call.state.service.clone(), call.name()?, call.subject()?);
    to_the_end(async move { Ok(service.edit_rules(by, file, seen.version, text).await?) }).await
}

async fn blocking<T: Send + 'static>(
    call: &Call,
    work: impl FnOnce(&Service) -> Result<T, ServiceError> + Send + 'static,
) -> Result<T, Problem> {
    let service = call.state.service.clone();
    call.state.store(move |_| work(&service)).await
}
