//! Areas for sensors that are given as points.

use std::f64::consts::TAU;

use roundtable_ontology::{Area, Metres, Point, Shape};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::desk::{Desk, SiteId};

/// A Voronoi cell has six neighbours on average; this many leaves room for sectors that share a mast.
const NEIGHBOURS: usize = 32;
/// Sensors closer than this stand in one place.
const SAME_PLACE: Metres = Metres(20.0);
/// The reach of a sensor that has no neighbour to measure it by.
const ALONE: Metres = Metres(1000.0);
const CIRCLE_CORNERS: usize = 12;

/// Gives each of `sites` that is still a point the area that `shape` makes from it and from its nearest
/// neighbours among those and all earlier sites.
pub(crate) fn place(
    desk: &mut Desk,
    sites: std::ops::Range<SiteId>,
    shape: impl Fn(Point, &[Point]) -> Option<Area>,
) {
    let centres = (0..sites.end).map(|site| desk.area(site).centre());
    let tree =
        RTree::bulk_load(centres.map(|centre| GeomWithData::new(centre.cartesian(), centre)).collect());
    for site in sites {
        let &Shape::Point(centre) = desk.area(site).shape() else { continue };
        let nearest = tree.nearest_neighbor_iter(centre.cartesian()).map(|other| other.data).take(NEIGHBOURS);
        let mut others: Vec<Point> = nearest.filter(|&other| centre.distance(other) > SAME_PLACE).collect();
        others.dedup();
        if let Some(area) = shape(centre, &others) {
            desk.move_site(site, area);
        }
    }
}

/// The ground that is nearer to this tower than to any other, out to the distance of its neighbours but no
/// further than `reach`.
pub(crate) fn service_area(tower: Point, others: &[Point], reach: Metres) -> Option<Area> {
    let radius = spacing(tower, others, 3).map_or(ALONE, |spacing| spacing * 0.8).min(reach).0;
    let on_circle = |corner: usize| (TAU * corner as f64 / CIRCLE_CORNERS as f64).sin_cos();
    let mut ring: Vec<(f64, f64)> =
        (0..CIRCLE_CORNERS).map(on_circle).map(|(y, x)| (x * radius, y * radius)).collect();
    for &other in others {
        let (Metres(x), Metres(y)) = tower.offset_to(other);
        ring = clip(&ring, |corner| corner.0 * x + corner.1 * y - (x * x + y * y) / 2.0);
    }
    Area::polygon(ring.into_iter().map(|(x, y)| tower.offset(Metres(x), Metres(y))).collect()).ok()
}

/// The stretch of river that a gauge speaks for: halfway to the gauges on either side, within reason.
pub(crate) fn river_stretch(gauge: Point, others: &[Point]) -> Option<Area> {
    let radius = spacing(gauge, others, 2).map_or(ALONE, |spacing| spacing * 0.5);
    Area::circle(gauge, Metres(radius.0.clamp(300.0, 15_000.0))).ok()
}

/// The distance to the `nth` nearest of `others`, or to the furthest if there are fewer.
fn spacing(centre: Point, others: &[Point], nth: usize) -> Option<Metres> {
    others.iter().take(nth).next_back().map(|&other| centre.distance(other))
}

/// The part of a convex ring on which the linear function `excess` is not positive.
fn clip(ring: &[(f64, f64)], excess: impl Fn((f64, f64)) -> f64) -> Vec<(f64, f64)> {
    let mut kept = Vec::with_capacity(ring.len() + 1);
    for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let (before, after) = (excess(from), excess(to));
        kept.extend((before <= 0.0).then_some(from));
        if (before <= 0.0) != (after <= 0.0) {
            let share = before / (before - after);
            kept.push((from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)));
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tower_among_four_others_serves_the_square_between_them() {
        let tower = Point::from_lat_lon(-65.0, 179.999).unwrap();
        let others = [(1e3, 0.0), (0.0, 1e3), (-1e3, 0.0), (0.0, -1e3)]
            .map(|(x, y)| tower.offset(Metres(x), Metres(y)));
        let area = service_area(tower, &others, Metres(5000.0)).unwrap();
        assert!((area.area_km2() - 1.0).abs() < 0.01);
        assert!(area.contains(tower.offset(Metres(490.0), Metres(490.0))));
        assert!(!area.contains(tower.offset(Metres(510.0), Metres(0.0))));
    }
}
