//! RCC-8, and the areas that rules make.

use proptest::prelude::*;
use roundtable_ontology::{Area, Metres};

use crate::{Calculus, assert_all_hold, assert_all_missing, at, boxed, seeded};

/// Each with its converse.
const RCC8: [(&str, &str); 8] = [
    ("disconnected_from", "disconnected_from"),
    ("touches", "touches"),
    ("overlaps", "overlaps"),
    ("equals", "equals"),
    ("tangential_part_of", "has_tangential_part"),
    ("interior_part_of", "has_interior_part"),
    ("has_tangential_part", "tangential_part_of"),
    ("has_interior_part", "interior_part_of"),
];

fn rcc8() -> Calculus {
    Calculus::new("area", &RCC8.map(|(name, _)| name))
}

/// A position on a coarse grid, so that edges often coincide. Column 3 is the meridian `lon`.
fn grid(row: i32, column: i32, lon: f64) -> (f64, f64) {
    (50.0 + f64::from(row) / 100.0, lon + f64::from(column - 3) / 100.0)
}

fn meridian() -> impl Strategy<Value = f64> {
    prop_oneof![Just(7.0), Just(180.0)]
}

/// The lower and upper edge on one axis of the grid.
type Side = (i32, i32);

fn side() -> impl Strategy<Value = Side> {
    (0..6).prop_flat_map(|low| (Just(low), low + 1..=6))
}

fn grid_box([rows, columns]: [Side; 2], lon: f64) -> Area {
    let ((south, west), (north, east)) = (grid(rows.0, columns.0, lon), grid(rows.1, columns.1, lon));
    boxed(south, west, north, east)
}

/// Points, circles, boxes, and rings that may cross themselves or have no width.
fn area(lon: f64) -> impl Strategy<Value = Area> {
    let corner = move || {
        (0..=6, 0..=6)
            .prop_map(move |(row, column)| grid(row, column, lon))
            .prop_map(|(lat, lon)| at(lat, lon))
    };
    prop_oneof![
        corner().prop_map(Area::point),
        (corner(), 1..5)
            .prop_map(|(centre, size)| Area::circle(centre, Metres(f64::from(size) * 900.0)).unwrap()),
        [side(), side()].prop_map(move |sides| grid_box(sides, lon)),
        prop::collection::vec(corner(), 4..8).prop_map(|ring| Area::polygon(ring).unwrap()),
    ]
}

fn pair() -> impl Strategy<Value = (Area, Area)> {
    meridian().prop_flat_map(|lon| (area(lon), area(lon)))
}

#[test]
fn exactly_one_relation_holds_and_its_converse_the_other_way() {
    let rcc8 = rcc8();
    proptest!(seeded(), |((a, b) in pair())| {
        prop_assert!(RCC8.contains(&(&rcc8.between(&a, &b), &rcc8.between(&b, &a))));
        prop_assert_eq!(rcc8.between(&a, &a), "equals");
    });
}

#[test]
fn boxes_relate_as_their_sides_do_even_across_the_antimeridian() {
    let rcc8 = rcc8();
    proptest!(seeded(), |(a in [side(), side()], b in [side(), side()], lon in meridian())| {
        let both = |holds: fn(Side, Side) -> bool| holds(a[0], b[0]) && holds(a[1], b[1]);
        let expected = match () {
            () if a == b => "equals",
            () if both(|a, b| b.0 < a.0 && a.1 < b.1) => "interior_part_of",
            () if both(|a, b| b.0 <= a.0 && a.1 <= b.1) => "tangential_part_of",
            () if both(|a, b| a.0 < b.0 && b.1 < a.1) => "has_interior_part",
            () if both(|a, b| a.0 <= b.0 && b.1 <= a.1) => "has_tangential_part",
            () if both(|a, b| a.0 < b.1 && b.0 < a.1) => "overlaps",
            () if both(|a, b| a.0 <= b.1 && b.0 <= a.1) => "touches",
            () => "disconnected_from",
        };
        prop_assert_eq!(rcc8.between(&grid_box(a, lon), &grid_box(b, lon)), expected);
    });
}

