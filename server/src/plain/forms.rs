//! What the plain pages post, and the link that logs in.

use actix_web::http::Method;
use roundtable_ontology::{Action, AlarmStep, Decision, Name};
use roundtable_runtime::Credential;
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{HOME, SeeOther};
use crate::api::session::{self, Login};
use crate::guard::Rate;
use crate::problem::Problem;
use crate::table::{Call, Form, WithCookie};

pub(crate) async fn log_in(call: Call, Form(login): Form<Login>) -> Result<WithCookie<SeeOther>, Problem> {
    let session = session::begin(&call, login).await?;
    Ok(WithCookie(SeeOther(HOME), Some(session::cookie(&call, &session))))
}

pub(crate) async fn log_out(call: Call, _: ()) -> Result<WithCookie<SeeOther>, Problem> {
    Ok(WithCookie(SeeOther(HOME), Some(session::end(&call).await?)))
}

pub(crate) async fn redeem(call: Call, _: ()) -> Result<WithCookie<SeeOther>, Problem> {
    // A program that only checks the link must not use it up.
    if call.request.method() == Method::HEAD {
        return Ok(WithCookie(SeeOther("/"), None));
    }
    let settings = call.deployment.http();
    let (limiter, rate) = (&call.state.rates.logins_by_address, Rate::per_minute(settings.logins_per_minute));
    limiter.charge(call.network(), rate)?;
    let (code, from, lifetime) = (Credential::from(call.subject()?.as_str()), call.address, settings.session);
    let session = call.state.store(move |store| store.redeem_login_link(&code, from, lifetime)).await?;
    match session {
        Some(_) => limiter.refund(call.network(), rate),
        // Whoever has used the link, and clicks it again, is logged in already.
        None if call.caller.is_some() => {}
        None => return Err(Problem::unauthenticated("this link has been used, or is too old")),
    }
    Ok(WithCookie(SeeOther("/"), session.map(|session| session::cookie(&call, &session))))
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Answer {
    decision: Choice,
    label: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Confirm,
    Reject,
    Relabel,
    Pass,
}

pub(crate) async fn answer(call: Call, Form(answer): Form<Answer>) -> Result<SeeOther, Problem> {
    let decision = match (answer.decision, answer.label) {
        (Choice::Confirm, _) => Some(Decision::Confirm),
        (Choice::Reject, _) => Some(Decision::Reject),
        (Choice::Relabel, Some(label)) => Some(Decision::Relabel { label }),
        (Choice::Relabel, None) => return Err(Problem::invalid("choose a label")),
        (Choice::Pass, _) => None,
    };
    call.act(Action::Answer { escalation: call.subject()?, decision }, None).await.map(|_| SeeOther(HOME))
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Handling {
    step: Step,
    /// The revision that the page showed.
    seen: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Step {
    Acknowledge,
    AllClear,
    Close,
}

pub(crate) async fn handle(
    call: Call,
    Form(Handling { step, seen }): Form<Handling>,
) -> Result<SeeOther, Problem> {
    let step = match step {
        Step::Acknowledge => AlarmStep::Acknowledge,
        Step::AllClear => AlarmStep::AllClear,
        Step::Close => AlarmStep::Close,
    };
    call.act(Action::Handle { alarm: call.subject()?, seen: Some(seen), step }, None)
        .await
        .map(|_| SeeOther(HOME))
}
