//! The citizen's page: one question, for a phone.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderValue};
use maud::html;
use roundtable_ontology::{Action, Question, Refusal, Reply};
use roundtable_runtime::ServiceError;
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::Page;
use super::words::{exercise_banner, place, spelled, time};
use crate::api::lists::find;
use crate::guard::Rate;
use crate::problem::Problem;
use crate::table::{Call, Form, Operation, Output};

/// Far more than one person needs to read and answer.
const PER_LINK: Rate = Rate::per_minute(30);
/// Who the audit trail says did it. The question tells which citizen that was.
const CITIZEN: &str = "(citizen)";

/// A page whose address is a secret, and whose reader is no operator.
pub(crate) struct Private(Page);

impl Output for Private {
    fn describe(operation: &mut Operation<'_>) {
        Page::describe(operation);
    }

    fn respond(self) -> HttpResponse {
        let mut response = self.0.respond();
        response.headers_mut().insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
        response
    }

    fn refuse(problem: &Problem) -> HttpResponse {
        let (title, advice) = match problem.status {
            StatusCode::NOT_FOUND => {
                ("This link is not valid", "Please check that you have opened the whole link.")
            }
            StatusCode::GONE => {
                ("This question is closed", "No answer is needed any more. Thank you for looking.")
            }
            StatusCode::CONFLICT => ("You have already answered", "Your first answer counts. Thank you."),
            StatusCode::TOO_MANY_REQUESTS => ("Too many requests", "Please try again in a minute."),
            _ => ("That did not work", "Please open your link again in a moment."),
        };
        notice(title, advice, problem.status).respond()
    }
}

fn notice(title: &str, advice: &str, status: StatusCode) -> Private {
    Private(Page { status, ..Page::new(title, html! { p { (advice) } }) })
}

pub(crate) async fn show(call: Call, _: ()) -> Result<Private, Problem> {
    let question = question(&call).await?;
    if question.reply.is_some() {
        return Ok(thanks());
    }
    if call.state.service.overview().time.is_some_and(|now| now >= question.expires_at) {
        return Err(closed());
    }
    let deployment = &call.deployment;
    let body = html! {
        (exercise_banner(deployment))
        p { "We have signs of this, and are not sure:" }
        article {
            p { "What: " strong { (what(&question.label)) } }
            p { "Where: " (place(&question.area, deployment)) }
        }
        form.column method="post" {
            button name="reply" value="yes" { "Yes, I see it" }
            button name="reply" value="no" { "No, I am there and do not see it" }
            button name="reply" value="unsure" { "I cannot tell" }
        }
        p { strong { "Do not go there to look." } " If anyone is in danger, call the emergency number." }
        p.faint { "You can answer once, until " (time(question.expires_at, deployment)) "." }
    };
    Ok(Private(Page::new("Can you see this near you?", body)))
}

/// The inner labels of the default tree are for sorting, and are not what anybody would say.
fn what(label: &str) -> String {
    match label {
        "incident" | "not_disaster" => "something unusual".to_owned(),
        "disaster" => "an emergency".to_owned(),
        "natural" => "a flood, a storm or the like".to_owned(),
        "gathering" => "a large crowd".to_owned(),
        "outage" => "a power cut or a network failure".to_owned(),
        other => spelled(other),
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Answer {
    reply: Reply,
}

pub(crate) async fn reply(call: Call, Form(Answer { reply }): Form<Answer>) -> Result<Private, Problem> {
    let id = question(&call).await?.id;
    match call.state.service.act(CITIZEN.into(), Action::Reply { question: id.clone(), reply }, None).await {
        Ok(_) => Ok(thanks()),
        Err(ServiceError::Refused(Refusal::Unknown(_) | Refusal::Conflict(_))) => {
            match find::<Question>(&call, id).await?.reply {
                // A second tap on a slow connection.
                Some(earlier) if earlier == reply => Ok(thanks()),
                Some(_) => Err(Problem::new(StatusCode::CONFLICT, "the question has been answered")),
                None => Err(closed()),
            }
        }
        Err(error) => Err(error.into()),
    }
}

async fn question(call: &Call) -> Result<Question, Problem> {
    let rates = &call.state.rates;
    rates
        .links_by_address
        .charge(call.network(), Rate::per_minute(call.deployment.http().links_per_minute))?;
    let id = call
        .state
        .service
        .check_link(&call.subject()?)
        .ok_or_else(|| Problem::not_found("the link is not valid"))?;
    rates.links_by_question.charge(&id, PER_LINK)?;
    // The link is ours, so a question that is unknown has been deleted with age.
    find(call, id)
        .await
        .map_err(|problem| if problem.status == StatusCode::NOT_FOUND { closed() } else { problem })
}

fn thanks() -> Private {
    notice("Thank you", "Your answer has been recorded. You can close this page.", StatusCode::OK)
}

fn closed() -> Problem {
    Problem::new(StatusCode::GONE, "the question is closed")
}
