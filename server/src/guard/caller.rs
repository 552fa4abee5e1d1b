//! Who is asking: by a bearer token, or by a session's cookie.

use std::time::Duration;

use actix_web::HttpRequest;
use actix_web::cookie::{Cookie, SameSite, time};
use roundtable_ontology::Span;
use roundtable_runtime::{Credential, Identity};

use super::origin::header;
use crate::problem::Problem;
use crate::state::State;

pub(crate) const SESSION_COOKIE: &str = "roundtable_session";
/// How often the caller of a silent connection is checked again.
pub(crate) const RECHECK: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) identity: Identity,
    proof: Proof,
}

#[derive(Clone)]
enum Proof {
    Token(Credential),
    Session(Credential),
}

impl Proof {
    /// The store is asked every time, so that a revocation by another process holds at once.
    async fn check(&self, state: &State) -> Result<Option<Identity>, Problem> {
        let proof = self.clone();
        let checked = state.store(move |store| match &proof {
            Self::Token(token) => store.check_token(token),
            Self::Session(cookie) => store.check_session(cookie),
        });
        checked.await
    }
}

impl Caller {
    /// A bad token is an error. A stale cookie is as good as none, since a browser sends it unasked.
    pub(crate) async fn of(request: &HttpRequest, state: &State) -> Result<Option<Self>, Problem> {
        let authorization = header(request, "authorization").and_then(|value| value.split_once(' '));
        // Another scheme is meant for a proxy in front.
        let proof = match authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            Some((_, token)) => Proof::Token(token.trim().into()),
            None => match request.cookie(SESSION_COOKIE) {
                Some(cookie) => Proof::Session(cookie.value().into()),
                None => return Ok(None),
            },
        };
        match (proof.check(state).await?, proof) {
            (None, Proof::Token(_)) => {
                Err(Problem::unauthenticated("the token is unknown, or has been revoked"))
            }
            (identity, proof) => Ok(identity.map(|identity| Self { identity, proof })),
        }
    }

    /// The cookie, unless it is a token that vouches for the caller.
    pub(crate) fn session(&self) -> Option<&Credential> {
        match &self.proof {
            Proof::Session(cookie) => Some(cookie),
            Proof::Token(_) => None,
        }
    }

    /// For connections that last. If the store cannot tell, the answer is no.
    pub(crate) async fn is_still_valid(&self, state: &State) -> bool {
        matches!(self.proof.check(state).await, Ok(Some(_)))
    }
}

/// With no lifetime, it removes the one that the browser has.
pub(crate) fn session_cookie(value: &str, lifetime: Span, is_tls: bool) -> Cookie<'static> {
    Cookie::build(SESSION_COOKIE, value.to_owned())
        .path("/")
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(is_tls)
        .max_age(time::Duration::milliseconds(lifetime.millis()))
        .finish()
}
