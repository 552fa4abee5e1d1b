//! The connector `mqtt`, against Mosquitto.

use std::ops::RangeInclusive;

use roundtable_connectors::clock::wall_clock;
use roundtable_connectors::live::{Feed, FeedState};
use roundtable_connectors::read::{Kind, Reader};
use roundtable_ontology::{Observation, Span, Timestamp};
use serde_json::{Value, json};

use crate::support::{Broker, Mishap, Relay, Rig, feed, patient};

const BRIDGE: &str = "river/bridge/level";

fn mqtt(broker: &Broker, url: String, topics: &[&str]) -> Feed {
    let password = json!({"file": broker.path("password")});
    feed(
        "mqtt",
        json!({"url": url, "client_id": "town", "topics": topics, "user": "city", "password": password}),
    )
}

fn direct(broker: &Broker, topics: &[&str]) -> Feed {
    patient(mqtt(broker, format!("mqtt://{}", broker.plain), topics))
}

fn relayed(broker: &Broker, relay: &Relay) -> Feed {
    mqtt(broker, format!("mqtt://{}", relay.address), &["river/+/level"])
}

fn series() -> Reader {
    Reader::new(Kind::Series)
}

/// A feed that the broker has a subscription for.
fn subscribed(feed: Feed, broker: &Broker, reader: Reader) -> Rig {
    let rig = Rig::start(feed, reader);
    rig.until(|rig| rig.cursor().is_some() && broker.log().contains("Sending SUBACK to town"));
    rig
}

fn at(minute: i64) -> Timestamp {
    Timestamp::from_millis(1_740_830_400_000) + Span::minutes(minute)
}

/// Each value is its minute.
fn dated(minutes: RangeInclusive<i64>) -> Vec<String> {
    minutes
        .map(|minute| json!({"time": at(minute), "sensor": "bridge", "value": minute}).to_string())
        .collect()
}

fn readings(rig: &Rig) -> Vec<(String, f64)> {
    let reading = |record| match record {
        Observation::Reading(reading) => (reading.sensor.to_string(), reading.value),
        other => panic!("{other:?} is no reading"),
    };
    rig.records().into_iter().map(reading).collect()
}

fn values(rig: &Rig) -> Vec<i64> {
    readings(rig).into_iter().map(|(_, value)| value as i64).collect()
}

#[test]
fn nothing_is_lost_to_any_fault_or_to_a_restart_of_either_side() {
    let mut broker = Broker::start();
    let relay = Relay::start(broker.plain);
    let mut rig = subscribed(relayed(&broker, &relay), &broker, series());
    broker.publish(BRIDGE, dated(1..=50));
    rig.until(|rig| rig.records().len() == 50);

    let (silence, unavailable, page) = (b"", b"\x20\x02\x00\x03", b"HTTP/1.1 500 Oops\r\n\r\n");
    let (welcome_then_silence, welcome_then_garbage) = (b"\x20\x02\x01\x00", b"\x20\x02\x01\x00\xf7\x01\x00");
    let answers: [&[u8]; 5] = [silence, unavailable, page, welcome_then_silence, welcome_then_garbage];
    relay.cut(answers.map(Mishap::Answer).into_iter().chain([Mishap::HangUp]));
    broker.publish(BRIDGE, dated(51..=100));
    rig.until(|rig| rig.records().len() == 100 && rig.health().failures >= 7);

    rig.stop();
    broker.publish(BRIDGE, dated(101..=150));
    broker.restart();
    relay.lead_to(broker.plain);
    rig.restart();
    rig.until(|rig| rig.records().len() == 150 && rig.health().state == FeedState::Healthy);
    let mut values = values(&rig);
    values.sort_unstable();
    assert_eq!(values, Vec::from_iter(1..=150));
}

#[test]
fn a_message_is_acknowledged_only_once_it_is_stored() {
    let broker = Broker::start();
    let rig = subscribed(direct(&broker, &["river/#"]), &broker, series());
    rig.set_full(true);
    broker.publish(BRIDGE, dated(1..=3));
    rig.until(|rig| rig.health().failures >= 2);
    assert!(!broker.log().contains("Received PUBACK from town"));
    rig.set_full(false);
    rig.until(|_| broker.log().matches("Received PUBACK from town").count() == 3);
    assert_eq!(values(&rig), [1, 2, 3]);
}

#[test]
fn retained_and_redelivered_messages_count_once_with_or_without_a_time() {
    let broker = Broker::start();
    let relay = Relay::start(broker.plain);
    broker.retain(BRIDGE, &dated(1..=1)[0]);
    broker.retain("river/weir/level", "2");
    let mut rig = Rig::start(patient(relayed(&broker, &relay)), series());
    rig.until(|rig| rig.records().len() == 2);

    relay.deafen();
    broker.publish(BRIDGE, dated(3..=3));
    broker.publish("river/weir/level", ["4", "4"]);
    rig.until(|rig| rig.records().len() == 5);
    rig.restart();
    rig.until(|rig| rig.health().repeats >= 2);
    broker.publish("river/weir/level", ["4", "5"]);
    rig.until(|rig| values(rig).contains(&5));
    assert_eq!(values(&rig)[2..], [3, 4, 4, 4, 5]);
    assert!(broker.log().contains("Sending PUBLISH to town (d1"));
}

