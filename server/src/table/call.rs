//! One request, as a handler sees it.

use std::net::IpAddr;
use std::sync::Arc;

use actix_web::HttpRequest;
use roundtable_config::Deployment;
use roundtable_ontology::{Action, Name};
use roundtable_runtime::Role;

use crate::guard::{Caller, origin};
use crate::problem::Problem;
use crate::state::State;

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) state: Arc<State>,
    pub(crate) request: HttpRequest,
    /// As it was when the request came, so that a reload cannot change it halfway.
    pub(crate) deployment: Arc<Deployment>,
    pub(crate) address: IpAddr,
    pub(crate) caller: Option<Caller>,
}

impl Call {
    pub(super) fn new(state: Arc<State>, request: HttpRequest) -> Self {
        let deployment = state.service.deployment();
        Self {
            address: origin::address(&request, deployment.http()),
            state,
            request,
            deployment,
            caller: None,
        }
    }

    pub(crate) fn caller(&self) -> Result<&Caller, Problem> {
        self.caller.as_ref().ok_or_else(|| Problem::unauthenticated("this needs a role"))
    }

    pub(crate) fn name(&self) -> Result<Name, Problem> {
        Ok(self.caller()?.identity.name.clone())
    }

    pub(crate) fn is(&self, role: Role) -> bool {
        self.caller.as_ref().is_some_and(|caller| caller.identity.role.includes(role))
    }

    /// The one variable part of the path, decoded.
    pub(crate) fn subject(&self) -> Result<Name, Problem> {
        self.request.match_info().load::<String>().map(Name::from).map_err(Problem::malformed)
    }

    pub(crate) fn network(&self) -> IpAddr {
        origin::network(self.address)
    }

    /// Whether callers reach the service by TLS, be it our own or a proxy's.
    pub(crate) fn is_tls(&self) -> bool {
        let public_url = self.deployment.http().public_url.as_ref();
        self.state.certificate.is_some() || public_url.is_some_and(|url| url.scheme() == "https")
    }

    /// What absolute links start with.
    pub(crate) fn base_url(&self) -> String {
        let settings = self.deployment.http();
        match (&settings.public_url, origin::asked_for(&self.request)) {
            (None, Some(asked_for)) => asked_for.origin().ascii_serialization(),
            _ => settings.base_url(),
        }
    }

    /// Has the core do something in the caller's name, and returns the id of what it made or changed.
    pub(crate) async fn act(&self, action: Action, note: Option<String>) -> Result<Name, Problem> {
        let note = note.filter(|note| !note.trim().is_empty());
        Ok(self.state.service.act(self.name()?, action, note).await?)
    }
}
