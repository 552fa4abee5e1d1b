//! The region connection calculus, RCC-8.
//!
//! Discs are compared in metres on the sphere, and polygons on the plane of longitude and latitude. A point
//! counts as a region with no extent, so one on an area's edge is a tangential part of it.

use geo::coordinate_position::{CoordPos, CoordinatePosition};
use geo::dimensions::Dimensions;
use geo::relate::IntersectionMatrix;
use geo::{BoundingRect, Coord, MapCoords, Rect, Relate};

use super::plane::{DEGREE, flat};
use super::polygon::{distance_to_pieces, pieces, rings};
use super::{Area, Bounds, Metres, Point};

/// A circle's edge meets what is this near, since computed distances never agree exactly.
const TOUCH_M: f64 = 0.01;

/// How one area lies to another. Exactly one of these holds for any two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AreaRelation {
    /// They have no point in common.
    Disconnected,
    /// Only their edges meet.
    Touches,
    /// They share some ground, and each has some of its own.
    Overlaps,
    /// They cover the same ground.
    Equals,
    /// It lies in the other, and reaches its edge.
    TangentialPart,
    /// It lies in the other, clear of its edge.
    InteriorPart,
    /// The converse of [`TangentialPart`](Self::TangentialPart).
    HasTangentialPart,
    /// The converse of [`InteriorPart`](Self::InteriorPart).
    HasInteriorPart,
}

impl AreaRelation {
    /// The relation with the two areas swapped.
    pub fn converse(self) -> Self {
        match self {
            Self::TangentialPart => Self::HasTangentialPart,
            Self::InteriorPart => Self::HasInteriorPart,
            Self::HasTangentialPart => Self::TangentialPart,
            Self::HasInteriorPart => Self::InteriorPart,
            symmetric => symmetric,
        }
    }

    /// Whether all of the first area lies in the second.
    pub fn is_inside(self) -> bool {
        matches!(self, Self::Equals | Self::TangentialPart | Self::InteriorPart)
    }

    /// For an area that stays so many metres clear of the other's edge, on the inside.
    fn part(clearance_m: f64) -> Option<Self> {
        let part = if clearance_m > TOUCH_M { Self::InteriorPart } else { Self::TangentialPart };
        (clearance_m >= -TOUCH_M).then_some(part)
    }

    /// For two areas so many metres apart, of which neither lies in the other.
    fn apart(gap_m: f64) -> Self {
        if gap_m > TOUCH_M {
            Self::Disconnected
        } else if gap_m >= -TOUCH_M {
            Self::Touches
        } else {
            Self::Overlaps
        }
    }
}

impl Area {
    /// How it lies to `other`.
    pub fn relation(&self, other: &Self) -> AreaRelation {
        let reach = |area: &Self| area.bounds().padded(Metres(TOUCH_M));
        if !reach(self).intersects(&reach(other)) {
            return AreaRelation::Disconnected;
        }
        match (self.disc(), other.disc()) {
            (Some(a), Some(b)) => disc_to_disc(a, b),
            (Some((point, Metres(0.0))), None) => point_to_polygons(point, other),
            (Some(disc), None) => circle_to_polygons(disc, &reach(self), other),
            (None, Some(_)) => other.relation(self).converse(),
            (None, None) => polygons_to_polygons(self, other),
        }
    }
}

fn disc_to_disc(
    (a, Metres(a_radius)): (Point, Metres),
    (b, Metres(b_radius)): (Point, Metres),
) -> AreaRelation {
    let between = a.distance(b).0;
    match (
        AreaRelation::part(b_radius - a_radius - between),
        AreaRelation::part(a_radius - b_radius - between),
    ) {
        (Some(_), Some(_)) => AreaRelation::Equals,
        (Some(part), None) => part,
        (None, Some(part)) => part.converse(),
        (None, None) => AreaRelation::apart(between - (a_radius + b_radius)),
    }
}

fn point_to_polygons(point: Point, polygons: &Area) -> AreaRelation {
    let place = flat(Coord { x: point.lon(), y: point.lat() });
    match polygons.laid_under(Rect::new(place, place)).coordinate_position(&place) {
        CoordPos::Inside => AreaRelation::InteriorPart,
        CoordPos::OnBoundary => AreaRelation::TangentialPart,
        CoordPos::Outside => AreaRelation::Disconnected,
    }
}

fn circle_to_polygons(
    (centre, Metres(radius)): (Point, Metres),
    reach: &Bounds,
    polygons: &Area,
) -> AreaRelation {
    let outline = polygons.0.polygons.iter().flat_map(|polygon| polygon.outline());
    let furthest = outline.map(|point| centre.distance(point).0).fold(0.0, f64::max);
    let antipode = Point::wrapping(-centre.lat(), centre.lon() + 180.0);
    if let Some(part) = AreaRelation::part(radius - furthest).filter(|_| !polygons.contains(antipode)) {
        return part.converse();
    }
    let window = Rect::new((reach.west(), reach.south()), (reach.east(), reach.north())).map_coords(flat);
    let near = polygons.laid_under(window).map_coords(|corner| corner / DEGREE);
    let clearance = distance_to_pieces(centre, near.iter().flat_map(rings).flat_map(pieces)).0 - radius;
    if polygons.contains(centre) {
        AreaRelation::part(clearance).unwrap_or(AreaRelation::Overlaps)
    } else {
        AreaRelation::apart(clearance)
    }
}

/// Each is laid on the other in turn, because two wide areas can meet on both sides of the Earth.
fn polygons_to_polygons(a: &Area, b: &Area) -> AreaRelation {
    let (Some(a_on_b), Some(b_on_a)) = (laid_on(a, b), laid_on(b, a)) else {
        return AreaRelation::Disconnected;
    };
    let part = |matrix: &IntersectionMatrix| match matrix.get(CoordPos::OnBoundary, CoordPos::OnBoundary) {
        Dimensions::Empty => AreaRelation::InteriorPart,
        _ => AreaRelation::TangentialPart,
    };
    match (a_on_b.is_within(), b_on_a.is_within()) {
        (true, true) => AreaRelation::Equals,
        (true, false) => part(&a_on_b),
        (false, true) => part(&b_on_a).converse(),
        _ if a_on_b.is_disjoint() && b_on_a.is_disjoint() => AreaRelation::Disconnected,
        _ if a_on_b.is_touches() || b_on_a.is_touches() => AreaRelation::Touches,
        _ => AreaRelation::Overlaps,
    }
}

fn laid_on(upper: &Area, lower: &Area) -> Option<IntersectionMatrix> {
    let upper = upper.laid_flat();
    Some(upper.relate(&lower.laid_under(upper.bounding_rect()?)))
}
