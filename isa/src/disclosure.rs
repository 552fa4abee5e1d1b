//! What a data provider lets its agent reveal.
//!
//! The limits apply where queries meet sites, and not to the finished reports. Otherwise whoever asks could still
//! find a sensor, by asking about smaller and smaller areas and seeing which are answered.

use std::fmt;
use std::sync::Arc;

use roundtable_ontology::{Area, Metres, Name, Point};

use crate::grid::Grid;

/// A grid's cells are only nearly square. With this much to spare, none is below the limit.
const SPARE: f64 = 1.05;

/// The least of its shown area that a site is taken to speak for.
const MIN_SHARE: f64 = 1.0 / 256.0;

type Pseudonym = Arc<dyn Fn(&str) -> Name + Send + Sync>;

/// The smallest area and count that an agent may reveal.
#[derive(Clone)]
pub struct Disclosure {
    min_side: Metres,
    pub(crate) min_count: u32,
    pseudonym: Pseudonym,
}

impl Disclosure {
    /// A site smaller than a square of `min_side` is shown as the cell of a grid that coarse, and under the
    /// `pseudonym` of its name. A finding that rests on fewer than `min_count` is withheld. So is one that rests
    /// on none, or silence would say that there are a few.
    pub fn new(
        min_side: Metres,
        min_count: u32,
        pseudonym: impl Fn(&str) -> Name + Send + Sync + 'static,
    ) -> Self {
        Self { min_side, min_count, pseudonym: Arc::new(pseudonym) }
    }

    /// An area that was drawn from raw records, as it may be shown: the coarse cells around it. However large it is,
    /// its corners may be somebody's positions.
    pub fn blur(&self, area: &Area) -> Area {
        if self.min_side.0 == 0.0 {
            return area.clone();
        }
        let (grid, bounds) = (Grid::new(self.min_side * SPARE), area.bounds());
        let cell = |lat, lon| *grid.area(grid.cell(Point::wrapping(lat, lon))).bounds();
        cell(bounds.south(), bounds.west()).union(&cell(bounds.north(), bounds.east())).into()
    }

    /// A name as it may be shown or kept.
    pub fn pseudonym(&self, name: &str) -> Name {
        (self.pseudonym)(name)
    }

    pub(crate) fn show(&self, name: &Name, area: &Area) -> Shown {
        if self.min_side.0 == 0.0 || area.area_km2() >= (self.min_side.0 / 1e3).powi(2) {
            return Shown::as_it_is(name.clone(), area.clone());
        }
        let grid = Grid::new(self.min_side * SPARE);
        let cell = grid.area(grid.cell(area.centre()));
        // In powers of four, since its exact size would tell which site it is.
        let share = 4_f64.powf((area.area_km2() / cell.area_km2()).max(MIN_SHARE).log(4.0).round());
        Shown { name: (self.pseudonym)(name), area: cell, share }
    }

    /// Whether what rests on this count may be told. `None` is for what counts nobody.
    pub fn permits(&self, count: Option<f64>) -> bool {
        count.is_none_or(|count| count >= f64::from(self.min_count))
    }
}

/// A site as others may know it.
#[derive(Debug)]
pub(crate) struct Shown {
    pub(crate) name: Name,
    pub(crate) area: Area,
    /// How much of that area it really covers.
    share: f64,
}

impl Shown {
    pub(crate) fn as_it_is(name: Name, area: Area) -> Self {
        Self { name, area, share: 1.0 }
    }

    /// Trouble at the site is trouble in the whole cell, but calm there says little about the rest of it.
    pub(crate) fn weigh(&self, log_ratio: f32) -> f64 {
        f64::from(log_ratio) * if log_ratio < 0.0 { self.share } else { 1.0 }
    }
}

/// No limits.
impl Default for Disclosure {
    fn default() -> Self {
        Self::new(Metres(0.0), 0, |name| name.into())
    }
}

impl fmt::Debug for Disclosure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Disclosure({} m, {})", self.min_side.0, self.min_count)
    }
}