#[test]
fn a_bare_value_that_has_waited_long_is_not_taken_for_a_present_one() {
    let broker = Broker::start();
    let mut rig = subscribed(direct(&broker, &["river/+/level"]), &broker, series());
    rig.stop();
    let mut cursor: Value = serde_json::from_str(&rig.cursor().unwrap()).unwrap();
    cursor["heard"] = json!(wall_clock() - Span::hours(1));
    rig.set_cursor(cursor.to_string());
    broker.publish(BRIDGE, ["7".to_owned(), dated(8..=8).remove(0)]);
    rig.restart();
    rig.until(|rig| !rig.records().is_empty());
    assert_eq!((values(&rig), rig.health().skipped), (vec![8], 1));
}

#[test]
fn payloads_of_every_form_are_read_and_a_bad_one_spoils_no_other() {
    let broker = Broker::start();
    let rig = subscribed(direct(&broker, &["river/+/level"]), &broker, series());
    let bad = [b"offline".to_vec(), b"\xff\x00\x01".to_vec(), br#"{"time": "soon", "value": 9}"#.to_vec()];
    broker.publish(BRIDGE, bad.into_iter().chain([vec![b'1'; 9 << 20], Vec::new()]));
    let before = wall_clock();
    let payloads = [
        " 1.5\n".to_owned(),
        "2,5".to_owned(),
        json!({"Value": 3, "unit": "cm"}).to_string(),
        json!({"value": 4, "timestamp": at(4)}).to_string(),
        format!("time;sensor;value\n{};weir;5\n{};lock;6", at(5), at(6)),
    ];
    broker.publish(BRIDGE, payloads);
    rig.until(|rig| readings(rig).last().is_some_and(|(sensor, _)| sensor == "lock"));

    let expected =
        [("bridge", 1.5), ("bridge", 2.5), ("bridge", 3.0), ("bridge", 4.0), ("weir", 5.0), ("lock", 6.0)];
    assert_eq!(readings(&rig), expected.map(|(sensor, value)| (sensor.to_owned(), value)));
    let times: Vec<_> = rig.records().iter().map(Observation::time).collect();
    assert!(before <= times[0] && times[0] < times[1] && times[1] < times[2] && times[3] == at(4));
    assert_eq!((rig.health().skipped, rig.health().failures), (4, 0));
}

#[test]
fn a_topic_that_is_no_longer_wanted_no_longer_comes() {
    let broker = Broker::start();
    let mut rig = subscribed(direct(&broker, &["old/#", "river/#"]), &broker, series());
    rig.restart_as(direct(&broker, &["river/#"]));
    rig.until(|rig| !rig.cursor().unwrap().contains("old"));
    broker.publish("old/bridge", dated(1..=1));
    broker.publish(BRIDGE, dated(2..=2));
    rig.until(|rig| !rig.records().is_empty());
    assert_eq!(values(&rig), [2]);
}

#[test]
fn a_trial_takes_neither_the_session_nor_its_messages() {
    let broker = Broker::start();
    let feed = direct(&broker, &["river/#", "$share/towns/lake/#"]);
    let mut rig = subscribed(feed.clone(), &broker, series());
    broker.retain(BRIDGE, &dated(1..=1)[0]);
    assert_eq!(Rig::trial(&feed, series()).records, 1);
    rig.until(|rig| values(rig) == [1]);
    assert_eq!((rig.health().failures, broker.log().matches("$share/towns/lake/# (QoS").count()), (0, 1));

    rig.stop();
    broker.publish(BRIDGE, dated(2..=3));
    assert_eq!(Rig::trial(&feed, series()).records, 1);
    rig.restart();
    rig.until(|rig| values(rig) == [1, 2, 3]);
}

#[test]
fn over_tls_it_needs_a_certificate_that_it_trusts_and_the_right_password() {
    let broker = Broker::start();
    broker.retain(BRIDGE, "1");
    let mut feed = patient(mqtt(&broker, format!("mqtts://{}", broker.secure), &["river/#"]));
    assert!(Rig::trial(&feed, series()).failure.unwrap().contains("certificate"));

    feed.ca = Some(broker.path("ca.pem"));
    let trial = Rig::trial(&feed, series());
    assert_eq!((trial.failure, trial.records), (None, 1));

    std::fs::write(broker.path("password"), "another").unwrap();
    assert!(Rig::trial(&feed, series()).failure.unwrap().contains("check `user` and `password`"));
}

#[test]
fn unsound_settings_are_named_and_a_password_in_the_address_is_not_repeated() {
    let url = "mqtt://city:hunter2@a.example";
    let settings = json!({"url": url, "client_id": "", "topics": ["a/#/b"], "password": {"env": "P"}, "sensor_level": 2});
    let (keys, messages): (Vec<_>, Vec<_>) = feed("mqtt", settings).faults(Kind::Posts).into_iter().unzip();
    assert_eq!(keys, ["url", "client_id", "topics", "password", "sensor_level"]);
    assert!(!messages.concat().contains("hunter2"));
}
