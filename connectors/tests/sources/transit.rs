//! GTFS-Realtime and SIRI-VM, with the faults that are seen in the field.

use std::path::Path;

use roundtable_connectors::read::{Kind, Order, ReadError, Reader, Record};
use roundtable_connectors::write::input_line;
use roundtable_ontology::Observation;
use serde_json::{Value, json};

use crate::files::{Folder, assert_refused, gzip, read, reader};
use crate::protobuf::{Message, feed, message, on_trip, position};

/// 2025-03-01T12:00:00Z.
const NOON: i64 = 1_740_830_400;

fn inspect(reader: &Reader, content: impl AsRef<[u8]>) -> Result<Vec<Value>, ReadError> {
    let line = |record: Record| {
        let mut line = Vec::new();
        input_line(&mut line, &record).unwrap();
        serde_json::from_slice(&line).unwrap()
    };
    let folder = Folder::new();
    reader.inspect(&[folder.file("input", content)])?.map(|record| record.map(line)).collect()
}

/// One member of each record.
fn column(content: impl AsRef<[u8]>, member: &str) -> Value {
    inspect(&reader(Kind::Vehicles), content).unwrap().iter().map(|record| record[member].clone()).collect()
}

/// The vehicles whose positions reach the agent.
fn usable(content: impl AsRef<[u8]>) -> Vec<String> {
    let vehicle = |observation| match observation {
        Observation::Position(position) => position.vehicle.to_string(),
        other => panic!("{other:?} is no position"),
    };
    reader(Kind::Vehicles).body(content.as_ref()).unwrap().0.into_iter().map(vehicle).collect()
}

fn bus(name: &str, time: i64) -> Message {
    position(name, time, 53.25, -6.5)
}

#[test]
fn what_a_feed_leaves_out_is_absent_and_not_zero() {
    let standing = on_trip(bus("a", NOON - 5), "t").with(2, message().float(5, 0.0));
    let content = feed(NOON).vehicle(standing).vehicle(bus("b", 0));
    let expected = [
        json!({"time": "2025-03-01T11:59:55Z", "vehicle": "a", "lat": 53.25, "lon": -6.5, "line": "7",
               "delay": null, "speed": 0.0, "trip": "t", "operator": null, "age_s": 5.0}),
        json!({"time": "2025-03-01T12:00:00Z", "vehicle": "b", "lat": 53.25, "lon": -6.5, "line": null,
               "delay": null, "speed": null, "trip": null, "operator": null, "age_s": null}),
    ];
    assert_eq!(inspect(&reader(Kind::Vehicles), gzip(content)).unwrap(), expected);
}

#[test]
fn age_is_judged_by_each_vehicle_and_only_timely_ones_reach_the_agent() {
    let ages = [("fresh", 90), ("stale", 91), ("old", 901), ("fast", -300), ("future", -301)];
    let content = ages.iter().fold(feed(NOON), |feed, (name, age)| feed.vehicle(bus(name, NOON - age)));
    assert_eq!(column(&content, "stale"), json!([null, true, true, null, null]));
    assert_eq!(column(&content, "future"), json!([null, null, null, null, true]));
    assert_eq!(usable(&content), ["fresh", "stale", "fast"]);
    let set_aside = read(Kind::Vehicles, &content).unwrap().1.set_aside;
    assert_eq!(set_aside, [("too old", 1), ("from the future", 1)].into());
}

#[test]
fn times_may_be_in_any_unit() {
    for unit in [1, 1000, 1_000_000, 1_000_000_000] {
        let content = feed(NOON * unit).vehicle(bus("a", NOON - 2)).vehicle(bus("b", (NOON - 3) * unit));
        assert_eq!(column(content, "age_s"), json!([2.0, 3.0]));
    }
    assert!(usable(feed(NOON).vehicle(bus("garbled", -1))).is_empty());
}

