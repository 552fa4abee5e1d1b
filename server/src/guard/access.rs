//! Who may use a route.

use actix_web::http::header;
use roundtable_runtime::Role;

use super::{Caller, Rate, origin};
use crate::problem::Problem;
use crate::table::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Anyone,
    /// Any role.
    Known,
    Viewer,
    Expert,
    Admin,
    Agent,
    AgentOrAdmin,
    /// A viewer; or anyone, if `public_alarms` is set. The handler shows those others less.
    Feed,
    /// A viewer, or a program on this machine.
    Monitor,
}

impl Access {
    pub(crate) fn allows(self, role: Role) -> bool {
        match self {
            Self::Anyone | Self::Known => true,
            Self::Viewer | Self::Feed | Self::Monitor => role.includes(Role::Viewer),
            Self::Expert => role.includes(Role::Expert),
            Self::Admin => role == Role::Admin,
            Self::Agent => role == Role::Agent,
            Self::AgentOrAdmin => matches!(role, Role::Agent | Role::Admin),
        }
    }

    pub(crate) fn roles(self) -> Vec<&'static str> {
        Role::ALL.iter().filter(|&&role| self.allows(role)).map(|role| role.name()).collect()
    }

    /// Finds out who is calling, and whether they may. The body is not touched.
    pub(crate) async fn admit(self, call: &mut Call) -> Result<(), Problem> {
        let found = Caller::of(&call.request, &call.state).await;
        let (rates, settings) = (&call.state.rates, call.deployment.http());
        match &found {
            Ok(Some(Caller { identity, .. })) => rates
                .callers
                .charge((&identity.name, identity.role), Rate::per_second(settings.requests_per_second)),
            _ => rates
                .strangers
                .charge(call.network(), Rate::per_second(settings.anonymous_requests_per_second)),
        }?;
        // A probe of health must be answered even if it bears an old token.
        call.caller = if self == Self::Anyone { found.unwrap_or(None) } else { found? };

        let is_open = match self {
            Self::Anyone => true,
            Self::Feed => settings.public_alarms,
            Self::Monitor => origin::is_local(&call.request),
            _ => false,
        };
        match &call.caller {
            _ if is_open => Ok(()),
            None => Err(Problem::unauthenticated("this needs a login, or a bearer token")),
            Some(Caller { identity, .. }) if !self.allows(identity.role) => Err(Problem::forbidden(format!(
                "this needs the role {}, and `{}` has the role {}",
                self.roles().join(" or "),
                identity.name,
                identity.role
            ))),
            Some(caller) if caller.session().is_some() => refuse_forgery(call),
            Some(_) => Ok(()),
        }
    }
}

/// A browser sends its cookie with whatever any page asks it to, so a change needs its word that the page was ours.
fn refuse_forgery(call: &Call) -> Result<(), Problem> {
    let request = &call.request;
    let only_reads = request.method().is_safe() && !request.headers().contains_key(header::UPGRADE);
    if only_reads || origin::is_own_page(request, call.deployment.http()) == Some(true) {
        return Ok(());
    }
    Err(Problem::forbidden(
        "with a login cookie, changes are accepted only from the service's own pages, as `Sec-Fetch-Site` or `Origin` \
         must show; programs use a token",
    ))
}
