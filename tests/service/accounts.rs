//! Tokens, users, sessions, and the guards around them.

use std::fs;

use serde_json::json;

use crate::harness::{Folder, Service, wait_for};
use crate::scene::{DATA_CLOCK, PASSWORD, assert_mentions, cookie, mute};

#[test]
fn a_token_works_from_before_the_start_until_it_is_revoked() {
    let folder = Folder::new();
    let token = folder.run("token create --data data --role viewer --name wall");
    assert_mentions(&folder.refuse("token create --data data --role root --name x"), &["expert"]);
    assert_mentions(&folder.refuse("token create --data data --role admin --name (service)"), &["a name"]);
    assert_mentions(&folder.refuse("token list --data dta"), &["no data folder"]);
    let service = Service::start_in(folder, "");
    let wall = service.anonymous().bearing(&token);
    assert_eq!(wall.json("session"), json!({"name": "wall", "role": "viewer", "expires_at": null}));

    let mut events = wall.stream("stream");
    service.folder.run("token revoke --data data --name wall");
    assert_eq!(wall.get("incidents").expect(401).header("www-authenticate"), Some("Bearer"));
    assert_eq!(events.next(), None);
    assert!(!service.folder.run("token list --data data").contains(&token));

    let issued = service.admin().post("tokens", &json!({"name": "gis", "role": "viewer"})).expect(201).json();
    let gis = service.anonymous().bearing(issued["token"].as_str().unwrap());
    gis.get("incidents").expect(200);
    service.admin().send("DELETE", &format!("tokens/{}", issued["id"]), "").expect(204);
    gis.get("incidents").problem(401);
    let trail = service.admin().list("audit?subject=gis");
    assert_eq!(
        trail.iter().map(|entry| &entry["what"]).collect::<Vec<_>>(),
        ["revoke_token", "create_token"]
    );
}

#[test]
fn a_session_outlasts_a_restart_but_not_its_password() {
    let mut service = Service::start("");
    service.folder.write("short", "secret\n");
    service.folder.write("long", format!("{PASSWORD}\r\n"));
    let add =
        |file: &str| format!("user add --data data --name officer --role expert --password-file {file}");
    assert_mentions(&service.folder.refuse(&add("short")), &["12"]);
    service.folder.run(&add("long"));
    assert_mentions(&service.folder.refuse(&add("long")), &["already"]);

    let try_login =
        |name, password| service.anonymous().post("login", &json!({"name": name, "password": password}));
    assert_eq!(try_login("officer", "wrong").problem(401), try_login("nobody", PASSWORD).problem(401));
    let set = try_login("officer", PASSWORD).expect(200).header("set-cookie").unwrap().to_owned();
    assert_mentions(&set, &["HttpOnly", "SameSite=Strict", "Max-Age=86400"]);
    let browser = service.anonymous().with("Cookie", cookie(&set));
    service.kill();
    service.restart();
    assert_eq!(browser.json("session")["name"], "officer");

    service
        .admin()
        .send("PUT", "users/officer/password", json!({"password": PASSWORD}).to_string())
        .expect(204);
    browser.get("session").problem(401);
    let browser = service.log_in("officer");
    service.folder.run("user password --data data --name officer --password-file long");
    browser.get("session").problem(401);
    let browser = service.log_in("officer");
    service.folder.run("user remove --data data --name officer");
    browser.get("session").problem(401);
    let trail = service.admin().list("audit?subject=officer");
    let expected = [
        "remove_user",
        "login",
        "set_password",
        "login",
        "set_password",
        "login",
        "login_failed",
        "add_user",
    ];
    assert_eq!(trail.iter().map(|entry| &entry["what"]).collect::<Vec<_>>(), expected);
}

#[test]
fn a_session_expires() {
    let service = Service::start("[http]\nsession = \"1s\"");
    service.add_user("officer", "viewer");
    let browser = service.log_in("officer");
    wait_for("the session to end", || (browser.get("session").status == 401).then_some(()));
}

#[test]
fn a_login_link_works_once() {
    let service = Service::start("");
    service.add_user("officer", "expert");
    let link = service.folder.run("user link --data data --name officer");
    assert_eq!(service.anonymous().send("HEAD", &link, "").header("set-cookie"), None);
    let response = service.anonymous().get(&link).expect(303);
    let browser = service.anonymous().with("Cookie", cookie(response.header("set-cookie").unwrap()));
    assert_eq!(browser.json("session")["role"], "expert");
    assert_mentions(&service.anonymous().get(&link).expect(401).text, &["has been used"]);
    browser.get(&link).expect(303);
}

