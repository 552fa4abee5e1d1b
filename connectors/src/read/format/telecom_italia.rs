//! Telecom Italia's network activity, as published for Milan and Trentino, with no header.
//!
//! The columns are: square, start of ten minutes in milliseconds, country code, and five activities, of which any
//! may be empty. A square has a row for each country that it dealt with, and its load is the sum of them all.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;

use roundtable_ontology::{Name, Observation, Reading, Timestamp};
use rustc_hash::FxHashMap;

use super::{Format, Found, Opening, Records, rows};
use crate::read::cell::{self, Notation};
use crate::read::error::{Cause, Fault, quote};
use crate::read::field::Field;
use crate::read::text::{Head, Headless, Row, Rows, Shape, Sheet, has_digits};
use crate::read::{Activity, Kind, Record};

pub(super) const FORMAT: Format = Format {
    name: "Telecom Italia's layout",
    kinds: &[Kind::Series],
    recognises: |head| table(head).is_some(),
    open,
};

/// In the order of their columns.
const ACTIVITIES: [(Activity, &str); 5] = [
    (Activity::SmsIn, "sms-in"),
    (Activity::SmsOut, "sms-out"),
    (Activity::CallIn, "call-in"),
    (Activity::CallOut, "call-out"),
    (Activity::Internet, "internet"),
];
const FIRST_ACTIVITY: usize = 3;
const WIDTH: RangeInclusive<usize> = FIRST_ACTIVITY..=FIRST_ACTIVITY + ACTIVITIES.len();
/// The published files have the rows of one sum side by side. This many sums wait for rows that are not.
const MAX_OPEN_SUMS: usize = 1 << 16;
/// Milan has 10,000.
const MAX_SQUARES: usize = 1_000_000;
/// Sums are kept in whole parts of this size, so that the order of the rows cannot change their last digit.
const PART: f64 = 1.0 / (1u128 << 80) as f64;

fn table(head: &Head) -> Option<Headless> {
    Headless::of(head).filter(|table| {
        table.rows_are(|row| match row {
            [square, time, country, _, ..] if WIDTH.contains(&row.len()) => {
                let on_the_grid = time.parse().is_ok_and(|millis: f64| millis % 600_000.0 == 0.0);
                has_digits(square, 1..=6)
                    && has_digits(time, 13..=13)
                    && on_the_grid
                    && has_digits(country, 1..=6)
            }
            _ => false,
        })
    })
}

struct Squares {
    rows: Rows,
    row: Row,
    notation: Notation,
    /// The columns that add up, with their names.
    summed: Vec<(usize, &'static str)>,
    sums: FxHashMap<(Name, Timestamp), Option<i128>>,
    /// The keys of `sums` with their first lines, the oldest first.
    waiting: VecDeque<((Name, Timestamp), u64)>,
    /// For each square, the times between which its sums have been given out.
    closed: FxHashMap<Name, RangeInclusive<Timestamp>>,
    rows_summed: u64,
}

fn open(opening: Opening) -> Result<Box<dyn Records>, Cause> {
    let hints = &opening.reader.hints;
    let Some(table) = table(&opening.head).filter(|_| hints.column(Field::Value).is_none()) else {
        return rows::open(opening);
    };
    let grid = table.grid(WIDTH, &[(Field::Sensor, 0), (Field::Time, 1)]);
    let sheet = Sheet { origin: opening.origin, shape: Shape::Fixed(grid), hints: hints.clone() };
    let rows = Rows::open(&sheet, opening.reader.progress.clone())?.with_ragged_end();
    let summed = (FIRST_ACTIVITY..)
        .zip(ACTIVITIES)
        .filter(|(_, (activity, _))| hints.activities.is_empty() || hints.activities.contains(activity));
    Ok(Box::new(Squares {
        notation: Notation::new(sheet, &rows),
        rows,
        row: Row::default(),
        summed: summed.map(|(column, (_, name))| (column, name)).collect(),
        sums: FxHashMap::default(),
        waiting: VecDeque::new(),
        closed: FxHashMap::default(),
        rows_summed: 0,
    }))
}

impl Records for Squares {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        while self.waiting.len() < MAX_OPEN_SUMS
            && let Some(read) = self.rows.next(&mut self.row)?
        {
            if let Err(fault) = read.and_then(|()| self.add_row()) {
                return Ok(Some(Found { line: self.row.line, record: Err(fault) }));
            }
        }
        Ok(self.waiting.pop_front().map(|(key, line)| Found { line, record: self.close(key) }))
    }

    fn notes(&self) -> Vec<String> {
        let names = self.summed.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(", ");
        vec![format!(
            "{} rows are summed by square and time, over {names}; --activities or `activities` chooses among them",
            self.rows_summed
        )]
    }
}

impl Squares {
    fn add_row(&mut self) -> Result<(), Fault> {
        let square = cell::name(Field::Sensor, self.row.get(Field::Sensor))?;
        let time = cell::instant(self.row.get(Field::Time))?;
        let mut load = None;
        for &(column, _) in &self.summed {
            load = add(
                load,
                self.notation.number_in(Field::Value, self.row.column(column))?.map(parts).transpose()?,
            );
        }
        match self.sums.entry((square.clone(), time)) {
            Entry::Occupied(mut sum) => *sum.get_mut() = add(*sum.get(), load),
            Entry::Vacant(_) if self.closed.get(&square).is_some_and(|times| times.contains(&time)) => {
                return Err(Fault::Fatal(format!(
                    "the rows of square {} lie too far apart to be summed; sort the file by square and time",
                    quote(&square)
                )));
            }
            Entry::Vacant(sum) => {
                self.waiting.push_back((sum.key().clone(), self.row.line));
                sum.insert(load);
            }
        }
        self.rows_summed += 1;
        Ok(())
    }

    fn close(&mut self, key: (Name, Timestamp)) -> Result<Record, Fault> {
        let sum = self.sums.remove(&key).flatten();
        let (sensor, time) = key;
        let times = self.closed.entry(sensor.clone()).or_insert(time..=time);
        *times = time.min(*times.start())..=time.max(*times.end());
        if self.closed.len() > MAX_SQUARES {
            return Err(Fault::Fatal(format!("there are more than {MAX_SQUARES} squares")));
        }
        let value = sum.ok_or(Fault::Missing)? as f64 * PART;
        Ok(Record::Usable(Observation::Reading(Reading { time, sensor, value })))
    }
}

fn parts(activity: f64) -> Result<i128, Fault> {
    /// Milan's busiest square reaches some thousands, and a hundred of these still fit into a sum.
    const MAX_ACTIVITY: f64 = 1e12;

    if activity.abs() <= MAX_ACTIVITY {
        Ok((activity / PART) as i128)
    } else {
        Err(Fault::Bad(format!("an activity of {activity:e} is far too large")))
    }
}

/// Nothing and nothing make nothing, and not zero.
fn add(a: Option<i128>, b: Option<i128>) -> Option<i128> {
    a.zip(b).map(|(a, b)| a.saturating_add(b)).or(a).or(b)
}
