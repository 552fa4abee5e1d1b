//! The way of every request: find its route, admit its caller, run its handler, count and log it.

use std::sync::Arc;
use std::time::Instant;

use actix_web::http::header::{self, HeaderValue};
use actix_web::http::{Method, StatusCode};
use actix_web::{HttpRequest, HttpResponse, web};

use super::{Call, Route};
use crate::guard::headers;
use crate::problem::Problem;
use crate::state::State;

/// Of two paths that both match, the earlier in the table wins.
pub(crate) fn mount(app: &mut web::ServiceConfig, state: &Arc<State>, routes: &[Arc<Route>]) {
    let to = |candidates: Arc<[Arc<Route>]>| {
        let state = state.clone();
        web::to(move |request: HttpRequest, payload: web::Payload| {
            dispatch(Call::new(state.clone(), request), payload, candidates.clone())
        })
    };
    for (index, route) in routes.iter().enumerate() {
        if routes[..index].iter().all(|earlier| earlier.path != route.path) {
            let candidates = routes.iter().filter(|other| other.path == route.path).cloned().collect();
            app.service(web::resource(route.path).route(to(candidates)));
        }
    }
    app.default_service(to(Arc::new([])));
}

async fn dispatch(mut call: Call, payload: web::Payload, candidates: Arc<[Arc<Route>]>) -> HttpResponse {
    let (started, method) = (Instant::now(), call.request.method().clone());
    let wanted = if method == Method::HEAD { &Method::GET } else { &method };
    let route = candidates.iter().find(|route| route.method == wanted);
    let outcome = match route {
        Some(route) => run(route, &mut call, payload).await,
        None if candidates.is_empty() => {
            Err(Problem::not_found("there is no such route; /api/v1/openapi.json lists all"))
        }
        None => Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, format!("use {}", methods(&candidates)))),
    };
    let (mut response, problem) = match outcome {
        Ok(response) => (response, None),
        Err(problem) => (refusal(&problem, route, &candidates), Some(problem)),
    };
    headers::add(response.headers_mut(), call.is_tls());

    // The table's path and never the request's, which may be a secret link, and of which there is no end.
    let (method, path) = route.map_or(("other", "other"), |route| (route.method.as_str(), route.path));
    let (status, elapsed) = (response.status().as_u16(), started.elapsed());
    call.state.metrics.count(method, path, status, elapsed);
    let caller = call.caller.as_ref().map(|caller| caller.identity.name.as_str());
    let (address, millis) = (tracing::field::display(call.address), elapsed.as_millis() as u64);
    match problem {
        // Only these causes are logged, since the others may quote what was sent.
        Some(Problem { detail: cause, .. }) if status >= 500 => {
            tracing::warn!(method, path, status, caller, address, millis, cause, "request failed");
        }
        // A flood is counted, but must not fill the log.
        Some(_) if status != 429 => {
            tracing::info!(method, path, status, caller, address, millis, "request refused")
        }
        _ => tracing::debug!(method, path, status, caller, address, millis, "request"),
    }
    response
}

async fn run(route: &Route, call: &mut Call, payload: web::Payload) -> Result<HttpResponse, Problem> {
    route.access.admit(call).await?;
    (route.handle)(call.clone(), payload).await
}

fn refusal(problem: &Problem, route: Option<&Arc<Route>>, candidates: &[Arc<Route>]) -> HttpResponse {
    let mut response = route.map_or_else(|| problem.document(), |route| (route.refuse)(problem));
    if let Some(wait) = problem.retry_after {
        response.headers_mut().insert(header::RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).into());
    }
    if problem.status == StatusCode::METHOD_NOT_ALLOWED
        && let Ok(methods) = HeaderValue::try_from(methods(candidates))
    {
        response.headers_mut().insert(header::ALLOW, methods);
    }
    response
}

fn methods(routes: &[Arc<Route>]) -> String {
    routes.iter().map(|route| route.method.as_str()).collect::<Vec<_>>().join(", ")
}
