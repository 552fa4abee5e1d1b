//! The small files beside a recording: sensors and holidays.

use jiff::civil::date;
use roundtable_connectors::read::{Hints, Loaded, ReadError, holidays, sensors};
use roundtable_ontology::{Metres, Point, Sensor, Shape};

use crate::files::{Folder, assert_refused};

fn load(content: &str) -> Result<Loaded<Sensor>, ReadError> {
    sensors(&[Folder::new().file("sensors", content)], &Hints::default())
}

/// One feature a line, from line 2 on.
fn collection(features: &[(&str, &str)]) -> String {
    let feature = |(properties, geometry): &(&str, &str)| {
        format!(r#"{{"type": "Feature", "properties": {{{properties}}}, "geometry": {geometry}}}"#)
    };
    let features: Vec<_> = features.iter().map(feature).collect();
    format!("{{\"type\": \"FeatureCollection\", \"features\": [\n{}\n]}}", features.join(",\n"))
}

const POINT: &str = r#"{"type": "Point", "coordinates": [7.125, 50.5]}"#;

#[test]
fn a_table_and_geojson_place_a_sensor_alike() {
    let table = load("Longitude;Latitude;Cell ID\n7,125;50,5;12\n7,125;50,5;12\n").unwrap();
    assert_eq!(table.items, load(&collection(&[(r#""sensor": 12"#, POINT)])).unwrap().items);
    assert_eq!(table.items[0].area.shape(), &Shape::Point(Point::from_lat_lon(50.5, 7.125).unwrap()));
}

#[test]
fn sensors_come_in_the_shapes_that_people_have() {
    let expected = load("sensor,lat,lon\n12,50.5,7.125\n").unwrap().items;
    for content in [
        "Counter Locations,Latitude,Longitude\n12 ,50.5,7.125\n",
        "X,Y,id\n7.125,50.5,12\n",
        "name;Geo Point 2D\n12;50.5, 7.125\n",
        "WKT,site\n\"POINT (7.125 50.5)\",12\n",
        r#"{"stations": [{"id": 12, "position": {"lat": 50.5, "lng": 7.125}}]}"#,
        &collection(&[(r#""cellId": 12"#, POINT)]).replace(r#""properties""#, r#""id": 0, "properties""#),
        &collection(&[("", POINT)]).replace(r#""properties""#, r#""id": 12, "properties""#),
        &collection(&[(r#""NAME": "12""#, r#"{"type": "MultiPoint", "coordinates": [[7.125, 50.5]]}"#)]),
        &format!(r#"{{"geometry": {POINT}, "properties": {{"sensor": 12}}, "type": "Feature"}}"#),
    ] {
        assert_eq!(load(content).unwrap().items, expected, "{content}");
    }
}

#[test]
fn a_shape_with_too_many_corners_is_refused() {
    let ring = format!(r#"{{"type": "Polygon", "coordinates": [[{}[0,0]]]}}"#, "[],".repeat(2_000_000));
    assert_refused(load(&collection(&[(r#""sensor": "a""#, &ring)])), &["line 2", "1000000 corners"]);
}

#[test]
fn geojson_gives_circles_and_polygons_and_skips_the_rest_by_line() {
    let loaded = load(&collection(&[
        (r#""sensor": "a""#, r#"{"type": "Point", "coordinates": [7, 50, 80], "radius_m": 500}"#),
        (r#""sensor": "b", "radius_m": 300"#, POINT),
        (r#""sensor": "c""#, r#"{"type": "Polygon", "coordinates": [[[0,0], [1,0], [1,1], [0,0]]]}"#),
        (r#""sensor": "d""#, r#"{"type": "MultiPolygon", "coordinates": [[[[0,0], [1,0], [1,1], [0,0]]]]}"#),
        (r#""sensor": "e""#, r#"{"type": "LineString", "coordinates": [[0,0], [1,0]]}"#),
        ("", POINT),
    ]))
    .unwrap();
    let shapes: Vec<_> = loaded.items.iter().map(|sensor| sensor.area.shape()).collect();
    assert!(matches!(
        shapes[..],
        [
            Shape::Circle(_, Metres(500.0)),
            Shape::Circle(_, Metres(300.0)),
            Shape::Polygons(_),
            Shape::Polygons(_)
        ]
    ));
    assert_eq!(loaded.files[0].examples.iter().map(|example| example.line).collect::<Vec<_>>(), [6, 7]);
}

#[test]
fn a_sensor_with_no_position_is_refused_by_name() {
    let parts = ["line 3", "sensor `b` has no position"];
    assert_refused(load("sensor,lat,lon\na,50,7\nb,,7\n"), &parts);
    assert_refused(load(&collection(&[(r#""sensor": "a""#, POINT), (r#""sensor": "b""#, "null")])), &parts);
}

#[test]
fn a_sensor_in_two_places_is_refused_with_both() {
    let folder = Folder::new();
    folder.file("new.csv", "sensor,lat,lon\na,50,7\n");
    folder.file("old.csv", "sensor,lat,lon\nb,50,7\na,51,7\n");
    assert_refused(
        sensors(&[folder.path()], &Hints::default()),
        &["old.csv: line 3", "`a`", "line 2 of", "new.csv"],
    );
}

#[test]
fn metres_of_a_national_grid_are_not_taken_for_degrees() {
    assert_refused(load("sensor,lat,lon\na,5645000,356000\n"), &["line 2", "latitude 5645000"]);
}

#[test]
fn holidays_are_sorted_and_bad_dates_are_counted() {
    let folder = Folder::new();
    let content = "\u{feff}Name;Date\r\nChristmas;25.12.2025\r\nEaster;soon\r\nNew Year;2025-01-01\r\n";
    let loaded = holidays(&[folder.file("holidays.csv", content)], &Hints::default()).unwrap();
    assert_eq!(loaded.items, [date(2025, 1, 1), date(2025, 12, 25)]);
    assert_eq!((loaded.files[0].skipped, loaded.files[0].examples[0].line), (1, 3));
}

#[test]
fn a_list_of_holidays_may_be_empty() {
    let folder = Folder::new();
    assert_eq!(holidays(&[folder.file("holidays.csv", "date,name\n")], &Hints::default()).unwrap().items, []);
}
