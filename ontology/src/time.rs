//! Event time: instants, spans and intervals. This is the one module that uses `chrono`.

use std::fmt;
use std::ops::{Add, Mul, Sub};
use std::str::FromStr;

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Text that is not a time or a span, or an interval that runs backwards.
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TimeError {
    /// Not RFC 3339.
    #[error("`{0}` is not an RFC 3339 time such as 2025-03-01T12:00:00Z")]
    Timestamp(String),
    /// Before [`Timestamp::MIN`] or after [`Timestamp::MAX`].
    #[error("`{0}` is not in the years 1 to 9998")]
    OutOfRange(String),
    /// Not a number with a unit.
    #[error("`{0}` is not a length of time: write a number and a unit, such as 30s, 15m, 2h or 7d")]
    Span(String),
    /// The end lies before the start.
    #[error("the interval ends at {end}, before it starts at {start}")]
    Backwards {
        /// The start given.
        start: Timestamp,
        /// The end given.
        end: Timestamp,
    },
}

/// An instant, in milliseconds. Arithmetic saturates at [`MIN`](Self::MIN) and [`MAX`](Self::MAX).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The start of the year 1.
    pub const MIN: Self = Self(-62_135_596_800_000);
    /// The start of the year 9999, so that any local date near it can still be written.
    pub const MAX: Self = Self(253_370_764_800_000);

    /// The instant so many milliseconds after the Unix epoch.
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(Self::MIN.0, Self::MAX.0))
    }

    /// Milliseconds since the Unix epoch.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// The last multiple of `step` that is not after this instant.
    pub fn floor(self, step: Span) -> Self {
        Self::from_millis(self.0 - self.0.rem_euclid(step.0.max(1)))
    }

    /// The first multiple of `step` that is not before this instant.
    pub fn ceil(self, step: Span) -> Self {
        let floor = self.floor(step);
        if floor == self { self } else { floor + step }
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self::from_millis(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Timestamp {
    type Output = Self;

    fn sub(self, span: Span) -> Self {
        Self::from_millis(self.0.saturating_sub(span.0))
    }
}

impl Sub for Timestamp {
    type Output = Span;

    fn sub(self, earlier: Self) -> Span {
        Span(self.0 - earlier.0)
    }
}

/// RFC 3339 in UTC, with a fraction only where there is one.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = DateTime::from_timestamp_millis(self.0).ok_or(fmt::Error)?;
        f.pad(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Timestamp {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let time = DateTime::parse_from_rfc3339(text).map_err(|_| TimeError::Timestamp(text.to_owned()))?;
        let time = Self(time.timestamp_millis());
        (Self::MIN..=Self::MAX)
            .contains(&time)
            .then_some(time)
            .ok_or_else(|| TimeError::OutOfRange(text.to_owned()))
    }
}

/// RFC 3339 in formats that people read, and milliseconds in binary ones.
impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self::from_millis)
        }
    }
}

/// A signed length of event time, written `30s`, `15m`, `2h` or `7d` in settings.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Span(i64);

const UNITS: [(&str, i64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

impl Span {
    /// No time at all.
    pub const ZERO: Self = Self(0);

    /// So many milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// So many seconds.
    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(1000))
    }

    /// So many minutes.
    pub const fn minutes(minutes: i64) -> Self {
        Self(minutes.saturating_mul(60_000))
    }

    /// So many hours.
    pub const fn hours(hours: i64) -> Self {
        Self(hours.saturating_mul(3_600_000))
    }

    /// So many days of 24 hours.
    pub const fn days(days: i64) -> Self {
        Self(days.saturating_mul(86_400_000))
    }

    /// The length in milliseconds.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// The length in seconds.
    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / 1e3
    }

    /// The length in hours.
    pub fn as_hours(self) -> f64 {
        self.0 as f64 / 3.6e6
    }

    /// How many times `other` fits into this span.
    pub fn ratio(self, other: Self) -> f64 {
        self.0 as f64 / other.0 as f64
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Mul<f64> for Span {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as i64)
    }
}

/// In the largest unit that divides the span.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, size) = UNITS.into_iter().find(|(_, size)| self.0 % size == 0).unwrap_or(("ms", 1));
        write!(f, "{}{unit}", self.0 / size)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Span {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let parse = || {
            let (number, unit) = text.trim().split_at(text.trim().find(char::is_alphabetic)?);
            let unit = if unit == "min" { "m" } else { unit };
            let (_, size) = UNITS.into_iter().find(|(name, _)| *name == unit)?;
            let millis = number.trim().parse::<f64>().ok()? * size as f64;
            (0.0..=Timestamp::MAX.0 as f64).contains(&millis).then_some(Self(millis.round() as i64))
        };
        parse().ok_or_else(|| TimeError::Span(text.to_owned()))
    }
}

