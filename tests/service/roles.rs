//! Every route, with every role and with none.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::Service;

/// Who gets past the door: `-` with no role, `v`iewer, `e`xpert, `a`dmin, a`g`ent; then the status that they
/// get for a request with no body about something that does not exist.
const API: &str = "
    GET    /api/v1/openapi.json                 -veag 200
    POST   /api/v1/login                        -veag 422
    GET    /healthz                             -veag 200
    GET    /readyz                              -veag 200
    GET    /q/{link}                            -veag 404
    POST   /q/{link}                            -veag 422
    GET    /api/v1/session                      veag  200
    POST   /api/v1/reports                      g     400
    GET    /api/v1/agents/ws                    g     400
    POST   /api/v1/sources/{name}/observations  ag    404
    GET    /metrics                             vea   200
    POST   /api/v1/logout                       vea   204
    GET    /api/v1/stream                       vea   200
    GET    /api/v1/overview                     vea   200
    GET    /api/v1/deployment                   vea   200
    GET    /api/v1/coverage                     vea   200
    GET    /api/v1/base-map.pmtiles             vea   404
    GET    /api/v1/incidents                    vea   200
    GET    /api/v1/incidents/{id}               vea   404
    GET    /api/v1/incidents/{id}/evidence      vea   404
    GET    /api/v1/incidents/{id}/revisions     vea   404
    GET    /api/v1/situations                   vea   200
    GET    /api/v1/situations/{id}              vea   404
    GET    /api/v1/situations/{id}/revisions    vea   404
    GET    /api/v1/contexts                     vea   200
    GET    /api/v1/escalations                  vea   200
    GET    /api/v1/escalations/{id}             vea   404
    GET    /api/v1/escalations/{id}/revisions   vea   404
    GET    /api/v1/notices                      vea   200
    GET    /api/v1/alarms                       vea   200
    GET    /api/v1/alarms.atom                  vea   200
    GET    /api/v1/alarms/{id}                  vea   404
    GET    /api/v1/alarms/{id}.xml              vea   404
    GET    /api/v1/alarms/{id}/revisions        vea   404
    POST   /api/v1/alarms/{id}/acknowledge      ea    404
    POST   /api/v1/alarms/{id}/assign           ea    404
    POST   /api/v1/alarms/{id}/approve          ea    404
    POST   /api/v1/alarms/{id}/all-clear        ea    404
    POST   /api/v1/alarms/{id}/close            ea    404
    POST   /api/v1/escalations/{id}/answer      ea    422
    POST   /api/v1/incidents/{id}/decisions     ea    422
    POST   /api/v1/investigations               ea    422
    POST   /api/v1/notices                      ea    422
    DELETE /api/v1/notices/{id}                 ea    404
    GET    /api/v1/audit                        ea    200
    GET    /api/v1/citizens                     a     200
    POST   /api/v1/citizens                     a     422
    DELETE /api/v1/citizens/{pseudonym}         a     404
    GET    /api/v1/users                        a     200
    POST   /api/v1/users                        a     422
    DELETE /api/v1/users/{name}                 a     404
    PUT    /api/v1/users/{name}/password        a     422
    GET    /api/v1/tokens                       a     200
    POST   /api/v1/tokens                       a     422
    DELETE /api/v1/tokens/{id}                  a     404
    GET    /api/v1/rules                        vea   200
    POST   /api/v1/rules/{file}/check           ea    404
    POST   /api/v1/rules/{file}/trial           ea    404
    PUT    /api/v1/rules/{file}                 a     404
    DELETE /api/v1/rules/{file}                 a     404
    GET    /api/v1/webhooks                     a     200
    POST   /api/v1/reload                       a     204
    DELETE /api/v1/sources/{name}               a     404
    DELETE /api/v1/sources/{name}/observations  a     404";

/// The pages, which the document does not list.
const PAGES: &str = "
    GET    /                                    -veag 200
    GET    /assets/{name}                       -veag 404
    GET    /plain                               -veag 200
    POST   /plain/login                         -veag 422
    POST   /plain/logout                        vea   303
    POST   /plain/escalations/{id}              ea    422
    POST   /plain/alarms/{id}                   ea    422";

/// What `public_alarms` opens to anyone.
const FEED: [&str; 4] =
    ["/api/v1/alarms", "/api/v1/alarms.atom", "/api/v1/alarms/{id}", "/api/v1/alarms/{id}.xml"];
const ROLES: [(char, &str); 4] = [('v', "viewer"), ('e', "expert"), ('a', "admin"), ('g', "agent")];

