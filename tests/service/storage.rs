//! The data folder: backups, a full disk, and every format that has been released.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use roundtable_ontology::{Span, Timestamp};
use serde_json::{Value, json};

use crate::harness::{Folder, Service, wait_for};

const DEPLOYMENT: &str = r#"
    sensors = ["sensors.csv"]
    service = { clock = "data" }
    undecided = [{ label = "disaster", after = "0s", deadline = "1d" }]
    source = [{ name = "river", kind = "levels" }]
"#;
const DATABASES: [&str; 2] = ["roundtable.db", "sources/river.db"];
/// The river has a reading for each of so many hours before the events.
const HOURS: i64 = 120;

fn at(minute: i64) -> Timestamp {
    "2025-03-07T10:00:00Z".parse::<Timestamp>().unwrap() + Span::minutes(minute)
}

fn place(lon: f64) -> Value {
    json!({"type": "Point", "coordinates": [lon, 50.0], "radius_m": 400})
}

fn town() -> Folder {
    let folder = Folder::new();
    folder.write("sensors.csv", "sensor,lat,lon\nbridge,51,7\n");
    folder
}

fn let_time_come_to(service: &Service, minute: i64) {
    let (path, row) = (format!("sources/river/observations?complete_until={}", at(minute)), at(minute - 1));
    service.admin().send("POST", &path, format!("time,sensor,value\n{row},bridge,100\n")).expect(202);
    wait_for("the tables", || {
        (service.viewer().json("overview")["tables_time"] == json!(at(minute))).then_some(())
    });
}

fn post(service: &Service, agent: &str, label: &str, lon: f64, minute: i64) {
    let report = json!({
        "id": format!("{lon}/{minute}"), "generated_at": at(minute), "area": place(lon),
        "interval": {"start": at(minute - 10), "end": at(minute)}, "log_likelihoods": {label: 11},
    });
    service.agent(agent).post("reports", &report).expect(202);
}

/// A service that holds something of every kind, partly in its snapshots and partly in its journals, and a backup of it.
fn a_busy_morning() -> Service {
    let mut service = Service::start_in(town(), DEPLOYMENT);
    let readings = (-HOURS..0).map(|hour| format!("{},bridge,{}\n", at(60 * hour), 100 + hour % 3));
    service
        .admin()
        .send(
            "POST",
            "sources/river/observations",
            format!("time,sensor,value\n{}", readings.collect::<String>()),
        )
        .expect(202);
    let_time_come_to(&service, 0);
    service.admin().post("citizens", &json!({"pseudonym": "p1", "home": place(9.0)})).expect(201);
    for agent in ["police", "press"] {
        post(&service, agent, "fire", 7.0, 1);
        post(&service, agent, "football", 6.0, 1);
    }
    post(&service, "police", "flood", 8.0, 1);
    let_time_come_to(&service, 2);
    service.stop();
    service.restart();

    let fire = service.viewer().list("alarms?label=fire")[0]["id"].take();
    service.expert().send("POST", &format!("alarms/{}/acknowledge", fire.as_str().unwrap()), "").expect(200);
    let mute = json!({"kind": "mute", "title": "Drill", "area": place(5.0), "start": at(0), "end": at(600)});
    service.expert().post("notices", &mute).expect(201);
    let_time_come_to(&service, 3);
    service.folder.run("backup --data data --out copy");
    service
}

/// Starts on the files of [`a_busy_morning`], finds all of it there, and goes on with it.
fn assert_whole(folder: Folder, token: &str) {
    let service = Service::start_in(folder, DEPLOYMENT);
    let expert = service.anonymous().bearing(token);
    let count = |path: &str| service.admin().list(path).len();
    let paths = [
        "incidents",
        "situations",
        "alarms",
        "escalations?status=open",
        "notices",
        "citizens",
        "audit?by=expert",
    ];
    assert_eq!(paths.map(count), [2, 1, 2, 1, 1, 1, 2]);
    assert!(!service.log().contains("going on from what was announced"), "{}", service.log());
    let fire = expert.list("alarms?label=fire").remove(0);
    assert_eq!(fire["acknowledged_by"], "expert");

    for agent in ["police", "press"] {
        post(&service, agent, "fire", 7.0, 11);
    }
    let escalation = expert.list("escalations")[0]["id"].take();
    expert
        .post(
            &format!("escalations/{}/answer", escalation.as_str().unwrap()),
            &json!({"decision": "confirm"}),
        )
        .expect(200);
    let_time_come_to(&service, 12);
    assert_eq!(["incidents?status=active", "alarms"].map(count), [3, 3]);
    assert_eq!(expert.list("alarms?label=fire")[0]["id"], fire["id"]);
    let river = || {
        expert.json("overview")["sources"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == "river")
            .cloned()
    };
    assert_eq!(wait_for("the river", || river().filter(|it| it["records"] == HOURS + 4))["learning"], false);
}