#[test]
fn a_feed_with_no_time_is_dated_by_its_vehicles() {
    let fleet = [("parked", NOON - 2_000_000), ("a", NOON - 10), ("b", NOON), ("wrong", NOON + 2_000_000)];
    // The last has its header at the end, as the encoding allows.
    for start in [feed(0), feed(5), message()] {
        let content = fleet.iter().fold(start, |feed, &(name, time)| feed.vehicle(bus(name, time)));
        assert_eq!(usable([content.0, feed(NOON).0].concat()), ["a", "b"]);
    }
    assert_refused(read(Kind::Vehicles, feed(0).vehicle(bus("a", 0))), &["usable time"]);
}

#[test]
fn vehicles_with_no_position_are_shown_and_marked() {
    let content = (feed(NOON).vehicle(position("no fix", NOON, 0.0, 0.0)))
        .vehicle(position("nan", NOON, f32::NAN, f32::NAN))
        .vehicle(on_trip(message(), "underground"))
        .vehicle(message().with(8, message().with(2, b"Z\xfcri")))
        .vehicle(message());
    assert_eq!(column(&content, "vehicle"), json!(["no fix", "nan", "underground", "Züri", "entity"]));
    assert_eq!(column(&content, "unplaced"), json!([true, true, true, true, true]));
    assert_eq!(column(&content, "lat"), json!([null, null, null, null, null]));
    assert_eq!(read(Kind::Vehicles, &content).unwrap().1.missing, 5);
}

#[test]
fn a_trip_is_as_late_as_it_says_or_as_at_its_next_stop() {
    let stop = |delay: i64, time: i64| message().with(2, message().int(1, delay).int(2, time));
    let trip =
        |stops: &[Message]| stops.iter().fold(on_trip(message(), "t"), |trip, stop| trip.with(2, stop));
    let by_times = message().with(3, message().int(2, NOON + 100).int(4, NOON + 60));
    let updates = [
        trip(&[stop(60, NOON + 10)]).int(5, 0),
        trip(&[stop(1, NOON - 60), stop(2, NOON + 30).int(5, 1), stop(-45, NOON + 60), stop(3, NOON + 90)]),
        trip(&[stop(5, 0), stop(600, 0)]),
        trip(&[by_times]),
        trip(&[message().with(2, message().int(2, NOON))]),
        trip(&[stop(7, NOON)]).with(1, message().int(4, 3)),
    ];
    let content = updates.into_iter().fold(feed(NOON), Message::update);
    assert_eq!(column(&content, "delay"), json!([0.0, -45.0, 600.0, 40.0, null, null]));
    let (observations, summary) = read(Kind::Vehicles, &content).unwrap();
    assert!(observations.iter().all(|it| matches!(it, Observation::Delay(_))));
    assert_eq!((observations.len(), summary.missing), (4, 2));
}

#[test]
fn a_bad_entity_spoils_no_other() {
    let good = |feed: Message| feed.vehicle(bus("a", NOON)).vehicle(bus("b", NOON));
    let deleted = message().int(2, 1).with(4, bus("gone", NOON));
    let content = good(good(feed(NOON)).with(2, b"\xff\xff").vehicle(position("lost", NOON, 95.0, 0.0)))
        .with(2, vec![0; (1 << 20) + 1])
        .with(2, deleted)
        .with(1005, "an extension")
        .service_alert()
        .vehicle(bus("cut", NOON));
    let (observations, summary) = read(Kind::Vehicles, &content.0[..content.0.len() - 3]).unwrap();
    let skipped: Vec<_> = summary.examples.iter().map(ToString::to_string).collect();
    let expected = [
        "line 3: the entity is damaged",
        "line 4: latitude 95.0 and longitude 0.0 are off the Earth",
        "line 7: the entity is larger than 1 MiB",
        "line 10: the entity is cut off",
    ];
    assert_eq!((observations.len(), skipped), (4, expected.map(String::from).into()));
    assert_refused(reader(Kind::Vehicles).body(&content.0[..content.0.len() - 3]), &["cut off"]);
    assert_eq!(summary.notes, ["service alerts passed over: 1", "deleted entities passed over: 1"]);
    assert_refused(
        read(Kind::Vehicles, [&good(feed(NOON)).0[..], b"\0\0\0"].concat()),
        &["damaged or cut off after entity 2"],
    );
}