impl TryFrom<String> for Span {
    type Error = TimeError;

    fn try_from(text: String) -> Result<Self, TimeError> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

/// The time from a start up to, but not including, an end. An open interval has no end yet; one that ends
/// where it starts is an instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Ends")]
pub struct Interval {
    start: Timestamp,
    end: Option<Timestamp>,
}

/// An interval as it is read, which may yet run backwards.
#[derive(Deserialize, schemars::JsonSchema)]
struct Ends {
    start: Timestamp,
    end: Option<Timestamp>,
}

impl TryFrom<Ends> for Interval {
    type Error = TimeError;

    fn try_from(ends: Ends) -> Result<Self, TimeError> {
        Self::new(ends.start, ends.end)
    }
}

impl Interval {
    /// An interval, open if `end` is `None`.
    pub fn new(start: Timestamp, end: Option<Timestamp>) -> Result<Self, TimeError> {
        match end {
            Some(end) if end < start => Err(TimeError::Backwards { start, end }),
            _ => Ok(Self { start, end }),
        }
    }

    /// The closed interval between two instants, in either order.
    pub fn between(a: Timestamp, b: Timestamp) -> Self {
        Self { start: a.min(b), end: Some(a.max(b)) }
    }

    /// An interval that has not ended.
    pub fn since(start: Timestamp) -> Self {
        Self { start, end: None }
    }

    /// Its first instant.
    pub fn start(self) -> Timestamp {
        self.start
    }

    /// Its end, unless it is open.
    pub fn end(self) -> Option<Timestamp> {
        self.end
    }

    /// Its end, taking an open interval to last until `now`.
    pub fn end_or(self, now: Timestamp) -> Timestamp {
        self.end.unwrap_or(now.max(self.start))
    }

    /// Whether the instant lies within it.
    pub fn contains(self, time: Timestamp) -> bool {
        time == self.start || (self.start < time && self.end.is_none_or(|end| time < end))
    }

    /// Whether the two share an instant.
    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other.start) || other.contains(self.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(minute: i64) -> Timestamp {
        Timestamp::from_millis(0) + Span::minutes(minute)
    }

    #[test]
    fn a_time_with_an_offset_is_written_in_utc() {
        let time: Timestamp = "2025-03-01T13:00:00.250+01:00".parse().unwrap();
        assert_eq!(time.to_string(), "2025-03-01T12:00:00.250Z");
        assert!("2025-03-01 13:00".parse::<Timestamp>().is_err());
        assert!(matches!("9999-12-31T00:00:00Z".parse::<Timestamp>(), Err(TimeError::OutOfRange(_))));
    }

    #[test]
    fn arithmetic_saturates_at_times_that_can_be_written() {
        assert_eq!((at(0) + Span::days(i64::MAX)).to_string(), "9999-01-01T00:00:00Z");
        assert_eq!((at(0) - Span::days(i64::MAX)).to_string(), "0001-01-01T00:00:00Z");
    }

    #[test]
    fn rounding_works_before_the_epoch_too() {
        let step = Span::minutes(5);
        assert_eq!((at(-7).floor(step), at(-7).ceil(step), at(10).ceil(step)), (at(-10), at(-5), at(10)));
    }

    #[test]
    fn spans_need_a_unit_and_cannot_be_negative() {
        assert_eq!("1.5h".parse(), Ok(Span::minutes(90)));
        assert_eq!(" 15 min".parse(), Ok(Span::minutes(15)));
        assert_eq!(Span::minutes(120).to_string(), "2h");
        for bad in ["15", "-1h", "h", "1 fortnight", "99999999999999d"] {
            assert_eq!(bad.parse::<Span>(), Err(TimeError::Span(bad.into())));
        }
    }

    #[test]
    fn intervals_are_half_open() {
        let first = Interval::between(at(0), at(10));
        assert!(!first.overlaps(Interval::between(at(10), at(20))));
        assert!(first.overlaps(Interval::between(at(9), at(9))));
        assert!(first.overlaps(Interval::since(at(-5))));
        assert!(Interval::since(at(0)).contains(Timestamp::MAX));
        assert!(Interval::new(at(1), Some(at(0))).is_err());
    }
}
