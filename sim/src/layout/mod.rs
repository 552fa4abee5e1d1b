//! What stands still in a city: towers, bus routes, gauges and districts.

mod river;
mod routes;
mod towers;

pub(crate) use river::Gauge;
use roundtable_ontology::{Bounds, BoundsIndex, Metres, Point};
pub(crate) use routes::{HOP_M, Halt, Line};
pub(crate) use towers::Tower;

use crate::CitySettings;
use crate::plane::{Patch, Spot};

pub(crate) struct Layout {
    pub(crate) centre: Point,
    pub(crate) towers: Vec<Tower>,
    pub(crate) lines: Vec<Line>,
    pub(crate) gauges: Vec<Gauge>,
    tower_index: BoundsIndex<usize>,
    line_index: BoundsIndex<usize>,
    /// Districts are squares with sides of this many metres.
    district_m: f64,
}

impl Layout {
    pub(crate) fn new(settings: &CitySettings, prefix: &str) -> Self {
        let centre = settings.centre;
        let towers = towers::build(settings, prefix);
        let lines = routes::build(settings, &towers);
        let cell = |tower: &Tower| Bounds::from(tower.spot.on_earth(centre)).padded(Metres(tower.reach_m));
        Self {
            centre,
            tower_index: index(towers.iter().map(cell)),
            line_index: index(lines.iter().map(|line| line.bounds(centre))),
            towers,
            lines,
            gauges: river::build(settings),
            district_m: (settings.radius_m() / 2.5).clamp(1000.0, 3000.0),
        }
    }

    /// The towers that may reach into the patch, each with its place in [`towers`](Self::towers).
    pub(crate) fn towers_near(&self, patch: &Patch) -> impl Iterator<Item = (usize, &Tower)> + use<'_> {
        self.tower_index.meeting(&patch.bounds(self.centre)).into_iter().map(|at| (at, &self.towers[at]))
    }

    /// The lines that may run through the patch, each with its place in [`lines`](Self::lines).
    pub(crate) fn lines_near(&self, patch: &Patch) -> impl Iterator<Item = (usize, &Line)> + use<'_> {
        self.line_index.meeting(&patch.bounds(self.centre)).into_iter().map(|at| (at, &self.lines[at]))
    }

    /// The middle of the spot's district, and a radius that holds all of that district.
    pub(crate) fn district(&self, spot: Spot) -> (Spot, Metres) {
        let middle = |metres: f64| (metres / self.district_m).round() * self.district_m;
        let radius = (self.district_m * std::f64::consts::FRAC_1_SQRT_2).ceil();
        (Spot { east: middle(spot.east), north: middle(spot.north) }, Metres(radius))
    }
}

fn index(boxes: impl Iterator<Item = Bounds>) -> BoundsIndex<usize> {
    let mut index = BoundsIndex::default();
    boxes.enumerate().for_each(|(at, bounds)| index.insert(&bounds, at));
    index
}
