//! Counting the circles around a point, of which there are thousands when a whole city talks of one thing.
//!
//! They are filed by their centres in cubes of space, which have no seam at the antimeridian or the poles. A count runs
//! through the plain lists of at most eight cubes for each size of circle, with no trigonometry.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use roundtable_ontology::{Metres, Point};
use rustc_hash::FxHashMap;

type Position = [f64; 3];
type Cube = [i32; 3];

/// Its radius is a straight line, which at 100 km is a metre shorter than the way over the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Circle {
    centre: Position,
    radius: f64,
}

impl Circle {
    pub(super) fn new(centre: Point, radius: Metres) -> Self {
        Self { centre: centre.cartesian(), radius: radius.0 }
    }

    /// The next power of two from its radius. Its cubes are twice as wide.
    fn size(&self) -> u32 {
        (self.radius.ceil() as u32).next_power_of_two()
    }

    fn is_centred_within(&self, distance: f64, [x, y, z]: Position) -> bool {
        let [a, b, c] = self.centre;
        (a - x).powi(2) + (b - y).powi(2) + (c - z).powi(2) <= distance.powi(2)
    }
}

/// By size and cube, the oldest first.
#[derive(Debug, Default)]
pub(super) struct Circles(BTreeMap<u32, FxHashMap<Cube, VecDeque<Circle>>>);

impl Circles {
    pub(super) fn insert(&mut self, circle: Circle) {
        let size = circle.size();
        self.0.entry(size).or_default().entry(cube(circle.centre, size)).or_default().push_back(circle);
    }

    /// Takes out one like this. That is quick for the oldest.
    pub(super) fn remove(&mut self, circle: Circle) {
        let size = circle.size();
        if let Entry::Occupied(mut filed) = self.0.entry(size).or_default().entry(cube(circle.centre, size))
            && let Some(at) = filed.get().iter().position(|it| *it == circle)
        {
            filed.get_mut().remove(at);
            if filed.get().is_empty() {
                filed.remove();
            }
        }
    }

    /// How many hold the point.
    pub(super) fn holding(&self, point: Point) -> usize {
        self.count(point, f64::from, |circle| circle.radius)
    }

    /// How many have their centres so near to the point.
    pub(super) fn centred_within(&self, distance: Metres, point: Point) -> usize {
        self.count(point, |_| distance.0, |_| distance.0)
    }

    /// How many are centred within their `limit` of the point, which is at most `furthest` for their size.
    fn count(&self, point: Point, furthest: impl Fn(u32) -> f64, limit: impl Fn(&Circle) -> f64) -> usize {
        let (position, mut count) = (point.cartesian(), 0);
        for (&size, cubes) in &self.0 {
            let [low, high] =
                [-1.0, 1.0].map(|sign| cube(position.map(|it| it + sign * furthest(size)), size));
            let along = |axis: usize| low[axis]..=high[axis];
            let around = along(0).flat_map(|x| along(1).flat_map(move |y| along(2).map(move |z| [x, y, z])));
            let near = around.filter_map(|cube| cubes.get(&cube)).flatten();
            count += near.filter(|circle| circle.is_centred_within(limit(circle), position)).count();
        }
        count
    }
}

fn cube(position: Position, size: u32) -> Cube {
    position.map(|metres| (metres / (2.0 * f64::from(size))).floor() as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_those_of_measuring_each_circle_anywhere_on_earth() {
        for (lat, lon) in [(48.0, 15.0), (-17.0, 179.99), (89.95, 0.0), (0.0, 0.0)] {
            let scatter = |n: u32, turn: f64| Metres(20_000.0 * (f64::from(n) * turn).sin());
            let spot = |n: u32| Point::wrapping(lat, lon).offset(scatter(n, 12.9898), scatter(n, 78.233));
            let all: Vec<_> =
                (0..900).map(|n| (spot(n % 700), Metres(1500.0 * f64::from(1 + n % 7)))).collect();
            let mut circles = Circles::default();
            all.iter().for_each(|&(centre, radius)| circles.insert(Circle::new(centre, radius)));
            let (gone, kept) = all.split_at(100);
            gone.iter().rev().for_each(|&(centre, radius)| circles.remove(Circle::new(centre, radius)));

            for point in (1000..1050).map(spot) {
                let holding = kept.iter().filter(|(centre, radius)| centre.distance(point) <= *radius);
                assert_eq!(circles.holding(point), holding.count());
                let near = kept.iter().filter(|(centre, _)| centre.distance(point) <= Metres(3000.0));
                assert_eq!(circles.centred_within(Metres(3000.0), point), near.count());
            }
            kept.iter().for_each(|&(centre, radius)| circles.remove(Circle::new(centre, radius)));
            assert!(circles.0.values().all(FxHashMap::is_empty));
        }
    }
}