#[test]
fn an_empty_feed_is_sound_but_service_alerts_are_refused_by_name() {
    assert_eq!(read(Kind::Vehicles, feed(NOON)).unwrap().0, []);
    for kind in [Kind::Vehicles, Kind::Alerts] {
        assert_refused(read(kind, feed(NOON).service_alert()), &["GTFS-Realtime", "service alerts"]);
    }
    assert_refused(read(Kind::Series, feed(NOON)), &["GTFS-Realtime", "readings"]);
}

#[test]
fn snapshots_are_ordered_by_their_vehicles_times_whatever_their_names_and_headers() {
    let folder = Folder::new();
    folder.file("1.pb", feed(NOON + 60).vehicle(bus("a", NOON + 50)));
    folder.file("2.pb", feed(NOON).vehicle(bus("a", NOON + 80)).vehicle(bus("b", NOON - 20)));
    folder.file("3.pb", "");
    folder.file("4.pb", feed(NOON + 90));
    folder.file("5.pb", feed(NOON + 120).service_alert());
    let recording = reader(Kind::Vehicles).open(&[folder.path()], Order::Presumed).unwrap();
    let seconds: Vec<_> = recording.map(|it| it.unwrap().time().millis() / 1000 - NOON).collect();
    assert_eq!(seconds, [-20, 50, 80]);
}

fn siri(written: &str, content: &str) -> String {
    format!(
        "<Siri xmlns='http://www.siri.org.uk/siri'><ServiceDelivery><ResponseTimestamp>{written}\
         </ResponseTimestamp><VehicleMonitoringDelivery>{content}</VehicleMonitoringDelivery></ServiceDelivery></Siri>"
    )
}

fn at_noon(content: &str) -> String {
    siri("2025-03-01T12:00:00Z", content)
}

fn activity(time: &str, more: &str) -> String {
    format!(
        "<VehicleActivity><RecordedAtTime>{time}</RecordedAtTime><ValidUntilTime>2099-01-01T00:00:00\
         </ValidUntilTime><MonitoredVehicleJourney>{more}<VehicleLocation><Longitude>-1.5</Longitude>\
         <Latitude>52.25</Latitude></VehicleLocation><VehicleRef>17</VehicleRef></MonitoredVehicleJourney>\
         </VehicleActivity>\n"
    )
}

#[test]
fn siri_is_read_with_any_prefix_and_in_soap() {
    let more = "<LineRef>A&amp;B</LineRef><OperatorRef>RED</OperatorRef><Velocity>8</Velocity><Delay>PT2M</Delay>\
        <FramedVehicleJourneyRef><DatedVehicleJourneyRef>j</DatedVehicleJourneyRef></FramedVehicleJourneyRef>";
    let plain = at_noon(&activity("2025-03-01T12:59:30+01:00", more));
    let prefixed = plain.replace('<', "<s:").replace("<s:/", "</s:");
    let soap = format!("<?xml version='1.0'?><e:Envelope><e:Body>{plain}</e:Body></e:Envelope>");
    let expected = json!({"time": "2025-03-01T11:59:30Z", "vehicle": "17", "lat": 52.25, "lon": -1.5,
        "line": "A&B", "delay": 120.0, "speed": 8.0, "trip": "j", "operator": "RED", "age_s": 30.0});
    for content in [plain, prefixed, soap] {
        assert_eq!(inspect(&reader(Kind::Vehicles), content).unwrap(), std::slice::from_ref(&expected));
    }
}

