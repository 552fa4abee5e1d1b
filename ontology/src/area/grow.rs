//! Larger areas made from smaller ones: hulls, buffers and projections.

use std::f64::consts::{PI, TAU};

use geo::{BooleanOps, Buffer, Coord, CoordsIter, LineString, MapCoords, MultiLineString, MultiPolygon};

use super::plane::{self, DEGREE};
use super::point::unwrap_lon;
use super::polygon::{pieces, rings};
use super::{Area, AreaError, Bounds, Metres, Point, Shape};

/// A polygon with so many sides around a circle is half a percent wider than it.
const CIRCLE_SIDES: u32 = 32;

impl Area {
    /// The convex hull of the areas, if there are any. Where they span half the Earth's longitudes, no shape
    /// is convex, and it is their box.
    pub fn hull(areas: &[Self]) -> Option<Self> {
        let (first, others) = areas.split_first()?;
        if others.iter().all(|other| other == first) && first.disc().is_some() {
            return Some(first.clone());
        }
        let bounds = others.iter().fold(*first.bounds(), |bounds, other| bounds.union(other.bounds()));
        if bounds.east() - bounds.west() >= 180.0 {
            return Some(bounds.into());
        }
        let middle = bounds.centre().lon();
        let flat =
            |corner: Point| plane::flat(Coord { x: unwrap_lon(corner.lon(), middle), y: corner.lat() });
        let hull = plane::hull(areas.iter().flat_map(Self::corners).map(flat));
        Self::polygon(hull.exterior().coords().copied().map(plane::on_earth).collect()).ok()
    }

    /// All within `margin` of it. Polygons grow on a map centred on them, which is true to a percent for
    /// 1,500 km around.
    pub fn buffer(&self, margin: Metres) -> Result<Self, AreaError> {
        // What is no radius is no margin either.
        Self::circle(self.centre(), margin)?;
        match self.disc() {
            Some((centre, radius)) => Self::circle(centre, radius + margin),
            None if margin.0 == 0.0 => Ok(self.clone()),
            None => self.buffer_polygons(margin),
        }
    }

    fn buffer_polygons(&self, margin: Metres) -> Result<Self, AreaError> {
        let centre = self.centre();
        let to_map = |ring: &LineString| -> LineString {
            let offsets = pieces(ring).map(|(corner, _)| centre.offset_to(corner));
            offsets.map(|(east, north)| (east.0, north.0)).collect()
        };
        let from_map = |ring: &LineString| {
            ring.coords().map(|corner| centre.offset(Metres(corner.x), Metres(corner.y))).collect()
        };
        let parts = self.laid_flat().map_coords(|corner| corner / DEGREE);
        let mapped: MultiPolygon = parts
            .iter()
            .map(|part| {
                geo::Polygon::new(to_map(part.exterior()), part.interiors().iter().map(to_map).collect())
            })
            .collect();
        // Widening the outline works for slivers too, of which `geo`'s buffer of a polygon leaves nothing.
        let outline: MultiLineString = mapped.iter().flat_map(rings).cloned().collect();
        let grown = outline.buffer(margin.0).union(&mapped);
        Self::polygons(grown.iter().map(|part| rings(part).map(from_map).collect()).collect())
    }

    /// Points whose convex hull holds it.
    fn corners(&self) -> Vec<Point> {
        match self.shape() {
            Shape::Point(point) => vec![*point],
            Shape::Circle(centre, radius) => {
                // The extra thousandth makes up for sides that are straight in degrees, not on the ground.
                let reach = *radius * (1.001 / (PI / f64::from(CIRCLE_SIDES)).cos());
                let bearings = (0..CIRCLE_SIDES).map(|side| TAU * f64::from(side) / f64::from(CIRCLE_SIDES));
                bearings.map(|bearing| centre.offset(reach * bearing.sin(), reach * bearing.cos())).collect()
            }
            Shape::Polygons(_) => self.laid_flat().exterior_coords_iter().map(plane::on_earth).collect(),
        }
    }
}

impl Bounds {
    /// The box with each edge moved on by `times` what it has moved outward since `earlier`. An edge that has
    /// moved inward stays, and so do all if `times` is not above zero.
    pub fn projected(&self, earlier: &Self, times: f64) -> Self {
        let (west, east) = earlier.edges_near(self.west().midpoint(self.east()));
        let onward = |moved: f64| if moved > 0.0 && times > 0.0 { (moved * times).min(360.0) } else { 0.0 };
        Self::from_edges(
            self.west() - onward(west - self.west()),
            self.south() - onward(earlier.south() - self.south()),
            self.east() + onward(self.east() - east),
            self.north() + onward(self.north() - earlier.north()),
        )
    }
}
