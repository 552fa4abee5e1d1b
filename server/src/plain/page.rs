//! What all pages share: their frame, their style, and the policy that allows nothing else.

use std::sync::LazyLock;

use actix_web::HttpResponse;
use actix_web::http::{StatusCode, header};
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::words::capitalised;
use crate::problem::Problem;
use crate::table::{Operation, Output};

/// It is part of each page, so that a proxy which lets `/q/` through needs to let nothing else through.
const STYLE: &str = include_str!("style.css");
pub(super) const HOME: &str = "/plain";

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash = STANDARD.encode(digest(&SHA256, STYLE.as_bytes()));
    format!(
        "default-src 'none'; style-src 'sha256-{hash}'; img-src data:; form-action 'self'; base-uri 'none'; \
         frame-ancestors 'none'"
    )
});

pub(crate) struct Page {
    pub(super) status: StatusCode,
    pub(super) title: String,
    pub(super) body: Markup,
    /// After so many seconds the browser loads it again.
    pub(super) refresh: Option<u32>,
}

impl Page {
    pub(super) fn new(title: &str, body: Markup) -> Self {
        Self { status: StatusCode::OK, title: title.to_owned(), body, refresh: None }
    }
}

impl Output for Page {
    fn describe(operation: &mut Operation<'_>) {
        operation.response::<String>(200, "text/html", "A page. A refusal is a page too.");
    }

    fn respond(self) -> HttpResponse {
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="robots" content="noindex";
                    @if let Some(seconds) = self.refresh { meta http-equiv="refresh" content=(seconds); }
                    link rel="icon" href="data:,";
                    title { (self.title) }
                    style { (PreEscaped(STYLE)) }
                }
                body { main { h1 { (self.title) } (self.body) } }
            }
        };
        HttpResponse::build(self.status)
            .content_type("text/html; charset=utf-8")
            .insert_header((header::CONTENT_SECURITY_POLICY, POLICY.as_str()))
            .body(document.into_string())
    }

    fn refuse(problem: &Problem) -> HttpResponse {
        let body = html! {
            p.alert { (capitalised(&problem.detail)) "." }
            p { a href=(HOME) { "Back to the report" } }
        };
        let page = match problem.status {
            StatusCode::UNAUTHORIZED => login(Some(&problem.detail)),
            _ => Page::new("That was not done", body),
        };
        Page { status: problem.status, ..page }.respond()
    }
}

pub(super) fn login(refusal: Option<&str>) -> Page {
    let body = html! {
        @if let Some(cause) = refusal { p.alert role="alert" { (capitalised(cause)) "." } }
        form.column method="post" action="/plain/login" {
            label { "Name" input name="name" autocomplete="username" autocapitalize="none" required; }
            label { "Password" input name="password" type="password" autocomplete="current-password" required; }
            button { "Log in" }
        }
        p.faint { "An administrator adds users with " code { "roundtable user add" } "." }
    };
    Page::new("Log in to Roundtable", body)
}

/// Where to go after a form, so that loading the page again does not send it again.
pub(crate) struct SeeOther(pub(super) &'static str);

impl Output for SeeOther {
    fn describe(operation: &mut Operation<'_>) {
        operation.empty_response(303, "It is done.");
    }

    fn respond(self) -> HttpResponse {
        HttpResponse::SeeOther().insert_header((header::LOCATION, self.0)).finish()
    }

    fn refuse(problem: &Problem) -> HttpResponse {
        Page::refuse(problem)
    }
}