fn fixture(format: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/service/formats").join(format).join(name)
}

/// With `ROUNDTABLE_KEEP_FORMAT=N`, the backup becomes the fixture of a new format.
#[test]
fn a_backup_of_a_running_service_is_whole() {
    let (service, restored) = (a_busy_morning(), town());
    let token = service.token("expert", "expert");
    assert!(service.folder.refuse("backup --data data --out copy").contains("exists already"));
    assert!(service.folder.refuse("backup --data nowhere --out other").contains("no data folder"));
    if let Ok(format) = std::env::var("ROUNDTABLE_KEEP_FORMAT") {
        fs::create_dir_all(fixture(&format, "sources")).unwrap();
        fs::write(fixture(&format, "expert.token"), &token).unwrap();
        for name in DATABASES {
            let mut packed = GzEncoder::new(
                File::open(service.folder.path("copy").join(name)).unwrap(),
                Compression::best(),
            );
            io::copy(&mut packed, &mut File::create_new(fixture(&format, &format!("{name}.gz"))).unwrap())
                .unwrap();
        }
    }
    fs::rename(service.folder.path("copy"), restored.path("data")).unwrap();
    assert_whole(restored, &token);
}

#[test]
fn every_released_format_opens_whole() {
    let formats: Vec<_> =
        fs::read_dir(fixture("", "")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!formats.is_empty());
    for format in formats.iter().map(|format| format.to_str().unwrap()) {
        let folder = town();
        fs::create_dir_all(folder.path("data/sources")).unwrap();
        for name in DATABASES {
            let mut unpacked = GzDecoder::new(File::open(fixture(format, &format!("{name}.gz"))).unwrap());
            io::copy(&mut unpacked, &mut File::create(folder.path("data").join(name)).unwrap()).unwrap();
        }
        assert_whole(folder, &fs::read_to_string(fixture(format, "expert.token")).unwrap());
    }
}

#[test]
fn a_full_disk_gives_503_and_says_so_and_reading_goes_on() {
    let mut service = Service::start("[service]\nclock = 'data'\nmax_megabytes = 2");
    let (police, viewer) = (service.agent("police"), service.viewer());
    post(&service, "police", "fire", 7.0, 0);
    post(&service, "press", "fire", 7.0, 0);
    let alarms = wait_for("the alarm", || Some(viewer.list("alarms")).filter(|alarms| !alarms.is_empty()));
    let refused = (0..10_000).find_map(|batch| {
        let report = |number: i32| {
            let (id, noise) = (format!("{batch}-{number}"), f64::from(batch * 500 + number).sin());
            json!({"id": id, "table": "none", "generated_at": at(0), "interval": {"start": at(0)}, "area": place(noise), "likelihoods": {"fire": noise.abs()}})
        };
        Some(police.post("reports", &(0..500).map(report).collect())).filter(|response| response.status != 202)
    });
    assert!(refused.unwrap().problem(503).contains("the disk is full"));
    assert!(service.log().lines().any(|line| line.contains("ERROR") && line.contains("the disk is full")));
    wait_for("it to be unready", || (viewer.get("/readyz").status == 503).then_some(()));
    assert_eq!(viewer.list("alarms"), alarms);

    service.kill();
    service.folder.write("deployment.toml", "[service]\nclock = 'data'");
    service.restart();
    assert_eq!(viewer.list("alarms"), alarms);
    assert!(!service.log().contains("going on from what was announced"));
    post(&service, "police", "fire", 7.0, 1);
}
