//! What is too large, too deep, too often or simply wrong is refused, with its cause.

use serde_json::{Value, json};

use crate::harness::{Service, wait_for};
use crate::scene::{DATA_CLOCK, assert_mentions, report};

#[test]
fn bad_bodies_are_refused_whole() {
    let service = Service::start(&format!("{DATA_CLOCK}[http]\nmax_body_kilobytes = 200"));
    let (agent, sound) = (service.agent("north"), report("fire", 7.0, 5));
    let with = |member: &str, value: Value| {
        let mut report = sound.clone();
        report[member] = value;
        json!([sound, report]).to_string()
    };
    let ring: Vec<_> =
        (0..5001).map(|step| [7.0 + f64::from(step) / 1e4, 50.0 + f64::from(step % 2)]).collect();
    for (body, status, cause) in [
        ("{\"id\": ".to_owned(), 400, "not JSON"),
        ("7".to_owned(), 422, "a report"),
        ("[".repeat(100_000), 422, "32 deep"),
        (json!(vec![0; 10_001]).to_string(), 422, "10000 entries"),
        (with("id", json!("x".repeat(4097))), 422, "4096 bytes"),
        (with("area", json!({"type": "Polygon", "coordinates": [ring]})), 422, "5000 vertices"),
        (with("log_likelihoods", json!({"flod": 1})), 422, "report 2: there is no label `flod`"),
        (" ".repeat(205_000), 413, "204800 bytes"),
    ] {
        assert_mentions(&agent.send("POST", "reports", body).problem(status), &[cause]);
    }
    agent.send("POST", "reports", b"\"\xff\"").problem(400);
    let chunks = format!("{0:x}\r\n{1}\r\n0\r\n\r\n", 205_000, " ".repeat(205_000));
    agent.with("Transfer-Encoding", "chunked").send("POST", "reports", chunks).problem(413);

    // These bodies never come, so the answers cannot have waited for them.
    agent.with("Content-Length", "999999999").send("POST", "reports", "").problem(413);
    service.anonymous().with("Content-Length", "1000").send("POST", "reports", "").problem(401);
    service.anonymous().with("Content-Length", "20000").send("POST", "login", "").problem(413);

    agent.get("nothing").problem(404);
    assert_eq!(agent.send("PUT", "notices", "").expect(405).header("allow"), Some("GET, POST"));
    assert_eq!(agent.post("reports", &json!([sound])).expect(202).json(), json!({"accepted": 1}));
    let source = wait_for("the report", || service.viewer().json("overview")["sources"].get(0).cloned());
    assert_eq!(source["reports"], 1);
}

#[test]
fn each_caller_has_a_rate_of_its_own() {
    let service = Service::start("[http]\nrequests_per_second = 2\nanonymous_requests_per_second = 2");
    let (viewer, expert) = (service.viewer(), service.expert());
    let refused = (0..1000).map(|_| viewer.get("session")).find(|response| response.status != 200).unwrap();
    assert_eq!(refused.header("retry-after"), Some("1"));
    assert_mentions(&refused.problem(429), &["2 a second"]);
    expert.get("session").expect(200);
    wait_for("the limit to lift", || (viewer.get("session").status == 200).then_some(()));

    // No proxy is trusted, so claiming another address each time gains nothing.
    let stranger = |host| service.anonymous().with("X-Forwarded-For", &format!("192.0.2.{host}"));
    assert!((0..250).any(|host| stranger(host).bearing("guess").get("session").status == 429));
}

#[test]
fn guessing_at_citizens_links_is_limited() {
    let service = Service::start("[http]\nlinks_per_minute = 2");
    assert_eq!(
        ["a", "b", "c"].map(|link| service.anonymous().get(&format!("/q/{link}")).status),
        [404, 404, 429]
    );
}
