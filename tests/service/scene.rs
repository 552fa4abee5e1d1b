//! Things for the tests of the API to look at. They use the data clock, so that nothing depends on the real time.

use serde_json::{Value, json};

use crate::client::Client;
use crate::harness::{Service, wait_for};

pub(crate) const DATA_CLOCK: &str = "[service]\nclock = \"data\"\n";
pub(crate) const PASSWORD: &str = "correct horse battery";

/// So many minutes after noon.
pub(crate) fn at(minute: u32) -> String {
    format!("2025-03-01T{}:{:02}:00Z", 12 + minute / 60, minute % 60)
}

pub(crate) fn circle(lon: f64) -> Value {
    json!({"type": "Point", "coordinates": [lon, 50.0], "radius_m": 400})
}

/// A strong report on the five minutes before `minute`.
pub(crate) fn report(label: &str, lon: f64, minute: u32) -> Value {
    json!({
        "id": format!("{lon}/{minute}"),
        "generated_at": at(minute),
        "interval": {"start": at(minute - 5), "end": at(minute)},
        "area": circle(lon),
        "log_likelihoods": {label: 12.0, "not_incident": 0.0},
        "observed": 90.0,
        "expected": 10.0,
    })
}

pub(crate) fn mute(title: &str) -> Value {
    json!({"kind": "mute", "title": title, "area": circle(100.0), "start": at(0), "end": at(600)})
}

impl Service {
    /// Has two agents see something, each twice, and returns the incident that comes of it.
    #[track_caller]
    pub(crate) fn incident(&self, label: &str, lon: f64, minute: u32) -> Value {
        for minute in [minute, minute + 5] {
            for agent in ["north", "south"] {
                self.agent(agent).post("reports", &report(label, lon, minute)).expect(202);
            }
        }
        self.tick(minute + 6);
        let there = format!("incidents?label={label}&bbox={lon},50,{lon},50");
        wait_for("the incident", || self.viewer().list(&there).pop())
    }

    /// The same, and returns its alarm.
    #[track_caller]
    pub(crate) fn alarm(&self, label: &str, lon: f64, minute: u32) -> Value {
        self.incident(label, lon, minute);
        wait_for("the alarm", || self.viewer().list(&format!("alarms?bbox={lon},50,{lon},50")).pop())
    }

    /// Has one agent see something once, which is too little to announce.
    pub(crate) fn doubt(&self, label: &str, lon: f64, minute: u32) {
        self.agent("north").post("reports", &report(label, lon, minute)).expect(202);
        self.tick(minute + 7);
    }

    /// Moves the data clock on, with a report of calm far away.
    pub(crate) fn tick(&self, minute: u32) {
        let mut calm = report("incident", -120.0, minute);
        calm["log_likelihoods"]["incident"] = json!(-3.0);
        self.agent("north").post("reports", &calm).expect(202);
    }

    pub(crate) fn add_user(&self, name: &str, role: &str) {
        self.admin().post("users", &json!({"name": name, "role": role, "password": PASSWORD})).expect(201);
    }

    /// A browser that has logged in, and does not say which page its requests come from.
    pub(crate) fn log_in(&self, name: &str) -> Client {
        let response =
            self.anonymous().post("login", &json!({"name": name, "password": PASSWORD})).expect(200);
        self.anonymous().with("Cookie", cookie(response.header("set-cookie").unwrap()))
    }
}

/// What a browser sends back for a `Set-Cookie`.
pub(crate) fn cookie(set: &str) -> &str {
    set.split(';').next().unwrap()
}

pub(crate) fn id(thing: &Value) -> &str {
    thing["id"].as_str().unwrap()
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
