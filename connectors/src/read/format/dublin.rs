//! Dublin City Council's bus positions as they were published, with no header.
//!
//! The columns are: time in microseconds, line, direction, journey pattern, day, journey, operator, congestion,
//! longitude, latitude, delay in seconds, block, vehicle, stop, and whether the bus is at it.

use super::{Format, Opening, Records, rows};
use crate::read::Kind;
use crate::read::error::Cause;
use crate::read::field::Field;
use crate::read::text::{Head, Headless, Shape, has_digits};

pub(super) const FORMAT: Format = Format {
    name: "Dublin's bus layout",
    kinds: &[Kind::Vehicles],
    recognises: |head| table(head).is_some(),
    open,
};

const WIDTH: usize = 15;
const COLUMNS: [(Field, usize); 6] = [
    (Field::Time, 0),
    (Field::Line, 1),
    (Field::Lon, 8),
    (Field::Lat, 9),
    (Field::Delay, 10),
    (Field::Vehicle, 12),
];
/// Up to the vehicle.
const LEAST_WIDTH: usize = 13;

fn table(head: &Head) -> Option<Headless> {
    Headless::of(head).filter(|table| {
        table.rows_are(|row| match row {
            [time, _, direction, _, _, _, _, congestion, ..] if row.len() == WIDTH => {
                has_digits(time, 10..=16) && [direction, congestion].iter().all(|it| has_digits(it, 1..=1))
            }
            _ => false,
        })
    })
}

fn open(opening: Opening) -> Result<Box<dyn Records>, Cause> {
    match table(&opening.head).filter(|_| opening.reader.hints.column(Field::Time).is_none()) {
        Some(table) => {
            rows::open_as(FORMAT.name, Shape::Fixed(table.grid(LEAST_WIDTH..=WIDTH, &COLUMNS)), &opening)
        }
        None => rows::open(opening),
    }
}
