//! A place as a post has it: a centre, and how far from that it may be.

use roundtable_ontology::{Bounds, Metres, Point, Post};

/// Half the way round the Earth.
pub(super) const MAX_RADIUS: Metres = Metres(2e7);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Circle {
    pub(super) centre: Point,
    pub(super) radius: Metres,
}

impl Circle {
    /// The post's own position. A device with no fix gives 0, 0.
    pub(super) fn of(post: &Post) -> Option<Self> {
        let centre = post.point.filter(|point| point.lat() != 0.0 || point.lon() != 0.0)?;
        Some(Self { centre, radius: post.radius })
    }

    /// One that holds all of these, if there are any.
    pub(super) fn around(circles: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        let about = |centre: Point| {
            let reach = circles.clone().map(|circle| centre.distance(circle.centre) + circle.radius);
            Self { centre, radius: reach.fold(Metres(0.0), Metres::max).min(MAX_RADIUS) }
        };
        let widest = about(circles.clone().max_by(|a, b| a.radius.0.total_cmp(&b.radius.0))?.centre);
        let middle = about(circles.clone().map(Self::bounds).reduce(|a, b| a.union(&b))?.centre());
        Some(if middle.radius < widest.radius { middle } else { widest })
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.centre.distance(other.centre) <= self.radius + other.radius
    }

    pub(super) fn bounds(self) -> Bounds {
        Bounds::from(self.centre).padded(self.radius)
    }
}
