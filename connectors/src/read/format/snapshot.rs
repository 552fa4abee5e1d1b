//! What GTFS-Realtime and SIRI-VM share: a feed's answer is a snapshot of a fleet, whose entries differ in age.
//!
//! Each entry is dated against the time at which the snapshot was written. Where that is not given, the entries'
//! own times stand in for it, since one that is weeks off must be known for that all the same.

use std::collections::VecDeque;
use std::ops::Range;

use roundtable_ontology::{Name, Point, Timestamp};

use super::{Found, Records};
use crate::read::cell;
use crate::read::error::{Cause, Fault};
use crate::read::field::Field;
use crate::read::{Record, Stamp};

/// From 2000, before either format, to 2100. Any other time is from a clock that was never set.
const PLAUSIBLE_MILLIS: Range<i64> = 946_684_800_000..4_102_444_800_000;
/// So many entries are read ahead to date a snapshot that has no time: most of any city's fleet.
const SAMPLE: usize = 2048;

/// The parts of a snapshot, in the order written.
pub(super) trait Parts: Send {
    fn next(&mut self) -> Result<Option<Part>, Cause>;

    /// What else there is to say, once all has been read.
    fn notes(&self) -> Vec<String>;
}

pub(super) enum Part {
    /// When what follows was written. Snapshots that are joined end to end have one each.
    Written(Option<Timestamp>),
    /// An entry, and where it starts.
    Entry(u64, Result<Undated, Fault>),
}

/// A record that waits for its stamp.
pub(super) struct Undated {
    own_time: Option<Timestamp>,
    record: Box<dyn FnOnce(Stamp) -> Record + Send>,
}

impl Undated {
    pub(super) fn new(
        own_time: Option<Timestamp>,
        record: impl FnOnce(Stamp) -> Record + Send + 'static,
    ) -> Self {
        Self { own_time, record: Box::new(record) }
    }

    fn dated(self, written: Option<Timestamp>) -> Result<Record, Fault> {
        let time = written.map(|written| self.own_time.unwrap_or(written));
        let time = time.ok_or_else(|| Fault::Bad("neither it nor the feed has a usable time".into()))?;
        Ok((self.record)(Stamp { time, age: written.zip(self.own_time).map(|(written, own)| written - own) }))
    }
}

pub(super) struct Snapshot<P> {
    parts: P,
    written: Option<Timestamp>,
    ahead: VecDeque<Part>,
    /// Whether `written` is to be taken from the entries at the next of them.
    undated: bool,
    estimated: bool,
}

impl<P: Parts> Snapshot<P> {
    pub(super) fn new(parts: P) -> Self {
        Self { parts, written: None, ahead: VecDeque::new(), undated: true, estimated: false }
    }

    /// The time that nine in ten of the next entries do not exceed. Far more are old than are in the future.
    fn estimate(&mut self) -> Result<Option<Timestamp>, Cause> {
        while self.ahead.len() < SAMPLE && !matches!(self.ahead.back(), Some(Part::Written(_))) {
            let Some(part) = self.parts.next()? else { break };
            self.ahead.push_back(part);
        }
        let own_time = |part: &Part| match part {
            Part::Entry(_, entry) => entry.as_ref().ok()?.own_time.filter(is_plausible),
            Part::Written(_) => None,
        };
        let mut times: Vec<_> = self.ahead.iter().filter_map(own_time).collect();
        times.sort_unstable();
        Ok(times.get(times.len().saturating_sub(1) * 9 / 10).copied())
    }
}

impl<P: Parts> Records for Snapshot<P> {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        loop {
            match self.ahead.pop_front().map_or_else(|| self.parts.next(), |part| Ok(Some(part)))? {
                Some(Part::Written(time)) => {
                    self.written = time.filter(is_plausible);
                    self.undated = self.written.is_none();
                }
                Some(entry) if self.undated => {
                    self.ahead.push_front(entry);
                    (self.written, self.undated, self.estimated) = (self.estimate()?, false, true);
                }
                Some(Part::Entry(line, entry)) => {
                    return Ok(Some(Found {
                        line,
                        record: entry.and_then(|entry| entry.dated(self.written)),
                    }));
                }
                None => return Ok(None),
            }
        }
    }

    fn notes(&self) -> Vec<String> {
        let estimated = "the feed does not say when it was written, so ages are judged by its newer entries";
        self.parts.notes().into_iter().chain(self.estimated.then(|| estimated.to_owned())).collect()
    }
}

fn is_plausible(time: &Timestamp) -> bool {
    PLAUSIBLE_MILLIS.contains(&time.millis())
}

/// A time since the epoch. It should be in seconds, but its size tells where it is not. Zero is none.
pub(super) fn epoch(number: u64) -> Option<Timestamp> {
    let millis = match number {
        0 => return None,
        1..100_000_000_000 => number * 1000,
        100_000_000_000..100_000_000_000_000 => number,
        100_000_000_000_000..100_000_000_000_000_000 => number / 1000,
        _ => number / 1_000_000,
    };
    i64::try_from(millis).ok().map(Timestamp::from_millis)
}

/// The position, unless it is one of the ways to say that there is none.
pub(super) fn point(lat: Option<f64>, lon: Option<f64>, swapped: bool) -> Result<Option<Point>, Fault> {
    let (lat, lon) = if swapped { (lon, lat) } else { (lat, lon) };
    let Some((lat, lon)) = lat.zip(lon).filter(|(lat, lon)| !lat.is_nan() && !lon.is_nan()) else {
        return Ok(None);
    };
    let point = Point::from_lat_lon(lat, lon).map_err(|_| {
        Fault::Bad(format!("latitude {:?} and longitude {:?} are off the Earth", lat as f32, lon as f32))
    })?;
    Ok(Some(point).filter(|point| !point.is_null_island()))
}

/// Receivers write -1 when they cannot tell.
pub(super) fn speed(metres_a_second: f64) -> Option<f64> {
    Some(metres_a_second).filter(|speed| speed.is_finite() && *speed >= 0.0)
}

/// An id in the spelling that tables give it, if it is fit for one.
pub(super) fn name(text: &str) -> Option<Name> {
    cell::name(Field::Id, text.trim()).ok()
}
