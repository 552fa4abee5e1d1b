//! Workers on one NATS server. `scripts/cluster-drill` does the rest, on three.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Folder, Service, wait_for};
use crate::nats::Nats;
use crate::provider::Provider;
use crate::scene::{assert_mentions, at, id};

const DATA: &str = "[service]\nclock = 'data'\n";
const TWO_REGIONS: &str =
    "[[source]]\nname = 'talk'\nkind = 'posts'\n[cluster.regions]\nw = [50, 6]\ne = [50, 8]";

fn roles(worker: &Service) -> Value {
    let cluster = worker.viewer().json("overview")["cluster"].take();
    let own =
        cluster["workers"].as_array().unwrap().iter().find(|it| it["address"] == worker.address.to_string());
    own.unwrap()["roles"].clone()
}

pub(crate) fn refusal(folder: &Folder, arguments: &str) -> String {
    folder.refuse(&format!("serve {arguments} --data data --listen 127.0.0.1:0"))
}

#[test]
fn a_standby_serves_everything_and_goes_on_when_the_core_is_killed() {
    let nats = Nats::start("");
    let (mut first, second) = (nats.worker(DATA), nats.worker(DATA));
    wait_for("the roster", || (roles(&first) == json!(["core"])).then_some(()));
    assert_eq!(roles(&second), json!([]));

    let mut events = second.anonymous().bearing(&first.token("viewer", "wall")).stream("stream");
    let alarm = second.alarm("fire", 7.0, 10);
    events.until("alarm", |it| it["id"] == alarm["id"]);
    first.add_user("anna", "expert");
    let cookie_works = second.log_in("anna").json("session");
    assert_eq!(cookie_works["name"], "anna");

    let text = format!("{}\n# edited", second.admin().json("rules")["files"][0]["text"].as_str().unwrap());
    second.admin().send("PUT", "rules/default.rules", text).expect(204);
    wait_for("the core to run the edit", || first.log().contains("deployment reloaded").then_some(()));
    for worker in [&first, &second] {
        worker.folder.write("deployment.toml", format!("name = 'Renamed'\n{DATA}"));
    }
    second.admin().send("POST", "reload", "").expect(204);
    wait_for("the reload to spread", || {
        (first.viewer().json("deployment")["name"] == "Renamed").then_some(())
    });

    let trail = |worker: &Service| worker.anonymous().bearing(&first.token("admin", "admin")).list("audit");
    wait_for("both trails to be the same", || (trail(&first) == trail(&second)).then_some(()));
    first.kill();
    let flood = second.incident("flood", 8.0, 20);
    wait_for("the roster", || (roles(&second) == json!(["core"])).then_some(()));
    let alarms = second.viewer().list("alarms?label=fire");
    assert_eq!(alarms.iter().map(id).collect::<Vec<_>>(), [id(&alarm)]);

    first.restart();
    assert_eq!(first.viewer().list("incidents?label=flood")[0]["id"], flood["id"]);
    assert_mentions(&second.viewer().get("/metrics").text, &["roundtable_cluster_workers_needed 2"]);
}

#[test]
fn a_worker_says_that_it_is_one_of_a_cluster_from_its_first_answer_on() {
    let (nats, folder) = (Nats::start(""), Folder::new());
    let token = nats.worker(DATA).token("viewer", "wall");
    folder.write("deployment.toml", DATA);
    let worker = Service::start_with(folder, &nats.arguments());
    assert!(worker.anonymous().bearing(&token).json("overview")["cluster"]["workers"].is_array());
}

