//! Polygons laid flat, and made fit for `geo`'s topology, which is defined only for valid ones.
//!
//! Coordinates here are whole nanodegrees, a tenth of a millimetre. Shifting them by a turn of the Earth is
//! then exact, and corners that are in line as decimals are in line as floats.

use geo::{
    BooleanOps, BoundingRect, ConvexHull, Coord, CoordsIter, IsConvex, MapCoords, MultiPoint, MultiPolygon,
    Polygon, Rect, Translate, Validation,
};

use super::{Area, Point};

/// One degree on the plane.
pub(super) const DEGREE: f64 = 1e9;
const TURN: f64 = 360.0 * DEGREE;
/// What a shape with no width is widened by on each side: about a centimetre.
const HAIR: f64 = 100.0;

pub(super) fn flat(degrees: Coord) -> Coord {
    Coord { x: (degrees.x * DEGREE).round(), y: (degrees.y * DEGREE).round() }
}

pub(super) fn on_earth(corner: Coord) -> Point {
    let turns = if corner.x.abs() <= TURN / 2.0 { 0.0 } else { (corner.x / TURN).round() };
    Point::wrapping(corner.y / DEGREE, (corner.x - turns * TURN) / DEGREE)
}

impl Area {
    /// Its polygons, each once.
    pub(super) fn laid_flat(&self) -> MultiPolygon {
        valid(self.flat_parts().collect())
    }

    /// Its polygons at every turn of the Earth at which they reach the meridians of `window`, with no seam
    /// where they meet.
    pub(super) fn laid_under(&self, window: Rect) -> MultiPolygon {
        let reaches =
            |part: Rect| part.min().x - HAIR <= window.max().x && window.min().x <= part.max().x + HAIR;
        let copies = self.flat_parts().flat_map(|part| {
            [-2.0, -1.0, 0.0, 1.0, 2.0].into_iter().map(move |turns| part.translate(turns * TURN, 0.0))
        });
        valid(copies.filter(|copy| copy.bounding_rect().is_some_and(reaches)).collect())
    }

    /// Side by side even across the antimeridian, since uniting is the less exact the wider they spread.
    fn flat_parts(&self) -> impl Iterator<Item = Polygon> {
        let middle = self.bounds().centre().lon() * DEGREE;
        self.0.polygons.iter().map(move |polygon| {
            let part = polygon.plane.map_coords(flat);
            let turns = part.bounding_rect().map_or(0.0, |rect| (middle - rect.center().x) / TURN);
            part.translate(turns.round() * TURN, 0.0)
        })
    }
}

/// The convex hull, widened by a hair if the corners are all in line.
pub(super) fn hull(corners: impl Iterator<Item = Coord>) -> Polygon {
    let corners: MultiPoint = corners.collect();
    let hull = corners.convex_hull();
    if geo::Area::unsigned_area(&hull) > 0.0 {
        return hull;
    }
    let around = [(-HAIR, -HAIR), (HAIR, -HAIR), (HAIR, HAIR), (-HAIR, HAIR)].map(Coord::from);
    corners.iter().flat_map(|corner| around.map(|step| corner.0 + step)).collect::<MultiPoint>().convex_hull()
}

/// The ground that the parts cover, even if they touch, overlap, cross themselves or have no width.
fn valid(parts: Vec<Polygon>) -> MultiPolygon {
    let parts = MultiPolygon(parts);
    if parts.0.is_empty() || matches!(&parts.0[..], [only] if is_plainly_valid(only)) {
        return parts;
    }
    let united = parts.iter().fold(MultiPolygon::empty(), |united, part| united.union(part));
    // Uniting rounds to a grid of its own, which would part edges that touch.
    let (xs, ys) = (Marks::new(&parts, |corner| corner.x), Marks::new(&parts, |corner| corner.y));
    let slack = xs.extent().max(ys.extent()) * UNION_ERROR;
    let mut united =
        united.map_coords(|corner| Coord { x: xs.snap(corner.x, slack), y: ys.snap(corner.y, slack) });
    united.0.retain(|part| geo::Area::unsigned_area(part) > 0.0);
    if united.0.is_empty() { hull(parts.coords_iter()).into() } else { united }
}

/// Boxes and hulls are. The full check takes quadratic time, so only small rings get it.
fn is_plainly_valid(polygon: &Polygon) -> bool {
    let ring = polygon.exterior();
    polygon.interiors().is_empty()
        && ring.0.len() <= 64
        && geo::Area::unsigned_area(polygon) > 0.0
        && ring.is_strictly_convex()
        && polygon.is_valid()
}

/// How far uniting may move a corner, as a share of the extent: a few steps of a 29-bit grid.
const UNION_ERROR: f64 = 1e-8;

/// The places on one axis at which there are corners, in order.
struct Marks(Vec<f64>);

impl Marks {
    fn new(parts: &MultiPolygon, axis: fn(Coord) -> f64) -> Self {
        let mut marks: Vec<f64> = parts.coords_iter().map(axis).collect();
        marks.sort_unstable_by(f64::total_cmp);
        Self(marks)
    }

    fn extent(&self) -> f64 {
        self.0.last().zip(self.0.first()).map_or(0.0, |(last, first)| last - first)
    }

    /// The nearest mark if one is within `slack`, or else the nearest whole place.
    fn snap(&self, place: f64, slack: f64) -> f64 {
        let next = self.0.partition_point(|&mark| mark < place);
        let off = |mark: &f64| (mark - place).abs();
        let neighbours = self.0.iter().skip(next.saturating_sub(1)).take(2).copied();
        neighbours
            .filter(|mark| off(mark) <= slack)
            .min_by(|a, b| off(a).total_cmp(&off(b)))
            .unwrap_or(place.round())
    }
}
