//! From written times to instants, through the changes of summer time.

use std::borrow::Cow;

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use roundtable_ontology::{Name, Point, Span, Timestamp};
use rustc_hash::FxHashMap;

use super::{Notation, bad, time};
use crate::read::error::{Fault, quote};
use crate::read::field::Field;
use crate::read::text::Row;

/// A step back by more than this, within the repeated hour, is the clock's and not a late row's.
const STEP_BACK: Span = Span::minutes(20);
/// A repeated hour of 100,000 sensors that report every five minutes fits.
const MAX_UNPAIRED: usize = 1_500_000;

/// What a row is about, which helps to tell the two passes through a repeated hour apart.
#[derive(Clone, Copy)]
pub(in crate::read) enum Subject<'a> {
    Sensor(&'a Name),
    Vehicle(&'a Name, Point),
    Post,
}

/// The instants that a written time can mean. They differ only in the hour that the clocks repeat.
#[derive(Clone, Copy)]
struct Candidates {
    earlier: Timestamp,
    later: Timestamp,
}

/// Reads the times of one file, in the file's order.
pub(in crate::read) struct Clock {
    zone: Option<TimeZone>,
    /// Rows in time order mostly repeat the time before, which then needs no parsing.
    last_text: String,
    last: Option<Candidates>,
    repeated: RepeatedHour,
}

impl Clock {
    pub(in crate::read) fn new(zone: Option<TimeZone>, newest_first: bool) -> Self {
        let repeated = RepeatedHour { newest_first, unpaired: FxHashMap::default(), pass: None };
        Self { zone, last_text: String::new(), last: None, repeated }
    }

    pub(in crate::read) fn time(
        &mut self,
        row: &Row,
        notation: &Notation,
        subject: Subject,
    ) -> Result<Timestamp, Fault> {
        let text = time_text(row);
        let candidates = match self.last {
            Some(last) if self.last_text == text => last,
            _ => {
                let candidates = self.candidates(&text, notation)?;
                text.as_ref().clone_into(&mut self.last_text);
                *self.last.insert(candidates)
            }
        };
        Ok(self.repeated.choose(candidates, subject))
    }

    fn candidates(&self, text: &str, notation: &Notation) -> Result<Candidates, Fault> {
        let written = notation.time(Field::Time, text)?;
        let (earlier, later) = match (written.offset, &self.zone) {
            (Some(offset), _) => (offset, offset),
            (None, Some(zone)) => match zone.to_ambiguous_timestamp(written.civil).offset() {
                // A time in the missing hour comes from a clock that was not yet put forward.
                AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
                    (offset, offset)
                }
                AmbiguousOffset::Fold { before, after } => (before, after),
            },
            (None, None) => {
                return Err(Fault::Fatal(format!(
                    "time {} has no offset from UTC; name its zone with --timezone, such as \
                     --timezone Europe/Berlin or --timezone UTC, or with `timezone` in the deployment file",
                    quote(text)
                )));
            }
        };
        let at = |offset| {
            at_offset(written.civil, offset).ok_or_else(|| bad(Field::Time, text, "is out of range"))
        };
        Ok(Candidates { earlier: at(earlier)?, later: at(later)? })
    }
}

/// The time, which may be spread over a column of dates and one of times of day.
fn time_text(row: &Row) -> Cow<'_, str> {
    let utc = row.get(Field::Utc);
    if utc.is_empty() {
        return joined(row.get(Field::Date), row.get(Field::Time));
    }
    let text = joined(row.get(Field::Date), utc);
    let has_offset = time::parse(&text).is_some_and(|written| written.offset.is_some());
    if has_offset { text } else { format!("{text} UTC").into() }
}

fn joined<'a>(date: &'a str, time: &'a str) -> Cow<'a, str> {
    match (date, time) {
        ("", time) => time.into(),
        (date, "") => date.into(),
        (date, time) if time.bytes().take(3).any(|byte| byte == b':') => format!("{date} {time}").into(),
        (_, time) => time.into(),
    }
}

/// A time in a format that always gives its offset, or counts from the epoch.
pub(in crate::read) fn instant(text: &str) -> Result<Timestamp, Fault> {
    let written = time::parse(text).filter(|written| time::YEARS.contains(&written.civil.year()));
    let instant = written.and_then(|written| at_offset(written.civil, written.offset?));
    instant.ok_or_else(|| bad(Field::Time, text, "is not a time such as 2025-03-01T12:00:00+01:00"))
}

fn at_offset(civil: DateTime, offset: Offset) -> Option<Timestamp> {
    Some(Timestamp::from_millis(offset.to_timestamp(civil).ok()?.as_millisecond()))
}

/// Tells the first pass through a repeated hour from the second.
///
/// A sensor reports on a grid, so its second row for a time is the second pass. Vehicles and posts come at
/// any time, so for them the second pass also starts where the file's clock steps back.
struct RepeatedHour {
    newest_first: bool,
    /// Who has been seen once at which time, and where if it moves.
    unpaired: FxHashMap<(Name, Timestamp), Option<Point>>,
    pass: Option<Pass>,
}

struct Pass {
    /// The furthest that the file has come into the hour.
    furthest: Timestamp,
    second: bool,
}

impl RepeatedHour {
    fn choose(&mut self, Candidates { earlier, later }: Candidates, subject: Subject) -> Timestamp {
        if earlier == later {
            // A straggler from just outside the hour does not end it.
            self.pass.take_if(|pass| (earlier - pass.furthest).millis().abs() > Span::hours(1).millis());
            return earlier;
        }
        let second = match subject {
            Subject::Sensor(name) => self.seen_before(name, earlier, None),
            Subject::Vehicle(name, point) => {
                self.stepped_back(earlier) || self.seen_before(name, earlier, Some(point))
            }
            Subject::Post => self.stepped_back(earlier),
        };
        if second == self.newest_first { earlier } else { later }
    }

    fn seen_before(&mut self, name: &Name, time: Timestamp, place: Option<Point>) -> bool {
        if self.unpaired.len() >= MAX_UNPAIRED {
            self.unpaired.clear();
        }
        let key = (name.clone(), time);
        match self.unpaired.remove(&key) {
            // Feeds repeat a vehicle's last report; that is the same row again, and not an hour later.
            Some(before) if place.is_none() || before != place => true,
            _ => {
                self.unpaired.insert(key, place);
                false
            }
        }
    }

    fn stepped_back(&mut self, time: Timestamp) -> bool {
        let pass = self.pass.get_or_insert(Pass { furthest: time, second: false });
        let behind = if self.newest_first { time - pass.furthest } else { pass.furthest - time };
        if behind < Span::ZERO {
            pass.furthest = time;
        }
        pass.second |= behind > STEP_BACK;
        pass.second
    }
}
