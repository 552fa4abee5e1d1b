//! `roundtable demo`, as its visitor meets it.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::client::Client;
use crate::harness::{Folder, Process, wait_for};
use crate::scene::{assert_mentions, cookie, id};

/// Starts a demo whose temporary files go to `tmp` in the folder.
fn start(folder: &Folder, arguments: &str, input: impl Into<Stdio>) -> Process {
    fs::create_dir(folder.path("tmp")).unwrap();
    let mut command = folder.command(&format!("demo --listen 127.0.0.1:0 {arguments}"));
    command.env("TMPDIR", folder.path("tmp")).stdin(input);
    folder.spawn("demo", command)
}

fn temporary_files(folder: &Folder) -> usize {
    fs::read_dir(folder.path("tmp")).unwrap().count()
}

/// A browser that has opened the link which was printed after so many others.
fn visit(folder: &Folder, earlier: usize) -> Client {
    let link = wait_for("a link that logs in", || {
        let printed = fs::read_to_string(folder.path("demo.out")).unwrap();
        let mut links =
            printed.split_inclusive('\n').filter(|it| it.contains("/login/") && it.ends_with('\n'));
        links.nth(earlier).map(|link| link.trim().to_owned())
    });
    let (address, path) = link.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let browser = Client::new(address.parse().unwrap());
    let response = browser.get(&format!("/{path}")).expect(303);
    browser
        .with("Cookie", cookie(response.header("set-cookie").unwrap()))
        .with("Sec-Fetch-Site", "same-origin")
}

fn column(browser: &Client, list: &str, key: &str) -> Vec<Value> {
    browser.list(list).iter().map(|item| item[key].clone()).collect()
}

#[track_caller]
fn assert_has(found: &[Value], wanted: &[&str]) {
    assert!(wanted.iter().all(|it| found.contains(&json!(it))), "{wanted:?} are not all in {found:?}");
}

/// One test, since each start costs a warm-up.
#[test]
fn a_visitor_finds_an_evening_under_way_and_nothing_is_left_behind() {
    let (folder, (input, mut keyboard)) = (Folder::new(), std::io::pipe().unwrap());
    let mut demo = start(&folder, "--speed 60", input);
    let browser = visit(&folder, 0);
    let time = || browser.json("overview")["time"].as_str().unwrap().to_owned();
    let arrival = time();
    assert_eq!(browser.json("session")["role"], "admin");

    // By the service's clock the evening opens at 17:30 UTC, however long this test has taken to look.
    let opening = "as_of=2024-11-18T17:30:00Z";
    let at_opening = |list: &str, key: &str| column(&browser, &format!("{list}&{opening}"), key);
    assert_has(&at_opening("incidents?status=active", "label"), &["football", "traffic_accident", "flood"]);
    assert_has(&at_opening("incidents?status=ended", "label"), &["congestion", "parade"]);
    let titles = at_opening("situations?status=active", "title");
    assert_has(&titles, &["Flood is cutting roads", "Spreading: flood", "Accident with a tailback"]);
    // The parade is over, and the match's box has moved across a border.
    let mut contexts = at_opening("contexts?status=active", "name");
    contexts.retain(|name| name != "Calm");
    contexts.sort_by_key(Value::to_string);
    assert_eq!(contexts, ["Crowded", "Emergency", "HighWater", "Watch"]);
    assert_eq!(at_opening("alarms?status=open", "headline").len(), 3, "the day has left alarms behind");

    let deployment = browser.json("deployment");
    assert_eq!(
        (&deployment["simulated"], &browser.json("incidents")["exercise"]),
        (&json!(true), &json!(true))
    );
    assert_mentions(&deployment.to_string(), &["Avalon", "Hospital", "School", "Stadium", "gauge-1"]);
    let alarm = browser.list("alarms?status=open").remove(0);
    let message = browser.get(&format!("alarms/{}.xml", id(&alarm))).expect(200).text;
    assert_mentions(&message, &["<status>Exercise</status>"]);
    assert_mentions(&demo.log(), &["Nothing in it is real"]);

    // Enter gives a second browser its own link, and the end of the input ends nothing.
    keyboard.write_all(b"\n").unwrap();
    drop(keyboard);
    assert_eq!(visit(&folder, 1).json("session")["role"], "admin");

    let is_news = |incident: &Value| incident["detected_at"].as_str() > Some("2024-11-18T17:30:00Z");
    let news = wait_for("a new incident", || browser.list("incidents?label=fire").into_iter().find(is_news));
    assert!(news["detected_at"].as_str() <= Some("2024-11-18T17:50:00Z"), "not in the first minute: {news}");
    wait_for("time to move", || (time() > arrival).then_some(()));

    // Ten real minutes are ten of the city's hours at this speed.
    let escalation = browser.list(&format!("escalations?status=open&{opening}")).remove(0);
    assert!(escalation["deadline"].as_str() > Some("2024-11-19T03:30:00Z"), "{escalation}");
    let answer = format!("escalations/{}/answer", id(&escalation));
    browser.post(&answer, &json!({"decision": "confirm"})).expect(200);
    assert_eq!(
        browser.json(&format!("incidents/{}", id(&escalation["incident"])))["properties"]["confidence"],
        1.0
    );

    assert_eq!(temporary_files(&folder), 1);
    demo.stop();
    assert_eq!(temporary_files(&folder), 0);
    assert!(!demo.log().contains("WARN") && !demo.log().contains("ERROR"), "{}", demo.log());
}

#[test]
fn ctrl_c_during_the_warm_up_leaves_no_folder() {
    let folder = Folder::new();
    let mut demo = start(&folder, "", Stdio::null());
    wait_for("its folder", || (temporary_files(&folder) > 0).then_some(()));
    demo.signal("INT");
    assert_eq!((demo.wait().code(), temporary_files(&folder)), (Some(0), 0));
}

#[test]
fn a_port_that_is_taken_gets_a_remedy() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let refusal = Folder::new().refuse(&format!("demo --listen {address}"));
    assert_mentions(&refusal, &[&address, "--listen 127.0.0.1:0"]);
}
