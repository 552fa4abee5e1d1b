//! What cannot be read without guessing is refused with the setting that settles it, and that setting does.

use jiff::civil::date;
use jiff::tz::TimeZone;
use roundtable_connectors::read::{Hints, Home, Kind, Reader, holidays, sensors};
use roundtable_ontology::{Observation, Point};
use serde_json::json;

use crate::files::{Folder, assert_refused, hinted, hints, read, read_with, reader, series_with};

fn only_point(reader: &Reader, content: &str) -> (f64, f64) {
    let [Observation::Position(bus)] = &read_with(reader, content).unwrap().0[..] else { panic!() };
    (bus.point.lat(), bus.point.lon())
}

#[test]
fn day_or_month_first() {
    for (written, cause) in [("01/02/2024", "day or month"), ("1/2/24", "four digits")] {
        let content = format!("time,sensor,value\n{written},a,1\n");
        assert_refused(read(Kind::Series, &content), &["line 2", cause, "--date-order", "date_order ="]);
        let told = |order| series_with(&hinted(Kind::Series, json!({"date_order": order})), &content);
        assert_eq!(told("day-first"), ["2024-01-31T23:00:00Z a 1"]);
        assert_eq!(told("month-first"), ["2024-01-01T23:00:00Z a 1"]);
    }
    let told = hinted(Kind::Series, json!({"date_order": "month-first"}));
    assert_refused(read_with(&told, "time,sensor,value\n13/02/2024,a,1\n"), &["other way round"]);

    let folder = Folder::new();
    let days =
        holidays(&[folder.file("days", "date\n01/05/2024\n")], &hints(json!({"date_order": "day-first"})));
    assert_eq!(days.unwrap().items, [date(2024, 5, 1)]);
}

#[test]
fn the_decimal_mark() {
    let content = "time;sensor;value\n1740830400;a;1,234\n";
    assert_refused(read(Kind::Series, content), &["line 2", "--decimal-mark", "decimal_mark ="]);
    let told = |mark| series_with(&hinted(Kind::Series, json!({"decimal_mark": mark})), content);
    assert_eq!(told("comma"), ["2025-03-01T12:00:00Z a 1.234"]);
    assert_eq!(told("point"), ["2025-03-01T12:00:00Z a 1234"]);
}

#[test]
fn a_sources_own_zone() {
    let content = "time,sensor,value\n2025-03-01 12:00,a,1\n";
    assert_refused(
        read_with(&Reader::new(Kind::Series), content),
        &["no offset", "--timezone", "`timezone`"],
    );
    assert_eq!(
        series_with(&hinted(Kind::Series, json!({"timezone": "UTC"})), content),
        ["2025-03-01T12:00:00Z a 1"]
    );
}

#[test]
fn a_latitude_out_of_range() {
    let content = "time,vehicle,lat,lon\n1740830400,b,139.75,35.5\n";
    assert_refused(
        read(Kind::Vehicles, content),
        &["latitude 139.75", "--swap-lat-lon", "swap_lat_lon = true"],
    );
    assert_eq!(only_point(&hinted(Kind::Vehicles, json!({"swap_lat_lon": true})), content), (35.5, 139.75));

    let folder = Folder::new();
    let feature =
        r#"{"type": "Feature", "id": 1, "geometry": {"type": "Point", "coordinates": [35.5, 139.75]}}"#;
    let paths = [folder.file("sensors", feature)];
    assert_refused(sensors(&paths, &Hints::default()), &["latitude 139.75", "--swap-lat-lon"]);
    let placed = sensors(&paths, &hints(json!({"swap_lat_lon": true}))).unwrap().items;
    assert_eq!(placed[0].area.centre(), Point::from_lat_lon(35.5, 139.75).unwrap());
}

#[test]
fn positions_whose_mirror_lies_among_the_sensors() {
    let folder = Folder::new();
    let home = |position: &str| {
        let path = folder.file("sensors", format!("sensor,lat,lon\na,{position}\n"));
        Home::of_sensors(&sensors(&[path], &Hints::default()).unwrap().items)
    };
    let bus = |position: &str| format!("time,vehicle,lat,lon\n1740830400,b,{position}\n");
    let cologne = reader(Kind::Vehicles).at_home(home("50.9,6.9"));
    assert_refused(read_with(&cologne, bus("7,51")), &["line 2", "swapped", "--swap-lat-lon"]);
    let told = |swap| cologne.clone().with_hints(hints(json!({"swap_lat_lon": swap})));
    assert_eq!(only_point(&told(true), &bus("7,51")), (51.0, 7.0));
    assert_eq!(only_point(&told(false), &bus("7,51")), (7.0, 51.0));

    assert_eq!(only_point(&cologne, &bus("40,-74")), (40.0, -74.0));
    let cairo = reader(Kind::Vehicles).at_home(home("30.0,31.2"));
    assert_eq!(only_point(&cairo, &bus("31.2,29.9")), (31.2, 29.9));

    let doubt = |position, zone| home(position).unwrap().doubt(&TimeZone::get(zone).unwrap());
    assert!(doubt("6.9,50.9", "Europe/Berlin").unwrap().contains("--swap-lat-lon"));
    assert_eq!([doubt("50.9,6.9", "Europe/Berlin"), doubt("6.9,50.9", "UTC")], [None, None]);
}

#[test]
fn one_sensor_swapped_among_others() {
    let folder = Folder::new();
    let paths = [folder.file("sensors", "sensor,lat,lon\na,50.9,6.9\nb,7,51\nc,51,7\n")];
    assert_refused(sensors(&paths, &Hints::default()), &["`b`", "line 3", "swapped"]);
    assert_eq!(sensors(&paths, &hints(json!({"swap_lat_lon": false}))).unwrap().items.len(), 3);
}

#[test]
fn columns_by_name_or_number_with_a_unit_and_a_mark_for_no_value() {
    let rows = "1740830400;9;0,25\n1740834000;9;-999,0\n";
    let told = |time, value| {
        let fields = json!({"time": time, "value": value});
        hinted(
            Kind::Series,
            json!({"fields": fields, "sensor": "a", "scale": {"value": 100}, "missing": ["-999"]}),
        )
    };
    let with_header = format!("Wann;Count;Pegel [m]\n{rows}");
    for (reader, content) in [
        (told(json!("wann"), json!("Pegel [m]")), with_header.as_str()),
        (told(json!(1), json!(3)), &with_header),
        (told(json!(1), json!(3)), rows),
    ] {
        assert_eq!(series_with(&reader, content), ["2025-03-01T12:00:00Z a 25"]);
    }
    let misspelt = told(json!("wann"), json!("Pegl"));
    assert_refused(read_with(&misspelt, &with_header), &["line 1", "no column `Pegl` (for `value`)"]);
}
