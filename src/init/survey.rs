//! What a recording holds, as far as it bears on a deployment.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use roundtable_connectors::read::{ReadError, Reader, Record};
use roundtable_ontology::{Name, Observation, Point, Timestamp};

use super::settings::Settings;
use crate::inspect::{Account, What};

/// About a second of reading. It is more than a week of most cities' data, and so shows that there is enough.
const MAX_RECORDS: usize = 2_000_000;
/// The first so many sensors, and the first so many readings of each, show what a series is like.
const TRACED_SENSORS: usize = 64;
const TRACED_READINGS: usize = 4096;

pub(super) struct Survey {
    pub(super) format: &'static str,
    pub(super) account: Account,
    /// Whether it was read to its end.
    pub(super) is_whole: bool,
    pub(super) skipped: u64,
    /// Each sensor, with its number of readings.
    pub(super) sensors: BTreeMap<Name, u64>,
    pub(super) traces: BTreeMap<Name, Vec<(Timestamp, f64)>>,
    /// Whether any vehicle that is seen twice has moved in between.
    pub(super) moves: Option<bool>,
}

impl Survey {
    pub(super) fn of(path: &Path, what: What, settings: &Settings) -> Result<Self, ReadError> {
        let reader = Reader::new(what.kind()).in_zone(settings.zone.clone()).with_hints(settings.hints());
        let mut records = reader.inspect(&[path.to_owned()])?;
        let mut account = Account::new(what);
        let (mut sensors, mut traces) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let (mut stands_at, mut moves) = (HashMap::<Name, Point>::new(), None);
        for record in records.by_ref().take(MAX_RECORDS) {
            let record = record?;
            account.count(&record);
            match record {
                Record::Usable(Observation::Reading(reading)) => {
                    *sensors.entry(reading.sensor.clone()).or_default() += 1;
                    if traces.len() < TRACED_SENSORS || traces.contains_key(&reading.sensor) {
                        let trace = traces.entry(reading.sensor).or_default();
                        trace
                            .extend((trace.len() < TRACED_READINGS).then_some((reading.time, reading.value)));
                    }
                }
                Record::Usable(Observation::Position(position)) if moves != Some(true) => {
                    let before = stands_at.insert(position.vehicle, position.point);
                    moves = before.map(|before| before != position.point).or(moves);
                }
                _ => {}
            }
        }
        let is_whole = records.next().transpose()?.is_none();
        let format = records.summaries().next().map(|file| file.format).unwrap_or_default();
        let skipped = records.summaries().map(|file| file.skipped).sum();
        Ok(Self { format, account, is_whole, skipped, sensors, traces, moves })
    }

    /// Whether both speak for one sensor at one time, and so must be of different sources.
    pub(super) fn collides_with(&self, other: &Self) -> bool {
        let periods = self.account.period.zip(other.account.period);
        periods.is_some_and(|(a, b)| a.0 < b.1 && b.0 < a.1)
            && self.sensors.keys().any(|sensor| other.sensors.contains_key(sensor))
    }
}