#[test]
fn a_cookie_changes_nothing_for_another_sites_page() {
    let service = Service::start(&format!("{DATA_CLOCK}[http]\npublic_url = \"https://alarms.example\""));
    service.add_user("officer", "expert");
    let (browser, own) = (service.log_in("officer"), format!("http://{}", service.address));
    browser.post("notices", &mute("")).problem(403);
    for (header, value, status) in [
        ("Origin", "https://other.example", 403),
        ("Origin", "https://alarms.example.other.example", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
        ("Sec-Fetch-Site", "cross-site", 403),
        ("Sec-Fetch-Site", "same-site", 403),
        ("Sec-Fetch-Site", "same-origin", 201),
        ("Origin", &own, 201),
        ("Origin", "https://alarms.example", 201),
    ] {
        assert_eq!(
            browser.with(header, value).post("notices", &mute(value)).status,
            status,
            "{header}: {value}"
        );
    }
    assert_eq!(browser.list("notices").len(), 3);
    let login = json!({"name": "officer", "password": PASSWORD});
    service.anonymous().with("Origin", "https://other.example").post("login", &login).problem(403);
    assert_mentions(service.anonymous().post("login", &login).header("set-cookie").unwrap(), &["Secure"]);
}

#[test]
fn failed_logins_are_limited_by_address_and_by_name() {
    let service = Service::start("[http]\nlogins_per_minute = 1\ntrusted_proxies = [\"127.0.0.1\"]");
    service.add_user("officer", "viewer");
    service.add_user("deputy", "viewer");
    let try_login = |from: &str, name: &str, password: &str| {
        service
            .anonymous()
            .with("X-Forwarded-For", from)
            .post("login", &json!({"name": name, "password": password}))
    };
    // Those that succeed do not count.
    try_login("192.0.2.1", "officer", PASSWORD).expect(200);
    try_login("192.0.2.1", "officer", "wrong").expect(401);
    // What the caller itself has put before the proxy's entry is not believed.
    let refused = try_login("198.51.100.1, 192.0.2.1", "deputy", PASSWORD);
    assert!((1..=60).contains(&refused.header("retry-after").unwrap().parse().unwrap()));
    assert_mentions(&refused.problem(429), &["address"]);
    try_login("192.0.2.2", "officer", PASSWORD).expect(200);

    let mut guesses = (10..40).map(|host| try_login(&format!("192.0.2.{host}"), "officer", "wrong"));
    assert_mentions(&guesses.find(|response| response.status != 401).unwrap().problem(429), &["name"]);
    try_login("192.0.2.3", "deputy", PASSWORD).expect(200);
}

#[test]
fn no_secret_is_logged_or_stored() {
    let mut service = Service::start_with(Folder::new(), "--log-format json");
    service.add_user("officer", "admin");
    let link = service.folder.run("user link --data data --name officer");
    let set = service.anonymous().get(&link).header("set-cookie").unwrap().to_owned();
    let (token, session) = (service.token("admin", "admin"), cookie(&set).split_once('=').unwrap().1);
    service.anonymous().with("Cookie", cookie(&set)).get("users").expect(200);
    service.anonymous().post("login", &json!({"name": PASSWORD, "password": "officer"})).expect(401);
    service.anonymous().post("login", &json!(PASSWORD)).expect(422);
    service.anonymous().bearing(&format!("{token}x")).get(&format!("incidents?token={token}")).expect(401);
    service.anonymous().get(&format!("{link}/{token}")).expect(404);
    let mut written = vec![service.anonymous().get("/metrics").expect(200).text.into_bytes()];
    service.stop();

    let lines: Vec<serde_json::Value> =
        service.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["path"] == "/login/{code}" && line["status"] == 303));
    written.push(service.log().into_bytes());
    written.extend(
        fs::read_dir(service.folder.path("data"))
            .unwrap()
            .filter_map(|file| fs::read(file.unwrap().path()).ok()),
    );
    let written = String::from_utf8_lossy(&written.concat()).into_owned();
    assert!(written.contains("$argon2id$"));
    for secret in [&token, session, link.strip_prefix("/login/").unwrap(), PASSWORD] {
        assert!(!written.contains(secret), "{secret}");
    }
}
