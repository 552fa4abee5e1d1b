//! Logging in and out.

use actix_web::cookie::Cookie;
use roundtable_ontology::{Name, Span};
use roundtable_runtime::{Identity, Session};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::guard::{Rate, origin, session_cookie};
use crate::problem::Problem;
use crate::table::{Body, Call, Done, Json, WithCookie};

/// A name may fail this many times as often as an address, so that no one address can lock its owner out.
const ADDRESSES_TO_LOCK: u32 = 3;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Login {
    name: Name,
    password: String,
}

pub(crate) async fn log_in(
    call: Call,
    Body(login): Body<Login>,
) -> Result<WithCookie<Json<Identity>>, Problem> {
    let session = begin(&call, login).await?;
    let cookie = cookie(&call, &session);
    Ok(WithCookie(Json(session.identity), Some(cookie)))
}

pub(crate) async fn log_out(call: Call, _: ()) -> Result<WithCookie<Done>, Problem> {
    Ok(WithCookie(Done, Some(end(&call).await?)))
}

pub(crate) async fn who(call: Call, _: ()) -> Result<Json<Identity>, Problem> {
    Ok(Json(call.caller()?.identity.clone()))
}

pub(crate) async fn begin(call: &Call, Login { name, password }: Login) -> Result<Session, Problem> {
    let (rates, settings) = (&call.state.rates, call.deployment.http());
    // Or another site could log a browser in under a name of its own choosing.
    if origin::is_own_page(&call.request, settings) == Some(false) {
        return Err(Problem::forbidden("a login is accepted only from the service's own pages"));
    }
    let by_address = Rate::per_minute(settings.logins_per_minute);
    let by_account = Rate::per_minute(settings.logins_per_minute.saturating_mul(ADDRESSES_TO_LOCK));
    rates.logins_by_address.charge(call.network(), by_address)?;
    rates.logins_by_account.charge(&name, by_account)?;

    let (account, from, lifetime) = (name.clone(), call.address, settings.session);
    let session =
        call.state.store_hashing(move |store| store.log_in(&account, &password, from, lifetime)).await?;
    let session = session.ok_or_else(|| Problem::unauthenticated("the name or the password is wrong"))?;
    rates.logins_by_address.refund(call.network(), by_address);
    rates.logins_by_account.refund(&name, by_account);
    Ok(session)
}

pub(crate) fn cookie(call: &Call, session: &Session) -> Cookie<'static> {
    session_cookie(session.cookie.expose(), call.deployment.http().session, call.is_tls())
}

/// Returns the cookie that clears the browser's.
pub(crate) async fn end(call: &Call) -> Result<Cookie<'static>, Problem> {
    if let Some(cookie) = call.caller()?.session().cloned() {
        call.state.store(move |store| store.log_out(&cookie)).await?;
    }
    Ok(session_cookie("", Span::ZERO, call.is_tls()))
}
