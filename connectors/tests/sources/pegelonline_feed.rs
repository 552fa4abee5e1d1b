//! The connector `pegelonline`, against a server that follows the API's description.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use roundtable_connectors::clock::wall_clock;
use roundtable_connectors::live::{Feed, FeedState};
use roundtable_connectors::read::{Kind, Reader};
use roundtable_ontology::{Observation, Span, Timestamp};
use serde_json::{Value, json};

use crate::support::{Reply, Rig, Server, feed};

/// Two gauges whose level is the number of the quarter of an hour, of which the first was a day ago.
struct River {
    server: Server,
    /// The last quarter that is published.
    last: Arc<AtomicI64>,
}

impl River {
    /// The first requests for measurements get these `faults`.
    fn start(last: i64, mut faults: Vec<Reply>) -> Self {
        let (first, last) =
            (wall_clock().floor(Span::minutes(15)) - Span::days(1), Arc::new(AtomicI64::new(last)));
        let time = move |quarter: i64| first + Span::minutes(15 * quarter);
        let measurement = move |quarter| json!({"timestamp": time(quarter), "value": quarter});
        let published = Arc::clone(&last);
        let server = Server::start(move |request| {
            let last = published.load(Ordering::SeqCst);
            let series = |name, quarter| json!({"shortname": name, "equidistance": 15, "currentMeasurement": measurement(quarter)});
            let body = match request.path().strip_prefix("/v2/stations").unwrap() {
                ".json" => json!([
                    {"uuid": "u1", "number": "1", "shortname": "OBERAU", "latitude": 50.9, "longitude": 6.9,
                     "timeseries": [series("Q", -7), series("W", last)]},
                    {"uuid": "u2", "shortname": "BRÜCKE", "latitude": 51.0, "longitude": 6.9, "timeseries": [series("DFH", last)]},
                    {"uuid": "u3", "shortname": "UNTERAU", "timeseries": [series("W", last)]},
                ]),
                "/u1/W/measurements.json" | "/u3/W/measurements.json" => {
                    if let Some(fault) = faults.pop() {
                        return fault;
                    }
                    let start: Timestamp = request.query("start").unwrap().parse().unwrap();
                    (0..=last).filter(|&quarter| time(quarter) >= start).map(measurement).collect()
                }
                _ => return Reply::status(404),
            };
            Reply::ok(body.to_string())
        });
        Self { server, last }
    }

    fn feed(&self, mut choice: Value) -> Feed {
        (choice["url"], choice["every"]) = (self.server.url("/v2/").into(), "10ms".into());
        feed("pegelonline", choice)
    }
}

fn levels(rig: &Rig, gauge: &str) -> Vec<i64> {
    let level = |record| match record {
        Observation::Reading(reading) if reading.sensor == gauge => Some(reading.value as i64),
        _ => None,
    };
    rig.records().into_iter().filter_map(level).collect()
}

#[test]
fn history_and_every_gap_are_filled_in_order_whatever_fails() {
    let cut_off = Reply::ok(r#"[{"timestamp": "2025-03-01T12:00:00+01:00", "value": 1"#);
    let river = River::start(40, [&Reply::faults()[..], &[cut_off.then_drop(), Reply::ok("")]].concat());
    river.server.queue(Reply::faults());
    let mut rig = Rig::start(river.feed(json!({"rivers": ["Rhein"]})), Reader::new(Kind::Series));
    let has_all = |rig: &Rig, last| {
        ["OBERAU", "UNTERAU"].iter().all(|gauge| levels(rig, gauge).into_iter().eq(0..=last))
    };
    rig.until(|rig| has_all(rig, 40) && rig.health().state == FeedState::Healthy);
    assert!(rig.health().failures >= 10);

    let fetched =
        || river.server.requests().iter().filter(|request| request.query("start").is_some()).count();
    let before = fetched();
    river.last.store(41, Ordering::SeqCst);
    rig.until(|rig| has_all(rig, 41));
    assert_eq!(fetched(), before, "one new reading comes with the list");

    rig.stop();
    river.last.store(90, Ordering::SeqCst);
    rig.restart();
    rig.until(|rig| has_all(rig, 90) && rig.health().records > 0);
    assert_eq!((rig.health().repeats, levels(&rig, "BRÜCKE").len()), (0, 0));
}

#[test]
fn a_trial_asks_for_the_chosen_gauges_and_names_those_that_are_of_no_use() {
    let river = River::start(90, Vec::new());
    let near = json!({"lat": 50.9, "lon": 6.9, "radius_km": 30});
    let mut feed =
        river.feed(json!({"stations": ["1", "BRÜCKE"], "rivers": ["Rhein", "Sieg"], "near": near}));
    feed.timeout = Span::minutes(1);
    let trial = Rig::trial(&feed, Reader::new(Kind::Series).known_sensors([]));
    assert_eq!((&trial.failure, trial.records, &trial.remarks[1][..]), (&None, 1, "gauges: OBERAU"));
    assert!(
        trial.examples[0].contains("`UNTERAU` has no position")
            && trial.examples[1].contains("`BRÜCKE` is no")
    );

    let [request] = &river.server.requests()[..] else { panic!("a trial fetches no history") };
    let asked = ["ids", "waters", "latitude", "longitude", "radius", "timeseries"]
        .map(|name| request.query(name).unwrap());
    assert_eq!(asked, ["1,BRÜCKE", "RHEIN,SIEG", "50.9", "6.9", "30", "W"]);
}