fn rows(table: &str) -> impl Iterator<Item = [&str; 4]> {
    table.trim().lines().map(|row| row.split_whitespace().collect::<Vec<_>>().try_into().unwrap())
}

fn try_every_route(public_alarms: bool) {
    let service = Service::start(&format!(
        "[http]\npublic_alarms = {public_alarms}\nanonymous_requests_per_second = 9999"
    ));
    // As if through a proxy, so that being on this machine counts for nothing.
    let stranger = service.anonymous().with("X-Forwarded-For", "192.0.2.1");
    // Each bears the name that fills the paths, so that the agent feeds its own source.
    let mut callers =
        ROLES.map(|(letter, role)| (letter, stranger.bearing(&service.token(role, "x")))).to_vec();
    callers.push(('-', stranger));

    for [method, route, allowed, status] in rows(API).chain(rows(PAGES)) {
        let parts = route.split(['{', '}']).step_by(2).collect::<Vec<_>>();
        for (letter, caller) in &callers {
            let expected = match letter {
                _ if allowed.contains(*letter) || (public_alarms && FEED.contains(&route)) => {
                    status.parse().unwrap()
                }
                '-' => 401,
                _ => 403,
            };
            let (response, _) = caller.open(method, &parts.join("x"), b"").unwrap();
            assert_eq!(response.status, expected, "{method} {route} as {letter}");
            if expected >= 400 && route.starts_with("/api/") {
                assert_eq!(response.header("content-type"), Some("application/problem+json"), "{route}");
            }
            assert!(response.header("content-security-policy").unwrap().starts_with("default-src 'none'"));
            assert_eq!(response.header("x-content-type-options"), Some("nosniff"));
        }
    }
}

#[test]
fn each_route_admits_just_its_roles() {
    try_every_route(false);
}

#[test]
fn public_alarms_opens_the_feed_and_nothing_else() {
    try_every_route(true);
}

#[test]
fn the_document_has_just_these_routes_and_roles() {
    let document = Service::start("").anonymous().json("openapi.json");
    let mut documented = BTreeSet::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let letters = match operation["x-roles"].as_array() {
                Some(roles) => {
                    ROLES.iter().filter(|it| roles.contains(&json!(it.1))).map(|it| it.0).collect()
                }
                None => "-veag".to_owned(),
            };
            documented.insert(format!("{} {path} {letters}", method.to_uppercase()));
        }
    }
    let expected: BTreeSet<_> = rows(API).map(|row| row[..3].join(" ")).collect();
    assert_eq!(documented.symmetric_difference(&expected).collect::<Vec<_>>(), [""; 0]);

    for reference in document.to_string().split(r##""$ref":"#"##).skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer} is not in the document");
    }
}

#[test]
fn the_committed_document_is_current() {
    let (file, current) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/openapi.json"), roundtable_server::openapi());
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(&file, format!("{current:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert!(committed == current, "docs/openapi.json is stale; run this test with UPDATE_OPENAPI=1");
}

#[test]
fn an_agent_reports_only_as_itself_and_feeds_only_its_own_source() {
    let service =
        Service::start("[service]\nclock = \"data\"\n[[source]]\nname = \"buses\"\nkind = \"transit\"");
    let mut report = crate::scene::report("fire", 7.0, 5);
    report["agent"] = json!("buses");
    for name in ["buses", "citizens"] {
        assert!(service.agent(name).post("reports", &report).problem(403).contains(name));
    }
    service.agent("trams").post("reports", &report).expect(202);
    let counts = crate::harness::wait_for("the report to be counted", || {
        let sources = service.viewer().json("overview")["sources"].as_array().unwrap().clone();
        (sources.len() == 2)
            .then(|| sources.iter().map(|it| json!([it["name"], it["reports"]])).collect::<Value>())
    });
    assert_eq!(counts, json!([["buses", 0], ["trams", 1]]));

    let row = |time: &str| format!("2025-03-01T12:{time}Z,7,50,7\n");
    let rows = format!("time,vehicle,lat,lon\n{}{}{}", row("10:00"), row("10:30"), row("soon"));
    service.agent("trams").send("POST", "sources/buses/observations", &rows).problem(403);
    let receipt = service.agent("buses").send("POST", "sources/buses/observations", &rows).expect(202).json();
    assert_eq!([&receipt["accepted"], &receipt["skipped"]], [2, 1]);
    assert!(receipt["problems"][0].as_str().unwrap().starts_with("line 4"));
    service.admin().send("POST", "sources/buses/observations", "a,b\n1,2\n").problem(422);
    service.admin().send("DELETE", "sources/buses/observations", "").expect(204);
    service.admin().send("DELETE", "sources/trams", "").expect(204);
}
