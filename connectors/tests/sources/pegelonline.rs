//! PEGELONLINE's JSON, as readings and as sensors.

use roundtable_connectors::read::{Hints, Kind, Order, sensors};
use roundtable_ontology::Point;
use serde_json::{Value, json};

use crate::files::{Folder, assert_refused, hinted, read, reader, series, series_with, shown};

fn timeseries(name: &str, value: f64) -> Value {
    json!({
        "shortname": name, "unit": "cm", "equidistance": 15,
        "currentMeasurement": {"timestamp": "2025-03-01T13:00:00+01:00", "value": value, "stateMnwMhw": "low"},
    })
}

fn station(name: &str, water: &str, all: &[Value]) -> Value {
    json!({
        "uuid": format!("uuid-{name}-{water}"), "number": "100", "shortname": name, "longname": name,
        "latitude": 50.5, "longitude": 7.25, "water": {"shortname": water}, "timeseries": all,
    })
}

#[test]
fn a_station_gives_its_series_w_and_says_if_it_has_none() {
    let town = station("BRÜCK", "RHEIN", &[timeseries("Q", 900.0), timeseries("W", 312.0)]);
    let bridge = station("STEG", "MAIN", &[timeseries("DFH", 700.0)]);
    for content in [format!("{town:#}"), json!([bridge, town]).to_string()] {
        assert_eq!(series(content), ["2025-03-01T12:00:00Z BRÜCK 312"]);
    }
    let (readings, summary) = read(Kind::Series, bridge.to_string()).unwrap();
    assert_eq!((readings, summary.format), (vec![], "PEGELONLINE's JSON"));
    assert_eq!(summary.notes, ["no water level, since there is no time series `W`: `STEG`"]);
}

#[test]
fn a_station_goes_by_the_name_that_the_sensors_file_or_a_setting_gives_it() {
    let town = station("BRÜCK", "RHEIN", &[timeseries("W", 312.0)]).to_string();
    let knowing = reader(Kind::Series).known_sensors(["100".into()]);
    assert_eq!(series_with(&knowing, &town), ["2025-03-01T12:00:00Z 100 312"]);
    let told = hinted(Kind::Series, json!({"fields": {"sensor": "uuid"}}));
    assert_eq!(series_with(&told, &town), ["2025-03-01T12:00:00Z uuid-BRÜCK-RHEIN 312"]);

    let twins = json!([("LEINE", 1.0), ("OSTSEE", 2.0)].map(|(water, it)| station(
        "AU",
        water,
        &[timeseries("W", it)]
    )));
    assert_eq!(
        series(twins.to_string()),
        ["2025-03-01T12:00:00Z AU (LEINE) 1", "2025-03-01T12:00:00Z AU (OSTSEE) 2"]
    );
}

#[test]
fn what_names_no_station_is_of_the_hints_sensor_or_else_named_after_its_file() {
    let mut marked = timeseries("W", 312.0);
    marked["characteristicValues"] = json!([{"shortname": "MHW", "unit": "cm", "value": 700.0}]);
    let measurements = json!([{"timestamp": "2025-03-01T13:00:00+01:00", "value": 312.0}]);
    for content in [format!("{marked:#}"), format!("{measurements:#}")] {
        let folder = Folder::new();
        let recording = reader(Kind::Series).open(&[folder.file("ST. AU.json", &content)], Order::Presumed);
        assert_eq!(
            shown(recording.unwrap().map(Result::unwrap).collect()),
            ["2025-03-01T12:00:00Z ST. AU 312"]
        );
        assert_eq!(
            series_with(&reader(Kind::Series).of_sensor("a"), &content),
            ["2025-03-01T12:00:00Z a 312"]
        );
        assert_refused(reader(Kind::Series).body(content.as_bytes()), &["--sensor"]);
    }
    assert!(read(Kind::Series, marked.to_string()).unwrap().1.notes[0].ends_with("`MHW` 700"));
}

#[test]
fn stations_are_sensors_and_one_with_no_coordinates_is_unplaced() {
    let mut bridge = station("STEG", "MAIN", &[]);
    bridge.as_object_mut().unwrap().retain(|key, _| !key.ends_with("itude"));
    let folder = Folder::new();
    let path = folder.file("stations.json", json!([bridge, station("BRÜCK", "RHEIN", &[])]).to_string());
    let loaded = sensors(&[path], &Hints::default()).unwrap();
    let placed: Vec<_> = loaded.items.iter().map(|it| (it.name.as_str(), it.area.centre())).collect();
    assert_eq!(placed, [("BRÜCK", Point::from_lat_lon(50.5, 7.25).unwrap())]);
    assert_eq!(loaded.files[0].unplaced, ["STEG".into()].into());
}