#[test]
fn a_remote_agent_reaches_the_core_through_a_standby_and_a_drained_worker_keeps_no_records() {
    let deployment = format!("{DATA}{TWO_REGIONS}");
    let nats = Nats::start("");
    let (mut first, second) = (nats.worker(&deployment), nats.worker(&deployment));
    let posts = |name: &str| -> String {
        let post = |n: u32| {
            let (id, lon) = (format!("{name}{n}"), 6.997 + 0.001 * f64::from(n % 7));
            let text = "The street is flooded, water everywhere";
            json!({"id": id, "time": format!("2025-03-01T12:{:02}:00Z", n), "author": id, "text": text, "lat": 50.0, "lon": lon})
        };
        (0..14).map(|n| format!("{}\n", post(n))).collect()
    };
    let provider =
        Provider::start(Folder::new(), &second, &format!("{DATA}[[source]]\nname = 'far'\nkind = 'posts'"));
    provider.push("far", &posts("a"), Some("2025-03-01T12:30:00Z"));
    wait_for("the agent", || {
        second.viewer().json("overview")["sources"][0]["records"].as_u64().filter(|&it| it == 14)
    });
    let push = || {
        second.admin().send(
            "POST",
            "sources/talk/observations?complete_until=2025-03-01T12:30:00Z",
            posts("b"),
        )
    };
    assert_eq!(push().expect(202).json()["repeats"], 0);

    wait_for("the rounds", || (second.viewer().json("overview")["tables_time"] == at(30)).then_some(()));
    let incidents =
        wait_for("the flood", || Some(second.viewer().list("incidents")).filter(|all| !all.is_empty()));
    assert_eq!(incidents.len(), 1, "it lies on the border");
    assert_eq!(incidents[0]["sources"], json!(["far", "talk"]));
    first.stop();
    let left: Vec<_> =
        fs::read_dir(first.folder.path("data/partitions")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(left.iter().all(|file| file.extension().unwrap() == "lock"), "{left:?}");
    assert_eq!(push().expect(202).json()["repeats"], 14);
}

#[test]
fn a_misdated_record_that_is_alone_in_its_region_moves_no_clock() {
    let nats = Nats::start("");
    let worker = nats.worker(&format!("{DATA}{TWO_REGIONS}"));
    let push = |posts: &[(&str, f64)]| {
        let post = |&(time, lon): &(&str, f64)| {
            format!(
                "{}\n",
                json!({"id": time, "time": time, "author": time, "text": "Hi", "lat": 50.0, "lon": lon})
            )
        };
        let body: String = posts.iter().map(post).collect();
        worker.admin().send("POST", "sources/talk/observations", body).expect(202);
    };
    push(&[("2025-03-01T12:00:00Z", 6.0)]);
    push(&[("2025-03-01T12:01:00Z", 6.0), ("2025-03-01T12:02:00Z", 6.0), ("2025-08-01T12:00:00Z", 8.0)]);
    push(&[("2025-03-01T12:10:00Z", 6.0)]);

    let overview = || worker.viewer().json("overview");
    wait_for("the rounds", || (overview()["tables_time"] == at(10)).then_some(()));
    wait_for("all to be counted", || (overview()["sources"][0]["records"] == 5).then_some(()));
    assert_eq!(overview()["sources"][0]["set_aside"], 1);
}

#[test]
fn a_feed_reaches_every_region_and_goes_on_where_it_was_on_another_worker() {
    let inbox = Folder::new();
    let feed =
        format!("[[source.feed]]\ntype = 'folder'\npath = {:?}\nevery = '1s'\nsettle = '1s'", inbox.path(""));
    let (nats, deployment) = (Nats::start(""), format!("{DATA}{TWO_REGIONS}\n{feed}"));
    let deliver = |minute: u32| {
        let post = |lon: u32| {
            let name = format!("{minute}-{lon}");
            json!({"id": name, "time": at(minute), "author": name, "text": "Hi", "lat": 50, "lon": lon})
        };
        inbox.write(&format!("{minute}.jsonl"), format!("{}\n{}\n", post(6), post(8)));
    };
    let source = |worker: &Service| worker.viewer().json("overview")["sources"][0].take();
    let mut first = nats.worker(&deployment);
    deliver(1);
    wait_for("the first file", || (source(&first)["records"] == 2).then_some(()));
    let second = nats.worker(&deployment);
    first.stop();
    deliver(2);
    let source = wait_for("the second file", || {
        Some(source(&second)).filter(|it| it["records"] == 4 && it["feeds"][0]["records"].as_u64() > Some(0))
    });
    assert_eq!([&source["repeats"], &source["feeds"][0]["repeats"]], [0, 0]);
}

#[test]
fn a_server_that_would_lose_data_is_refused_by_name_and_version() {
    let (folder, old) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("--nats nats://{}", old.local_addr().unwrap());
    thread::spawn(move || {
        let mut socket = old.accept().unwrap().0;
        let info =
            json!({"server_name": "elder", "version": "2.10.29", "jetstream": true, "max_payload": 1 << 20});
        socket.write_all(format!("INFO {info}\r\n").as_bytes()).unwrap();
        for _ in BufReader::new(socket.try_clone().unwrap())
            .lines()
            .map_while(Result::ok)
            .filter(|it| it == "PING")
        {
            let _ = socket.write_all(b"PONG\r\n");
        }
    });
    assert_mentions(&refusal(&folder, &url), &["`elder`", "2.10.29", "2.12 or later"]);

    folder.write("deployment.toml", "");
    let plain = Nats::start_with("server_name: plain");
    assert_mentions(&refusal(&folder, &plain.arguments()), &["`plain`", "without JetStream"]);
    assert_mentions(&refusal(&folder, "--nats ftp://x"), &["nats://HOST:4222"]);
}

#[test]
fn a_data_folder_is_never_taken_for_what_it_is_not() {
    let (nats, mut alone) = (Nats::start(""), Service::start(DATA));
    let incident = alone.incident("fire", 7.0, 10);
    alone.stop();
    assert_mentions(&refusal(&alone.folder, &nats.arguments()), &["a service on one machine"]);
    alone.restart();
    assert_eq!(alone.viewer().list("incidents")[0]["id"], incident["id"]);

    let mut worker = nats.worker(DATA);
    let incident = worker.incident("flood", 7.0, 10);
    worker.stop();
    assert_mentions(&refusal(&worker.folder, ""), &["--nats", "backup"]);
    assert_mentions(&refusal(&worker.folder, &Nats::start("").arguments()), &["another cluster"]);
    worker.folder.write("deployment.toml", "[cluster.regions]\na = [1, 1]\nb = [2, 2]");
    assert_mentions(&refusal(&worker.folder, &nats.arguments()), &["has the regions {}"]);

    let copy = Folder::new();
    worker.folder.run(&format!("backup --data data --out {}", copy.path("data").display()));
    assert_eq!(Service::start_in(copy, DATA).viewer().list("incidents")[0]["id"], incident["id"]);
}