#[test]
fn circles_and_points_relate_by_their_edges() {
    let rcc8 = rcc8();
    for lon in [7.0, 180.0] {
        let circle = |north_m, radius| {
            Area::circle(at(0.0, lon).offset(Metres(0.0), Metres(north_m)), Metres(radius)).unwrap()
        };
        let below_equator = boxed(-0.1, lon - 0.1, 0.0, lon + 0.1);
        for (a, b, expected) in [
            (circle(0.0, 100.0), &circle(301.0, 200.0), "disconnected_from"),
            (circle(0.0, 100.0), &circle(300.0, 200.0), "touches"),
            (circle(0.0, 100.0), &circle(299.0, 200.0), "overlaps"),
            (circle(0.0, 100.0), &circle(100.0, 200.0), "tangential_part_of"),
            (circle(0.0, 100.0), &circle(99.0, 200.0), "interior_part_of"),
            (circle(0.0, 0.0), &circle(200.0, 200.0), "tangential_part_of"),
            (circle(101.0, 100.0), &below_equator, "disconnected_from"),
            (circle(100.0, 100.0), &below_equator, "touches"),
            (circle(0.0, 100.0), &below_equator, "overlaps"),
            (circle(-100.0, 100.0), &below_equator, "tangential_part_of"),
            (circle(-101.0, 100.0), &below_equator, "interior_part_of"),
            (circle(0.0, 20_000.0), &below_equator, "has_interior_part"),
            (circle(0.0, 0.0), &below_equator, "tangential_part_of"),
            (circle(-1.0, 0.0), &below_equator, "interior_part_of"),
        ] {
            assert_eq!(rcc8.between(&a, b), expected, "{a:?}");
        }
    }
}

#[test]
fn a_hole_is_outside() {
    let ring = |low, high| vec![at(low, low), at(low, high), at(high, high), at(high, low)];
    let (rcc8, frame) = (rcc8(), Area::polygons(vec![vec![ring(0.0, 3.0), ring(1.0, 2.0)]]).unwrap());
    assert_eq!(rcc8.between(&boxed(1.2, 1.2, 1.8, 1.8), &frame), "disconnected_from");
    assert_eq!(rcc8.between(&boxed(1.0, 1.0, 2.0, 2.0), &frame), "touches");
    assert_eq!(rcc8.between(&boxed(0.0, 0.0, 3.0, 3.0), &frame), "has_tangential_part");
}

#[test]
fn a_hull_holds_its_parts_and_a_buffer_its_core() {
    proptest!(seeded(), |((a, b) in pair())| {
        let hull = Area::hull(&[a.clone(), b.clone()]).unwrap();
        prop_assert!(hull.bounds().width() < Metres(20_000.0));
        prop_assert!(a.relation(&hull).is_inside() && b.relation(&hull).is_inside(), "{hull:?}");
        prop_assert!(a.relation(&a.buffer(Metres(100.0)).unwrap()).is_inside());
    });
}

#[test]
fn areas_come_back_exactly_from_text_and_binary_formats() {
    proptest!(seeded(), |((area, _) in pair())| {
        prop_assert_eq!(&serde_json::from_str::<Area>(&serde_json::to_string(&area).unwrap()).unwrap(), &area);
        prop_assert_eq!(&postcard::from_bytes::<Area>(&postcard::to_stdvec(&area).unwrap()).unwrap(), &area);
    });
}

#[test]
fn rules_measure_and_make_areas() {
    assert_all_hold(&[
        "point(0, 179.999) near(250m) point(0, -179.999) and not point(0, 179.999) near(200m) point(0, -179.999)",
        "abs(distance(box(0, 0, 1, 1), point(2, 0.5)) - 111.2km) < 100m",
        "abs(size(circle(50, 7, 1km)) - 3.14) < 0.01",
        "centre(box(0, 179, 2, -177)) equals point(1, -179)",
        "buffer(point(50, 7), 1km) equals circle(50, 7, 1km)",
        "abs(distance(buffer(box(0, 0, 1, 1), 11.2km), point(2, 0.5)) - 100km) < 100m",
        "box(-10, -170, 10, 170) overlaps box(-5, 160, 5, -160)",
        "box(-5, 160, 5, -160) interior_part_of box(-10, -180, 10, 180)",
        "project(box(1, 1, 3, 3), box(2, 0, 4, 3), 2) equals box(2, -2, 6, 3)",
        "project(box(0, 177, 1, 178), box(0, 177, 1, 179), 3) equals box(0, 177, 1, -178)",
        r#"zone(point(50.5, 6.5)) == "north" and zone(point(0, 0)) == """#,
        r#"zone_area("north") contains point(50.5, 6.5)"#,
    ]);
    assert_all_missing(&["point(90 + e.probability, 0)", "buffer(box(0, 0, 1, 1), -1m * e.probability)"]);
}
