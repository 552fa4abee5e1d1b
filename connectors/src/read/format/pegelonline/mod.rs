//! PEGELONLINE, the gauges of Germany's federal waterways, in the JSON of its REST API (version 2).
//!
//! A station has a time series for each quantity, and the water level is the one named `W`. A series on its own, or
//! a list of measurements, does not say which station it is of.

pub(in crate::read) mod gauge;
mod station;

use std::path::Path;

use roundtable_ontology::{Name, Observation, Reading};
use serde_json::Value;

pub(in crate::read) use station::Stations;

use super::{Format, Found, Opening, Records, rows};
use crate::read::error::{Cause, Fault, quote, some_of};
use crate::read::field::{Field, Layout};
use crate::read::hints::remedy;
use crate::read::text::{Head, Shape, first_value};
use crate::read::{Kind, Reader, Record, cell};
use station::{Entry, Series};

pub(in crate::read) const NAME: &str = "PEGELONLINE's JSON";
pub(super) const FORMAT: Format =
    Format { name: NAME, kinds: &[Kind::Series], recognises: |head| content(head).is_some(), open };

const LEVEL: &str = "W";
/// All that a measurement has; the current one has more than the two.
const MEASUREMENT: [&str; 5] = ["timestamp", "value", "trend", "stateMnwMhw", "stateNswHsw"];
/// Several times all of the service's stations. Beyond it, notes name no more.
const MAX_NOTED: usize = 5000;

#[derive(PartialEq)]
pub(in crate::read) enum Content {
    Stations,
    Series,
    Measurements,
}

pub(in crate::read) fn content(head: &Head) -> Option<Content> {
    if !["\"shortname\"", "\"timestamp\""].iter().any(|word| head.text.contains(word)) {
        return None;
    }
    let start = first_value(&head.text)?;
    let first = start.get(0).unwrap_or(&start).as_object()?;
    let has = |names: &[&str]| names.iter().all(|&name| first.contains_key(name));
    if has(&["uuid", "shortname"]) && ["number", "water", "timeseries"].iter().any(|it| has(&[it])) {
        Some(Content::Stations)
    } else if has(&["shortname", "equidistance"]) {
        Some(Content::Series)
    } else {
        let has_no_more = first.keys().all(|key| MEASUREMENT.contains(&key.as_str()));
        (has(&["value"]) && first.get("timestamp").is_some_and(Value::is_string) && has_no_more)
            .then_some(Content::Measurements)
    }
}

struct Levels {
    stations: Stations,
    reader: Reader,
    without_level: Vec<Name>,
    without_measurement: Vec<Name>,
    not_in_cm: Vec<Name>,
    /// The marks of the gauge, if the file is about only one.
    marks: Option<String>,
    entries: u64,
}

fn open(opening: Opening) -> Result<Box<dyn Records>, Cause> {
    let reader = match (&opening.reader.hints.sensor, file_name(opening.origin.path())) {
        (None, Some(name)) => opening.reader.clone().of_sensor(name),
        _ => opening.reader.clone(),
    };
    if opening.reader.hints.column(Field::Value).is_some() {
        return rows::open(opening);
    } else if content(&opening.head) == Some(Content::Measurements) {
        return rows::open_as(NAME, Shape::Named(Layout::SERIES), &Opening { reader: &reader, ..opening });
    }
    Ok(Box::new(Levels {
        stations: Stations::open(&opening.origin, &reader.hints, reader.progress.clone())?,
        reader,
        without_level: Vec::new(),
        without_measurement: Vec::new(),
        not_in_cm: Vec::new(),
        marks: None,
        entries: 0,
    }))
}

/// `KÖLN` of `KÖLN.json.gz`.
fn file_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    Path::new(name.strip_suffix(".gz").unwrap_or(name)).file_stem()?.to_str()
}

impl Records for Levels {
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        while let Some((line, entry)) = self.stations.next()? {
            self.entries += 1;
            if let Some(record) = entry.and_then(|entry| self.reading(&entry)).transpose() {
                return Ok(Some(Found {
                    line,
                    record: record.map(Observation::Reading).map(Record::Usable),
                }));
            }
        }
        Ok(None)
    }

    fn notes(&self) -> Vec<String> {
        let stations = [
            (&self.without_level, "no water level, since there is no time series `W`"),
            (&self.without_measurement, "no measurement, which includeCurrentMeasurement=true asks for"),
            (&self.not_in_cm, "levels that are not in cm, and are left as they are"),
        ];
        let stations = stations.into_iter().filter(|(names, _)| !names.is_empty());
        let marks = self.marks.clone().filter(|_| self.entries == 1);
        stations.map(|(names, what)| format!("{what}: {}", some_of(names))).chain(marks).collect()
    }
}

impl Levels {
    fn reading(&mut self, entry: &Entry) -> Result<Option<Reading>, Fault> {
        let (sensor, all) = match entry {
            Entry::Station(station) => {
                (self.stations.name(station, self.reader.known_sensors.as_deref())?, &station.timeseries[..])
            }
            Entry::Series(series) => (self.only_sensor()?, std::slice::from_ref(series)),
        };
        let note = |names: &mut Vec<Name>| names.extend((names.len() < MAX_NOTED).then(|| sensor.clone()));
        let Some(level) = all.iter().find(|series| series.shortname == LEVEL) else {
            note(&mut self.without_level);
            return Ok(None);
        };
        self.marks = marks(level);
        let Some(measurement) = &level.current_measurement else {
            note(&mut self.without_measurement);
            return Ok(None);
        };
        if level.unit.as_deref().is_some_and(|unit| unit != "cm") {
            note(&mut self.not_in_cm);
        }
        let time = cell::instant(&measurement.timestamp)?;
        let value =
            cell::in_unit(Field::Value, measurement.value.ok_or(Fault::Missing)?, &self.reader.hints)?;
        Ok(Some(Reading { time, sensor, value: value.ok_or(Fault::Missing)? }))
    }

    fn only_sensor(&self) -> Result<Name, Fault> {
        let name = self.reader.hints.sensor.as_deref().ok_or_else(|| {
            let remedy = remedy("--sensor NAME", "sensor = \"NAME\"");
            Fault::Fatal(format!("a time series does not say which station it is of; name it with {remedy}"))
        })?;
        cell::name(Field::Sensor, name)
    }
}

fn marks(level: &Series) -> Option<String> {
    /// A gauge has about ten.
    const SHOWN: usize = 20;

    let marks = level.characteristic_values.iter().take(SHOWN);
    let marks: Vec<_> =
        marks.filter_map(|it| Some(format!("{} {}", quote(&it.shortname), it.value?))).collect();
    (!marks.is_empty()).then(|| format!("the gauge's marks, which are no readings: {}", marks.join(", ")))
}
