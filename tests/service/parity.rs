//! A recording that is fed to the service gives what a replay of it gives.

use std::fs::{self, File};
use std::io;
use std::thread;

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::harness::{Folder, Service, wait_for};

const CITY: &str = "simulate --out . --size-km 5 --towers 25 --bus-lines 2 --vehicles 6 --posts-per-day 800 \
                    --position-step 60s --quiet-days 8 --incident-days 2 --incidents-per-day 4";
const ROWS_AT_ONCE: usize = 5000;

#[test]
fn the_service_announces_the_same_incidents_and_sends_the_same_cap_messages_as_a_replay() {
    let folder = Folder::new();
    folder.run(CITY);
    folder.run("replay deployment.toml --out out");
    let read = |name: &str| fs::read_to_string(folder.path(name)).unwrap();
    let json = |name: &str| serde_json::from_str::<Value>(&read(name)).unwrap();
    let (replayed, end) = (json("out/incidents.geojson"), json("out/summary.json")["period"]["to"].clone());
    let (replayed, end) = (replayed["features"].as_array().unwrap(), end.as_str().unwrap());
    assert!(replayed.len() >= 4, "{replayed:?}");

    // The files are no longer history: they come in over HTTP.
    let deployment = read("deployment.toml");
    let values = |key: &str| {
        deployment
            .lines()
            .filter(|line| line.starts_with(key))
            .map(|line| line.split('"').nth(1).unwrap())
            .collect::<Vec<_>>()
    };
    let sources: Vec<_> = values("name").into_iter().skip(1).zip(values("files")).collect();
    let live: String =
        deployment.lines().filter(|line| !line.starts_with("files")).flat_map(|line| [line, "\n"]).collect();
    let service = Service::start_in(folder, &format!("{live}[service]\nclock = 'data'\ndeadline = '10m'"));

    let admin = service.admin();
    thread::scope(|scope| {
        for (source, file) in sources {
            let text =
                io::read_to_string(GzDecoder::new(File::open(service.folder.path(file)).unwrap())).unwrap();
            let admin = &admin;
            scope.spawn(move || {
                let lines: Vec<&str> = text.lines().collect();
                let (header, rows) = lines.split_at(usize::from(file.contains(".csv")));
                let mut parts = rows.chunks(ROWS_AT_ONCE).peekable();
                while let Some(part) = parts.next() {
                    let promise =
                        if parts.peek().is_none() { format!("?complete_until={end}") } else { String::new() };
                    let (path, body) = (
                        format!("sources/{source}/observations{promise}"),
                        [header, part].concat().join("\n") + "\n",
                    );
                    wait_for("room for more", || {
                        Some(admin.send("POST", &path, &body)).filter(|it| it.status != 429)
                    })
                    .expect(202);
                }
            });
        }
    });
    let tables_time = || admin.json("overview")["tables_time"].clone();
    loop {
        let before = tables_time();
        if before == end
            || wait_for("the tables to move on", || Some(tables_time()).filter(|now| *now != before)) == end
        {
            break;
        }
    }

    let served = admin.json("incidents?limit=1000");
    let served: Vec<_> = served["features"].as_array().unwrap().iter().rev().collect();
    assert_eq!(served.len(), replayed.len());
    for (served, replayed) in served.into_iter().zip(replayed) {
        if replayed["properties"]["status"] == "active" {
            // A replay brings these up to date at its end; the service has only their last revision.
            for key in ["id", "label", "start", "detected_at", "confidence_at_detection"] {
                assert_eq!(served["properties"][key], replayed["properties"][key]);
            }
        } else {
            assert_eq!(served, replayed);
        }
    }
    let messages: Vec<_> =
        fs::read_dir(service.folder.path("out/alarms")).unwrap().map(Result::unwrap).collect();
    assert!(messages.len() > replayed.len());
    for message in messages {
        let sent = admin.get(&format!("alarms/{}", message.file_name().display())).expect(200);
        assert_eq!(sent.text, fs::read_to_string(message.path()).unwrap());
    }
}
