//! Areas measure true at any latitude and across the antimeridian.
#![allow(clippy::unwrap_used)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roundtable_ontology::{Area, AreaError, Bounds, BoundsIndex, Metres, Point};

const DEGREE_M: f64 = 111_195.08;

fn at(lat: f64, lon: f64) -> Point {
    Point::from_lat_lon(lat, lon).unwrap()
}

fn square(centre: Point, half_side: f64) -> Area {
    let corner =
        |(east, north): (f64, f64)| centre.offset(Metres(east * half_side), Metres(north * half_side));
    Area::polygon([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner).to_vec()).unwrap()
}

#[test]
fn the_antimeridian_is_no_gap() {
    assert!((at(0.0, 179.5).distance(at(0.0, -179.5)).0 - DEGREE_M).abs() < 1.0);
    let across = Bounds::from(at(-17.0, 179.9)).union(&at(-16.9, -179.9).into());
    assert!((across.width().0 - 0.2 * DEGREE_M * 16.95f64.to_radians().cos()).abs() < 1.0);
    assert_eq!(across.parts().count(), 2);
    let area = Area::from(across);
    assert!(area.contains(at(-16.95, -179.95)) && area.contains(at(-16.95, 179.95)));
    assert!(!area.contains(at(-16.95, 0.0)));

    let mut index = BoundsIndex::default();
    index.insert(&across, "across");
    assert_eq!(index.meeting(&at(-16.95, -179.95).into()), ["across"]);
    assert_eq!(index.meeting(&across), ["across"]);
    index.remove(&across, "across");
    assert!(index.meeting(&across).is_empty());
}

#[test]
fn areas_may_cover_a_pole() {
    let ring = Area::polygon([0.0, 90.0, 180.0, -90.0].map(|lon| at(89.0, lon)).to_vec()).unwrap();
    assert!(ring.contains(at(89.5, -135.0)) && !ring.contains(at(88.5, 10.0)));
    assert!((ring.distance(&Area::point(at(88.0, 45.0))).0 - DEGREE_M).abs() < 2.0);
    let circle = Area::circle(at(89.99, 0.0), Metres(5000.0)).unwrap();
    assert!(circle.contains(at(89.99, 180.0)) && circle.bounds().contains(&at(89.99, 180.0).into()));
}

#[test]
fn a_hole_is_outside() {
    let ring = |half: f64| vec![at(-half, -half), at(-half, half), at(half, half), at(half, -half)];
    let frame = Area::polygons(vec![vec![ring(0.02), ring(0.01)]]).unwrap();
    assert!((frame.distance(&Area::point(at(0.0, 0.0))).0 - 0.01 * DEGREE_M).abs() < 1.0);
}

#[test]
fn the_far_side_of_the_earth_is_far() {
    assert!(square(at(10.0, 20.0), 1000.0).distance(&Area::point(at(-10.0, -160.0))).0 > 2e7);
}

#[test]
fn impossible_places_are_refused() {
    assert_eq!(Point::from_lat_lon(91.0, 0.0), Err(AreaError::Latitude(91.0)));
    assert!(Point::from_lat_lon(0.0, f64::NAN).is_err());
    assert_eq!(Area::circle(at(0.0, 0.0), Metres(-1.0)), Err(AreaError::Radius(-1.0)));
    assert_eq!(Area::polygon(vec![at(0.0, 0.0), at(1.0, 1.0), at(0.0, 0.0)]), Err(AreaError::TooFewCorners));
    assert_eq!(Area::polygons(Vec::new()), Err(AreaError::TooFewCorners));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn nearness_agrees_with_distance(
        (lat, lon) in (-90.0..=90.0, prop_oneof![-180.0..180.0, 179.98..180.0]),
        (east, north) in (-3000.0..3000.0, prop_oneof![-3000.0..3000.0, Just(0.0)]),
        share in prop_oneof![0.0..2.0, 0.999..1.001],
    ) {
        let (here, there) = (at(lat, lon), at(lat, lon).offset(Metres(east), Metres(north)));
        prop_assert_eq!(here.is_within(here.distance(there) * share, there), share >= 1.0);
    }

    #[test]
    fn a_scene_measures_the_same_anywhere(
        lat in -85.0..85.0,
        lon in prop_oneof![-180.0..180.0, 179.98..180.0, -180.0..-179.98],
    ) {
        let centre = at(lat, lon);
        let east = centre.offset(Metres(3000.0), Metres(0.0));
        let (block, circle) = (square(centre, 1000.0), Area::circle(east, Metres(500.0)).unwrap());
        prop_assert!((block.area_km2() - 4.0).abs() < 0.02);
        prop_assert!((block.distance(&circle).0 - 1500.0).abs() < 2.0);
        prop_assert!((block.distance(&square(east, 200.0)).0 - 1800.0).abs() < 3.0);
        prop_assert!(block.contains(centre) && !block.intersects(&circle));
        prop_assert!(block.intersects(&square(east, 2100.0)));
        prop_assert!(block.bounds().padded(Metres(1510.0)).intersects(circle.bounds()));
        prop_assert!(!block.bounds().padded(Metres(1400.0)).intersects(circle.bounds()));
    }
}

#[test]
fn a_box_around_the_whole_earth_has_no_seam() {
    let earth = Bounds::from(at(0.0, 0.0)).padded(Metres(2e7));
    let across = Bounds::new(at(0.0, 179.0), at(1.0, -179.0));
    assert_eq!((earth.intersection(&across), across.intersection(&earth)), (Some(across), Some(across)));
    assert_eq!((earth.union(&across), across.union(&earth)), (earth, earth));
}
