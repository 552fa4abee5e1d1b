//! What people do. Each is one action of the core, which journals and audits it.

use roundtable_connectors::write::AlarmFeature;
use roundtable_ontology::{
    Action, AlarmEvent, AlarmStep, Area, Citizen, Decision, Escalation, Name, Notice, NoticeTerms, Span,
    TableId, Timestamp,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::lists::find;
use super::subject::Mapped;
use crate::problem::Problem;
use crate::table::{Body, Call, Created, Done, GeoJson, Json};

/// What makes somebody ask is seldom older than this.
const INVESTIGATED: Span = Span::minutes(30);

/// A table.
#[derive(Serialize, JsonSchema)]
pub(crate) struct TableRef {
    /// Its id, which is also that of its incident once it has announced one.
    id: Name,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Investigation {
    area: Area,
    /// From when; half an hour ago if it is left out.
    start: Option<Timestamp>,
    /// For the audit trail.
    note: Option<String>,
}

pub(crate) async fn investigate(
    call: Call,
    Body(body): Body<Investigation>,
) -> Result<Created<TableRef>, Problem> {
    let start = body.start.or_else(|| Some(call.state.service.overview().time? - INVESTIGATED));
    let start = start.ok_or_else(|| Problem::invalid("give `start`: the data has not told the time yet"))?;
    Ok(Created(TableRef { id: call.act(Action::Investigate { area: body.area, start }, body.note).await? }))
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Deciding {
    #[serde(flatten)]
    decision: Decision,
    /// How many of the incident's `decisions` the expert has seen. If there are more, this one is refused.
    #[serde(default)]
    seen: u32,
    /// For the audit trail.
    note: Option<String>,
}

pub(crate) async fn decide(call: Call, Body(body): Body<Deciding>) -> Result<Json<TableRef>, Problem> {
    let action =
        Action::Decide { incident: TableId::new(call.subject()?), seen: body.seen, decision: body.decision };
    Ok(Json(TableRef { id: call.act(action, body.note).await? }))
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Answer {
    #[serde(flatten)]
    verdict: Verdict,
    /// For the audit trail.
    note: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Verdict {
    Decided(Decision),
    Passed(Pass),
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
enum Pass {
    /// It is left to other experts.
    Pass,
}

/// By hand, because the error of an untagged enum does not say what is wrong.
impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let verdict = Pass::deserialize(&value).map(Self::Passed);
        verdict
            .or_else(|_| Decision::deserialize(&value).map(Self::Decided))
            .map_err(serde::de::Error::custom)
    }
}

pub(crate) async fn answer(call: Call, Body(body): Body<Answer>) -> Result<Json<Escalation>, Problem> {
    let decision = match body.verdict {
        Verdict::Decided(decision) => Some(decision),
        Verdict::Passed(Pass::Pass) => None,
    };
    call.act(Action::Answer { escalation: call.subject()?, decision }, body.note).await?;
    find(&call, call.subject()?).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Handling {
    /// The `revision` that the person has seen. If the alarm has worsened since, the step is refused.
    seen: Option<u32>,
    /// For the audit trail.
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Assignment {
    /// Who deals with it: the caller if it is left out, and nobody if it is null.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    to: Option<Option<Name>>,
    /// The `revision` that the person has seen. If the alarm has worsened since, the step is refused.
    seen: Option<u32>,
    /// For the audit trail.
    note: Option<String>,
}

/// Tells a null from a member that is left out.
fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Name>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

type Handled = Result<GeoJson<AlarmFeature>, Problem>;

pub(crate) async fn acknowledge(call: Call, Body(body): Body<Handling>) -> Handled {
    handle(&call, AlarmStep::Acknowledge, body).await
}

pub(crate) async fn assign(call: Call, Body(Assignment { to, seen, note }): Body<Assignment>) -> Handled {
    handle(&call, AlarmStep::Assign { to: to.unwrap_or(Some(call.name()?)) }, Handling { seen, note }).await
}

pub(crate) async fn approve(call: Call, Body(body): Body<Handling>) -> Handled {
    handle(&call, AlarmStep::Approve, body).await
}

pub(crate) async fn all_clear(call: Call, Body(body): Body<Handling>) -> Handled {
    handle(&call, AlarmStep::AllClear, body).await
}

pub(crate) async fn close(call: Call, Body(body): Body<Handling>) -> Handled {
    handle(&call, AlarmStep::Close, body).await
}

async fn handle(call: &Call, step: AlarmStep, Handling { seen, note }: Handling) -> Handled {
    let id = call.act(Action::Handle { alarm: call.subject()?, seen, step }, note).await?;
    Ok(GeoJson(find::<AlarmEvent>(call, id).await?.feature()))
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Posting {
    #[serde(flatten)]
    terms: NoticeTerms,
    /// For the audit trail.
    note: Option<String>,
    /// A mute whose `area` or `label` is misspelt would silence far more than was meant.
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: serde_json::Map<String, Value>,
}

pub(crate) async fn post_notice(call: Call, Body(body): Body<Posting>) -> Result<Created<Notice>, Problem> {
    if let Some(name) = body.unknown.keys().next() {
        return Err(Problem::invalid(format!("a notice has no member `{name}`")));
    }
    let id = call.act(Action::PostNotice { terms: body.terms }, body.note).await?;
    find(&call, id).await.map(Created)
}

pub(crate) async fn lift_notice(call: Call, _: ()) -> Result<Done, Problem> {
    call.act(Action::LiftNotice { notice: call.subject()? }, None).await.map(|_| Done)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Enrolment {
    /// The operator alone knows who this is.
    pseudonym: Name,
    /// Where they can tell what is going on.
    home: Area,
}

pub(crate) async fn enrol(call: Call, Body(body): Body<Enrolment>) -> Result<Created<Citizen>, Problem> {
    let id = call.act(Action::Enrol { citizen: body.pseudonym, home: body.home }, None).await?;
    find(&call, id).await.map(Created)
}

pub(crate) async fn dismiss(call: Call, _: ()) -> Result<Done, Problem> {
    call.act(Action::Dismiss { citizen: call.subject()? }, None).await.map(|_| Done)
}