#[test]
fn siri_tells_operators_apart_and_does_not_believe_valid_until() {
    let of = |operator: &str, time: &str| activity(time, &format!("<OperatorRef>{operator}</OperatorRef>"));
    let fleet =
        [of("RED", "2025-03-01T12:00:00Z"), of("BLUE", "1740830400000"), of("OLD", "2025-02-01T12:00:00Z")];
    let content = at_noon(&fleet.concat());
    assert_eq!(column(&content, "stale"), json!([null, null, true]));
    assert_eq!(usable(&content), ["RED:17", "BLUE:17"]);
    assert_eq!(
        column(content.replace("52.25", "0").replace("-1.5", "0"), "unplaced"),
        json!([true, true, true])
    );
}

#[test]
fn siri_delays_are_durations() {
    let delays =
        ["-PT30S", "PT-1M", "P0Y0M0DT1H2M3.5S", "P1D", "-PT0S", "45", "P1M", "PT", "PT5X", "inf", ""];
    let fleet = delays.map(|delay| activity("2025-03-01T12:00:00Z", &format!("<Delay>{delay}</Delay>")));
    let expected = json!([-30.0, -60.0, 3723.5, 86400.0, 0.0, 45.0, null, null, null, null, null]);
    assert_eq!(column(at_noon(&fleet.concat()), "delay"), expected);
}

#[test]
fn siri_times_with_no_offset_need_a_zone() {
    // In Berlin, 02:30 came twice that night.
    let local = |written| siri(written, &activity("2024-10-27T02:30:00", ""));
    assert_eq!(column(local("2024-10-27T00:30:20Z"), "time"), json!(["2024-10-27T00:30:00Z"]));
    assert_eq!(column(local("2024-10-27T01:30:20Z"), "time"), json!(["2024-10-27T01:30:00Z"]));
    assert_refused(inspect(&Reader::new(Kind::Vehicles), local("2024-10-27T01:30:20Z")), &["--timezone"]);
}

#[test]
fn a_siri_server_that_has_nothing_differs_from_one_that_fails() {
    let failing = |error: &str| {
        at_noon(&format!("<ErrorCondition><{error}><ErrorText>no key</ErrorText></{error}></ErrorCondition>"))
    };
    assert!(usable(at_noon("")).is_empty() && usable(failing("NoInfoForTopicError")).is_empty());
    assert_refused(
        read(Kind::Vehicles, failing("AccessNotAllowedError")),
        &["AccessNotAllowedError", "no key"],
    );
    let timetable = at_noon("").replace("VehicleMonitoring", "EstimatedTimetable");
    assert_refused(read(Kind::Vehicles, timetable), &["Estimated Timetable"]);
    assert_refused(
        read(Kind::Vehicles, &at_noon(&activity("2025-03-01T12:00:00Z", ""))[..300]),
        &["cut off"],
    );
}

#[test]
fn real_captures_have_their_known_counts() {
    let captures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/formats");
    // Vehicles, how many of them are stale, and trip updates.
    let known = [
        ("gtfs-realtime/mbta-vehiclepositions.pb", [48, 2, 0]),
        ("gtfs-realtime/nyct-b-division.pb", [156, 25, 156]),
        ("gtfs-realtime/ireland-nta-vehicle-positions.pb", [51, 9, 0]),
        ("gtfs-realtime/ireland-nta-trip-updates.pb", [0, 0, 3066]),
        ("siri-vm/uk-bods.xml", [841, 841, 0]),
    ];
    for (name, expected) in known.into_iter().filter(|_| captures.is_dir()) {
        let records =
            Reader::new(Kind::Vehicles).inspect(&[captures.join(name)]).unwrap().map(Result::unwrap);
        let (vehicles, trips): (Vec<_>, Vec<_>) = records.partition(|it| matches!(it, Record::Vehicle(_)));
        let stale = vehicles.iter().filter(|it| it.stamp().unwrap().is_stale()).count();
        assert_eq!([vehicles.len(), stale, trips.len()], expected, "{name}");
    }
}
