//! What stands between a request and its handler. `docs/security.md` describes it.

mod access;
mod caller;
pub(crate) mod headers;
pub(crate) mod origin;
mod places;
mod rate;
pub(crate) mod shape;

pub(crate) use access::Access;
pub(crate) use caller::{Caller, RECHECK, SESSION_COOKIE, session_cookie};
pub(crate) use places::{Place, Places};
pub(crate) use rate::{Rate, Rates};
