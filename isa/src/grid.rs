//! Square cells over the whole Earth, for what is not counted at fixed sensors.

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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    /// A cell's height in degrees.
    height: f64,
}

impl Grid {
    pub(crate) fn new(side: Metres) -> Self {
        Self { height: side.0 / METRES_PER_DEGREE }
    }

    pub(crate) fn cell(self, point: Point) -> Cell {
        let row = (point.lat() / self.height).floor() as i32;
        let columns = self.columns(row);
        Cell(row, ((point.lon() + 180.0) / 360.0 * columns) as i32 % columns as i32)
    }

    pub(crate) fn area(self, Cell(row, column): Cell) -> Area {
        let width = 360.0 / self.columns(row);
        let corner = |by: i32| {
            Point::wrapping(
                f64::from(row + by) * self.height,
                (f64::from(column + by) * width - 180.0).min(180.0),
            )
        };
        Bounds::new(corner(0), corner(1)).into()
    }

    fn columns(self, row: i32) -> f64 {
        // A band is at most a degree high, so that large cells stay square too.
        let rows = ROWS_IN_BAND.min((1.0 / self.height) as i32).max(1);
        let latitude = (f64::from(row.div_euclid(rows)) + 0.5) * f64::from(rows) * self.height;
        (360.0 * latitude.to_radians().cos() / self.height).round().max(4.0)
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
