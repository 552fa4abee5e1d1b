//! Every route, and who may use it.

use actix_web::http::Method;
use roundtable_ontology::{
    AlarmEvent, Citizen, ContextState, Escalation, IncidentEvent, Notice, SituationEvent,
};
use roundtable_runtime::Credential;

use crate::api::{
    accounts, actions, alarms, base_map, deployment, intake, lists, operation, rules, session, socket, stream,
};
use crate::dashboard;
use crate::guard::Access;
use crate::plain::{forms, question, report};
use crate::table::Route;

/// `METHOD path, who may, handler`, and for the API `=> operation id, summary`.
macro_rules! table {
    ($($method:ident $path:literal, $access:ident, $handler:expr $(=> $id:ident $summary:literal)?;)*) => {
        vec![$(Route::new(Method::$method, $path, Access::$access, $handler)$(.about(stringify!($id), $summary))?),*]
    };
}

pub(crate) fn all() -> Vec<Route> {
    table! {
        POST "/api/v1/reports", Agent, intake::report
            => postReports "Report RTData, one or an array, under the token's name. All is stored, or none";
        POST "/api/v1/sources/{name}/observations", AgentOrAdmin, intake::observe
            => postObservations "Give raw records to an agent that runs in the service";
        GET "/api/v1/agents/ws", Agent, socket::open
            => connectAgent "The agents' WebSocket: reports up, queries down";

        GET "/api/v1/stream", Viewer, stream::open
            => stream "Follow all that is announced, as server-sent events";

        GET "/api/v1/incidents", Viewer, lists::features::<IncidentEvent>
            => listIncidents "List incidents, newest first";
        GET "/api/v1/incidents/{id}", Viewer, lists::feature::<IncidentEvent>
            => getIncident "One incident";
        GET "/api/v1/incidents/{id}/revisions", Viewer, lists::revisions::<IncidentEvent>
            => listIncidentRevisions "An incident's revisions with all their evidence, newest first";
        GET "/api/v1/incidents/{id}/evidence", Viewer, lists::evidence
            => getIncidentEvidence "An incident with all its evidence, up to now while it is active";
        POST "/api/v1/incidents/{id}/decisions", Expert, actions::decide
            => decide "Decide about an incident, or about a table that has announced none";
        POST "/api/v1/investigations", Expert, actions::investigate
            => investigate "Open a table on an area and a time";

        GET "/api/v1/situations", Viewer, lists::features::<SituationEvent>
            => listSituations "List situations, newest first";
        GET "/api/v1/situations/{id}", Viewer, lists::feature::<SituationEvent>
            => getSituation "One situation";
        GET "/api/v1/situations/{id}/revisions", Viewer, lists::revisions::<SituationEvent>
            => listSituationRevisions "A situation's revisions, newest first";
        GET "/api/v1/contexts", Viewer, lists::items::<ContextState>
            => listContexts "List the rules' contexts, one for each key";

        GET "/api/v1/rules", Viewer, rules::list
            => getRules "The files of rules that are running, with their contexts and rules";
        POST "/api/v1/rules/{file}/check", Expert, rules::check
            => checkRules "The faults of a new text of a file of rules, and how its tests fare";
        POST "/api/v1/rules/{file}/trial", Expert, rules::try_out
            => tryRules "What a new text would have made of past incidents. Nothing is stored";
        PUT "/api/v1/rules/{file}", Admin, rules::apply
            => applyRules "Run a new text in place of a file of rules";
        DELETE "/api/v1/rules/{file}", Admin, rules::revert
            => revertRules "Run the file itself again";

        GET "/api/v1/escalations", Viewer, lists::items::<Escalation>
            => listEscalations "List questions for experts, newest first";
        GET "/api/v1/escalations/{id}", Viewer, lists::item::<Escalation>
            => getEscalation "One escalation";
        GET "/api/v1/escalations/{id}/revisions", Viewer, lists::revisions::<Escalation>
            => listEscalationRevisions "An escalation's revisions, newest first";
        POST "/api/v1/escalations/{id}/answer", Expert, actions::answer
            => answerEscalation "Answer an escalation, or pass it on to others";

        GET "/api/v1/alarms", Feed, alarms::list
            => listAlarms "List alarms, newest first";
        GET "/api/v1/alarms.atom", Feed, alarms::atom
            => getAlarmFeed "An Atom feed of the latest CAP message of each current alarm";
        GET "/api/v1/alarms/{id}.xml", Feed, alarms::cap
            => getCapMessage "An alarm's latest CAP 1.2 message, or any message by its identifier";
        GET "/api/v1/alarms/{id}", Feed, alarms::one
            => getAlarm "One alarm";
        GET "/api/v1/alarms/{id}/revisions", Viewer, lists::revisions::<AlarmEvent>
            => listAlarmRevisions "An alarm's revisions, newest first";
        POST "/api/v1/alarms/{id}/acknowledge", Expert, actions::acknowledge
            => acknowledgeAlarm "Say that an alarm has been seen";
        POST "/api/v1/alarms/{id}/assign", Expert, actions::assign
            => assignAlarm "Say who deals with an alarm";
        POST "/api/v1/alarms/{id}/approve", Expert, actions::approve
            => approveAlarm "Release an alarm to the public";
        POST "/api/v1/alarms/{id}/all-clear", Expert, actions::all_clear
            => clearAlarm "Give the all-clear";
        POST "/api/v1/alarms/{id}/close", Expert, actions::close
            => closeAlarm "Close an alarm without an all-clear";

        GET "/api/v1/notices", Viewer, lists::items::<Notice>
            => listNotices "List planned events, road works, hazards and mutes, newest first";
        POST "/api/v1/notices", Expert, actions::post_notice
            => postNotice "Post a notice";
        DELETE "/api/v1/notices/{id}", Expert, actions::lift_notice
            => liftNotice "Take a notice down before its end";

        GET "/api/v1/citizens", Admin, lists::items::<Citizen>
            => listCitizens "List the citizens' panel";
        POST "/api/v1/citizens", Admin, actions::enrol
            => enrolCitizen "Put a citizen on the panel, or move their home";
        DELETE "/api/v1/citizens/{pseudonym}", Admin, actions::dismiss
            => dismissCitizen "Take a citizen off the panel";
        GET "/q/{link}", Anyone, question::show
            => showQuestion "A citizen's question, as a page. The signed link is the permission";
        POST "/q/{link}", Anyone, question::reply
            => replyToQuestion "A citizen's answer";

        GET "/api/v1/overview", Viewer, operation::overview
            => getOverview "The service's time, the health of its sources, and the open tables";
        GET "/api/v1/deployment", Viewer, deployment::describe
            => getDeployment "What the deployment lays down: name, time zone, labels, sensors, zones and sites";
        GET "/api/v1/coverage", Viewer, deployment::coverage
            => getCoverage "The areas on which each source reports";
        GET "/api/v1/base-map.pmtiles", Viewer, base_map::piece
            => getBaseMap "A range of bytes of the base map, if that is a PMTiles file";
        GET "/api/v1/audit", Expert, operation::audit
            => listAudit "Who did what, newest first";
        GET "/api/v1/webhooks", Admin, operation::webhooks
            => listWebhooks "How delivery to each webhook is going";
        POST "/api/v1/reload", Admin, operation::reload
            => reload "Read the deployment again. If it is faulty, the old one keeps running";
        DELETE "/api/v1/sources/{name}/observations", Admin, operation::erase
            => eraseSource "Erase all raw data of an agent that runs in the service, and what it has learnt";
        DELETE "/api/v1/sources/{name}", Admin, operation::retire
            => retireSource "Forget a remote agent that will not come back";

        POST "/api/v1/login", Anyone, session::log_in
            => logIn "Log in with a password, and get a cookie";
        POST "/api/v1/logout", Viewer, session::log_out
            => logOut "End the cookie's session";
        GET "/api/v1/session", Known, session::who
            => getSession "Who the caller is";
        GET "/api/v1/users", Admin, accounts::users
            => listUsers "List the users";
        POST "/api/v1/users", Admin, accounts::add_user
            => addUser "Add a user";
        DELETE "/api/v1/users/{name}", Admin, accounts::remove_user
            => removeUser "Remove a user, and end their sessions";
        PUT "/api/v1/users/{name}/password", Admin, accounts::set_password
            => setPassword "Set a user's password, and end their sessions";
        GET "/api/v1/tokens", Admin, accounts::tokens
            => listTokens "List the tokens, without their secrets";
        POST "/api/v1/tokens", Admin, accounts::create_token
            => createToken "Create a token. Its secret is shown only now";
        DELETE "/api/v1/tokens/{id}", Admin, accounts::revoke_token
            => revokeToken "Revoke a token, at once";

        GET "/api/v1/openapi.json", Anyone, operation::description
            => getOpenApi "This document";
        GET "/healthz", Anyone, operation::health
            => getHealth "Whether the process answers";
        GET "/readyz", Anyone, operation::readiness
            => getReadiness "Whether the service can take reports; 503 if not";
        GET "/metrics", Monitor, operation::metrics
            => getMetrics "Metrics for Prometheus";

        // Pages. Those that anyone may open show a stranger only the login form.
        GET "/", Anyone, dashboard::home;
        GET "/assets/{name}", Anyone, dashboard::asset;
        GET "/plain", Anyone, report::show;
        GET "/login/{code}", Anyone, forms::redeem;
        POST "/plain/login", Anyone, forms::log_in;
        POST "/plain/logout", Viewer, forms::log_out;
        POST "/plain/escalations/{id}", Expert, forms::answer;
        POST "/plain/alarms/{id}", Expert, forms::handle;
    }
}

/// The path of the link that redeems this code.
pub fn login_path(code: &Credential) -> String {
    format!("/login/{}", code.expose())
}
