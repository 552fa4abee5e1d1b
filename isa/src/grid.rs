//! Square cells over the whole Earth, for what is not counted at fixed sensors.

use std::cell::RefCell;

use roundtable_ontology::{Area, Bounds, Metres, Name, Point};
use serde::{Deserialize, Serialize};

const METRES_PER_DEGREE: f64 = 111_195.0;
/// This many rows share their columns, so that a city's cells line up and still stay nearly square.
const ROWS_IN_BAND: i32 = 128;

/// A cell of a [`Grid`]: its row from the equator, and its column from the antimeridian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Cell(i32, i32);

impl Cell {
    pub(crate) fn name(self) -> Name {
        smol_str::format_smolstr!("{}:{}", self.0, self.1)
    }
}

/// So many bands' numbers of columns are remembered. With cells of 500 m that is 2,000 km from north to south.
const REMEMBERED: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    /// A cell's height in degrees.
    height: f64,
    /// How many rows a band has.
    rows: i32,
    /// Bands that were met, each with its number of columns.
    bands: RefCell<[(i32, f64); REMEMBERED]>,
}

impl Grid {
    pub(crate) fn new(side: Metres) -> Self {
        let height = side.0 / METRES_PER_DEGREE;
        // A band is at most a degree high, so that large cells stay square too.
        let rows = ROWS_IN_BAND.min((1.0 / height) as i32).max(1);
        Self { height, rows, bands: RefCell::new([(i32::MIN, 0.0); REMEMBERED]) }
    }

    pub(crate) fn cell(&self, point: Point) -> Cell {
        // Without SSE4, `floor` is a call into the library.
        let rows = point.lat() / self.height;
        let row = rows as i32 - i32::from(f64::from(rows as i32) > rows);
        let columns = self.columns(row);
        Cell(row, ((point.lon() + 180.0) / 360.0 * columns) as i32 % columns as i32)
    }

    pub(crate) fn area(&self, Cell(row, column): Cell) -> Area {
        let width = 360.0 / self.columns(row);
        let corner = |by: i32| {
            Point::wrapping(
                f64::from(row + by) * self.height,
                (f64::from(column + by) * width - 180.0).min(180.0),
            )
        };
        Bounds::new(corner(0), corner(1)).into()
    }

    fn columns(&self, row: i32) -> f64 {
        let band = row.div_euclid(self.rows);
        let known = &mut self.bands.borrow_mut()[band as usize % REMEMBERED];
        if known.0 != band {
            let latitude = (f64::from(band) + 0.5) * f64::from(self.rows) * self.height;
            *known = (band, (360.0 * latitude.to_radians().cos() / self.height).round().max(4.0));
        }
        known.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_holds_its_point_and_is_square_everywhere() {
        let grid = Grid::new(Metres(500.0));
        for (lat, lon) in [(0.0, 0.1), (53.3, -6.2), (-41.3, 179.9999), (78.2, -179.9999), (-33.9, 151.2)] {
            let point = Point::from_lat_lon(lat, lon).unwrap();
            let area = grid.area(grid.cell(point));
            assert!(area.contains(point) && (area.bounds().width().0 - 500.0).abs() < 15.0, "{lat}, {lon}");
        }
    }
}
