//! The stations and time series of a file, and the names that their sensors go by.

use roundtable_ontology::Name;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::Value;

use crate::read::error::{Cause, Fault, quote};
use crate::read::field::Field;
use crate::read::hints::Column;
use crate::read::text::{MAX_RECORD_BYTES, Origin, Scanner, scalar};
use crate::read::{Hints, Progress, cell};

/// The service has about 800.
const MAX_STATIONS: usize = 100_000;

pub(in crate::read) enum Entry {
    Station(Station),
    Series(Series),
}

#[derive(Deserialize)]
pub(in crate::read) struct Station {
    pub(super) uuid: String,
    pub(super) shortname: String,
    #[serde(default)]
    longname: Value,
    #[serde(default)]
    pub(super) number: Value,
    water: Option<Water>,
    pub(super) latitude: Option<f64>,
    pub(super) longitude: Option<f64>,
    #[serde(default)]
    pub(super) timeseries: Vec<Series>,
}

#[derive(Deserialize)]
struct Water {
    shortname: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::read) struct Series {
    pub(super) shortname: String,
    pub(super) unit: Option<String>,
    /// Minutes between its readings.
    #[serde(default)]
    pub(super) equidistance: Value,
    pub(super) current_measurement: Option<Measurement>,
    #[serde(default)]
    pub(super) characteristic_values: Vec<Mark>,
}

#[derive(Deserialize)]
pub(super) struct Measurement {
    pub(super) timestamp: String,
    pub(super) value: Option<f64>,
}

#[derive(Deserialize)]
pub(super) struct Mark {
    pub(super) shortname: String,
    pub(super) value: Option<f64>,
}

/// A station's name, with its latitude and longitude if it has them.
type Located = (Name, Option<(f64, f64)>);
/// What was found, with its line.
type Next<T> = Result<Option<(u64, Result<T, Fault>)>, Cause>;

pub(in crate::read) struct Stations {
    scanner: Scanner,
    /// Short names that stations on different waters share.
    shared: FxHashSet<Name>,
    /// The member that the user wants as the name.
    named_by: Option<String>,
}

impl Stations {
    pub(in crate::read) fn open(origin: &Origin, hints: &Hints, progress: Progress) -> Result<Self, Cause> {
        let scan = |progress| origin.open(progress).map(|bytes| Scanner::new(bytes, &[], MAX_RECORD_BYTES));
        let named_by = match hints.column(Field::Sensor) {
            Some(Column::Named(member)) => Some(member.clone()),
            _ => None,
        };
        let mut stations =
            Self { scanner: scan(Progress::default())?, shared: FxHashSet::default(), named_by };
        let mut first = FxHashMap::default();
        while first.len() < MAX_STATIONS
            && let Some((_, entry)) = stations.next()?
        {
            if let Ok(Entry::Station(station)) = entry
                && let (Ok(name), Ok(uuid)) = (sensor(&station.shortname), sensor(&station.uuid))
                && *first.entry(name.clone()).or_insert_with(|| uuid.clone()) != uuid
            {
                stations.shared.insert(name);
            }
        }
        Ok(Self { scanner: scan(progress)?, ..stations })
    }

    pub(super) fn next(&mut self) -> Next<Entry> {
        Ok(self.scanner.next()?.map(|(line, text)| (line, text.and_then(|text| entry(&text)))))
    }

    pub(in crate::read) fn next_located(&mut self) -> Next<Located> {
        let located = |stations: &Self, entry| match entry {
            Entry::Station(it) => Ok((stations.name(&it, None)?, it.latitude.zip(it.longitude))),
            Entry::Series(_) => Err(Fault::Bad("this is a time series, and no station".to_owned())),
        };
        Ok(self.next()?.map(|(line, entry)| (line, entry.and_then(|entry| located(self, entry)))))
    }

    /// Its short name, unless the sensors file knows it by another. A name that is shared has its water added.
    pub(super) fn name(&self, station: &Station, known: Option<&FxHashSet<Name>>) -> Result<Name, Fault> {
        let text = |value| scalar(value).unwrap_or_default();
        let (number, long) = (text(&station.number), text(&station.longname));
        match self.named_by.as_deref() {
            Some("uuid") => return sensor(&station.uuid),
            Some("number") => return sensor(&number),
            Some("longname") => return sensor(&long),
            Some("shortname") | None => {}
            Some(other) => {
                let names = "`shortname`, `longname`, `number` or `uuid`";
                return Err(Fault::Fatal(format!("a station's name is its {names}, not {}", quote(other))));
            }
        }
        let short = sensor(&station.shortname)?;
        let water = station.water.as_ref().map_or(&*number, |water| &water.shortname);
        let full = format!("{short} ({water})");
        let is_shared = self.shared.contains(&short);
        let names = [&*station.uuid, &*number, &*full, &*short, &*long];
        let mut names =
            names.into_iter().take(if is_shared { 3 } else { 5 }).filter_map(|it| sensor(it).ok());
        match names.find(|name| known.is_some_and(|known| known.contains(name))) {
            Some(name) => Ok(name),
            None if is_shared => sensor(&full),
            None => Ok(short.clone()),
        }
    }
}

fn sensor(text: &str) -> Result<Name, Fault> {
    cell::name(Field::Sensor, text.trim())
}

fn entry(text: &str) -> Result<Entry, Fault> {
    let entry = serde_json::from_str(text).and_then(|value: Value| match value.get("uuid") {
        Some(_) => Station::deserialize(value).map(Entry::Station),
        None => Series::deserialize(value).map(Entry::Series),
    });
    entry.map_err(|error| Fault::Bad(format!("no station or time series: {}", quote(&error.to_string()))))
}
