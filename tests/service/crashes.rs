//! `kill -9` at seeded moments under load. `ROUNDTABLE_KILLS` and `ROUNDTABLE_SEED` set how often and when.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use roundtable_ontology::Span;
use roundtable_runtime::wall_clock;
use serde_json::{Value, json};

use crate::client::{Client, Event, Response};
use crate::harness::{Folder, Service, wait_for};

const DEPLOYMENT: &str = r#"
    sensors = ["sensors.csv"]
    default_rules = false
    service = { lateness = "0s" }
    source = [{ name = "load", kind = "cellular" }]
    undecided = [{ label = "incident", after = "0s" }]
"#;
const SENSORS: usize = 200;
const PAUSE: Duration = Duration::from_millis(15);

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// SplitMix64.
fn draw(seed: u64, number: u64) -> u64 {
    let mix = |bits: u64, shift: u32, factor: u64| (bits ^ (bits >> shift)).wrapping_mul(factor);
    let bits = seed.wrapping_add(number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    mix(mix(mix(bits, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb), 31, 1)
}

/// Sends until there is an answer, as an agent does. What has been acknowledged is never sent again.
fn insist(client: &Client, path: &str, body: &str) -> Response {
    let client = client.with("Content-Type", "application/json");
    wait_for(path, || client.try_send("POST", path, body).ok().filter(|response| response.status != 503))
}

/// Each event has a place of its own, by which its incident and its alarm are known.
fn report(event: usize, strength: f64) -> String {
    let (now, place) = (wall_clock(), [(event % 100) as f64, (event / 100) as f64]);
    let report = json!({
        "id": event.to_string(), "generated_at": now, "interval": {"start": now - Span::minutes(5), "end": now},
        "area": {"type": "Point", "coordinates": place, "radius_m": 400},
        "log_likelihoods": {"incident": strength}, "witnesses": 3,
    });
    report.to_string()
}

fn event_at(feature: &Value) -> usize {
    let corner =
        |axis: usize| feature["geometry"]["coordinates"][0][0][axis].as_f64().unwrap().round() as usize;
    corner(0) + 100 * corner(1)
}

/// The stream as a client sees it that reconnects with the last id that it had.
fn follow(viewer: &Client, is_over: impl Fn(&[Event]) -> bool) -> Vec<Event> {
    let mut seen: Vec<Event> = Vec::new();
    while !is_over(&seen) {
        let last = seen.last().map_or(0, |event| event.id).to_string();
        let Some(events) = viewer.with("Last-Event-ID", &last).try_stream("stream") else {
            thread::sleep(PAUSE);
            continue;
        };
        for event in events {
            seen.push(event);
            if is_over(&seen) {
                break;
            }
        }
    }
    seen
}

#[test]
fn nothing_acknowledged_is_lost_no_alarm_is_doubled_and_ids_stay() {
    let (kills, seed) = (setting("ROUNDTABLE_KILLS", 5), setting("ROUNDTABLE_SEED", 1));
    let folder = Folder::new();
    let sensors = (0..SENSORS).map(|sensor| format!("s{sensor},-40,{}\n", sensor as f64 / 100.0));
    folder.write("sensors.csv", format!("sensor,lat,lon\n{}", sensors.collect::<String>()));
    let mut service = Service::start_in(folder, DEPLOYMENT);
    let (police, provider, expert, viewer) =
        (service.agent("police"), service.agent("load"), service.expert(), service.viewer());
    let is_loaded = AtomicBool::new(true);
    let under_load = || is_loaded.load(Ordering::Relaxed);

    // Every second event is too weak to be announced unless the expert confirms it.
    let post_events = || {
        let post = |event: usize| {
            insist(&police, "reports", &report(event, if event.is_multiple_of(2) { 12.0 } else { 8.5 }))
                .expect(202);
            thread::sleep(PAUSE * 6);
        };
        (0..).take_while(|_| under_load()).map(post).count()
    };
    let push_readings = || {
        let start = wall_clock() - Span::days(300);
        let push = |step: i64| {
            let rows =
                (0..SENSORS).map(|sensor| format!("{},s{sensor},100\n", start + Span::minutes(15 * step)));
            insist(
                &provider,
                "sources/load/observations",
                &format!("time,sensor,value\n{}", rows.collect::<String>()),
            )
            .expect(202);
            thread::sleep(PAUSE);
        };
        (0..).take_while(|_| under_load()).map(push).count() * SENSORS
    };
    let answer_escalations = |answered: &mut Vec<String>| {
        let Ok(open) = expert.try_send("GET", "escalations?status=open&limit=1000", "") else { return };
        for escalation in open.json()["items"].as_array().unwrap() {
            let id = escalation["id"].as_str().unwrap();
            assert!(!answered.iter().any(|done| done == id), "the answer to {id} was lost");
            let response = insist(&expert, &format!("escalations/{id}/answer"), r#"{"decision": "confirm"}"#);
            // A conflict means that it was stored just before a kill cut the response off.
            assert!(response.status < 300 || response.status == 409, "{response:?}");
            answered.push(id.to_owned());
        }
    };

    let mut answered = Vec::new();
    let (events, readings, streamed) = thread::scope(|scope| {
        let (events, readings) = (scope.spawn(post_events), scope.spawn(push_readings));
        let streamed = scope.spawn(|| follow(&viewer, |_| !under_load()));
        scope.spawn(|| {
            while under_load() {
                answer_escalations(&mut answered);
                thread::sleep(PAUSE);
            }
        });
        for kill in 1..=kills {
            thread::sleep(Duration::from_millis(draw(seed, kill) % 1500));
            is_loaded.store(kill < kills, Ordering::Relaxed);
            service.kill();
            service.restart();
        }
        (events.join().unwrap(), readings.join().unwrap(), streamed.join().unwrap())
    });

    let all = |path: &str| viewer.json(&format!("{path}?limit=1000"))["features"].as_array().unwrap().clone();
    wait_for("an alarm for every event", || {
        answer_escalations(&mut answered);
        (all("alarms").len() >= events).then_some(())
    });
    for path in ["incidents", "alarms"] {
        let mut found: Vec<usize> = all(path).iter().map(event_at).collect();
        found.sort_unstable();
        assert_eq!(found, (0..events).collect::<Vec<_>>(), "{path}");
    }
    let confirmations = expert.list("audit?by=expert&limit=1000");
    assert_eq!((answered.len(), confirmations.len()), (events / 2, events / 2));
    let counted = || {
        viewer.json("overview")["sources"][0]["records"].as_u64().filter(|&count| count >= readings as u64)
    };
    wait_for("every reading to be counted", counted);

    assert_eq!(follow(&viewer, |seen| seen.len() >= streamed.len()), streamed, "history was rewritten");
    let mut raised = BTreeMap::new();
    for event in streamed.iter().filter(|event| event.kind == "alarm" && event.data["change"] == "raised") {
        assert_eq!(raised.insert(event_at(&event.data), event.id), None, "raised twice: {event:?}");
    }
    assert!(!service.log().contains("going on from what was announced"), "every recovery was exact");
    println!(
        "{kills} kills, {events} events, {} answers, {readings} readings, {} stream events",
        answered.len(),
        streamed.len()
    );
}
