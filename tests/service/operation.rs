//! Starting, stopping, reloading and watching the service.

use crate::harness::{Folder, PATIENCE, Service, wait_for};
use crate::scene::{DATA_CLOCK, PASSWORD, assert_mentions, report};

#[test]
fn it_starts_with_no_deployment_and_stops_cleanly_with_a_stream_open() {
    let mut service = Service::start_with(Folder::new(), "");
    service.anonymous().get("/healthz").expect(200);
    wait_for("readiness", || (service.anonymous().get("/readyz").status == 200).then_some(()));
    assert!(service.viewer().list("incidents").is_empty());

    let mut events = service.viewer().stream("stream");
    service.stop();
    assert_eq!(events.next(), None);
    service.restart();
    service.viewer().get("overview").expect(200);
}

#[test]
fn a_start_that_cannot_work_says_why() {
    let service = Service::start("");
    let folder = &service.folder;
    folder.write("half.toml", "[http]\ntls_key = \"key.pem\"\npublic_url = \"https://town.example/alarms\"");
    folder.write("wrong.toml", "[http]\ntls_key = \"half.toml\"\ntls_certificate = \"half.toml\"");
    for (arguments, causes) in [
        (format!("--data other --listen {}", service.address), &["cannot listen", "in use"][..]),
        ("--data data --listen 127.0.0.1:0".to_owned(), &["another service"]),
        ("--data other --listen everywhere".to_owned(), &["IP address"]),
        (
            "half.toml --data other --listen 127.0.0.1:0".to_owned(),
            &["half.toml:2", "`tls_certificate`", "half.toml:3"],
        ),
        ("wrong.toml --data other --listen 127.0.0.1:0".to_owned(), &["half.toml holds no certificate"]),
    ] {
        assert_mentions(&folder.refuse(&format!("serve {arguments}")), causes);
    }
    assert!(!folder.path("other").exists());
}

#[test]
fn a_reload_takes_a_sound_deployment_and_keeps_the_old_one_otherwise() {
    let mut service = Service::start("name = \"Before\"");
    let admin = service.admin();
    service.folder.write("deployment.toml", "name = \"After\"\n[http]\npublic_alarms = true");
    service.process.signal("HUP");
    wait_for("the reload", || (admin.json("deployment")["name"] == "After").then_some(()));
    service.anonymous().get("alarms").expect(200);

    service.folder.write("deployment.toml", "nmae = \"Broken\"");
    assert_mentions(&admin.send("POST", "reload", "").problem(422), &["deployment.toml:1"]);
    assert_eq!(admin.json("deployment")["name"], "After");
    service.process.signal("INT");
    assert_eq!(service.process.wait().code(), Some(0));
}

#[test]
fn metrics_need_no_role_only_on_this_machine() {
    let service = Service::start(DATA_CLOCK);
    service.incident("fire", 7.0, 5);
    let local = service.anonymous();
    let is_current = |text: &String| text.contains(r#"roundtable_source_reports_total{source="north"} 3"#);
    let metrics = wait_for("the counts", || Some(local.get("/metrics").expect(200).text).filter(is_current));
    let posted = r#"roundtable_http_requests_total{method="POST",route="/api/v1/reports",status="202"} 5"#;
    assert_mentions(&metrics, &[posted, "roundtable_ready 1", "# EOF\n"]);
    local.with("Host", "alarms.example").get("/metrics").problem(401);
    local.with("Forwarded", "for=192.0.2.1").get("/metrics").problem(401);
}

#[test]
fn tls_is_built_in_and_its_certificate_can_be_renewed() {
    let issue = |folder: &Folder| {
        let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        folder.write("certificate.pem", issued.cert.pem());
        folder.write("key.pem", issued.signing_key.serialize_pem());
        reqwest::Certificate::from_der(issued.cert.der()).unwrap()
    };
    let folder = Folder::new();
    let old = issue(&folder);
    folder.write("password", PASSWORD);
    folder.run("user add --data data --name officer --role viewer --password-file password");
    let mut service =
        Service::start_in(folder, "[http]\ntls_certificate = \"certificate.pem\"\ntls_key = \"key.pem\"");
    let (url, system) = (format!("https://{}/api/v1/login", service.address), actix::System::new());
    let log_in = |trusted: &reqwest::Certificate| {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([trusted.clone()]).build().unwrap();
        let body = serde_json::json!({"name": "officer", "password": PASSWORD}).to_string();
        system.block_on(async { client.post(&url).body(body).timeout(PATIENCE).send().await.ok() })
    };
    let response = log_in(&old).unwrap();
    assert_mentions(response.headers()["set-cookie"].to_str().unwrap(), &["Secure"]);
    assert!(response.headers().contains_key("strict-transport-security"));

    let new = issue(&service.folder);
    assert!(log_in(&new).is_none());
    service.process.signal("HUP");
    assert_eq!(wait_for("the new certificate", || log_in(&new)).status(), 200);
}

#[test]
fn with_no_room_left_writes_get_503_and_reads_go_on() {
    let service = Service::start(&format!("{DATA_CLOCK}max_megabytes = 4"));
    service.add_user("officer", "viewer");
    let (browser, agent, expert) = (service.log_in("officer"), service.agent("north"), service.expert());
    service.incident("fire", 7.0, 5);
    let mut notice = crate::scene::mute("filler");
    let ring: Vec<_> =
        (0..2000).map(|step| [100.0 + f64::from(step) / 7e3, 50.0 + f64::from(step.min(1)) / 7.0]).collect();
    notice["area"] = serde_json::json!({"type": "Polygon", "coordinates": [ring]});
    let refused = (0..200).map(|_| expert.post("notices", &notice)).find(|it| it.status != 201).unwrap();
    assert!(refused.header("retry-after").is_some());
    assert_mentions(&refused.problem(503), &["full"]);
    agent.post("reports", &report("fire", 7.0, 20)).problem(503);
    wait_for("unreadiness", || (service.anonymous().get("/readyz").status == 503).then_some(()));

    service.anonymous().get("/healthz").expect(200);
    assert_eq!(browser.list("incidents").len(), 1);
    assert_mentions(&browser.get("/plain").expect(200).text, &["Nothing can be stored"]);
}
