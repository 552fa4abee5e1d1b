//! From the Earth to a map's frame.
//!
//! The projection is azimuthal equidistant about the middle of what is shown. It has no seam at the
//! antimeridian, keeps shapes at any latitude, and over 400 km its scale is true to a part in a thousand.

use std::collections::BTreeSet;

use roundtable_ontology::{Area, Bounds, Metres, Point, Shape};

use crate::write::rounded;

/// The frame, in the units of the paths drawn in it.
pub(super) const WIDTH: f64 = 800.0;
pub(super) const HEIGHT: f64 = 600.0;
/// A single point is shown with its neighbourhood.
const LEAST_WIDTH_M: f64 = 2400.0;
/// An edge that is straight in degrees bends on the map, so it is drawn in pieces of this many degrees.
const PIECE_DEGREES: f64 = 0.5;

/// A rectangle in the frame, or on the ground in metres.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) left: f64,
    pub(super) top: f64,
    pub(super) right: f64,
    pub(super) bottom: f64,
}

impl Extent {
    fn around(points: impl Iterator<Item = [f64; 2]>) -> Self {
        let none = Self { left: f64::MAX, top: f64::MAX, right: f64::MIN, bottom: f64::MIN };
        points.fold(none, |so_far, [x, y]| Self {
            left: so_far.left.min(x),
            top: so_far.top.min(y),
            right: so_far.right.max(x),
            bottom: so_far.bottom.max(y),
        })
    }

    pub(super) fn middle(self) -> [f64; 2] {
        [self.left.midpoint(self.right), self.top.midpoint(self.bottom)]
    }
}

/// SVG path data for some areas.
pub(super) struct Drawing {
    /// Those that are large enough to have a shape.
    pub(super) outlines: String,
    /// The others, as lines of no length for a round pen.
    pub(super) dots: String,
}

/// The part of the Earth that one map shows.
pub(super) struct View {
    origin: Point,
    /// The middle of the frame, in metres east and south of the origin.
    middle: [f64; 2],
    metres_per_unit: f64,
}

impl View {
    /// The view in which `bounds` takes up the share `fill` of the frame's width or height.
    pub(super) fn of(bounds: &Bounds, fill: f64) -> Self {
        let origin = bounds.centre();
        let ground =
            Self { origin, middle: [WIDTH / 2.0, HEIGHT / 2.0], metres_per_unit: 1.0 }.extent(bounds);
        let needed = ((ground.right - ground.left) / WIDTH).max((ground.bottom - ground.top) / HEIGHT);
        Self { origin, middle: ground.middle(), metres_per_unit: (needed / fill).max(LEAST_WIDTH_M / WIDTH) }
    }

    /// The distance from the left edge to the right.
    pub(super) fn width(&self) -> Metres {
        Metres(WIDTH * self.metres_per_unit)
    }

    /// The rectangle that a box takes up.
    pub(super) fn extent(&self, bounds: &Bounds) -> Extent {
        Extent::around(self.ring(&corners(bounds)).into_iter())
    }

    /// A box as path data, in one piece also across the antimeridian.
    pub(super) fn outline(&self, bounds: &Bounds) -> String {
        closed_path(&self.ring(&corners(bounds)))
    }

    /// The areas that are in view. Those smaller than `dot` units become dots, of which only one is kept in
    /// any spot: a map's size is bounded by its frame, not by the number of cells.
    pub(super) fn draw<'a>(&self, areas: impl IntoIterator<Item = &'a Area>, dot: f64) -> Drawing {
        let in_view = Bounds::from(self.origin).padded(self.width());
        let (mut outlines, mut dots, mut spots) = (String::new(), String::new(), BTreeSet::new());
        for area in areas.into_iter().filter(|area| in_view.intersects(area.bounds())) {
            let size = area.bounds().width().max(area.bounds().height()).0 / self.metres_per_unit;
            let [x, y] = self.project(area.centre());
            if !(-size..WIDTH + size).contains(&x) || !(-size..HEIGHT + size).contains(&y) {
                continue;
            }
            match area.shape() {
                Shape::Circle(_, radius) if size >= dot => {
                    let r = rounded(radius.0 / self.metres_per_unit, 1);
                    let (left, across) = (x - r, 2.0 * r);
                    outlines +=
                        &format!("M{left:.1} {y:.1}a{r} {r} 0 0 0 {across} 0a{r} {r} 0 0 0 -{across} 0z");
                }
                Shape::Polygons(parts) if size >= dot => {
                    outlines.extend(parts.iter().flat_map(|rings| self.polygon(rings)));
                }
                _ if spots.insert([x, y].map(|at| (at * 2.0 / dot).round() as i64)) => {
                    dots += &format!("M{x:.0} {y:.0}h0");
                }
                _ => {}
            }
        }
        Drawing { outlines, dots }
    }

    /// Outer rings are wound like the circles, and holes the other way, so that overlapping areas stay filled
    /// and holes stay empty.
    fn polygon(&self, rings: &[Vec<Point>]) -> impl Iterator<Item = String> {
        rings.iter().enumerate().map(|(position, corners)| {
            let mut ring = self.ring(corners);
            let edges = ring.iter().zip(ring.iter().cycle().skip(1));
            let anticlockwise = edges.map(|([x0, y0], [x1, y1])| (x1 - x0) * (y0 + y1)).sum::<f64>() > 0.0;
            if anticlockwise != (position == 0) {
                ring.reverse();
            }
            closed_path(&ring)
        })
    }

    fn ring(&self, corners: &[Point]) -> Vec<[f64; 2]> {
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let along = edges.flat_map(|(from, to)| {
            let north = to.lat() - from.lat();
            let east = (to.lon() - from.lon() + 180.0).rem_euclid(360.0) - 180.0;
            let pieces = (north.hypot(east) / PIECE_DEGREES).ceil().max(1.0);
            let shares = (0..pieces as u32).map(move |piece| f64::from(piece) / pieces);
            shares.map(move |share| Point::wrapping(from.lat() + north * share, from.lon() + east * share))
        });
        along.map(|point| self.project(point)).collect()
    }

    /// Where a point lies in the frame.
    pub(super) fn project(&self, point: Point) -> [f64; 2] {
        let ((east, north), [middle_east, middle_south]) = (self.origin.offset_to(point), self.middle);
        [
            WIDTH / 2.0 + (east.0 - middle_east) / self.metres_per_unit,
            HEIGHT / 2.0 - (north.0 + middle_south) / self.metres_per_unit,
        ]
    }
}

/// A box as a ring, with corners along its parallels so that no edge could go the wrong way round the Earth.
fn corners(bounds: &Bounds) -> Vec<Point> {
    let lons =
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| bounds.west() + (bounds.east() - bounds.west()) * share);
    let south = lons.into_iter().map(|lon| Point::wrapping(bounds.south(), lon));
    south.chain(lons.into_iter().rev().map(|lon| Point::wrapping(bounds.north(), lon))).collect()
}

fn closed_path(ring: &[[f64; 2]]) -> String {
    let mut corners: Vec<_> = ring.iter().map(|[x, y]| format!("{x:.0} {y:.0}")).collect();
    corners.dedup();
    format!("M{}z", corners.join(" "))
}
