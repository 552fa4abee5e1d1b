//! What agents and feeds post: reports, and raw observations.

use std::borrow::Cow;

use actix_web::http::StatusCode;
use actix_web::web::{self, Bytes};
use roundtable_config::Source;
use roundtable_connectors::read::{FileSummary, ReadError};
use roundtable_connectors::rtdata;
use roundtable_ontology::{LabelTree, Name, RtData, Timestamp};
use roundtable_runtime::Role;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::selection::Time;
use crate::guard::Place;
use crate::problem::Problem;
use crate::table::{Accepted, Call, Input, JSON, Operation, Query, parse_json, read_bytes, read_json};

/// The source as which citizens' answers enter a table.
const CITIZENS: &str = "citizens";
/// A larger body is parsed on another thread, so that it holds up no other request.
const QUICK_BYTES: usize = 16 << 10;

/// The name under which the caller may report: its own, unless that is another source's.
pub(super) fn reporter(call: &Call) -> Result<Name, Problem> {
    let name = call.name()?;
    if name == CITIZENS || call.deployment.sources().iter().any(|source| source.name == name) {
        return Err(Problem::forbidden(format!(
            "`{name}` is a source inside the service, so no agent can report as that; use a token of another name"
        )));
    }
    Ok(name)
}

/// One report, or an array of them.
pub(crate) struct Reports(Vec<RtData>);

impl Input for Reports {
    fn describe(operation: &mut Operation<'_>) {
        operation.body::<Self>(&[JSON], true);
    }

    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem> {
        reporter(call)?;
        let (json, deployment) = (read_json(call, body).await?, call.deployment.clone());
        let is_quick = json.len() <= QUICK_BYTES;
        let parse = move || parse_reports(&json, &deployment.setup().labels).map(Self);
        if is_quick { parse() } else { web::block(parse).await? }
    }
}

fn parse_reports(json: &[u8], labels: &LabelTree) -> Result<Vec<RtData>, Problem> {
    if !json.trim_ascii_start().starts_with(b"[") {
        let report = rtdata::from_json(parse_json::<&RawValue>(json)?.get(), labels);
        return Ok(vec![report.map_err(Problem::invalid)?]);
    }
    let reports = parse_json::<Vec<&RawValue>>(json)?.into_iter().zip(1..).map(|(report, number)| {
        let refuse = |error| Problem::invalid(format!("report {number}: {error}; none was stored"));
        rtdata::from_json(report.get(), labels).map_err(refuse)
    });
    reports.collect()
}

impl JsonSchema for Reports {
    fn schema_name() -> Cow<'static, str> {
        "Reports".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let report = rtdata::schema(generator);
        json_schema!({"oneOf": [report, {"type": "array", "items": report}]})
    }
}

/// Reports that are on disk.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ReportReceipt {
    /// How many.
    accepted: usize,
}

pub(crate) async fn report(
    call: Call,
    Reports(reports): Reports,
) -> Result<Accepted<ReportReceipt>, Problem> {
    let accepted = reports.len();
    call.state.service.report(call.name()?, reports).await?;
    Ok(Accepted(ReportReceipt { accepted }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Completeness {
    /// Promises that no more records will come from before this time. It moves the data clock on.
    complete_until: Option<Time>,
}

impl Completeness {
    pub(crate) fn until(&self) -> Option<Timestamp> {
        self.complete_until.as_ref().map(|&Time(time)| time)
    }
}

/// Raw records for the source that the path names.
pub(crate) struct Upload {
    source: Source,
    bytes: Bytes,
    place: Place,
}

impl Input for Upload {
    fn describe(operation: &mut Operation<'_>) {
        operation.body::<String>(&["text/csv", "application/x-ndjson", "application/gzip"], false);
    }

    async fn read(call: &Call, body: &mut Option<web::Payload>) -> Result<Self, Problem> {
        let name = call.subject()?;
        if !call.is(Role::Admin) && call.name()? != name {
            return Err(Problem::forbidden(format!(
                "an agent feeds only the source that bears its name; `{name}` needs a token of that name"
            )));
        }
        let source =
            call.deployment.sources().iter().find(|source| source.name == name).ok_or_else(|| {
                Problem::not_found(format!("no source `{name}` runs in the service; add a [[source]] for it"))
            })?;
        let place = call.state.uploads.wait().await?;
        let bytes = read_bytes(call, body, call.deployment.http().max_upload_kilobytes).await?;
        Ok(Self { source: source.clone(), bytes, place })
    }
}

/// What became of the rows.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ObservationReceipt {
    /// Records that are on disk.
    accepted: usize,
    /// How many of them had come before, and so count no more.
    repeats: u64,
    /// Bad rows, and readings of sensors with no position.
    skipped: u64,
    /// Rows which say that nothing was measured.
    missing: u64,
    /// The first few of the skipped rows, each with its line and the cause.
    problems: Vec<String>,
}

impl ObservationReceipt {
    pub(crate) fn of(summary: &FileSummary, repeats: u64) -> Self {
        let problems = summary.examples.iter().map(ToString::to_string).collect();
        Self {
            accepted: summary.records as usize,
            repeats,
            skipped: summary.skipped,
            missing: summary.missing,
            problems,
        }
    }
}

pub(crate) fn unreadable(error: ReadError) -> Problem {
    if error.is_too_large() {
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, error)
    } else {
        Problem::invalid(error)
    }
}

pub(crate) async fn observe(
    call: Call,
    (Query(query), upload): (Query<Completeness>, Upload),
) -> Result<Accepted<ObservationReceipt>, Problem> {
    let (Upload { source, bytes, place }, deployment) = (upload, call.deployment.clone());
    let name = source.name.clone();
    let (read, _place) = web::block(move || (deployment.reader(&source).body(&bytes), place)).await?;
    let (observations, summary) = read.map_err(unreadable)?;
    let repeats = call.state.service.observe(&name, observations, query.until()).await?;
    Ok(Accepted(ObservationReceipt::of(&summary, repeats)))
}
